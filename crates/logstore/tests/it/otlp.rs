//! The reader, against what opentelemetry-proto writes and reads.

use std::collections::BTreeMap;

use logstore_read::source::Format;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value::Value};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData, ResourceLogs, ScopeLogs};
use opentelemetry_proto::tonic::resource::v1::Resource;
use proptest::prelude::*;

use crate::{seeded, store};

fn any_value(value: Value) -> Option<AnyValue> {
    Some(AnyValue { value: Some(value) })
}

fn document() -> impl Strategy<Value = LogsData> {
    let body = prop::option::of(prop_oneof![
        ".{0,20}".prop_map(Value::StringValue),
        any::<i64>().prop_map(Value::IntValue)
    ]);
    let record =
        (body, any::<u64>(), any::<[u8; 16]>()).prop_map(|(body, time_unix_nano, trace)| {
            LogRecord {
                body: body.and_then(any_value),
                attributes: vec![KeyValue {
                    key: "body".into(),
                    value: any_value(Value::StringValue("no body".into())),
                    ..Default::default()
                }],
                time_unix_nano,
                trace_id: trace.into(),
                ..Default::default()
            }
        });
    let scope = prop::collection::vec(record, 0..5).prop_map(|log_records| ScopeLogs {
        log_records,
        ..Default::default()
    });
    let resource = (
        prop::option::of("[ab\"é]{1,2}"),
        prop::collection::vec(scope, 0..3),
    )
        .prop_map(|(service, scope_logs)| {
            let name = |name| KeyValue {
                key: "service.name".into(),
                value: any_value(Value::StringValue(name)),
                ..Default::default()
            };
            let resource = Resource {
                attributes: service.map(name).into_iter().collect(),
                ..Default::default()
            };
            ResourceLogs {
                resource: Some(resource),
                scope_logs,
                ..Default::default()
            }
        });
    prop::collection::vec(resource, 1..3).prop_map(|resource_logs| LogsData { resource_logs })
}

/// Each record's service and string body.
fn records(documents: &[LogsData]) -> Vec<(String, Option<String>)> {
    let text = |value: &Option<AnyValue>| match value.as_ref()?.value.as_ref()? {
        Value::StringValue(text) => Some(text.clone()),
        _ => None,
    };
    let resources = documents
        .iter()
        .flat_map(|document| &document.resource_logs);
    let records = resources.flat_map(|resource| {
        let mut attributes = resource
            .resource
            .iter()
            .flat_map(|resource| &resource.attributes);
        let service = attributes
            .find(|attribute| attribute.key == "service.name")
            .and_then(|name| text(&name.value))
            .unwrap_or("<unknown>".into());
        resource
            .scope_logs
            .iter()
            .flat_map(|scope| &scope.log_records)
            .map(move |record| (service.clone(), text(&record.body)))
    });
    records.collect()
}

fn read(json: &[u8]) -> Vec<(String, Option<String>)> {
    let mut found = Vec::new();
    let body = |text: std::ops::Range<usize>| {
        serde_json::from_slice(&json[text.start - 1..=text.end]).unwrap()
    };
    Format::Otlp
        .records(json, true, |record| {
            found.push((record.service.to_owned(), record.text.map(body)))
        })
        .unwrap();
    found
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn records_and_services_are_those_that_were_written(documents in prop::collection::vec(document(), 1..4), pretty: bool) {
        let write = if pretty { serde_json::to_string_pretty } else { serde_json::to_string };
        let json: String = documents.iter().map(|document| write(document).unwrap() + "\n").collect();
        let expected = records(&documents);
        prop_assert_eq!(&read(json.as_bytes()), &expected);

        let counts = store(&[("logs", json.as_bytes())], 1).counts;
        let mut wanted = BTreeMap::<&str, [u64; 2]>::new();
        expected.iter().for_each(|(service, body)| wanted.entry(service).or_default()[usize::from(body.is_none())] += 1);
        let found = counts.services.iter().map(|service| (service.name.as_str(), [service.templated, service.structured]));
        prop_assert_eq!((counts.otlp.files, found.collect::<BTreeMap<_, _>>()), (1, wanted));
    }

    #[test]
    fn a_cut_document_is_an_error_at_its_start(document in document(), cut: prop::sample::Index) {
        let json = serde_json::to_vec(&document).unwrap();
        let cut = [&json[..], b"\n", &json[..1 + cut.index(json.len() - 1)]].concat();
        prop_assert_eq!(Format::Otlp.records(&cut, true, |_| {}).unwrap_err().offset, json.len() + 1);
    }
}

#[test]
fn a_real_capture_reads_as_opentelemetry_proto_reads_it() {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared/corpora/otel-demo/otel-demo-elastic.jsonl.zst");
    let Ok(file) = std::fs::File::open(path) else {
        return std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: ../shared is absent\n",
        )
        .unwrap();
    };
    let json = String::from_utf8(zstd::decode_all(file).unwrap()).unwrap();
    assert_eq!(read(json.as_bytes()).len(), 1443);
    // That crate rejects some valid lines.
    let readable: Vec<_> = json
        .lines()
        .filter_map(|line| Some((line, serde_json::from_str(line).ok()?)))
        .collect();
    assert!(readable.len() > 300);
    for (line, document) in readable {
        assert_eq!(read(line.as_bytes()), records(&[document]));
    }
}
