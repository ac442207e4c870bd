//! Holds `run.json` against the spec and the samples.

use std::collections::HashSet;

use bench_format::digest::{is_relative_name, total_bytes};
use bench_format::layout::{RUN, SAMPLES, SIGNATURE};
use bench_format::limits;
use bench_format::plan::{Operation, Plan};
use bench_format::run::{CorpusRecord, LogCounts, Run, ServiceCounts, StoreRecord};
use bench_format::verdict::ProblemCode as Code;

use super::Runs;
use crate::problems::Problems;
use crate::seal::Sealed;

pub(crate) fn check_records(sealed: &Sealed, plan: &Plan, run: &Run, runs: &Runs, problems: &mut Problems) {
    problems.require(!run.signed || sealed.signer.is_some(), Code::SignatureMissing, || {
        format!("{SIGNATURE} is missing, and {RUN} says that the seal was signed")
    });
    let spec = &plan.spec;
    let same_params =
        run.params.len() == spec.params.len() && spec.params.keys().all(|name| run.params.contains_key(name));
    problems.require(same_params, Code::RecordMismatch, || {
        format!("{RUN}: its parameters are not those that the spec declares")
    });
    if let Some(objection) = spec.host.objection(&run.host) {
        problems.add(Code::HostMismatch, format!("{RUN}: {objection}"));
    }
    problems.require(run.host.pinned_cpus == spec.protocol.cpus, Code::HostMismatch, || {
        format!(
            "{RUN}: the runs were pinned to CPUs {:?}, and the spec says {:?}",
            run.host.pinned_cpus, spec.protocol.cpus
        )
    });
    executables(plan, run, runs, problems);
    super::phases::check(plan, run, runs, problems);
    if corpora(plan, run, problems) && runs.in_order {
        stores(plan, run, runs, problems);
    }
}

/// True if each corpus of the spec has a record.
fn corpora(plan: &Plan, run: &Run, problems: &mut Problems) -> bool {
    for (name, record) in &run.corpora {
        let files = &record.files;
        let sound = !files.is_empty()
            && (record.folder || files.len() == 1)
            && files.is_sorted_by(|a, b| a.name < b.name)
            && files.iter().all(|file| is_relative_name(&file.name));
        let pinned = plan.spec.corpus.get(name).and_then(|corpus| corpus.sha256) == Some(record.pin());
        problems.require(sound && pinned, Code::PinMismatch, || {
            format!("{RUN}: the listing of corpus `{name}` does not hash to the spec's pin")
        });
        problems.require(
            files.len() <= limits::FILES && total_bytes(files) <= limits::CORPUS_BYTES,
            Code::OverLimit,
            || {
                format!(
                    "{RUN}: corpus `{name}` is over the limit of {} files or {} bytes",
                    limits::FILES,
                    limits::CORPUS_BYTES
                )
            },
        );
        problems.require(!record.changed, Code::CorpusChanged, || {
            format!("{RUN}: a subject changed its copy of corpus `{name}` during the run")
        });
        let distinct: HashSet<_> =
            record.references.iter().map(|size| (size.level, size.framing as u8)).collect();
        problems.require(distinct.len() == record.references.len(), Code::RecordMismatch, || {
            format!("{RUN}: corpus `{name}` lists a reference twice")
        });
    }
    let recorded = |name: &String| {
        problems.require(run.corpora.contains_key(name), Code::PinMismatch, || {
            format!("{RUN} has no listing of corpus `{name}`")
        })
    };
    plan.spec.corpus.keys().all(recorded)
}

fn executables(plan: &Plan, run: &Run, runs: &Runs, problems: &mut Problems) {
    for file in run.executables.iter().filter(|file| file.has_changed()) {
        problems.add(
            Code::ExecutableChanged,
            format!("{RUN}: `{}` of subject `{}` changed during the run", file.name, file.subject),
        );
    }
    let recorded = run.programs();
    let mut seen = HashSet::new();
    for cell in plan.cells_run().filter(|&cell| runs.cells[cell].first_output.is_some()) {
        let (subject, name) = (plan.subject_name(cell), plan.program_name(cell, &run.params));
        let digest = recorded.get(&(subject, name.as_str()));
        let holds = digest.is_some_and(|digest| plan.executable_pin(cell).is_none_or(|pin| pin == *digest));
        if !holds && seen.insert((subject, name.clone())) {
            problems.add(
                Code::ExecutableMismatch,
                format!("{RUN}: `{name}` of subject `{subject}` has no digest, or not the pinned one"),
            );
        }
    }
}

fn stores(plan: &Plan, run: &Run, runs: &Runs, problems: &mut Problems) {
    let encodes = |&cell: &usize| {
        plan.cells[cell].operation == Some(Operation::Encode) && runs.cells[cell].first_output.is_some()
    };
    let cells: Vec<_> = plan.cells_run().filter(encodes).collect();
    if !cells.iter().map(|&cell| &plan.cells[cell].key).eq(run.stores.iter().map(|store| &store.cell)) {
        return problems.add(
            Code::RecordMismatch,
            format!("{RUN}: its stores are not those of the `encode` runs in {SAMPLES}"),
        );
    }
    for (cell, store) in cells.into_iter().zip(&run.stores) {
        let Some((name, _)) = plan.corpus_of(cell) else { continue };
        let (record, decodes) = (&run.corpora[name], &runs.cells[cell + 1]);
        let key = &store.cell;
        let sampled = runs.cells[cell].first_output.and_then(|output| output.stored_bytes).unwrap_or(0);
        problems.require(store.stored_bytes == sampled, Code::StoredCount, || {
            format!(
                "{RUN} counts {} stored bytes for {key}, and {SAMPLES} counts {sampled}",
                store.stored_bytes
            )
        });
        let decoded_wrongly = decodes.failure.as_ref().is_some_and(|failure| failure.files_sha256.is_some());
        let has_counts =
            store.log.is_some() || plan.subject_of(cell).builtin.is_none() || decodes.first_output.is_none();
        let consistent = (store.mismatch.is_none() || decoded_wrongly)
            && has_counts
            && store.files.is_some() == plan.lists_store(cell);
        problems.require(consistent, Code::RecordMismatch, || {
            format!("{RUN}: the record of {key} does not fit its samples and its spec")
        });
        if let Some(log) = &store.log {
            log_counts(store, log, record, problems);
        }
    }
    for (corpus, level, framing) in plan.references(None).into_iter().filter(|_| run.complete) {
        let name = plan.corpus_name(corpus);
        let is_needed =
            run.stores.iter().any(|store| store.cell.get(bench_format::cell::CORPUS) == Some(name));
        let record = &run.corpora[name];
        problems.require(
            !is_needed || record.changed || record.reference(level, framing).is_some(),
            Code::RecordMismatch,
            || format!("{RUN} lacks the zstd -{level} reference of corpus `{name}`"),
        );
    }
}

/// Counts that are only attested must at least fit each other.
fn log_counts(store: &StoreRecord, log: &LogCounts, corpus: &CorpusRecord, problems: &mut Problems) {
    let (key, raw_bytes) = (&store.cell, total_bytes(&corpus.files));
    let read_bytes = log.text.bytes.saturating_add(log.otlp.bytes);
    problems.require(read_bytes == raw_bytes, Code::RawCount, || {
        format!(
            "{RUN} lists {raw_bytes} raw bytes for the corpus of {key}, and counts {read_bytes} by format"
        )
    });
    let records = log.total(ServiceCounts::records);
    let sizes_fit = |service: &ServiceCounts| {
        service.verbatim_bytes.saturating_add(service.template_bytes.unwrap_or(0)) <= service.text_bytes
    };
    let fits = records <= raw_bytes
        && log.total(|service| service.text_bytes) <= raw_bytes
        && log.services.iter().all(sizes_fit);
    problems.require(fits, Code::RecordCount, || {
        format!("{RUN}: the record counts of {key} do not fit its corpus")
    });
    let in_range = |births: &[u64], records| {
        births.is_sorted() && births.iter().all(|birth| (1..=records).contains(birth))
    };
    let fits = in_range(&log.births, records)
        && log.services.iter().all(|service| in_range(&service.births, service.records()))
        && log.total(|service| service.births.len() as u64) == log.births.len() as u64;
    problems.require(fits, Code::TemplateCount, || {
        format!("{RUN}: the template births of {key} do not fit its records")
    });
}
