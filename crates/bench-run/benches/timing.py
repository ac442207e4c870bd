"""Timing gates beside `hyperfine -N`. Needs `hyperfine` and a C compiler."""

import json
import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from harness import ADMITTER, RUNNER, bundle, ratio_target, run, side_by_side, spec, target, targets_heading, verdict

SPIN = """
#include <stdlib.h>
int main(int count, char **args) {
    unsigned long state = 1;
    for (long left = atol(args[1]); left > 0; left--) {
        state = state * 6364136223846793005UL + (state >> 29);
        __asm__ volatile("" : "+r"(state));
    }
    return 0;
}
"""
# Busy and idle in turn, for 20 to 400 ms each.
HOG = """
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
int main(int count, char **args) {
    srand(atoi(args[1]));
    for (;;) {
        for (long until = now() + 20 + rand() % 380; now() < until;) {}
        usleep(1000 * (20 + rand() % 380));
    }
}
"""
TRIALS = 100


def compiled(name: str, source: str, scratch: Path) -> Path:
    (scratch / f"{name}.c").write_text(source)
    run(["cc", "-O2", "-static", "-o", scratch / name, scratch / f"{name}.c"])
    return scratch / name


def hyperfine(runs: int, commands: list[str], scratch: Path) -> list[float]:
    """The median of each command."""
    export = scratch / "hyperfine.json"
    run(["hyperfine", "-N", "--style=none", f"--runs={runs}", "--export-json", export, *commands])
    return [result["median"] for result in json.loads(export.read_text())["results"]]


def overhead(scratch: Path) -> None:
    noop = compiled("noop", "int main(void) { return 0; }", scratch)
    body = f"protocol = {{ warmups = 0, samples = 2000 }}\nsubject.noop.command = ['{noop}']\n"
    spec_file = spec(scratch / "noop.toml", body)
    bundles: list[Path] = []
    theirs: list[float] = []
    jobs = [
        lambda: bundles.append(bundle(spec_file)),
        lambda: theirs.extend(hyperfine(2000, [str(noop)], scratch)),
    ]
    our_total, their_total = side_by_side(jobs, rounds=15)
    walls = [verdict(made)["evidence"]["cells"][0]["metrics"]["wall"] for made in bundles]
    ours = [int(top) / int(bottom) / 1e9 for top, bottom in (w["median"]["exact"].split("/") for w in walls)]
    targets_heading()
    ratio_target("Median of a no-op ÷ hyperfine's", statistics.median(ours), statistics.median(theirs), 1.05)
    ratio_target("2,000 no-op runs ÷ hyperfine's", our_total, their_total, 1.25)


def matrix(scratch: Path) -> None:
    noop = compiled("noop", "int main(void) { return 0; }", scratch)
    body = f"protocol = {{ warmups = 0, samples = 1 }}\nsubject.noop.command = ['{noop}', '{{a}}', '{{b}}']\n"
    body += f"[matrix]\na = {list(range(100))}\nb = {list(range(100))}\n"
    spec_file = spec(scratch / "matrix.toml", body + "[[gate]]\nid = 'g'\nkind = 'succeeds'\nsubject = 'noop'\n")
    made = bundle(spec_file)
    runs = sum(json.loads(line)["wall_ns"] for line in (made / "samples.jsonl").read_text().splitlines()) / 1e9
    ours = side_by_side([lambda: run([RUNNER, "check", spec_file]), lambda: run([ADMITTER, made])], rounds=5)
    targets_heading()
    ratio_target("Planning and admitting 10,000 cells ÷ one no-op run of each", sum(ours), runs, 0.05)


def noise(scratch: Path) -> None:
    spin, hog = compiled("spin", SPIN, scratch), compiled("hog", HOG, scratch)
    start_up, trial = hyperfine(100, [f"{spin} 0", f"{spin} 4000000"], scratch)

    def steps(duration: float) -> int:
        return round(4_000_000 * (duration - start_up) / (trial - start_up))

    def prepared(name: str, duration: float) -> tuple[Path, list[str]]:
        counts = [steps(duration), steps(0.005)]
        body = "".join(f"subject.{s}.command = ['{spin}', '{n}']\n" for s, n in zip("ab", counts, strict=True))
        body += "[[gate]]\nid = 'g'\nkind = 'ratio'\nmetric = 'wall'\n"
        body += "subject = 'a'\nbaseline = 'b'\nat_most = 1.05\n"
        return spec(scratch / f"{name}.toml", body), [f"{spin} {count}" for count in counts]

    cases = {"pass": prepared("same", 0.005), "fail": prepared("slower", 0.005 * 1.11)}
    wrong = abstained = their_wrong = 0
    ours, theirs, rounds = [], [], []
    with ExitStack() as stack:
        for seed in range(3):
            process = stack.enter_context(subprocess.Popen([hog, str(seed + 1)]))
            stack.callback(process.kill)
        for right in ["pass", "fail"] * (TRIALS // 2):
            spec_file, commands = cases[right]
            start = time.perf_counter()
            judged = verdict(bundle(spec_file))
            middle = time.perf_counter()
            subject, baseline = hyperfine(30, commands, scratch)
            ours.append(middle - start)
            theirs.append(time.perf_counter() - middle)
            rounds.append(judged["findings"][0]["counts"]["samples"])
            abstained += judged["verdict"] == "abstain"
            wrong += judged["verdict"] not in (right, "abstain")
            their_wrong += (subject / baseline <= 1.05) != (right == "pass")
    targets_heading()
    target(f"Wrong verdicts in {TRIALS} trials", wrong, at_most=0, detail=f"hyperfine's medians: {their_wrong}")
    target("Abstentions", abstained, at_most=5, detail=f"median of {statistics.median(rounds):g} rounds")
    median = statistics.median
    ratio_target("Time to the verdict ÷ hyperfine's 30 + 30 runs", median(ours), median(theirs), 0.5)
