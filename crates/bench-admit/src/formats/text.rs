//! The verdict for a terminal: what it is about, the findings, and the conclusion last.

use bench_format::IndexMap;
use bench_format::text::{counted, printable};
use bench_format::verdict::{FormatSummary, Judgement, Problem, ProblemCode, Verdict};

use super::grid::{FEW_SAMPLES, Grid, Shown, projection_tables};
use super::{data_formats, words};
use crate::output::{Table, coloured};

pub fn render(verdict: &Verdict, shown: Shown) -> String {
    let mut facts = Table::default();
    match &verdict.evidence {
        Some(evidence) => words::facts(&verdict.bundle, evidence)
            .iter()
            .for_each(|(label, value)| facts.row(None, [*label, value])),
        None => facts.row(None, ["bundle", &verdict.bundle]),
    }

    let grid = verdict.evidence.as_ref().and_then(Grid::of);
    let is_many = verdict.findings.len() > 12 && grid.is_some();
    let mut findings = Table::default();
    for problem in &verdict.problems {
        findings.row(None, [&problem.code.to_string(), &problem.message]);
    }
    let formats = verdict
        .evidence
        .as_ref()
        .map_or(&[][..], |evidence| &evidence.formats);
    // The table of formats shows each level and its cause, so many of them are only counted here.
    let (tabled, listed): (Vec<_>, Vec<_>) = verdict.findings.iter().partition(|finding| {
        verdict.findings.len() > 12
            && finding.round_trip.is_some()
            && (finding.advisory || finding.result == Judgement::Pass)
    });
    let mut tallies = IndexMap::<_, (_, u64)>::new();
    tabled.into_iter().for_each(|finding| {
        tallies
            .entry((&finding.gate, finding.result))
            .or_insert((finding, 0))
            .1 += 1
    });
    for (finding, count) in tallies.into_values() {
        let columns = [
            words::gate(finding),
            counted(count, "cell"),
            "-".into(),
            words::threshold(finding),
            finding.basis.to_string(),
        ];
        findings.row(Some(finding.result.into()), columns);
    }
    for finding in listed {
        findings.row(Some(finding.result.into()), words::columns(finding));
        // A grid has the counts of a matrix, which would bury its findings.
        if is_many && finding.result == Judgement::Pass {
            continue;
        }
        let counts = Some(words::counts(finding)).filter(|counts| !counts.is_empty());
        counts
            .iter()
            .chain(&finding.details)
            .for_each(|line| findings.under(line));
        finding
            .reason
            .iter()
            .for_each(|reason| findings.under(&format!("why: {reason}")));
        finding
            .advice
            .iter()
            .for_each(|advice| findings.under(&format!("next: {advice}")));
    }

    let mut remarks = Table::default();
    verdict
        .notes
        .iter()
        .for_each(|note| remarks.row(None, ["note:", note]));
    for reservation in &verdict.reservations {
        remarks.row(None, ["why:", &reservation.reason]);
        remarks.row(None, ["next:", &reservation.advice]);
    }
    // These say for themselves what to do.
    let is_misuse = |problem: &Problem| {
        [
            ProblemCode::NotShards,
            ProblemCode::ShardRepeated,
            ProblemCode::Unsealed,
        ]
        .contains(&problem.code)
    };
    if !verdict.problems.iter().all(is_misuse) {
        remarks.row(
            None,
            [
                "next:",
                "this is not evidence; get an unchanged copy of the bundle, or run the spec again",
            ],
        );
    }

    let conclusion = format!(
        "verdict: {}{}\n",
        coloured(verdict.verdict),
        printable(&words::qualifier(verdict))
    );
    let matrix = grid.map(|grid| matrix(&grid, shown));
    let projections =
        projection_tables(&verdict.projections)
            .into_iter()
            .map(|(headings, rows)| {
                let mut table = Table::default();
                [headings]
                    .into_iter()
                    .chain(rows)
                    .for_each(|row| table.row(None, row));
                table.render()
            });
    let parts = [facts.render()]
        .into_iter()
        .chain(matrix)
        .chain([formats_table(formats)])
        .chain(projections)
        .chain([findings.render(), remarks.render(), conclusion]);
    parts
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

fn formats_table(formats: &[FormatSummary]) -> String {
    let mut table = Table::default();
    formats
        .iter()
        .take(1)
        .for_each(|_| table.row(None, data_formats::COLUMNS));
    formats
        .iter()
        .for_each(|summary| table.row(None, data_formats::row(summary)));
    table.render()
        + &if data_formats::has_stars(formats) {
            format!("{}\n", data_formats::WHOLE_PROCESS)
        } else {
            String::new()
        }
}

fn matrix(grid: &Grid, shown: Shown) -> String {
    let mut table = Table::default();
    table.row(None, [shown.title()].iter().chain(&grid.subjects));
    for (point, cells) in grid.rows.iter().take(Grid::MOST_ROWS) {
        table.row(
            None,
            [point.clone()]
                .into_iter()
                .chain(cells.iter().map(|&cell| shown.entry(cell))),
        );
    }
    let more = grid.rows.len().saturating_sub(Grid::MOST_ROWS);
    let feet = [
        (more > 0).then(|| format!("{more} more rows are in --format csv\n")),
        (grid.has_few_samples() && shown == Shown::Median).then(|| format!("{FEW_SAMPLES}\n")),
    ];
    feet.into_iter()
        .flatten()
        .fold(table.render(), |text, foot| text + &foot)
}
