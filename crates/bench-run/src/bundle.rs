//! A bundle while it is being written. Only [`Bundle::seal`] makes it look like evidence.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use bench_format::digest::listing;
use bench_format::layout;
use bench_format::number::{Rounding, Unit, exact, with_unit};
use bench_format::run::{Checkout, Run};
use bench_format::sample::Sample;
use jiff::Timestamp;
use nix::sys::statvfs::statvfs;

use crate::error::{AtPath, Error};
use crate::files;
use crate::signing::SigningKey;

/// A generous size for one sample, and for all that is not samples.
const SAMPLE_BYTES: u64 = 512;
const OTHER_BYTES: u64 = 64 << 10;

pub struct Bundle {
    pub id: String,
    pub path: PathBuf,
    journal: File,
    line: Vec<u8>,
    /// Until it holds a sample or a seal, it is removed when dropped.
    worth_keeping: bool,
}

impl Bundle {
    /// Claims a name that no other run has, in a folder with room for `runs` samples.
    pub fn create(
        evidence: &Path,
        started: Timestamp,
        checkout: Option<&Checkout>,
        runs: u64,
    ) -> Result<Self, Error> {
        let commit = checkout.map_or("nogit", |checkout| &checkout.commit[..7]);
        let name = format!("{}-{commit}", started.strftime("%Y-%m-%dT%H-%M-%S%.3fZ"));
        let create = || {
            if !evidence.exists() {
                fs::create_dir_all(evidence)?;
                fs::write(evidence.join(".gitignore"), "# Add a bundle on purpose, with `git add -f`.\n*\n")?;
            }
            require_room(evidence, OTHER_BYTES + runs * SAMPLE_BYTES)?;
            let mut id = name.clone();
            for clashes in 1.. {
                match fs::create_dir(evidence.join(&id)) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                        id = format!("{name}-{clashes}")
                    }
                    created => {
                        created?;
                        break;
                    }
                }
            }
            let path = evidence.join(&id);
            let journal = File::create_new(path.join(layout::SAMPLES))?;
            io::Result::Ok(Self { id, path, journal, line: Vec::new(), worth_keeping: false })
        };
        create().or_refuse("make a bundle in", evidence)
    }

    /// Beside the bundle, since logs may hold private things.
    pub fn logs(&self) -> PathBuf {
        self.path.with_file_name(format!("{}.logs", self.id))
    }

    /// Creates the file `name`, and has `fill` write it.
    pub fn add(&self, name: &str, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
        let path = self.path.join(name);
        files::create_parent(&path).and_then(|()| fill(&mut File::create(&path)?)).doing("write", &path)
    }

    pub fn copy_in(&self, name: &str, from: &Path) -> Result<(), Error> {
        self.add(name, |file| io::copy(&mut File::open(from)?, file).map(drop))
    }

    /// One write for each sample, so that a killed run leaves whole lines.
    pub fn journal(&mut self, sample: &Sample) -> Result<(), Error> {
        self.worth_keeping = true;
        self.line.clear();
        serde_json::to_writer(&mut self.line, sample).doing("write", &self.path)?;
        self.line.push(b'\n');
        self.journal.write_all(&self.line).doing("write a sample to", &self.path)
    }

    /// The seal gets its name last, when all else is on the disk.
    pub fn seal(&mut self, run: &Run, key: Option<&SigningKey>) -> Result<(), Error> {
        self.add(layout::RUN, |file| file.write_all((serde_json::to_string_pretty(run)? + "\n").as_bytes()))?;
        let seal = || {
            let files = files::listing(&self.path)?;
            let pending = self.path.join(format!("{}.pending", layout::SEAL));
            let (seal, signature) = (listing(&files), self.path.join(layout::SIGNATURE));
            fs::write(&pending, &seal)?;
            let signature = key
                .map(|key| fs::write(&signature, key.sign(seal.as_bytes())?).map(|()| signature))
                .transpose()?;
            for path in
                files.iter().map(|file| self.path.join(&file.name)).chain([pending.clone()]).chain(signature)
            {
                File::open(path)?.sync_all()?;
            }
            fs::rename(pending, self.path.join(layout::SEAL))?;
            File::open(&self.path)?.sync_all()
        };
        seal().doing("seal", &self.path)?;
        self.worth_keeping = true;
        Ok(())
    }
}

impl Drop for Bundle {
    fn drop(&mut self) {
        if !self.worth_keeping {
            fs::remove_dir_all(&self.path).ok();
        }
    }
}

fn require_room(folder: &Path, needed: u64) -> io::Result<()> {
    let disk = statvfs(folder)?;
    // Some file systems report no size at all.
    if disk.blocks() == 0 || disk.blocks_available() * disk.fragment_size() >= needed {
        return Ok(());
    }
    let needed = with_unit(&exact(needed), Unit::Bytes, Rounding::Up);
    Err(io::Error::new(ErrorKind::StorageFull, format!("the disk is too full: this run needs {needed}")))
}
