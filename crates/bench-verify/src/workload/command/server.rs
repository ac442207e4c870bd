//! With a `server`, the work is in two places, and a gate must read the right one.

use bench_format::metric::Metric;
use bench_format::plan::{CommandLine, program_name};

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

/// These exit 0 whatever the server answers, and say in their output that requests failed.
const LOAD_TOOLS: [&str; 3] = ["wrk", "ab", "redis-benchmark"];

fn tool_that_hides_errors(line: &CommandLine) -> Option<&'static str> {
    let text = line
        .texts()
        .into_iter()
        .map(|(text, _)| text)
        .collect::<Vec<_>>()
        .join(" ")
        .replace("\\\n", " ");
    text.split(['\n', ';'])
        .flat_map(|part| part.split("&&"))
        .flat_map(|part| part.split("||"))
        .find_map(|part| {
            let words: Vec<_> = part.split_whitespace().collect();
            let starts = |tool: &&str| {
                words.iter().any(|word| {
                    !word.contains("://")
                        && program_name(word.trim_start_matches(['$', '('])) == *tool
                })
            };
            let is_fail_flag = |word: &&str| {
                word.starts_with("--fail")
                    || (word.starts_with('-') && !word.starts_with("--") && word.contains('f'))
            };
            let is_diverted = matches!(line, CommandLine::Shell(_))
                && part.replace("2>&1", "").contains(['|', '>', '(']);
            let curl = Some("curl").filter(|curl| starts(curl) && !words.iter().any(is_fail_flag));
            curl.or_else(|| {
                LOAD_TOOLS
                    .into_iter()
                    .find(|tool| is_diverted && starts(tool))
            })
        })
}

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
    if let Some(tool) = side
        .subject()
        .workload
        .command()
        .and_then(|command| tool_that_hides_errors(&command.line))
    {
        return cause(
            &format!(
                "its command hides the requests of `{tool}` that fail, and errors are quick to serve"
            ),
            "give curl `--fail`; let a load tool print all its output, and take figures from it with `extract`",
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
