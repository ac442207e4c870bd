//! What keeps a run as a whole from passing, whatever its findings.

use bench_format::cases::CaseResult;
use bench_format::phases::PhaseName;
use bench_format::spec::GateKind;
use bench_format::text::{counted, some_of};
use bench_format::verdict::{Finding, Reservation, Status};

use crate::{Admitted, Reconciled, Terms, claim};

fn reservation(reason: String, advice: &str) -> Reservation {
    Reservation { reason, advice: advice.into() }
}

impl Reconciled {
    /// Whether something keeps even the gates that were run from passing.
    pub fn is_only_an_observation(&self) -> bool {
        !self.flaws().is_empty()
    }

    pub(crate) fn reservations(&self, findings: &[Finding], terms: Terms) -> Vec<Reservation> {
        let first = &self.parts()[0];
        let (mut all, chosen) = (self.flaws(), first.run.gates.as_deref());
        let was_run = |id| chosen.is_none_or(|gates| gates.contains(id));
        let skipped = first
            .plan
            .spec
            .gates
            .iter()
            .filter(|gate| !gate.advisory && terms.covers(&gate.id) && !was_run(&gate.id));
        let skipped: Vec<_> = skipped.map(|gate| gate.id.as_str()).collect();
        if !skipped.is_empty() {
            let advice = format!(
                "run every gate, or judge only those that were run, with --gates {}",
                chosen.unwrap_or_default().join(",")
            );
            all.push(reservation(format!("the run skipped {}", skipped.join(", ")), &advice));
        } else if findings.iter().all(|finding| finding.advisory) && self.missing().is_empty() {
            all.push(reservation(
                "no finding counts towards the verdict".into(),
                "add a gate that is not advisory",
            ));
        }
        all
    }

    fn flaws(&self) -> Vec<Reservation> {
        let (first, missing, mut all) = (&self.parts()[0].run, self.missing(), Vec::new());
        if let Some(shard) = first.shard.filter(|_| !missing.is_empty()) {
            let names: Vec<_> = missing.iter().map(|index| format!("{index}/{}", shard.count)).collect();
            let reason =
                format!("the run lacks {}: {}", counted(names.len() as u64, "shard"), some_of(&names, 32));
            all.push(reservation(reason, "give bench-admit the bundles of all the shards together; `--shard K/N` runs one that is lost"));
        }
        if !first.cases.is_empty() {
            let reason = format!("the run was a selection, not the suite: --cases {}", first.cases.join(" "));
            all.push(reservation(reason, "run every case, or put the selection in the spec, as `select`"));
        }
        for (cell, slices) in
            self.suites().into_iter().filter(|(_, slices)| slices.len() > 1 && missing.is_empty())
        {
            let is_idle = |(_, suite): &(_, &crate::artifacts::Suite)| {
                suite.count(CaseResult::Ignored) == suite.inventory.slice
            };
            if slices.iter().any(|(part, _)| part.has_coverage_gate(cell)) && slices.iter().all(is_idle) {
                all.push(reservation(
                    format!("every case of {} was ignored", slices[0].1.inventory.cell),
                    "run at least one",
                ));
            }
        }
        for part in self.parts() {
            let place = part.run.shard.map_or(String::new(), |shard| format!("in shard {shard}, "));
            all.extend(part.flaws().map(|flaw| Reservation { reason: place.clone() + &flaw.reason, ..flaw }));
        }
        all
    }
}

impl Admitted {
    pub(crate) fn advice_if_incomplete(&self) -> &'static str {
        match self.run.phases.iter().any(|phase| phase.name == PhaseName::SetUp && !phase.finished) {
            true => "mend the hook whose output bench-run printed, and run again",
            false => "run again, to the end",
        }
    }

    fn has_coverage_gate(&self, cell: usize) -> bool {
        let mut gates =
            self.plan.cells[cell].checks.iter().map(|&check| self.plan.gate_of(&self.plan.checks[check]));
        gates.any(|gate| !gate.advisory && matches!(gate.kind, GateKind::Coverage(_)))
    }

    fn flaws(&self) -> impl Iterator<Item = Reservation> {
        let plan = &self.plan;
        let incomplete = (!self.run.complete).then(|| {
            let unfinished = self.run.phases.iter().find(|phase| !phase.finished);
            let when = unfinished.map_or(String::new(), |phase| format!(" in its {}", phase.name));
            reservation(
                format!("the run is incomplete: it was interrupted, or failed{when}"),
                self.advice_if_incomplete(),
            )
        });
        let unmet = claim::unmet(&plan.spec.claim, &self.run).map(|unmet| {
            reservation(
                format!("[claim] is unmet, so this is a local observation: {unmet}"),
                "run under the conditions that the spec claims",
            )
        });
        // An advisory gate excuses a failed run, but not a broken guard.
        let is_read = move |cell: usize| {
            let has_tripped = self.status(cell).0 == Status::GuardTripped;
            let mut checks = plan.with_partner(cell).flat_map(|cell| &plan.cells[cell].checks);
            checks.any(|&check| !(has_tripped && plan.gate_of(&plan.checks[check]).advisory))
        };
        let failures = (0..plan.cells.len())
            .filter(move |&cell| !is_read(cell))
            .filter_map(|cell| self.describe_failure(cell));
        let unread = failures.map(|failure| {
            reservation(
                format!("a run failed that no gate reads: {failure}"),
                "mend that subject, or take it out of the spec",
            )
        });
        incomplete.into_iter().chain(unmet).chain(unread)
    }
}
