//! Right answers ÷ prompts sent; with a baseline, that over the baseline's share.

use bench_data::quiz::Grade;
use bench_format::IndexMap;
use bench_format::number::{Rounding, ratio, significant};
use bench_format::spec::Accuracy;
use bench_format::text::counted;
use bench_format::verdict::Figure;

use super::Case;
use crate::artifacts::Marks;

pub(super) fn judge(mut case: Case, keys: &Accuracy) {
    let marks_of = |cell| case.evidence.recounts.quizzes.get(&cell);
    let (own, baseline) = (marks_of(case.check.cell), case.check.baseline.map(marks_of));
    own.into_iter().for_each(|own| describe(&mut case, own));
    if case.lacks_runs() {
        return case.explain_runs();
    }
    let (Some(own), None | Some(Some(_))) = (own, baseline) else {
        return case.abstain("the run ended before the model had answered", "run again, to the end");
    };
    let (baseline, tasks) = (baseline.flatten(), own.grades.len() as u64);
    let is_unsent = |marks: &Marks| marks.count(&[Grade::FormatUnsupported]) > 0;
    if is_unsent(own) {
        return case.fail(
            "the codec did not give the sample back from text, so no prompt was sent",
            "the runner has said why; the format must be UTF-8, and encode only its input",
        );
    }
    if let Some(other) = [own].into_iter().chain(baseline).find_map(|marks| marks.other_model.as_ref()) {
        return case.abstain(
            format!("the provider says that `{other}` answered, and not the pinned model"),
            "pin the id that its replies give",
        );
    }
    // Both had the same tasks, so the shares' ratio is that of the right answers.
    let right = |marks: &Marks| marks.count(&[Grade::Correct]);
    let below = baseline.map_or(tasks, right);
    baseline.into_iter().for_each(|baseline| {
        let counts = Grade::NAMED.map(|(name, grade)| (format!("baseline_{name}"), baseline.count(&[grade])));
        case.finding.counts.extend(counts.into_iter().filter(|(_, count)| *count > 0));
    });
    let Some(figure) = ratio(right(own), below) else {
        return match baseline {
            Some(_) if tasks > 0 => case.abstain(
                "the baseline has no right answer, so there is no ratio",
                "use a baseline and a model that can do the tasks",
            ),
            _ => case.abstain("the sample allows no task", "use records with more fields"),
        };
    };
    let display = significant(&figure, Rounding::Down);
    case.finding.value = Some(Figure::new(&figure, display.clone()));

    // A prompt that got no answer says nothing of the format: the result must hold either way.
    let own_lost = own.count(&[Grade::ApiError]);
    let their_lost =
        baseline.map_or(0, |marks| marks.count(&[Grade::ApiError, Grade::ContextExceeded, Grade::Truncated]));
    let meets = |above, below| ratio(above, below).is_some_and(|share| share >= keys.at_least.value);
    let is_met = meets(right(own), below + their_lost);
    if is_met && baseline.is_some_and(|baseline| right(baseline) <= baseline.guessable) {
        case.abstain(
            "the baseline did no better than guessing could, so the model shows nothing of either format",
            "use a model that can do the tasks, or a smaller sample",
        )
    } else if is_met {
        case.pass()
    } else if meets(right(own) + own_lost, below) {
        case.abstain(
            format!(
                "{} got no answer, and could change the result",
                counted(own_lost + their_lost, "prompt")
            ),
            "see the replies in the bundle, under artifacts/replies, and run again",
        )
    } else {
        case.fail(
            format!("{display} is not at least {}", keys.at_least),
            "the replies are in the bundle, under artifacts/replies",
        )
    }
}

fn describe(case: &mut Case, marks: &Marks) {
    case.count([("prompts", marks.grades.len() as u64 - marks.count(&[Grade::FormatUnsupported]))]);
    case.count(Grade::NAMED.map(|(name, grade)| (name, marks.count(&[grade]))));
    marks.prompt_tokens.into_iter().for_each(|tokens| case.count([("provider_prompt_tokens", tokens)]));
    let mut kinds = IndexMap::<_, (u64, u64)>::new();
    for (kind, grade) in &marks.grades {
        let (right, all) = kinds.entry(kind).or_default();
        (*right, *all) = (*right + u64::from(*grade == Grade::Correct), *all + 1);
    }
    let kinds: Vec<_> = kinds.iter().map(|(kind, (right, all))| format!("{kind} {right}/{all}")).collect();
    case.finding.details.push(kinds.join(", "));
}
