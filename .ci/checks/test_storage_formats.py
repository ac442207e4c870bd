"""The storage-formats example on its real engines, at a small size."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, RUNNER, admit, run


@pytest.fixture
def spec(tmp_path):
    spec = shutil.copytree(ROOT / "specs/storage-formats", tmp_path / "example") / "spec.toml"
    spec.write_text(spec.read_text().replace("1000000", "5000"))
    run(RUNNER, "pin", spec)
    return spec


def test_the_engines_agree_but_for_a_query_that_was_made_wrong(spec):
    query = spec.parent / "sparql/top.rq"
    query.write_text(query.read_text().replace("LIMIT 10", "LIMIT 9"))
    bundle = run(RUNNER, spec, cwd=spec.parent).decode().strip()
    verdict = json.loads(admit(spec.parent / bundle, "--format", "json"))
    cells = verdict["evidence"]["cells"]
    assert (verdict["verdict"], len(cells)) == ("fail", 42)
    failed = [(cell["cell"], cell["status"]) for cell in cells if cell["status"] != "ok"]
    assert failed == [({"query": "top", "subject": "rdf"}, "wrong-answer")]
    served = [cell["metrics"] for cell in cells if cell["cell"]["subject"] == "postgres"]
    assert all("MiB" in metrics["server.peak_rss"]["max"]["display"] for metrics in served)
    text = admit(spec.parent / bundle).decode()
    assert all(engine in text for engine in ("(PostgreSQL) ", "pyoxigraph 0.", "pandas 3.", "sqlite: 3."))


def postgres_under(runner):
    """The user of each of its processes, once the server has started its workers."""
    listing = run("ps", "-eo", "pid=,ppid=,uid=,comm=").decode().splitlines()
    processes = [line.split(maxsplit=3) for line in listing]
    ours = {str(runner)}
    for _ in range(4):
        ours |= {pid for pid, parent, *_ in processes if parent in ours}
    servers = {pid: user for pid, _, user, name in processes if pid in ours and name == "postgres"}
    return servers if len(servers) > 4 else {}


def test_ctrl_c_stops_the_server_which_never_ran_as_root(spec):
    with subprocess.Popen([RUNNER, spec], cwd=spec.parent, stderr=subprocess.PIPE, text=True) as runner:
        next(line for line in runner.stderr if line.startswith("measuring"))
        while not (servers := postgres_under(runner.pid)):
            assert runner.poll() is None
        runner.send_signal(signal.SIGINT)
        runner.stderr.read()
    assert servers and "0" not in servers.values()
    assert "database system is shut down" in next(spec.parent.glob("evidence/*.logs/*-server.log")).read_text()
    assert not any(Path("/proc", pid).exists() for pid in servers)
