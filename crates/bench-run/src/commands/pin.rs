//! `bench-run pin`: writes each corpus's digest into the spec.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use bench_format::text::printable;

use crate::base::error::{AtPath, Error};
use crate::base::progress::{Progress, print};
use crate::base::work::Work;
use crate::inputs::corpus::{self, Needs};
use crate::inputs::spec_file::SpecFile;
use crate::measure::hooks::Hooks;
use crate::session::pinning;

pub fn pin(path: &Path, progress: &Progress) -> Result<(), Error> {
    let spec = SpecFile::load(path, None)?;
    let work = Work::create(None, false)?;
    let mut hooks = Hooks::new(work.root().into(), None, progress);
    let mut pins = Vec::new();
    for (id, corpus) in spec.plan.corpora.iter_enumerated() {
        let name = corpus.name.as_str();
        progress.doing(&format!("pinning corpus `{name}`"));
        let origin = pinning::origin(&spec, id, &work, &mut hooks)?;
        let record = corpus::digest(
            &origin,
            &corpus.files,
            Needs::of(&spec.plan, id),
            None,
            progress,
        );
        pins.push((name, record.map_err(|error| error.refusal(name))?.pin()));
    }
    if spec
        .plan
        .corpora
        .iter()
        .zip(&pins)
        .any(|(corpus, (_, pin))| corpus.pin != Some(*pin))
    {
        replace(&spec.path, &spec.pinned(&pins)).doing("rewrite", path)?;
    }
    print(
        &pins
            .iter()
            .map(|(name, pin)| format!("{pin}  {}\n", printable(name)))
            .collect::<String>(),
    );
    Ok(())
}

/// All or nothing, through a link, and with the old permissions.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file()
        .set_permissions(fs::metadata(&path)?.permissions())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
