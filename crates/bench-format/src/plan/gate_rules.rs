//! What each gate must hold to on its own.

use std::collections::HashSet;

use num_traits::Zero;

use super::spec_rules::{require, require_name, require_unit};
use crate::number::{Unit, exact, ratio};
use crate::spec::{Bound, Confidence, Fault, Gate, GateKind, Metric, Order, Ratio, Spec};
use crate::text::suggestion;

/// Returns the warnings.
pub(super) fn check(spec: &Spec) -> Result<Vec<String>, Fault> {
    let (mut ids, mut warnings) = (HashSet::new(), Vec::new());
    for (index, gate) in spec.gates.iter().enumerate() {
        let rules = Rules { spec, gate, index: index.to_string() };
        require_name(&gate.id, &rules.path("id"))?;
        rules.require(
            !gate.id.contains(','),
            "id",
            "an id cannot hold a comma, which separates those of --gates",
        )?;
        rules.require(ids.insert(&gate.id), "id", "another gate has this id")?;
        rules.subjects()?;
        rules.threshold()?;
        match &gate.kind {
            GateKind::Ratio(keys) => rules.ratio(keys, &mut warnings)?,
            GateKind::Limit(keys) => require_unit(keys.max_cv.as_ref(), Unit::None, &rules.path("max_cv"))?,
            GateKind::Compression(keys) => {
                rules.require(
                    (1..=22).contains(&keys.reference_level),
                    "reference_level",
                    "zstd's levels are 1 to 22",
                )?;
            }
            GateKind::Convergence(keys) => {
                rules.require(keys.at_least.value <= exact(1), "at_least", "this share is at most 1")?;
                rules.require(keys.by_line > 0, "by_line", "it must be above zero")?;
            }
            GateKind::Accuracy(keys) => {
                let is_possible = keys.baseline.is_some() || keys.at_least.value <= exact(1);
                rules.require(is_possible, "at_least", "this share is at most 1: write 0.9 for 90%")?;
            }
            GateKind::Succeeds(_) | GateKind::Reconstruction(_) | GateKind::Coverage(_) => {}
        }
    }
    Ok(warnings)
}

struct Rules<'a> {
    spec: &'a Spec,
    gate: &'a Gate,
    index: String,
}

impl Rules<'_> {
    fn path<'a>(&'a self, key: &'a str) -> [&'a str; 3] {
        ["gate", &self.index, key]
    }

    fn require(&self, holds: bool, key: &str, message: impl Into<String>) -> Result<(), Fault> {
        require(holds, &self.path(key), message)
    }

    fn subjects(&self) -> Result<(), Fault> {
        let names = &self.gate.subject;
        self.require(!names.is_empty(), "subject", "a gate needs a subject that it can judge")?;
        self.require(
            names.iter().collect::<HashSet<_>>().len() == names.len(),
            "subject",
            "a subject is listed twice",
        )?;
        names.iter().try_for_each(|name| self.subject("subject", name))?;
        let Some(baseline) = self.gate.kind.baseline() else { return Ok(()) };
        self.subject("baseline", baseline)?;
        self.require(!names.contains(baseline), "baseline", "a subject cannot be its own baseline")
    }

    fn subject(&self, key: &str, name: &str) -> Result<(), Fault> {
        let Some(subject) = self.spec.subject.get(name) else {
            let hint = suggestion(name, self.spec.subject.keys().map(String::as_str));
            return Err(Fault::at(&self.path(key), format!("there is no subject `{name}`; {hint}")));
        };
        let kind = &self.gate.kind;
        let has_size =
            subject.storage.is_some() || (subject.is_codec() && kind.metric() == Some(&Metric::StoredBytes));
        let sized = has_size || !kind.metric().is_some_and(|metric| Metric::OF_STORAGE.contains(metric));
        self.require(
            sized,
            key,
            format!("this metric needs a codec's store or a `storage`, and `{name}` has none"),
        )?;
        self.require(
            !matches!(kind, GateKind::Coverage(_)) || subject.list.is_some(),
            key,
            format!("this gate needs to know the cases: give `{name}` a `list` command"),
        )?;
        self.require(
            !kind.judges_store() || subject.is_codec(),
            key,
            format!("this gate needs a codec, and `{name}` is a command"),
        )
    }

    fn threshold(&self) -> Result<(), Fault> {
        let kind = &self.gate.kind;
        let Some(threshold) = kind.threshold() else {
            return self.require(
                kind.metric().is_none(),
                "",
                "this gate needs either `at_most` or `at_least`",
            );
        };
        let key = if threshold.bound == Bound::AtMost { "at_most" } else { "at_least" };
        let unit = match kind {
            GateKind::Limit(limit) => limit.metric.unit(),
            _ => Unit::None,
        };
        require_unit(Some(&threshold.value), unit, &self.path(key))?;
        let vacuous = threshold.bound == Bound::AtLeast && threshold.value.value.is_zero();
        self.require(!vacuous, key, "every figure is at least 0, so this gate could never fail")
    }

    fn ratio(&self, keys: &Ratio, warnings: &mut Vec<String>) -> Result<(), Fault> {
        require_unit(keys.max_cv.as_ref(), Unit::None, &self.path("max_cv"))?;
        let Some(confidence) = self.gate.kind.confidence() else { return Ok(()) };
        let in_range = confidence.unit == Unit::None
            && ratio(1, 2) <= Some(confidence.value.clone())
            && confidence.value < exact(1);
        self.require(
            in_range,
            "confidence",
            "a confidence is from 0.5 to below 1, such as 0.99; or \"none\"",
        )?;
        let typed = matches!(keys.confidence, Some(Confidence(Some(_))));
        self.require(
            !typed || keys.statistic.is_none(),
            "confidence",
            "a confidence judges rounds, not a `statistic`",
        )?;
        self.require(
            !keys.metric.is_measured_once(),
            "confidence",
            "this metric is measured once, so it takes no confidence",
        )?;
        let instead = "say `confidence = \"none\"` to compare one statistic";
        self.require(
            keys.max_cv.is_none(),
            "max_cv",
            format!("`max_cv` does not go with a confidence; {instead}"),
        )?;
        let paired = self.spec.protocol.order != Order::Sequential;
        self.require(
            paired,
            "confidence",
            format!("cells that run sequentially share no rounds; {instead}"),
        )?;
        if self.gate.kind.threshold().is_some_and(|threshold| threshold.value.value == exact(1)) {
            warnings.push(format!(
                "gate `{}`: equally fast programs never decide a threshold of exactly 1; allow a margin, such as 1.05",
                self.gate.id
            ));
        }
        Ok(())
    }
}
