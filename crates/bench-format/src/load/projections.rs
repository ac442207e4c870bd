//! What each projection must hold to.

use crate::fault::{Fault, require, require_name};
use crate::limits;
use crate::number::exact;
use crate::plan::{Law, Plan};

pub(super) fn check(plan: &Plan) -> Result<(), Fault> {
    let mut work = 0_usize;
    for (index, projection) in plan.projections.iter().enumerate() {
        let (index, from) = (index.to_string(), &projection.from);
        let path = |key| ["projection", &index, key];
        require_name(&projection.id, &path("id"))?;
        require(
            from.value >= exact(2),
            &path("from"),
            "the measured size is at least 2",
        )?;
        let larger = !projection.to.is_empty()
            && projection
                .to
                .iter()
                .all(|size| size.unit == from.unit && size.value >= from.value);
        require(
            larger,
            &path("to"),
            "give sizes that are no smaller than `from`, and of the same kind",
        )?;
        require(
            !projection.laws.is_empty(),
            &path("laws"),
            "a projection needs a law",
        )?;
        work += plan.cells.len() * (projection.to.len() + projection.laws.len());
        require(
            work <= 4 * limits::CHECKS,
            &path(""),
            "there are too many cells, laws and sizes to project",
        )?;
        for (place, keys) in projection.laws.iter().enumerate() {
            let path = ["projection", &index, "laws", &place.to_string()];
            let (has_k, is_parallel) = (
                matches!(keys.law, Law::IndexRange | Law::IndexLookups),
                keys.law == Law::Parallel,
            );
            require(
                if has_k {
                    keys.k > Some(0)
                } else {
                    keys.k.is_none() && !keys.k_grows
                },
                &path,
                "a law has a `k`, from 1, if and only if it names one",
            )?;
            let machine = [keys.cores, keys.partitions].iter().all(|count| {
                if is_parallel {
                    *count > Some(0)
                } else {
                    count.is_none()
                }
            });
            require(
                machine,
                &path,
                "a law has `cores` and `partitions`, from 1, if and only if it names them",
            )?;
            require(
                plan.cells.iter().any(|cell| cell.key.matches(&keys.only)),
                &path,
                "no cell has these values",
            )?;
        }
    }
    Ok(())
}
