//! Outputs that the bundle keeps, once for each digest.

use std::fs::File;
use std::path::Path;

use bench_format::digest::Digest;
use bench_format::ids::CellId;
use bench_format::run::Recorded;
use bench_format::text::printable;
use bench_format::{layout, limits};

use super::executor::Executor;
use crate::base::error::{AtPath, Error};
use crate::bundle::Bundle;
use crate::linux::supervisor::Output;

/// `None` if it is too large to keep.
pub fn digest_of(path: &Path) -> Result<Option<Digest>, Error> {
    if path.metadata().doing("read", path)?.len() > limits::OUTPUT_BYTES {
        return Ok(None);
    }
    let (digest, _) = File::open(path)
        .and_then(Digest::of_reader)
        .doing("read", path)?;
    Ok(Some(digest))
}

pub fn keep(bundle: &Bundle, digest: Digest, path: &Path) -> Result<(), Error> {
    let name = layout::output(&digest);
    if bundle.path.join(&name).exists() {
        Ok(())
    } else {
        bundle.copy_in(&name, path)
    }
}

/// Runs the cell's `record` commands, and keeps what they print.
pub fn take_records(
    executor: &mut Executor,
    cell: CellId,
    records: &mut Vec<Recorded>,
) -> Result<(), Error> {
    let (launcher, progress) = (executor.launcher, executor.progress);
    let (key, path) = (&launcher.plan.cells[cell].key, launcher.output_file());
    for (name, record) in &launcher.plan.subject_of(cell).records {
        progress.doing(&format!("recording `{name}` of {key}"));
        let mut job = launcher.hook(cell, &record.command);
        job.output = Output::Saved(path.clone());
        let seen = executor.supervisor.run(&job)?;
        let is_ok = seen.incident.is_none() && seen.exit_code == Some(0);
        let sha256 = if is_ok { digest_of(&path)? } else { None };
        match sha256 {
            Some(digest) => keep(executor.bundle, digest, &path)?,
            None => {
                let failure = format!("the record `{name}` of {key} failed, or is too large");
                progress.warn(&format!("{}\n{}", printable(&failure), seen.stderr_tail));
            }
        }
        records.push(Recorded {
            cell: key.clone(),
            name: name.clone(),
            sha256,
        });
    }
    Ok(())
}
