//! The rules of `docs/architecture.md` on what may use what.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use walkdir::WalkDir;

use crate::repository;

#[test]
fn the_admitter_links_no_code_that_measures_mines_or_writes_a_store() {
    let metadata = Command::new(env!("CARGO"))
        .current_dir(repository())
        .args(["metadata", "--no-deps", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();

    let (mut linked, mut waiting) = (BTreeSet::new(), vec!["bench-admit"]);
    while let Some(name) = waiting.pop() {
        let package = packages
            .iter()
            .find(|package| package["name"] == name)
            .unwrap();
        let own = package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|dependency| dependency["path"].is_string() && dependency["kind"] != "dev");
        waiting.extend(
            own.map(|dependency| dependency["name"].as_str().unwrap())
                .filter(|name| linked.insert(*name)),
        );
    }
    let allowed = [
        "bench-data",
        "bench-format",
        "bench-verify",
        "logstore-read",
        "zstd-reference",
    ];
    assert_eq!(linked, allowed.into());
}

#[test]
fn the_runner_calls_linux_from_one_module() {
    let sources = sources("bench-run");
    assert!(sources.keys().any(|module| module.starts_with("linux")));
    for (module, text) in sources
        .iter()
        .filter(|(module, _)| !module.starts_with("linux"))
    {
        for call in [" nix::", "libc::", "procfs::", "\"/proc", "\"/sys"] {
            assert!(!text.contains(call), "{module:?} has {call}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for name in ["bench-format", "bench-run", "bench-verify", "bench-admit"] {
        let sources = sources(name);
        let mut imports: BTreeMap<_, _> = sources
            .keys()
            .map(|module| (module, imports(module, &sources)))
            .collect();
        assert!(imports.values().any(|used| !used.is_empty()));
        // A file that imports none of those that are left is in no circle.
        while let Some(&free) = imports.keys().find(|module| {
            imports[*module]
                .iter()
                .all(|used| !imports.contains_key(used))
        }) {
            imports.remove(free);
        }
        assert!(imports.is_empty(), "{name} has a circle among {imports:#?}");
    }
}

#[test]
fn an_auditor_reads_under_four_thousand_lines() {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let section = page
        .split("## ")
        .find(|section| section.starts_with("What an auditor reads"))
        .unwrap();
    let mut lines = 0;
    for row in section.lines().filter(|line| line.starts_with('|')) {
        let mut names = row
            .split('`')
            .skip(1)
            .step_by(2)
            .skip_while(|name| !name.starts_with("bench-"));
        let Some(folder) = names.next() else { continue };
        for file in names {
            lines += fs::read_to_string(repository().join("crates").join(folder).join(file))
                .unwrap()
                .lines()
                .count();
        }
    }
    assert!((3000..4000).contains(&lines), "{lines}");
}

/// The text of each file of a crate, less its unit tests, by module.
fn sources(name: &str) -> BTreeMap<PathBuf, String> {
    let root = repository().join("crates").join(name).join("src");
    let files = WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().extension() == Some("rs".as_ref()));
    let source = |path: &Path| {
        let mut module = path.strip_prefix(&root).unwrap().with_extension("");
        if ["mod", "lib", "main"]
            .iter()
            .any(|name| module.ends_with(name))
        {
            module.pop();
        }
        let text = fs::read_to_string(path).unwrap();
        (module, text.split("#[cfg(test)]").next().unwrap().into())
    };
    files.map(|entry| source(entry.path())).collect()
}

fn imports(module: &Path, sources: &BTreeMap<PathBuf, String>) -> BTreeSet<PathBuf> {
    let lines = sources[module]
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    let starts = [
        ("crate::", Path::new("")),
        ("super::", module.parent().unwrap_or(module)),
        ("self::", module),
    ];
    let mut used = BTreeSet::new();
    for (start, base) in starts {
        for rest in code.split(start).skip(1) {
            let end = rest
                .find(|c: char| !c.is_alphanumeric() && c != '_' && c != ':')
                .unwrap();
            let (stem, rest) = rest.split_at(end);
            let group = rest
                .strip_prefix('{')
                .map_or("", |group| group.split('}').next().unwrap());
            for item in group
                .split(',')
                .filter(|item| group.is_empty() || !item.trim().is_empty())
            {
                let path = base.join(format!("{stem}{}", item.trim()).replace("::", "/"));
                used.extend(
                    path.ancestors()
                        .find(|path| sources.contains_key(*path))
                        .map(Path::to_owned),
                );
            }
        }
    }
    used.remove(module);
    used
}
