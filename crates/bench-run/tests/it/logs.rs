//! Made-up logs, and the spec that puts the built-in store through its three gates.

use std::fmt::Write;

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::resource::v1::Resource;

use crate::support::{Sandbox, gate};

/// Six letters that no other number gives, none of them a hex digit.
pub fn word(number: u64) -> String {
    (0..6)
        .map(|place| char::from(b'g' + (number / 20_u64.pow(place) % 20) as u8))
        .collect()
}

/// A line of template `template`, which shares no word with any other.
pub fn line(number: u64, template: u64) -> String {
    let [a, b, c] = [0, 1, 2].map(|place| word(3 * template + place));
    format!(
        "{:02}:{:02}:{:02} {a} {b} {c} id={}",
        number / 3600 % 24,
        number / 60 % 60,
        number % 60,
        number * 7
    )
}

pub fn log(lines: u64, template_of: impl Fn(u64) -> u64) -> String {
    (0..lines).fold(String::new(), |mut log, number| {
        writeln!(log, "{}", line(number, template_of(number))).unwrap();
        log
    })
}

/// One line of OTLP/JSON. A body of `None` is an integer.
pub fn otlp(service: &str, bodies: impl Iterator<Item = Option<String>>) -> String {
    let any = |value| Some(AnyValue { value: Some(value) });
    let record = |body: Option<String>| LogRecord {
        body: any(body.map_or(any_value::Value::IntValue(7), any_value::Value::StringValue)),
        ..Default::default()
    };
    let name = KeyValue {
        key: "service.name".into(),
        value: any(any_value::Value::StringValue(service.into())),
        ..Default::default()
    };
    let resource = ResourceLogs {
        resource: Some(Resource {
            attributes: vec![name],
            ..Default::default()
        }),
        scope_logs: vec![ScopeLogs {
            log_records: bodies.map(record).collect(),
            ..Default::default()
        }],
        ..Default::default()
    };
    serde_json::to_string(&LogsData {
        resource_logs: vec![resource],
    })
    .unwrap()
        + "\n"
}

pub const STORE: &str = "[subject.store]\nbuiltin = 'logstore'\n";

/// A spec of all three gates on the folder `logs`, with the mark at record 1,000.
pub fn three_gates(retain: bool) -> Sandbox {
    let gates = [
        gate("compression", "store", "at_least = 1.2"),
        gate("reconstruction", "store", ""),
        gate("convergence", "store", "by_line = 1000"),
    ];
    let sandbox = Sandbox::with_spec(&format!(
        "[corpus.logs]\npath = 'logs'\nretain = {retain}\n{STORE}{}",
        gates.concat()
    ));
    sandbox.write("logs/app.log", log(6000, |number| number % 7));
    sandbox
}
