"""Makes the bundles that the second argument names."""

import json
import random
import shutil
import sys
from pathlib import Path

from harness import WORK, bundle, gate, run, spec

PAIR = "subject.a.command = ['true']\nsubject.b.command = ['true']\n"
PAIR += gate("ratio", "a", "metric = 'wall'\nbaseline = 'b'\nat_most = 5")
SUITE = """[subject.suite]
list = "seq -f 'package::module::tests::case_%06.0f' 100000"
shell = '''awk '{
    printf "{\\"case\\": \\"%s\\", \\"result\\": \\"passed\\", \\"duration_ns\\": %d}\\n", $0, NR * 7919
}' {cases} > "$BENCH_REPORT"'''
sliced = true
[[gate]]
id = 'g'
kind = 'coverage'
subject = 'suite'
"""


def stretched(rounds: int) -> Path:
    """A real bundle, with its samples repeated under new times to this many rounds."""
    made = bundle(spec("long", "protocol = { order = 'alternating', warmups = 0, samples = 11 }\n" + PAIR))
    text = (made / "spec.toml").read_text()
    (made / "spec.toml").write_text(text.replace("samples = 11", f"samples = {rounds}"))
    models = [json.loads(line) for line in (made / "samples.jsonl").read_text().splitlines()[:4]]
    chance = random.Random(1)
    with (made / "samples.jsonl").open("w") as samples:
        for seq in range(2 * rounds):
            times = {"start_ns": seq * 10**6, "wall_ns": chance.randrange(500_000, 700_000)}
            sample = models[seq % 4] | {"seq": seq, "round": seq // 2 + 1} | times
            samples.write(json.dumps(sample, separators=(",", ":")) + "\n")
    run(["sh", "-c", f"cd {made} && sha256sum run.json samples.jsonl spec.toml > SHA256SUMS"])
    return made


match sys.argv[2].split("="):
    case ["samples", count]:
        stretched(int(count) // 2).rename(WORK / "bundle")
    case ["copies", count]:
        small = bundle(spec("small", PAIR))
        for copy in range(int(count)):
            shutil.copytree(small, WORK / f"copies/{copy}")
    case ["shards", count]:
        suite = spec("suite", SUITE)
        for index in range(1, int(count) + 1):
            bundle(suite, "--shard", f"{index}/{count}")
    case _:
        sys.exit("give samples=N, copies=N or shards=N")
