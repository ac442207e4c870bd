"""Gates on instructions at 1.001, beside three bursty neighbours."""

import shutil

from harness import SPIN, WORK, bench, beside_hogs, compile_c, leave_report

TRIALS = 20

compile_c(SPIN)
copy = shutil.copy(SPIN, WORK / "another-spin")
wrong, rounds = 0, []
with beside_hogs():
    for right, steps in [("pass", 4_000_000), ("fail", 4_012_000)] * TRIALS:
        judged = bench("compare", "--metric=instructions", "--at-most=1.001", f"{copy} {steps}", f"{SPIN} 4000000")
        wrong += judged["verdict"] != right
        rounds.append(judged["findings"][-1]["counts"]["samples"])

leave_report("gate", not_right=wrong, rounds=max(rounds))
