"""Python's jsonschema agrees that real specs, bundles and verdicts fit schemas/."""

import json
import tomllib

import pytest
from conftest import ADMITTER, ARCHIVE, ROOT, admit, bundle_of, run
from jsonschema import Draft202012Validator


def validator(name):
    schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def validate_bundle(bundle):
    validator("spec").validate(tomllib.loads((bundle / "spec.toml").read_text()))
    validator("run").validate(json.loads((bundle / "run.json").read_text()))
    for line in (bundle / "samples.jsonl").read_text().splitlines():
        validator("sample").validate(json.loads(line))
    validator("verdict").validate(json.loads(admit(bundle, "--format", "json")))


def test_archived_bundles():
    assert ARCHIVE
    for bundle in ARCHIVE:
        validate_bundle(bundle)


def test_a_fresh_bundle_and_its_rejection(tmp_path):
    body = "corpus.c.path = 'spec.txt'\nsubject.s.builtin = 'logstore'\nsubject.f.shell = 'kill $$'\n"
    (tmp_path / "spec.txt").write_text("one 1\none 2\n")
    bundle = bundle_of(tmp_path, body + "[[gate]]\nid = 'c1'\nkind = 'reconstruction'\nsubject = 's'\n")
    validate_bundle(bundle)
    (bundle / "run.json").unlink()
    validator("verdict").validate(json.loads(admit(bundle, "--format", "json")))


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/**/*.toml")), ids=lambda path: path.name)
def test_shipped_specs_fit_and_a_misspelt_key_does_not(path):
    spec = tomllib.loads(path.read_text())
    validator("spec").validate(spec)
    spec["gate"][0]["at_mots"] = 1
    assert not validator("spec").is_valid(spec)


def test_the_archive_survives_a_clone_that_converts_line_ends(tmp_path):
    run("git", "-c", "core.autocrlf=true", "clone", "--quiet", ROOT, tmp_path / "clone")
    assert b"\r\n" in (tmp_path / "clone/README.md").read_bytes()
    run(ADMITTER, "audit", tmp_path / "clone/evidence/archive")
