//! The flags of a run, checked against its spec before any work is done.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bench_format::run::UNKNOWN_KIND;
use bench_format::spec::{Param, Spec};
use bench_format::text::suggestion;
use clap::Args;

use crate::error::Refusal;

#[derive(Args)]
pub struct Request {
    /// The spec to run
    #[arg(required = true)]
    pub spec: Option<PathBuf>,
    /// The tag of this kind of machine, such as ci-8vcpu-32gib
    #[arg(long, value_name = "TAG", env = "BENCH_HARDWARE_KIND")]
    hardware_kind: Option<String>,
    /// Run without a tag
    #[arg(long)]
    allow_unknown_hardware: bool,
    /// Run only what these gates need
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    pub gates: Option<Vec<String>>,
    /// Run on other data, which stays out of the bundle
    #[arg(long, value_name = "[NAME=]PATH")]
    corpus: Vec<String>,
    /// Fill a placeholder that [params] declares
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Where the bundle goes
    #[arg(long, value_name = "DIR", default_value = "evidence")]
    pub evidence_dir: PathBuf,
    /// Where the scratch folder is made [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    pub work_dir: Option<PathBuf>,
    /// Leave the scratch folder in place
    #[arg(long)]
    pub keep_work: bool,
    /// Sign the seal with this OpenSSH private key
    #[arg(long, value_name = "KEY")]
    pub sign: Option<PathBuf>,
}

impl Request {
    pub fn hardware_kind(&self, spec: &Spec) -> Result<String, Refusal> {
        match self
            .hardware_kind
            .as_deref()
            .map(str::trim)
            .filter(|&tag| !tag.is_empty() && tag != UNKNOWN_KIND)
        {
            Some(tag) => Ok(tag.into()),
            None if self.allow_unknown_hardware || spec.host.allow_unknown_kind => Ok(UNKNOWN_KIND.into()),
            None => Err(Refusal::NoHardwareKind),
        }
    }

    /// The value of every parameter.
    pub fn params(&self, spec: &Spec) -> Result<BTreeMap<String, String>, Refusal> {
        let refuse = |cause| Refusal::Flag { flag: "--set", cause };
        let mut params = BTreeMap::new();
        for assignment in &self.set {
            let (name, value) = assignment
                .split_once('=')
                .ok_or_else(|| refuse(format!("`{assignment}` is not NAME=VALUE")))?;
            if !spec.params.contains_key(name) {
                let hint = suggestion(name, spec.params.keys().map(String::as_str));
                return Err(refuse(format!("the spec's [params] has no `{name}`; {hint}")));
            }
            if params.insert(name.to_owned(), value.to_owned()).is_some() {
                return Err(refuse(format!("`{name}` is given twice")));
            }
        }
        for (name, param) in &spec.params {
            match param {
                _ if params.contains_key(name) => {}
                Param::Default(value) => _ = params.insert(name.clone(), value.0.clone()),
                Param::Required { .. } => {
                    return Err(refuse(format!("the spec needs a value, as in --set {name}=VALUE")));
                }
            }
        }
        Ok(params)
    }

    /// The other data for each corpus that has any, by the corpus's number.
    pub fn other_corpora(&self, spec: &Spec) -> Result<BTreeMap<usize, PathBuf>, Refusal> {
        let refuse = |cause| Refusal::Flag { flag: "--corpus", cause };
        let mut others = BTreeMap::new();
        for given in &self.corpus {
            let named =
                given.split_once('=').and_then(|(name, path)| Some((spec.corpus.get_index_of(name)?, path)));
            let Some((index, path)) = named.or((spec.corpus.len() == 1).then_some((0, given))) else {
                let names: Vec<_> = spec.corpus.keys().map(String::as_str).collect();
                return Err(refuse(format!(
                    "say which corpus, as NAME=PATH; the spec has [{}]",
                    names.join(", ")
                )));
            };
            if others.insert(index, path.into()).is_some() {
                return Err(refuse(format!("corpus `{}` is given twice", spec.corpus.keys()[index])));
            }
        }
        Ok(others)
    }
}
