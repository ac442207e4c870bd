//! A spec on disk, and edits to it that keep its comments.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bench_format::digest::Digest;
use bench_format::limits;
use bench_format::load::{self, SpecError};
use bench_format::plan::PlanView;
use bench_format::run::Run;
use toml_edit::{DocumentMut, TableLike, Value};

use crate::base::error::{AtPath, Error, Refusal};

/// What a derived spec says in place of a path that is private.
const STAND_IN_PATH: &str = "<given with --corpus>";

/// As a spec's path.
pub const STDIN: &str = "-";

pub struct SpecFile {
    /// Absolute.
    pub path: PathBuf,
    pub text: String,
    pub plan: PlanView,
}

impl SpecFile {
    pub fn load(path: &Path, gates: Option<&[String]>) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        File::open(if path == STDIN {
            "/dev/stdin".as_ref()
        } else {
            path
        })
        .and_then(|file| file.take(limits::SPEC_BYTES + 1).read_to_end(&mut bytes))
        .or_refuse("read", path)?;
        let invalid = |source: SpecError| Refusal::Spec {
            path: path.into(),
            source,
        };
        let text = load::spec_text(&bytes).map_err(invalid)?.to_owned();
        let plan = load::plan(&text, gates).map_err(invalid)?;
        Ok(Self {
            path: std::path::absolute(path).or_refuse("find", path)?,
            text,
            plan,
        })
    }

    /// Where paths start, and commands run.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// `plan`, which is of this spec, with a cell for each benchmark that `run` lists.
    pub fn with_benchmarks(&self, plan: PlanView, run: &Run) -> Result<PlanView, Error> {
        let listed = load::with_benchmarks(plan, &self.text, run.gates.as_deref(), &run.benchmarks);
        listed.map_err(|source| {
            Refusal::Spec {
                path: self.path.clone(),
                source,
            }
            .into()
        })
    }

    /// The text with these pins.
    pub fn pinned(&self, pins: &[(&str, Digest)]) -> String {
        self.edited(pins, |_| {})
    }

    /// The spec for a run on other data, which stays private.
    pub fn derived(
        &self,
        pins: &[(&str, Digest)],
        gates: Option<&[String]>,
    ) -> Result<Self, Error> {
        let text = self.edited(pins, |corpus| {
            corpus.remove("generate");
            set(corpus, "path", STAND_IN_PATH.into());
            set(corpus, "retain", false.into());
        });
        let plan = load::plan(&text, gates).map_err(|error| Refusal::Flag {
            flag: "--corpus",
            cause: format!("other data stays out of the bundle, and {}", error.message),
        })?;
        Ok(Self {
            path: self.path.clone(),
            text,
            plan,
        })
    }

    fn edited(&self, pins: &[(&str, Digest)], edit: impl Fn(&mut dyn TableLike)) -> String {
        let mut document: DocumentMut = self.text.parse().expect("the spec has been parsed once");
        for (name, pin) in pins {
            let corpus = document["corpus"][name]
                .as_table_like_mut()
                .expect("a corpus is a table");
            set(corpus, "sha256", pin.to_string().into());
            edit(corpus);
        }
        // The editor drops a byte-order mark, and writes LF.
        let mark = if self.text.starts_with('\u{feff}') {
            "\u{feff}"
        } else {
            ""
        };
        let text = document.to_string();
        let text = if self.text.contains("\r\n") {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        };
        format!("{mark}{}", text.trim_start_matches('\u{feff}'))
    }
}

fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key).and_then(|item| item.as_value_mut()) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => _ = table.insert(key, value.into()),
    }
}
