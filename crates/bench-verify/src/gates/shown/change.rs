//! A ratio as a change, on one line whose numbers agree with each other.

use bench_format::display::{Rounding, decimals_of, fixed, percent_change, ratio_beside};
use bench_format::metric::Metric;
use bench_format::number::{Exact, approximately, exact};
use bench_format::threshold::Threshold;
use bench_format::verdict::{Change, Figure};

use crate::gates::decision::Working;
use crate::series::Series;

pub(super) struct Comparison<'a> {
    pub metric: &'a Metric,
    /// For its unit.
    pub series: &'a Series,
    pub threshold: &'a Threshold,
    pub ratio: Exact,
    pub baseline: Exact,
    /// Follows the change, as in ` on average`.
    pub qualifier: &'a str,
    /// With its confidence.
    pub interval: Option<([Exact; 2], &'a Exact)>,
}

impl Comparison<'_> {
    pub fn show(self, working: &mut Working) {
        let (limit, rounding) = (&self.threshold.value.value, self.threshold.bound.rounding());
        let figure = |ratio, rounding| Figure::new(ratio, ratio_beside(ratio, limit, rounding));
        working.figure = Some(figure(&self.ratio, rounding));
        working.undecided = self
            .interval
            .as_ref()
            .map(|([low, high], _)| [figure(low, Rounding::Down), figure(high, Rounding::Up)]);
        if !self.metric.is_timing() && *self.metric != Metric::Instructions {
            return;
        }
        // One place more than the threshold has as a percentage.
        let decimals = (decimals_of(limit) - 1).max(1);
        let mut display = percent_change(&self.ratio, decimals, rounding) + self.qualifier;
        if let Some(([low, high], confidence)) = &self.interval {
            let level = *confidence * exact(100);
            display += &format!(
                " ({}% interval: {} to {})",
                fixed(&level, decimals_of(&level), Rounding::Down),
                percent_change(low, decimals, Rounding::Down),
                percent_change(high, decimals, Rounding::Up)
            );
        }
        let values = [&self.baseline * &self.ratio, self.baseline];
        let digits = digits_that_agree(&values, decimals);
        let [subject, baseline] =
            values.map(|value| Figure::new(&value, self.series.show(&value, self.metric, digits)));
        working.change = Some(Change {
            display: format!(
                "{display}, {} against {}",
                subject.display, baseline.display
            ),
            subject,
            baseline,
            sees_one_round_in: None,
        });
    }
}

/// The fewest digits at which a reader who divides the two values gets the change that is shown.
fn digits_that_agree(values: &[Exact; 2], decimals: i32) -> u32 {
    const MOST_DIGITS: u32 = 7;
    let [subject, baseline] = values.each_ref().map(approximately);
    let agrees = |digits: &u32| {
        let rounded = |value: f64| {
            let step = 10_f64.powf(value.log10().floor() + 1.0 - f64::from(*digits));
            if value > 0.0 {
                (value / step).round() * step
            } else {
                value
            }
        };
        let allowed = 0.5 * 10_f64.powi(-2 - decimals) * (subject / baseline).max(1.0).powi(2);
        (rounded(subject) / rounded(baseline) - subject / baseline).abs() <= allowed
    };
    (3..MOST_DIGITS).find(agrees).unwrap_or(MOST_DIGITS)
}
