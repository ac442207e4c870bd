//! When a ranking has had enough rounds. It decides no verdict.

use crate::ids::CellId;
use crate::metric::Metric;
use crate::number::{Exact, fraction};
use crate::run::Halves;
use crate::sign_test::SignTest;

/// The rounds that a ranking has in any case.
pub const LEAST_ROUNDS: u32 = 3;
const TIME_FOR_A_CELL_NS: u64 = 3_000_000_000;

/// The chance that one pair is put in the wrong order.
pub fn risk() -> Exact {
    fraction(1, 100)
}

pub(crate) struct Ranking {
    pub metric: Metric,
    /// In rising order, each with its value in the present round. Cells that failed are left out.
    cells: Vec<(CellId, Option<Halves>)>,
    /// For each cell, how often it was no higher than each earlier one.
    wins: Vec<Vec<SignTest>>,
    time_ns: u64,
}

impl Ranking {
    pub fn new(metric: Metric, cells: impl Iterator<Item = CellId>) -> Self {
        let cells: Vec<_> = cells.map(|cell| (cell, None)).collect();
        Self {
            metric,
            wins: (0..cells.len())
                .map(|earlier| vec![SignTest::default(); earlier])
                .collect(),
            time_ns: TIME_FOR_A_CELL_NS * cells.len() as u64,
            cells,
        }
    }

    /// `None` takes the cell out of the ranking.
    pub fn observe(&mut self, cell: CellId, value: Option<Halves>) {
        let Ok(place) = self.cells.binary_search_by_key(&cell, |(cell, _)| *cell) else {
            return;
        };
        if value.is_some() {
            self.cells[place].1 = value;
            return;
        }
        self.cells.remove(place);
        self.wins.remove(place);
        for later in &mut self.wins[place..] {
            later.remove(place);
        }
    }

    /// Ends a round, and says whether another is needed.
    pub fn end_round(&mut self, elapsed_ns: u64) -> bool {
        let values: Vec<_> = self
            .cells
            .iter_mut()
            .map(|(_, value)| value.take())
            .collect();
        let (risk, mut is_settled) = (risk(), true);
        for (own, wins) in values.iter().zip(&mut self.wins) {
            for (other, test) in values.iter().zip(wins) {
                if let (Some(own), Some(other)) = (own, other) {
                    test.add(own <= other);
                }
                is_settled = is_settled && (test.shows_met(&risk) || test.shows_missed(&risk));
            }
        }
        // A lone command has no order to settle, and gets its time.
        let is_alone = self.cells.len() == 1 && self.time_ns == TIME_FOR_A_CELL_NS;
        (is_alone || !is_settled) && elapsed_ns < self.time_ns
    }
}
