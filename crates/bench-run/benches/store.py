"""The log store: its size, speed and memory. Needs `zstd` and the shared corpora."""

import csv
import json
import os
import random
import shutil
import statistics
import subprocess
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import (
    ADMITTER,
    CORPORA,
    RUNNER,
    bundle,
    peak_mebibytes,
    ratio_target,
    run,
    side_by_side,
    spec,
    target,
    targets_heading,
    verdict,
)

MILLION_LINES = ["mosquitto", "postgresql"]
GATES = {
    "a1": "kind = 'compression'\nat_least = 1.2",
    "c1": "kind = 'reconstruction'",
    "c2": "kind = 'convergence'",
}


def log_spec(logs: Path, scratch: Path, gates: tuple[str, ...] = ("a1", "c1", "c2")) -> Path:
    body = f"[corpus.logs]\npath = '{logs}'\nunpack = true\nretain = true\n"
    body += "[subject.store]\nbuiltin = 'logstore'\n"
    body += "".join(f"[[gate]]\nid = '{id}'\nsubject = 'store'\n{GATES[id]}\n" for id in gates)
    return spec(scratch / f"{logs.name}.toml", body)


def findings(logs: Path, scratch: Path) -> dict[str, Any]:
    judged = verdict(bundle(log_spec(logs, scratch)))
    return {finding["gate"]: finding for finding in judged["findings"]}


def unpacked(name: str, scratch: Path) -> Path:
    """A folder that holds the one file of a million-line corpus."""
    (scratch / name).mkdir()
    run(["zstd", "-qd", CORPORA / name / f"{name}.log.zst", "-o", scratch / name / "log"])
    return scratch / name


def encode(logs: Path, scratch: Path) -> None:
    shutil.rmtree(scratch / "store", ignore_errors=True)
    run([RUNNER, "logstore", "encode", logs, scratch / "store"])


def zstd(flags: list[str], logs: Path) -> None:
    subprocess.run(["zstd", "-qrc", *flags, logs], stdout=subprocess.DEVNULL, check=True)


def main_job(spec_file: Path) -> None:
    verdict(bundle(spec_file))


def sizes(scratch: Path) -> None:
    with (CORPORA / "peers.tsv").open() as table:
        peers = list(csv.DictReader(table, delimiter="\t"))
    print("\n| corpus | raw bytes | zstd -19 | store | A1 | CLP | Ourios | templates | Ourios's |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    found, ratios = {}, {}
    for peer in peers:
        name = peer["corpus"]
        found[name] = findings(CORPORA / name, scratch)
        counts = found[name]["a1"]["counts"]
        ratios[name] = counts["reference_bytes"] / counts["stored_bytes"]
        row = [f"`{name}`", *(f"{counts[key + '_bytes']:,}" for key in ("raw", "reference", "stored"))]
        row += [found[name]["a1"]["value"]["display"], peer["clp_a1"], peer["ourios_a1"]]
        row += [f"{found[name]['c2']['counts']['templates']:,}", f"{int(peer['ourios_templates']):,}"]
        print(f"| {' | '.join(row)} |", flush=True)
    means = {key: statistics.geometric_mean(float(peer[f"{key}_a1"]) for peer in peers) for key in ("clp", "ourios")}
    c1 = [gates["c1"] for gates in found.values()]
    targets_heading()
    target("A1, lowest", min(ratios.values()), at_least=1.2)
    target(
        "A1, geometric mean",
        statistics.geometric_mean(ratios.values()),
        at_least=2.3,
        detail=f"CLP {means['clp']:.2f}, Ourios {means['ourios']:.2f}",
    )
    target("A1 on `postgresql`", ratios["postgresql"], at_least=2.5)
    target("Corpora that pass C1", sum(f["result"] == "pass" for f in c1), at_least=len(peers))
    verbatim = max(f["counts"]["verbatim"] / f["counts"]["records"] for f in c1)
    target("Verbatim records, highest share", verbatim, at_most=0.05)
    target(
        "Templates, summed",
        sum(gates["c2"]["counts"]["templates"] for gates in found.values()),
        at_most=sum(int(peer["ourios_templates"]) for peer in peers) / 2,
    )
    converged = sum(found[name]["c2"]["result"] == "pass" for name in MILLION_LINES)
    target("Million-line logs that pass C2", converged, at_least=2)


def speed(scratch: Path) -> None:
    targets_heading()
    for name in MILLION_LINES:
        logs, spec_file = unpacked(name, scratch), log_spec(CORPORA / name, scratch)
        main_job(spec_file)
        jobs = [partial(zstd, ["-9", "-T1"], logs), partial(encode, logs, scratch)]
        peer, encoding, whole = side_by_side([*jobs, partial(main_job, spec_file)], rounds=9)
        ratio_target(f"Encoding `{name}` ÷ `zstd -9 -T1`", encoding, peer, 0.5)
        ratio_target(f"Run and admit `{name}`, reference cached ÷ the same", whole, peer, 1.5)


def cold_reference(scratch: Path) -> None:
    targets_heading()
    kept = os.environ["XDG_CACHE_HOME"]
    for name in MILLION_LINES:
        os.environ["XDG_CACHE_HOME"] = str(scratch / f"cache-{name}")
        jobs = [
            partial(zstd, ["-19", "-T0"], unpacked(name, scratch)),
            partial(main_job, log_spec(CORPORA / name, scratch)),
        ]
        peer, whole = side_by_side(jobs, rounds=1)
        ratio_target(f"Run and admit `{name}`, not cached ÷ `zstd -19 -T0`", whole, peer, 1.15)
    os.environ["XDG_CACHE_HOME"] = kept


def made_up(name: str, megabytes: int, line: Callable[[], str], scratch: Path) -> Path:
    (scratch / name).mkdir()
    with (scratch / name / "log").open("w") as log:
        while log.tell() < megabytes * 10**6:
            log.writelines(line() + "\n" for _ in range(5000))
    return scratch / name


def memory(scratch: Path) -> None:
    chance = random.Random(1)
    letters = bytes(b"ghijklmnopqrstuvwxyz"[byte % 20] for byte in range(256))

    def word() -> str:
        return chance.randbytes(7).translate(letters).decode()

    def sentence() -> str:
        return f"12:00:{chance.randrange(60):02} {' '.join(word() for _ in range(10))}"

    def new_values() -> str:
        request = uuid.UUID(int=chance.getrandbits(128))
        return f"user {word()} got /{word()} as {request} in {chance.random():.6f} s"

    def new_keys() -> str:
        return json.dumps({word(): {word(): word(), "n": chance.randrange(999)} for _ in range(8)})

    def tenfold() -> Path:
        (scratch / "tenfold").mkdir()
        for copy in range(10):
            os.link(scratch / "postgresql/log", scratch / f"tenfold/{copy}.log")
        return scratch / "tenfold"

    inputs: dict[str, Callable[[], Path]] = {
        "`postgresql`": partial(unpacked, "postgresql", scratch),
        "ten times `postgresql`": tenfold,
        "30 MB, every line a new sentence": partial(made_up, "few", 30, sentence, scratch),
        "1.5 GB, every line a new sentence": partial(made_up, "many", 1500, sentence, scratch),
        "155 MB, every value new": partial(made_up, "values", 155, new_values, scratch),
        "155 MB, every JSON key new": partial(made_up, "keys", 155, new_keys, scratch),
    }
    targets_heading()
    for name, make in inputs.items():
        made = bundle(log_spec(make(), scratch, ("c1", "c2")))
        encoding = json.loads((made / "samples.jsonl").read_text().splitlines()[0])
        encoder, admitter = encoding["peak_rss_bytes"] / 2**20, peak_mebibytes([ADMITTER, made], scratch)
        detail = f"encoder {encoder:.0f} in {encoding['wall_ns'] / 1e9:.1f} s, admitter {admitter:.0f}"
        target(f"Peak MiB on {name}", max(encoder, admitter), at_most=256, detail=detail)
        shutil.rmtree(made)
