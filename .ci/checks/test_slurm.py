"""`--on slurm`, on a real one-node cluster that has a network of its own."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ADMITTER, HEADER, RUNNER, run

SUITE = """params.word = 'x'
[subject.suite]
list = 'seq 7'
sliced = true
shell = '''%s
sed 's/.*/{"case": "&", "result": "passed"}/' {cases} > "$BENCH_REPORT"; : {word}'''
[[gate]]
id = 'all'
kind = 'coverage'
subject = 'suite'
"""
TIMED = "[[gate]]\nid = 'quick'\nkind = 'limit'\nsubject = 'suite'\nmetric = 'wall'\nat_most = '1m'\nadvisory = true\n"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The start of a command line that reaches it."""
    folder = tmp_path_factory.mktemp("slurm")
    script = Path(__file__).with_name("cluster.sh")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-n", "bash", script, folder], **pipes) as process:
        assert process.stdout.readline() == b"ready\n", [log.read_text() for log in folder.glob("*.log")]
        yield ["nsenter", f"--target={process.pid}", "--net", "env", f"SLURM_CONF={folder}/slurm.conf"]


def submit(cluster, folder, body, *flags):
    folder = folder / "it's 100% here"
    folder.mkdir()
    (folder / "spec.toml").write_text(HEADER + body)
    argv = [*cluster, RUNNER, "spec.toml", "--on", "slurm", "--shards", "3", *flags]
    return folder, subprocess.Popen(argv, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def reconciled(folder, paths):
    return json.loads(run(ADMITTER, *paths.splitlines(), "--format=json", cwd=folder, codes=(0, 1, 3)))


@pytest.mark.parametrize(("gates", "exclusive"), [("", False), (TIMED, True)], ids=["untimed", "timed"])
def test_an_array_runs_every_shard(cluster, tmp_path, gates, exclusive):
    body = (
        "protocol = { samples = 1, warmups = 0 }\n"
        + SUITE % 'scontrol show job "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" >> jobs'
        + gates
    )
    folder, process = submit(cluster, tmp_path, body, "--set", "word=$(a) 'b", "--", "--comment=passed on")
    paths, said = process.communicate(timeout=120)
    assert process.returncode == 0, said
    assert "of 3 ended" in said
    verdict = reconciled(folder, paths)
    assert (verdict["verdict"], verdict["evidence"]["params"]) == ("pass", {"word": "$(a) 'b"})
    jobs = (folder / "jobs").read_text()
    assert [jobs.count(text) for text in ("Comment=passed on", "Requeue=0")] == [3, 3]
    assert jobs.count("OverSubscribe=NO") == 3 * exclusive


def test_a_lost_task_is_reported_and_not_retried(cluster, tmp_path):
    script = (
        'echo >> "tries-$SLURM_ARRAY_TASK_ID"; if [ "$SLURM_ARRAY_TASK_ID" = 2 ]; then kill -9 "$SLURM_TASK_PID"; fi'
    )
    folder, process = submit(cluster, tmp_path, SUITE % script)
    paths, said = process.communicate(timeout=120)
    assert (process.returncode, (folder / "tries-2").read_text()) == (1, "\n")
    assert "shard 2 is lost" in said
    verdict = reconciled(folder, paths)
    assert (verdict["verdict"], verdict["reservations"][0]["reason"]) == ("abstain", "the run lacks 1 shard: 2/3")


def test_ctrl_c_cancels_the_array(cluster, tmp_path):
    folder, process = submit(cluster, tmp_path, SUITE % "touch started; sleep 600")
    deadline = time.monotonic() + 60
    while not (folder / "started").exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    os.kill(process.pid, signal.SIGINT)
    paths, said = process.communicate(timeout=120)
    assert process.returncode == 130, said
    assert run(*cluster, "squeue", "--noheader") == b""
    assert reconciled(folder, paths)["verdict"] == "abstain"


def test_an_option_that_sbatch_refuses_is_a_refusal(cluster, tmp_path):
    _, process = submit(cluster, tmp_path, SUITE % "", "--", "--partition=none")
    assert "nvalid partition" in process.communicate(timeout=60)[1]
    assert process.returncode == 2
