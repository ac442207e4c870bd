//! The one path from a bundle to anything that is shown of it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bench_format::limits;
use bench_format::verdict::{Problem, Verdict};
use bench_verify::{Admitted, AllowedSigners, Demands, Terms};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::Error;
use crate::output;

/// What `--record` adds to a bundle's path.
pub const RECORD_SUFFIX: &str = ".verdict.json";

#[derive(Args, Default)]
pub struct Conditions {
    /// Demand that the bundle was made from exactly this spec
    #[arg(long, value_name = "SPEC")]
    pub spec: Option<PathBuf>,
    /// Judge only these gates
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    pub gates: Option<Vec<String>>,
    /// Demand a signature by a key in this OpenSSH allowed-signers file
    #[arg(long, value_name = "FILE")]
    pub allowed_signers: Option<PathBuf>,
    /// Turn a pass that rests on the runner's word into an abstention
    #[arg(long)]
    pub require_recomputed: bool,
}

pub struct Judge {
    conditions: Conditions,
    spec: Option<Vec<u8>>,
    signers: Option<AllowedSigners>,
}

/// A verdict, and the evidence behind it unless that was rejected.
pub struct Judged {
    pub verdict: Verdict,
    pub admitted: Option<Admitted>,
}

impl Conditions {
    pub fn load(self) -> Result<Judge, Error> {
        let spec = self.spec.as_deref().map(|path| read(path, limits::SPEC_BYTES + 1)).transpose()?;
        let signers = self.allowed_signers.as_deref().map(|path| {
            let text = read(path, limits::DOCUMENT_BYTES)?;
            AllowedSigners::parse(&String::from_utf8_lossy(&text))
                .map_err(|source| Error::Signers { path: path.into(), source })
        });
        Ok(Judge { spec, signers: signers.transpose()?, conditions: self })
    }
}

fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most_bytes).read_to_end(&mut bytes))
        .map_err(Error::io("read", path))?;
    Ok(bytes)
}

impl Judge {
    pub fn terms(&self) -> Terms<'_> {
        Terms {
            gates: self.conditions.gates.as_deref(),
            require_recomputed: self.conditions.require_recomputed,
        }
    }

    pub fn judge(&self, bundle: &Path) -> Result<Judged, Error> {
        if !bundle.is_dir() {
            return Err(Error::NotAFolder(bundle.into()));
        }
        let bar = OnceLock::new();
        let progress = |done, total| {
            let bar = bar.get_or_init(reference_bar);
            bar.set_length(total);
            bar.set_position(done);
        };
        let terms = self.terms();
        let demands = Demands {
            spec: self.spec.as_deref(),
            signers: self.signers.as_ref(),
            gates: terms.gates,
            progress: Some(&progress),
        };
        match bench_verify::admit(bundle, &demands) {
            Ok(admitted) => {
                admitted.plan().require_gates(terms.gates.unwrap_or_default()).map_err(Error::Gates)?;
                Ok(Judged { verdict: admitted.verdict(terms), admitted: Some(admitted) })
            }
            Err(problems) => Ok(Judged::rejected(bundle, problems, terms)),
        }
    }
}

fn reference_bar() -> ProgressBar {
    output::say("compressing the retained corpus for the zstd reference, which is then cached");
    let style = ProgressStyle::with_template("{bar:24} {bytes}/{total_bytes}, about {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Judged {
    pub fn rejected(bundle: &Path, problems: Vec<Problem>, terms: Terms) -> Self {
        let name = bundle
            .canonicalize()
            .ok()
            .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        Self { verdict: bench_verify::rejection(name.unwrap_or_default(), problems, terms), admitted: None }
    }
}

/// Beside the bundle, even if its path is `.` or ends in a slash.
fn record_path(bundle: &Path) -> PathBuf {
    let mut path = bundle.canonicalize().unwrap_or_else(|_| bundle.into()).into_os_string();
    path.push(RECORD_SUFFIX);
    path.into()
}

pub fn record(bundle: &Path, verdict: &Verdict) -> Result<(), Error> {
    output::replace(&record_path(bundle), &output::json(verdict))
}

/// The verdict that `--record` saved, or why it cannot be read. It may come from a stranger too.
pub fn recorded(bundle: &Path) -> Option<Result<Verdict, String>> {
    let path = record_path(bundle);
    Some(match fs::symlink_metadata(&path).ok()?.is_file() {
        true => read(&path, limits::DOCUMENT_BYTES)
            .map_err(|error| error.to_string())
            .and_then(|json| serde_json::from_slice(&json).map_err(|error| error.to_string())),
        false => Err("it is not a regular file".into()),
    })
}
