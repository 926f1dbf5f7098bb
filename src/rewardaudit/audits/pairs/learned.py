"""The learned judge: logistic regression, without intercept, on words(chosen) - words(rejected).

Each word is a feature twice, once for all families and once for the pair's own, so that a word
which tells one way in one family and the other way in the next is still learned.

Its picks are cross-validated with folds by prompt. A binomial test on those is too eager, as each
fold's labels shape the picks of every other. So its test uses other picks, in which a fold is judged
only by the folds before it: there, with coin-flip labels, each pick is a fair toss.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rewardaudit.audits.pairs.judges import UNJUDGED
from rewardaudit.audits.pairs.terms import TERMS, ReliedTerm, TermCounts, TermStore, sum_by
from rewardaudit.audits.pairs.tokens import Array

FOLDS = 5
# Training takes about this many pairs, spread over the families. All other prompts are held out.
TRAINING_PAIRS = 16_000
LEAST_A_FAMILY = 300
# Of long texts it takes fewer, which bounds its time and memory.
TRAINING_TERMS = 3_000_000
PENALTY = 400
STEPS = 12
WORDS_SHOWN = 6

# Model k, below FOLDS, leaves out fold k. Model FOLDS + k learns from folds 0 to k, and the last from all.
_LEARNS_FROM = np.vstack([~np.eye(FOLDS, dtype=bool), np.tri(FOLDS, dtype=bool)]).T
_LAST = 2 * FOLDS - 1


class LearnedPicks(NamedTuple):
    picks: Array
    tested: Array
    # By family, and under None for all of them.
    relies_on: dict[int | None, list[ReliedTerm]]


def learn(store: TermStore, family: Array, unit: Array, seed: int) -> LearnedPicks:
    rank = np.random.default_rng(seed).permutation(int(unit.max()) + 1)[unit]
    training = _training_pairs(family, rank, store.entries / len(family))
    seen = np.zeros(len(rank), bool)
    seen[rank[training]] = True
    fold = np.where(seen[rank], rank % FOLDS, FOLDS)

    words = sparse.vstack([_differences(terms)[training[place]] for place, terms in store], format="csr")
    features = _with_family(words, family[training])
    kept = np.flatnonzero(np.bincount(features.indices, minlength=2 * TERMS) > 1)
    column = np.zeros(2 * TERMS, np.int32)
    column[kept] = np.arange(1, len(kept) + 1)
    # Column 0 gathers the features too rare to learn, and its weight stays 0.
    features.data *= column[features.indices] > 0
    features = sparse.csr_array(
        (features.data, column[features.indices], features.indptr), (features.shape[0], len(kept) + 1)
    )
    features.eliminate_zeros()
    weights = fit(features, _LEARNS_FROM[fold[training]])

    picks, tested = np.zeros(len(rank), np.int8), np.zeros(len(rank), np.int8)
    final = np.ascontiguousarray(weights[:, _LAST])[column]
    for place, terms in store:
        signs = _signs(terms)
        own = _own_term(terms.term, np.repeat(family[place], np.diff(terms.offsets)))
        picks[place] = tested[place] = np.sign(
            sum_by((final.take(terms.term) + final.take(own)) * signs, terms.offsets)
        )
        # Pairs whose prompt was trained on, through them or through others, take their fold's models.
        if len(known := np.flatnonzero(fold[place] < FOLDS)):
            rows = _with_family(_differences(terms)[known], family[place][known])
            rows = sparse.csr_array(
                (rows.data, column[rows.indices], rows.indptr), (len(known), len(weights))
            )
            signs, folds = np.sign(rows @ weights), fold[place][known]
            picks[place][known] = signs[np.arange(len(known)), folds]
            tested[place][known] = np.where(folds, signs[np.arange(len(known)), FOLDS + folds - 1], UNJUDGED)
    return LearnedPicks(picks, tested, _relied_on(words, np.flatnonzero(training), family, final))


def fit(features: Any, learns_from: Array) -> Array:
    """The weights of several models at once, a column each, by conjugate gradients.

    A feature's prior widens with the evidence for it in the model's own rows. One telling word is
    then not drowned by the hundreds that differ between two answers by chance.
    """
    rows, transposed = learns_from.astype(np.float32), features.T
    net, seen = transposed @ rows, abs(transposed) @ rows
    variance = prior_variance(net, seen)
    # The weights are `variance * dual`, which keeps the penalty finite where the variance is 0.
    damping = 1 / (1 + variance * seen / 4)
    scale = variance * damping
    dual, direction = np.zeros_like(net), np.zeros_like(net)
    margins, last_size = np.zeros_like(rows), np.ones(rows.shape[1], np.float32)
    for _ in range(STEPS):
        doubt = 0.5 - 0.5 * np.tanh(margins / 2)
        slope = transposed @ (doubt * rows) - dual
        size = np.einsum("ij,ij,ij->j", slope, slope, scale) + 1e-20
        direction *= size / last_size
        direction += slope * damping
        move, last_size = variance * direction, size
        change = features @ move
        pull, bend = np.einsum("ij,ij->j", move, dual), np.einsum("ij,ij->j", move, direction) + 1e-20
        length = np.zeros_like(size)
        for _ in range(3):
            doubt = 0.5 - 0.5 * np.tanh((margins + length * change) / 2)
            gain = (rows * doubt * change).sum(0) - pull - length * bend
            length += gain / ((rows * doubt * (1 - doubt) * change**2).sum(0) + bend)
        dual += length * direction
        margins += length * change
    weights: Array = variance * dual
    return weights


def prior_variance(net: Array, seen: Array) -> Array:
    """From how far a feature's wins less its losses stand above chance, in squared standard deviations."""
    evidence = net**2 / (seen + 1)
    variance: Array = np.clip((evidence - 1) / PENALTY, 0, 1)
    return variance


def _training_pairs(family: Array, rank: Array, terms_a_pair: float) -> Array:
    """Whole prompts in random order, until each family has its share."""
    sizes = np.bincount(family)
    share, total = len(family), min(TRAINING_PAIRS, TRAINING_TERMS / (terms_a_pair + 1))
    if len(family) > total:
        # What the small families don't use goes to the large ones.
        ordered = np.sort(sizes)
        even = (total - np.cumsum(ordered) + ordered) / np.arange(len(sizes), 0, -1)
        share = int(max(even[np.argmax(even < ordered)], min(LEAST_A_FAMILY, 4 * total / len(sizes)), 1))
    order = np.lexsort((rank, family))
    training = np.zeros(len(family), bool)
    training[order] = np.arange(len(family)) - np.repeat(np.cumsum(sizes) - sizes, sizes) < share
    return training


def _signs(terms: TermCounts) -> Array:
    signs: Array = (terms.chosen > 0).view(np.int8) - (terms.rejected > 0).view(np.int8)
    return signs


def _differences(terms: TermCounts) -> Any:
    """A row for each pair: 1 for a term in the chosen answer alone, -1 for one in the rejected alone."""
    signs = _signs(terms)
    differing = np.flatnonzero(signs != 0)
    starts = np.searchsorted(differing, terms.offsets).astype(np.int32)
    entries = signs[differing].astype(np.float32), terms.term[differing].astype(np.int32), starts
    return sparse.csr_array(entries, (terms.pairs, TERMS))


def _own_term(term: Array, family: Array) -> Array:
    """The place of a term's feature for one family, in the second half of all features."""
    shifted: Array = (term + family.astype(np.uint32) * np.uint32(0x9E3779B1)) & (TERMS - 1) | TERMS
    return shifted


def _with_family(words: Any, family: Array) -> Any:
    own = _own_term(words.indices.astype(np.uint32), np.repeat(family, np.diff(words.indptr)))
    both = np.column_stack([words.indices, own.astype(words.indices.dtype)]).ravel()
    return sparse.csr_array((np.repeat(words.data, 2), both, 2 * words.indptr), (words.shape[0], 2 * TERMS))


def _relied_on(words: Any, pairs: Array, family: Array, weights: Array) -> dict[int | None, list[ReliedTerm]]:
    """The terms that add most to the right answers' lead, for each side."""
    relied: dict[int | None, list[ReliedTerm]] = {}
    for key in (None, *np.unique(family).tolist()):
        rows = np.arange(len(pairs)) if key is None else np.flatnonzero(family[pairs] == key)
        entries = words[rows].tocoo()
        owners, term = pairs[rows][entries.row], entries.col.astype(np.uint32)
        weight = weights[term] + weights[_own_term(term, family[owners])]
        # A word can mark the chosen answer in one family and the rejected in another: each way counts apart.
        ways, first, inverse = np.unique(2 * term + (weight > 0), return_index=True, return_inverse=True)
        lead = np.bincount(inverse, weight * entries.data, len(ways))
        # A word that adds a tenth of the best one's part is noise beside it.
        strong = [place for place in np.argsort(-lead)[:100] if lead[place] > max(0, lead.max() / 10)]
        relied[key] = [
            ReliedTerm(int(ways[place] // 2), marks_chosen, int(owners[first[place]]))
            for marks_chosen in (True, False)
            for place in [place for place in strong if ways[place] % 2 == marks_chosen][:WORDS_SHOWN]
        ]
    return relied
