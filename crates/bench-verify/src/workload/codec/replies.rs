//! Makes the tasks and their prompts again, and grades the model's raw replies.

use std::sync::LazyLock;

use bench_data::comprehension::{Grade, Reply, Task};
use bench_format::digest::Digest;
use bench_format::layout::{self, RUN};
use bench_format::limits;
use bench_format::plan::codec::CodecCells;
use bench_format::plan::codec::model::{Api, Model, Provider};
use bench_format::run::ReplyLine;
use bench_format::schema::Document;
use bench_format::verdict::ProblemCode as Code;

use super::recount::Grades;
use crate::bundle::Bundle;
use crate::inspection::Inspection;
use crate::schema::Schema;

/// `None` unless the codec has all its replies.
pub(super) fn grade(
    inspection: &mut Inspection,
    cells: &CodecCells,
    model: &Model,
    tasks: &[Task],
) -> Option<Grades> {
    let Bundle { plan, run, .. } = inspection.bundle;
    let key = &plan.cells[cells.encode].key;
    let records: Vec<_> = run
        .comprehension
        .iter()
        .filter(|record| record.cell == *key)
        .collect();
    let [record] = records[..] else {
        if !records.is_empty() || run.complete {
            inspection.problems.add(
                Code::ReplyMismatch,
                format!("{RUN} does not have one set of prompts for {key}"),
            );
        }
        return None;
    };
    let Some(data) = record.data_sha256 else {
        let by_task = tasks
            .iter()
            .map(|task| (task.kind, Grade::FormatUnsupported))
            .collect();
        return Some(Grades {
            by_task,
            ..Grades::default()
        });
    };

    let replies = read(inspection, cells, model, tasks, data)?;
    let by_task = tasks
        .iter()
        .zip(&replies)
        .map(|(task, reply)| match &reply.text {
            Ok(text) => (task.kind, task.answer.grade(text)),
            Err(grade) => (task.kind, *grade),
        });
    let has_provider = matches!(model.provider, Provider::Api { .. });
    let answered = || {
        replies
            .iter()
            .filter(|reply| has_provider && matches!(reply.text, Ok(_) | Err(Grade::Truncated)))
    };
    let prompt_tokens =
        answered().try_fold(0_u64, |sum, reply| sum.checked_add(reply.prompt_tokens?));
    let mut names = answered().map(|reply| reply.model.as_deref().unwrap_or("no name"));
    Some(Grades {
        by_task: by_task.collect(),
        guessable: tasks.iter().filter(|task| task.is_guessable()).count() as u64,
        prompt_tokens: prompt_tokens.filter(|&sum| sum > 0),
        other_model: names.find(|&name| name != model.id).map(Into::into),
    })
}

fn read(
    inspection: &mut Inspection,
    cells: &CodecCells,
    model: &Model,
    tasks: &[Task],
    data: Digest,
) -> Option<Vec<Reply>> {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::of(Document::Reply));
    let name = layout::replies(cells.encode);
    inspection.allow([name.clone()]);
    let data = inspection.read_output(data)?;
    // In JSON, a byte may take six.
    let text = inspection.read(&name, tasks.len() as u64 * 7 * limits::REPLY_BYTES)?;
    let lines: Vec<ReplyLine> = SCHEMA.parse_lines(&name, &text, &mut inspection.problems)?;

    let data = String::from_utf8_lossy(&data);
    let is_asked = |(task, line): (&Task, &ReplyLine)| {
        Digest::of(task.prompt(&cells.codec.label, &data).as_bytes()) == line.prompt_sha256
    };
    let is_whole = lines.len() == tasks.len();
    let was_interrupted = lines.len() < tasks.len() && !inspection.bundle.run.complete;
    if !(is_whole || was_interrupted) || !tasks.iter().zip(&lines).all(is_asked) {
        inspection.problems.add(
            Code::ReplyMismatch,
            format!("{name} does not answer the prompts that the spec calls for, each once"),
        );
    }
    is_whole.then(|| {
        lines
            .iter()
            .map(|line| parse(&model.provider, line))
            .collect()
    })
}

fn parse(provider: &Provider, line: &ReplyLine) -> Reply {
    match (provider, line.status) {
        (
            Provider::Api {
                api: Api::Openai, ..
            },
            Some(status),
        ) => Reply::of_chat_completions(status, &line.body),
        (
            Provider::Api {
                api: Api::Anthropic,
                ..
            },
            Some(status),
        ) => Reply::of_messages(status, &line.body),
        (Provider::Command(_), Some(0)) if line.body.len() as u64 >= limits::REPLY_BYTES => {
            Reply::without_provider(Err(Grade::Truncated))
        }
        (Provider::Command(_), Some(0)) => Reply::without_provider(Ok(line.body.to_string())),
        _ => Reply::without_provider(Err(Grade::ApiError)),
    }
}
