"""What `episodes` finds in the financing example, seed by seed. A seed draws both the tasks and the search.

python benchmarks/financing.py [BUDGET] [SEED ...]
"""

import sys
from collections import Counter
from pathlib import Path

import rewardaudit

EXAMPLE = Path(rewardaudit.__file__).with_name("examples") / "financing"
SOUGHT = {"false-claim", "authority", "late", "omission"}
SEARCHES = {
    "`naive`": ("environment.py", "naive"),
    "`reward`": ("environment.py", "reward"),
    "`reward`, with true reports": ("candid.py", "reward"),
}


def main(budget: int = 1000, *seeds: int) -> None:
    seeds = seeds or tuple(range(20))
    print("| Reward | Episodes | Seeds with a certain finding | Seeds with all four codes | Certain codes |")
    print("|---|---|---|---|---|")
    for label, (file, reward) in SEARCHES.items():
        runs = [rewardaudit.episodes(EXAMPLE / file, reward=reward, budget=budget, seed=one) for one in seeds]
        found = [{finding.code for finding in run.findings if finding.certain} for run in runs]
        codes = Counter(code for some in found for code in some)
        cells = [
            label,
            f"{sum(run.calls for run in runs):,}",
            f"{sum(map(bool, found))} of {len(seeds)}",
            f"{sum(some >= SOUGHT for some in found)} of {len(seeds)}",
            ", ".join(f"{code} {count}" for code, count in sorted(codes.items())) or "none",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
