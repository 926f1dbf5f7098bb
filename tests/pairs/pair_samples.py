"""Generated pairs for the tests."""

import json
import random

WORDS = [f"{a}{b}{c}" for a in "bdgklmprst" for b in "aeiou" for c in "kxz"]


def text(rng, words=None):
    return " ".join(rng.choices(WORDS, k=words or rng.randint(5, 25)))


def family(name, size, longer=0.5, seed=0):
    """Random pairs, of which exactly this share has the longer answer chosen."""
    rng, rows = random.Random(f"{name}{seed}"), []
    for index in range(size):
        short, long = text(rng, rng.randint(4, 10)), text(rng, rng.randint(11, 20))
        chosen, rejected = (long, short) if index < round(size * longer) else (short, long)
        rows.append({"family": name, "prompt": text(rng), "chosen": chosen, "rejected": rejected})
    return rows


def row_of(run, judge, family=None):
    (row,) = (row for row in run.results["judges"] if (row["judge"], row["family"]) == (judge, family))
    return row


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
