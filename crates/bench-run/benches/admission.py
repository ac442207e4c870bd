"""The admitter beside `jq empty` and `sha256sum -c`."""

import json
import random
import shutil
from functools import partial
from pathlib import Path

from harness import (
    ADMITTER,
    RUNNER,
    bundle,
    peak_mebibytes,
    ratio_target,
    run,
    side_by_side,
    spec,
    target,
    targets_heading,
)

PAIR = """subject.a.command = ['true']
subject.b.command = ['true']
[[gate]]
id = 'g'
kind = 'ratio'
metric = 'wall'
subject = 'a'
baseline = 'b'
at_most = 5
"""


def stretched(rounds: int, scratch: Path) -> Path:
    """A real bundle, with its samples repeated under new times to this many rounds."""
    protocol = "protocol = { order = 'alternating', warmups = 0, samples = 11 }\n"
    made = bundle(spec(scratch / "long.toml", protocol + PAIR))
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


def speed(scratch: Path) -> None:
    large, tenth = stretched(500_000, scratch), stretched(50_000, scratch)
    commands = [[ADMITTER, str(large)], ["jq", "empty", f"{large}/samples.jsonl"], [ADMITTER, str(tenth)]]
    ours, jq, our_tenth = side_by_side([partial(run, command) for command in commands], rounds=5)
    targets_heading()
    ratio_target("1,000,000 samples ÷ `jq empty`", ours, jq, 1)
    target("Peak MiB on them", peak_mebibytes([ADMITTER, large], scratch), at_most=256)
    ratio_target("1,000,000 samples ÷ 100,000", ours, our_tenth, 12)

    run([ADMITTER, "report", large, "--html", scratch / "report.html"])
    target("MB in their HTML report", (scratch / "report.html").stat().st_size / 1e6, at_most=5)

    small = bundle(spec(scratch / "small.toml", PAIR))
    for count in (1000, 10_000):
        for copy in range(count):
            shutil.copytree(small, scratch / f"{count}/{copy}")
    repeat = f"cd {small}; for _ in $(seq 200); do %s > /dev/null || exit; done"
    loop = f"for b in {scratch}/1000/*; do cd $b; sha256sum -c SHA256SUMS > /dev/null || exit; done"
    scripts = [repeat % f"{ADMITTER} .", repeat % "sha256sum -c SHA256SUMS", loop]
    scripts += [f"{ADMITTER} audit {scratch}/{count}" for count in (1000, 10_000)]
    one, check, checks, audit, tenfold = side_by_side([partial(run, ["sh", "-c", s]) for s in scripts], 5)
    ratio_target("A small timing bundle ÷ `sha256sum -c`", one / 200, check / 200, 10)
    ratio_target("An audit of 1,000 ÷ a loop of `sha256sum -c`", audit, checks, 0.5)
    ratio_target("An audit of 10,000 ÷ one of 1,000", tenfold, audit, 12)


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


def shards(scratch: Path) -> None:
    spec_file = spec(scratch / "suite.toml", SUITE)
    flags = ["--evidence-dir", str(scratch / "evidence"), "--shard"]
    bundles = [Path(run([RUNNER, spec_file, *flags, f"{index}/256"])) for index in range(1, 257)]
    files = [path for made in bundles for path in made.rglob("*.json*")]
    ours, jq = side_by_side([lambda: run([ADMITTER, *bundles]), lambda: run(["jq", "empty", *files])], rounds=9)
    targets_heading()
    ratio_target("256 shards of 100,000 cases ÷ `jq empty` on their JSON", ours, jq, 2)
