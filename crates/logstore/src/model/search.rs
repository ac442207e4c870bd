//! Tries codings on a window of each variable's values, and keeps the cheapest.

use std::ops::Range;

use logstore_read::layout::{Coding, Key, Mode, Rule, difference};
use logstore_read::limits;

use super::coder::{Coder, Columns};
use super::cost::Estimator;
use super::hints;
use crate::Effort;
use crate::values::Kind;

/// A source is walked value by value under a key, so it may be only this much more common.
const MOST_SOURCE_RATIO: usize = 16;

pub(super) fn choose(columns: Columns, effort: Effort, coder: &mut Coder) -> Vec<Rule> {
    let mut estimator = Estimator::new();
    // By source: the keys that it is remembered under.
    let mut keys_used: Vec<Vec<Key>> = vec![Vec::new(); columns.values.kinds.len()];
    let rules = columns
        .values
        .kinds
        .iter()
        .enumerate()
        .map(|(variable, kind)| {
            let form = match kind {
                Kind::Constant(text) => return Rule::Constant(text.clone()),
                Kind::Varying(form) => form,
            };
            let column = columns.events.columns[variable].clone();
            // The start of a log is not typical of it.
            let margin = column
                .len()
                .saturating_sub(effort.trial_values(column.len()));
            let window = column.start + margin / 2..column.end - margin.div_ceil(2);
            estimator.sort_by_slot(&columns.events.events[window.clone()]);
            let trial = Trial {
                columns,
                variable,
                window,
                is_word: form.is_word(),
                coder,
                estimator: &mut estimator,
                keys_used: &keys_used,
            };
            let coding = trial.best();
            if coding.key != Key::None && !keys_used[coding.source].contains(&coding.key) {
                keys_used[coding.source].push(coding.key);
            }
            Rule::Coded(coding, form.clone())
        });
    rules.collect()
}

struct Trial<'a> {
    columns: Columns<'a>,
    variable: usize,
    window: Range<usize>,
    is_word: bool,
    coder: &'a mut Coder,
    estimator: &'a mut Estimator,
    keys_used: &'a [Vec<Key>],
}

impl Trial<'_> {
    fn best(mut self) -> Coding {
        let own = self.variable;
        let cheaper = |a: (f32, Coding), b: (f32, Coding)| if b.0 < a.0 { b } else { a };
        let modes = [
            Mode::Plain,
            Mode::Delta,
            Mode::Index,
            Mode::Same,
            Mode::Recent,
            Mode::Back,
        ];
        let mut best = (modes
            .into_iter()
            .filter_map(|mode| self.cost(mode, own, Key::None))
            .reduce(cheaper))
        .expect("`Index` suits any variable");
        // Below this, no gain could pay for the longer rule or the search.
        let settled = 32.0 + self.window.len() as f32 / 64.0;
        if best.0 < settled {
            return best.1;
        }
        let hints = hints::gather(self.columns, own, self.window.clone());
        for &source in &hints.sources {
            best = [Mode::Delta, Mode::Same, Mode::Back]
                .into_iter()
                .filter_map(|mode| self.cost(mode, source, Key::None))
                .fold(best, cheaper);
        }
        let keys = [Key::Template, Key::Variable(own)]
            .into_iter()
            .chain(hints.keys.iter().map(|&key| Key::Variable(key)));
        for key in keys {
            if best.0 < settled {
                break;
            }
            for source in [own]
                .into_iter()
                .chain(hints.sources.iter().copied().take(2))
            {
                if source == own || matches!(key, Key::Variable(key) if key != own) {
                    best = [Mode::Delta, Mode::Same]
                        .into_iter()
                        .filter_map(|mode| self.cost(mode, source, key))
                        .fold(best, cheaper);
                }
            }
        }
        best.1
    }

    /// The estimated bits for the window. `None` if the coding is not open to this variable.
    fn cost(&mut self, mode: Mode, source: usize, key: Key) -> Option<(f32, Coding)> {
        let length = |variable: usize| self.columns.events.columns[variable].len();
        let walks_source = key != Key::None || mode == Mode::Back;
        let keys = &self.keys_used[source];
        if (self.is_word && !mode.recalls())
            || (walks_source && length(source) > MOST_SOURCE_RATIO * length(self.variable))
            || (key != Key::None && keys.len() == limits::KEYS_PER_SOURCE && !keys.contains(&key))
        {
            return None;
        }
        let mut coding = Coding {
            mode,
            stepped: false,
            source,
            key,
        };
        self.coder
            .code(self.columns, self.variable, self.window.clone(), coding);
        let mut bits = self.estimator.window_bits(&self.coder.codes);
        let new_values = &mut self.coder.new_values;
        if self.is_word {
            // A word that another variable brought in costs a reference; the rest cost the same
            // under any coding.
            bits += 12.0 * new_values.len() as f32;
        } else if mode.recalls() {
            let plain = self.estimator.stream_bits(new_values);
            let mut previous = 0;
            new_values.iter_mut().for_each(|value| {
                *value = difference(*value, std::mem::replace(&mut previous, *value))
            });
            let stepped = self.estimator.stream_bits(new_values);
            coding.stepped = stepped < plain;
            bits += plain.min(stepped);
        }
        // The rule is stored too, and an unusual one costs more.
        let unusual = [
            (mode.recalls(), 8.0),
            (source != self.variable, 14.0),
            (key != Key::None, 20.0),
        ];
        let rule_bits: f32 = unusual
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, bits)| bits)
            .sum();
        Some((
            bits + rule_bits * self.window.len() as f32 / length(self.variable) as f32,
            coding,
        ))
    }
}
