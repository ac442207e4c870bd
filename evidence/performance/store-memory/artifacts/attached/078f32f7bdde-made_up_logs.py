"""Prints a log that is hard on the store's memory: `made_up_logs.py KIND MEGABYTES`."""

import json
import random
import sys
import uuid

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


line = {"sentences": sentence, "values": new_values, "keys": new_keys}[sys.argv[1]]
written = 0
while written < int(sys.argv[2]) * 10**6:
    written += sys.stdout.write("".join(line() + "\n" for _ in range(5000)))
