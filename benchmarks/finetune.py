"""Fine-tunes a small encoder on pairs with a planted shortcut, and on our repairs of them, and audits each.

python benchmarks/finetune.py --python PATH     an interpreter with torch and transformers

The pairs are made up. A reply's merit is that of the word which describes the service, and the labels follow
the merit with noise. The shortcut is length: in nine pairs of ten, the chosen reply has the longer ending.
"""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import rewardaudit
from rewardaudit import Run
from rewardaudit.core.results.pairs import PairsResults

TRAINER = Path(__file__).with_name("finetune_train.py")
ENCODER = "google/bert_uncased_L-2_H-128_A-2"
LEAK = 0.9
# From the worst to the best.
MERITS = "awful rude slow poor weak plain fair decent solid good kind superb".split()  # noqa: SIM905
THINGS = "order parcel refund ticket booking account invoice repair".split()  # noqa: SIM905
ENDINGS = [
    "That is the whole of it.",
    "There is little more to add.",
    "This is how things stand today.",
    "The record shows the same.",
    "It was noted at the time.",
    "The details are as given.",
]
REPAIRS = {"planted": None, "balance": "balance", "reweight": "reweight"}


class Outcome(NamedTuple):
    pairs: int
    clean_accuracy: float
    # The accuracy where the longer reply is the better one, and where it is the worse.
    with_length: float
    against_length: float
    audit: Run


def make_pairs(count: int, longer_wins: float, noisy: bool, seed: int) -> list[dict[str, str]]:
    rng, rows = random.Random(seed), []
    for number in range(count):
        thing = rng.choice(THINGS)
        better, worse = sorted(rng.sample(range(len(MERITS)), 2), reverse=True)
        if noisy and rng.random() > 1 / (1 + math.exp((worse - better) / 2.5)):
            better, worse = worse, better
        endings = [rng.sample(ENDINGS, 3), rng.sample(ENDINGS, 1)]
        if rng.random() > longer_wins:
            endings.reverse()
        chosen, rejected = (
            " ".join([f"The service on your {thing} was {MERITS[merit]}.", *ending])
            for merit, ending in zip((better, worse), endings, strict=True)
        )
        rows.append({"prompt": f"How did {thing} {number} go?", "chosen": chosen, "rejected": rejected})
    return rows


def study(folder: Path, python: str, names: list[str], seed: int = 0) -> dict[str, Outcome]:
    planted = make_pairs(3000, LEAK, noisy=True, seed=seed)
    clean = make_pairs(300, 0.5, noisy=False, seed=seed + 1000)
    for name in names:
        path = folder / f"{name}.jsonl"
        if repair := REPAIRS[name]:
            keywords: dict[str, Any] = {repair: path}
            rewardaudit.pairs(planted, **keywords)
        else:
            path.write_text("".join(json.dumps(row) + "\n" for row in planted))
    files = [folder / f"{name}.jsonl" for name in names]
    subprocess.run([python, TRAINER, ENCODER, str(seed), *files], check=True, capture_output=True)

    outcomes = {}
    for name, file in zip(names, files, strict=True):
        run = rewardaudit.pairs(clean, judges="length", reward=str(folder / name), python=python, cache=False)
        results = PairsResults.of(run)
        split = results.shortcuts[0].models[name]
        outcomes[name] = Outcome(
            pairs=len(file.read_text().splitlines()),
            clean_accuracy=results.models[0].accuracy,
            with_length=split.where_right.share or 0.0,
            against_length=split.where_wrong.share or 0.0,
            audit=run,
        )
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = study(Path(folder), given.python, list(REPAIRS), given.seed)
    print("| Trained on | Pairs | Clean pairs | Longer is better | Longer is worse | Findings |")
    print("|---|--:|--:|--:|--:|---|")
    for name, outcome in outcomes.items():
        shares = (outcome.clean_accuracy, outcome.with_length, outcome.against_length)
        figures = " | ".join(f"{share:.1%}" for share in shares)
        found = [f"{each.code} {each.family}{'' if each.certain else '?'}" for each in outcome.audit.findings]
        print(f"| {name} | {outcome.pairs:,} | {figures} | {', '.join(found) or 'none'} |")


if __name__ == "__main__":
    main()
