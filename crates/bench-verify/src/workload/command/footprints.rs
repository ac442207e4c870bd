//! A footprint from the end of the run is that of the last cell to write there.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use bench_format::ids::{CellId, SubjectId};
use bench_format::metric::Metric;
use bench_format::run::Halves;

use crate::bundle::Bundle;

/// A sign that two cells have one `storage`. Each starts with the owner of its `{work}`, if it is in one.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Sign {
    At(Option<SubjectId>, PathBuf),
    Within(Option<SubjectId>, PathBuf),
    /// A link, or another spelling, shows only in this.
    Size(Option<SubjectId>, Halves, Option<Halves>),
}

/// The cells whose `storage` another may have written after them.
pub(crate) fn shared_footprints(bundle: &Bundle) -> BTreeSet<CellId> {
    let plan = &bundle.plan;
    if bundle.run.format().sizes_storage_after_each_run {
        return BTreeSet::new();
    }
    let signs: Vec<_> = bundle
        .cells_that_ran()
        .filter_map(|cell| Some((cell, signs(bundle, cell)?)))
        .collect();
    let mut cells_with = HashMap::<_, Vec<_>>::new();
    for (cell, (left, _)) in &signs {
        left.iter()
            .for_each(|sign| cells_with.entry(sign).or_default().push(*cell));
    }
    let may_run_later = |other: CellId, cell: CellId| {
        other != cell
            && (!plan.has_phases() || plan.cells[other].subject >= plan.cells[cell].subject)
    };
    let shared = signs.iter().filter(|(cell, (_, sought))| {
        let mut others = sought
            .iter()
            .filter_map(|sign| cells_with.get(sign))
            .flat_map(|cells| cells.iter().rev());
        others.any(|&other| may_run_later(other, *cell))
    });
    shared.map(|(cell, _)| *cell).collect()
}

/// The signs that the cell leaves, and those of others that would concern it.
fn signs(bundle: &Bundle, cell: CellId) -> Option<(Vec<Sign>, Vec<Sign>)> {
    let plan = &bundle.plan;
    let name = plan.storage_name(cell, &bundle.run.params)?;
    let owner = (name.contains("{work}") && !plan.has_phases()).then_some(plan.cells[cell].subject);
    let path: PathBuf = Path::new(&name)
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    let size_of = |metric| {
        bundle.cells[cell]
            .series(&metric)
            .and_then(|series| series.first)
    };
    let size = size_of(Metric::StoredBytes)
        .map(|bytes| Sign::Size(owner, bytes, size_of(Metric::GzipBytes)));

    let (mut left, mut sought) = (Vec::from_iter(size.clone()), Vec::from_iter(size));
    for folder in path.ancestors() {
        left.push(Sign::Within(owner, folder.into()));
        sought.push(Sign::At(owner, folder.into()));
    }
    left.push(Sign::At(owner, path.clone()));
    sought.push(Sign::Within(owner, path));
    Some((left, sought))
}
