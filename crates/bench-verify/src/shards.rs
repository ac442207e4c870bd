//! Between stages 4 and 5: the bundles are one run, and no work in it is there twice.

use std::collections::{BTreeMap, HashMap};

use bench_format::cell::CORPUS;
use bench_format::digest::Digest;
use bench_format::ids::{CellId, SuiteId};
use bench_format::run::{Run, Shard, digest_of_names};
use bench_format::verdict::{Problem, ProblemCode as Code};

use crate::admitted::Admitted;
use crate::problems::Problems;
use crate::workload::suite::Cases;

/// One admitted bundle, or admitted shards of one run. Only this has a verdict.
pub struct Reconciled {
    /// By shard. There is at least one.
    parts: Vec<Admitted>,
}

/// Each shard's cells follow from what they are found to share here, so with every shard there once,
/// so is every cell.
pub fn reconcile(mut parts: Vec<Admitted>) -> Result<Reconciled, Vec<Problem>> {
    let mut problems = Problems::default();
    parts.sort_by_key(|part| part.run().shard);
    let is_sharded = parts
        .first()
        .is_some_and(|first| first.run().shard.is_some());
    let whole = Reconciled { parts };
    if is_sharded {
        whole.check_shards(&mut problems);
    } else if whole.parts.len() != 1 {
        problems.add(Code::NotShards, "these bundles are not the shards of one run; admit them one by one, or with `bench-admit audit`");
    }
    problems.or(whole)
}

impl Reconciled {
    /// In the order of the shards.
    pub fn parts(&self) -> &[Admitted] {
        &self.parts
    }

    /// For what all the shards share.
    pub fn first(&self) -> &Admitted {
        &self.parts[0]
    }

    /// Each cell that was run, with the bundle that has it, in the order of the plan.
    pub fn cells(&self) -> Vec<(&Admitted, CellId)> {
        let cells = self
            .parts
            .iter()
            .flat_map(|part| part.plan().cells_run().map(move |cell| (part, cell)));
        let mut cells: Vec<_> = cells.collect();
        cells.sort_by_key(|(_, cell)| *cell);
        cells
    }

    /// Each suite's slices.
    pub fn suites(&self) -> BTreeMap<SuiteId, Vec<(&Admitted, &Cases)>> {
        let mut suites = BTreeMap::<_, Vec<_>>::new();
        for part in &self.parts {
            for (&suite, cases) in &part.recounts().suites {
                suites.entry(suite).or_default().push((part, cases));
            }
        }
        suites
    }

    /// The shards that were not given, as `2/4`.
    pub(crate) fn missing(&self) -> Vec<String> {
        let given: Vec<_> = self
            .parts
            .iter()
            .filter_map(|part| part.run().shard)
            .collect();
        let count = given.first().map_or(0, |shard| shard.count);
        let missing = (1..=count)
            .map(|index| Shard { index, count })
            .filter(|shard| given.binary_search(shard).is_err());
        missing.map(|shard| shard.to_string()).collect()
    }

    fn check_shards(&self, problems: &mut Problems) {
        let first = self.first();
        for (earlier, part) in self.parts.iter().zip(&self.parts[1..]) {
            if let Some(what) = first.differs_from(part) {
                problems.add(
                    Code::ShardForeign,
                    format!(
                        "{} is not of the same run as {}: it has {what}",
                        name(part),
                        name(first)
                    ),
                );
            }
            if earlier.run().shard == part.run().shard {
                problems.add(
                    Code::ShardRepeated,
                    format!(
                        "{} repeats {}; give each shard once",
                        name(part),
                        name(earlier)
                    ),
                );
            }
        }
        if problems.is_empty() {
            self.check_tools(problems);
            self.suites()
                .values()
                .for_each(|slices| self.check_slices(slices, problems));
        }
    }

    fn check_tools(&self, problems: &mut Problems) {
        let mut first_seen = HashMap::new();
        for part in &self.parts {
            for (what, identity) in tools(part) {
                let (first, known) = *first_seen.entry(what.clone()).or_insert((part, identity));
                if known != identity {
                    problems.add(
                        Code::ShardForeign,
                        format!("{} has another {what} than {}", name(part), name(first)),
                    );
                }
            }
        }
        let complete = || self.parts.iter().filter(|part| part.run().complete);
        for (first, part) in complete().zip(complete().skip(1)) {
            if first.run().identity.release_sha256 != part.run().identity.release_sha256 {
                problems.add(
                    Code::ShardForeign,
                    format!(
                        "{} tested another release archive than {}",
                        name(part),
                        name(first)
                    ),
                );
            }
        }
    }

    fn check_slices(&self, slices: &[(&Admitted, &Cases)], problems: &mut Problems) {
        let (first, first_cases @ Cases { inventory, .. }) = slices[0];
        let whole = |cases: &Cases| {
            (
                cases.inventory.listed,
                cases.inventory.chosen,
                cases.inventory.chosen_sha256,
            )
        };
        if let Some((part, _)) = slices
            .iter()
            .find(|(_, cases)| whole(cases) != whole(first_cases))
        {
            return problems.add(
                Code::ShardForeign,
                format!(
                    "{} lists other cases of {} than {}",
                    name(part),
                    inventory.cell,
                    name(first)
                ),
            );
        }
        let mut names: Vec<_> = slices
            .iter()
            .flat_map(|(_, slice)| &slice.cases)
            .map(|case| case.case.as_str())
            .collect();
        names.sort();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return problems.add(
                Code::CaseMismatch,
                format!(
                    "`{}` of {} is in the slices of two shards",
                    pair[0], inventory.cell
                ),
            );
        }
        let is_all_there =
            self.missing().is_empty() && self.parts.iter().all(|part| part.run().complete);
        if is_all_there
            && (names.len() as u64 != inventory.chosen
                || digest_of_names(names) != inventory.chosen_sha256)
        {
            problems.add(
                Code::CaseMismatch,
                format!(
                    "the slices of {} do not add up to its inventory",
                    inventory.cell
                ),
            );
        }
    }
}

impl Admitted {
    /// What keeps `other` from being a shard of the same run, executables and cases aside.
    pub fn differs_from(&self, other: &Self) -> Option<&'static str> {
        let (ours, theirs) = (self.run(), other.run());
        let count = |run: &Run| run.shard.map(|shard| shard.count);
        let differences = [
            (
                self.spec_sha256() != other.spec_sha256()
                    || ours.derived_from != theirs.derived_from,
                "another spec",
            ),
            (
                ours.checkout != theirs.checkout,
                "another commit, or changes to it",
            ),
            (
                has_other_revisions(ours, theirs),
                "another revision of a subject",
            ),
            (ours.params != theirs.params, "other --set values"),
            (count(ours) != count(theirs), "another number of shards"),
            (
                ours.gates != theirs.gates || ours.cases != theirs.cases,
                "other --gates or --cases",
            ),
            (ours.weights != theirs.weights, "other --weights"),
            (
                ours.runner.version != theirs.runner.version,
                "another version of the runner",
            ),
        ];
        differences
            .into_iter()
            .find(|(differs, _)| *differs)
            .map(|(_, what)| what)
    }
}

/// A branch may have moved between two shards.
fn has_other_revisions(ours: &Run, theirs: &Run) -> bool {
    ours.revisions.iter().any(|own| {
        let mut namesakes = theirs
            .revisions
            .iter()
            .filter(|other| other.name == own.name);
        namesakes.any(|other| (&other.commit, &other.tree) != (&own.commit, &own.tree))
    })
}

fn name(part: &Admitted) -> String {
    let run = part.run();
    run.shard.map_or(run.id.clone(), |shard| {
        format!("shard {shard} ({})", run.id)
    })
}

/// Each program and version, by a name that must mean the same in every shard.
fn tools(part: &Admitted) -> Vec<(String, Digest)> {
    let (plan, mut tools) = (part.plan(), Vec::new());
    let axes = || plan.axes.iter().map(String::as_str).chain([CORPUS]);
    let has_axis = |text: &str| axes().any(|axis| text.contains(&format!("{{{axis}}}")));
    for file in &part.run().executables {
        let subject = plan.subject_named(&file.subject);
        let path = subject.and_then(|subject| subject.environment.variables.get("PATH"));
        let folder = subject.and_then(|subject| subject.workload.command()?.folder.as_ref());
        if [path, folder, Some(&file.name)]
            .into_iter()
            .flatten()
            .any(|text| has_axis(text))
        {
            continue;
        }
        let is_the_subjects_own = path.is_some() || folder.is_some() || file.name.contains('{');
        let owner = if is_the_subjects_own {
            format!(" of `{}`", file.subject)
        } else {
            String::new()
        };
        tools.push((
            format!(
                "{}`{}`{owner}",
                if file.attached { "attached " } else { "" },
                file.name
            ),
            file.sha256,
        ));
    }
    for version in &part.run().versions {
        let command = plan
            .subject_named(&version.subject)
            .and_then(|subject| subject.hooks.version.as_ref());
        if command.is_some_and(|command| !command.texts().iter().any(|(text, _)| has_axis(text))) {
            tools.push((
                format!("version of `{}`", version.subject),
                Digest::of(version.output.as_bytes()),
            ));
        }
    }
    tools
}
