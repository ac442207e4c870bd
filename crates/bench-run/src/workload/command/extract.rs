//! `extract`: a metric from what a command prints.

use bench_format::plan::Plan;
use bench_format::plan::command::Command;
use bench_format::unit::Unit;
use bench_harness::Metrics;
use regex::{Match, Regex, RegexBuilder};

use crate::base::error::Refusal;

pub(super) struct Extractor {
    name: String,
    regex: Regex,
    unit: Option<String>,
}

/// Refuses a regex that no run could use.
pub fn check_regexes(plan: &Plan) -> Result<(), Refusal> {
    for subject in &plan.subjects {
        if let Some(command) = subject.workload.command() {
            Extractor::all(command).map_err(|cause| Refusal::Extract {
                subject: subject.name.clone(),
                cause,
            })?;
        }
    }
    Ok(())
}

impl Extractor {
    pub fn all(command: &Command) -> Result<Vec<Self>, String> {
        let mut all = Vec::new();
        for (name, keys) in &command.extract {
            let regex = RegexBuilder::new(&keys.regex)
                .multi_line(true)
                .crlf(true)
                .build();
            let regex = regex.map_err(|error| format!("`extract.{name}`: {error}"))?;
            let names_unit = regex.capture_names().any(|group| group == Some("unit"));
            match (regex.captures_len() - 1, &keys.unit) {
                (1, _) if !names_unit => {}
                (2, None) => {}
                _ => {
                    return Err(format!(
                        "`extract.{name}` needs one group for the number, and a second for the unit unless `unit` gives that; write any other as (?:…)"
                    ));
                }
            }
            all.push(Self {
                name: name.clone(),
                regex,
                unit: keys.unit.clone(),
            });
        }
        Ok(all)
    }

    /// `outputs` are stdout and stderr.
    pub fn take(&self, outputs: [&str; 2], metrics: &mut Metrics) -> Result<(), String> {
        let mut add = || {
            let mut matches = outputs.into_iter().flat_map(|text| {
                self.regex
                    .captures_iter(text)
                    .map(move |groups| (text, groups))
            });
            let (text, groups) = matches
                .next()
                .ok_or("its regex matches nothing that the run printed")?;
            if matches.next().is_some() {
                return Err("its regex matches more than once".into());
            }
            let is_unit_first = self.regex.capture_names().nth(1) == Some(Some("unit"))
                || self.regex.capture_names().nth(2) == Some(Some("value"));
            let [number, unit] =
                if is_unit_first { [2, 1] } else { [1, 2] }.map(|place| groups.get(place));
            let number = number.ok_or("its regex matched without a number")?;
            let unit = unit
                .map(|unit| unit.as_str())
                .or(self.unit.as_deref())
                .unwrap_or_default();
            require_whole_figure(text, groups.get_match(), number, unit)?;
            if metrics.values.contains_key(&self.name) {
                return Err("the run also gave this metric on the report channel".into());
            }
            metrics.add(&self.name, number.as_str(), unit)
        };
        add().map_err(|cause: String| format!("`extract.{}`: {cause}", self.name))
    }
}

/// A regex that was written for `950us` takes `1` from `1,024`, and `1.2` from `1.2ms`.
fn require_whole_figure(
    text: &str,
    matched: Match,
    number: Match,
    unit: &str,
) -> Result<(), String> {
    let (before, after) = (&text[..number.start()], &text[number.end()..]);
    let is_digit = |c: char| c.is_ascii_digit();
    let goes_on = after
        .strip_prefix(['.', ',', '_', '\''])
        .unwrap_or(after)
        .starts_with(is_digit)
        || after
            .strip_prefix(['e', 'E'])
            .is_some_and(|rest| rest.trim_start_matches(['+', '-']).starts_with(is_digit));
    let began_earlier = before
        .strip_suffix(['.', ',', '_', '\''])
        .unwrap_or(before)
        .ends_with(is_digit)
        || before
            .strip_suffix('-')
            .is_some_and(|rest| rest.is_empty() || rest.ends_with([' ', '\t', '\n', '=', ':']));
    // Fields of CSV have commas too, and no one writes groups of other than three digits.
    let is_field = |digits: &str| {
        digits.chars().take_while(char::is_ascii_digit).count() != 3
            || number.as_str().contains('.')
    };
    let ends_field = after.strip_prefix(',').is_some_and(is_field)
        && (before.ends_with(',') || number.as_str().contains('.'));
    // A comma that the regex does not spell may be a decimal one, as in `12,5`.
    let starts_field = matched.start() < number.start()
        && before.ends_with(',')
        && number
            .as_str()
            .split('.')
            .next()
            .is_some_and(|whole| whole.len() != 3);
    if (goes_on && !ends_field) || (began_earlier && !starts_field) {
        return Err(format!(
            "`{}` is only a part of the number that the run printed",
            number.as_str()
        ));
    }

    let word = after.strip_prefix(' ').unwrap_or(after);
    let word = word
        .split(|c: char| !c.is_alphabetic() && c != '/')
        .next()
        .unwrap_or_default();
    let is_other_unit = match (
        Unit::parse(word).filter(|_| !word.is_empty()),
        Unit::parse(unit),
    ) {
        (Some(printed), Some(taken)) => printed != taken,
        _ => ["k", "K", "M", "G"].contains(&word) && !unit.starts_with(word),
    };
    if is_other_unit {
        return Err(format!(
            "the run printed `{} {word}`, and that is not the unit given; capture the unit in a second group",
            number.as_str()
        ));
    }
    Ok(())
}
