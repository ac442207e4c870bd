"""Times the planning and admitting of 10,000 cells, and sums the times of their runs."""

import json
import statistics
import time

from harness import ADMITTER, RUNNER, WORK, bundle, gate, leave_report, run, spec

run(["cc", "-O2", "-static", "-o", WORK / "noop", "noop.c"])
body = "protocol = { warmups = 0, samples = 1 }\nsubject.noop.command = ['./noop', '{a}', '{b}']\n"
spec_file = spec(
    "matrix", body + f"[matrix]\na = {list(range(100))}\nb = {list(range(100))}\n" + gate("succeeds", "noop")
)
made, times = bundle(spec_file), []
for _ in range(9):
    start = time.perf_counter_ns()
    run([RUNNER, "check", spec_file])
    run([ADMITTER, made])
    times.append(time.perf_counter_ns() - start)
leave_report("plan-and-admit", ns=statistics.median(times))
leave_report("runs", ns=sum(json.loads(line)["wall_ns"] for line in (made / "samples.jsonl").read_text().splitlines()))
