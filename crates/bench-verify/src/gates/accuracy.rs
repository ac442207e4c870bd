//! Right answers ÷ prompts sent; with a baseline, that over the baseline's share.

use bench_data::comprehension::Grade;
use bench_format::IndexMap;
use bench_format::display::{Rounding, significant};
use bench_format::number::{Quantity, ratio};
use bench_format::text::counted;
use bench_format::verdict::Figure;

use super::decision::{Decision, NoPass, Pass, Working, abstain, fail};
use crate::workload::codec::{CodecRecount, Grades, MeasuredCodec};

pub(super) fn judge(
    at_least: &Quantity,
    codec: MeasuredCodec,
    baseline: Option<MeasuredCodec>,
    working: &mut Working,
) -> Decision {
    explain(codec.recount, working);
    let (own, baseline) = (grades_of(codec)?, baseline.map(grades_of).transpose()?);
    if own.count(&[Grade::FormatUnsupported]) > 0 {
        return Err(fail(
            "the codec did not give the sample back from text, so no prompt was sent",
            "the runner has said why; the format must be UTF-8, and encode only its input",
        ));
    }
    if let Some(other) = [own]
        .into_iter()
        .chain(baseline)
        .find_map(|grades| grades.other_model.as_ref())
    {
        let reason = format!("the provider says that `{other}` answered, and not the pinned model");
        return Err(abstain(reason, "pin the id that its replies give"));
    }
    for (name, grade) in Grade::NAMED {
        if let Some(count @ 1..) = baseline.map(|baseline| baseline.count(&[grade])) {
            working.count(format!("baseline_{name}"), count);
        }
    }

    // Both had the same tasks, so the shares' ratio is that of the right answers.
    let (right, tasks) = (own.count(&[Grade::Correct]), own.by_task.len() as u64);
    let below = baseline.map_or(tasks, |baseline| baseline.count(&[Grade::Correct]));
    if tasks == 0 {
        return Err(abstain(
            "the sample allows no task",
            "use records with more fields",
        ));
    }
    let Some(figure) = ratio(right, below) else {
        return Err(abstain(
            "the baseline has no right answer, so there is no ratio",
            "use a baseline and a model that can do the tasks",
        ));
    };
    let display = significant(&figure, Rounding::Down);
    working.figure = Some(Figure::new(&figure, display.clone()));

    // A prompt that got no answer says nothing of the format: the result must hold either way.
    let own_lost = own.count(&[Grade::ApiError]);
    let their_lost = baseline.map_or(0, |grades| {
        grades.count(&[Grade::ApiError, Grade::ContextExceeded, Grade::Truncated])
    });
    let meets = |above, below| ratio(above, below).is_some_and(|share| share >= at_least.value);
    if !meets(right + own_lost, below) {
        return Err(fail(
            format!("{display} is not at least {at_least}"),
            "the replies are in the bundle, under artifacts/replies",
        ));
    }
    if !meets(right, below + their_lost) {
        return Err(abstain(
            format!(
                "{} got no answer, and could change the result",
                counted(own_lost + their_lost, "prompt")
            ),
            "see the replies in the bundle, under artifacts/replies, and run again",
        ));
    }
    if baseline.is_some_and(|baseline| below <= baseline.guessable) {
        return Err(abstain(
            "the baseline did no better than guessing could, so the model shows nothing of either format",
            "use a model that can do the tasks, or a smaller sample",
        ));
    }
    Ok(Pass)
}

fn grades_of(codec: MeasuredCodec<'_>) -> Result<&Grades, NoPass> {
    let grades = codec.recount.grades.as_ref();
    grades.ok_or_else(|| {
        abstain(
            "the run ended before the model had answered",
            "run again, to the end",
        )
    })
}

pub(super) fn explain(recount: &CodecRecount, working: &mut Working) {
    let Some(grades) = &recount.grades else {
        return;
    };
    working.count(
        "prompts",
        grades.by_task.len() as u64 - grades.count(&[Grade::FormatUnsupported]),
    );
    for (name, grade) in Grade::NAMED {
        working.count(name, grades.count(&[grade]));
    }
    if let Some(tokens) = grades.prompt_tokens {
        working.count("provider_prompt_tokens", tokens);
    }
    let mut kinds = IndexMap::<_, (u64, u64)>::new();
    for (kind, grade) in &grades.by_task {
        let (right, all) = kinds.entry(kind).or_default();
        *right += u64::from(*grade == Grade::Correct);
        *all += 1;
    }
    let kinds: Vec<_> = kinds
        .iter()
        .map(|(kind, (right, all))| format!("{kind} {right}/{all}"))
        .collect();
    working.details.push(kinds.join(", "));
}
