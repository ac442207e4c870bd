//! Each counted cell has the instructions of its first sample by function, and they add up to its count.

use std::collections::BTreeMap;

use bench_format::ids::CellId;
use bench_format::metric::Metric;
use bench_format::run::Profile;
use bench_format::verdict::ProblemCode as Code;
use bench_format::{layout, limits};

use crate::inspection::Inspection;
use crate::schema::classify;

pub(crate) fn check_profiles(inspection: &mut Inspection) -> BTreeMap<CellId, Profile> {
    let (bundle, mut profiles) = (inspection.bundle, BTreeMap::new());
    for cell in bundle
        .plan
        .cells_run()
        .filter(|&cell| bundle.plan.reads(cell, &Metric::Instructions))
    {
        let name = layout::profile(cell);
        let first = bundle.cells[cell]
            .series(&Metric::Instructions)
            .map(|series| series.values[0] / 2);
        let Some(count) = first else {
            inspection.allow([name]);
            continue;
        };
        let Some(json) = inspection.read(&name, limits::PROFILE_BYTES) else {
            continue;
        };
        match serde_json::from_slice::<Profile>(&json).map_err(classify) {
            Ok(profile) if profile.total() == count => _ = profiles.insert(cell, profile),
            Ok(_) => inspection.problems.add(
                Code::ArtifactMismatch,
                format!("{name} does not add up to the instructions of the cell's first sample"),
            ),
            Err((code, cause)) => inspection.problems.add(code, format!("{name}: {cause}")),
        }
    }
    profiles
}
