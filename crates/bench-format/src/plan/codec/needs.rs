//! What a run must record of its codecs, for the gates that it covers.

use std::collections::BTreeSet;

use super::CodecCells;
use crate::gate::{CodecRule, Reference};
use crate::ids::{CodecId, CorpusId, GateId};
use crate::plan::checks::Test;
use crate::plan::view::PlanView;

/// The size of a corpus under zstd.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReferenceKey {
    pub corpus: CorpusId,
    pub level: i32,
    pub framing: Reference,
}

/// The codecs that are run.
pub fn codecs(plan: &PlanView) -> impl Iterator<Item = (CodecId, &CodecCells)> {
    plan.codecs
        .iter_enumerated()
        .filter(|(_, cells)| plan.is_run(cells.encode))
}

/// Each rule, with each codec that it reads.
fn rules(plan: &PlanView) -> impl Iterator<Item = (GateId, &CodecRule, CodecId)> {
    plan.checks()
        .flat_map(|(_, check)| match &check.test {
            Test::Codec {
                rule,
                codec,
                baseline,
            } => [Some(*codec), *baseline].map(|codec| Some((check.gate, &**rule, codec?))),
            _ => [None; 2],
        })
        .flatten()
}

/// The references that the `chosen` gates compare with.
pub fn references(plan: &PlanView, chosen: impl Fn(GateId) -> bool) -> BTreeSet<ReferenceKey> {
    let needed = rules(plan).filter_map(|(gate, rule, codec)| match rule {
        CodecRule::Compression(rule) if chosen(gate) => Some(ReferenceKey {
            corpus: plan.codecs[codec].corpus,
            level: rule.reference_level,
            framing: rule.reference,
        }),
        _ => None,
    });
    needed.collect()
}

/// Whether a bundle with this corpus's reference holds the corpus itself: it is retained, and no
/// log store would give it back.
pub fn keeps_corpus(plan: &PlanView, corpus: CorpusId) -> bool {
    let is_rebuilt =
        codecs(plan).any(|(_, cells)| cells.corpus == corpus && cells.codec.is_log_store());
    plan.corpora[corpus].retain && !is_rebuilt
}

pub fn keeps_store(plan: &PlanView, codec: CodecId) -> bool {
    plan.corpora[plan.codecs[codec].corpus].retain
}

/// Whether `run.json` names the store's files. A user's codec could put private text in a name.
pub fn lists_store(plan: &PlanView, codec: CodecId) -> bool {
    keeps_store(plan, codec) || plan.codecs[codec].codec.is_log_store()
}

/// The codecs that a `convergence` gate reads.
pub fn template_counts(plan: &PlanView) -> BTreeSet<CodecId> {
    let read = rules(plan).filter(|(_, rule, _)| matches!(rule, CodecRule::Convergence(_)));
    read.map(|(.., codec)| codec).collect()
}

/// The codecs that an `accuracy` gate reads.
pub fn comprehension(plan: &PlanView) -> BTreeSet<CodecId> {
    let read = rules(plan).filter(|(_, rule, _)| matches!(rule, CodecRule::Accuracy { .. }));
    read.map(|(.., codec)| codec).collect()
}

/// The corpora that the admitter reads as data, and cannot generate again.
pub fn round_trip_corpora(plan: &PlanView) -> BTreeSet<CorpusId> {
    let read = codecs(plan)
        .filter(|(_, cells)| cells.level.is_some())
        .map(|(_, cells)| cells.corpus);
    read.filter(|&corpus| plan.corpora[corpus].json_dataset().is_none())
        .collect()
}
