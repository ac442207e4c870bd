"""`bench compare` and hyperfine take turns on a 5 ms command, beside three bursty neighbours."""

import statistics
from collections import defaultdict

from harness import SPIN, bench, beside_hogs, leave_report, run, steps_for, timed

TRIALS = 100
# With its defaults, hyperfine takes six seconds whatever the result, so it has only every fifth turn.
PEER_EVERY = 5

same, slower = (f"{SPIN} {steps}" for steps in steps_for([0.005, 0.005 * 1.11]))
wrong = abstained = 0
ours: dict[str, list[int]] = defaultdict(list)
theirs: list[int] = []
with beside_hogs():
    for trial, (right, subject) in enumerate([("pass", same), ("fail", slower)] * (TRIALS // 2)):
        with timed(ours[right]):
            judged = bench("compare", "--at-most=1.05", subject, same)["verdict"]
        abstained += judged == "abstain"
        wrong += judged not in (right, "abstain")
        if trial % PEER_EVERY == 0:
            with timed(theirs):
                run(["hyperfine", "-N", "--style=none", subject, same])

pass_ns, fail_ns = (statistics.median(ours[right]) for right in ("pass", "fail"))
leave_report("gate", wrong=wrong, abstained=abstained, pass_ns=pass_ns, fail_ns=fail_ns)
leave_report("hyperfine", pass_ns=statistics.median(theirs), fail_ns=statistics.median(theirs))
