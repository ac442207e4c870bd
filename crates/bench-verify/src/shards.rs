//! Between stages 4 and 5: the bundles are one run, and no work in it is there twice.

use std::collections::{BTreeMap, HashMap};

use bench_format::cases::digest_of_names;
use bench_format::cell::CORPUS;
use bench_format::digest::Digest;
use bench_format::run::Run;
use bench_format::verdict::{Problem, ProblemCode as Code};

use crate::Admitted;
use crate::artifacts::Suite;
use crate::problems::Problems;

/// One admitted bundle, or admitted shards of one run. Only this has a verdict.
pub struct Reconciled {
    /// By shard. There is at least one.
    parts: Vec<Admitted>,
}

/// Each shard's cells follow from what they are found to share here, so with every shard there once,
/// so is every cell.
pub fn reconcile(mut parts: Vec<Admitted>) -> Result<Reconciled, Vec<Problem>> {
    let mut problems = Problems::default();
    parts.sort_by_key(|part| part.run.shard);
    let is_one_run = parts.len() == 1 || parts.first().is_some_and(|first| first.run.shard.is_some());
    problems.require(is_one_run, Code::NotShards, || {
        "these bundles are not the shards of one run; admit them one by one, or with `bench-admit audit`"
            .into()
    });
    for (earlier, part) in parts.iter().zip(parts.iter().skip(1)).filter(|_| is_one_run) {
        if let Some(what) = parts[0].differs_from(part) {
            problems.add(
                Code::ShardForeign,
                format!("{} is not of the same run as {}: it has {what}", part.name(), parts[0].name()),
            );
        }
        problems.require(earlier.run.shard != part.run.shard, Code::ShardRepeated, || {
            format!("{} repeats {}; give each shard once", part.name(), earlier.name())
        });
    }
    let reconciled = Reconciled { parts };
    if problems.is_empty() && reconciled.parts[0].run.shard.is_some() {
        reconciled.same_executables(&mut problems);
        reconciled.suites().values().for_each(|slices| reconciled.slices_fit(slices, &mut problems));
    }
    problems.or(reconciled)
}

impl Admitted {
    fn name(&self) -> String {
        self.run.shard.map_or(self.run.id.clone(), |shard| format!("shard {shard} ({})", self.run.id))
    }

    /// Each program and version, by a name that must mean the same in every shard.
    fn tools(&self) -> impl Iterator<Item = (String, Digest)> {
        let spec = &self.plan.spec;
        let has_axis = move |text: &str| {
            spec.matrix
                .keys()
                .map(String::as_str)
                .chain([CORPUS])
                .any(|axis| text.contains(&format!("{{{axis}}}")))
        };
        let programs = self.run.executables.iter().filter_map(move |file| {
            let subject = spec.subject.get(&file.subject).into_iter();
            let places: Vec<_> = subject
                .flat_map(|subject| {
                    subject.env.get("PATH").map(|path| &path.0).into_iter().chain(&subject.folder)
                })
                .collect();
            let owner = if !places.is_empty() || file.name.contains('{') {
                format!(" of `{}`", file.subject)
            } else {
                String::new()
            };
            let is_per_cell = places.into_iter().chain([&file.name]).any(|text| has_axis(text));
            (!is_per_cell).then(|| {
                (
                    format!("{}`{}`{owner}", if file.attached { "attached " } else { "" }, file.name),
                    file.sha256,
                )
            })
        });
        let versions = self.run.versions.iter().filter_map(move |version| {
            let is_per_cell = spec
                .subject
                .get(&version.subject)?
                .version
                .as_ref()?
                .texts()
                .iter()
                .any(|(text, _)| has_axis(text));
            (!is_per_cell)
                .then(|| (format!("version of `{}`", version.subject), Digest::of(version.output.as_bytes())))
        });
        programs.chain(versions)
    }

    /// What keeps `other` from being a shard of the same run, executables and cases aside.
    pub fn differs_from(&self, other: &Self) -> Option<&'static str> {
        let (ours, theirs) = (&self.run, &other.run);
        let count = |run: &Run| run.shard.map(|shard| shard.count);
        let differences = [
            (
                self.spec_sha256 != other.spec_sha256 || ours.derived_from != theirs.derived_from,
                "another spec",
            ),
            (ours.checkout != theirs.checkout, "another commit, or changes to it"),
            (ours.params != theirs.params, "other --set values"),
            (count(ours) != count(theirs), "another number of shards"),
            (ours.gates != theirs.gates || ours.cases != theirs.cases, "other --gates or --cases"),
            (ours.weights != theirs.weights, "other --weights"),
            (ours.runner.version != theirs.runner.version, "another version of the runner"),
        ];
        differences.into_iter().find(|(differs, _)| *differs).map(|(_, what)| what)
    }
}

impl Reconciled {
    /// In the order of the shards.
    pub fn parts(&self) -> &[Admitted] {
        &self.parts
    }

    /// The numbers of the shards that were not given.
    pub(crate) fn missing(&self) -> Vec<u32> {
        let given: Vec<_> = self.parts.iter().filter_map(|part| Some(part.run.shard?.index)).collect();
        let count = self.parts[0].run.shard.map_or(0, |shard| shard.count);
        (1..=count).filter(|index| given.binary_search(index).is_err()).collect()
    }

    /// By cell of the plan: each part that has cases of it.
    pub(crate) fn suites(&self) -> BTreeMap<usize, Vec<(&Admitted, &Suite)>> {
        let mut suites = BTreeMap::<_, Vec<_>>::new();
        for part in &self.parts {
            part.recounts
                .suites
                .iter()
                .for_each(|(&cell, suite)| suites.entry(cell).or_default().push((part, suite)));
        }
        suites
    }

    fn same_executables(&self, problems: &mut Problems) {
        let mut first_seen = HashMap::new();
        for part in &self.parts {
            for (what, identity) in part.tools() {
                let (first, known) = *first_seen.entry(what.clone()).or_insert((part, identity));
                problems.require(known == identity, Code::ShardForeign, || {
                    format!("{} has another {what} than {}", part.name(), first.name())
                });
            }
        }
        let identities = self.parts.iter().filter(|part| part.run.complete);
        for (first, part) in identities.clone().zip(identities.skip(1)) {
            problems.require(
                first.run.identity.release_sha256 == part.run.identity.release_sha256,
                Code::ShardForeign,
                || format!("{} tested another release archive than {}", part.name(), first.name()),
            );
        }
    }

    fn slices_fit(&self, slices: &[(&Admitted, &Suite)], problems: &mut Problems) {
        let (first, Suite { inventory, .. }) = slices[0];
        let whole =
            |suite: &Suite| (suite.inventory.listed, suite.inventory.chosen, suite.inventory.chosen_sha256);
        if let Some((part, _)) = slices.iter().find(|(_, suite)| whole(suite) != whole(slices[0].1)) {
            return problems.add(
                Code::ShardForeign,
                format!("{} lists other cases of {} than {}", part.name(), inventory.cell, first.name()),
            );
        }
        let mut names: Vec<_> =
            slices.iter().flat_map(|(_, suite)| &suite.cases).map(|case| case.case.as_str()).collect();
        names.sort();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return problems.add(
                Code::CaseMismatch,
                format!("`{}` of {} is in the slices of two shards", pair[0], inventory.cell),
            );
        }
        let is_all_there = self.missing().is_empty() && self.parts.iter().all(|part| part.run.complete);
        let adds_up = || {
            names.len() as u64 == inventory.chosen
                && digest_of_names(names.iter().copied()) == inventory.chosen_sha256
        };
        problems.require(!is_all_there || adds_up(), Code::CaseMismatch, || {
            format!("the slices of {} do not add up to its inventory", inventory.cell)
        });
    }
}
