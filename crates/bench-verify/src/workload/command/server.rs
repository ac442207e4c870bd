//! With a `server`, the work is in two places, and a gate must read the right one.

use bench_format::metric::Metric;
use bench_format::plan::program_name;

use crate::evidence::{Cause, Measured};

/// These hand the server to a daemon or to another machine, outside the tree that is measured.
const GO_BETWEENS: [&str; 7] = [
    "docker",
    "docker-compose",
    "podman",
    "nerdctl",
    "kubectl",
    "ssh",
    "systemd-run",
];

/// `is_understated` says that a figure which is too low would help the gate.
pub(crate) fn server_doubt(metric: &Metric, side: Measured, is_understated: bool) -> Option<Cause> {
    let is_of_a_process = matches!(
        metric,
        Metric::Cpu | Metric::PeakRss | Metric::ReadBytes | Metric::Instructions
    );
    let (is_of_server, server) = (
        Metric::OF_SERVER.contains(metric),
        side.subject().workload.server(),
    );
    let cause =
        |reason: &str, advice: &str| Some(Cause::new(format!("{}: {reason}", side.key()), advice));
    if is_understated
        && (is_of_a_process || is_of_server)
        && side.runs().circumstances.beside_server
    {
        return cause(
            &format!(
                "a hook or another subject left a server running, whose {metric} is not counted"
            ),
            "start it with this subject's `server` key, and gate `server.cpu` or `server.peak_rss`; or gate `wall`",
        );
    }
    let texts = server?.line.texts();
    if is_understated && is_of_a_process {
        return cause(
            &format!("its {metric} is the client's, and leaves out the `server`"),
            "gate `server.cpu`, `server.peak_rss` or `wall`",
        );
    }
    let mut words = texts.iter().flat_map(|(text, _)| text.split_whitespace());
    if let Some(program) =
        words.find(|word| is_of_server && GO_BETWEENS.contains(&program_name(word)))
    {
        return cause(
            &format!("its `server` runs through `{program}`, which is all that was measured"),
            "start the server's own program",
        );
    }
    let is_idle = side
        .runs()
        .series(&Metric::ServerCpu)
        .is_some_and(|series| series.values.iter().all(|&time| time == 0));
    if is_idle && *metric != Metric::ServerPeakRss {
        return cause(
            "its `server` did no work in any run, so the command may have reached another",
            "have both mention `{port}`",
        );
    }
    None
}
