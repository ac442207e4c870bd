//! Stage 2: `run.json` and `spec.toml` are of a known version, and valid.

use std::sync::LazyLock;

use bench_format::digest::Digest;
use bench_format::layout::{RUN, SPEC};
use bench_format::plan::Plan;
use bench_format::run::Run;
use bench_format::spec::Spec;
use bench_format::verdict::ProblemCode as Code;
use bench_format::{FORMAT_VERSION, schema};
use jsonschema::Validator;
use jsonschema::json::JsonText;
use serde::Deserialize;

use crate::problems::Problems;
use crate::seal::Sealed;

pub(crate) struct Documents {
    pub spec_sha256: Digest,
    pub plan: Plan,
    pub run: Run,
}

/// A schema that is built into the admitter.
pub(crate) struct Schema(Validator<JsonText>);

impl Schema {
    pub fn named(name: &str) -> Self {
        let schema = schema::for_validator(name).expect("a known schema");
        Self(
            jsonschema::options_for::<JsonText>()
                .should_validate_formats(false)
                .build(&schema)
                .expect("a generated schema is valid"),
        )
    }

    /// The types catch repeated keys and bound the nesting; the schema catches the other spellings
    /// that serde would let through, such as an array for an object.
    pub fn parse<'a, T: Deserialize<'a>>(&self, json: &'a [u8]) -> Result<T, (Code, String)> {
        let value = serde_json::from_slice(json).map_err(classify)?;
        let document = JsonText::parse(json).map_err(classify)?;
        if self.0.is_valid(document.root()) {
            return Ok(value);
        }
        let cause = self
            .0
            .validate(document.root())
            .err()
            .map(|error| format!("{}: {}", error.instance_path(), error.masked()));
        Err((Code::SchemaViolation, cause.unwrap_or_default()))
    }

    /// A document on each line of the file `name`.
    pub fn parse_lines<'a, T: Deserialize<'a>>(
        &self,
        name: &str,
        text: &'a [u8],
        problems: &mut Problems,
    ) -> Option<Vec<T>> {
        let parse = |(line, number)| {
            self.parse(line)
                .map_err(|(code, cause)| problems.add(code, format!("{name}, line {number}: {cause}")))
                .ok()
        };
        text.split_inclusive(|&byte| byte == b'\n').zip(1..).map(parse).collect()
    }
}

pub(crate) fn classify(error: serde_json::Error) -> (Code, String) {
    let message = error.to_string();
    let code = if !error.is_data() {
        Code::InvalidJson
    } else if message.starts_with("unknown field") {
        Code::UnknownField
    } else if message.starts_with("duplicate field") {
        Code::RepeatedKey
    } else {
        Code::SchemaViolation
    };
    // The list of all fields would bury the cause.
    (
        code,
        message
            .split_once(", expected one of")
            .map_or(&*message, |(cause, _)| cause)
            .replace("duplicate field", "repeated key"),
    )
}

pub(crate) fn read(
    sealed: &Sealed,
    demanded_spec: Option<&[u8]>,
    problems: &mut Problems,
) -> Option<Documents> {
    let run = read_run(&sealed.read(RUN, problems)?, problems);
    if problems.has(Code::FutureVersion) {
        return None;
    }
    let spec = sealed.read(SPEC, problems)?;
    if let Some(demanded) = demanded_spec.filter(|&demanded| demanded != spec) {
        problems.add(Code::SpecMismatch, difference(&spec, demanded, run.as_ref()));
    }
    let gates = run.as_ref().and_then(|run| run.gates.as_deref());
    let plan = Spec::text(&spec).and_then(|text| Plan::load(text, gates)).map_err(|error| {
        let line = error.line.map_or(String::new(), |(number, _)| format!(", line {number}"));
        problems.add(Code::SpecInvalid, format!("{SPEC}{line}: {}", error.message));
    });
    let (mut plan, run) = (plan.ok()?, run?);
    if let Some(shard) = run.shard {
        problems
            .require(shard.is_valid(), Code::SchemaViolation, || format!("{RUN}: there is no shard {shard}"))
            .then_some(())?;
        plan.keep_shard(shard, run.weights.as_ref());
        plan.leave_out_empty_slices(&run.inventories);
    }
    Some(Documents { spec_sha256: Digest::of(&spec), plan, run })
}

fn read_run(json: &[u8], problems: &mut Problems) -> Option<Run> {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::named("run"));
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let version =
        serde_json::from_slice(json).map_err(classify).and_then(|Versioned { format_version: version }| {
            match version {
                0 => Err((Code::SchemaViolation, "there is no format version 0".into())),
                _ if version > FORMAT_VERSION.into() => Err((
                    Code::FutureVersion,
                    format!("format version {version} is newer than {FORMAT_VERSION}; upgrade bench-admit"),
                )),
                _ => Ok(()),
            }
        });
    version
        .and_then(|()| SCHEMA.parse(json))
        .map_err(|(code, cause)| problems.add(code, format!("{RUN}: {cause}")))
        .ok()
}

fn difference(spec: &[u8], demanded: &[u8], run: Option<&Run>) -> String {
    let (ours, theirs) = (String::from_utf8_lossy(spec), String::from_utf8_lossy(demanded));
    let derived = run.is_some_and(|run| run.derived_from == Some(Digest::of(demanded)));
    let origin = if derived { " (it says that it was derived from it, with --corpus)" } else { "" };
    let mut pairs = ours.lines().chain([""]).zip(theirs.lines().chain([""])).zip(1..);
    let place = match pairs.find(|((ours, theirs), _)| ours != theirs) {
        Some(((ours, theirs), number)) => {
            format!("line {number} is `{}`, not `{}`", ours.trim(), theirs.trim())
        }
        None if ours.lines().eq(theirs.lines()) => "their line ends differ".into(),
        None => "one goes on after the other ends".into(),
    };
    format!("{SPEC} is not the spec that --spec demands{origin}: {place}")
}
