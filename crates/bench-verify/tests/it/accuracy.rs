//! `accuracy`, on replies that the test writes.

use bench_data::Document;
use bench_data::comprehension::{Answer, Task, TaskSet};
use bench_format::digest::Digest;
use bench_format::layout;
use serde_json::{Value, json};

use crate::codecs::{CODEC, retained};
use crate::simulation::{DATA, steady};
use crate::support::{Bundle, gate};

fn tasks() -> Vec<Task> {
    TaskSet::new(&Document::parse(DATA.as_bytes()).unwrap(), 50, 1, 1)
        .unwrap()
        .tasks
}

fn right_answer(task: &Task) -> String {
    match &task.answer {
        Answer::One(value) => value.to_string(),
        Answer::About(number) => number.to_string(),
        Answer::InAnyOrder(values) | Answer::InOrder(values) => format!(
            "[{}]",
            values
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(",")
        ),
    }
}

/// Each format's replies are spelt one letter a task: right, wrong, an error, or from another model.
pub fn asked(keys: &str, replies: &[&str]) -> Bundle {
    let baseline = if replies.len() > 1 {
        "subject.b = { encode = ['e'], decode = ['d'] }\n"
    } else {
        ""
    };
    let mut bundle = steady(&format!(
        "model = {{ id = 'm', api = 'openai', tasks = 1 }}\n{}{baseline}{}",
        retained(CODEC),
        gate("accuracy", keys)
    ));
    let digest = Digest::of(DATA.as_bytes());
    bundle
        .artifacts
        .insert(layout::output(&digest), DATA.into());
    let mut records = Vec::new();
    for (place, (subject, letters)) in ["a", "b"].into_iter().zip(replies).enumerate() {
        assert_eq!(letters.len(), tasks().len());
        let line = |(task, letter): (&Task, char)| {
            let content = if letter == 'w' {
                "\"no\"".into()
            } else {
                right_answer(task)
            };
            let body = json!({ "model": if letter == 'o' { "other" } else { "m" }, "choices": [{ "message": { "content": content } }] });
            let prompt = Digest::of(task.prompt(subject, DATA).as_bytes());
            format!(
                "{}\n",
                json!({ "prompt_sha256": prompt, "status": if letter == 'e' { 500 } else { 200 }, "body": body.to_string() })
            )
        };
        let lines: String = tasks().iter().zip(letters.chars()).map(line).collect();
        bundle
            .artifacts
            .insert(layout::replies((2 * place).into()), lines.into());
        records.push(json!({ "cell": bundle.run["stores"][place]["cell"], "data_sha256": digest }));
    }
    bundle.with_run(json!({ "quizzes": Value::Array(records) }))
}

#[test]
fn the_share_of_right_answers_must_hold_whatever_the_lost_ones_were() {
    let half = |letters| asked("at_least = 0.5", &[letters]);
    half("rrrwww").passes();
    half("rrreee").passes();
    half("rrwwww").fails("0.333 is not at least 0.5");
    half("rrewww").abstains("1 prompt got no answer");
    half("reewww").abstains("2 prompts got no answer");
    half("rewwww").fails("not at least");
    half("rrrrro").abstains("`other` answered");
}

#[test]
fn a_baseline_must_have_answered_and_beaten_guessing() {
    let against = |own, baseline| asked("baseline = 'b'\nat_least = 1", &[own, baseline]);
    assert_eq!(tasks().iter().filter(|task| task.is_guessable()).count(), 2);
    against("rrrwww", "rrrwww").passes();
    against("rrrwww", "rrrrww").fails("0.750");
    against("rrrrww", "rrreww").passes();
    against("rrrwww", "rrreww").abstains("1 prompt got no answer");
    against("rrrrrr", "rrwwww").abstains("no better than guessing");
    against("rrrrrr", "wwwwww").abstains("no right answer");
    against("rrrrrr", "rrrrro").abstains("`other` answered");
}

#[test]
fn no_prompts_and_no_replies_are_no_pass() {
    let mut bundle = asked("at_least = 0.5", &["rrrrrr"]);
    bundle
        .artifacts
        .retain(|name, _| !name.contains("replies") && !name.contains("outputs"));
    bundle
        .with(|bundle| bundle.run["quizzes"][0]["data_sha256"] = json!(null))
        .fails("no prompt was sent");
    bundle
        .with_run(json!({ "quizzes": [], "complete": false }))
        .abstains("before the model had answered");
}
