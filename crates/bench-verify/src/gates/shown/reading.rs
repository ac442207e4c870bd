//! The figure of a gate on one statistic.

use bench_format::display::{of_metric, with_symbol};
use bench_format::gate::{OneStatistic, Statistic};
use bench_format::metric::Metric;
use bench_format::number::Exact;
use bench_format::verdict::Figure;

use super::change::Comparison;
use crate::evidence::Measured;
use crate::gates::decision::Working;

/// One statistic of the subject, and of the baseline if there is one.
pub(in crate::gates) struct Reading {
    pub statistic: Statistic,
    pub own: Exact,
    pub baseline: Option<Exact>,
    /// What is held to the threshold.
    pub value: Exact,
}

impl Reading {
    /// Returns the figure as it is shown.
    pub fn show(&self, rule: &OneStatistic, sides: &[Measured], working: &mut Working) -> String {
        let OneStatistic {
            metric, threshold, ..
        } = rule;
        let series = sides[0].runs().series(metric).expect("it has been read");
        let shown = |value| match metric {
            Metric::Instructions => of_metric(value, metric, 0),
            _ => with_symbol(value, series.symbol(metric), 3, threshold.bound.rounding()),
        };
        let mut detail = format!("{} {metric}", self.statistic);
        if let Some(baseline) = &self.baseline {
            let comparison = Comparison {
                metric,
                series,
                threshold,
                ratio: self.value.clone(),
                baseline: baseline.clone(),
                qualifier: "",
                interval: None,
            };
            comparison.show(working);
            if working.change.is_none() {
                detail += &format!(": {} against {}", shown(&self.own), shown(baseline));
            }
        } else {
            working.figure = Some(Figure::new(&self.own, shown(&self.own)));
        }
        working.details.push(detail);
        let has_few = sides.iter().any(|side| side.runs().samples < 3);
        if self.statistic == Statistic::Median && !metric.is_exact_size() && has_few {
            working
                .details
                .push("this is a median of fewer than three samples".into());
        }
        for side in sides {
            if metric.is_of_storage() && side.runs().circumstances.only_old_files {
                working.details.push(format!(
                    "no hook or run wrote the `storage` of {}",
                    side.key()
                ));
            }
        }
        working
            .figure
            .as_ref()
            .map(|figure| figure.display.clone())
            .unwrap_or_default()
    }
}
