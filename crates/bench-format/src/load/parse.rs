//! TOML text to a [`Spec`], keeping the text of each threshold and the line of each error.

use serde::Deserialize;
use serde::de::IntoDeserializer;
use strum::VariantNames;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::SpecError;
use super::raw::{Gate, Spec, VERSION};
use crate::fault::Fault;
use crate::gate::{GateKind, KindKeys};
use crate::limits;
use crate::text::suggestion;

const SHARED_GATE_KEYS: [&str; 5] = ["id", "subject", "where", "same_output", "advisory"];

/// The text of a spec file.
pub fn spec_text(bytes: &[u8]) -> Result<&str, SpecError> {
    let refuse = |message: String| SpecError {
        message,
        line: None,
    };
    if bytes.trim_ascii().is_empty() {
        return Err(refuse(
            "this file is empty; `bench-run init` prints a spec to start from".into(),
        ));
    }
    if bytes.len() as u64 > limits::SPEC_BYTES {
        return Err(refuse(format!(
            "a spec is at most {} KiB",
            limits::SPEC_BYTES >> 10
        )));
    }
    str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
            + 1;
        refuse(format!(
            "line {line} is not UTF-8, which TOML requires; save the file as UTF-8"
        ))
    })
}

/// Gates are read apart from the rest, since serde's tagged enums lose the line of an error.
pub(super) fn parse(text: &str) -> Result<(Spec, Vec<(GateKind, Gate)>), SpecError> {
    let explain = |error: toml::de::Error| explain(text, &error, &[]);
    let mut document = DeTable::parse(text).map_err(explain)?;
    let version = document
        .get_ref()
        .get("version")
        .and_then(|version| version.get_ref().as_integer());
    if let Some(version) = version.filter(|version| version.as_str() != VERSION.to_string()) {
        let message = format!(
            "this program reads spec version {VERSION}; upgrade it to read version {version}"
        );
        return Err(SpecError::locate(text, Fault::at(&["version"], message)));
    }
    document
        .get_mut()
        .iter_mut()
        .for_each(|(_, value)| keep_float_text(value.get_mut()));

    let gates = document.get_ref().get("gate").cloned();
    let excluded = match document.get_mut().get_mut("matrix").map(Spanned::get_mut) {
        Some(DeValue::Table(matrix)) => matrix.remove("exclude"),
        _ => None,
    };
    let mut spec = Spec::deserialize(document.into_deserializer()).map_err(explain)?;
    if let Some(list) = excluded {
        spec.excluded = Vec::deserialize(list.into_deserializer()).map_err(explain)?;
    }
    let Some(gates) = gates else {
        return Ok((spec, Vec::new()));
    };
    let span = gates.span();
    let DeValue::Array(gates) = gates.into_inner() else {
        return Err(SpecError::new(
            text,
            Some(span),
            "write each gate as [[gate]], in double brackets".into(),
        ));
    };
    let gates = gates.into_iter().map(|gate| read_gate(text, gate));
    Ok((spec, gates.collect::<Result<_, _>>()?))
}

/// An `f64` cannot hold 0.1.
fn keep_float_text(value: &mut DeValue) {
    match value {
        DeValue::Float(float) => *value = DeValue::String(float.as_str().to_owned().into()),
        DeValue::Array(array) => array
            .iter_mut()
            .for_each(|item| keep_float_text(item.get_mut())),
        DeValue::Table(table) => table
            .iter_mut()
            .for_each(|(_, item)| keep_float_text(item.get_mut())),
        _ => {}
    }
}

fn read_gate(text: &str, gate: Spanned<DeValue>) -> Result<(GateKind, Gate), SpecError> {
    let span = gate.span();
    let refuse = |span, message| SpecError::new(text, Some(span), message);
    let DeValue::Table(mut own) = gate.into_inner() else {
        return Err(refuse(span, "a gate is a table".into()));
    };
    let Some(kind) = own.remove("kind") else {
        return Err(refuse(
            span,
            format!(
                "this gate needs a `kind`: {}",
                GateKind::VARIANTS.join(", ")
            ),
        ));
    };
    let name = kind.get_ref().as_str().unwrap_or_default();
    let Ok(kind) = name.parse() else {
        let hint = suggestion(name, GateKind::VARIANTS.iter().copied());
        return Err(refuse(kind.span(), format!("unknown kind of gate; {hint}")));
    };

    let mut shared = DeTable::new();
    shared.extend(
        SHARED_GATE_KEYS
            .iter()
            .filter_map(|&key| own.remove_entry(key)),
    );
    let keys = |table| Spanned::new(span.clone(), DeValue::Table(table)).into_deserializer();
    let own = KindKeys::read(kind, keys(own))
        .map_err(|error| explain(text, &error, &SHARED_GATE_KEYS))?;
    let shared =
        Deserialize::deserialize(keys(shared)).map_err(|error| explain(text, &error, &[]))?;
    Ok((kind, Gate { shared, own }))
}

/// Puts serde's messages in a spec's terms, and names the nearest right key.
fn explain(text: &str, error: &toml::de::Error, other_keys: &[&str]) -> SpecError {
    let message = error.message().trim();
    let mut quoted = message.split('`').skip(1).step_by(2);
    let message = match quoted.next() {
        Some(name) if message.starts_with("unknown field") => {
            format!(
                "unknown key `{name}`; {}",
                suggestion(name, quoted.chain(other_keys.iter().copied()))
            )
        }
        Some(name) if message.starts_with("unknown variant") => {
            format!("unknown value `{name}`; {}", suggestion(name, quoted))
        }
        _ => message.replace("missing field", "missing key"),
    };
    SpecError::new(text, error.span(), message)
}
