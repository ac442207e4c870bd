//! What keeps a figure that meets its threshold from being a pass: it may not be of what the gate is about.

use bench_format::gate::{Rule, RunsRule};
use bench_format::ids::CheckId;
use bench_format::metric::Metric;
use bench_format::number::exact;
use bench_format::plan::Work;

use super::coverage;
use super::decision::{NoPass, abstain};
use crate::evidence::Measured;
use crate::workload::Recounts;

/// File systems whose files stay in memory when the page cache is dropped.
const IN_MEMORY: [&str; 3] = ["tmpfs", "ramfs", "rootfs"];

type Doubt = Result<(), NoPass>;

pub(super) fn check(
    check: CheckId,
    subject: Measured,
    baseline: Option<Measured>,
    recounts: &Recounts,
) -> Doubt {
    let plan = &subject.bundle().plan;
    let rule = &plan.gate_of(check).rule;
    for side in [subject].into_iter().chain(baseline) {
        of_the_workload(rule, side, recounts)?;
        let Some(metric) = rule.metric() else {
            continue;
        };
        of_an_old_format(metric, side, recounts)?;
        of_a_cold_cell(metric, side)?;
        if plan.gains_from_more(check, side.cell()) {
            if_overstated(metric, side)?;
        } else {
            if_understated(metric, side)?;
            // A limit of zero is the claim that there is nothing.
            if rule
                .threshold()
                .is_none_or(|threshold| threshold.value.value != exact(0))
            {
                if_nothing(metric, side)?;
            }
        }
    }
    baseline.map_or(Ok(()), |baseline| {
        of_unequal_suites(subject, baseline, recounts)
    })
}

fn doubt_if(is_so: bool, side: Measured, reason: &str, advice: &str) -> Doubt {
    if is_so {
        Err(abstain(format!("{}: {reason}", side.key()), advice))
    } else {
        Ok(())
    }
}

fn of_the_workload(rule: &Rule, side: Measured, recounts: &Recounts) -> Doubt {
    let bundle = side.bundle();
    match side.planned().work {
        Work::Command(_) => Ok(()),
        Work::Codec(codec, _) => {
            let encodes = &bundle.cells[bundle.plan.codecs[codec].encode];
            let is_about_the_store =
                !matches!(rule, Rule::Runs(rule) if matches!(**rule, RunsRule::Succeeds));
            doubt_if(
                encodes.output_varies && is_about_the_store,
                side,
                "its `encode` runs wrote different stores, and only the first was decoded",
                "make `encode` write the same bytes each time: no timestamps, and no state from earlier runs",
            )?;
            doubt_if(
                encodes.first_output.and_then(|output| output.stored_bytes) == Some(0),
                side,
                "nothing was stored, so the decoder had its data from elsewhere",
                "have `encode` write all that `decode` needs",
            )
        }
        Work::Suite(suite) => {
            let cases = &recounts.suites[&suite];
            if let Some(gap) = coverage::gaps(cases).first() {
                return doubt_if(true, side, &gap.reason, &gap.advice);
            }
            doubt_if(
                cases.is_idle(),
                side,
                "every case was ignored",
                "run at least one",
            )
        }
    }
}

fn of_unequal_suites(subject: Measured, baseline: Measured, recounts: &Recounts) -> Doubt {
    let (Work::Suite(ours), Work::Suite(theirs)) =
        (&subject.planned().work, &baseline.planned().work)
    else {
        return Ok(());
    };
    let [ours, theirs] = [ours, theirs].map(|suite| recounts.suites[suite].fewest_passed);
    doubt_if(
        ours < theirs,
        subject,
        &format!("it passed fewer cases than its baseline: {ours} against {theirs}"),
        "run the same cases on both sides, with `select`",
    )
}

fn of_an_old_format(metric: &Metric, side: Measured, recounts: &Recounts) -> Doubt {
    let (bundle, subject) = (side.bundle(), side.subject());
    // A phase's own run was followed by a look at its blocks and files, but not at their sizes.
    let is_affected =
        metric.is_of_storage() && (metric.is_exact_size() || !bundle.plan.has_phases());
    doubt_if(
        is_affected && recounts.shared_footprints.contains(&side.cell()),
        side,
        "another cell may have written its `storage` before that was measured",
        "run again: this version measures it after each run",
    )?;
    let iterated_warm = subject.is_cold
        && subject
            .workload
            .command()
            .is_some_and(|command| command.iterations.is_some())
        && !bundle.run.format().iterates_cold;
    doubt_if(
        iterated_warm && matches!(metric, Metric::Reported(_)),
        side,
        "it is cold, and reported this from a warm run",
        "run again: this version drops the cache for that run too",
    )
}

/// Whichever side it is on, the claim is about a cold start.
fn of_a_cold_cell(metric: &Metric, side: Measured) -> Doubt {
    if !side.subject().is_cold || !metric.is_timing() {
        return Ok(());
    }
    let run = &side.bundle().run;
    let may_be_in_memory =
        |kind: &Option<String>| kind.as_deref().is_none_or(|kind| IN_MEMORY.contains(&kind));
    doubt_if(
        may_be_in_memory(&run.host.file_system)
            || (run.format().records_surroundings && may_be_in_memory(&run.spec_file_system)),
        side,
        "it is cold, and its files may lie in memory, where dropping the page cache does not reach",
        "keep the spec on a disk, and give a --work-dir there",
    )?;
    doubt_if(
        side.runs().circumstances.beside_server,
        side,
        "it is cold, and a server that a hook started keeps its own cache",
        "start the server within the run, or leave out `cache = \"cold\"`",
    )
}

fn if_overstated(metric: &Metric, side: Measured) -> Doubt {
    let circumstances = &side.runs().circumstances;
    doubt_if(
        *metric == Metric::PeakRss && circumstances.at_memory_floor,
        side,
        "it used less memory than can be measured, so its figure is too high",
        "give it more work, or use a `limit` with `at_most`",
    )?;
    doubt_if(
        reads_storage(metric, side) && circumstances.some_files_foreign,
        side,
        "its `storage` holds files that another cell wrote",
        OWN_STORAGE,
    )
}

fn if_understated(metric: &Metric, side: Measured) -> Doubt {
    let circumstances = &side.runs().circumstances;
    doubt_if(
        matches!(metric, Metric::Cpu | Metric::PeakRss | Metric::ReadBytes)
            && circumstances.beside_server,
        side,
        &format!("a hook left a server running, whose {metric} is not counted"),
        "gate on `wall`, or start and stop the server within the run",
    )?;
    doubt_if(
        reads_storage(metric, side) && circumstances.all_files_foreign,
        side,
        "its `storage` holds only files that another cell wrote",
        OWN_STORAGE,
    )
}

fn if_nothing(metric: &Metric, side: Measured) -> Doubt {
    let has_zero = || {
        side.runs()
            .series(metric)
            .is_some_and(|series| series.has_zero())
    };
    let (is_nothing, reason, advice) = match metric {
        Metric::FileCount => (
            has_zero(),
            "a run left no file in its `storage`",
            NAME_THE_STORAGE,
        ),
        _ if reads_storage(metric, side) => (
            side.runs().circumstances.empty_storage,
            "a run left its `storage` empty",
            NAME_THE_STORAGE,
        ),
        Metric::StdoutBytes => (
            has_zero() && side.subject().expect.stdout_bytes != Some(0),
            "a run printed nothing",
            "have it print its output to stdout; to claim that it prints nothing, say `at_most = 0`",
        ),
        Metric::Cpu | Metric::PeakRss => (
            has_zero(),
            "a run has a figure of zero, which no process can have",
            "run on a machine that measures it",
        ),
        _ => return Ok(()),
    };
    doubt_if(is_nothing, side, reason, advice)
}

const OWN_STORAGE: &str = "give each cell a `storage` of its own, or empty it in `prepare`";
const NAME_THE_STORAGE: &str =
    "have `storage` name what the run writes; to claim that it stores nothing, say `at_most = 0`";

/// A codec's `stored_bytes` is of its store.
fn reads_storage(metric: &Metric, side: Measured) -> bool {
    metric.is_of_storage() && side.subject().workload.storage().is_some()
}
