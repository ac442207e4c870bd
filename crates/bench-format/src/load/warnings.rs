//! What is valid in a spec, and probably not what its author wants.

use std::collections::BTreeSet;

use num_traits::Signed;

use crate::display::{Rounding, with_unit};
use crate::gate::Rule;
use crate::metric::Metric;
use crate::number::{Unit, exact, fraction};
use crate::plan::{Gate, Plan, Samples, Test};
use crate::versions::LATEST_STOP_RULE;

pub(super) fn of(plan: &Plan) -> Vec<String> {
    let mut warnings: Vec<_> = plan.gates.iter().filter_map(of_a_fine_threshold).collect();
    warnings.extend(of_few_rounds(plan));
    if plan.gates.iter().all(|gate| gate.advisory) {
        warnings.push("no gate counts towards the verdict, so it can never be a pass".into());
    }
    warnings
}

fn of_a_fine_threshold(gate: &Gate) -> Option<String> {
    gate.baseline.as_ref()?;
    let (id, metric, threshold) = (&gate.id, gate.rule.metric()?, gate.rule.threshold()?.value);
    let margin = (&threshold.value - exact(1)).abs();
    if metric.is_time() && margin <= fraction(1, 100) {
        return Some(format!(
            "gate `{id}`: {threshold} is within 1% of 1, and the times of two copies of one program can differ by \
             that much; allow a margin such as 1.05, or use the metric `instructions`"
        ));
    }
    let is_noisy = matches!(gate.rule, Rule::Paired(_)) && *metric != Metric::Instructions;
    (is_noisy && margin == exact(0)).then(|| {
        format!("gate `{id}`: equal programs never decide a threshold of exactly 1; allow a margin, such as 1.05")
    })
}

fn of_few_rounds(plan: &Plan) -> Vec<String> {
    let (protocol, needed) = (&plan.protocol, LATEST_STOP_RULE.rounds_for_a_pass);
    let has_few = |cell| match plan.subject_of(cell).samples {
        Samples::Fixed(count) => count < needed,
        Samples::Auto => protocol.max_samples.is_some_and(|most| most < needed),
    };
    let mut gates = BTreeSet::new();
    for check in &plan.all_checks {
        if let Test::Paired {
            rule,
            cell,
            baseline,
        } = &check.test
            && rule.metric != Metric::Instructions
            && protocol.min_time_ns > 0
            && (has_few(*cell) || has_few(*baseline))
        {
            gates.insert(check.gate);
        }
    }
    let time = with_unit(
        &exact(protocol.min_time_ns),
        Unit::Nanoseconds,
        Rounding::Nearest,
    );
    let warning = |gate| {
        let Gate { id, .. } = &plan.gates[gate];
        format!(
            "gate `{id}` gets under {needed} rounds, so it can pass only if the run lasts {time}"
        )
    };
    gates.into_iter().map(warning).collect()
}
