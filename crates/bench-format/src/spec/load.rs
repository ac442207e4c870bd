//! TOML text to a [`Spec`], keeping the text of each threshold and the line of each error.

use serde::de::{IgnoredAny, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Fault, Gate, GateKind, Spec, SpecError, VERSION};
use crate::digest::Digest;
use crate::limits;
use crate::text::suggestion;

const SHARED_GATE_KEYS: [&str; 4] = ["id", "subject", "where", "advisory"];

impl Spec {
    /// The text of a spec file.
    pub fn text(bytes: &[u8]) -> Result<&str, SpecError> {
        let refuse = |message: String| SpecError { message, line: None };
        if bytes.trim_ascii().is_empty() {
            return Err(refuse("this file is empty; `bench-run init` prints a spec to start from".into()));
        }
        if bytes.len() as u64 > limits::SPEC_BYTES {
            return Err(refuse(format!("a spec is at most {} KiB", limits::SPEC_BYTES >> 10)));
        }
        str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count() + 1;
            refuse(format!("line {line} is not UTF-8, which TOML requires; save the file as UTF-8"))
        })
    }

    pub fn parse(text: &str) -> Result<Self, SpecError> {
        let explain = |error: toml::de::Error| explain(text, &error, &[]);
        let mut document = DeTable::parse(text).map_err(explain)?;
        let version = document.get_ref().get("version").and_then(|version| version.get_ref().as_integer());
        if let Some(version) = version.filter(|version| version.as_str() != VERSION.to_string()) {
            let message =
                format!("this program reads spec version {VERSION}; upgrade it to read version {version}");
            return Err(Fault::at(&["version"], message).locate(text));
        }
        document.get_mut().iter_mut().for_each(|(_, value)| keep_float_text(value.get_mut()));
        let gates = document.get_ref().get("gate").cloned();
        let excluded = match document.get_mut().get_mut("matrix").map(Spanned::get_mut) {
            Some(DeValue::Table(matrix)) => matrix.remove("exclude"),
            _ => None,
        };
        let mut spec = Self::deserialize(document.into_deserializer()).map_err(explain)?;
        spec.excluded = excluded
            .map_or(Ok(Vec::new()), |list| Vec::deserialize(list.into_deserializer()))
            .map_err(explain)?;
        if let Some(gates) = gates {
            let span = gates.span();
            let DeValue::Array(gates) = gates.into_inner() else {
                return Err(SpecError::new(
                    text,
                    Some(span),
                    "write each gate as [[gate]], in double brackets".into(),
                ));
            };
            spec.gates = gates.into_iter().map(|gate| read_gate(text, gate)).collect::<Result<_, _>>()?;
        }
        super::shorthand::spell_out(&mut spec);
        Ok(spec)
    }
}

/// An `f64` cannot hold 0.1.
fn keep_float_text(value: &mut DeValue) {
    match value {
        DeValue::Float(float) => *value = DeValue::String(float.as_str().to_owned().into()),
        DeValue::Array(array) => array.iter_mut().for_each(|item| keep_float_text(item.get_mut())),
        DeValue::Table(table) => table.iter_mut().for_each(|(_, item)| keep_float_text(item.get_mut())),
        _ => {}
    }
}

fn read_gate(text: &str, gate: Spanned<DeValue>) -> Result<Gate, SpecError> {
    let span = gate.span();
    let refuse = |span, message| SpecError::new(text, Some(span), message);
    let DeValue::Table(mut own) = gate.into_inner() else {
        return Err(refuse(span, "a gate is a table".into()));
    };
    let kinds = || GateKind::NAMES.join(", ");
    let name = own
        .remove("kind")
        .ok_or_else(|| refuse(span.clone(), format!("this gate needs a `kind`: {}", kinds())))?;
    let mut shared = DeTable::new();
    shared.extend(SHARED_GATE_KEYS.iter().filter_map(|&key| own.remove_entry(key)));
    let keys = |table| Spanned::new(span.clone(), DeValue::Table(table)).into_deserializer();

    let kind = name.get_ref().as_str().unwrap_or_default();
    let kind = GateKind::read(kind, keys(own))
        .ok_or_else(|| {
            refuse(name.span(), format!("unknown kind of gate; {}", suggestion(kind, GateKind::NAMES)))
        })?
        .map_err(|error| explain(text, &error, &SHARED_GATE_KEYS))?;
    let gate = Gate::deserialize(keys(shared)).map_err(|error| explain(text, &error, &[]))?;
    Ok(Gate { kind, ..gate })
}

/// Puts serde's messages in a spec's terms, and names the nearest right key.
fn explain(text: &str, error: &toml::de::Error, also_known: &[&str]) -> SpecError {
    let message = error.message().trim();
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    let message = match unknown.zip(quoted.next()) {
        Some(((_, what), name)) => {
            format!(
                "unknown {what} `{name}`; {}",
                suggestion(name, quoted.chain(also_known.iter().copied().filter(|_| what == "key")))
            )
        }
        None => message.replace("missing field", "missing key"),
    };
    SpecError::new(text, error.span(), message)
}

/// Passes over the gates, which [`read_gate`] reads.
pub(super) fn read_apart<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Gate>, D::Error> {
    IgnoredAny::deserialize(deserializer).map(|_| Vec::new())
}

/// A stand-in such as `""` or `"…"` is no pin, so that `bench-run pin` can replace it.
pub(super) fn pin<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Digest>, D::Error> {
    Ok(String::deserialize(deserializer)?.trim().parse().ok())
}
