"""Lists a project's benchmarks, or runs the chosen ones briefly and reports what became of each."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

FOLDER = Path(os.environ["BENCH_PYTEST_FOLDER"])
START = Path.cwd()

chosen: list[str] | None = None
seconds_each = 0.0
if (FOLDER / "names.json").exists():
    chosen, seconds_each = json.loads((FOLDER / "names.json").read_text(encoding="utf-8"))
# About a hundred samples. These win over a benchmark's own marker.
BRIEFLY = {
    "max_time": seconds_each,
    "min_time": seconds_each / 100,
    "min_rounds": 2,
    "warmup": True,
    "warmup_iterations": 1,
}
listed: list[str] = []
results: dict[str, dict[str, Any]] = {}


def name_of(node: Any) -> str:
    """Its id, with a path from the folder in which pytest started."""
    _, colons, rest = node.nodeid.partition("::")
    return f"{os.path.relpath(node.path if hasattr(node, 'path') else node.fspath, START)}{colons}{rest}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, None, None]:
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, None, None]:
    """Undoes the `addopts` that keep benchmarks out of a project's usual run, or would slow them."""
    option = config.option
    if not hasattr(option, "benchmark_skip"):
        raise pytest.UsageError("pytest-benchmark is not installed in this environment")
    vars(option).update(numprocesses=0, dist="no", tx=[], maxfail=0, cov_source=[], reruns=0)
    vars(option).update(benchmark_skip=False, benchmark_disable=False, benchmark_enable=True, benchmark_json=None)
    vars(option).update(benchmark_save=None, benchmark_autosave=None, benchmark_compare=[], benchmark_histogram=[])
    vars(option).update(benchmark_compare_fail=None, benchmark_cprofile=None, benchmark_storage=str(FOLDER))
    for key in ["markexpr", "keyword"]:
        if "not bench" in getattr(option, key):
            setattr(option, key, "")
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    if (yield).get_result().skipped:
        listed.append(name_of(collector))
        results[name_of(collector)] = {"outcome": "skipped"}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[Any]) -> Generator[None, None, None]:
    yield
    benchmarks = {name_of(item): item for item in items if "benchmark" in getattr(item, "fixturenames", ())}
    listed.extend(benchmarks)
    items[:] = [benchmarks[name] for name in chosen or benchmarks if name in benchmarks]
    for item in items:
        own = item.get_closest_marker("benchmark")
        item.add_marker(pytest.mark.benchmark(**{**(own.kwargs if own else {}), **BRIEFLY}), append=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any) -> Generator[None, Any, None]:
    report, name = (yield).get_result(), name_of(item)
    if report.failed:
        results[name] = {"outcome": "failed", "cause": report.longreprtext[-2000:]}
    elif report.skipped:
        results[name] = {"outcome": "skipped"}
    elif report.when == "call":
        found = item.funcargs["benchmark"].stats
        if found is None:
            results[name] = {"outcome": "skipped"}
        elif found.has_error:
            results[name] = {"outcome": "failed", "cause": "the function under test raised an exception"}
        else:
            seconds = [repr(float(time)) for time in found.stats.data]
            results[name] = {"outcome": "measured", "iterations": found.iterations, "seconds": seconds}


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: Any) -> None:
    (FOLDER / "results.json").write_text(json.dumps(listed if chosen is None else results))
    # Its summary is of no use here, and describing the machine takes a second.
    session.config._benchmarksession.benchmarks.clear()
    # Each benchmark has an outcome of its own.
    if session.exitstatus in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
        session.exitstatus = pytest.ExitCode.OK
