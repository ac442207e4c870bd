"""The data sets and their tasks, as other programs read them."""

import json
import sys
from pathlib import Path

import duckdb
import pytest
from conftest import HEADER, RUNNER, admit, run


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["flat-users", "unicode-strings", "wide-table", "long-text"])
def test_duckdb_reads_a_table_as_the_json(tmp_path, name, form):
    path = tmp_path / f"data.{form}"
    path.write_bytes(run(RUNNER, "datasets", name, "--rows=500", "--format", form))
    table = duckdb.sql(f"from '{path}'")
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]
    assert rows == json.loads(run(RUNNER, "datasets", name, "--rows=500"))


def test_a_reader_that_never_errs_gets_every_task_right(tmp_path):
    command = json.dumps([sys.executable, "-S", str(Path(__file__).with_name("reader.py"))])
    body = f"subject.json.builtin = 'json'\nmodel = {{ id = 'reader', command = {command} }}\n"
    for line in run(RUNNER, "datasets").decode().splitlines()[1:]:
        name = line.split()[0]
        body += f"corpus.{name} = {{ generate = {{ dataset = '{name}', rows = 200 }}, retain = true }}\n"
    spec = tmp_path / "spec.toml"
    spec.write_text(HEADER + body + "[[gate]]\nid = 'g'\nkind = 'accuracy'\nsubject = 'json'\nat_least = 1\n")
    run(RUNNER, "pin", spec)
    bundle = run(RUNNER, spec, "--confirm-spend", "--evidence-dir", tmp_path).strip()
    findings = json.loads(admit(bundle, "--format=json"))["findings"]
    assert [finding["details"] for finding in findings if finding["result"] != "pass"] == []
    assert sum(finding["counts"]["correct"] for finding in findings) > 150
