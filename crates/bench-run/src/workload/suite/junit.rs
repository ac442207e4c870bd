//! Results from JUnit XML, under the names that the suite listed.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::time::Duration;

use bench_format::limits;
use bench_format::run::CaseResult;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::measure::report::Reported;

/// A case that passed only when it was tried again has failed once.
const FAILURES: [&str; 6] = [
    "failure",
    "error",
    "flakyFailure",
    "flakyError",
    "rerunFailure",
    "rerunError",
];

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
    let names = Names {
        listed,
        of_pytest: listed
            .iter()
            .filter_map(|name| Some((as_pytest_writes(name)?, name)))
            .collect(),
    };
    let mut reader = Reader::from_reader(BufReader::new(File::open(path)?));
    reader.config_mut().expand_empty_elements = true;
    let (mut cases, mut buffer, mut depth, mut case_depth) =
        (Vec::<Reported>::new(), Vec::new(), 0_usize, None);
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(element) => {
                let name = element.local_name();
                match cases.last_mut().filter(|_| case_depth.is_some()) {
                    Some(case) if FAILURES.contains(&name.as_ref()) => {
                        case.result = CaseResult::Failed
                    }
                    Some(case)
                        if name.as_ref() == "skipped" && case.result == CaseResult::Passed =>
                    {
                        case.result = CaseResult::Ignored
                    }
                    None if FAILURES.contains(&name.as_ref()) => {
                        return Err("it has a failure outside any case".into());
                    }
                    None if name.as_ref() == "testcase" => {
                        cases.push(names.case(&element)?);
                        case_depth = Some(depth);
                    }
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                case_depth = case_depth.filter(|&start| start < depth);
            }
            Event::Eof if depth == 0 => return Ok(cases),
            Event::Eof => return Err("it is cut short".into()),
            _ => {}
        }
        buffer.clear();
    }
}

struct Names<'a> {
    listed: &'a [String],
    of_pytest: HashMap<String, &'a String>,
}

impl Names<'_> {
    fn case(&self, element: &BytesStart) -> Result<Reported, Fault> {
        let attribute = |key: &str| -> Result<String, Fault> {
            let Some(found) = element.try_get_attribute(key)? else {
                return Ok(String::new());
            };
            Ok(found
                .normalized_value(XmlVersion::Implicit1_0)?
                .trim()
                .into())
        };
        let (class, name) = (attribute("classname")?, attribute("name")?);
        let joined = [" ", "::", ".", "#"].map(|between| [&class, between, &name].concat());
        let listed = (joined
            .iter()
            .find(|name| self.listed.binary_search(name).is_ok()))
        .or_else(|| self.of_pytest.get(&joined[2]).copied())
        .or((class.is_empty() || self.listed.binary_search(&name).is_ok()).then_some(&name));
        let seconds = attribute("time")?
            .parse()
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        // CTest and GoogleTest also say it here.
        let result = match attribute("status")?.to_lowercase().as_str() {
            "notrun" | "disabled" | "skipped" => CaseResult::Ignored,
            "fail" | "failed" | "failure" | "error" => CaseResult::Failed,
            _ => CaseResult::Passed,
        };
        let duration_ns = seconds.and_then(|seconds| seconds.as_nanos().try_into().ok());
        Ok(Reported {
            case: listed.unwrap_or(&joined[0]).clone(),
            result,
            duration_ns,
        })
    }
}

/// `tests/test_a.py::Class::test[x/y]` has the class `tests.test_a.Class` and the name `test[x/y]`.
fn as_pytest_writes(id: &str) -> Option<String> {
    let (file, rest) = id.split_once("::")?;
    let (path, parameters) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
    Some(format!(
        "{}.{}{parameters}",
        file.trim_end_matches(".py").replace('/', "."),
        path.replace("::", ".")
    ))
}
