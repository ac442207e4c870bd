//! The spec that gates one revision against another.

use bench_format::draft::{self, literal, quoted, script};
use bench_format::number::Quantity;
use clap::Args;
use clap::builder::NonEmptyStringValueParser as Given;

use crate::error::Error;
use crate::gate::{self, NoSlower, Patience};
use crate::session::Spec;

#[derive(Args)]
pub struct Revisions {
    /// Build each side with this, in its own checkout
    #[arg(long, value_name = "CMD", value_parser = Given::new())]
    build: Option<String>,
    /// The most that the candidate may take, as a ratio to the base
    #[arg(long, value_name = "RATIO", default_value = "1.05", value_parser = gate::parse_ratio)]
    at_most: Quantity,
    /// What to compare: wall, cpu, instructions, peak_rss and more
    #[arg(long, value_name = "NAME", default_value = "wall")]
    metric: String,
    /// The two sides need not print the same
    #[arg(long)]
    different_output: bool,
    #[command(flatten)]
    patience: Patience,
    /// The command to measure, which starts in each side's copy of the present folder
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

impl Revisions {
    pub fn spec(&self, name: &str, candidate: &str, base: &str) -> Result<Spec<'static>, Error> {
        let build = self
            .build
            .iter()
            .map(|build| format!("build = {}\n", script(build)));
        let keys = build.collect::<String>() + &draft::commands(&[&self.line()?])[0];
        let mut spec = gate::header(name) + "\n[protocol]\n" + &self.patience.keys();
        for (subject, revision) in [("candidate", candidate), ("base", base)] {
            spec += &format!(
                "\n[subject.{subject}]\nrevision = {}\n{keys}\n",
                quoted(&literal(revision, false))
            );
        }
        let gate = NoSlower {
            id: "no-slower",
            metric: &self.metric,
            subject: "candidate",
            baseline: "base",
            at_most: &self.at_most,
        };
        spec += &gate.table();
        if self.different_output {
            spec += "same_output = false\n";
        }
        Spec::draft(spec)
    }

    /// One argument is a command line. Several are its words.
    fn line(&self) -> Result<String, Error> {
        match &self.command[..] {
            [] => Err(Error::Usage(
                "give the command to measure after `--`, as in: --build make -- './tool input'"
                    .into(),
            )),
            [line] => Ok(line.clone()),
            words => shlex::try_join(words.iter().map(String::as_str))
                .map_err(|error| Error::Usage(error.to_string())),
        }
    }
}
