"""The set-up of `bench diff` on a Rust project, beside Cargo; and bisecting beside bursty neighbours."""

import json
import os
import shutil
import statistics
import subprocess
from pathlib import Path

from harness import BENCH, SPIN, WORK, bench, beside_hogs, commit, leave_report, repository, run, steps_for, timed

EDITS, BISECTIONS, COMMITS = 5, 20, 64
BUILD = ["cargo", "build", "--release", "--quiet"]
FILES = {
    ".gitignore": "target\n",
    "Cargo.toml": "[workspace]\nmembers = ['tool', 'words']\nresolver = '3'\n",
    "words/Cargo.toml": "[package]\nname = 'words'\nedition = '2024'\n[dependencies]\nregex = '1'\n",
    "words/src/lib.rs": "pub fn count(text: &str) -> usize {\n"
    '    regex::Regex::new(r"\\w+").unwrap().find_iter(text).count()\n}\n',
    "tool/Cargo.toml": "[package]\nname = 'tool'\nedition = '2024'\n[dependencies]\nwords.path = '../words'\n"
    "clap = { version = '4', features = ['derive'] }\nserde_json = '1'\n",
    "tool/src/main.rs": """#[derive(clap::Parser)]
struct Flags { repeats: usize }
fn main() {
    let text = "one two three ".repeat(<Flags as clap::Parser>::parse().repeats);
    println!("{}", serde_json::json!({ "words": words::count(&text) }));
}
""",
}


def edit(number: int) -> None:
    with Path("tool/src/main.rs").open("a") as source:
        source.write(f"const _EDIT_{number}: u8 = 0;\n")


def set_up_ns() -> int:
    """All that the runner does before its first run."""
    verdict = bench("diff", "--build", " ".join(BUILD), "--", "target/release/tool 10000")
    if verdict["verdict"] != "pass":
        raise RuntimeError(json.dumps(verdict["findings"]))
    return next(int(phase["start_ns"]) for phase in verdict["evidence"]["phases"] if phase["name"] == "measuring")


def measure_set_up() -> None:
    repository("rust")
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    run(["cargo", "fetch", "--quiet"])
    commit()
    builds: list[int] = []
    ours = []
    for number in range(1 + EDITS):
        edit(number)
        with timed(builds):
            run(BUILD)
        ours.append(set_up_ns())
    # The second is to take at most 1.5 times the build, plus a second.
    leave_report("diff", "ns", first_ns=ours[0], next_ns=max(0, statistics.median(ours[1:]) - 1e9))
    leave_report("cargo", "ns", first_ns=builds[0], next_ns=statistics.median(builds[1:]))


def measure_bisecting() -> None:
    steps = steps_for([0.01, 0.011])
    wrong, comparisons = 0, []
    for trial in range(BISECTIONS):
        repository(f"history-{trial}")
        shutil.copy(SPIN, "spin")
        culprit, commits = 1 + trial * 27 % COMMITS, []
        for number in range(1 + COMMITS):
            Path("steps").write_text(f"{steps[number >= culprit]} {number}")
            commits.append(commit())
        evidence = WORK / f"steps-{trial}"
        argv = [BENCH, "bisect", f"--evidence-dir={evidence}", commits[0], "--", "exec ./spin $(<steps)"]
        with beside_hogs():
            printed = subprocess.run(argv, capture_output=True, text=True, check=False).stdout
        wrong += printed.splitlines()[-1] != commits[culprit]
        comparisons.append(len(list(evidence.glob("*/run.json"))))
    leave_report("bisect", wrong=wrong, comparisons=max(comparisons))


os.environ["XDG_CACHE_HOME"] = str(WORK / "cache")
measure_set_up()
measure_bisecting()
