"""Generating the data sets beside `jq -c .`, and the trial of formats at three sizes."""

from functools import partial
from pathlib import Path

from harness import (
    ADMITTER,
    ROOT,
    RUNNER,
    peak_mebibytes,
    run,
    seconds,
    side_by_side,
    spec,
    target,
    targets_heading,
)


def generating(scratch: Path) -> None:
    ratios = {}
    for name in [line.split()[0] for line in run([RUNNER, "datasets"]).splitlines()[1:]]:
        scripts = [
            f"{RUNNER} datasets {name} --rows 50000 --format jsonl > {scratch}/data",
            f"jq -c . {scratch}/data > {scratch}/copy",
        ]
        ours, jq = side_by_side([partial(run, ["sh", "-c", script]) for script in scripts], rounds=3)
        ratios[name] = ours / jq
    targets_heading()
    worst, best = max(ratios, key=ratios.__getitem__), min(ratios, key=ratios.__getitem__)
    detail = f"on {worst}; {ratios[best]:.3g} on {best}"
    target("Generating JSON Lines ÷ `jq -c .` on them, at worst", ratios[worst], at_most=0.5, detail=detail)


def trial(scratch: Path) -> None:
    def run_and_admit(spec_file: Path) -> None:
        run([ADMITTER, run([RUNNER, spec_file, "--evidence-dir", scratch / "evidence"])])

    def peaks(name: str, rows: int, copies: int) -> list[float]:
        """Of the runner with its codecs, and of the admitter."""
        body = "protocol.iterations = 2\n" + "".join(
            f"subject.{f}.builtin = '{f}'\n" for f in ("json", "csv", "parquet")
        )
        for seed in range(copies):
            body += f"[corpus.c{seed}]\nretain = true\n"
            body += f"generate = {{ dataset = 'flat-users', rows = {rows}, seed = {seed} }}\n"
        runner = peak_mebibytes(
            [RUNNER, spec(scratch / f"{name}.toml", body), "--evidence-dir", scratch / name], scratch
        )
        return [runner, peak_mebibytes([ADMITTER, *(scratch / name).glob("*-nogit")], scratch)]

    targets_heading()
    target(
        "Seconds to run and admit `specs/data-formats.toml`",
        seconds(lambda: run_and_admit(ROOT / "specs/data-formats.toml")),
        at_most=10,
    )
    tenth, large, several = peaks("tenth", 100_000, 1), peaks("large", 1_000_000, 1), peaks("several", 1_000_000, 3)
    for place, program in enumerate(["run", "admission"]):
        for what, ours, theirs, most in [
            ("three large data sets ÷ one", several, large, 1.25),
            ("a large data set ÷ a tenth of it", large, tenth, 10),
        ]:
            detail = f"{ours[place]:.0f} MiB against {theirs[place]:.0f}"
            target(f"Peak memory of the {program}, {what}", ours[place] / theirs[place], at_most=most, detail=detail)
