//! `bench-admit report`: figures for people, from admitted evidence only.

mod html;
mod sections;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bench_format::text::printable;
use bench_format::verdict::Conclusion;
use clap::{ArgGroup, Args};

use self::sections::Document;
use crate::admission::{Judge, only_bundles};
use crate::conditions::Conditions;
use crate::error::Error;
use crate::judged::Judged;
use crate::judged::Sound;
use crate::{files, output};

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true))]
#[command(
    after_help = "Exit codes: those of the worst verdict; with --check, 0 as published, 1 not, 4 rejected."
)]
pub struct Report {
    #[arg(required = true, value_name = "BUNDLE")]
    bundles: Vec<PathBuf>,
    /// Write a marked section for each spec, commit and hardware kind into this Markdown file
    #[arg(long, value_name = "FILE", group = "what")]
    update: Option<PathBuf>,
    /// Check that each figure in those sections is what the bundles give
    #[arg(long, value_name = "FILE", group = "what", conflicts_with_all = ["update", "html"])]
    check: Option<PathBuf>,
    /// Write one page with charts, which needs no network
    #[arg(long, value_name = "FILE", group = "what")]
    html: Option<PathBuf>,
    #[command(flatten)]
    conditions: Conditions,
}

impl Report {
    pub fn run(self) -> Result<u8, Error> {
        let mut paths = only_bundles(self.bundles);
        if paths.iter().any(|path| path.is_dir()) {
            for file in paths.extract_if(.., |path| path.is_file()) {
                output::say(&printable(&format!(
                    "passed over {}, which is not a folder",
                    file.display()
                )));
            }
        }
        let mut all = Judge::new(self.conditions)?.judge_runs(&paths, |judged| judged)?;
        all.sort_by_cached_key(|judged| {
            (
                judged.sound().map(|sound| sound.evidence.started.clone()),
                judged.verdict.bundle.clone(),
            )
        });
        all.iter().for_each(Judged::say_problems);
        let worst = all
            .iter()
            .map(|judged| judged.verdict.verdict)
            .max()
            .unwrap_or(Conclusion::Rejected);

        if let Some(path) = &self.html {
            files::replace(&followed(path), html::render(&all, worst).as_bytes())?;
            output::say(&printable(&format!(
                "wrote {}; its worst verdict is {worst}",
                path.display()
            )));
        }
        let Some(sound) = all.iter().map(Judged::sound).collect::<Option<Vec<_>>>() else {
            return Ok(worst.exit_code());
        };
        if let Some(path) = &self.update {
            update(path, &sound)?;
        }
        self.check
            .map_or(Ok(worst.exit_code()), |path| check(&path, &sound))
    }
}

/// A link stays a link, and its target is rewritten.
fn followed(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn parse<'t>(path: &Path, text: &'t str) -> Result<Document<'t>, Error> {
    Document::parse(text).map_err(|line| Error::Marker {
        path: path.into(),
        line,
    })
}

fn update(path: &Path, bundles: &[Sound]) -> Result<(), Error> {
    let old = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(Error::io("read", path))?,
    };
    let new = parse(path, &old)?.updated(&sections::of(bundles));
    if new == old {
        Ok(())
    } else {
        files::replace(&followed(path), new.as_bytes())
    }
}

fn check(path: &Path, bundles: &[Sound]) -> Result<u8, Error> {
    let text = fs::read_to_string(path).map_err(Error::io("read", path))?;
    let faults = parse(path, &text)?.faults(&sections::of(bundles));
    faults
        .iter()
        .for_each(|fault| output::say(&printable(&format!("{}: {fault}", path.display()))));
    Ok(u8::from(!faults.is_empty()))
}
