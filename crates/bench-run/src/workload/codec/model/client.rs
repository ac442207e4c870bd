//! One way to ask either kind of model.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use bench_format::limits;
use bench_format::plan::CommandLine;
use bench_format::plan::codec::model::{Model, Provider};

use super::endpoint::{self, Endpoint, Raw};
use crate::base::error::{AtPath, Error};
use crate::base::progress::Progress;
use crate::linux::supervisor::{Job, Output, Supervisor};
use crate::measure::launch::{self, Launcher};

pub fn command_job(launcher: Launcher, model: &Model, line: &CommandLine) -> Job {
    let env = vec![("BENCH_MAX_TOKENS".into(), model.max_tokens.to_string())];
    launch::untimed(launcher.spec, line.argv(|_| None::<&str>), env)
}

pub struct Client {
    way: Way,
    progress: Progress,
    /// A trouble is said once.
    troubles: Vec<Option<u16>>,
}

enum Way {
    Command {
        job: Box<Job>,
        supervisor: Supervisor,
        prompt: PathBuf,
        reply: PathBuf,
    },
    Endpoint(Endpoint),
}

impl Client {
    /// Where the prompts would go.
    pub fn describe(model: &Model) -> String {
        let place = match &model.provider {
            Provider::Command(_) => "a command",
            Provider::Api { api, url } => endpoint::base_url(*api, url.as_deref()),
        };
        format!("{} at {place}", model.id)
    }

    pub fn new(launcher: Launcher, model: &Model, progress: &Progress) -> Result<Self, Error> {
        let way = match &model.provider {
            Provider::Api { api, url } => Way::Endpoint(Endpoint::new(
                model,
                *api,
                url.as_deref(),
                launcher.plan.protocol.timeout_ns,
                progress,
            )?),
            Provider::Command(line) => {
                let mut job = command_job(launcher, model, line);
                let [prompt, reply] =
                    ["prompt", "reply"].map(|name| launcher.work.root().join(name));
                (job.stdin, job.output) = (Some(prompt.clone()), Output::Saved(reply.clone()));
                Way::Command {
                    job: job.into(),
                    supervisor: Supervisor::start(None)?,
                    prompt,
                    reply,
                }
            }
        };
        Ok(Self {
            way,
            progress: progress.clone(),
            troubles: Vec::new(),
        })
    }

    pub fn ask(&mut self, text: &str) -> Result<Raw, Error> {
        let ((status, body), trouble) = match &mut self.way {
            Way::Endpoint(endpoint) => {
                let raw = endpoint.ask(text)?;
                let trouble = (raw.0 != Some(200)).then(|| raw.1.clone());
                (raw, trouble)
            }
            Way::Command {
                job,
                supervisor,
                prompt,
                reply,
            } => {
                fs::write(&*prompt, text).doing("write", prompt)?;
                let (seen, mut bytes) = (supervisor.run(job)?, Vec::new());
                File::open(&*reply)
                    .and_then(|file| file.take(limits::REPLY_BYTES).read_to_end(&mut bytes))
                    .ok();
                let status = seen
                    .exit_code
                    .filter(|_| seen.incident.is_none())
                    .map(|code| code as u16);
                (
                    (status, String::from_utf8_lossy(&bytes).into()),
                    (status != Some(0)).then_some(seen.stderr_tail),
                )
            }
        };
        if let Some(trouble) = trouble.filter(|_| !self.troubles.contains(&status)) {
            self.troubles.push(status);
            let how = status.map_or("gave no reply".into(), |status| {
                format!("answered with status {status}")
            });
            self.progress.warn(&format!(
                "the model {how}: {}",
                trouble.trim().chars().take(500).collect::<String>()
            ));
        }
        Ok((status, body))
    }
}
