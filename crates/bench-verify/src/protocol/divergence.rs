//! Says what was done to samples that do not follow the schedule. They are rejected in any case.

use bench_format::TiVec;
use bench_format::cell::Cell;
use bench_format::ids::CellId;
use bench_format::layout::SAMPLES;
use bench_format::plan::Plan;
use bench_format::run::Sample;
use bench_format::schedule::Turn;
use bench_format::verdict::ProblemCode as Code;

use crate::cell_runs::CellRuns;
use crate::problems::Problems;

/// The first sample that is not the one that was due. The later ones tell what was done to it.
pub(super) struct Divergence {
    code: Code,
    message: String,
    pub due: Option<Turn>,
    start_ns: u64,
    keeps_its_place: bool,
}

/// Stage 2 has shown that it parses.
pub(super) fn cell_of(sample: &Sample) -> Cell {
    serde_json::from_str(sample.cell.get()).unwrap_or_default()
}

impl Divergence {
    pub fn new(
        plan: &Plan,
        cells: &TiVec<CellId, CellRuns>,
        line: u64,
        sample: &Sample,
        due: Option<Turn>,
    ) -> Self {
        let key = cell_of(sample);
        let cell = plan.cells.position(|cell| cell.key == key);
        let keeps_its_place = sample.seq == line - 1;
        let is_repeat = cell.is_some_and(|cell| {
            let earlier = if sample.warmup {
                cells[cell].warmups
            } else {
                cells[cell].samples
            };
            (1..=earlier).contains(&sample.round.into())
        });
        let is_other_kind = |due: Turn| {
            cell == Some(due.cell) && sample.round == due.round && sample.warmup != due.warmup
        };
        let code = match due {
            Some(due) if is_other_kind(due) && keeps_its_place => Code::WarmupRelabelled,
            _ if is_repeat => Code::SampleRepeated,
            None => Code::SampleAdded,
            Some(_) if cell.is_none() => Code::SampleRelabelled,
            Some(_) => Code::SampleMissing,
        };
        let found = format!(
            "{key}, {} {}",
            if sample.warmup { "warm-up" } else { "round" },
            sample.round
        );
        let wanted = due.map_or("no more".into(), |due| due.describe(plan));
        let message =
            format!("{SAMPLES}, line {line} is {found}, and the schedule calls for {wanted}");
        Self {
            code,
            message,
            due,
            start_ns: sample.start_ns,
            keeps_its_place,
        }
    }

    /// The sample that was due has turned up after all, so it is not missing.
    pub fn found_later(&mut self, sample: &Sample) {
        if self.code == Code::SampleMissing {
            let in_time_order = self.keeps_its_place && sample.start_ns > self.start_ns;
            self.code = if in_time_order {
                Code::SampleRelabelled
            } else {
                Code::SampleMoved
            };
        }
    }

    pub fn report(&self, problems: &mut Problems) {
        let cause = match self.code {
            Code::SampleRepeated => "a sample is repeated",
            Code::SampleAdded => "a sample was added",
            Code::SampleMoved => "samples were moved",
            Code::SampleRelabelled => "a sample was relabelled",
            Code::WarmupRelabelled => "a warm-up and a sample are passed off as each other",
            _ => "a sample is missing",
        };
        problems.add(self.code, format!("{}: {cause}", self.message));
    }
}

/// For samples that end after `lines` lines, while `due` is still to run.
pub(super) fn report_early_end(
    plan: &Plan,
    lines: u64,
    last: Option<Turn>,
    due: Turn,
    problems: &mut Problems,
) {
    let is_mid_round =
        last.is_some_and(|last| (last.round, last.warmup) == (due.round, due.warmup));
    let (code, cause) = if is_mid_round {
        (Code::SampleMissing, "a sample is missing")
    } else {
        (Code::RunCut, "the run was cut short")
    };
    let due = due.describe(plan);
    problems.add(
        code,
        format!("{SAMPLES} ends after line {lines}, and the stop rule calls for {due}: {cause}"),
    );
}
