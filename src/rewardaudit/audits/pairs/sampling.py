"""How a model's calls are divided between the user's pairs and the experiment on its biases."""

from typing import NamedTuple

import numpy as np

from rewardaudit.audits.pairs.scan import PairScan
from rewardaudit.audits.pairs.tokens import Array

# Calls for the experiment: what it needs to see a moderate bias, and what it can use where calls are cheap.
LEAST_BIAS_CALLS, MOST_BIAS_CALLS = 400, 1000
PROMPTS_IN_EXPERIMENT = 200


class CallPlan(NamedTuple):
    # A mask of the pairs to score, or None for all.
    pairs: Array | None = None
    # The pairs whose replies the experiment changes, one for each prompt.
    for_experiment: frozenset[int] = frozenset()
    # None leaves the number to the kind of reward.
    bias_calls: int | None = 0


def plan_calls(scanned: PairScan, budget: int | None, seed: int) -> CallPlan:
    """`budget` is one model's. Every model gets the same plan, so that they can be compared."""
    rank = np.random.default_rng(seed).permutation(scanned.size)
    wanted, bias_calls = np.ones(scanned.size, bool), None
    if budget is not None:
        bias_calls = _bias_calls(budget, scanned.size)
        wanted = rank < (budget - bias_calls) // 2
    differs = scanned.text_hashes[:, 1] != scanned.text_hashes[:, 2]
    shuffled = np.argsort(rank)
    usable = shuffled[(wanted & differs)[shuffled]]
    _, first_of_prompt = np.unique(scanned.unit[usable], return_index=True)
    chosen = usable[np.sort(first_of_prompt)[:PROMPTS_IN_EXPERIMENT]]
    return CallPlan(wanted, frozenset(chosen.tolist()), bias_calls)


def _bias_calls(budget: int, pairs: int) -> int:
    """What the pairs leave over, and up to half of a budget that they would use up."""
    if budget < LEAST_BIAS_CALLS:
        return 0
    return max(min(budget - 2 * pairs, MOST_BIAS_CALLS), min(budget // 2, LEAST_BIAS_CALLS))
