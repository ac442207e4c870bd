"""Rebuilds the logs in a store, by the rules of logstore.md: rebuild_store.py STORE FOLDER"""

import re
import sys
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

store, folder = Path(sys.argv[1]), Path(sys.argv[2])
WORD_FORMS: dict[str, Any] = {
    "text": bytes,
    "hex": lambda w: w.hex().encode(),
    "uuid": lambda w: str(uuid.UUID(bytes=w)).encode(),
}


def column(table: str, group: int = 0, index: int = 0) -> list[Any]:
    return list(pq.ParquetFile(store / f"{table}.parquet").read_row_group(group).column(index).to_pylist())


def advance(base: int, code: int) -> int:
    return (base + (code >> 1 ^ -(code & 1))) % 2**64


def printed(value: int, form: list[str], pattern: bytes, words: list[bytes]) -> bytes:
    if form[0] in WORD_FORMS:
        return bytes(WORD_FORMS[form[0]](words[value - 1]))
    sign, value, form = (b"-" * (value & 1), value >> 1, form[1:]) if form[0] == "signed" else (b"", value, form)
    fields: list[bytes] = []
    for width, digits, radix in (re.split("([dxXm])", field) for field in reversed(form)):
        value, part = divmod(value, int(radix)) if int(radix) else (0, value)
        fields.insert(0, (str(part)[1:] if digits == "m" else f"{part:0{width}{digits}}").encode())
    return sign + pattern.replace(b"#", b"%s") % tuple(fields)


def block(group: int, templates: list[bytes]) -> Iterator[bytes]:
    rows, words, rules = column("rows", group), column("words", group), column("variables", group)
    numbers, uses = (n % 2**64 for n in column("numbers", group)), Counter(rows)
    names: dict[bytes, int] = {}
    pieces: dict[int, list[Any]] = {}  # by template: literal text, and [variable, pattern, codes]
    slots = defaultdict(list)
    for id in uses:
        pieces[id] = []
        for match in re.finditer(rb"<<|<(=?)([^>]*)>|[^<]+", templates[id]):
            if match[2] is None:
                pieces[id].append(match[0].replace(b"<<", b"<"))
                continue
            name = match[0] if match[1] else templates[id][max(0, match.start() - 32) : match.end()]
            pieces[id].append([names.setdefault(name, len(names)), match[2], []])
            slots[names[name]].append((id, pieces[id][-1][2]))
    coded = {v: rule.decode().split() for v, rule in enumerate(rules) if not rule.startswith(b"=")}
    for v in coded:
        for id, codes in slots[v]:
            codes += reversed(list(islice(numbers, uses[id])))
    new, keys, next_word = defaultdict[int, list[int]](list), defaultdict(set), iter(range(1, len(words) + 1))
    for v, (mode, source, key, *form) in coded.items():
        keys[v - int(source)].add(key if key in ("-", "t") else v - int(key))
        zeros = 0 if mode in ("plain", "delta") else sum(codes.count(0) for _, codes in slots[v])
        for code in islice(numbers, zeros):
            stepped = advance(new[v][-1] if new[v] else 0, code) if mode[-1] == "+" else code
            new[v].append((code or next(next_word)) if form[0] in WORD_FORMS else stepped)
    taken, history, latest, memory = Counter[int](), defaultdict[int, list[int]](list), Counter[Any](), dict[Any, int]()
    for id in rows:
        latest["t"] = id
        for piece in pieces[id]:
            if isinstance(piece, bytes) or piece[0] not in coded:
                yield piece if isinstance(piece, bytes) else rules[piece[0]][1:]
                continue
            v, code, (mode, source, key, *form) = piece[0], piece[2].pop(), coded[piece[0]]
            s, k, mode = v - int(source), key if key in ("-", "t") else v - int(key), mode.rstrip("+")
            prediction = memory.get((s, k, latest[k]), latest[s])
            if mode in ("plain", "delta"):
                value = code if mode == "plain" else advance(prediction, code)
            elif code == 0:
                value, taken[v] = new[v][taken[v]], taken[v] + 1
            elif mode == "back" or (mode, code) == ("same", 1):
                value = history[s][-code] if mode == "back" else prediction
            else:
                value = new[v][{"index": code - 1, "same": code - 2, "recent": taken[v] - code}[mode]]
            memory.update({(v, k, latest[k]): value for k in keys[v]})
            history[v].append(value)
            latest[v] = value
            yield printed(value, form, piece[1], words)


groups, templates = pq.ParquetFile(store / "rows.parquet").num_row_groups, column("templates")
text, start = b"".join(b"".join(block(group, templates)) for group in range(groups)), 0
for name, size in zip(column("files"), column("files", index=1), strict=True):
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        sys.exit(f"{name} lies outside {folder}")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text[start : (start := start + size)])
