//! The results file of Ourios's log benchmark, which describes one store on one corpus.

use bench_format::cell::OPERATION;
use bench_format::digest::total_bytes;
use bench_format::gate::{CodecRule, GateKind};
use bench_format::number::approximately;
use bench_format::plan::{Source, Test};
use bench_format::run::ServiceCounts;
use bench_format::verdict::{Figure, Finding, Judgement};
use serde_json::{Value, json};

use crate::error::Error;
use crate::judged::Sound;

/// What that format calls audit bytes.
const TEMPLATE_HISTORY: &str = "templates.parquet";

pub fn render(
    Sound {
        verdict,
        evidence,
        whole,
        can_pass,
    }: Sound,
) -> Result<Value, Error> {
    let [admitted] = whole.parts() else {
        return Err(Error::format("results-v1")(
            "it describes one bundle, not shards",
        ));
    };
    let plan = admitted.plan();
    let is_judged = |id: &String| {
        verdict
            .scope
            .as_ref()
            .is_none_or(|scope| scope.contains(id))
    };
    let checks = plan.checks().filter_map(|(_, check)| {
        let (Test::Codec { rule, codec, .. }, gate) = (&check.test, &plan.gates[check.gate]) else {
            return None;
        };
        is_judged(&gate.id).then_some((gate.kind, &**rule, *codec))
    });
    let checks: Vec<_> = checks.collect();
    let is_repeated = |kind| checks.iter().filter(|(own, ..)| *own == kind).count() > 1;
    let one_of_each = ![
        GateKind::Compression,
        GateKind::Reconstruction,
        GateKind::Convergence,
    ]
    .into_iter()
    .any(is_repeated);
    let codec = match checks.first() {
        Some(&(.., codec)) if one_of_each && checks.iter().all(|(.., other)| *other == codec) => {
            codec
        }
        _ => {
            let cause = "it holds one A1, one C1 and one C2, of one store on one corpus; choose them with --gates";
            return Err(Error::format("results-v1")(cause));
        }
    };
    let (cell, corpus) = (plan.codecs[codec].encode, plan.codecs[codec].corpus);
    let directory = match &plan.corpora[corpus].source {
        Source::Path(path) => path,
        Source::Command(_) | Source::Dataset(_) => &plan.corpora[corpus].name,
    };
    let key = plan.cells[cell].key.without(OPERATION);
    let finding = |kind| {
        verdict
            .findings
            .iter()
            .find(|finding| finding.kind == kind && finding.cell == key)
    };
    let count = |finding: &Finding, name: &str| finding.counts.get(name).copied();
    let figure = |finding: &Finding| finding.value.as_ref().map(Figure::approximately);
    let share = |part: Option<u64>, whole: Option<u64>| Some(part? as f64 / whole? as f64);
    // A gate that passed in a run that cannot is no pass.
    let passed = |finding: &Finding| finding.result == Judgement::Pass && can_pass;

    let files = &admitted.corpus(corpus).files;
    let store = admitted.store(codec).filter(|_| admitted.is_sound(cell));
    let (raw, stored) = (
        Some(total_bytes(files)),
        store.map(|store| store.stored_bytes),
    );
    let audit = store.and_then(|store| store.files.as_ref()).map(|files| {
        files
            .iter()
            .filter(|file| file.name == TEMPLATE_HISTORY)
            .map(|file| file.bytes)
            .sum::<u64>()
    });
    let lines = store
        .and_then(|store| store.log.as_ref())
        .map(|log| log.total(ServiceCounts::records));
    let level = checks.iter().find_map(|(_, rule, _)| match rule {
        CodecRule::Compression(keys) => Some(keys.reference_level),
        _ => None,
    });
    let reference = finding(GateKind::Compression).and_then(|a1| count(a1, "reference_bytes"));
    Ok(json!({
        "rfc": "RFC 0006",
        "rfc_version": "v1",
        "timestamp": evidence.started,
        "git_sha": evidence.checkout.as_ref().map_or("nogit".into(), |checkout| checkout.commit.chars().take(7).collect::<String>()),
        "hardware_kind": evidence.host.hardware_kind,
        "corpus": { "directory": directory, "total_lines": lines, "total_files": files.len(), "raw_bytes": raw },
        "ourios": {
            "data_parquet_bytes": stored.map(|stored| stored.saturating_sub(audit.unwrap_or(0))),
            "audit_parquet_bytes": audit,
            "total_parquet_bytes": stored,
        },
        "zstd": level.map(|level| json!({ "level": level, "compressed_bytes": reference })),
        "a1": finding(GateKind::Compression).map(|a1| json!({
            "ourios_ratio": share(raw, stored),
            "zstd_ratio": share(raw, reference),
            "delta": figure(a1),
            "target_delta": a1.threshold.as_ref().map(|threshold| approximately(&threshold.value.value)),
            "pass": passed(a1),
        })),
        "c1": finding(GateKind::Reconstruction).map(|c1| json!({
            "non_lossy_total": count(c1, "templated"),
            "non_lossy_reconstruct_ok": count(c1, "matched"),
            "rate": figure(c1),
            "lossy_flag_ratio": share(count(c1, "verbatim"), count(c1, "records")),
            "pass": passed(c1),
        })),
        "c2": finding(GateKind::Convergence).map(|c2| {
            let detail = c2.convergence.as_ref();
            let decided = detail.filter(|_| c2.result != Judgement::Abstain);
            let curve = detail.iter().flat_map(|detail| &detail.curve).map(|[lines, count]| json!({ "lines": lines, "template_count": count }));
            json!({
                "sample_cadence": detail.map(|detail| detail.cadence),
                "total_lines": lines,
                "template_count_at_1m_lines": decided.and_then(|detail| Some(detail.nearest_mark?[1])),
                "template_count_at_end": count(c2, "templates"),
                "convergence_ratio": decided.and_then(|detail| detail.ratio_near_mark.as_ref()).map(Figure::approximately),
                "convergence_curve": curve.collect::<Vec<_>>(),
                "pass": (c2.result != Judgement::Abstain).then(|| passed(c2)),
                "corpus_at_least_1m": lines >= Some(1_000_000),
            })
        }),
    }))
}
