//! Results from JUnit XML. A case has passed only if every word on it is known, and says so.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::time::Duration;

use bench_format::limits;
use bench_format::run::CaseResult;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::names::Names;
use crate::measure::report::Reported;

type Fault = Box<dyn std::error::Error>;

/// `listed` is sorted.
pub fn read(path: &Path, listed: &[String]) -> Result<Vec<Reported>, Fault> {
    let file = path.metadata()?;
    if !file.is_file() || file.len() > limits::CASE_BYTES {
        return Err(format!(
            "it is not a plain file of at most {} MiB",
            limits::CASE_BYTES >> 20
        )
        .into());
    }
    let mut reader = Reader::from_reader(BufReader::new(File::open(path)?));
    reader.config_mut().expand_empty_elements = true;
    let mut results = Results {
        names: Names::new(listed),
        cases: Vec::new(),
        open: Vec::new(),
        marks: Marks::default(),
    };
    let mut buffer = Vec::new();
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(element) => results.start(&element)?,
            Event::End(_) => results.end()?,
            Event::Eof if results.open.is_empty() => return Ok(results.cases),
            Event::Eof => return Err("it is cut short".into()),
            _ => {}
        }
        buffer.clear();
    }
}

struct Results<'a> {
    names: Names<'a>,
    cases: Vec<Reported>,
    open: Vec<Element>,
    marks: Marks,
}

/// How often a case was marked so. One case may have several marks.
#[derive(Clone, Copy, Default)]
struct Marks {
    failed: u64,
    ignored: u64,
}

enum Element {
    Suite {
        declared: Marks,
        before: Marks,
    },
    Case,
    /// Output, properties and the like.
    Other,
}

impl Results<'_> {
    fn start(&mut self, element: &BytesStart) -> Result<(), Fault> {
        let name = element.local_name();
        let name = name.as_ref();
        let opened = match (self.open.last(), name, result_of_element(name)) {
            (None | Some(Element::Suite { .. }), "testsuites" | "testsuite", _) => Element::Suite {
                declared: declared(element)?,
                before: self.marks,
            },
            (None, ..) => {
                return Err(
                    format!("it starts with `{name}`, not `testsuites` or `testsuite`").into(),
                );
            }
            (Some(Element::Suite { .. }), "testcase", _) => {
                self.add_case(element)?;
                Element::Case
            }
            (Some(Element::Case), _, Some(result)) => {
                self.mark(result);
                Element::Other
            }
            (_, _, Some(CaseResult::Failed)) => {
                return Err("it has a failure outside any case".into());
            }
            (Some(Element::Other), _, None)
            | (_, "properties" | "system-out" | "system-err", _) => Element::Other,
            _ => {
                return Err(
                    format!("it has a `{name}` element, whose meaning there is not known").into(),
                );
            }
        };
        self.open.push(opened);
        Ok(())
    }

    fn end(&mut self) -> Result<(), Fault> {
        let Some(Element::Suite { declared, before }) = self.open.pop() else {
            return Ok(());
        };
        // Tools count failures in many ways, and one failed case fails the suite anyway.
        if declared.failed > 0 && self.marks.failed == before.failed {
            return Err("a suite counts failures or errors, and none of its cases has one".into());
        }
        if declared.ignored > self.marks.ignored - before.ignored {
            return Err("a suite counts more skipped cases than it marks".into());
        }
        Ok(())
    }

    fn add_case(&mut self, element: &BytesStart) -> Result<(), Fault> {
        let case = self.names.of(
            &attribute(element, "classname")?,
            &attribute(element, "name")?,
        );
        let seconds = attribute(element, "time")?
            .parse()
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let duration_ns = seconds.and_then(|seconds| seconds.as_nanos().try_into().ok());
        self.cases.push(Reported {
            case: case.clone(),
            result: CaseResult::Passed,
            duration_ns,
        });
        // CTest and GoogleTest say it here.
        for key in ["status", "result"] {
            let word = attribute(element, key)?.to_lowercase();
            let result = result_of_word(&word).ok_or_else(|| {
                format!("`{case}` has the {key} `{word}`, whose meaning is not known")
            })?;
            self.mark(result);
        }
        Ok(())
    }

    /// The last case keeps the worst of its marks.
    fn mark(&mut self, result: CaseResult) {
        let Some(case) = self.cases.last_mut() else {
            return;
        };
        match result {
            CaseResult::Passed => return,
            CaseResult::Failed => self.marks.failed += 1,
            CaseResult::Ignored => self.marks.ignored += 1,
        }
        if case.result != CaseResult::Failed {
            case.result = result;
        }
    }
}

/// A case that passed only when it was tried again has failed once.
fn result_of_element(name: &str) -> Option<CaseResult> {
    match name {
        "failure" | "error" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => {
            Some(CaseResult::Failed)
        }
        "skipped" => Some(CaseResult::Ignored),
        _ => None,
    }
}

fn result_of_word(word: &str) -> Option<CaseResult> {
    match word {
        "" | "run" | "completed" | "pass" | "passed" | "success" | "ok" => Some(CaseResult::Passed),
        "notrun" | "disabled" | "skipped" | "suppressed" | "ignored" | "pending" => {
            Some(CaseResult::Ignored)
        }
        "fail" | "failed" | "failure" | "error" => Some(CaseResult::Failed),
        _ => None,
    }
}

fn declared(suite: &BytesStart) -> Result<Marks, Fault> {
    let count = |key| -> Result<u64, Fault> {
        match attribute(suite, key)?.as_str() {
            "" => Ok(0),
            text => text
                .parse()
                .map_err(|_| format!("a suite has `{text}` {key}").into()),
        }
    };
    Ok(Marks {
        failed: count("failures")?.max(count("errors")?),
        ignored: count("skipped")?.max(count("disabled")?),
    })
}

/// Empty if it is absent.
fn attribute(element: &BytesStart, key: &str) -> Result<String, Fault> {
    let Some(found) = element.try_get_attribute(key)? else {
        return Ok(String::new());
    };
    Ok(found
        .normalized_value(XmlVersion::Implicit1_0)?
        .trim()
        .into())
}
