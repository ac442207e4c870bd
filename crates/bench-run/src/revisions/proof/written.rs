//! The files that a command names and writes, as in `tool > out.txt`, and the pages of its server that it names.
//! They are output as much as stdout is.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use bench_format::digest::Digest;
use bench_format::ids::CellId;
use bench_format::plan::CommandLine;

use crate::base::files::Stamp;
use crate::measure::launch::{Launcher, Paths};

/// By the name that a bundle may hold.
pub(super) type Written = BTreeMap<String, Digest>;

/// The status and the body of each. A load tool counts a redirect as a success, and a script may hide its errors.
pub(super) fn pages(launcher: Launcher, cell: CellId) -> Written {
    const PATIENCE: Duration = Duration::from_secs(5);
    let settings = ureq::Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(PATIENCE));
    let (agent, mut pages) = (settings.build().new_agent(), Written::new());
    let texts = launcher
        .plan
        .command_line(cell)
        .into_iter()
        .flat_map(CommandLine::texts);
    let words = texts
        .flat_map(|(text, _)| text.split(|c: char| c.is_whitespace() || "<>;|()'\"".contains(c)));
    // Only `{port}` is known to be the server's own.
    let is_own = |word: &&str| {
        ["127.0.0.1", "localhost", "[::1]"].iter().any(|host| {
            word.strip_prefix(&format!("http://{host}:{{port}}"))
                .is_some_and(|path| path.is_empty() || path.starts_with('/'))
        })
    };
    for url in words.filter(is_own) {
        let Ok(mut response) = agent.get(launcher.fill(cell, url)).call() else {
            continue;
        };
        pages.insert(
            format!("the status of {url}"),
            Digest::of(response.status().as_str().as_bytes()),
        );
        pages.extend(
            response
                .body_mut()
                .read_to_vec()
                .ok()
                .map(|body| (format!("the body of {url}"), Digest::of(&body))),
        );
    }
    pages
}

/// The paths among a command's words, before a run.
pub(super) struct Named(Vec<(String, PathBuf, Option<Stamp>)>);

impl Named {
    pub fn of(launcher: Launcher, cell: CellId) -> Self {
        let Some(line) = launcher.plan.command_line(cell) else {
            return Self(Vec::new());
        };
        let (folder, redact) = (
            launcher.timed(cell, line, Paths::default()).folder,
            launcher.redactor(),
        );
        let work = launcher.work_folder(cell).to_string_lossy().into_owned();
        let named = |word: String| {
            (
                redact(&word.replace(&work, "{work}")),
                folder.join(&word),
                Stamp::of(&folder.join(&word)),
            )
        };
        Self(launcher.words(cell).into_iter().map(named).collect())
    }

    pub fn written_since(self) -> Written {
        let changed = self.0.into_iter().filter(|(_, path, before)| {
            path.is_file() && !path.starts_with("/dev") && Stamp::of(path) != *before
        });
        changed
            .filter_map(|(name, path, _)| {
                Some((name, File::open(path).and_then(Digest::of_reader).ok()?.0))
            })
            .collect()
    }
}
