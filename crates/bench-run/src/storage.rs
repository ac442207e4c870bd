//! The footprint of each subject's `storage` folder: as it lies, and under gzip.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use bench_format::run::Footprint;
use flate2::Compression;
use flate2::read::GzEncoder;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::error::Error;
use crate::interrupt;
use crate::launch::Launcher;
use crate::progress::Progress;

/// A folder that cannot be read has no footprint, and gates on it abstain.
pub fn measure(launcher: Launcher, progress: &Progress) -> Result<Vec<Footprint>, Error> {
    let (plan, mut folders) = (launcher.plan(), BTreeMap::new());
    for cell in plan.cells_run() {
        let Some(name) = plan.storage_name(cell, launcher.params) else { continue };
        let typed = plan.subject_of(cell).storage.as_deref().unwrap_or_default();
        folders
            .insert((plan.subject_name(cell), name), launcher.spec.folder().join(launcher.fill(cell, typed)));
    }
    let mut footprints = Vec::new();
    for ((subject, name), path) in folders {
        progress.step(&format!("measuring the storage of `{subject}`"));
        match sizes(&path) {
            _ if interrupt::take() => return Err(Error::Interrupted),
            Ok((stored_bytes, gzip_bytes)) => {
                footprints.push(Footprint { subject: subject.into(), name, stored_bytes, gzip_bytes })
            }
            Err(error) => progress.warn(&format!("the storage of `{subject}` has no footprint: {error}")),
        }
    }
    Ok(footprints)
}

/// Links are followed, since data behind one is needed too.
fn sizes(folder: &Path) -> io::Result<(u64, u64)> {
    let entries: Vec<_> = WalkDir::new(folder).follow_links(true).into_iter().collect::<Result<_, _>>()?;
    let files: Vec<PathBuf> = entries
        .into_iter()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .collect();
    let size = |path: &PathBuf| {
        if interrupt::is_pending() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let file = File::open(path)?;
        Ok((
            file.metadata()?.len(),
            io::copy(&mut GzEncoder::new(file, Compression::default()), &mut io::sink())?,
        ))
    };
    files.par_iter().map(size).try_reduce(|| (0, 0), |a, b| Ok((a.0 + b.0, a.1 + b.1)))
}
