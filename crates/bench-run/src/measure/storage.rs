//! The footprint of each subject's `storage` folder: on the disk after each run, and at the end
//! as it lies and under gzip.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bench_format::ids::CellId;
use bench_format::metric::Metric;
use bench_format::run::{Footprint, StorageBefore};
use flate2::Compression;
use flate2::read::GzEncoder;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::linux::interrupt;
use crate::measure::launch::Launcher;

/// A sparse file costs nothing to make, and as much to compress as any other.
const MOST_HOLE_BYTES: u64 = 1 << 30;

fn folder_of(launcher: Launcher, cell: CellId) -> Option<PathBuf> {
    Some(launcher.path(cell, launcher.plan.subject_of(cell).workload.storage()?))
}

/// By subject and name.
fn folders(launcher: Launcher<'_>) -> BTreeMap<(&str, String), PathBuf> {
    let plan = launcher.plan;
    let named = |cell| {
        Some((
            (
                plan.subject_of(cell).name.as_str(),
                plan.storage_name(cell, launcher.params)?,
            ),
            folder_of(launcher, cell)?,
        ))
    };
    plan.cells_run().filter_map(named).collect()
}

pub fn before(launcher: Launcher) -> Vec<StorageBefore> {
    let record = |((subject, name), path): ((&str, String), PathBuf)| {
        let (physical_bytes, file_count) = if path.exists() {
            space(&path)
        } else {
            Some((0, 0))
        }
        .unzip();
        StorageBefore {
            subject: subject.into(),
            name,
            physical_bytes,
            file_count,
        }
    };
    folders(launcher).into_iter().map(record).collect()
}

/// The physical bytes and the files of the cell's `storage`. A folder that is not there has no
/// figures, or a mistyped path would meet every limit.
pub fn usage(launcher: Launcher, cell: CellId) -> Option<(u64, u64)> {
    space(&folder_of(launcher, cell).filter(|path| path.exists())?)
}

/// As `du -L` counts it: allocated blocks, and each inode once.
fn space(folder: &Path) -> Option<(u64, u64)> {
    let (mut inodes, mut bytes, mut files) = (HashSet::new(), 0, 0);
    for entry in WalkDir::new(folder).follow_links(true) {
        let metadata = match entry.and_then(|entry| entry.metadata()) {
            Ok(metadata) => metadata,
            // A link that leads nowhere counts as itself, and a server may just have removed a file.
            Err(error)
                if error
                    .io_error()
                    .is_none_or(|error| error.kind() == io::ErrorKind::NotFound) =>
            {
                let Ok(link) = error.path()?.symlink_metadata() else {
                    continue;
                };
                link
            }
            Err(_) => return None,
        };
        files += u64::from(!metadata.is_dir());
        bytes += if inodes.insert((metadata.dev(), metadata.ino())) {
            metadata.blocks() * 512
        } else {
            0
        };
    }
    Some((bytes, files))
}

/// A folder that cannot be read has no footprint, and gates on it abstain.
pub fn footprints(launcher: Launcher, progress: &Progress) -> Result<Vec<Footprint>, Error> {
    let plan = launcher.plan;
    let needs_gzip = plan
        .checks()
        .any(|(check, _)| plan.gate_of(check).rule.metric() == Some(&Metric::GzipBytes));
    let mut footprints = Vec::new();
    for ((subject, name), path) in folders(launcher) {
        progress.step(&format!("measuring the storage of `{subject}`"));
        match sizes(&path, needs_gzip) {
            _ if interrupt::take() => return Err(Error::Interrupted),
            Ok((stored_bytes, gzip_bytes)) => footprints.push(Footprint {
                subject: subject.into(),
                name,
                stored_bytes,
                gzip_bytes,
            }),
            Err(error) => progress.warn(&format!(
                "the storage of `{subject}` has no footprint: {error}"
            )),
        }
    }
    Ok(footprints)
}

/// Links are followed, since data behind one is needed too.
fn sizes(folder: &Path, needs_gzip: bool) -> io::Result<(u64, Option<u64>)> {
    let entries: Vec<_> = WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .collect::<Result<_, _>>()?;
    let files: Vec<_> = entries
        .into_iter()
        .filter(|entry| entry.file_type().is_file())
        .collect();
    let (mut bytes, mut holes) = (0, 0);
    for file in &files {
        let file = file.metadata()?;
        (bytes, holes) = (
            bytes + file.len(),
            holes + file.len().saturating_sub(file.blocks() * 512),
        );
    }
    let gzip = |file: &walkdir::DirEntry| match interrupt::is_pending() {
        true => Err(io::ErrorKind::Interrupted.into()),
        false => io::copy(
            &mut GzEncoder::new(File::open(file.path())?, Compression::default()),
            &mut io::sink(),
        ),
    };
    Ok((
        bytes,
        (needs_gzip || holes < MOST_HOLE_BYTES)
            .then(|| files.par_iter().map(gzip).sum())
            .transpose()?,
    ))
}
