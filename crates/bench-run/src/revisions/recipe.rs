//! All that a build depends on, apart from its sources.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bench_format::digest::Digest;

use super::cargo;
use crate::base::files::Stamp;
use crate::linux::supervisor::Job;
use crate::measure::launch::find_program;

/// A build may read any variable, so all count but these. They differ between two shells or two CI jobs.
const PASSING_VARIABLES: &str = "_ PWD OLDPWD SHLVL TERM* COLORTERM COLUMNS LINES DISPLAY WAYLAND_* WINDOWID TMUX* STY \
    SSH_* GPG_* DBUS_* XAUTHORITY XDG_SESSION_* XDG_STATE_HOME GNOME_* KONSOLE_* KITTY_* ALACRITTY_* WEZTERM_* VTE_* \
    VSCODE_* WT_* WSL_INTEROP INVOCATION_ID JOURNAL_STREAM SYSTEMD_* STARSHIP_* ATUIN_* GITHUB_* RUNNER_* ACTIONS_* \
    CI_JOB_* CI_PIPELINE_* CI_COMMIT_* SLURM_* BENCH_HARDWARE_KIND";
/// Those that compiled dependencies can depend on.
const COMPILER_VARIABLES: &str =
    "RUST* CARGO* CC* CXX* AR AS LD* *FLAGS *PATH PKG_CONFIG* CMAKE* *_DIR *_STATIC";
const TOOLS: &str = "cc c++ gcc g++ clang clang++ as ld ar make cmake ninja meson cargo rustc go node npm java javac zig dotnet";

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Recipe {
    pub whole: Digest,
    pub toolchain: Digest,
}

fn is_among(name: &OsString, patterns: &str) -> bool {
    let name = name.to_string_lossy();
    patterns.split_whitespace().any(|pattern| {
        match (pattern.strip_suffix('*'), pattern.strip_prefix('*')) {
            (Some(start), _) => name.starts_with(start),
            (_, Some(end)) => name.ends_with(end),
            _ => name == pattern,
        }
    })
}

impl Recipe {
    /// `job` is the build as it would run in the user's checkout. `more` is anything else that it depends on.
    pub fn of(job: &Job, root: &Path, more: &str) -> Self {
        let mut variables = job.environment();
        variables.retain(|name, _| !is_among(name, PASSING_VARIABLES));
        let of_compilers: Vec<_> = variables
            .iter()
            .filter(|(name, _)| is_among(name, COMPILER_VARIABLES))
            .collect();

        let tools = TOOLS.split(' ').filter_map(|tool| find_program(job, tool));
        let go_settings = dirs::config_dir().map(|folder| folder.join("go/env"));
        let tools = stamps(
            tools.chain(cargo::toolchain_files()).chain(go_settings),
            root,
        );
        // Such as a script or a compiler that the build names, or that `CC` does.
        let values = of_compilers
            .iter()
            .map(|(_, value)| value.to_string_lossy().into_owned());
        let texts: Vec<_> = job.argv.iter().cloned().chain(values).collect();
        let words = texts
            .iter()
            .flat_map(|text| text.split(|c: char| c.is_whitespace() || "=;&|()<>'\"".contains(c)));
        let file_of = |word: &str| {
            if word.starts_with('/') {
                Some(word.into())
            } else {
                find_program(job, word)
            }
        };
        let named = stamps(
            words.filter(|word| !word.is_empty()).filter_map(file_of),
            root,
        );

        let digest = |text: String| Digest::of(text.as_bytes());
        Self {
            whole: digest(format!(
                "{:?}",
                (
                    env!("CARGO_PKG_VERSION"),
                    &job.argv,
                    &job.folder,
                    &variables,
                    &tools,
                    named,
                    more
                )
            )),
            toolchain: digest(format!("{:?}", (of_compilers, tools))),
        }
    }
}

/// Of the plain files outside the checkout.
fn stamps(paths: impl Iterator<Item = PathBuf>, root: &Path) -> Vec<(PathBuf, Option<Stamp>)> {
    let files = paths
        .filter_map(|path| path.canonicalize().ok())
        .filter(|path| path.is_file() && !path.starts_with(root));
    files.map(|path| (path.clone(), Stamp::of(&path))).collect()
}
