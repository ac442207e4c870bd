//! The `accuracy` gate, against a mock of each provider on this machine's loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bench_data::comprehension::{Answer, TaskSet};
use bench_data::{Dataset, Document, Framing, Json};
use serde_json::{Value, json};

use crate::support::{Finished, Sandbox, assert_has, finding, finish, gate};

const KEY: &str = "sk-made-up-for-this-test";

struct Request {
    head: String,
    body: Value,
    at: Instant,
}

struct Mock {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// `reply` gets the request's number and its prompt, and gives the status line's end and the body.
fn mock(reply: impl Fn(usize, &str) -> (String, Value) + Send + 'static) -> Mock {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mock = Mock {
        url: format!("http://{}", listener.local_addr().unwrap()),
        requests: Arc::default(),
    };
    let requests = Arc::clone(&mock.requests);
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().enumerate() {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length = head
                .lines()
                .find_map(|line| line.strip_prefix("content-length: "))
                .unwrap_or("0");
            let body: Value =
                serde_json::from_reader(stream.by_ref().take(length.parse().unwrap()))
                    .unwrap_or_default();
            let (status, answer) = reply(
                number,
                body["messages"][0]["content"].as_str().unwrap_or_default(),
            );
            requests.lock().unwrap().push(Request {
                head,
                body,
                at: Instant::now(),
            });
            let answer = answer.to_string();
            write!(
                stream.get_mut(),
                "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{answer}",
                answer.len()
            )
            .ok();
        }
    });
    mock
}

fn answered(api: &str, text: &str, is_cut: bool) -> (String, Value) {
    let body = match api {
        "openai" => json!({
            "object": "chat.completion", "model": "m-1", "usage": { "prompt_tokens": 100, "completion_tokens": 2 },
            "choices": [{ "index": 0, "message": { "role": "assistant", "content": text }, "finish_reason": if is_cut { "length" } else { "stop" } }],
        }),
        _ => json!({
            "type": "message", "role": "assistant", "model": "m-1", "usage": { "input_tokens": 100, "output_tokens": 2 },
            "content": [{ "type": "text", "text": text }], "stop_reason": if is_cut { "max_tokens" } else { "end_turn" },
        }),
    };
    ("200 OK".into(), body)
}

fn refused(status: &str, kind: &str, message: &str) -> (String, Value) {
    (
        status.into(),
        json!({ "type": "error", "error": { "type": kind, "code": kind, "message": message } }),
    )
}

/// The right reply to a prompt of [`asking`].
fn right(prompt: &str) -> String {
    let mut bytes = Vec::new();
    Framing::Array
        .write(
            Dataset::named("nested-orders").unwrap().records(1, 20),
            &mut bytes,
        )
        .unwrap();
    let tasks = TaskSet::new(&Document::parse(&bytes).unwrap(), 50, 1, 1)
        .unwrap()
        .tasks;
    match tasks
        .into_iter()
        .find(|task| prompt.contains(&task.question))
        .unwrap()
        .answer
    {
        Answer::One(value) => value.to_string(),
        Answer::About(value) => value.to_string(),
        Answer::InOrder(values) | Answer::InAnyOrder(values) => Json::List(values).to_string(),
    }
}

/// Seven tasks on `subject`.
fn asking(model: &str, subject: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(&format!(
        "corpus.d = {{ generate.dataset = 'nested-orders', retain = true }}\n[model]\nid = 'm-1'\ntasks = 1\n{model}\n\
         [subject.json]\nbuiltin = 'json'\nsetup = 'env'\n[subject.other]\n{subject}\n{}",
        gate("accuracy", "other", keys)
    ));
    sandbox.runner(&["pin", "spec.toml"]).exits(0);
    sandbox
}

fn at(api: &str, mock: &Mock, keys: &str) -> Sandbox {
    asking(
        &format!("api = '{api}'\nurl = '{}/v1'", mock.url),
        "builtin = 'jsonl'",
        keys,
    )
}

fn send(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Finished {
    let mut command = sandbox.run_command(&["--confirm-spend"]);
    for name in [
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
    ] {
        command.env_remove(name);
    }
    finish(command.envs(variables.iter().copied()))
}

#[test]
fn each_kind_of_reply_is_counted_apart_and_the_key_is_kept_out() {
    for (api, name, request_line, too_long) in [
        (
            "openai",
            "OPENAI",
            "POST /v1/chat/completions ",
            ("context_length_exceeded", "too many"),
        ),
        (
            "anthropic",
            "ANTHROPIC",
            "POST /v1/messages ",
            (
                "invalid_request_error",
                "prompt is too long: 9 tokens > 8 maximum",
            ),
        ),
    ] {
        let mock = mock(move |number, prompt| match number {
            0 => answered(api, &format!("```json\n{}\n```", right(prompt)), false),
            1 => answered(api, "[-1]", false),
            2 => answered(api, "about so many", false),
            3 => answered(api, &right(prompt), true),
            4 => refused(
                "429 Too Many Requests\r\nretry-after: 1",
                "rate_limit_error",
                "slow down",
            ),
            5 => refused("400 Bad Request", too_long.0, too_long.1),
            _ => refused(
                "401 Unauthorized",
                "authentication_error",
                &format!("{KEY} is wrong"),
            ),
        });
        let sandbox = at(api, &mock, "at_least = 0.5");
        sandbox
            .run(&[])
            .exits(2)
            .says("7 prompts for m-1")
            .says("in the largest")
            .says("--confirm-spend");
        assert!(mock.requests.lock().unwrap().is_empty());

        let finished = send(
            &sandbox,
            &[
                (&format!("{name}_API_KEY"), KEY),
                (&format!("{name}_BASE_URL"), &mock.url),
            ],
        )
        .exits(0);
        assert_eq!(
            finding(&sandbox.verdict(&finished.bundle(), "fail"), "accuracy")["counts"],
            json!({ "prompts": 7, "correct": 1, "wrong": 1, "malformed": 1, "truncated": 1, "context_exceeded": 1, "api_error": 2, "format_unsupported": 0, "provider_prompt_tokens": 400 })
        );
        let requests = mock.requests.lock().unwrap();
        let Request { head, body, .. } = &requests[0];
        assert!(
            requests.len() == 7 && head.starts_with(request_line) && head.contains(KEY),
            "{head}"
        );
        assert_eq!(
            json!([body["model"], body["temperature"], body["max_tokens"]]),
            json!(["m-1", 0, 256])
        );
        assert!(requests[5].at - requests[4].at >= Duration::from_secs(1));
        assert!(!finished.stderr.contains(KEY));
        sandbox.shell(&format!(
            "grep -rq _BASE_URL evidence && ! grep -r {KEY} evidence"
        ));
    }
}

#[test]
fn a_key_goes_only_where_the_user_has_said() {
    let elsewhere = mock(|_, _| answered("openai", "1", false));
    let location = format!(
        "307 Temporary Redirect\r\nlocation: {}/v1/chat/completions",
        elsewhere.url
    );
    let mock = mock(move |_, _| refused(&location, "moved", ""));
    let sandbox = at("openai", &mock, "at_least = 0.5");
    let got_key = || {
        mock.requests
            .lock()
            .unwrap()
            .drain(..)
            .any(|request| request.head.contains(KEY))
    };
    send(&sandbox, &[("OPENAI_API_KEY", KEY)])
        .exits(0)
        .says("is not sent to");
    send(
        &sandbox,
        &[("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &elsewhere.url)],
    )
    .exits(0);
    // A file that came with the spec.
    sandbox.write(".env", format!("OPENAI_BASE_URL={}\n", mock.url));
    send(&sandbox, &[("OPENAI_API_KEY", KEY)]).exits(0);
    sandbox.write(
        ".env",
        format!(
            "OPENAI_BASE_URL={}\nOPENAI_API_KEY=$ANTHROPIC_API_KEY\n",
            mock.url
        ),
    );
    send(&sandbox, &[("ANTHROPIC_API_KEY", KEY)])
        .exits(2)
        .says("without a `$`");
    assert!(!got_key());

    sandbox.write(
        ".env",
        format!(
            "\u{feff}OTHER=a b\r\nexport OPENAI_BASE_URL={}\r\nOPENAI_API_KEY=\"{KEY}\"\r\n",
            mock.url
        ),
    );
    sandbox.shell("git init -q");
    send(&sandbox, &[])
        .exits(2)
        .says("git does not ignore .env");
    sandbox.write(".gitignore", ".env\n");
    send(&sandbox, &[]).exits(0);
    assert!(got_key() && elsewhere.requests.lock().unwrap().is_empty());
}

#[test]
fn prompts_differ_only_in_the_format_and_edited_replies_are_rejected() {
    let mock = mock(|_, prompt| answered("openai", &right(prompt), false));
    let sandbox = at("openai", &mock, "baseline = 'json'\nat_least = 1");
    let bundle = send(&sandbox, &[]).exits(0).bundle();
    assert_eq!(
        finding(&sandbox.verdict(&bundle, "pass"), "accuracy")["value"]["exact"],
        "1/1"
    );
    let without_data = |request: &Request| {
        let (before, rest) = request.body["messages"][0]["content"]
            .as_str()
            .unwrap()
            .split_once("<data>")
            .unwrap();
        before.replace("JSON Lines", "JSON") + rest.split_once("</data>").unwrap().1
    };
    let prompts: Vec<_> = mock
        .requests
        .lock()
        .unwrap()
        .iter()
        .map(without_data)
        .collect();
    assert_eq!(prompts[..7], prompts[7..]);

    let replies = "artifacts/replies/2.jsonl";
    let lines: Vec<_> = bundle
        .text(replies)
        .split_inclusive('\n')
        .map(String::from)
        .collect();
    for edited in [
        lines[..6].concat(),
        lines[0].repeat(7),
        bundle.text("artifacts/replies/0.jsonl"),
    ] {
        sandbox.rejects(
            &sandbox.forge(&bundle, |copy| copy.write(replies, edited)),
            "reply-mismatch",
            &[],
        );
    }
    let renamed = sandbox.forge(&bundle, |copy| copy.replace(replies, "m-1", "m-2"));
    assert_has(&sandbox.verdict(&renamed, "abstain"), "`m-2` answered");
}

#[test]
fn a_baseline_that_lost_prompts_gives_no_pass() {
    let mock = mock(|number, prompt| match number {
        0 => refused("500 Internal Server Error", "api_error", ""),
        1 => answered("openai", "", true),
        2 => (
            "200 OK".into(),
            json!({ "choices": [{ "message": { "content": "" }, "finish_reason": "content_filter" }] }),
        ),
        7..10 => answered("openai", "{}", false),
        _ => answered("openai", &right(prompt), false),
    });
    let sandbox = at("openai", &mock, "baseline = 'json'\nat_least = 1");
    assert_has(
        &sandbox.verdict(&send(&sandbox, &[]).exits(0).bundle(), "abstain"),
        "3 prompts got no answer",
    );
}

#[test]
fn a_command_can_be_the_model_and_a_binary_format_gets_no_prompt() {
    let model = "command = 'cat >> prompts; echo null'";
    let sandbox = asking(
        model,
        "prepare = 'touch ready'\nencode = 'rm ready && cat'\ndecode = ['cat']\nlabel = 'Mine'",
        "at_least = 0.14",
    );
    assert_eq!(
        finding(
            &sandbox.verdict(&send(&sandbox, &[]).exits(0).bundle(), "pass"),
            "accuracy"
        )["value"]["exact"],
        "1/7"
    );
    assert_eq!(
        sandbox
            .read("prompts")
            .matches("in the format Mine.")
            .count(),
        7
    );
    let sandbox = asking(
        model,
        "encode = ['base64']\ndecode = ['base64', '-d']",
        "baseline = 'json'\nat_least = 1",
    );
    assert_has(
        &sandbox.verdict(&send(&sandbox, &[]).exits(0).bundle(), "abstain"),
        "no better than guessing",
    );
    let other_data = asking(
        &format!("{model}\nrecords = 5"),
        "encode = ['cat', '{corpus}']\ndecode = ['cat']",
        "at_least = 0.14",
    );
    other_data.verdict(
        &send(&other_data, &[])
            .exits(0)
            .says("gets no prompt, for its sample: $[")
            .bundle(),
        "fail",
    );
    let sandbox = asking(
        model,
        "encode = ['gzip', '-n']\ndecode = ['gzip', '-d']",
        "at_least = 0.14",
    );
    let verdict = sandbox.verdict(&send(&sandbox, &[]).exits(0).bundle(), "fail");
    assert_eq!(
        finding(&verdict, "accuracy")["counts"]["format_unsupported"],
        7
    );
    assert!(!sandbox.path("prompts").exists());
}
