//! `bench run SPEC`.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use bench_format::limits;
use clap::Args;

use crate::error::Error;
use crate::session::{Session, Spec};

#[derive(Args)]
pub struct Run {
    spec: PathBuf,
    /// Fill a placeholder that [params] declares
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Run and judge only these gates
    #[arg(long, value_name = "ID,ID")]
    gates: Option<String>,
    #[command(flatten)]
    session: Session,
}

impl Run {
    pub fn run(self) -> Result<u8, Error> {
        let mut text = Vec::new();
        File::open(&self.spec)
            .and_then(|file| file.take(limits::SPEC_BYTES + 1).read_to_end(&mut text))
            .map_err(Error::io("read", &self.spec))?;
        let values = self.set.iter().map(|value| format!("--set={value}"));
        let gates = self.gates.map(|gates| format!("--gates={gates}"));
        // A pipe can be read only once.
        let path = self.spec.is_file().then_some(self.spec.as_path());
        self.session.conclude(&Spec {
            text,
            path,
            flags: values.chain(gates).collect(),
        })
    }
}
