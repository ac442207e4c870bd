//! A bundle while it is being written. Only [`Bundle::seal`] makes it look like evidence.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use bench_format::digest::{Digest, ListedFile, listing};
use bench_format::display::{Rounding, with_unit};
use bench_format::layout;
use bench_format::number::{Unit, exact};
use bench_format::run::{Checkout, Run, Sample};
use jiff::Timestamp;

use super::signing::SigningKey;
use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::linux::disk;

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

pub fn time_in_name(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H-%M-%S%.3fZ").to_string()
}

pub fn create_evidence_folder(evidence: &Path) -> io::Result<()> {
    if evidence.exists() {
        return Ok(());
    }
    fs::create_dir_all(evidence)?;
    fs::write(
        evidence.join(".gitignore"),
        "# Add a bundle on purpose, with `git add -f`.\n*\n",
    )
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
        let name = format!("{}-{commit}", time_in_name(started));
        let create = || {
            create_evidence_folder(evidence)?;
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
            io::Result::Ok(Self {
                id,
                path,
                journal,
                line: Vec::new(),
                worth_keeping: false,
            })
        };
        create().or_refuse("make a bundle in", evidence)
    }

    /// Beside the bundle, since logs may hold private things.
    pub fn logs(&self) -> PathBuf {
        self.path.with_file_name(format!("{}.logs", self.id))
    }

    /// Creates the file `name`, and has `fill` write it.
    pub fn add(
        &self,
        name: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), Error> {
        let path = self.path.join(name);
        files::create_parent(&path)
            .and_then(|()| fill(&mut File::create(&path)?))
            .doing("write", &path)
    }

    pub fn copy_in(&self, name: &str, from: &Path) -> Result<(), Error> {
        self.add(name, |file| {
            io::copy(&mut File::open(from)?, file).map(drop)
        })
    }

    /// Under zstd. Such files are named by their digests, so one that is there already stays.
    pub fn pack_in(&self, name: &str, from: &Path) -> Result<(), Error> {
        if self.path.join(name).exists() {
            return Ok(());
        }
        self.add(name, |packed| {
            zstd::stream::copy_encode(File::open(from)?, packed, zstd::DEFAULT_COMPRESSION_LEVEL)
        })
    }

    /// One write for each sample, so that a killed run leaves whole lines.
    pub fn journal(&mut self, sample: &Sample) -> Result<(), Error> {
        self.worth_keeping = true;
        self.line.clear();
        serde_json::to_writer(&mut self.line, sample).doing("write", &self.path)?;
        self.line.push(b'\n');
        self.journal
            .write_all(&self.line)
            .doing("write a sample to", &self.path)
    }

    /// Hashes and syncs all that it holds so far, which is the slow part of sealing.
    pub fn settle(&self) -> Result<Vec<ListedFile>, Error> {
        let files = files::listing(&self.path).doing("seal", &self.path)?;
        let mut paths = files.iter().map(|file| self.path.join(&file.name));
        paths
            .try_for_each(|path| File::open(path)?.sync_all())
            .doing("seal", &self.path)?;
        Ok(files)
    }

    /// The seal gets its name last, when all else is on the disk.
    pub fn seal(
        &mut self,
        mut files: Vec<ListedFile>,
        run: &Run,
        key: Option<&SigningKey>,
    ) -> Result<(), Error> {
        let write = |path: &Path, text: &str| {
            let mut file = File::create(path)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()
        };
        let mut seal = || {
            let json = serde_json::to_string_pretty(run)? + "\n";
            write(&self.path.join(layout::RUN), &json)?;
            files.push(ListedFile {
                name: layout::RUN.into(),
                bytes: json.len() as u64,
                sha256: Digest::of(json.as_bytes()),
            });
            files.sort_by(|a, b| a.name.cmp(&b.name));
            let (seal, pending) = (
                listing(&files),
                self.path.join(format!("{}.pending", layout::SEAL)),
            );
            write(&pending, &seal)?;
            if let Some(key) = key {
                write(
                    &self.path.join(layout::SIGNATURE),
                    &key.sign(seal.as_bytes())?,
                )?;
            }
            fs::rename(pending, self.path.join(layout::SEAL))?;
            File::open(&self.path)?.sync_all()
        };
        seal().doing("seal", &self.path)?;
        self.worth_keeping = true;
        Ok(())
    }
}

fn require_room(folder: &Path, needed: u64) -> io::Result<()> {
    if disk::free_bytes(folder)?.is_none_or(|free| free >= needed) {
        return Ok(());
    }
    let needed = with_unit(&exact(needed), Unit::Bytes, Rounding::Up);
    Err(io::Error::new(
        ErrorKind::StorageFull,
        format!("the disk is too full: this run needs {needed}"),
    ))
}

impl Drop for Bundle {
    fn drop(&mut self) {
        if !self.worth_keeping {
            fs::remove_dir_all(&self.path).ok();
        }
    }
}
