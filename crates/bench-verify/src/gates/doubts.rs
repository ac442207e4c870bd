//! What keeps a figure that meets its threshold from being a pass: it may not be of what the gate is about.

use bench_format::gate::{Rule, Statistic};
use bench_format::ids::CheckId;
use bench_format::metric::Metric;
use bench_format::number::exact;

use super::decision::{Doubt, NoPass, doubt_if};
use super::doubts_of_workloads::{if_fewer_cases, of_a_storage, of_the_workload};
use crate::evidence::Measured;
use crate::workload::{Recounts, server_doubt, slow_minority, unequal_work};

/// File systems whose files leave memory when the page cache is dropped. Those of tmpfs and ZFS do not.
const IN_PAGE_CACHE: &str = "bcachefs btrfs ceph cifs erofs exfat ext2 ext3 ext4 f2fs lustre nfs nfs4 ntfs3 overlay squashfs vfat xfs";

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
        let gains_from_more = plan.gains_from_more(check, side.cell());
        if reads_storage(metric, side) {
            of_a_storage(side, gains_from_more, recounts)?;
        }
        server_doubt(metric, side, !gains_from_more)
            .map_or(Ok(()), |cause| Err(NoPass::Abstain(cause)))?;
        if gains_from_more {
            if_overstated(metric, side)?;
        } else {
            // A limit of zero is the claim that there is nothing.
            if rule
                .threshold()
                .is_none_or(|threshold| threshold.value.value != exact(0))
            {
                if_nothing(metric, side)?;
            }
        }
    }
    unequal_work(subject.bundle(), check).map_err(NoPass::Abstain)?;
    slow_minority(rule, subject, baseline).map_or(Ok(()), |cause| Err(NoPass::Abstain(cause)))?;
    match baseline {
        None => of_a_warm_up(rule, subject),
        Some(baseline) if plan.gains_from_more(check, subject.cell()) => {
            if_fewer_cases(baseline, subject, recounts)
        }
        Some(baseline) => if_fewer_cases(subject, baseline, recounts),
    }
}

/// A warm-up does not count, but a machine must have the memory for it.
fn of_a_warm_up(rule: &Rule, side: Measured) -> Doubt {
    let Some(rule) = rule.one_statistic() else {
        return Ok(());
    };
    let first = side
        .runs()
        .series(&rule.metric)
        .and_then(|series| series.statistic(Statistic::First));
    doubt_if(
        matches!(rule.metric, Metric::PeakRss | Metric::ServerPeakRss)
            && rule.is_default
            && first.is_some_and(|first| !rule.threshold.is_met(&first)),
        side,
        "its warm-up missed the limit",
        "say `warmups = 0` to count that run, or name a `statistic` to leave it out",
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
    let may_be_in_memory = |kind: &Option<String>| {
        !IN_PAGE_CACHE
            .split(' ')
            .any(|known| Some(known) == kind.as_deref())
    };
    doubt_if(
        may_be_in_memory(&run.host.file_system)
            || (run.format().records_surroundings && may_be_in_memory(&run.spec_file_system)),
        side,
        "it is cold, and its files may lie in memory, where dropping the page cache does not reach",
        "keep the spec on a disk, and give a --work-dir there",
    )?;
    doubt_if(
        side.runs().circumstances.beside_server || side.subject().workload.server().is_some(),
        side,
        "it is cold, and a server keeps its own cache",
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
        Metric::Time => (
            has_zero(),
            "a run took no time",
            "keep the compiler from removing its work, as with `black_box`",
        ),
        Metric::Cpu | Metric::PeakRss | Metric::Instructions => (
            has_zero(),
            "a run has a figure of zero, which no process can have",
            "run on a machine that measures it",
        ),
        _ => return Ok(()),
    };
    doubt_if(is_nothing, side, reason, advice)
}

const NAME_THE_STORAGE: &str =
    "have `storage` name what the run writes; to claim that it stores nothing, say `at_most = 0`";

/// A codec's `stored_bytes` is of its store.
fn reads_storage(metric: &Metric, side: Measured) -> bool {
    metric.is_of_storage() && side.subject().workload.storage().is_some()
}
