//! From a spec's text to its plan. The keys as they were typed do not leave this module.

mod answers;
mod axes;
mod benchmarks;
mod build;
mod cells;
mod checks;
mod codec;
mod command;
mod error;
mod gates;
mod harness;
mod parse;
mod phases;
mod projections;
mod rank;
mod raw;
mod raw_subject;
mod rules;
mod shorthand;
mod subjects;
mod suite;
mod warnings;

pub use self::error::SpecError;
pub use self::parse::spec_text;
pub(crate) use self::raw::Spec;
use crate::plan::PlanView;
use crate::run::BenchmarkList;

/// `gates` names those to run; `None` is all of them.
pub fn plan(text: &str, gates: Option<&[String]>) -> Result<PlanView, SpecError> {
    let (spec, gate_keys) = parse::parse(text)?;
    let view = build::plan(spec, gate_keys).and_then(|plan| PlanView::new(plan, gates));
    view.map_err(|fault| SpecError::locate(text, fault))
}

/// The plan `unlisted`, of this text and these gates, with a cell for each benchmark. It stays as it is if some
/// harness has no list.
pub fn with_benchmarks(
    unlisted: PlanView,
    text: &str,
    gates: Option<&[String]>,
    lists: &[BenchmarkList],
) -> Result<PlanView, SpecError> {
    let listed: std::collections::HashSet<_> = lists.iter().map(|list| &list.cell).collect();
    if lists.is_empty()
        || unlisted
            .harnesses()
            .any(|cell| !listed.contains(&unlisted.cells[cell].key))
    {
        return Ok(unlisted);
    }
    let (spec, gate_keys) = parse::parse(text)?;
    let view = build::plan(spec, gate_keys).and_then(|mut plan| {
        benchmarks::add(&mut plan, lists)?;
        rank::check(&plan)?;
        PlanView::new(plan, gates)
    });
    view.map_err(|fault| SpecError::locate(text, fault))
}
