//! `bench-run pin`: writes each corpus's digest into the spec.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use bench_format::text::printable;

use crate::corpus;
use crate::error::{AtPath, Error};
use crate::hooks::Hooks;
use crate::progress::Progress;
use crate::spec_file::SpecFile;
use crate::work::Work;

pub fn pin(path: &Path, progress: &Progress) -> Result<(), Error> {
    let spec = SpecFile::load(path, None)?;
    let work = Work::create(None, false)?;
    let mut hooks = Hooks::new(work.root().into(), progress);
    let mut pins = Vec::new();
    for (index, (name, corpus)) in spec.plan.spec.corpus.iter().enumerate() {
        progress.doing(&format!("pinning corpus `{name}`"));
        let origin = corpus::origin(&spec, index, &work, &mut hooks)?;
        let record = corpus::digest(&origin, corpus, spec.needs(index), None, progress);
        pins.push((name.as_str(), record.map_err(|error| corpus::refusal(name, error))?.pin()));
    }
    if pins.iter().any(|(name, pin)| spec.plan.spec.corpus[*name].sha256 != Some(*pin)) {
        replace(&spec.path, &spec.pinned(&pins)).doing("rewrite", path)?;
    }
    super::print(&pins.iter().map(|(name, pin)| format!("{pin}  {}\n", printable(name))).collect::<String>());
    Ok(())
}

/// All or nothing, through a link, and with the old permissions.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
