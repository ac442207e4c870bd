//! One list of findings and reservations, and the one conclusion that follows from it.

use bench_format::verdict::{Basis, Conclusion, Finding, Judgement, Problem, Reservation, VERSION, Verdict};

use crate::{Admitted, gates, notes, projections, summary};

/// What is asked of the gates.
#[derive(Clone, Copy, Default)]
pub struct Terms<'a> {
    /// Judge only these.
    pub gates: Option<&'a [String]>,
    /// An attested pass is an abstention.
    pub require_recomputed: bool,
}

impl Terms<'_> {
    fn covers(&self, gate: &String) -> bool {
        self.gates.is_none_or(|gates| gates.contains(gate))
    }
}

/// The verdict on a bundle that was not admitted. It has no figure.
pub fn rejection(bundle: String, problems: Vec<Problem>, terms: Terms) -> Verdict {
    Verdict {
        version: VERSION,
        verdict: Conclusion::Rejected,
        basis: None,
        problems,
        findings: Vec::new(),
        reservations: Vec::new(),
        projections: Vec::new(),
        notes: Vec::new(),
        scope: terms.gates.map(Into::into),
        require_recomputed: terms.require_recomputed,
        bundle,
        evidence: None,
    }
}

impl Admitted {
    pub fn verdict(&self, terms: Terms) -> Verdict {
        let checks = (0..self.plan.checks.len())
            .filter(|&check| terms.covers(&self.plan.gate_of(&self.plan.checks[check]).id));
        let mut findings: Vec<_> = checks.map(|check| gates::judge(self, check)).collect();
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.result == Judgement::Pass && finding.basis == Basis::Attested)
        {
            if terms.require_recomputed {
                finding.result = Judgement::Abstain;
                finding.reason =
                    Some("this pass rests on the runner's word, and --require-recomputed is set".into());
                finding.advice = Some(
                    "only the built-in log store on a corpus with `retain = true` can be recomputed".into(),
                );
            }
        }
        let reservations = self.reservations(&findings, terms);
        let counting = || findings.iter().filter(|finding| !finding.advisory);
        let floor = if reservations.is_empty() { Judgement::Pass } else { Judgement::Abstain };
        Verdict {
            verdict: counting().map(|finding| finding.result).fold(floor, Judgement::max).into(),
            basis: counting().map(|finding| finding.basis).min(),
            projections: projections::of(self),
            notes: notes::of(self),
            evidence: Some(summary::of(self)),
            findings,
            reservations,
            ..rejection(self.run.id.clone(), Vec::new(), terms)
        }
    }

    /// Whether something about the run as a whole keeps even the gates that were run from passing.
    pub fn is_only_an_observation(&self) -> bool {
        !self.flaws().is_empty()
    }

    /// How the cell's last run failed, or what is wrong with its output.
    pub fn describe_failure(&self, cell: usize) -> Option<String> {
        let Some(failure) = &self.cells()[cell].failure else {
            return self
                .recounts
                .doubts
                .get(&cell)
                .map(|(status, cause)| format!("{} is `{status}`: {cause}", self.plan.cells[cell].key));
        };
        let run = if failure.warmup { "warm-up" } else { "round" };
        Some(format!(
            "{}, {run} {}, is `{}`: {}",
            self.plan.cells[cell].key, failure.round, failure.outcome, failure.cause
        ))
    }

    fn reservations(&self, findings: &[Finding], terms: Terms) -> Vec<Reservation> {
        let (mut all, chosen) = (self.flaws(), self.run.gates.as_deref());
        let was_run = |id| chosen.is_none_or(|gates| gates.contains(id));
        let skipped = self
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
        } else if findings.iter().all(|finding| finding.advisory) {
            all.push(reservation(
                "no finding counts towards the verdict".into(),
                "add a gate that is not advisory",
            ));
        }
        all
    }

    fn flaws(&self) -> Vec<Reservation> {
        let plan = &self.plan;
        let incomplete = (!self.run.complete).then(|| {
            reservation("the run is incomplete: it was interrupted".into(), "run again, to the end")
        });
        let unmet = self.unmet_claims().map(|unmet| {
            reservation(
                format!("[claim] is unmet, so this is a local observation: {unmet}"),
                "run under the conditions that the spec claims",
            )
        });
        let is_read = |cell| plan.with_partner(cell).any(|cell| !plan.cells[cell].checks.is_empty());
        let failures = (0..plan.cells.len())
            .filter(|&cell| !is_read(cell))
            .filter_map(|cell| self.describe_failure(cell));
        let unread = failures.map(|failure| {
            reservation(
                format!("a run failed that no gate reads: {failure}"),
                "mend that subject, or take it out of the spec",
            )
        });
        incomplete.into_iter().chain(unmet).chain(unread).collect()
    }

    fn unmet_claims(&self) -> impl Iterator<Item = String> {
        let (claim, host) = (&self.plan.spec.claim, &self.run.host);
        let checkout = match &self.run.checkout {
            None => Some("the spec was not in a git checkout"),
            Some(checkout) => checkout.dirty.then_some("the checkout had changes"),
        };
        let load = claim.max_load.as_ref().and_then(|most| match &host.load_before {
            None => Some("the load is unknown".into()),
            Some(load) => (load.value > most.value).then(|| format!("the load was {load}, above {most}")),
        });
        let kind = claim
            .hardware_kind
            .as_ref()
            .filter(|&kind| *kind != host.hardware_kind || kind == bench_format::run::UNKNOWN_KIND);
        [
            checkout.filter(|_| claim.clean_checkout).map(Into::into),
            (claim.pinned_cpus && host.pinned_cpus.is_empty()).then(|| "no CPU was pinned".into()),
            kind.map(|kind| format!("the hardware kind is `{}`, not `{kind}`", host.hardware_kind)),
            load,
        ]
        .into_iter()
        .flatten()
    }
}

fn reservation(reason: String, advice: &str) -> Reservation {
    Reservation { reason, advice: advice.into() }
}
