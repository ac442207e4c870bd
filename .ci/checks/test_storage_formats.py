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
    assert ["`postgres` has a server" in note for note in verdict["notes"]] == [True]
    text = admit(spec.parent / bundle).decode()
    assert all(engine in text for engine in ("PostgreSQL ", "pyoxigraph 0.", "pandas 3.", "sqlite: 3."))


def test_ctrl_c_stops_the_server_which_never_ran_as_root(spec):
    with subprocess.Popen([RUNNER, spec], cwd=spec.parent, stderr=subprocess.PIPE, text=True) as runner:
        next(line for line in runner.stderr if line.startswith("measuring"))
        listing = run("ps", "-eo", "pid=,ppid=,uid=,comm=").decode().splitlines()
        processes = [line.split(maxsplit=3) for line in listing]
        ours = {str(runner.pid)}
        for _ in range(4):
            ours |= {pid for pid, parent, *_ in processes if parent in ours}
        servers = {pid: user for pid, _, user, name in processes if pid in ours and name == "postgres"}
        runner.send_signal(signal.SIGINT)
        said = runner.stderr.read()
    assert servers and "0" not in servers.values()
    assert "server stopped" in said
    assert not any(Path("/proc", pid).exists() for pid in servers)
