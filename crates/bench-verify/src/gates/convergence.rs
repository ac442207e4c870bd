//! C2: by the mark, each service has met most of the templates that it ever will.

use bench_format::number::{Exact, Rounding, exact, fixed, ratio, significant};
use bench_format::run::{LogCounts, ServiceCounts};
use bench_format::spec::Convergence;
use bench_format::text::{counted, grouped};
use bench_format::verdict::{Basis, ConvergenceDetail, Figure, Judgement, ServiceFinding};

use super::Case;

const CURVE_POINTS: u64 = 1024;
const PLATEAU_POINTS: usize = 64;
/// Services that get a line of their own in the text; the JSON has all.
const SERVICES_SHOWN: usize = 8;

pub(super) fn judge(mut case: Case, keys: &Convergence) {
    // Text in templates, and no template, is a store that does not report them.
    let has_births = |log: &&LogCounts| {
        log.hit_ceiling
            || !log.births.is_empty()
            || log.services.iter().all(|service| service.text_bytes == service.verbatim_bytes)
    };
    let Some(log) = case.store().and_then(|store| store.log.as_ref()).filter(has_births) else {
        return case.abstain(
            "the store reported no template births",
            "have `encode` write {\"template_born\": RECORD} for each to the file that BENCH_REPORT names",
        );
    };
    if case.is_rebuilt() {
        case.finding.basis = Basis::Recomputed;
    }
    case.count([("records", log.total(ServiceCounts::records)), ("templates", log.births.len() as u64)]);
    let services: Vec<_> = log.services.iter().map(|service| judge_service(service, keys)).collect();
    let judged = || services.iter().filter(|service| service.result.is_some());
    case.finding.value = judged().filter_map(|service| service.value.clone()).min_by_key(Figure::value);
    case.finding.details = details(log, &services, keys);
    let worst = judged().rev().max_by_key(|service| service.result).map(|service| {
        (
            service.result,
            format!("service {}: {}", service.name, service.reason.as_deref().unwrap_or_default()),
        )
    });
    case.finding.convergence = Some(diagnose(log, keys.by_line, services));

    let growing = "the log keeps bringing new templates, or the miner does not see which words vary";
    match worst {
        _ if log.hit_ceiling => {
            case.fail("the miner hit its ceiling on templates, and kept later records verbatim", growing)
        }
        None => case.abstain(
            format!("no service has {}", counted(keys.by_line, "record")),
            "use a longer log, or fix a lower `by_line` in the spec",
        ),
        Some((Some(Judgement::Pass), _)) => case.pass(),
        Some((Some(Judgement::Fail), reason)) => case.fail(reason, growing),
        Some((_, reason)) => case
            .abstain(reason, "a flat count shows nothing here; use a longer log, with less of it verbatim"),
    }
}

fn born_by(births: &[u64], record: u64) -> u64 {
    births.partition_point(|&birth| birth <= record) as u64
}

fn figure(share: &Exact) -> Figure {
    Figure::new(share, significant(share, Rounding::Down))
}

fn judge_service(service: &ServiceCounts, keys: &Convergence) -> ServiceFinding {
    let (records, templates) = (service.records(), service.births.len() as u64);
    let mut finding = ServiceFinding {
        name: service.name.clone(),
        result: None,
        reason: None,
        value: None,
        records,
        templates,
        templates_at_mark: None,
    };
    if service.folded || records < keys.by_line {
        finding.reason = Some(
            if service.folded {
                "it stands for the services past the limit"
            } else {
                "it ends before the mark"
            }
            .into(),
        );
        return finding;
    }
    // A service with no template of its own has none left to meet.
    let share_at = |record| ratio(born_by(&service.births, record), templates).unwrap_or_else(|| exact(1));
    let (at_mark, at_quarter) = (share_at(keys.by_line), share_at(records / 4));
    let over_a_fifth = |part: u64, whole: u64| u128::from(part) * 5 > u128::from(whole);
    let (result, reason) = if at_mark < keys.at_least.value {
        (
            Judgement::Fail,
            Some(format!(
                "it had {} of its templates at the mark, not at least {}",
                figure(&at_mark).display,
                keys.at_least
            )),
        )
    } else if over_a_fifth(service.verbatim_bytes, service.text_bytes)
        || over_a_fifth(service.verbatim, service.templated.saturating_add(service.verbatim))
    {
        (Judgement::Abstain, Some("over 20% of its text is kept verbatim".into()))
    } else if at_quarter < keys.at_least.value {
        (
            Judgement::Abstain,
            Some(format!(
                "still growing: at a quarter of its records it had only {} of its templates",
                figure(&at_quarter).display
            )),
        )
    } else {
        (Judgement::Pass, None)
    };
    let templates_at_mark = Some(born_by(&service.births, keys.by_line));
    ServiceFinding {
        result: Some(result),
        reason,
        value: Some(figure(&at_mark)),
        templates_at_mark,
        ..finding
    }
}

fn details(log: &LogCounts, services: &[ServiceFinding], keys: &Convergence) -> Vec<String> {
    let mut judged: Vec<_> =
        services.iter().zip(&log.services).filter(|(service, _)| service.result.is_some()).collect();
    judged.sort_by_key(|(service, _)| std::cmp::Reverse(service.result));
    let line = |(service, counts): &(&ServiceFinding, &ServiceCounts)| {
        let (at_mark, mark) = (grouped(service.templates_at_mark.unwrap_or(0)), grouped(keys.by_line));
        let in_templates =
            counts.template_bytes.and_then(|bytes| ratio(u128::from(bytes) * 100, counts.text_bytes));
        let in_templates = in_templates.map_or(String::new(), |percent| {
            format!("; {}% of its text is in templates", fixed(&percent, 0, Rounding::Down))
        });
        format!(
            "service {}: {at_mark} of {} by record {mark}{in_templates}",
            service.name,
            counted(service.templates, "template")
        )
    };
    let mut lines: Vec<_> = judged.iter().take(SERVICES_SHOWN).map(line).collect();
    if services.len() > lines.len().max(1) {
        lines.push(format!(
            "{} of {} reach the mark",
            grouped(judged.len() as u64),
            counted(services.len() as u64, "service")
        ));
    }
    if let Some(folded) = log.services.iter().find(|service| service.folded) {
        lines.push(format!(
            "too many services: {} are folded into {}, and not judged",
            counted(folded.records(), "record"),
            folded.name
        ));
    }
    lines
}

fn diagnose(log: &LogCounts, by_line: u64, services: Vec<ServiceFinding>) -> ConvergenceDetail {
    let (records, templates) = (log.total(ServiceCounts::records), log.births.len() as u64);
    let cadence = records.div_ceil(CURVE_POINTS).max(1);
    let places = (1..=records.div_ceil(cadence)).map(|point| (point * cadence).min(records));
    let curve: Vec<_> = places.map(|record| [record, born_by(&log.births, record)]).collect();
    let nearest_mark = curve
        .iter()
        .copied()
        .min_by_key(|[record, _]| record.abs_diff(by_line))
        .filter(|_| records >= by_line);
    let plateau = curve.windows(PLATEAU_POINTS).find(|trailing| 100 * trailing[0][1] >= 95 * templates);
    ConvergenceDetail {
        by_line,
        services,
        cadence,
        nearest_mark,
        ratio_near_mark: nearest_mark
            .and_then(|[_, count]| ratio(count, templates))
            .map(|share| figure(&share)),
        plateau_at: plateau.map(|trailing| trailing[PLATEAU_POINTS - 1][0]),
        curve,
    }
}
