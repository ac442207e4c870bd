//! Things that change no result, but that make a reader think twice.

use std::collections::{BTreeMap, HashSet};

use bench_format::cell::CORPUS;
use bench_format::digest::Digest;
use bench_format::placeholder::WORK;
use bench_format::plan::Operation;
use bench_format::spec::Command;
use bench_format::text::counted;

use crate::Admitted;

/// All that decides what a cell's runs do.
#[derive(PartialEq)]
struct Launch<'a> {
    program: Option<Digest>,
    arguments: Vec<String>,
    folder: Option<String>,
    stdin: Option<String>,
    env: BTreeMap<&'a String, String>,
    inherit_env: bool,
    corpus: Option<&'a str>,
}

pub(crate) fn of(evidence: &Admitted) -> Vec<String> {
    let (plan, run, cells) = (&evidence.plan, &evidence.run, evidence.cells());
    let programs = run.programs();
    let launch = |cell: usize| {
        let (subject, command) = (plan.subject_of(cell), plan.command_of(cell)?);
        let fill = |text: &str| plan.fill_settings(cell, &run.params, text);
        let texts = command.texts().into_iter().skip(usize::from(matches!(command, Command::Argv(_))));
        // Each subject has a `{work}` of its own, with who knows what in it.
        let own = |text: &str| fill(text).replace(&format!("{{{WORK}}}"), &format!("{{{WORK} {cell}}}"));
        let arguments = texts.map(|(text, _)| own(text));
        let uses_corpus = subject.is_codec() || subject.texts().any(|(_, text, _)| text.contains("{corpus}"));
        Some(Launch {
            program: programs
                .get(&(plan.subject_name(cell), plan.program_name(cell, &run.params).as_str()))
                .copied(),
            arguments: arguments.collect(),
            folder: subject.folder.as_deref().map(own),
            stdin: subject.stdin.as_deref().map(fill),
            env: subject.env.iter().map(|(name, value)| (name, fill(&value.0))).collect(),
            inherit_env: subject.inherit_env != Some(false),
            corpus: plan.cells[cell].key.get(CORPUS).filter(|_| uses_corpus),
        })
    };

    let (mut notes, mut seen) = (Vec::new(), HashSet::new());
    let mut note_once = |kind: u8, cell: usize, baseline: usize, what: &str| {
        if seen.insert((kind, plan.cells[cell].subject, plan.cells[baseline].subject)) {
            notes.push(format!("{} and {} {what}", plan.cells[cell].key, plan.cells[baseline].key));
        }
    };
    for (cell, baseline) in plan.checks.iter().filter_map(|check| Some((check.cell, check.baseline?))) {
        if launch(cell).is_some_and(|own| own.program.is_some() && Some(own) == launch(baseline)) {
            note_once(
                0,
                cell,
                baseline,
                "are the same program, with the same arguments, input and environment",
            );
        }
        let stdout = |cell: usize| cells[cell].first_output?.stdout_sha256;
        // Checked answers may be printed in other ways.
        let is_checked = [cell, baseline].iter().all(|&cell| plan.cells[cell].answer.is_some());
        if !is_checked
            && !plan.cells[cell].keeps_output
            && stdout(cell).zip(stdout(baseline)).is_some_and(|(own, other)| own != other)
        {
            note_once(1, cell, baseline, "print different output, so they may not do the same work");
        }
    }
    let unstable = (0..plan.cells.len())
        .filter(|&cell| plan.cells[cell].operation == Some(Operation::Encode) && cells[cell].output_varies);
    notes.extend(unstable.map(|cell| {
        format!("{} wrote different stores from run to run; only the first was decoded", plan.cells[cell].key)
    }));
    notes.extend(run.servers.iter().map(|subject| {
        format!("`{subject}` has a server: its CPU time, memory and bytes read are the client's alone, and leave out the server's")
    }));
    let unfound = run.probes.iter().filter(|probe| probe.real_files == 0);
    notes.extend(unfound.map(|probe| {
        format!(
            "`{}` was not found on the host, so a launch of it by its path would not have been seen",
            probe.program
        )
    }));
    if let Some(work) = run.shared_work.as_ref().filter(|work| work.entries_after_setup > 0) {
        let entries = counted(work.entries_after_setup, "item");
        notes.push(format!("{{work}} was not empty when the first phase began: set-up left {entries} in it"));
    }
    if run.shard.is_some() && run.checkout.as_ref().is_none_or(|checkout| checkout.dirty) {
        notes.push(
            "the shards ran without a clean checkout, so nothing shows that they had the same sources".into(),
        );
    }
    if run.derived_from.is_some() {
        notes.push(
            "the spec was derived with --corpus, so this is not the data that its author pinned".into(),
        );
    }
    notes
}
