"""RDF in Oxigraph: triples.py load STORE CSV | query STORE SPARQL-FILE."""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Quad, QueryResultsFormat, QuerySolutions, Store

LAB = "urn:lab:"


def quads(path: str) -> Iterator[Quad]:
    with open(path) as file:
        table = csv.reader(file)
        predicates = [NamedNode(LAB + name) for name in next(table)]
        for number, *words, value, comment in table:
            subject = NamedNode(LAB + number)
            objects = [Literal(int(number)), *map(Literal, words), Literal(float(value)), Literal(comment)]
            yield from (Quad(subject, *pair) for pair in zip(predicates, objects, strict=True))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["load", folder, path]:
            store = Store(folder)
            store.bulk_extend(quads(path))
            store.optimize()
        case ["query", folder, path]:
            solutions = Store.read_only(folder).query(Path(path).read_text(), prefixes={"": LAB})
            assert isinstance(solutions, QuerySolutions)
            solutions.serialize(sys.stdout.buffer, QueryResultsFormat.CSV)
        case _:
            sys.exit(__doc__)
