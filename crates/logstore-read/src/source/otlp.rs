//! Finds the records of OTLP/JSON, and where their bodies lie. Only the fields that lead to a body
//! or a service are read; the rest need only be JSON, as the protocol asks of a receiver.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{Record, UNKNOWN_SERVICE};

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct BrokenOtlp {
    /// Where the broken document starts in the chunk.
    pub offset: usize,
    pub cause: String,
}

/// ProtoJSON allows `null` for any field.
type List<T> = Option<Vec<T>>;

#[derive(Deserialize)]
#[serde(expecting = "a LogsData object")]
struct LogsData<'a> {
    #[serde(borrow, rename = "resourceLogs", alias = "resource_logs")]
    resources: List<ResourceLogs<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a ResourceLogs object")]
struct ResourceLogs<'a> {
    #[serde(borrow)]
    resource: Option<Resource<'a>>,
    #[serde(
        borrow,
        rename = "scopeLogs",
        alias = "scope_logs",
        alias = "instrumentationLibraryLogs"
    )]
    scopes: List<ScopeLogs<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a Resource object")]
struct Resource<'a> {
    #[serde(borrow)]
    attributes: List<KeyValue<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a KeyValue object")]
struct KeyValue<'a> {
    key: Option<Cow<'a, str>>,
    #[serde(borrow)]
    value: Option<AnyValue<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a ScopeLogs object")]
struct ScopeLogs<'a> {
    #[serde(borrow, rename = "logRecords", alias = "log_records", alias = "logs")]
    records: List<LogRecord<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a LogRecord object")]
struct LogRecord<'a> {
    #[serde(borrow)]
    body: Option<AnyValue<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an AnyValue object")]
struct AnyValue<'a> {
    #[serde(borrow, rename = "stringValue", alias = "string_value")]
    string: Option<&'a RawValue>,
}

/// Whether the first document has `resourceLogs`, not counting empty ones and other signals. A name
/// has no say, since the pin of a single file does not cover it.
pub(super) fn recognises(mut head: &[u8]) -> bool {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct NoLogs {
        #[serde(rename = "resourceSpans")]
        _traces: Option<IgnoredAny>,
        #[serde(rename = "resourceMetrics")]
        _metrics: Option<IgnoredAny>,
    }
    while head.trim_ascii_start().starts_with(b"{") {
        let mut documents = serde_json::Deserializer::from_slice(head).into_iter::<NoLogs>();
        let Some(Ok(_)) = documents.next() else { break };
        head = &head[documents.byte_offset()..];
    }
    has_resource_logs(head)
}

/// A JSON file that is not OTLP, but has a line that is, has lost its start.
pub(super) fn has_broken_start(name: &str, head: &[u8]) -> bool {
    let is_json = name
        .to_ascii_lowercase()
        .split('.')
        .skip(1)
        .any(|part| matches!(part, "json" | "jsonl" | "ndjson"));
    let line_starts = memchr::memchr_iter(b'\n', head).map(|at| &head[at + 1..]);
    is_json
        && line_starts
            .filter(|line| line.starts_with(b"{"))
            .any(has_resource_logs)
}

/// The head may end inside the document, so the parser's own result says nothing.
fn has_resource_logs(document: &[u8]) -> bool {
    struct Keys<'a>(&'a mut bool);
    impl<'de> serde::de::Visitor<'de> for Keys<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<String>()? {
                if matches!(key.as_str(), "resourceLogs" | "resource_logs") {
                    *self.0 = true;
                    break;
                }
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }
    let mut found = false;
    let mut parser = serde_json::Deserializer::from_slice(document);
    serde::Deserializer::deserialize_map(&mut parser, Keys(&mut found)).ok();
    found
}

pub(super) fn records(
    chunk: &[u8],
    start: usize,
    mut each: impl FnMut(Record<'_>),
) -> Result<(), BrokenOtlp> {
    let mut documents =
        serde_json::Deserializer::from_slice(&chunk[start..]).into_iter::<LogsData>();
    loop {
        let rest = &chunk[start + documents.byte_offset()..];
        let offset = chunk.len() - rest.trim_ascii_start().len();
        let document = match documents.next() {
            None => return Ok(()),
            Some(document) => document.map_err(|error| BrokenOtlp {
                offset,
                cause: cause(&error),
            })?,
        };
        for resource in document.resources.iter().flatten() {
            let service = resource.service();
            let service = service.as_deref().unwrap_or(UNKNOWN_SERVICE);
            for record in resource
                .scopes
                .iter()
                .flatten()
                .flat_map(|scope| scope.records.iter().flatten())
            {
                let text = match record
                    .body
                    .as_ref()
                    .and_then(|body| body.string)
                    .map(RawValue::get)
                {
                    Some(quoted) if quoted.starts_with('"') => {
                        let at = quoted.as_ptr().addr() - chunk.as_ptr().addr();
                        Some(at + 1..at + quoted.len() - 1)
                    }
                    Some(_) => {
                        return Err(BrokenOtlp {
                            offset,
                            cause: "a stringValue is not a string".into(),
                        });
                    }
                    None => None,
                };
                each(Record {
                    end: text.as_ref().map_or(0, |text| text.end),
                    text,
                    service,
                });
            }
        }
    }
}

impl ResourceLogs<'_> {
    fn service(&self) -> Option<String> {
        let attributes = self.resource.as_ref()?.attributes.as_ref()?;
        let name = attributes
            .iter()
            .find(|attribute| attribute.key.as_deref() == Some("service.name"))?;
        serde_json::from_str(name.value.as_ref()?.string?.get()).ok()
    }
}

/// serde_json's position counts from the chunk, and would mislead.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause)
        .to_owned()
}
