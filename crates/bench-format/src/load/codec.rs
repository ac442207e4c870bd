//! A codec's keys, the level that its round trip must reach, and the model that reads its format.

use std::collections::BTreeMap;

use super::command::pin;
use super::raw::{self, Spec};
use super::raw_subject::Subject;
use crate::cell::CORPUS;
use crate::fault::{Fault, require, require_name};
use crate::gate::{CodecRule, GateKind, Level};
use crate::ids::CodecId;
use crate::limits;
use crate::placeholder::{INPUT, OUTPUT};
use crate::plan::codec::model::{Model, Provider};
use crate::plan::codec::{Codec, Engine, Per, Programs};
use crate::plan::{CommandLine, Plan, Test};

pub(super) fn codec(spec: &Spec, name: &str, keys: &Subject) -> Result<Codec, Fault> {
    require(
        !spec.corpus.is_empty(),
        &[],
        "a codec needs a [corpus.NAME]",
    )?;
    require(
        keys.folder.is_none(),
        &["folder"],
        "a codec runs in the spec's folder",
    )?;
    require(
        keys.stdin.is_none(),
        &["stdin"],
        "a codec's input is its corpus",
    )?;
    require(
        keys.storage.is_none(),
        &["storage"],
        "a codec's storage is its store",
    )?;
    let expect = &keys.expect;
    let expects_streams = expect.stdout_bytes.is_some()
        || expect.stdout_sha256.is_some()
        || expect.stdin_consumed.is_some();
    let expects_answer = expect.rows.is_some() || expect.same_as.is_some();
    require(
        !expects_streams && !expects_answer,
        &["expect"],
        "a codec's input and output are checked by its round trip",
    )?;

    let engine = match (&keys.encode, &keys.decode) {
        (Some(encode), Some(decode)) => Engine::Programs(programs(keys, encode, decode)?),
        _ => {
            require(
                keys.sha256.is_none(),
                &["sha256"],
                "a built-in has no executable to pin",
            )?;
            require(
                keys.iterations.is_none(),
                &["iterations"],
                "the log store has none",
            )?;
            Engine::LogStore
        }
    };
    Ok(Codec {
        engine,
        label: keys.label.as_deref().unwrap_or(name).into(),
    })
}

fn programs(keys: &Subject, encode: &CommandLine, decode: &CommandLine) -> Result<Programs, Fault> {
    let per = keys.per.unwrap_or(Per::File);
    for (key, line) in [("encode", encode), ("decode", decode)] {
        let has_paths = line.mentions(INPUT) && line.mentions(OUTPUT);
        require(
            has_paths || per == Per::File,
            &[key],
            "with `per = \"folder\"` it needs `{input}` and `{output}`",
        )?;
    }
    Ok(Programs {
        encode: encode.clone(),
        decode: decode.clone(),
        per,
        pin: pin(keys, encode)?,
        iterations: keys.iterations,
        is_builtin: keys.was_builtin,
    })
}

pub(super) fn model(
    keys: Option<&raw::Model>,
    mut gates: impl Iterator<Item = GateKind>,
) -> Result<Option<Model>, Fault> {
    let keys = match (keys, gates.position(|kind| kind == GateKind::Accuracy)) {
        (Some(keys), Some(_)) => keys,
        (None, None) => return Ok(None),
        (Some(_), None) => return Err(Fault::at(&["model"], "no `accuracy` gate asks this model")),
        (None, Some(gate)) => {
            return Err(Fault::at(
                &["gate", &gate.to_string()],
                "this gate needs a [model] to ask",
            ));
        }
    };
    let rule = |holds, key, message: &str| require(holds, &["model", key], message);
    require_name(&keys.id, &["model", "id"])?;
    rule(
        !keys.id.ends_with("latest"),
        "id",
        "this name moves from model to model; give the dated one",
    )?;
    let provider = match (&keys.command, keys.api) {
        (Some(command), None) => {
            rule(!command.is_empty(), "command", "this command is empty")?;
            rule(keys.url.is_none(), "url", "`url` is for an `api`")?;
            Provider::Command(command.clone())
        }
        (None, Some(api)) => Provider::Api {
            api,
            url: keys.url.clone(),
        },
        _ => {
            return Err(Fault::at(
                &["model"],
                "a model has either a `command` or an `api`",
            ));
        }
    };
    let model = Model {
        id: keys.id.clone(),
        provider,
        max_tokens: keys.max_tokens.unwrap_or(256),
        records: keys.records.unwrap_or(50),
        tasks: keys.tasks.unwrap_or(3),
        seed: keys.seed.unwrap_or(1),
    };
    rule(model.max_tokens > 0, "max_tokens", "it must be above zero")?;
    let most = limits::SAMPLE_RECORDS;
    rule(
        (2..=most).contains(&model.records),
        "records",
        &format!("it is 2 to {most}"),
    )?;
    rule(
        (1..=limits::TASKS).contains(&model.tasks),
        "tasks",
        &format!("it is 1 to {}", limits::TASKS),
    )?;
    Ok(Some(model))
}

/// What the gates ask of one codec's round trip.
#[derive(Default)]
struct Demand {
    /// Whether the gate counts, and its level: an advisory gate must not fail the others, so it sets
    /// the level only where it is alone.
    highest: Option<(bool, Level)>,
    reads_data: bool,
}

/// From all the spec's gates, so that `--gates` cannot change what a round trip must reach.
pub(super) fn bind_levels(plan: &mut Plan) -> Result<(), Fault> {
    let mut demands = BTreeMap::<CodecId, Demand>::new();
    for check in &plan.all_checks {
        let Test::Codec {
            rule,
            codec,
            baseline,
        } = &check.test
        else {
            continue;
        };
        for codec in [*codec].into_iter().chain(*baseline) {
            let demand = demands.entry(codec).or_default();
            if let CodecRule::Reconstruction(level) = **rule {
                demand.highest = demand
                    .highest
                    .max(Some((!plan.gates[check.gate].advisory, level)));
                demand.reads_data |= level != Level::Byte;
            }
            demand.reads_data |= matches!(**rule, CodecRule::Accuracy { .. });
        }
    }
    for (id, cells) in plan.codecs.iter_mut_enumerated() {
        let demand = demands.remove(&id).unwrap_or_default();
        let (name, corpus) = (
            &plan.subjects[plan.cells[cells.encode].subject].name,
            &plan.corpora[cells.corpus],
        );
        if demand.reads_data {
            require(
                !cells.codec.is_log_store(),
                &["subject", name],
                "the log store has no level but `byte`, and no accuracy",
            )?;
            let message = format!(
                "the admitter must read the data of `{name}`, so this corpus needs `retain = true`"
            );
            require(corpus.retain, &[CORPUS, &corpus.name], message)?;
        }
        let is_builtin_format = cells
            .codec
            .programs()
            .is_some_and(|programs| programs.is_builtin);
        if demand.reads_data || (is_builtin_format && corpus.retain) {
            // A built-in writes JSON in its own spelling.
            let default = if is_builtin_format {
                Level::Exact
            } else {
                Level::Byte
            };
            cells.level = Some(demand.highest.map_or(default, |(_, level)| level));
        }
    }
    Ok(())
}
