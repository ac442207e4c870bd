//! Runs git, in the user's repository or in a side's.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use crate::base::error::{AtPath, Error, Refusal};
use crate::inputs::checkout;
use crate::linux::interrupt;

/// A git hook gets these, and they would point every git at the user's repository.
pub(super) const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_LFS_SKIP_SMUDGE",
];
const SUBMODULE_MODE: &str = "160000";

pub(super) struct Git {
    command: Command,
    input: Vec<u8>,
}

/// A file or a submodule, as a tree or an index lists it.
#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    pub mode: String,
    pub id: String,
}

impl Entry {
    pub fn submodule(id: &str) -> Self {
        Self {
            mode: SUBMODULE_MODE.into(),
            id: id.into(),
        }
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE_MODE
    }
}

pub(super) type Entries = std::collections::BTreeMap<PathBuf, Entry>;

pub(super) fn git(folder: &Path) -> Git {
    let mut command = checkout::git(folder);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    for setting in [
        "core.fsmonitor=false",
        "core.splitIndex=false",
        "core.ignoreStat=false",
        "submodule.recurse=false",
    ] {
        command.args(["-c", setting]);
    }
    Git {
        command,
        input: Vec::new(),
    }
}

pub(super) fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// For the stdin of a command that is given `-z`.
pub(super) fn terminated<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat())
        .collect()
}

impl Git {
    pub fn setting(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.command
            .arg("-c")
            .arg([key.as_ref(), value.as_ref()].join("=".as_ref()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    /// Returns its stdout.
    pub fn run<A: AsRef<OsStr>>(mut self, arguments: &[A]) -> Result<Vec<u8>, Error> {
        let command = self
            .command
            .args(arguments)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().or_refuse("start", "git".as_ref())?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let output = thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(&self.input));
            child.wait_with_output()
        });
        let output = output.doing("wait for", "git".as_ref())?;
        if interrupt::is_pending() {
            return Err(Error::Interrupted);
        }
        if !output.status.success() {
            let (name, said) = (
                arguments[0].as_ref().display(),
                String::from_utf8_lossy(&output.stderr),
            );
            return Err(Refusal::Revision(format!("git {name} failed: {}", said.trim())).into());
        }
        Ok(output.stdout)
    }

    pub fn line(self, arguments: &[&str]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?)
            .trim_end_matches('\n')
            .into())
    }

    /// Of a command that is given `-z`.
    pub fn records(self, arguments: &[&str]) -> Result<Vec<Vec<u8>>, Error> {
        let output = self.run(arguments)?;
        Ok(output
            .split(|&byte| byte == 0)
            .filter(|record| !record.is_empty())
            .map(Vec::from)
            .collect())
    }

    /// Of `ls-tree -r -z`, or of `ls-files -s -z`.
    pub fn entries(self, arguments: &[&str]) -> Result<Entries, Error> {
        let id_field = if arguments[0] == "ls-tree" { 2 } else { 1 };
        let entry = |record: Vec<u8>| {
            let tab = record.iter().position(|&byte| byte == b'\t')?;
            let fields: Vec<_> = str::from_utf8(&record[..tab]).ok()?.split(' ').collect();
            Some((
                path_of(&record[tab + 1..]),
                Entry {
                    mode: fields[0].into(),
                    id: (*fields.get(id_field)?).into(),
                },
            ))
        };
        Ok(self
            .records(arguments)?
            .into_iter()
            .filter_map(entry)
            .collect())
    }

    /// Puts them into the index, with no file's times, so that git will read each file again.
    pub fn add_entries(self, entries: &Entries) -> Result<(), Error> {
        let line = |(path, Entry { mode, id }): (&PathBuf, &Entry)| {
            [format!("{mode} {id}\t").into_bytes(), terminated([path])].concat()
        };
        self.input(entries.iter().flat_map(line).collect())
            .run(&["update-index", "-z", "--index-info"])
            .map(drop)
    }
}
