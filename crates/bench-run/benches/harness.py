"""What the benchmarks share: the two commands, side-by-side timing, and the table of targets."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
RUNNER = str(ROOT / "target/release/bench-run")
ADMITTER = str(ROOT / "target/release/bench-admit")
CORPORA = ROOT.parent / "shared/corpora"
HEADER = 'version = 1\nname = "bench"\nhost.allow_unknown_kind = true\n'

Argv = Sequence[str | Path]
missed: list[str] = []


def run(argv: Argv, codes: Sequence[int] = (0,)) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    if done.returncode not in codes:
        raise RuntimeError(f"{argv} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def spec(path: Path, body: str) -> Path:
    path.write_text(HEADER + body)
    run([RUNNER, "pin", path])
    return path


def bundle(spec_file: Path) -> Path:
    return Path(run([RUNNER, spec_file, "--evidence-dir", spec_file.parent / "evidence"]))


def verdict(bundle_folder: Path) -> Any:
    return json.loads(run([ADMITTER, bundle_folder, "--format", "json"], codes=(0, 1, 3)))


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def side_by_side(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The median time of each job, over rounds in which each takes a turn."""
    times = [[seconds(job) for job in jobs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def peak_mebibytes(argv: Argv, scratch: Path) -> float:
    """Through the runner, since a child of this script would start with this script's peak."""
    command = json.dumps([os.fspath(argument) for argument in argv])
    body = f"protocol.order = 'sequential'\nsubject.a.command = {command}\n"
    sample = json.loads((bundle(spec(scratch / "peak.toml", body)) / "samples.jsonl").read_text())
    if sample["exit_code"] not in (0, 1, 3):
        raise RuntimeError(f"{argv} ended as {sample}")
    return float(sample["peak_rss_bytes"]) / 2**20


def target(what: str, figure: float, *, at_most: float | None = None, at_least: float = 0, detail: str = "") -> None:
    met = figure >= at_least and (at_most is None or figure <= at_most)
    bound = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
    shown = f"{figure:.0f}" if figure >= 100 else f"{figure:.3g}"
    print(f"| {what} | {bound} | {shown}{'' if met else ' (missed)'} | {detail} |", flush=True)
    if not met:
        missed.append(what)


def ratio_target(what: str, ours: float, theirs: float, at_most: float) -> None:
    target(what, ours / theirs, at_most=at_most, detail=f"{ours:.3g} s against {theirs:.3g} s")


def targets_heading() -> None:
    print("\n| what | target | measured | |\n|---|---|---|---|")
