//! The table of a ranking, for each format that people read.

use bench_format::metric::Metric;
use bench_format::text::{counted, grouped};
use bench_format::verdict::{Figure, Ranked, Ranking};

pub fn columns(ranking: &Ranking) -> Vec<String> {
    let against = format!("against the {}", best(&ranking.metric));
    let median = format!("median {}", ranking.metric);
    ["", "command", &median, &against, "peak memory", "runs"]
        .map(Into::into)
        .into()
}

fn best(metric: &Metric) -> &'static str {
    if metric.is_time() {
        "fastest"
    } else {
        "lowest"
    }
}

fn shown(figure: &Option<Figure>) -> &str {
    figure.as_ref().map_or("-", |figure| &figure.display)
}

/// Each under [`columns`], with a line on its spread. Cells that cannot be told apart have `=` before their place.
pub fn rows(ranking: &Ranking) -> impl ExactSizeIterator<Item = (Vec<String>, String)> {
    ranking.places.iter().enumerate().map(|(place, ranked)| {
        let is_tied = ranking.places[place..]
            .iter()
            .take(2)
            .any(|ranked| !ranked.is_told_apart);
        let against = if place == 0 {
            best(&ranking.metric).into()
        } else {
            ratio(ranked)
        };
        let row = vec![
            format!("{}{}", if is_tied { "=" } else { "" }, place + 1),
            ranked.cell.to_string(),
            ranked.median.display.clone(),
            against,
            shown(&ranked.peak_rss).into(),
            grouped(ranked.samples),
        ];
        (row, spread(ranked))
    })
}

fn ratio(ranked: &Ranked) -> String {
    let Some(ratio) = &ranked.ratio else {
        return "-".into();
    };
    let bounds = match (&ranked.interval, &ranked.range) {
        (_, Some([low, high])) if low.exact == high.exact => " in every round".into(),
        (Some([low, high]), _) => format!(" (99% interval: {} to {})", low.display, high.display),
        (None, Some([low, high])) => format!(" (rounds: {} to {})", low.display, high.display),
        (None, None) => String::new(),
    };
    format!("{}×{bounds}", ratio.display)
}

fn spread(ranked: &Ranked) -> String {
    let deviation = ranked
        .deviation
        .as_ref()
        .map_or(String::new(), |deviation| {
            format!(" ± {}", deviation.display)
        });
    format!(
        "mean {}{deviation}, range {} to {}, user {}, system {}",
        ranked.mean.display,
        ranked.min.display,
        ranked.max.display,
        shown(&ranked.user),
        shown(&ranked.system)
    )
}

/// A sentence for each two neighbours whose order the rounds do not show.
pub fn ties(ranking: &Ranking) -> impl Iterator<Item = String> {
    let tied = ranking
        .places
        .windows(2)
        .filter(|pair| !pair[1].is_told_apart);
    tied.map(|pair| {
        let rounds = counted(pair[0].samples.min(pair[1].samples), "round");
        let advice = if pair[1].interval.is_none() && ranking.metric != Metric::Instructions {
            "; that takes 11 at least"
        } else {
            ""
        };
        format!(
            "The typical runs of `{}` and `{}` can't be told apart with 99% confidence in {rounds}{advice}.",
            pair[0].cell, pair[1].cell
        )
    })
}
