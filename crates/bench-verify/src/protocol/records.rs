//! Holds `run.json` against the spec and the samples.

use std::collections::HashSet;

use bench_format::digest::{is_relative_name, total_bytes};
use bench_format::layout::{RUN, SIGNATURE};
use bench_format::limits;
use bench_format::plan::Plan;
use bench_format::run::{CorpusRecord, Sources};
use bench_format::verdict::ProblemCode as Code;

use super::phases;
use crate::bundle::Bundle;
use crate::problems::Problems;

/// True if each corpus of the spec has a record, so that the workloads can be checked.
pub(crate) fn check_records(bundle: &Bundle, problems: &mut Problems) -> bool {
    let Bundle {
        sealed, plan, run, ..
    } = bundle;
    if run.signed && sealed.signer.is_none() {
        problems.add(
            Code::SignatureMissing,
            format!("{SIGNATURE} is missing, and {RUN} says that the seal was signed"),
        );
    }
    if run.params.len() != plan.params.len()
        || plan
            .params
            .keys()
            .any(|name| !run.params.contains_key(name))
    {
        problems.add(
            Code::RecordMismatch,
            format!("{RUN}: its parameters are not those that the spec declares"),
        );
    }
    if let Some(objection) = plan.host.objection(&run.host) {
        problems.add(Code::HostMismatch, format!("{RUN}: {objection}"));
    }
    let (pinned, wanted) = (&run.host.pinned_cpus, &plan.protocol.cpus);
    if pinned != wanted {
        problems.add(
            Code::HostMismatch,
            format!("{RUN}: the runs were pinned to CPUs {pinned:?}, and the spec says {wanted:?}"),
        );
    }
    if let Some(Sources { count, code, other }) = &run.sources
        && *count != (code.len() + other.len()) as u64
    {
        problems.add(
            Code::RecordMismatch,
            format!("{RUN} counts {count} sources, and lists another number"),
        );
    }
    let interfered: HashSet<_> = run.interference.iter().map(|record| &record.cell).collect();
    if interfered.len() != run.interference.len() {
        problems.add(
            Code::RecordMismatch,
            format!("{RUN} lists the interference with a cell twice"),
        );
    }
    check_executables(bundle, problems);
    phases::check(bundle, problems);

    for (name, record) in &run.corpora {
        check_corpus(plan, name, record, problems);
    }
    let unrecorded = plan
        .corpora
        .iter()
        .find(|corpus| !run.corpora.contains_key(&corpus.name));
    if let Some(corpus) = unrecorded {
        problems.add(
            Code::PinMismatch,
            format!("{RUN} has no listing of corpus `{}`", corpus.name),
        );
    }
    unrecorded.is_none()
}

fn check_corpus(plan: &Plan, name: &str, record: &CorpusRecord, problems: &mut Problems) {
    let files = &record.files;
    let is_listing = !files.is_empty()
        && (record.folder || files.len() == 1)
        && files.is_sorted_by(|a, b| a.name < b.name)
        && files.iter().all(|file| is_relative_name(&file.name));
    let pin = plan
        .corpus_named(name)
        .and_then(|corpus| plan.corpora[corpus].pin);
    if !is_listing || pin != Some(record.pin()) {
        problems.add(
            Code::PinMismatch,
            format!("{RUN}: the listing of corpus `{name}` does not hash to the spec's pin"),
        );
    }
    let (most_files, most_bytes) = (limits::FILES, limits::CORPUS_BYTES);
    if files.len() > most_files || total_bytes(files) > most_bytes {
        problems.add(Code::OverLimit, format!("{RUN}: corpus `{name}` is over the limit of {most_files} files or {most_bytes} bytes"));
    }
    if record.changed {
        problems.add(
            Code::CorpusChanged,
            format!("{RUN}: a subject changed its copy of corpus `{name}` during the run"),
        );
    }
    let distinct: HashSet<_> = record
        .references
        .iter()
        .map(|size| (size.level, size.framing))
        .collect();
    if distinct.len() != record.references.len() {
        problems.add(
            Code::RecordMismatch,
            format!("{RUN}: corpus `{name}` lists a reference twice"),
        );
    }
}

fn check_executables(bundle: &Bundle, problems: &mut Problems) {
    let Bundle { plan, run, .. } = bundle;
    for file in run.executables.iter().filter(|file| file.has_changed()) {
        let (name, subject) = (&file.name, &file.subject);
        problems.add(
            Code::ExecutableChanged,
            format!("{RUN}: `{name}` of subject `{subject}` changed during the run"),
        );
    }
    let (recorded, mut reported) = (run.programs(), HashSet::new());
    for cell in bundle.cells_that_ran() {
        let (subject, name) = (
            plan.subject_of(cell).name.as_str(),
            plan.executable_name(cell, &run.params),
        );
        let digest = recorded.get(&(subject, name.as_str()));
        let holds =
            digest.is_some_and(|digest| plan.executable_pin(cell).is_none_or(|pin| pin == *digest));
        if !holds && reported.insert((subject, name.clone())) {
            let message = format!(
                "{RUN}: `{name}` of subject `{subject}` has no digest, or not the pinned one"
            );
            problems.add(Code::ExecutableMismatch, message);
        }
    }
}
