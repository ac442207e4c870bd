"""Guards on the real compiler and Cargo, and coverage from the real pytest and nextest."""

import json
import sys
from pathlib import Path

import pytest
from conftest import ADMITTER, ROOT, RUNNER, admit, bundle_of, run


def verdict(bundle):
    return json.loads(admit(bundle, "--format", "json"))


@pytest.mark.parametrize(
    ("name", "wanted", "status"), [("spec.toml", "pass", "ok"), ("tripped.toml", "fail", "guard-tripped")]
)
def test_the_warm_build_examples(tmp_path, name, wanted, status):
    judged = verdict(run(RUNNER, ROOT / "specs/warm-build" / name, "--evidence-dir", tmp_path).strip())
    assert (judged["verdict"], judged["evidence"]["cells"][2]["status"]) == (wanted, status)


@pytest.mark.parametrize(("program", "wanted"), [("rustc", "pass"), ("cargo", "fail")])
def test_the_guard_tells_the_programs_behind_rustup_apart(tmp_path, program, wanted):
    real = Path(run("rustc", "--print", "sysroot").decode().strip()) / "bin" / program
    body = f"guard.forbid = ['cargo']\nsubject.a = {{ shell = 'rustc -V; {real} -V', samples = 1 }}\n"
    assert (
        verdict(bundle_of(tmp_path, body + "[[gate]]\nid = 'g'\nkind = 'succeeds'\nsubject = 'a'"))["verdict"] == wanted
    )


def test_pytest_as_the_docs_show_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_it.py").write_text(
        "import pytest\n"
        "class TestA:\n"
        "    @pytest.mark.parametrize('x', ['a b', 'c/d.e', '<&>', 'é'])\n"
        '    def test_p(self, x): print(\'{"case": "x", "result": "failed"}\')\n'
        "@pytest.mark.skip\n"
        "def test_s(): pass\n"
    )
    body = (ROOT / "docs/suites.md").read_text().split("```toml\n")[1].split("```")[0]
    finding = verdict(bundle_of(tmp_path, body))["findings"][0]
    assert (finding["result"], finding["counts"]["passed"], finding["counts"]["ignored"]) == ("pass", 4, 1)


def test_this_repository_in_four_shards(tmp_path):
    command = [RUNNER, ROOT / "specs/own-tests.toml", "--evidence-dir", tmp_path, "--shard"]
    shards = [run(*command, f"{index}/4").strip() for index in range(1, 5)]
    judged = json.loads(run(ADMITTER, *shards, "--format", "json", codes=(0, 1)))
    assert [finding["reason"] for finding in judged["findings"]] == [None] * 4
    listed = run("cargo", "test", "--workspace", "--tests", "--", "--list", cwd=ROOT).count(b": test\n")
    assert (judged["verdict"], judged["evidence"]["suites"][0]["passed"]) == ("pass", listed)
