"""The queries on CSV and JSON Lines. Text can be searched, so only lines that may match are parsed.

text_files.py csv|json FILE QUERY | to-json CSV FILE | answers ROWS FOLDER
"""

import csv
import heapq
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Row = dict[str, Any]
# The rows whose line holds some text.
Search = Callable[[str], Iterator[Row]]
QUERIES = ["point", "sample", "range", "top", "filter", "group", "scan"]


def csv_rows(path: Path, text: str) -> Iterator[Row]:
    with path.open() as file:
        names = next(file).rstrip().split(",")
        for row in csv.reader(line for line in file if text in line):
            yield dict(zip(names, row, strict=True))


def json_rows(path: Path, text: str) -> Iterator[Row]:
    with path.open() as file:
        yield from (json.loads(line) for line in file if text in line)


def means(rows: Iterable[Row]) -> Iterable[Sequence[object]]:
    values = defaultdict(list)
    for row in rows:
        values[row["analyte"]].append(float(row["value"]))
    return ((analyte, sum(found) / len(found)) for analyte, found in values.items())


def answer(query: str, search: Search) -> Iterable[Sequence[object]]:
    def having(column: str, value: str) -> Iterator[Row]:
        return (row for row in search(value) if str(row[column]) == value)

    match query:
        case "point":
            return ((row["sample"], row["analyte"], row["value"]) for row in having("id", "4242"))
        case "sample":
            return ((row["analyte"], row["value"]) for row in having("sample", "S0000300"))
        case "range":
            return means(row for row in search("2024-01-0") if "2024-01-02" <= row["day"] <= "2024-01-03")
        case "top":
            ranked = ((-float(row["value"]), int(row["id"])) for row in having("analyte", "glucose"))
            return ((number, -value) for value, number in heapq.nsmallest(10, ranked))
        case "filter":
            high = (row for row in having("analyte", "sodium") if float(row["value"]) > 170)
            return Counter(row["instrument"] for row in high).items()
        case "group":
            return means(search(""))
        case "scan":
            return Counter(row["lab"] for row in search("haemolysed") if "haemolysed" in row["comment"]).items()
    raise ValueError(f"no such query: {query}")


def to_json(source: Path, target: Path) -> None:
    with target.open("w") as file:
        for row in csv_rows(source, ""):
            typed = row | {"id": int(row["id"]), "value": float(row["value"])}
            print(json.dumps(typed, separators=(",", ":")), file=file)


def write_answers(count: int, folder: Path) -> None:
    # Imported here, so that no timed run pays for it.
    import measurements

    folder.mkdir()
    data = folder / "data"
    measurements.write(count, data)
    for query in QUERIES:
        # Rounded far inside the tolerance, since sum() differs in its last digits between Pythons.
        rows = answer(query, partial(csv_rows, data))
        rounded = ([f"{field:.11g}" if isinstance(field, float) else field for field in row] for row in rows)
        with (folder / f"{query}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rounded)
    data.unlink()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["csv" | "json" as kind, path, query]:
            search = partial(csv_rows if kind == "csv" else json_rows, Path(path))
            csv.writer(sys.stdout).writerows(answer(query, search))
        case ["to-json", source, target]:
            to_json(Path(source), Path(target))
        case ["answers", count, folder]:
            write_answers(int(count), Path(folder))
        case _:
            sys.exit(__doc__)
