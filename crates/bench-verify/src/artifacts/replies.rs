//! Makes the tasks and their prompts again, and grades the model's raw replies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use bench_data::Document;
use bench_data::quiz::{Grade, Quiz, Reply, Task};
use bench_format::digest::Digest;
use bench_format::layout::{self, RUN};
use bench_format::limits;
use bench_format::spec::{Api, Model};
use bench_format::trial::ReplyLine;
use bench_format::verdict::ProblemCode as Code;

use super::Bundle;
use crate::documents::Schema;
use crate::problems::Problems;

pub(crate) struct Marks {
    /// Each task's kind and grade.
    pub grades: Vec<(&'static str, Grade)>,
    /// The tasks that can be got right without reading the data.
    pub guessable: u64,
    /// By the provider's count, if each answered prompt has one.
    pub prompt_tokens: Option<u64>,
    /// A model that has answered in place of the pinned one.
    pub other_model: Option<String>,
}

impl Marks {
    pub fn count(&self, grades: &[Grade]) -> u64 {
        self.grades.iter().filter(|(_, grade)| grades.contains(grade)).count() as u64
    }
}

/// By cell, for each that has all its replies.
pub(super) fn check(
    bundle: Bundle,
    corpus: &Document,
    cells: impl Iterator<Item = usize>,
    expected: &mut BTreeSet<String>,
    problems: &mut Problems,
) -> BTreeMap<usize, Marks> {
    let (Bundle { plan, run, .. }, mut cells) = (bundle, cells.peekable());
    let model = plan.spec.model.as_ref().filter(|_| cells.peek().is_some());
    let Some((model, Ok(quiz))) =
        model.map(|model| (model, Quiz::new(corpus, model.records, model.tasks, model.seed)))
    else {
        return BTreeMap::new();
    };
    let marks = |cell: usize| {
        let key = &plan.cells[cell].key;
        let records: Vec<_> = run.quizzes.iter().filter(|record| record.cell == *key).collect();
        let [record] = records[..] else {
            problems.require(records.is_empty() && !run.complete, Code::ReplyMismatch, || {
                format!("{RUN} does not have one quiz of {key}")
            });
            return None;
        };
        let Some(digest) = record.data_sha256 else {
            let grades = quiz.tasks.iter().map(|task| (task.kind, Grade::FormatUnsupported)).collect();
            return Some((cell, Marks { grades, guessable: 0, prompt_tokens: None, other_model: None }));
        };
        expected.extend([layout::output(&digest), layout::replies(cell)]);
        Some((cell, grade(bundle, cell, model, &quiz.tasks, digest, problems)?))
    };
    cells.filter_map(marks).collect()
}

fn grade(
    Bundle { sealed, plan, run, .. }: Bundle,
    cell: usize,
    model: &Model,
    tasks: &[Task],
    data: Digest,
    problems: &mut Problems,
) -> Option<Marks> {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::named("reply"));
    let (name, data) = (layout::replies(cell), sealed.read_output(data, problems)?);
    // In JSON, a byte may take six.
    let text = sealed.read_artifact(&name, tasks.len() as u64 * 7 * limits::REPLY_BYTES, problems)?;
    let lines: Vec<ReplyLine> = SCHEMA.parse_lines(&name, &text, problems)?;
    let data = String::from_utf8_lossy(&data);
    let is_asked = |(task, line): (&Task, &ReplyLine)| {
        Digest::of(task.prompt(plan.format_name(cell), &data).as_bytes()) == line.prompt_sha256
    };
    let is_whole = lines.len() == tasks.len();
    let fits =
        (is_whole || (lines.len() < tasks.len() && !run.complete)) && tasks.iter().zip(&lines).all(is_asked);
    problems.require(fits, Code::ReplyMismatch, || {
        format!("{name} does not answer the prompts that the spec calls for, each once")
    });
    let replies: Vec<_> = lines
        .iter()
        .map(|line| match (model.api, line.status) {
            (Some(Api::Openai), Some(status)) => Reply::of_chat_completions(status, &line.body),
            (Some(Api::Anthropic), Some(status)) => Reply::of_messages(status, &line.body),
            (None, Some(0)) if line.body.len() as u64 >= limits::REPLY_BYTES => {
                Reply::without_provider(Err(Grade::Truncated))
            }
            (None, Some(0)) => Reply::without_provider(Ok(line.body.to_string())),
            _ => Reply::without_provider(Err(Grade::ApiError)),
        })
        .collect();
    let answered = || {
        replies
            .iter()
            .filter(|reply| model.api.is_some() && matches!(reply.text, Ok(_) | Err(Grade::Truncated)))
    };
    let grade = |(task, reply): (&Task, &Reply)| {
        (task.kind, reply.text.as_ref().map_or_else(|grade| *grade, |text| task.answer.grade(text)))
    };
    is_whole.then(|| Marks {
        grades: tasks.iter().zip(&replies).map(grade).collect(),
        guessable: tasks.iter().filter(|task| task.is_guessable()).count() as u64,
        prompt_tokens: answered()
            .try_fold(0_u64, |sum, reply| sum.checked_add(reply.prompt_tokens?))
            .filter(|&sum| sum > 0),
        other_model: answered()
            .map(|reply| reply.model.as_deref().unwrap_or("no name"))
            .find(|&name| name != model.id)
            .map(Into::into),
    })
}
