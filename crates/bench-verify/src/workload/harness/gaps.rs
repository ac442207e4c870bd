//! A benchmark that the candidate lacks must not vanish into a pass.

use bench_format::plan::Plan;
use bench_format::plan::harness::{Gap, Lack};
use bench_format::text::{counted, some_of};
use bench_format::verdict::Reservation;

use crate::demands::Terms;

const MOST_NAMED: usize = 12;
const LEAVE_OUT: &str = "if that is intended, leave each out: give `bench` --filter '!NAME', or say `select = [\"!NAME\"]`";

pub(crate) fn gaps(plan: &Plan, terms: Terms) -> impl Iterator<Item = Reservation> {
    let counts =
        move |gap: &&Gap| !plan.gates[gap.gate].advisory && terms.covers(&plan.gates[gap.gate].id);
    plan.gaps.iter().flatten().filter(counts).map(|gap| {
        let (gate, key) = (&plan.gates[gap.gate], &plan.cells[gap.harness].key);
        let of_baseline = |verb, names: &[String]| {
            let (count, baseline) = (counted(names.len() as u64, "benchmark"), gate.baseline.as_deref().unwrap_or_default());
            format!("{key} {verb} {count} that {baseline} runs: {}", some_of(names, MOST_NAMED))
        };
        let (reason, advice) = match &gap.lack {
            Lack::Gone(names) => (of_baseline("lacks", names), LEAVE_OUT),
            Lack::Skipped(names) => (of_baseline("skips", names), LEAVE_OUT),
            Lack::Everything => (
                format!("gate `{}` has no benchmark of {key} to judge", gate.id),
                "a ratio needs a benchmark on both sides, so commit a new one to the base first; `where` needs its whole name; --harness names the harnesses to run",
            ),
        };
        Reservation { reason, advice: advice.into() }
    })
}
