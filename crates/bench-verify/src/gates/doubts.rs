//! What keeps a figure that meets its threshold from being a pass: it may not be of what the gate is about.

use std::collections::BTreeSet;

use bench_format::gate::{Rule, RunsRule, Statistic};
use bench_format::ids::CheckId;
use bench_format::metric::Metric;
use bench_format::number::exact;
use bench_format::plan::Work;

use super::coverage;
use super::decision::{NoPass, abstain};
use crate::evidence::Measured;
use crate::workload::{Recounts, unequal_work};

/// File systems whose files leave memory when the page cache is dropped. Those of tmpfs and ZFS do not.
const IN_PAGE_CACHE: &str = "bcachefs btrfs ceph cifs erofs exfat ext2 ext3 ext4 f2fs lustre nfs nfs4 ntfs3 overlay squashfs vfat xfs";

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
        let gains_from_more = plan.gains_from_more(check, side.cell());
        if reads_storage(metric, side) {
            of_a_storage(side, gains_from_more, recounts)?;
        }
        if gains_from_more {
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
    unequal_work(subject.bundle(), check).map_err(NoPass::Abstain)?;
    match baseline {
        None => of_a_warm_up(rule, subject),
        Some(baseline) if plan.gains_from_more(check, subject.cell()) => {
            if_fewer_cases(baseline, subject, recounts)
        }
        Some(baseline) => if_fewer_cases(subject, baseline, recounts),
    }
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

/// `side` gains from doing less than `other`. Suites with no names in common can only be counted.
fn if_fewer_cases(side: Measured, other: Measured, recounts: &Recounts) -> Doubt {
    let (Work::Suite(ours), Work::Suite(theirs)) = (&side.planned().work, &other.planned().work)
    else {
        return Ok(());
    };
    let (ours, theirs) = (&recounts.suites[ours], &recounts.suites[theirs]);
    let [passed, passed_there]: [BTreeSet<_>; 2] =
        [ours, theirs].map(|cases| cases.passed().collect());
    let mut listed = ours.cases.iter().map(|case| case.case.as_str());
    let skipped_one = listed.any(|case| passed_there.contains(case) && !passed.contains(case));
    doubt_if(
        skipped_one || passed.len() < passed_there.len(),
        side,
        &format!("it did not pass all the cases that {} did", other.key()),
        "run the same cases on both sides, with `select`",
    )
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
        rule.metric == Metric::PeakRss
            && rule.is_default
            && first.is_some_and(|first| !rule.threshold.is_met(&first)),
        side,
        "its warm-up missed the limit",
        "say `warmups = 0` to count that run, or name a `statistic` to leave it out",
    )
}

fn of_a_storage(side: Measured, gains_from_more: bool, recounts: &Recounts) -> Doubt {
    let (circumstances, disturbed) = (&side.runs().circumstances, &recounts.disturbed);
    doubt_if(
        circumstances.foreign_files || disturbed.replaced.contains(&side.cell()),
        side,
        "its `storage` holds files that another cell wrote",
        "give each cell a `storage` of its own, or empty it in `prepare`",
    )?;
    if gains_from_more {
        let reason = "its `storage` holds files from before the run, beside new ones";
        return doubt_if(
            circumstances.old_among_new_files,
            side,
            reason,
            "empty it in `setup`, or put it in {work}",
        );
    }
    doubt_if(
        disturbed.grew_later.contains(&side.cell()),
        side,
        "a server went on writing its `storage` after the last run",
        "have the run wait until the server has written everything",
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
    )
}

fn if_understated(metric: &Metric, side: Measured) -> Doubt {
    let circumstances = &side.runs().circumstances;
    doubt_if(
        matches!(
            metric,
            Metric::Cpu | Metric::PeakRss | Metric::ReadBytes | Metric::Instructions
        ) && circumstances.beside_server,
        side,
        &format!("a hook left a server running, whose {metric} is not counted"),
        "gate on `wall`, or start and stop the server within the run",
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
