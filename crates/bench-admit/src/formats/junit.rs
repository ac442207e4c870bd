//! JUnit XML: a test case for each finding, reservation and problem.

use std::io;

use bench_format::text::printable;
use bench_format::verdict::{Judgement, Verdict};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::words;

struct Case {
    name: String,
    /// The element that says how it did not pass, and its message.
    ending: Option<(&'static str, String)>,
    output: String,
}

pub fn render(verdict: &Verdict) -> io::Result<Vec<u8>> {
    let findings = verdict.findings.iter().map(|finding| {
        let element = if finding.result == Judgement::Fail && !finding.advisory {
            "failure"
        } else {
            "skipped"
        };
        Case {
            name: format!("{}: {}", words::gate(finding), finding.cell),
            ending: (finding.result != Judgement::Pass)
                .then(|| (element, words::why(finding).unwrap_or_default())),
            output: format!(
                "{}, against {} ({}); {}",
                words::figure(finding),
                words::threshold(finding),
                finding.basis,
                [words::counts(finding)]
                    .iter()
                    .chain(&finding.details)
                    .map(String::as_str)
                    .collect::<Vec<_>>()
                    .join("; ")
            ),
        }
    });
    let whole_run = |name: String, element, message: &String| Case {
        name,
        ending: Some((element, message.clone())),
        output: String::new(),
    };
    let reservations =
        verdict.reservations.iter().zip(1..).map(|(held, number)| {
            whole_run(format!("reservation {number}"), "skipped", &held.reason)
        });
    let problems = verdict.problems.iter().zip(1..).map(|(problem, number)| {
        whole_run(
            format!("problem {number}: {}", problem.code),
            "error",
            &problem.message,
        )
    });
    let cases: Vec<_> = findings.chain(reservations).chain(problems).collect();

    let suite = printable(
        verdict
            .evidence
            .as_ref()
            .map_or(&verdict.bundle, |evidence| &evidence.spec_name),
    );
    let count = |element| {
        cases
            .iter()
            .filter(|case| {
                case.ending
                    .as_ref()
                    .is_some_and(|ending| ending.0 == element)
            })
            .count()
    };
    let totals = [
        ("tests", cases.len()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let totals = totals.map(|(name, count)| (name, count.to_string()));
    let attributes = || {
        totals
            .iter()
            .map(|(name, count)| (*name, count.as_str()))
            .chain([("name", &*suite)])
    };

    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer
        .create_element("testsuites")
        .with_attributes(attributes())
        .write_inner_content(|writer| {
            let element = writer
                .create_element("testsuite")
                .with_attributes(attributes());
            element
                .write_inner_content(|writer| {
                    cases
                        .iter()
                        .try_for_each(|case| write_case(writer, &suite, case))
                })
                .map(drop)
        })?;
    Ok([writer.into_inner(), b"\n".into()].concat())
}

fn write_case(writer: &mut Writer<Vec<u8>>, suite: &str, case: &Case) -> io::Result<()> {
    let element = writer
        .create_element("testcase")
        .with_attributes([("classname", suite), ("name", &printable(&case.name))]);
    let content = |writer: &mut Writer<Vec<u8>>| {
        if let Some((element, message)) = &case.ending {
            writer
                .create_element(*element)
                .with_attribute(("message", &*printable(message)))
                .write_empty()?;
        }
        writer
            .create_element("system-out")
            .write_text_content(BytesText::new(&printable(&case.output)))
            .map(drop)
    };
    element.write_inner_content(content).map(drop)
}
