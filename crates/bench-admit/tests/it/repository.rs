//! The schemas, bundles and figures that the repository holds.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Output};

use bench_format::schema::Document;
use serde_json::Value;
use strum::VariantNames;

use crate::repository;

fn admitter(args: &[&str]) -> Output {
    let cache = tempfile::tempdir().unwrap();
    Command::new(env!("CARGO_BIN_EXE_bench-admit"))
        .current_dir(repository())
        .env("XDG_CACHE_HOME", cache.path())
        .args(args)
        .output()
        .unwrap()
}

#[test]
fn the_committed_schemas_match_the_types() {
    for name in Document::VARIANTS {
        let committed = fs::read(repository().join(format!("schemas/{name}.schema.json"))).unwrap();
        assert!(
            admitter(&["schema", name]).stdout == committed,
            "schemas/{name}.schema.json is stale: run `just schemas`"
        );
    }
}

/// A change that cannot read these breaks a promise to everyone who has kept a bundle.
#[test]
fn each_archived_bundle_still_gets_its_recorded_verdict() {
    let audit = admitter(&["audit", "evidence/archive"]);
    assert!(
        audit.status.success(),
        "{}",
        String::from_utf8_lossy(&audit.stdout)
    );
    let audit = admitter(&["audit", "evidence/archive", "--format", "json"]);
    let audit: Value = serde_json::from_slice(&audit.stdout).unwrap();
    let mut seen = BTreeSet::new();
    for bundle in audit["bundles"].as_array().unwrap() {
        assert_eq!(bundle["recorded"], bundle["verdict"]);
        let path = repository().join(format!(
            "evidence/archive/{}.verdict.json",
            bundle["path"].as_str().unwrap()
        ));
        let verdict: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        seen.extend(
            verdict["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| format!("{} {}", finding["kind"], finding["result"])),
        );
    }
    let schema = Document::Spec.schema();
    let kinds = schema["$defs"]["Gate"]["oneOf"]
        .as_array()
        .unwrap()
        .iter()
        .map(|kind| &kind["properties"]["kind"]["const"]);
    let wanted: BTreeSet<_> = kinds
        .flat_map(|kind| ["pass", "abstain", "fail"].map(|result| format!("{kind} \"{result}\"")))
        .collect();
    assert_eq!(seen, wanted);
}

#[test]
fn the_docs_explain_each_problem_code() {
    let page = fs::read_to_string(repository().join("docs/bundle.md")).unwrap();
    let schema = Document::Verdict.schema();
    for code in schema["$defs"]["ProblemCode"]["enum"].as_array().unwrap() {
        assert!(
            page.contains(&format!("`{}`", code.as_str().unwrap())),
            "{code}"
        );
    }
}

#[test]
fn the_published_figures_are_what_their_bundles_give_under_the_shipped_specs() {
    let names = fs::read_dir(repository().join("specs/performance"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let specs: Vec<_> = names
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "toml")
        })
        .collect();
    let bundles: Vec<_> = specs
        .iter()
        .map(|spec| {
            format!(
                "evidence/performance/{}",
                spec.file_stem().unwrap().display()
            )
        })
        .collect();
    for (spec, bundle) in specs.iter().zip(&bundles) {
        assert!(
            fs::read(spec).unwrap()
                == fs::read(repository().join(bundle).join("spec.toml")).unwrap(),
            "{bundle} is stale"
        );
    }
    let check = admitter(
        &["report", "--check", "docs/figures.md"]
            .into_iter()
            .chain(bundles.iter().map(String::as_str))
            .collect::<Vec<_>>(),
    );
    assert!(
        check.status.success(),
        "{}",
        String::from_utf8_lossy(&check.stderr)
    );
}
