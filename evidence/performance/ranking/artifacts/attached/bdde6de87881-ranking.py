"""`bench compare` and hyperfine take turns to rank commands of 10, 20 and 30 ms."""

import statistics

from harness import SPIN, bench, leave_report, run, steps_for, timed

TRIALS = 3

in_order = [f"{SPIN} {steps}" for steps in steps_for([0.01, 0.02, 0.03])]
commands = [in_order[1], in_order[2], in_order[0]]
wrong = 0
ours: list[int] = []
theirs: list[int] = []
for _ in range(TRIALS):
    with timed(ours):
        places = bench("compare", *commands)["ranking"]["places"]
    wrong += [place["cell"]["subject"] for place in places if place["is_told_apart"]] != in_order
    with timed(theirs):
        run(["hyperfine", "-N", "--style=none", *commands])

leave_report("bench", wrong=wrong, median_ns=statistics.median(ours))
leave_report("hyperfine", median_ns=statistics.median(theirs))
