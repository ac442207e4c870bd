//! Stage 4: retained data is decoded and counted again, and agrees with the runner's counts.

mod answers;
mod cases;
mod packed;
mod reference;
mod replies;
mod store;
mod tokens;
mod trials;

use std::collections::{BTreeMap, BTreeSet};

use bench_format::layout::{self, RUN, SAMPLES, SPEC};
use bench_format::plan::Plan;
use bench_format::run::Run;
use bench_format::spec::Reference;
use bench_format::trial::RoundTrip;
use bench_format::verdict::{Problem, ProblemCode as Code};
use zstd_reference::Cache;

pub(crate) use self::cases::Suite;
pub(crate) use self::replies::Marks;
use crate::Demands;
use crate::problems::Problems;
use crate::protocol::Runs;
use crate::seal::Sealed;

/// What the admitter saw for itself.
#[derive(Default)]
pub(crate) struct Recounts {
    /// By `encode` cell: its place in [`Run::stores`].
    pub stores: BTreeMap<usize, usize>,
    /// The `encode` cells whose store gave back the pinned corpus, with the runner's counts.
    pub rebuilt: BTreeSet<usize>,
    /// By cell.
    pub doubts: BTreeMap<usize, answers::Doubt>,
    /// By cell.
    pub suites: BTreeMap<usize, Suite>,
    /// For data formats on trial, by `encode` cell.
    pub round_trips: BTreeMap<usize, RoundTrip>,
    pub quizzes: BTreeMap<usize, Marks>,
    /// By corpus on trial.
    pub records: BTreeMap<usize, u64>,
    /// The cells whose tokens were counted again.
    pub tokens: BTreeSet<usize>,
    /// Sizes under this program's zstd, by corpus, level and framing.
    pub references: BTreeMap<(usize, i32, Reference), u64>,
}

/// The stages so far.
#[derive(Clone, Copy)]
struct Bundle<'a> {
    sealed: &'a Sealed,
    plan: &'a Plan,
    run: &'a Run,
    runs: &'a Runs,
}

pub(crate) fn check(
    sealed: &Sealed,
    plan: &Plan,
    run: &Run,
    runs: &Runs,
    demands: &Demands,
    cache: &Cache,
) -> Result<Recounts, Vec<Problem>> {
    let bundle = Bundle { sealed, plan, run, runs };
    let (mut problems, mut recounts) = (Problems::default(), Recounts::default());
    let mut expected: BTreeSet<String> = [SPEC, RUN, SAMPLES].map(Into::into).into();

    let mut records = run.stores.iter().enumerate().peekable();
    for cell in plan.cells_run() {
        let Some((place, record)) = records.next_if(|(_, record)| record.cell == plan.cells[cell].key) else {
            continue;
        };
        recounts.stores.insert(cell, place);
        if plan.retains(cell) {
            let folder = layout::store(cell);
            expected.extend(sealed.listing_of(&folder).iter().map(|file| format!("{folder}/{}", file.name)));
            if store::check(bundle, cell, record, &mut problems) {
                recounts.rebuilt.insert(cell);
            }
        }
    }
    attachments(bundle, &mut expected, &mut problems);
    recounts.doubts = answers::check(bundle, &mut expected, &mut problems);
    recounts.suites = cases::check(bundle, &mut expected, &mut problems);
    trials::check(bundle, &mut recounts, &mut expected, &mut problems);
    recounts.tokens = tokens::check(bundle, &mut expected, &mut problems);
    for corpus in (0..plan.spec.corpus.len()).filter(|&corpus| plan.keeps_corpus(corpus)) {
        let files = &run.corpora[plan.corpus_name(corpus)].files;
        expected.extend(files.iter().map(|file| layout::corpus_file(&file.sha256)));
    }
    for name in sealed.files.keys().filter(|&name| !expected.contains(name)) {
        problems.add(
            Code::ArtifactUnexpected,
            format!("{name} is sealed, but nothing in {RUN} or {SPEC} accounts for it"),
        );
    }
    // The reference takes a second a megabyte, which a bundle that is already rejected does not earn.
    if problems.is_empty() {
        reference::check(bundle, demands, cache, &mut recounts, &mut problems);
    }
    problems.or(recounts)
}

fn attachments(
    Bundle { sealed, plan, run, runs }: Bundle,
    expected: &mut BTreeSet<String>,
    problems: &mut Problems,
) {
    let mut recorded = BTreeSet::new();
    for file in run.executables.iter().filter(|file| file.attached) {
        let name = layout::attachment(&file.sha256, &file.name);
        match sealed.files.get(&name) {
            None => problems
                .add(Code::ArtifactMissing, format!("{name} is missing, and {RUN} lists it as attached")),
            Some(kept) if kept.sha256 != file.sha256 => {
                problems.add(Code::ArtifactMismatch, format!("{name} is not the file that {RUN} lists"))
            }
            Some(_) => {}
        }
        expected.insert(name);
        recorded.insert((&file.subject, &file.name));
    }
    for ((name, subject), cells) in plan.spec.subject.iter().zip(&plan.subject_cells) {
        let ran = runs.cells[cells.clone()].iter().any(|cell| cell.first_output.is_some());
        for file in subject.attach.iter().filter(|&file| ran && !recorded.contains(&(name, file))) {
            problems
                .add(Code::ArtifactMissing, format!("{RUN} lacks `{file}`, which subject `{name}` attaches"));
        }
    }
}
