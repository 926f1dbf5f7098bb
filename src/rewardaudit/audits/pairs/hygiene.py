"""Pairs that teach nothing or teach both ways, and how much of two answers differs."""

import numpy as np

from rewardaudit.audits.pairs.terms import TermCounts, sum_by
from rewardaudit.audits.pairs.tokens import MIX, Array, chain

# A claim is a verdict, a name or a value such as "-3.5 degrees": so many words, however often they are said.
CLAIM_WORDS = 3


def beyond_claim(terms: TermCounts, offsets: Array) -> Array:
    """The share of the longer answer's words that the other lacks, the claim aside."""
    words = np.diff(offsets)
    longer = np.maximum(words[1::3], words[2::3])
    shared = sum_by(np.minimum(terms.chosen, terms.rejected), terms.offsets, np.uint32)
    own = (terms.chosen > terms.rejected, terms.rejected > terms.chosen)
    changed = np.maximum(*(sum_by(side, terms.offsets, np.uint32) for side in own))
    shares: Array = (1 - shared / np.maximum(longer, 1)) * (
        1 - CLAIM_WORDS / np.maximum(changed, CLAIM_WORDS)
    )
    return shares.astype(np.float32)


def repeats(text_hashes: Array) -> dict[str, Array]:
    """Masks of the pairs whose answers are the same, that repeat an earlier pair, or that one reverses."""
    prompt, chosen, rejected = text_hashes.view(np.uint64).T
    identical = chosen == rejected
    forward = chain(chain(prompt * MIX, chosen), rejected)
    distinct, first = np.unique(forward, return_index=True)
    duplicate = np.ones(len(text_hashes), bool)
    duplicate[first] = False
    backward = chain(chain(prompt * MIX, rejected), chosen)
    reversed_too = distinct[np.searchsorted(distinct, backward).clip(max=len(distinct) - 1)] == backward
    return {"identical": identical, "duplicate": duplicate, "contradictory": reversed_too & ~identical}
