//! The files that Callgrind writes for one process tree.
//!
//! A process `P` has `log.P` from its start, `out.P.N` for each dump, and `out.P` for the rest, at its exit.
//! After an `exec`, the new program would write over them, so they are set aside while that call waits.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use bench_format::run::Profile;

use super::profile;
use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::linux::launches::{Launch, Watcher};

const SET_ASIDE: &str = "earlier";

pub(super) struct Dumps {
    folder: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    files_set_aside: u64,
    /// Why some instructions are in no file.
    loss: Option<String>,
}

impl Dumps {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn options(&self) -> [String; 2] {
        let folder = self.folder.to_string_lossy().replace('%', "%%");
        [
            format!("--callgrind-out-file={folder}/out.%p"),
            format!("--log-file={folder}/log.%p"),
        ]
    }

    pub fn reset(&self) -> Result<(), Error> {
        *self.state() = State::default();
        files::reset(&self.folder)
            .and_then(|()| fs::create_dir(self.folder.join(SET_ASIDE)))
            .doing("empty", &self.folder)
    }

    /// What Valgrind itself said.
    pub fn messages(&self) -> String {
        let names = files::names(&self.folder).unwrap_or_default();
        let logs = names.iter().filter(|name| name.starts_with("log."));
        logs.filter_map(|name| files::tail(&self.folder.join(name), 0).ok())
            .collect()
    }

    /// Once the tree has ended. An error says why the counts are not whole.
    pub fn profile(&self) -> Result<Profile, String> {
        if let Some(loss) = self.state().loss.take() {
            return Err(loss);
        }
        let mut total = Profile::default();
        for name in files::names(&self.folder).map_err(|error| error.to_string())? {
            let Some(process) = name.strip_prefix("log.") else {
                let dump = fs::read(self.folder.join(name)).map_err(|error| error.to_string())?;
                profile::add_dump(&String::from_utf8_lossy(&dump), &mut total)?;
                continue;
            };
            if !self.folder.join(format!("out.{process}")).exists() {
                return Err(profile::UNFINISHED.into());
            }
        }
        Ok(total)
    }

    fn set_aside(&self, process: u32, state: &mut State) -> io::Result<()> {
        if fs::remove_file(self.folder.join(format!("log.{process}"))).is_err() {
            // This is Valgrind's own launcher.
            return Ok(());
        }
        let mut last_dump = None;
        for number in 1.. {
            let dump = self.folder.join(format!("out.{process}.{number}"));
            if !dump.exists() {
                break;
            }
            state.files_set_aside += 1;
            let aside = self
                .folder
                .join(SET_ASIDE)
                .join(state.files_set_aside.to_string());
            fs::rename(dump, &aside)?;
            last_dump = Some(aside);
        }
        // A child that only forked and launched has no such file, and nothing of its own to lose.
        let has_run = fs::remove_file(self.folder.join(format!("out.{process}"))).is_ok();
        let last_dump = last_dump.map(fs::read).transpose()?.unwrap_or_default();
        if has_run && !profile::was_made_at_exec(&String::from_utf8_lossy(&last_dump)) {
            return Err(io::Error::other(
                "a process replaced itself with another program, and its counts were lost",
            ));
        }
        Ok(())
    }
}

impl Watcher for Dumps {
    fn allows(&self, launch: Option<&Launch>) -> bool {
        let state = &mut *self.state();
        let kept = match launch.and_then(Launch::process_id) {
            Some(process) => self.set_aside(process, state),
            None => Err(io::Error::other("a launch could not be followed")),
        };
        if let Err(error) = kept {
            state.loss = Some(error.to_string());
        }
        true
    }
}
