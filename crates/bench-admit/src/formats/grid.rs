//! A matrix as a grid: a column for each subject, and a row for each point on the other axes.

use super::benchmarks;
use bench_format::IndexMap;

use bench_format::cell::{BENCHMARK, CORPUS, Cell, OPERATION, SHARD, SUBJECT};
use bench_format::metric::Metric;
use bench_format::verdict::{CellSummary, Evidence, Figure, Outlook, Projected, Status, Verdict};
use clap::ValueEnum;

/// The foot of a grid in which some entry has a star.
pub const FEW_SAMPLES: &str = "* a median of fewer than three samples";

/// Which of a cell's runs a grid shows.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Shown {
    #[default]
    Median,
    /// The very first run, even if it is a warm-up
    First,
    Last,
}

#[derive(Clone)]
pub struct Grid<'v> {
    metric: Metric,
    shown: Shown,
    pub subjects: Vec<&'v str>,
    /// Those with a cell that is not `ok` come first if there are many, so that no cut loses one.
    pub rows: Vec<(String, Vec<Option<&'v CellSummary>>)>,
}

/// In the order of the gates.
pub fn gated_metrics(verdict: &Verdict) -> Vec<Metric> {
    let metrics = verdict
        .findings
        .iter()
        .filter_map(|finding| Some((finding.metric.as_ref()?, ())));
    metrics
        .collect::<IndexMap<_, _>>()
        .into_keys()
        .cloned()
        .collect()
}

impl<'v> Grid<'v> {
    /// A wider matrix reads better as a list.
    const MOST_SUBJECTS: usize = 16;
    pub const MOST_ROWS: usize = 100;

    /// One for each metric that is gated, and one of wall times if some cell has none of those.
    /// There is none unless the spec has a matrix.
    pub fn all(verdict: &'v Verdict, shown: Shown) -> Vec<Self> {
        let Some(evidence) = &verdict.evidence else {
            return Vec::new();
        };
        // Their findings are a table already.
        if benchmarks::are_judged(verdict)
            && evidence
                .cells
                .iter()
                .all(|cell| cell.cell.get(BENCHMARK).is_some())
        {
            return Vec::new();
        }
        let mut metrics = gated_metrics(verdict);
        let is_left_out = |cell: &CellSummary| {
            !cell.metrics.is_empty()
                && !metrics
                    .iter()
                    .any(|metric| cell.metrics.contains_key(metric))
        };
        if metrics.is_empty() || evidence.cells.iter().any(is_left_out) {
            metrics.insert(
                0,
                if evidence.benchmarks.is_empty() {
                    Metric::Wall
                } else {
                    Metric::Time
                },
            );
        }
        let Some(grid) = Self::of(evidence, shown) else {
            return Vec::new();
        };
        metrics
            .into_iter()
            .map(|metric| Self {
                metric,
                ..grid.clone()
            })
            .collect()
    }

    fn of(evidence: &'v Evidence, shown: Shown) -> Option<Self> {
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
        Some(Self {
            metric: Metric::Wall,
            shown,
            subjects,
            rows,
        })
    }

    pub fn has_few_samples(&self) -> bool {
        let mut cells = self.rows.iter().flat_map(|(_, cells)| cells).flatten();
        cells.any(|cell| self.is_of_few(cell))
    }

    fn is_of_few(&self, cell: &CellSummary) -> bool {
        cell.few_samples && self.shown == Shown::Median && !self.metric.is_exact_size()
    }

    pub fn headings(&self) -> Vec<String> {
        let title = match self.shown {
            Shown::Median => format!("median {}", self.metric),
            Shown::First => format!("first run, {}", self.metric),
            Shown::Last => format!("last run, {}", self.metric),
        };
        [title]
            .into_iter()
            .chain(self.subjects.iter().map(|&subject| subject.into()))
            .collect()
    }

    pub fn figure<'c>(&self, cell: &'c CellSummary) -> Option<&'c Figure> {
        let statistics = cell.metrics.get(&self.metric)?;
        match self.shown {
            Shown::Median => Some(&statistics.median),
            Shown::First => statistics.first.as_ref(),
            Shown::Last => Some(&statistics.last),
        }
    }

    /// The figure or, for a cell that has none, why.
    pub fn entry(&self, cell: Option<&CellSummary>) -> String {
        match cell.map(|cell| (cell, self.figure(cell))) {
            None => "-".into(),
            Some((cell, Some(figure))) if self.is_of_few(cell) => format!("{}*", figure.display),
            Some((_, Some(figure))) => figure.display.clone(),
            Some((cell, None)) => why_no_figure(cell),
        }
    }
}

pub fn why_no_figure(cell: &CellSummary) -> String {
    match cell.status {
        Status::Ok => "no figure".into(),
        status => status.to_string(),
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
