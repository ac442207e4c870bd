//! Each subject's `server`. It starts before the first run that needs it, under a supervisor of its own.

use std::collections::HashMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use bench_format::ids::CellId;
use bench_format::metric::Metric;
use bench_format::plan::command::Server;
use bench_format::run::Incident;

use super::executor::Executor;
use super::seen::Seen;
use crate::base::error::{AtPath, Error};
use crate::base::files;
use crate::linux::interrupt;
use crate::linux::launches::Watcher;
use crate::linux::supervisor::{Output, Supervisor};

const BETWEEN_TRIES: Duration = Duration::from_millis(20);
/// For the try before the server starts. A `ready` may itself wait for the server.
const FIRST_TRY: Duration = Duration::from_millis(500);

pub struct Servers {
    watcher: Option<Arc<dyn Watcher>>,
    /// By [`super::launch::Launcher::server_of`]. One that did not get ready has its log's end.
    started: HashMap<String, Result<Supervisor, String>>,
    /// The longest that one took to get ready.
    longest_start: Duration,
}

impl Servers {
    pub fn new(watcher: Option<Arc<dyn Watcher>>) -> Self {
        Self {
            watcher,
            started: HashMap::new(),
            longest_start: Duration::ZERO,
        }
    }

    /// Starts the cell's server, if it has one that has not been started. False if that is not ready.
    pub fn provide(
        &mut self,
        executor: &mut Executor,
        cell: CellId,
        seen: &mut Seen,
    ) -> Result<bool, Error> {
        let launcher = executor.launcher;
        let instance = launcher.server_of(cell);
        if launcher.plan.has_phases()
            && instance
                .as_ref()
                .is_none_or(|instance| !self.started.contains_key(instance))
        {
            let subject = format!("{} ", launcher.plan.cells[cell].subject);
            self.started.retain(|other, _| other.starts_with(&subject));
        }
        let Some((instance, server)) =
            instance.zip(launcher.plan.subject_of(cell).workload.server())
        else {
            seen.beside_server |= !self.started.is_empty();
            return Ok(true);
        };
        if !self.started.contains_key(&instance) {
            if asks_someone(executor, cell, server) && is_ready(executor, cell, server, FIRST_TRY)?
            {
                return Err(Error::Hook {
                    what: format!("`server` of subject `{}`", launcher.plan.subject_of(cell).name),
                    cause: "it was ready before it was started, so the runs would reach another server; stop that one, or have each listen on `{port}`".into(),
                });
            }
            let (supervisor, began) = (Supervisor::start(self.watcher.clone())?, Instant::now());
            self.started.insert(
                instance.clone(),
                start(executor, cell, server, supervisor, Duration::ZERO)?,
            );
            self.longest_start = self.longest_start.max(began.elapsed());
        }
        if let Err(log) = &self.started[&instance] {
            seen.fault(Incident::ServerFailed, log);
        }
        Ok(self.started[&instance].is_ok())
    }

    /// Gives `seen` what the cell's server, if it has one, used during `run`.
    pub fn around(
        &mut self,
        executor: &mut Executor,
        cell: CellId,
        seen: &mut Seen,
        run: impl FnOnce(&mut Executor, &mut Seen) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(Ok(supervisor)) = executor
            .launcher
            .server_of(cell)
            .and_then(|instance| self.started.get_mut(&instance))
        else {
            return run(executor, seen);
        };
        if supervisor.start_stretch()? {
            run(executor, seen)?;
        }
        let usage = supervisor.end_stretch()?;
        if !usage.is_alive {
            seen.observation.incident = Some(Incident::ServerFailed);
            seen.observation.stderr_tail +=
                &format!("\nthe server died; {}", end_of_log(executor, cell));
        }
        let figures = [usage.cpu_ns, usage.peak_rss];
        seen.metrics.extend(
            Metric::OF_SERVER
                .into_iter()
                .zip(figures)
                .filter_map(|(metric, figure)| Some((metric, figure?))),
        );
        Ok(())
    }

    pub fn stop_all(&mut self) {
        self.started.clear();
    }

    /// Starts the cell's server once more, under `supervisor`, which stops it when it is dropped.
    pub fn restart(
        &self,
        executor: &mut Executor,
        cell: CellId,
        server: &Server,
        supervisor: Supervisor,
    ) -> Result<Result<Supervisor, String>, Error> {
        if let Some(instance) = executor
            .launcher
            .server_of(cell)
            .filter(|_| !server.keeps_port)
        {
            executor.launcher.ports.renew(&instance);
        }
        // A `ready` that looks for a file still finds that of the first start. Being watched slows the second.
        let is_stale = is_ready(executor, cell, server, FIRST_TRY)?;
        start(
            executor,
            cell,
            server,
            supervisor,
            if is_stale {
                4 * self.longest_start + FIRST_TRY
            } else {
                Duration::ZERO
            },
        )
    }
}

fn log_of(executor: &Executor, cell: CellId) -> PathBuf {
    executor.logs.folder.join(format!(
        "subject-{}-server.log",
        executor.launcher.plan.cells[cell].subject
    ))
}

fn end_of_log(executor: &Executor, cell: CellId) -> String {
    let log = log_of(executor, cell);
    format!(
        "its log, {}, ends:\n{}",
        log.display(),
        files::tail(&log, 0).unwrap_or_default()
    )
}

/// The inner error says why it did not get ready.
fn start(
    executor: &mut Executor,
    cell: CellId,
    server: &Server,
    mut supervisor: Supervisor,
    least: Duration,
) -> Result<Result<Supervisor, String>, Error> {
    let (launcher, log) = (executor.launcher, log_of(executor, cell));
    executor.progress.doing(&format!(
        "starting the server of `{}`",
        launcher.plan.subject_of(cell).name
    ));
    fs::create_dir_all(&executor.logs.folder).doing("create", &executor.logs.folder)?;
    let mut job = launcher.beside_runs(cell, &server.line);
    job.output = Output::Served(std::path::absolute(&log).doing("find", &log)?);
    let spawned = supervisor.run(&job)?;
    if spawned.incident.is_some() {
        return Ok(Err(spawned.stderr_tail));
    }
    thread::sleep(least);
    let (began, patience) = (
        Instant::now(),
        Duration::from_nanos(launcher.plan.protocol.ready_ns),
    );
    loop {
        let is_ready = is_ready(
            executor,
            cell,
            server,
            patience.saturating_sub(began.elapsed()),
        )?;
        let cause = if !supervisor.end_stretch()?.is_alive {
            "the server ended before it was ready"
        } else if is_ready {
            return Ok(Ok(supervisor));
        } else if began.elapsed() >= patience {
            "the server did not get ready in time, which is `timeout` or else a minute"
        } else {
            thread::sleep(BETWEEN_TRIES);
            continue;
        };
        return Ok(Err(format!("{cause}; {}", end_of_log(executor, cell))));
    }
}

fn asks_someone(executor: &Executor, cell: CellId, server: &Server) -> bool {
    let Some(line) = &server.ready else {
        return true;
    };
    let texts: Vec<_> = line
        .texts()
        .into_iter()
        .map(|(text, _)| executor.launcher.fill(cell, text))
        .collect();
    let words: Vec<_> = texts
        .iter()
        .flat_map(|text| text.split_whitespace())
        .collect();
    !matches!(words[..], ["true"] | ["sleep", _])
}

fn is_ready(
    executor: &mut Executor,
    cell: CellId,
    server: &Server,
    limit: Duration,
) -> Result<bool, Error> {
    let launcher = executor.launcher;
    let Some(line) = &server.ready else {
        if interrupt::take() {
            return Err(Error::Interrupted);
        }
        let port = launcher
            .ports
            .of(&launcher.server_of(cell).unwrap_or_default());
        let addresses: [SocketAddr; 2] = [
            (Ipv4Addr::LOCALHOST, port).into(),
            (Ipv6Addr::LOCALHOST, port).into(),
        ];
        return Ok(TcpStream::connect(&addresses[..]).is_ok());
    };
    let mut job = launcher.beside_runs(cell, line);
    (job.output, job.timeout_ns) = (
        Output::Saved(launcher.output_file()),
        limit.as_nanos() as u64,
    );
    let tried = executor.supervisor.run(&job)?;
    if tried.incident == Some(Incident::NotStarted) {
        return Err(Error::Hook {
            what: "`ready`".into(),
            cause: tried.stderr_tail,
        });
    }
    Ok(tried.incident.is_none() && tried.exit_code == Some(0))
}
