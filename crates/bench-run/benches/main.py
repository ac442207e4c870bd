"""Measures each speed and size target beside its peer. Exits 1 if one is missed."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import admission
import data_formats
import harness
import held_out
import store
import timing

PARTS: dict[str, Callable[[Path], None]] = {
    "sizes": store.sizes,
    "held-out": held_out.sizes,
    "store-speed": store.speed,
    "reference": store.cold_reference,
    "store-memory": store.memory,
    "overhead": timing.overhead,
    "noise": timing.noise,
    "matrix": timing.matrix,
    "admission": admission.speed,
    "shards": admission.shards,
    "datasets": data_formats.generating,
    "formats": data_formats.trial,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    # The reference of a large corpus takes minutes, so its cache outlives the run.
    os.environ["XDG_CACHE_HOME"] = str(harness.ROOT / "target/bench-cache")
    for part in parts:
        print(f"\n## {part}")
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
    return 1 if harness.missed else 0


if __name__ == "__main__":
    sys.exit(main())
