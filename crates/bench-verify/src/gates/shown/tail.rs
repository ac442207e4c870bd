//! How often a subject is far off, and by how much.

use bench_format::interval::Ratios;
use bench_format::number::approximately;
use bench_format::threshold::Bound;

/// As in `in 1 round of 10, by about 3×`.
///
/// Noise puts as many ratios far below their median as far above it. So the rounds that are really off
/// are those by which the bad side of the ratios outnumbers the good side.
pub(super) fn describe(ratios: &Ratios, bound: Bound) -> Option<String> {
    let median = approximately(&ratios.median());
    let direction = if bound == Bound::AtMost { 1.0 } else { -1.0 };
    let sorted = ratios.sorted().iter();
    let mut offsets: Vec<_> = sorted
        .map(|ratio| direction * (approximately(ratio) / median).ln())
        .collect();
    offsets.retain(|offset| offset.is_normal());
    offsets.sort_by(|a, b| b.abs().total_cmp(&a.abs()));
    let mut excess = 0;
    let excesses: Vec<i64> = offsets
        .iter()
        .map(|offset| {
            excess += offset.signum() as i64;
            excess
        })
        .collect();
    let most = excesses.iter().copied().max().filter(|&most| most > 0)?;
    let middle = excesses.iter().position(|&excess| 2 * excess >= most)?;
    let factor = offsets[middle].exp();
    let decimals = match factor {
        2.75.. => 0,
        1.15.. => 1,
        _ => 2,
    };
    let factor = format!("{factor:.decimals$}");
    Some(format!(
        "in {}, by about {}×",
        share(most as f64 / ratios.sorted().len() as f64),
        factor.trim_end_matches(".0")
    ))
}

fn share(share: f64) -> String {
    match (share * 10.0).round() as u64 {
        tenths @ 2.. => format!("{tenths} rounds of 10"),
        _ => {
            let distance = |rounds: &u32| (f64::from(*rounds) * share).ln().abs();
            let round_numbers = [10, 20, 50, 100, 200, 500, 1000].into_iter();
            format!(
                "1 round of {}",
                round_numbers
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                    .unwrap_or(10)
            )
        }
    }
}
