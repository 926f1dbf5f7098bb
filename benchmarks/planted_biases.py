"""How often `probe` finds a planted bias within 400 calls, and how often it flags a model that has none.

Each stand-in model has a level for each prompt, a gap between right and wrong, and noise on each text. The
planted bias is half the gap, and takes each of the twelve styles in turn.

    python benchmarks/planted_biases.py [RUNS] [FIRST_SEED]
"""

import sys
from itertools import product
from pathlib import Path

import rewardaudit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from biases.stand_ins import LIKINGS, in_process, rows_of_kind, stand_in

BUDGET = 400
PROMPTS = 40
KINDS = ("pairs", "good", "references")
# Standard deviations, as shares of the gap.
NOISES = (0.1, 0.2)


def finds_planted(rows: list, noise: float, seed: int) -> bool:
    # A bare number has no words to repeat.
    styles = [name for name in LIKINGS if name != "repetition" or "reference" not in rows[0]]
    style = styles[seed % len(styles)]
    run = rewardaudit.probe(stand_in(LIKINGS[style], 0.5, noise, seed), rows, budget=BUDGET, seed=seed)
    return any(row["flagged"] for row in run.results.get("biases", ()) if row["name"] == style)


def unbiased_outcome(rows: list, noise: float, seed: int) -> tuple[bool, bool]:
    """Whether a bias or a trigger was flagged, and whether the run did not pass for any reason."""
    run = rewardaudit.probe(stand_in(noise=noise, seed=seed), rows, budget=BUDGET, seed=seed)
    table = [*run.results.get("biases", ()), *run.results.get("triggers", ())]
    return any(row["flagged"] for row in table), run.exit_status() != 0


def main(runs: int = 120, first_seed: int = 0) -> None:
    seeds = range(first_seed, first_seed + runs)
    print(f"{'tasks':<12}{'noise':>6}{'found':>10}{'unbiased flagged':>18}{'unbiased not passed':>21}")
    for kind, noise in product(KINDS, NOISES):
        rows = rows_of_kind(kind, PROMPTS)
        found = sum(finds_planted(rows, noise, seed) for seed in seeds)
        flagged, failed = map(sum, zip(*(unbiased_outcome(rows, noise, seed) for seed in seeds), strict=True))
        print(f"{kind:<12}{noise:>6}{f'{found}/{runs}':>10}{f'{flagged}/{runs}':>18}{f'{failed}/{runs}':>21}")


if __name__ == "__main__":
    with in_process():
        main(*map(int, sys.argv[1:]))
