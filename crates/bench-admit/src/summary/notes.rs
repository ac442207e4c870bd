//! What a reader should know, and what changes no result.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bench_format::cell::BENCHMARK;
use bench_format::digest::Digest;
use bench_format::ids::{CellId, CorpusId};
use bench_format::metric::Metric;
use bench_format::placeholder::WORK;
use bench_format::plan::CommandLine;
use bench_format::text::{counted, some_of};
use bench_verify::{Admitted, Reconciled};

pub(super) fn of(whole: &Reconciled) -> Vec<String> {
    let mut said = HashSet::new();
    let notes = whole.parts().iter().flat_map(|part| {
        on_baselines(part)
            .into_iter()
            .chain(on_benchmarks(part))
            .chain(on_the_run(part))
    });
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
    if subject.workload.server().is_some() {
        return None;
    }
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
                .subject_of(own)
                .workload
                .command()
                .is_some_and(|command| command.extract.is_empty())
                && plan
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
        let prints_figures = plan
            .subject_of(own)
            .workload
            .command()
            .is_some_and(|command| !command.extract.is_empty());
        if !plan.cells[own].keeps_stdout()
            && !prints_figures
            && outputs.is_some_and(|(own, other)| own != other)
        {
            note("print different output, so they may not do the same work");
        }
    }
    notes
}

/// Those that no finding shows. A gate that lacks one has a reservation instead.
fn on_benchmarks(part: &Admitted) -> Vec<String> {
    const MOST_NAMED: usize = 12;
    let (plan, lists) = (part.plan(), &part.run().benchmarks);
    let mut unjudged = BTreeMap::<_, Vec<_>>::new();
    let judged: HashSet<_> = plan
        .checks()
        .map(|(check, _)| plan.subject_of(plan.sides(check).subject).name.as_str())
        .collect();
    for cell in plan
        .cells_run()
        .filter(|&cell| plan.cells[cell].benchmark().is_some() && plan.checks_of(cell).is_empty())
    {
        if judged.contains(plan.subject_of(cell).name.as_str()) {
            let time = part
                .runs(cell)
                .series(&Metric::Time)
                .and_then(|series| Some(series.show(&series.last()?, &Metric::Time, 3)));
            let name = plan.cells[cell].key.get(BENCHMARK).unwrap_or_default();
            unjudged
                .entry(plan.origin_of(cell))
                .or_default()
                .push(time.map_or(name.into(), |time| format!("{name} ({time})")));
        }
    }
    let is_chosen_by_name = plan
        .gates
        .iter()
        .any(|gate| gate.only.contains_key(BENCHMARK));
    let what = if is_chosen_by_name {
        "not judged"
    } else {
        "new, and not judged"
    };
    let mut notes: Vec<_> = unjudged
        .iter()
        .map(|(&cell, names)| {
            format!(
                "{what}, in {}: {}",
                plan.cells[cell].key,
                some_of(names, MOST_NAMED)
            )
        })
        .collect();
    let measured: HashSet<_> = lists.iter().flat_map(|list| list.measured()).collect();
    let skipped: BTreeSet<_> = lists
        .iter()
        .flat_map(|list| &list.skipped)
        .filter(|name| !measured.contains(name))
        .collect();
    let unread: BTreeSet<_> = lists.iter().flat_map(|list| &list.unread).collect();
    for (names, what) in [
        (skipped, "the harness skips, so nothing judges"),
        (
            unread,
            "not run, since they are of another harness, or outside the build",
        ),
    ] {
        let names: Vec<_> = names.into_iter().collect();
        notes.extend(
            (!names.is_empty()).then(|| format!("{what}: {}", some_of(&names, MOST_NAMED))),
        );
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
