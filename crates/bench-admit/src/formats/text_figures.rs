//! The figures of a run's cells, for a terminal.

use bench_format::metric::Metric;
use bench_format::text::{grouped, printable};
use bench_format::verdict::{
    CellSummary, Evidence, Figure, FormatSummary, Ranking, Status, Verdict,
};

use super::grid::{FEW_SAMPLES, Grid, Shown, gated_metrics, projection_tables, why_no_figure};
use super::{benchmarks, data_formats, ranking};
use crate::output::Table;

pub(super) fn tables(verdict: &Verdict, shown: Shown) -> Vec<String> {
    let Some(evidence) = &verdict.evidence else {
        return Vec::new();
    };
    let mut tables = Vec::from_iter(verdict.ranking.as_ref().map(ranking_table));
    tables.extend(Grid::all(verdict, shown).iter().map(matrix));
    if !evidence.formats.is_empty() {
        tables.push(formats_table(&evidence.formats));
    }
    if tables.is_empty() && !benchmarks::are_judged(verdict) {
        tables.push(cells_table(evidence, gated_metrics(verdict)));
    }
    for (headings, rows) in projection_tables(&verdict.projections) {
        let mut table = Table::default();
        [headings]
            .into_iter()
            .chain(rows)
            .for_each(|row| table.row(None, row));
        tables.push(table.render());
    }
    tables
}

fn with_feet(table: &Table, feet: impl IntoIterator<Item = String>) -> String {
    feet.into_iter()
        .fold(table.render(), |text, foot| text + &printable(&foot) + "\n")
}

fn left_out(rows: usize) -> Option<String> {
    (rows > Grid::MOST_ROWS)
        .then(|| format!("{} more rows are in --format csv", rows - Grid::MOST_ROWS))
}

fn ranking_table(ranking: &Ranking) -> String {
    if ranking.places.is_empty() {
        return String::new();
    }
    let mut table = Table::default();
    table.row(None, ranking::columns(ranking));
    for (row, spread) in ranking::rows(ranking) {
        table.row(None, row);
        table.under(&spread);
    }
    with_feet(&table, ranking::ties(ranking))
}

fn cells_table(evidence: &Evidence, mut gated: Vec<Metric>) -> String {
    gated.retain(|metric| ![Metric::Wall, Metric::Cpu, Metric::PeakRss].contains(metric));
    let mut table = Table::default();
    let headings = [
        "cell",
        "runs",
        "median wall",
        "min",
        "max",
        "median cpu",
        "peak memory",
    ]
    .map(String::from);
    table.row(
        None,
        headings
            .into_iter()
            .chain(gated.iter().map(|metric| format!("median {metric}"))),
    );
    let mut cells: Vec<_> = evidence.cells.iter().collect();
    if cells.len() > Grid::MOST_ROWS {
        cells.sort_by_key(|cell| cell.status == Status::Ok);
    }
    for cell in cells.iter().take(Grid::MOST_ROWS) {
        table.row(None, cell_row(cell, &gated));
    }
    with_feet(&table, left_out(cells.len()))
}

fn cell_row(cell: &CellSummary, gated: &[Metric]) -> Vec<String> {
    let mut row = vec![cell.cell.to_string(), grouped(cell.samples)];
    let Some(wall) = cell.time() else {
        row.push(why_no_figure(cell));
        return row;
    };
    let median = |metric| {
        cell.metrics
            .get(metric)
            .map(|statistics| &statistics.median)
    };
    let memory = cell.metrics.get(&Metric::PeakRss).map(|memory| &memory.max);
    let figures = [
        Some(&wall.median),
        Some(&wall.min),
        Some(&wall.max),
        median(&Metric::Cpu),
        memory,
    ];
    let shown =
        |figure: Option<&Figure>| figure.map_or("-".into(), |figure| figure.display.clone());
    row.extend(
        figures
            .into_iter()
            .chain(gated.iter().map(median))
            .map(shown),
    );
    row
}

fn formats_table(formats: &[FormatSummary]) -> String {
    let mut table = Table::default();
    table.row(None, data_formats::COLUMNS);
    formats
        .iter()
        .for_each(|summary| table.row(None, data_formats::row(summary)));
    with_feet(
        &table,
        data_formats::has_stars(formats).then(|| data_formats::WHOLE_PROCESS.into()),
    )
}

fn matrix(grid: &Grid) -> String {
    let mut table = Table::default();
    table.row(None, grid.headings());
    for (point, cells) in grid.rows.iter().take(Grid::MOST_ROWS) {
        table.row(
            None,
            [point.clone()]
                .into_iter()
                .chain(cells.iter().map(|&cell| grid.entry(cell))),
        );
    }
    let few = grid.has_few_samples().then(|| FEW_SAMPLES.into());
    with_feet(&table, left_out(grid.rows.len()).into_iter().chain(few))
}
