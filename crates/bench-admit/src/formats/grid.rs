//! A matrix as a grid: a column for each subject, and a row for each point on the other axes.

use bench_format::IndexMap;
use bench_format::cell::{CORPUS, Cell, OPERATION, SHARD, SUBJECT};
use bench_format::metric::Metric;
use bench_format::verdict::{CellSummary, Evidence, Figure, Outlook, Projected, Status};
use clap::ValueEnum;

/// The foot of a grid in which some entry has a star.
pub const FEW_SAMPLES: &str = "* a median of fewer than three samples";

/// Which wall time a grid shows.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Shown {
    #[default]
    Median,
    /// The very first run, even if it is a warm-up
    First,
    Last,
}

pub struct Grid<'v> {
    pub subjects: Vec<&'v str>,
    /// Those with a cell that is not `ok` come first if there are many, so that no cut loses one.
    pub rows: Vec<(String, Vec<Option<&'v CellSummary>>)>,
}

impl<'v> Grid<'v> {
    /// A wider matrix reads better as a list.
    const MOST_SUBJECTS: usize = 16;
    pub const MOST_ROWS: usize = 100;

    /// `None` unless the spec has a matrix.
    pub fn of(evidence: &'v Evidence) -> Option<Self> {
        let mut subjects: Vec<_> = evidence
            .cells
            .iter()
            .filter_map(|cell| cell.cell.get(SUBJECT))
            .collect();
        subjects.dedup();
        let is_crossed = |cell: &CellSummary| {
            cell.cell.0.keys().any(|axis| {
                ![SUBJECT, CORPUS, OPERATION].contains(&axis.as_str())
                    && (axis != SHARD || cell.shard.is_none())
            })
        };
        if subjects.len() > Self::MOST_SUBJECTS || !evidence.cells.iter().any(is_crossed) {
            return None;
        }
        let mut rows = IndexMap::<Cell, Vec<_>>::new();
        for cell in &evidence.cells {
            let column = subjects
                .iter()
                .position(|&subject| cell.cell.get(SUBJECT) == Some(subject))?;
            rows.entry(cell.cell.without(SUBJECT))
                .or_insert_with(|| vec![None; subjects.len()])[column] = Some(cell);
        }
        let mut rows: Vec<_> = rows
            .into_iter()
            .map(|(key, cells)| (key.to_string(), cells))
            .collect();
        if rows.len() > Self::MOST_ROWS {
            rows.sort_by_key(|(_, cells)| {
                cells.iter().flatten().all(|cell| cell.status == Status::Ok)
            });
        }
        Some(Self { subjects, rows })
    }

    pub fn has_few_samples(&self) -> bool {
        self.rows
            .iter()
            .flat_map(|(_, cells)| cells)
            .flatten()
            .any(|cell| cell.few_samples)
    }
}

impl Shown {
    pub fn title(self) -> &'static str {
        match self {
            Self::Median => "median wall",
            Self::First => "first run",
            Self::Last => "last run",
        }
    }

    pub fn figure(self, cell: &CellSummary) -> Option<&Figure> {
        let wall = cell.metrics.get(&Metric::Wall)?;
        match self {
            Self::Median => Some(&wall.median),
            Self::First => wall.first.as_ref(),
            Self::Last => Some(&wall.last),
        }
    }

    /// The time or, for a cell that has none, why.
    pub fn entry(self, cell: Option<&CellSummary>) -> String {
        match cell.map(|cell| (cell, self.figure(cell))) {
            None => "-".into(),
            Some((cell, Some(figure))) => {
                figure.display.clone()
                    + if cell.few_samples && self == Self::Median {
                        "*"
                    } else {
                        ""
                    }
            }
            Some((cell, None)) if cell.status == Status::Ok => "no figure".into(),
            Some((cell, None)) => cell.status.to_string(),
        }
    }
}

/// For each projection its headings, and a row for each cell. They never share a table with measurements.
pub fn projection_tables(all: &[Projected]) -> Vec<(Vec<String>, Vec<Vec<String>>)> {
    let table = |projected: &[Projected]| {
        let cells = || projected.chunk_by(|a, b| a.cell == b.cell);
        let sizes = cells()
            .take(1)
            .flatten()
            .map(|point| format!("at {}", point.size));
        let row = |points: &[Projected]| {
            let times = points.iter().map(|point| match point.outlook {
                Outlook::Practical => point.display.clone(),
                outlook => format!("{} ({outlook})", point.display),
            });
            [points[0].cell.to_string(), points[0].law.to_string()]
                .into_iter()
                .chain(times)
                .collect()
        };
        (
            [
                format!("projection {}", projected[0].projection),
                "law".into(),
            ]
            .into_iter()
            .chain(sizes)
            .collect(),
            cells().map(row).collect(),
        )
    };
    all.chunk_by(|a, b| a.projection == b.projection)
        .map(table)
        .collect()
}
