//! What the runner says on stderr: a bar on a terminal, and plain lines elsewhere.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use bench_format::text::{printable, printable_lines};
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Without a terminal, this much silence is broken by a line that names what is running.
const SILENCE: Duration = Duration::from_secs(30);

/// Writes a command's result to stdout. A closed pipe is the reader's choice, and no error.
pub fn print(text: &str) {
    io::stdout().write_all(text.as_bytes()).ok();
}

#[derive(Clone)]
pub struct Progress(Arc<Mutex<State>>);

struct State {
    bar: Option<ProgressBar>,
    is_quiet: bool,
    activity: String,
    activity_since: Instant,
    last_line: Instant,
    /// The step in hand, if it is counted, even where no bar shows it.
    count: Option<ProgressBar>,
}

#[derive(Clone, Copy)]
pub enum Counting {
    Runs,
    Bytes,
}

impl Progress {
    /// With `is_quiet`, steps are not announced.
    pub fn start(is_quiet: bool) -> Self {
        let now = Instant::now();
        let state = Arc::new(Mutex::new(State {
            bar: None,
            is_quiet,
            activity: String::new(),
            activity_since: now,
            last_line: now,
            count: None,
        }));
        let watched = Arc::downgrade(&state);
        thread::spawn(move || {
            while let Some(state) = watched.upgrade() {
                Self(state).tick();
                thread::sleep(Duration::from_secs(1));
            }
        });
        Self(state)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tick(&self) {
        let state = self.state();
        match &state.bar {
            Some(bar) => bar.tick(),
            None if state.last_line.elapsed() >= SILENCE && !state.activity.is_empty() => {
                let so_far = match state.count.as_ref().filter(|count| count.position() > 0) {
                    Some(count) if Some(count.position()) < count.length() => {
                        let done = count.position() as f64 / count.length().unwrap_or(1) as f64;
                        let left = count.elapsed().mul_f64((1.0 - done) / done);
                        format!(
                            "; about {} left, or more if a gate is undecided",
                            HumanDuration(left)
                        )
                    }
                    _ => String::new(),
                };
                let line = format!(
                    "still {} ({} s){so_far}",
                    state.activity,
                    state.activity_since.elapsed().as_secs()
                );
                drop(state);
                self.say(&line);
            }
            None => {}
        }
    }

    /// Prints `text`, which may have several lines and come from a child.
    pub fn say(&self, text: &str) {
        let mut state = self.state();
        state.last_line = Instant::now();
        // A closed stderr must not stop a run.
        let print = || _ = writeln!(io::stderr(), "{}", printable_lines(text));
        state
            .bar
            .as_ref()
            .map_or_else(print, |bar| bar.suspend(print));
    }

    pub fn is_quiet(&self) -> bool {
        self.state().is_quiet
    }

    pub fn warn(&self, text: &str) {
        self.say(&format!("warning: {text}"));
    }

    /// Announces a step, such as "sealing".
    pub fn step(&self, activity: &str) {
        self.end_bar();
        if !self.is_quiet() {
            self.say(&printable(activity));
        }
        self.doing(activity);
    }

    /// Announces a step whose length is known, and on a terminal gives it a bar.
    pub fn counted_step(&self, activity: &str, length: u64, counting: Counting) {
        self.step(activity);
        let count = match counting {
            Counting::Runs => "{pos}/{len} runs",
            Counting::Bytes => "{bytes}/{total_bytes}",
        };
        let style = ProgressStyle::with_template(&format!(
            "{{bar:24}} {count}, about {{eta}} left  {{wide_msg}}"
        ));
        self.state().count = Some(ProgressBar::with_draw_target(
            Some(length),
            ProgressDrawTarget::hidden(),
        ));
        self.state().bar = style
            .ok()
            .filter(|_| io::stderr().is_terminal())
            .map(|style| {
                ProgressBar::with_draw_target(Some(length), ProgressDrawTarget::stderr_with_hz(5))
                    .with_style(style)
            });
    }

    /// Names the work in hand, without a line.
    pub fn doing(&self, activity: &str) {
        let mut state = self.state();
        (state.activity, state.activity_since) = (printable(activity).into(), Instant::now());
        if let Some(bar) = &state.bar {
            bar.set_message(state.activity.clone());
        }
    }

    /// An undecided gate takes more runs than the estimate, so the bar grows.
    pub fn advance(&self, amount: u64) {
        let state = self.state();
        for bar in state.bar.iter().chain(&state.count) {
            bar.update(|bar| {
                bar.set_pos(bar.pos() + amount);
                bar.set_len(bar.len().unwrap_or(0).max(bar.pos()));
            });
        }
    }

    pub fn end_bar(&self) {
        self.state().count = None;
        if let Some(bar) = self.state().bar.take() {
            bar.finish_and_clear();
        }
    }
}
