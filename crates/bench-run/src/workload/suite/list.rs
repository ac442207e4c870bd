//! The cases that each suite lists, and the slice of them that this run is to cover.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use bench_format::ids::SuiteId;
use bench_format::plan::suite::SuiteCell;
use bench_format::run::{Inventory, digest_of_names, weights_of};
use bench_format::{layout, limits};

use crate::base::error::{AtPath, Error, Refusal};
use crate::base::globs;
use crate::bundle::Bundle;
use crate::inputs::weights::Durations;
use crate::measure::hooks::Hooks;
use crate::measure::launch::Launcher;

/// The names of each suite's slice, sorted.
pub type Slices = BTreeMap<SuiteId, Vec<String>>;

pub struct Lister<'a> {
    pub launcher: Launcher<'a>,
    /// From `--cases`.
    pub globs: &'a [String],
    pub durations: Option<&'a Durations>,
}

fn matcher(globs: &[String]) -> impl Fn(&str) -> bool + use<> {
    let (takes_all, set) = (globs.is_empty(), globs::set_of(globs));
    move |name| takes_all || set.is_match(name)
}

impl Lister<'_> {
    /// Runs each `list`, and writes each slice for its subject and into the bundle.
    pub fn list(
        &self,
        hooks: &mut Hooks,
        bundle: &Bundle,
        inventories: &mut Vec<Inventory>,
    ) -> Result<Slices, Error> {
        let (plan, redact, mut slices) =
            (self.launcher.plan, self.launcher.redactor(), Slices::new());
        // Whether each glob of each subject's `select` has matched a case.
        let mut globs = BTreeMap::<_, bool>::new();
        for (id, &SuiteCell { ref suite, cell }) in plan
            .suites
            .iter_enumerated()
            .filter(|(_, suite)| plan.is_run(suite.cell))
        {
            let key = &plan.cells[cell].key;
            let (what, path) = (format!("`list` of {key}"), self.launcher.cases_file(cell));
            hooks.capture(&what, self.launcher.hook(cell, &suite.list), &path)?;
            let mut names = read_names(&path).map_err(|cause| Error::Hook { what, cause })?;
            let listed = names.len() as u64;
            for glob in &suite.select {
                let matches = matcher(std::slice::from_ref(glob));
                *globs
                    .entry((&plan.subject_of(cell).name, glob))
                    .or_default() |= names.iter().any(|name| matches(name));
            }
            let (in_spec, in_flag) = (matcher(&suite.select), matcher(self.globs));
            names.retain(|name| in_spec(name) && in_flag(name));
            if names.is_empty() {
                return Err(Refusal::NoCases(key.to_string()).into());
            }
            // As the bundle has it, and as the subject does.
            let mut names: Vec<_> = names
                .into_iter()
                .map(|name| (redact(&name), name))
                .collect();
            names.sort_unstable();
            let (chosen, chosen_sha256) = (
                names.len() as u64,
                digest_of_names(names.iter().map(|name| name.0.as_str())),
            );
            if let Some(shard) = plan.shard()
                && suite.is_sliced
            {
                let earlier = self
                    .durations
                    .and_then(|durations| durations.cases.get(key));
                let durations: Vec<_> = names
                    .iter()
                    .map(|name| earlier?.get(&name.0).copied())
                    .collect();
                let mut is_ours = shard.deal(&weights_of(&durations)).into_iter();
                names.retain(|_| is_ours.next() == Some(true));
            }
            let (public, mut names): (Vec<_>, Vec<_>) = names.into_iter().unzip();
            names.sort_unstable();
            let lines = |names: &[String]| {
                names
                    .iter()
                    .flat_map(|name| [name, "\n"])
                    .collect::<String>()
            };
            fs::write(&path, lines(&names)).doing("write", &path)?;
            bundle.add(&layout::case_names(cell), |file| {
                file.write_all(lines(&public).as_bytes())
            })?;
            inventories.push(Inventory {
                cell: key.clone(),
                listed,
                chosen,
                chosen_sha256,
                slice: names.len() as u64,
            });
            slices.insert(id, names);
        }
        match globs.into_iter().find(|(_, has_matched)| !has_matched) {
            Some(((subject, glob), _)) => Err(Refusal::IdleGlob {
                subject: subject.clone(),
                glob: glob.clone(),
            }
            .into()),
            None => Ok(slices),
        }
    }
}

/// Sorted.
fn read_names(path: &std::path::Path) -> Result<Vec<String>, String> {
    let too_many = || {
        format!(
            "it printed over {} cases or {} MiB",
            limits::CASES,
            limits::CASE_BYTES >> 20
        )
    };
    if path
        .metadata()
        .is_ok_and(|file| file.len() > limits::CASE_BYTES)
    {
        return Err(too_many());
    }
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let mut names: Vec<String> = lines.take(limits::CASES + 1).map(Into::into).collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        _ if names.is_empty() => {
            Err("it printed no case; it must print one name on each line of stdout".into())
        }
        _ if names.len() > limits::CASES => Err(too_many()),
        Some(pair) => Err(format!(
            "it printed `{}` twice, so their results could not be told apart",
            pair[0]
        )),
        None => Ok(names),
    }
}
