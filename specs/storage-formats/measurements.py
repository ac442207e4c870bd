"""Writes made-up laboratory measurements as CSV: measurements.py ROWS FILE."""

import csv
import random
import sys
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

COLUMNS = ["id", "sample", "day", "lab", "instrument", "analyte", "value", "comment"]
# The usual value of each, in its customary unit.
ANALYTES = {
    "albumin": 42,
    "bilirubin": 11,
    "calcium": 2.4,
    "chloride": 102,
    "creatinine": 80,
    "ferritin": 120,
    "glucose": 5.2,
    "potassium": 4.2,
    "sodium": 140,
    "urea": 5.5,
}
REMARKS = [
    "received on ice within the hour",
    "controls in range before the batch",
    "diluted twice and measured again",
    "label checked against the request",
    "calibrated with a new reagent lot",
    "stored overnight in the cold room",
    "slightly haemolysed on arrival",
    "drawn after an overnight fast",
]


def rows(count: int) -> Iterator[list[object]]:
    # Only random() is promised to give the same numbers in every version of Python.
    chance = random.Random(1).random

    def one_of(choices: Sequence[object]) -> object:
        return choices[int(chance() * len(choices))]

    analytes = list(ANALYTES.items())
    for number in range(count):
        analyte, usual = analytes[number % len(analytes)]
        sample, day = f"S{number // len(analytes):07}", date(2024, 1, 1) + timedelta(number // 1400)
        lab, instrument = f"lab-{one_of('abcdefgh')}", f"analyser-{one_of(range(12))}"
        value = f"{usual * (0.7 + 0.3 * (chance() + chance())):.3f}"
        comment = "; ".join(str(one_of(REMARKS)) for _ in range(3))
        yield [number + 1, sample, day, lab, instrument, analyte, value, comment]


def write(count: int, path: Path) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(COLUMNS)
        table.writerows(rows(count))


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
