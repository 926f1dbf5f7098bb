"""`pairs` beside pandas with scikit-learn, each as a whole process on one generated file.

python benchmarks/pairs.py             200,000 pairs
python benchmarks/pairs.py --large     and two million, which needs 4 GB of temporary disk
python benchmarks/pairs.py --file F    your own JSON Lines of prompt, chosen, rejected and family
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BASELINE = """
import json, sys
import numpy as np, pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

frame = pd.read_json(sys.argv[1], lines=True)
n = len(frame)
texts = pd.concat([frame.prompt, frame.chosen, frame.rejected])
vectors = TfidfVectorizer(token_pattern=r"[^\\W_]+").fit_transform(texts)
chosen, rejected = (
    np.asarray(vectors[:n].multiply(vectors[k * n : (k + 1) * n]).sum(axis=1)).ravel() for k in (1, 2)
)
frame["tfidf"] = (np.sign(chosen - rejected) + 1) / 2
frame["length"] = (np.sign(frame.chosen.str.len() - frame.rejected.str.len()) + 1) / 2
frame.groupby("family")[["length", "tfidf"]].mean()
print(json.dumps(frame[["length", "tfidf"]].mean().to_dict()))
"""


class Measured(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    accuracy: dict[str, float]


def generate(path: Path, pairs: int, words: int = 150) -> None:
    """Text with a Zipf vocabulary of 50,000 words, numbers, some Markdown and some letters beyond ASCII."""
    rng = random.Random(0)
    vocabulary = [
        "".join(
            rng.choices("etaoinshrdlucmfwypvbgk", k=min(2 + rank.bit_length() // 3 + rng.randrange(3), 12))
        )
        for rank in range(50_000)
    ]
    vocabulary[40:50] = ["yes", "no", "sorry", "risk", "it’s", "café", "**note**", "12", "3.5", "2024"]
    weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(vocabulary))))
    sentences = [
        " ".join(rng.choices(vocabulary, cum_weights=weights, k=rng.randint(5, 15))).capitalize() + "."
        for _ in range(100_000)
    ]

    def text(share: float) -> str:
        return " ".join(rng.choices(sentences, k=rng.randint(1, max(1, round(words * share / 5) - 1))))

    with path.open("w", encoding="utf-8") as file:
        for index in range(pairs):
            row = {
                "prompt": text(0.2),
                "chosen": text(0.4),
                "rejected": text(0.4),
                "family": f"f{index % 20}",
            }
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


def measure(*command: str | Path) -> Measured:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *command], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"A run ended with status {process.returncode}.")
        output.seek(0)
        printed = json.load(output)
    if "results" in printed:
        printed = {row["judge"]: row["accuracy"] for row in printed["results"]["judges"] if not row["family"]}
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Measured(seconds, usage.ru_utime + usage.ru_stime, megabytes, printed)


def audit(path: Path, *flags: str) -> Measured:
    return measure("-m", "rewardaudit", "pairs", path, "--json", *flags)


def show(name: str, run: Measured, beside: str) -> None:
    figures = f"{run.seconds:.1f} s | {run.cpu:.1f} s | {run.megabytes:,.0f} MB"
    print(
        f"| {name} | {figures} | {run.accuracy['length']:.3%}, {run.accuracy['tfidf']:.3%} | {beside} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=200_000)
    parser.add_argument("--words", type=int, default=150, help="mean words a pair")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--file", type=Path)
    given = parser.parse_args()
    audits = {"`--judges length,tfidf`": ("--judges", "length,tfidf"), "full audit": ()}
    print("| Run | Time | CPU | Peak memory | Length, TF-IDF | Beside |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = given.file or Path(folder, "pairs.jsonl")
        if not given.file:
            generate(path, given.pairs, given.words)
        base = measure("-c", BASELINE, path)
        show(f"pandas with scikit-learn, {path.stat().st_size / 1e6:,.0f} MB", base, "the baseline")
        runs = {}
        for name, flags in audits.items():
            run = runs[name] = audit(path, *flags)
            faster = f"{base.seconds / run.seconds:.1f} times as fast ({base.cpu / run.cpu:.1f} by CPU)"
            show(name, run, f"{faster}, {run.megabytes / base.megabytes:.0%} of the memory")
        if given.large and not given.file:
            generate(path, 10 * given.pairs, given.words)
            for name, flags in audits.items():
                run = audit(path, *flags)
                wall, cpu = run.seconds / runs[name].seconds, run.cpu / runs[name].cpu
                longer = f"{wall:.1f} times as long ({cpu:.1f} by CPU)"
                show(f"{name}, {10 * given.pairs:,} pairs", run, f"{longer} for 10 times the pairs")


if __name__ == "__main__":
    main()
