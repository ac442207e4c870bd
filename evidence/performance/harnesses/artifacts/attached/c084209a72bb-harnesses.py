"""`bench diff` on a Criterion suite and a Go suite, beside `cargo bench` and `go test -count 10` on both sides."""

import os
import statistics
from pathlib import Path
from typing import Any

from harness import WORK, bench, beside_hogs, commit, leave_report, repository, run, timed

TRIALS, QUIET_TRIALS = 20, 3
CHANGED = "chain/1000"
# The slower side differs only in a number, so that no other benchmark's code moves.
STEPS = "1000"
RUST = {
    ".gitignore": "target\n",
    "Cargo.toml": "[package]\nname = 'suite'\nedition = '2024'\n[[bench]]\nname = 'all'\nharness = false\n"
    "[dev-dependencies]\ncriterion = { version = '0.8', default-features = false }\n",
    "src/lib.rs": f"pub static STEPS: u64 = {STEPS};\n",
    "benches/all.rs": """use std::{collections::BTreeMap, hint::black_box};
use criterion::{BenchmarkId, Criterion};
fn next(state: u64) -> u64 { (state ^ state >> 29).wrapping_mul(0x9e3779b97f4a7c15) }
fn all(criterion: &mut Criterion) {
    for size in [10, 100, 1000, 10000] {
        let numbers: Vec<_> = std::iter::successors(Some(1), |&state| Some(next(state))).take(size).collect();
        let texts: Vec<_> = numbers.iter().map(u64::to_string).collect();
        let steps = if size == 1000 { *black_box(&suite::STEPS) } else { size as u64 };
        let mut add = |name: &str, work: &dyn Fn() -> u64| {
            criterion.benchmark_group(name).bench_function(BenchmarkId::from_parameter(size), |b| b.iter(work));
        };
        add("chain", &|| (0..black_box(steps)).fold(black_box(1), |state, _| next(state)));
        add("sort", &|| { let mut copy = numbers.clone(); copy.sort_unstable(); copy[0] });
        add("map", &|| { let mut map = BTreeMap::new(); map.extend(numbers.iter().zip(0..)); map.len() as u64 });
        add("format", &|| numbers.iter().map(|number| black_box(number.to_string()).len() as u64).sum());
        add("parse", &|| texts.iter().fold(0, |all, text| all ^ text.parse::<u64>().unwrap()));
    }
}
criterion::criterion_group!(group, all);
criterion::criterion_main!(group);
""",
}
GO = {
    "go.mod": "module example.org/suite\ngo 1.20\n",
    "steps.go": f"package suite\nvar Steps = {STEPS}\n",
    "all_test.go": """package suite
import ("sort"; "strconv"; "testing")
var kept uint64
func next(state uint64) uint64 { return (state ^ state>>29) * 0x9e3779b97f4a7c15 }
func BenchmarkChain(b *testing.B) {
    state := uint64(1)
    for i := 0; i < b.N*Steps; i++ { state = next(state) }
    kept = state
}
func BenchmarkFormat(b *testing.B) { for i := 0; i < b.N; i++ { kept += uint64(len(strconv.Itoa(i + 1000))) } }
func BenchmarkSort(b *testing.B) {
    for i := 0; i < b.N; i++ {
        numbers, state := make([]int, 1000), uint64(1)
        for place := range numbers { state = next(state); numbers[place] = int(state >> 1) }
        sort.Ints(numbers)
    }
}
""",
}


def project(name: str, files: dict[str, str]) -> None:
    repository(name)
    for path, text in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    if "Cargo.toml" in files:
        run(["cargo", "bench", "--no-run", "--quiet"])
    commit()


def set_steps(files: dict[str, str], path: str, steps: int) -> None:
    Path(path).write_text(files[path].replace(STEPS, str(steps)))


def time_ns(verdict: Any) -> int:
    """All but the builds: listing, the trial of each benchmark, the rounds, and the run that proves each side."""
    return sum(int(phase["wall_ns"]) for phase in verdict["evidence"]["phases"] if phase["name"] != "building")


def judged(verdict: Any, result: str) -> set[str]:
    return {finding["cell"]["benchmark"] for finding in verdict["findings"] if finding["result"] == result}


def criterions_own() -> tuple[int, int]:
    """Its time on both sides, and the unchanged benchmarks that it calls slower or faster."""
    times: list[int] = []
    for steps, flag in [(1000, "--save-baseline=before"), (1080, "--baseline=before")]:
        set_steps(RUST, "src/lib.rs", steps)
        run(["cargo", "bench", "--no-run", "--quiet"])
        with timed(times):
            printed = run(["cargo", "bench", "--quiet", "--bench=all", "--", flag, "--noplot"])
    reports = [report for report in printed.split("\n\n") if not report.startswith(f"{CHANGED} ")]
    return sum(times), sum(report.count("Performance has") for report in reports)


def measure_criterion() -> dict[str, dict[str, float]]:
    project("rust", RUST)
    quiet_ns, quiet_alarms = criterions_own()
    quiet = [bench("diff") for _ in range(QUIET_TRIALS)]
    with beside_hogs():
        busy_ns, busy_alarms = criterions_own()
        busy = [bench("diff") for _ in range(TRIALS)]
    set_steps(RUST, "src/lib.rs", 1020)
    fine = [bench("diff", "--at-most=1.01", f"--filter={CHANGED}") for _ in range(5)]
    ours = {
        "quiet_ns": statistics.median(map(time_ns, quiet)),
        "busy_ns": statistics.median(map(time_ns, busy)),
        "wrong_trials": sum(judged(verdict, "fail") != {CHANGED} for verdict in busy),
        "false_alarms": sum(len(judged(verdict, "fail") - {CHANGED}) for verdict in busy + quiet),
        "abstentions": sum(len(judged(verdict, "abstain")) for verdict in busy),
        "fine_ns": max(map(time_ns, fine)),
        "fine_missed": sum(verdict["verdict"] != "fail" for verdict in fine),
    }
    theirs = {"quiet_ns": quiet_ns, "busy_ns": busy_ns, "busy_alarms": busy_alarms, "quiet_alarms": quiet_alarms}
    return {"diff": ours, "peer": dict(theirs)}


def measure_go() -> dict[str, dict[str, float]]:
    project("go", GO)
    times: list[int] = []
    for steps in [1000, 1080]:
        set_steps(GO, "steps.go", steps)
        run(["go", "test", "-c", "-o", WORK / "go.test"])
        with timed(times):
            run([WORK / "go.test", "-test.bench=.", "-test.count=10"])
    verdicts = [bench("diff") for _ in range(QUIET_TRIALS)]
    ours = {
        "go_ns": statistics.median(map(time_ns, verdicts)),
        "go_wrong": sum(judged(verdict, "fail") != {"BenchmarkChain"} for verdict in verdicts),
    }
    return {"diff": ours, "peer": {"go_ns": sum(times)}}


os.environ["XDG_CACHE_HOME"] = str(WORK / "cache")
of_go, of_criterion = measure_go(), measure_criterion()
for subject in of_go:
    leave_report(subject, "ns", **of_go[subject], **of_criterion[subject])
