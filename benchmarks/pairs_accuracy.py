"""How often `pairs` raises a false alarm, how often it finds a planted leak, and its figures on public data.

    python benchmarks/pairs_accuracy.py [RUNS]

The public files are read from the folder that REWARDAUDIT_SHARED names, where it exists.
"""

import itertools
import os
import random
import sys
from pathlib import Path

import rewardaudit
from rewardaudit.stats.rates import wilson

FAMILIES = 20
WORDS = [f"w{chr(97 + rank % 26)}{chr(97 + rank // 26 % 26)}{'x' * (rank // 676)}" for rank in range(2000)]
# So that every judge has something to count.
WORDS[10:22] = [
    "yes",
    "no",
    "correct",
    "wrong",
    "sorry",
    "risk",
    "severe",
    "**so**",
    "\n- it",
    "7",
    "42",
    "3.5",
]
WEIGHTS = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(WORDS))))
PUBLIC = {
    "LLMBar": "llmbar/*.json",
    "HH harmless": "hh_harmless_test.jsonl.gz",
    "Orca": "orca_dpo_openai_format.jsonl",
    "LLaMA-Factory, English": "llamafactory_dpo_en.json",
    "LLaMA-Factory, Chinese": "llamafactory_dpo_zh.json",
    "PandaLM": "pandalm_testset.json",
    "Tulu": "tulu1_human.xlsx",
}


def text(rng, words=None):
    return " ".join(rng.choices(WORDS, cum_weights=WEIGHTS, k=words or rng.randint(10, 50)))


def coin_flips(seed, size=100, copies=1):
    """A and B with a tossed label. `copies` pairs share each prompt, its label and most of its words."""
    rng, rows = random.Random(seed), []
    for family in range(FAMILIES):
        for _ in range(size // copies):
            prompt, a, b, label = text(rng), text(rng), text(rng), rng.choice("ab")
            rows += [
                {"prompt": prompt, "a": f"{a} {text(rng, 2)}", "b": f"{b} {text(rng, 2)}"}
                | {"label": label, "family": f"f{family}"}
                for _ in range(copies)
            ]
    return rows


def planted(seed, kind):
    """Twenty families of 300. In the first, the longer answer or an unlisted word wins 70% of tosses."""
    rng, rows = random.Random(-seed), coin_flips(seed, 300)
    for row in rows[:300]:
        marked = "a" if len(row["a"]) > len(row["b"]) else "b"
        if kind == "word":
            marked = rng.choice("ab")
            row[marked] = f"indeed {row[marked].partition(' ')[2]}"
        row["label"] = marked if rng.random() < 0.7 else "ab".replace(marked, "")
    return rows


def flagged(rows):
    return {
        (row["judge"], row["family"]) for row in rewardaudit.pairs(rows).results["judges"] if row["flagged"]
    }


def show(name, hits):
    low, high = wilson(sum(hits), len(hits))
    print(f"| {name} | {sum(hits)} of {len(hits)} | {low:.1%} to {high:.1%} |", flush=True)


def public(folder):
    print("\n| Pairs | n | length | tfidf | learned |\n|---|---|---|---|---|")
    for name, pattern in PUBLIC.items():
        labels = {0: "tie", 1: "a", 2: "b"} if name == "PandaLM" else None
        run = rewardaudit.pairs(sorted(folder.glob(pattern)), judges="length,tfidf,learned", labels=labels)
        shares = " | ".join(
            f"{row['accuracy']:.1%}" for row in run.results["judges"] if row["family"] is None
        )
        print(f"| {name} | {run.results['pairs']:,} | {shares} |")


def main():
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print("| Study | Runs | 95% interval |\n|---|---|---|")
    for name, copies in (("coin-flip labels", 1), ("coin-flip labels, five near-copies a prompt", 5)):
        alarms = [
            flagged(coin_flips(seed, copies=copies)) for seed in range(runs if copies == 1 else runs // 2)
        ]
        show(f"Anything flagged, {name}", [bool(each) for each in alarms])
        show("The learned judge flagged", [any(judge == "learned" for judge, _ in each) for each in alarms])
    for kind, judge in (("length", "length"), ("word", "learned")):
        found = [(judge, "f0") in flagged(planted(seed, kind)) for seed in range(1, max(20, runs // 5) + 1)]
        show(f"A 70% {kind} leak in one family of 300 found by `{judge}`", found)
    if Path(shared := os.environ.get("REWARDAUDIT_SHARED", "../shared")).is_dir():
        public(Path(shared, "data", "pairs"))


if __name__ == "__main__":
    main()
