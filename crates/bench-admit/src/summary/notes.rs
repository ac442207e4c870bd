//! What a reader should know, and what changes no result.

use std::collections::{BTreeMap, HashMap, HashSet};

use bench_format::digest::Digest;
use bench_format::ids::{CellId, CorpusId};
use bench_format::placeholder::WORK;
use bench_format::plan::CommandLine;
use bench_format::text::counted;
use bench_verify::{Admitted, Reconciled};

pub(super) fn of(whole: &Reconciled) -> Vec<String> {
    let mut said = HashSet::new();
    let notes = whole
        .parts()
        .iter()
        .flat_map(|part| on_baselines(part).into_iter().chain(on_the_run(part)));
    notes.filter(|note| said.insert(note.clone())).collect()
}

/// All that decides what a cell's runs do.
#[derive(PartialEq)]
struct Launch<'a> {
    program: Digest,
    arguments: Vec<String>,
    folder: Option<String>,
    stdin: Option<String>,
    env: BTreeMap<&'a String, String>,
    inherits_env: bool,
    corpus: Option<CorpusId>,
}

fn launch<'a>(
    part: &'a Admitted,
    programs: &HashMap<(&str, &str), Digest>,
    cell: CellId,
) -> Option<Launch<'a>> {
    let (plan, params) = (part.plan(), &part.run().params);
    let (subject, line) = (plan.subject_of(cell), plan.command_line(cell)?);
    let fill = |text: &str| plan.fill_settings(cell, params, text);
    // Each subject has a `{work}` of its own, with who knows what in it.
    let own =
        |text: &str| fill(text).replace(&format!("{{{WORK}}}"), &format!("{{{WORK} {cell}}}"));
    let arguments = line
        .texts()
        .into_iter()
        .skip(usize::from(matches!(line, CommandLine::Argv(_))));
    let command = subject.workload.command();
    Some(Launch {
        program: *programs.get(&(
            subject.name.as_str(),
            plan.executable_name(cell, params).as_str(),
        ))?,
        arguments: arguments.map(|(text, _)| own(text)).collect(),
        folder: command
            .and_then(|command| command.folder.as_deref())
            .map(own),
        stdin: command
            .and_then(|command| command.stdin.as_deref())
            .map(fill),
        env: subject
            .environment
            .variables
            .iter()
            .map(|(name, value)| (name, fill(value)))
            .collect(),
        inherits_env: subject.environment.inherits,
        corpus: plan.cells[cell].corpus,
    })
}

fn on_baselines(part: &Admitted) -> Vec<String> {
    let (plan, programs) = (part.plan(), part.run().programs());
    let (mut notes, mut seen) = (Vec::new(), HashSet::new());
    for sides in plan.checks().map(|(check, _)| plan.sides(check)) {
        let Some(baseline) = sides.baseline else {
            continue;
        };
        let [own, other] = [sides.subject, baseline];
        let mut note = |what: &'static str| {
            if seen.insert((what, plan.cells[own].subject, plan.cells[other].subject)) {
                notes.push(format!(
                    "{} and {} {what}",
                    plan.cells[own].key, plan.cells[other].key
                ));
            }
        };
        // Revisions have their own proof of what they ran, and their own comparison of output.
        if [own, other]
            .iter()
            .any(|&cell| plan.subject_of(cell).revision.is_some())
        {
            let is_compared = plan
                .checks_of(own)
                .iter()
                .any(|&check| plan.must_print_alike(check).is_some());
            if is_compared && part.runs(other).endings.vary_in_output() {
                note(
                    "were not held to the same output, since that of the second varies from run to run",
                );
            }
            continue;
        }
        if launch(part, &programs, own)
            .is_some_and(|own| Some(own) == launch(part, &programs, other))
        {
            note("are the same program, with the same arguments, input and environment");
        }
        // Answers may be printed in other ways, and output whose tokens are compared is meant to differ.
        let outputs = part
            .runs(own)
            .first_stdout()
            .zip(part.runs(other).first_stdout());
        if !plan.cells[own].keeps_stdout() && outputs.is_some_and(|(own, other)| own != other) {
            note("print different output, so they may not do the same work");
        }
    }
    notes
}

fn on_the_run(part: &Admitted) -> Vec<String> {
    let (plan, run, mut notes) = (part.plan(), part.run(), Vec::new());
    for codec in plan
        .codecs
        .iter()
        .filter(|codec| part.runs(codec.encode).output_varies)
    {
        notes.push(format!(
            "{} wrote different stores from run to run; only the first was decoded",
            plan.cells[codec.encode].key
        ));
    }
    for subject in &run.servers {
        notes.push(format!("`{subject}` has a server: its CPU time, memory and bytes read are the client's alone, and leave out the server's"));
    }

    if let Some(work) = run
        .shared_work
        .as_ref()
        .filter(|work| work.entries_after_setup > 0)
    {
        let entries = counted(work.entries_after_setup, "item");
        notes.push(format!(
            "{{work}} was not empty when the first phase began: set-up left {entries} in it"
        ));
    }
    if run.shard.is_some() && !run.has_clean_checkout() && !run.format().records_surroundings {
        notes.push("the shards ran without a clean checkout, so nothing shows that they had the same sources".into());
    }
    if run.derived_from.is_some() {
        notes.push(
            "the spec was derived with --corpus, so this is not the data that its author pinned"
                .into(),
        );
    }
    notes
}
