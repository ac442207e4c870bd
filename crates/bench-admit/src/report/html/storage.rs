//! How each `storage` grew, from before the first run to after the last.

use bench_format::IndexMap;
use bench_format::metric::Metric;
use bench_format::run::Halves;
use bench_format::text::{grouped, printable, some_of};
use bench_verify::Admitted;
use maud::html;

use super::figures::{Figures, by_round, figure, plot};

#[derive(Default)]
struct Growth<'a> {
    /// Of each metric, from before the first run.
    values: [Vec<Halves>; 2],
    /// Each subject, and its first run.
    starts: IndexMap<&'a str, usize>,
}

const METRICS: [Metric; 2] = [Metric::PhysicalBytes, Metric::FileCount];

pub(super) fn growth(admitted: &Admitted) -> Figures<'_> {
    let (plan, run) = (admitted.plan(), admitted.run());
    if run.storage_before.is_empty() {
        return Vec::new();
    }
    // Phases share their folders; other subjects each have their own `{work}`.
    let owner = |subject| (!plan.has_phases()).then_some(subject);
    let mut folders = IndexMap::<_, Growth>::new();
    for before in &run.storage_before {
        let values = [before.physical_bytes, before.file_count]
            .map(|value| vec![2 * Halves::from(value.unwrap_or(0))]);
        folders.insert(
            (owner(before.subject.as_str()), before.name.clone()),
            Growth {
                values,
                ..Growth::default()
            },
        );
    }
    let read = admitted.each_sample(|cell, sample| {
        let subject = plan.subject_of(cell).name.as_str();
        let growth = plan
            .storage_name(cell, &run.params)
            .and_then(|name| folders.get_mut(&(owner(subject), name)));
        if let Some(growth) = growth.filter(|_| sample.physical_bytes.is_some()) {
            growth
                .starts
                .entry(subject)
                .or_insert(growth.values[0].len());
            growth
                .values
                .iter_mut()
                .zip(&METRICS)
                .for_each(|(values, metric)| values.extend(sample.metric(metric)));
        }
    });
    let mut figures = Figures::new();
    for ((_, name), Growth { values, starts }) in folders.into_iter().filter(|_| read.is_ok()) {
        let starts: Vec<_> = starts
            .iter()
            .map(|(subject, &run)| format!("{subject} from run {}", grouped(run as u64)))
            .collect();
        for (values, metric) in values.into_iter().zip(METRICS) {
            let caption = html! { b { (metric) } " of " (printable(&name)) br; "Run 0 is before the first; " (printable(&some_of(&starts, 8))) "." };
            figures.push(Box::new(move || {
                let (mut chart, mut trace) = (plot("run", metric.unit()), by_round(&values, 2));
                trace.points.iter_mut().for_each(|point| point.0 -= 1.0);
                trace.spreads.iter_mut().for_each(|spread| spread.0 -= 1.0);
                chart.traces.push(trace);
                figure(caption, chart.draw(&format!("{metric} after each run")))
            }));
        }
    }
    figures
}
