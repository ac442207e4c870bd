"""Each export, read by the tool that it is for."""

import csv
import io
import json
import re
import statistics
import zipfile
from xml.etree import ElementTree

import duckdb
import pytest
from conftest import ARCHIVE, NAMES, ROOT, admit, run
from google.protobuf import json_format
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

SHOWN = [name.replace("\n", "\\n") for name in NAMES]
archived = pytest.mark.parametrize("bundle", ARCHIVE, ids=lambda bundle: bundle.name)


def verdict_of(bundle):
    return json.loads(admit(bundle, "--format", "json"))


def samples_of(bundle):
    return [json.loads(line) for line in (bundle / "samples.jsonl").read_text().splitlines()]


def walls_of(bundle, subject):
    return [s["wall_ns"] for s in samples_of(bundle) if s["cell"]["subject"] == subject and not s["warmup"]]


def junit_cases(bundle):
    (suite,) = JUnitXml.fromstring(admit(bundle, "--format", "junit"))
    assert suite.tests == len(list(suite))
    return list(suite)


@archived
def test_junit_has_abstentions_as_skipped(bundle):
    verdict = verdict_of(bundle)
    results = ["pass" if case.is_passed else "abstain" if case.is_skipped else "fail" for case in junit_cases(bundle)]
    assert results == [finding["result"] for finding in verdict["findings"]] + ["abstain"] * len(
        verdict["reservations"]
    )


def test_junit_keeps_names(awkward):
    assert [case.name for case in junit_cases(awkward)][: len(NAMES)] == [f"ok: {name}" for name in SHOWN]


def test_markdown_keeps_names(awkward):
    tokens = MarkdownIt("commonmark").enable("table").parse(admit(awkward, "--format", "markdown").decode())
    children = [[child for child in token.children if child.content != "<!---->"] for token in tokens if token.children]
    assert {child.type for inline in children for child in inline} == {"text"}
    assert set(SHOWN) <= {"".join(child.content for child in inline) for inline in children}


def test_csv_has_a_row_for_each_cell(awkward):
    rows = list(csv.DictReader(io.StringIO(admit(awkward, "--format", "csv").decode())))
    assert [row["status"] for row in rows] == ["ok"] * len(NAMES) + ["error"]
    walls = walls_of(awkward, NAMES[0])
    figures = [float(rows[0][f"{name}_ns"]) for name in ("median", "min", "max", "p95")]
    assert figures == [statistics.median(walls), min(walls), max(walls), max(walls)]
    assert rows[-1]["median_ns"] == ""


def test_a_spreadsheet_keeps_a_formula_as_text(awkward, tmp_path):
    def formulas(content):
        (tmp_path / "table.csv").write_bytes(content)
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        run("soffice", profile, "--headless", "--convert-to", "xlsx", "table.csv", cwd=tmp_path)
        with zipfile.ZipFile(tmp_path / "table.xlsx") as book:
            assert b"1+1" in book.read("xl/sharedStrings.xml") + book.read("xl/worksheets/sheet1.xml")
            return len(ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml")).findall(".//{*}f"))

    exported = admit(awkward, "--format", "csv")
    assert (formulas(exported), formulas(exported.replace(b"'=", b"="))) == (0, 1)


def test_parquet_has_every_raw_sample(awkward, tmp_path):
    (tmp_path / "samples.parquet").write_bytes(admit(awkward, "--format", "parquet"))
    table = duckdb.read_parquet(str(tmp_path / "samples.parquet"))
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]
    for row, sample in zip(rows, samples_of(awkward), strict=True):
        row["cell"] = json.loads(row["cell"])
        assert row.pop("subject") == sample["cell"]["subject"]
        assert row.pop("cell_status") == ("error" if sample["cell"]["subject"] == "broken" else "ok")
        assert {key: value for key, value in row.items() if value is not None} == sample


def test_no_export_gives_a_wrong_answer_a_time(tmp_path):
    bundle = ROOT / "evidence/archive/answers-fail"
    (tmp_path / "samples.parquet").write_bytes(admit(bundle, "--format", "parquet"))
    rows = duckdb.read_parquet(str(tmp_path / "samples.parquet")).select("subject, outcome, cell_status").fetchall()
    assert set(rows) == {("right", "ok", "ok"), ("mistaken", "ok", "wrong-answer")}
    for export in ("hyperfine", "bencher", "otlp"):
        text = admit(bundle, "--format", export).decode()
        assert "right" in text and "mistaken" not in text


def test_hyperfine_has_the_keys_of_the_real_thing(awkward, tmp_path):
    run("hyperfine", "-N", "--runs=2", "--export-json", tmp_path / "real.json", "true")
    (real,) = json.loads((tmp_path / "real.json").read_text())["results"]
    results = json.loads(admit(awkward, "--format", "hyperfine"))["results"]
    assert [result["command"] for result in results] == NAMES
    assert {key: type(results[0][key]) for key in real} == {key: type(value) for key, value in real.items()}
    times = [wall / 1e9 for wall in walls_of(awkward, NAMES[0])]
    assert results[0]["times"] == times
    figures = [statistics.mean(times), statistics.stdev(times), statistics.median(times)]
    assert [results[0][key] for key in ("mean", "stddev", "median")] == pytest.approx(figures)


def test_bencher_has_benchmarks_of_measures_of_numbers(awkward):
    benchmarks = json.loads(admit(awkward, "--format", "bencher"))
    assert list(benchmarks)[: len(NAMES)] == NAMES
    for metric in (metric for measures in benchmarks.values() for metric in measures.values()):
        assert "value" in metric and set(metric) <= {"value", "lower_value", "upper_value"}
        assert all(isinstance(number, float) for number in metric.values())
    walls = walls_of(awkward, NAMES[0])
    latency = {"value": statistics.median(walls), "lower_value": min(walls), "upper_value": max(walls)}
    assert benchmarks[NAMES[0]]["latency"] == latency


def test_otlp_parses_as_protobuf(awkward):
    (line,) = admit(awkward, "--format", "otlp").splitlines()
    metrics = {m.name: m for m in json_format.Parse(line, MetricsData()).resource_metrics[0].scope_metrics[0].metrics}
    wall = metrics["bench.run.wall"]
    medians = {
        point.attributes[1].value.string_value: point.as_double
        for point in wall.gauge.data_points
        if point.attributes[0].value.string_value == "median"
    }
    assert medians == {name: statistics.median(walls_of(awkward, name)) for name in NAMES}
    assert (wall.unit, metrics["bench.gate.ratio.wall"].unit) == ("ns", "1")
    assert wall.gauge.data_points[0].time_unix_nano > 10**18


@archived
def test_in_toto_passes_only_a_pass(bundle):
    statement = Statement.copy_from_pb(
        json_format.Parse(admit(bundle, "--format", "in-toto"), statement_pb2.Statement())
    )
    statement.validate()
    predicate = json_format.MessageToDict(statement.pb.predicate)
    digests = run("sha256sum", bundle / "SHA256SUMS", bundle / "spec.toml").decode().split()[::2]
    assert [statement.pb.subject[0].digest["sha256"], predicate["configuration"][0]["digest"]["sha256"]] == digests
    passed = verdict_of(bundle)["verdict"] == "pass"
    assert (predicate["result"], not predicate["failedTests"]) == ("PASSED" if passed else "FAILED", passed)


@pytest.mark.parametrize("page", ["ci.md", "suites.md"])
def test_the_workflows_in_the_docs_pass_actionlint(page):
    workflow = re.search(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]
    run("actionlint", "-", input=workflow.encode())
