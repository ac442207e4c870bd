//! `bench-admit compare OLD NEW`: figures side by side, where they can honestly be compared.

use std::path::PathBuf;

use bench_format::IndexMap;
use bench_format::cell::{CORPUS, Cell};
use bench_format::display::{Rounding, fixed};
use bench_format::metric::Metric;
use bench_format::number::exact;
use bench_format::run::Host;
use bench_format::verdict::{Conclusion, Evidence, Figure, Verdict};
use clap::Args;
use serde::Serialize;

use crate::admission::Judge;
use crate::conditions::Conditions;
use crate::error::Error;
use crate::formats::{Format, TextOrJson, words};
use crate::output::{self, Table};

#[derive(Args)]
#[command(after_help = "Exit codes: 0 compared, 2 usage, 4 a bundle was rejected.")]
pub struct Compare {
    old: PathBuf,
    new: PathBuf,
    /// Demand a signature by a key in this OpenSSH allowed-signers file
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

#[derive(Serialize)]
struct Row {
    figure: String,
    cell: Cell,
    old: Option<Figure>,
    new: Option<Figure>,
    /// `null` unless both are there and can be compared.
    change_percent: Option<String>,
    not_comparable: Option<&'static str>,
}

#[derive(Serialize)]
struct Comparison<'a> {
    old: &'a str,
    new: &'a str,
    rows: Vec<Row>,
}

/// A figure's name, its cell, and whether it is an absolute timing.
type Key = (String, Cell, bool);

impl Compare {
    pub fn run(self) -> Result<u8, Error> {
        let judge = Judge::new(Conditions {
            allowed_signers: self.allowed_signers,
            ..Conditions::default()
        })?;
        let judged = [judge.judge(&[self.old])?, judge.judge(&[self.new])?];
        let [old, new] = judged.each_ref().map(|judged| &judged.verdict);
        let (Some(old_evidence), Some(new_evidence)) = (&old.evidence, &new.evidence) else {
            let format = if self.format == TextOrJson::Json {
                Format::Json
            } else {
                Format::Text
            };
            format.print(
                &judged[usize::from(old.evidence.is_some())],
                Default::default(),
            )?;
            return Ok(Conclusion::Rejected.exit_code());
        };
        let mut pairs: IndexMap<Key, [Option<Figure>; 2]> = IndexMap::new();
        for (side, verdict) in [old, new].into_iter().enumerate() {
            figures(verdict).for_each(|(key, figure)| pairs.entry(key).or_default()[side] = figure);
        }
        let rows: Vec<_> = pairs
            .into_iter()
            .map(|(key, figures)| row(key, figures, [old_evidence, new_evidence]))
            .collect();
        if self.format == TextOrJson::Json {
            return output::print(&output::json(&Comparison {
                old: &old.bundle,
                new: &new.bundle,
                rows,
            }))
            .map(|()| 0);
        }
        let (mut bundles, mut table) = (Table::default(), Table::default());
        for (label, verdict, evidence) in [("old", old, old_evidence), ("new", new, new_evidence)] {
            let facts = [
                verdict.verdict.to_string(),
                words::commit(evidence.checkout.as_ref()),
                words::host(&evidence.host),
            ];
            bundles.row(
                None,
                [label.to_owned(), verdict.bundle.clone()]
                    .into_iter()
                    .chain(facts),
            );
        }
        table.row(None, ["figure", "cell", "old", "new", "change"]);
        for row in rows {
            let [old, new] =
                [row.old, row.new].map(|figure| figure.map_or("-".into(), |figure| figure.display));
            let change = row
                .not_comparable
                .map(|why| format!("not comparable: {why}"))
                .or(row.change_percent.map(|change| change + "%"));
            table.row(
                None,
                [
                    row.figure,
                    row.cell.to_string(),
                    old,
                    new,
                    change.unwrap_or_default(),
                ],
            );
        }
        output::print_coloured(&format!("{}\n{}", bundles.render(), table.render())).map(|()| 0)
    }
}

fn figures(verdict: &Verdict) -> impl Iterator<Item = (Key, Option<Figure>)> {
    let of_findings = verdict
        .findings
        .iter()
        .filter(|finding| finding.threshold.is_some())
        .flat_map(move |finding| {
            let absolute = finding.baseline.is_none()
                && finding.metric.as_ref().is_some_and(Metric::is_timing);
            // A gate that kept its id may have changed what it measures.
            let name = format!(
                "{} ({})",
                finding.gate,
                finding
                    .metric
                    .iter()
                    .fold(finding.kind.to_string(), |kind, metric| format!(
                        "{kind} of {metric}"
                    ))
            );
            let sizes = finding
                .counts
                .iter()
                .filter(|(name, _)| name.ends_with("_bytes"))
                .map(|(name, &bytes)| {
                    (
                        (name.clone(), finding.cell.clone(), false),
                        Some(Figure::new(
                            &exact(bytes),
                            bench_format::text::grouped(bytes),
                        )),
                    )
                });
            [(
                (name, finding.cell.clone(), absolute),
                finding.value.clone(),
            )]
            .into_iter()
            .chain(sizes)
        });
    let of_cells = verdict
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.cells)
        .flat_map(move |summary| {
            let median =
                move |(metric, statistics): (&Metric, &bench_format::verdict::Statistics)| {
                    (
                        (
                            format!("median {metric}"),
                            summary.cell.clone(),
                            metric.is_timing(),
                        ),
                        Some(statistics.median.clone()),
                    )
                };
            summary.metrics.iter().map(median)
        });
    of_findings.chain(of_cells)
}

fn row(
    (figure, cell, is_timing): Key,
    [old, new]: [Option<Figure>; 2],
    evidence: [&Evidence; 2],
) -> Row {
    // A cell without a corpus of its own may read any of them.
    let [old_pins, new_pins] = evidence.map(|evidence| {
        let read = evidence
            .corpora
            .iter()
            .filter(|corpus| cell.get(CORPUS).is_none_or(|name| name == corpus.name));
        read.map(|corpus| (&corpus.name, corpus.sha256))
            .collect::<std::collections::BTreeSet<_>>()
    });
    let not_comparable = if old.is_none() || new.is_none() {
        None
    } else if old_pins != new_pins {
        Some("different corpus")
    } else {
        (is_timing && !same_hardware(&evidence[0].host, &evidence[1].host))
            .then_some("different hardware")
    };
    let values = old
        .as_ref()
        .and_then(Figure::value)
        .zip(new.as_ref().and_then(Figure::value));
    let change_percent = values
        .filter(|(old, _)| not_comparable.is_none() && *old != exact(0))
        .map(|(old, new)| {
            let (sign, size) = if new < old {
                ("-", &old - &new)
            } else {
                ("+", &new - &old)
            };
            format!(
                "{sign}{}",
                fixed(&(size * exact(100) / old), 1, Rounding::Nearest)
            )
        });
    Row {
        figure,
        cell,
        old,
        new,
        change_percent,
        not_comparable,
    }
}

/// A tag is only a label, so what was detected must agree too.
fn same_hardware(old: &Host, new: &Host) -> bool {
    let [old, new] = [old, new].map(|host| {
        let gibibytes = host
            .usable_memory_bytes
            .map(|bytes| bytes.saturating_add(1 << 29) >> 30);
        (
            &host.hardware_kind,
            &host.architecture,
            &host.cpu_model,
            host.usable_cpus,
            gibibytes,
            &host.virtualisation,
            &host.governor,
        )
    });
    old == new && old.2.is_some()
}
