"""Gates and hyperfine take turns on a 5 ms command, beside three bursty neighbours."""

import json
import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from harness import WORK, bundle, gate, leave_report, run, spec, verdict

TRIALS = 100
SPIN, HOG = WORK / "spin", WORK / "hog"


def hyperfine(runs: int, commands: list[str]) -> list[float]:
    """The median of each command."""
    export = WORK / "hyperfine.json"
    run(["hyperfine", "-N", "--style=none", f"--runs={runs}", "--export-json", export, *commands])
    return [result["median"] for result in json.loads(export.read_text())["results"]]


def prepared(name: str, duration: float) -> tuple[Path, list[str]]:
    counts = [round(4_000_000 * (wanted - start_up) / (trial - start_up)) for wanted in (duration, 0.005)]
    body = "".join(f"subject.{s}.command = ['{SPIN}', '{n}']\n" for s, n in zip("ab", counts, strict=True))
    body += gate("ratio", "a", "metric = 'wall'\nbaseline = 'b'\nat_most = 1.05")
    return spec(name, body), [f"{SPIN} {count}" for count in counts]


for program in (SPIN, HOG):
    run(["cc", "-O2", "-static", "-o", program, f"{program.name}.c"])
start_up, trial = hyperfine(100, [f"{SPIN} 0", f"{SPIN} 4000000"])
cases = {"pass": prepared("same", 0.005), "fail": prepared("slower", 0.005 * 1.11)}
wrong = abstained = their_wrong = 0
ours, theirs, rounds = [], [], []
with ExitStack() as stack:
    for seed in range(3):
        process = stack.enter_context(subprocess.Popen([HOG, str(seed + 1)]))
        stack.callback(process.kill)
    for right in ["pass", "fail"] * (TRIALS // 2):
        spec_file, commands = cases[right]
        start = time.perf_counter_ns()
        finding = verdict(bundle(spec_file))["findings"][0]
        judged = finding["result"]
        middle = time.perf_counter_ns()
        subject, baseline = hyperfine(30, commands)
        ours.append(middle - start)
        theirs.append(time.perf_counter_ns() - middle)
        rounds.append(finding["counts"]["samples"])
        abstained += judged == "abstain"
        wrong += judged not in (right, "abstain")
        their_wrong += (subject / baseline <= 1.05) != (right == "pass")
leave_report(
    "gate", wrong=wrong, abstained=abstained, rounds=statistics.median(rounds), median_ns=statistics.median(ours)
)
leave_report("hyperfine", wrong=their_wrong, median_ns=statistics.median(theirs))
