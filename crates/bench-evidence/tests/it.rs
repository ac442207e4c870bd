//! The specs that `bench` writes. The tests of `bench-run` have it run them.

use std::process::Command;

use bench_format::load;
use bench_format::plan::PlanView;

/// The plan, or the error.
fn compare(args: &[&str]) -> Result<PlanView, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_bench"))
        .args(["compare", "--print-spec"])
        .args(args)
        .output()
        .unwrap();
    if output.status.success() {
        return Ok(load::plan(str::from_utf8(&output.stdout).unwrap(), None).unwrap());
    }
    assert_eq!(output.status.code(), Some(2));
    Err(String::from_utf8(output.stderr).unwrap())
}

fn arguments(args: &[&str]) -> Vec<Vec<String>> {
    let plan = compare(args).unwrap();
    let argv = |cell| {
        plan.command_line(cell)
            .unwrap()
            .argv(|name| (name == "work").then_some("a path"))
    };
    plan.cells.keys().map(argv).collect()
}

#[test]
fn a_command_stays_as_it_was_typed() {
    assert_eq!(
        arguments(&["grep 'a \"b\"' '{work}'"]),
        [["grep", "a \"b\"", "{work}"]]
    );
    for line in [
        "echo \"'''\" \\\" | cat",
        "cd /",
        "A=1 env",
        "echo a\n[gate]\necho {work}",
        "ls ~",
    ] {
        let both = arguments(&[line, "true"]);
        assert_eq!([&both[0][4], &both[1][4]], [line, "true"]);
    }
}

#[test]
fn parameters_are_filled_in_as_text() {
    let all = arguments(&[
        "-L",
        "flags",
        "-a -b,c\\,d",
        "-L",
        "n",
        "1,2",
        "x {flags} {n}",
    ]);
    let lines: Vec<_> = all.iter().map(|argv| argv.join("|")).collect();
    assert_eq!(lines, ["x|-a|-b|1", "x|c,d|1", "x|-a|-b|2", "x|c,d|2"]);
    assert!(compare(&["-L", "n", "1,2", "-s", "make out-{n}", "./out-{n}"]).is_ok());
    assert_eq!(compare(&["x", "x"]).unwrap().subjects.raw[1].name, "x (2)");
}

#[test]
fn what_cannot_be_meant_is_refused() {
    let cases: [(&[&str], &str); 8] = [
        (&["--at-most=1.05", "x"], "a second command"),
        (&["--at-most=5%", "x", "y"], "such as 1.05"),
        (
            &["--at-most=1.05", "--runs=5", "x", "y"],
            "at least 11 samples",
        ),
        (&["--metric=wal", "x"], "did you mean `wall`"),
        (&["-p=a", "-p=b", "x", "y", "z"], "--prepare"),
        (&["-L", "n", "1,2", "x {m}"], "no command mentions `{n}`"),
        (
            &["-L", "n", "1,2", "-s", "seq {n} > file", "sort file {n}"],
            "every --setup runs first",
        ),
        (&[" "], "empty"),
    ];
    for (args, cause) in cases {
        let error = compare(args).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}
