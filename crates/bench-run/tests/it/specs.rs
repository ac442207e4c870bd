//! The specs that ship, and those that the docs show.

use std::fs;

use bench_format::load;

use crate::logs::log;
use crate::support::{HEADER, Sandbox, assert_has, repository};

#[test]
fn each_shipped_spec_is_valid_pinned_and_names_its_schema() {
    let specs = walkdir::WalkDir::new(repository().join("specs"))
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let specs: Vec<_> = specs
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "toml")
        })
        .collect();
    assert!(specs.len() >= 4);
    for spec in specs {
        let text = fs::read_to_string(&spec).unwrap();
        let plan = load::plan(&text, None).unwrap_or_else(|error| panic!("{spec:?}: {error}"));
        assert!(
            plan.warnings
                .iter()
                .all(|warning| warning.contains("within 1% of 1"))
                && plan.corpora.iter().all(|corpus| corpus.pin.is_some())
        );
        // Other people's data is not in the repository.
        if !text.contains("/shared/") {
            Sandbox::new()
                .runner(&["check", spec.to_str().unwrap()])
                .exits(0);
        }
        let schema = text
            .lines()
            .next()
            .unwrap()
            .strip_prefix("#:schema ")
            .unwrap();
        assert!(spec.with_file_name(schema).is_file(), "{spec:?}");
    }
}

/// A block that has no `version` is read under the usual header.
#[test]
fn each_spec_in_the_docs_is_valid() {
    let pages = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for page in pages
        .chain([repository().join("README.md")])
        .filter(|page| page.extension().is_some_and(|extension| extension == "md"))
    {
        for block in fs::read_to_string(&page)
            .unwrap()
            .split("```toml\n")
            .skip(1)
        {
            let block = block.split("```").next().unwrap();
            let header = if block.contains("version = 1") {
                ""
            } else {
                HEADER
            };
            load::plan(&format!("{header}{block}"), None)
                .map(drop)
                .unwrap_or_else(|error| panic!("{page:?}: {error}"));
            checked += 1;
        }
    }
    assert!(checked >= 3);
}

#[test]
fn the_two_commits_spec_catches_a_slower_head() {
    let sandbox = Sandbox::new();
    let source = fs::read_to_string(repository().join("specs/two-commits/words.c")).unwrap();
    sandbox.write(
        "spec.toml",
        fs::read(repository().join("specs/two-commits/spec.toml")).unwrap(),
    );
    sandbox.write("input.log", log(1000, |_| 0));
    sandbox.shell("git init -q");
    for source in [
        source.clone(),
        source.replace(
            "int in_word = 0;",
            "int in_word = 0; int usleep(unsigned); usleep(100000);",
        ),
    ] {
        sandbox.write("words.c", source);
        sandbox.shell("git add .; git -c user.name=t -c user.email=t@example.org commit -qm t");
    }
    sandbox
        .run(&["--corpus", "input.log"])
        .exits(2)
        .says("--set base=VALUE");
    let bundle = sandbox
        .run(&["--corpus", "input.log", "--set", "base=HEAD~1"])
        .exits(0)
        .bundle();
    assert_has(
        &sandbox.verdict(&bundle, "fail")["evidence"]["revisions"],
        sandbox.shell("git rev-parse HEAD~1").trim(),
    );
}

#[test]
fn init_writes_the_log_spec_for_a_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("my logs/app.log", log(5000, |number| number % 4));
    sandbox.write(
        "spec.toml",
        sandbox
            .runner(&["init", "--logs", "my logs"])
            .exits(0)
            .stdout,
    );
    let bundle = sandbox.run(&[]).exits(0).bundle();
    sandbox.admit(&bundle, &["--gates", "a1,c1"]).exits(0);
    let flags = [
        "init",
        "--logs",
        "my logs",
        "--encode",
        "gzip -1 < {input}",
        "--decode",
        "gzip -d",
    ];
    sandbox.write("spec.toml", sandbox.runner(&flags).exits(0).stdout);
    sandbox
        .admit(&sandbox.run(&[]).exits(0).bundle(), &[])
        .exits(1)
        .says("is not at least 1.0")
        .says("pass  c1");
}

#[test]
fn init_writes_the_spec_for_a_commit_and_its_parent() {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q");
    for seconds in ["0", "0.05"] {
        sandbox.write("source", format!("#!/bin/sh\nsleep {seconds}\n"));
        sandbox.shell("git add .; git -c user.name=t -c user.email=t@example.org commit -qm t");
    }
    for line in ["./tool 'an argument'", "sh tool"] {
        sandbox.write(
            "spec.toml",
            sandbox
                .runner(&["init", "--build", "install source tool", line])
                .exits(0)
                .stdout,
        );
        sandbox.verdict(&sandbox.run(&[]).exits(0).bundle(), "fail");
    }
    assert!(!sandbox.path("tool").exists());
    sandbox
        .run(&["--set", "base=HEAD~5"])
        .exits(2)
        .says("git knows no commit `HEAD~5`");
}

#[test]
fn a_slip_is_told_what_to_do_next() {
    let sandbox = Sandbox::with_spec("subject.a.command = ['true']");
    let bundle = sandbox.bundle();
    sandbox.shell("touch empty.toml evidence/more.TGZ; mkdir logs; echo a > logs/a.log; printf '\\3757zXZ\\0' > logs/b.xz");
    sandbox
        .runner(&["int"])
        .exits(2)
        .says("did you mean `init`?");
    sandbox
        .runner(&["empty.toml"])
        .exits(2)
        .says("this file is empty");
    sandbox
        .runner(&["init", "--logs", "logs"])
        .exits(2)
        .says("--include");
    sandbox
        .runner(&["init", "--logs", "logs", "--include", "*.log"])
        .exits(0)
        .says("include = [\"*.log\"]");
    sandbox
        .admitter(&["audti", "evidence"])
        .exits(2)
        .says("did you mean `audit`?");
    sandbox
        .admitter(&["audit", "evidence/more.TGZ"])
        .exits(2)
        .says("unpack");
    sandbox
        .admitter(&["audit", "evidence"])
        .exits(0)
        .says("more.TGZ is not audited")
        .says("no finding counts");
    sandbox
        .admitter(&["audit", "evidence", "--spec", "spec.toml"])
        .exits(2)
        .says("filters by a spec's name");
    sandbox
        .admitter(&[
            "report",
            bundle.0.to_str().unwrap(),
            "spec.toml",
            "--html",
            "page",
        ])
        .exits(3)
        .says("passed over spec.toml");
}

#[test]
fn a_bad_spec_is_refused_with_its_file_and_line() {
    let sandbox = Sandbox::with_spec("[subject.a]\ncomand = ['true']\n");
    for args in [
        &["spec.toml"][..],
        &["check", "spec.toml"],
        &["pin", "spec.toml"],
    ] {
        sandbox
            .runner(args)
            .exits(2)
            .says("spec.toml: line 5: unknown key `comand`; did you mean `command`?")
            .says("5 | comand = ['true']");
    }
}

#[test]
fn a_spec_and_a_corpus_as_people_save_them_give_the_same_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write("mes données/Été.LOG", log(100, |_| 0));
    sandbox.shell("gzip 'mes données/Été.LOG'; mv 'mes données/Été.LOG'.{gz,GZ}");
    let body = "protocol.timeout = '30 s'\n[corpus.logs]\npath = 'mes données'\ninclude = ['*.log']\nunpack = true\nsha256 = 'PIN'\n\
        [subject.a]\nshell = '''\ncat {corpus}/Été.LOG\n'''\n[subject.b]\nshell = 'sleep 0.05'\n\
        [[gate]]\nid = 'g'\nkind = 'ratio'\nmetric = 'wall'\nsubject = 'a'\nbaseline = 'b'\nstatistic = 'min'\nat_most = 2\n";
    let pin = sandbox
        .shell("echo \"$(zcat mes*/* | sha256sum | cut -c-64)  Été.LOG\" | sha256sum | cut -c-64");
    sandbox.write(
        "spec.toml",
        format!("\u{feff}{HEADER}{body}")
            .replace('\n', "\r\n")
            .replace("PIN", &pin.trim().to_uppercase()),
    );
    sandbox.verdict(&sandbox.run(&[]).exits(0).bundle(), "pass");
    sandbox.admitter(&[""]).exits(2).says("bench-run made none");
}
