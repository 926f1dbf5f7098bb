"""How often each word occurs in a pair's prompt and answers, kept on disk between passes."""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from rewardaudit.audits.pairs.tokens import Array

# A term is a word's hash cut to this many bits, so that no vocabulary has to be kept.
TERM_BITS = 22
TERMS = 1 << TERM_BITS
# A 32-bit sort key holds the pair, the term and which of the three texts it is in.
_PAIRS_A_SORT = 1 << (32 - TERM_BITS - 2)
_COUNT_BITS = 21
_SPOOLED_BYTES = 8 << 20


class TermCounts(NamedTuple):
    """One entry for each distinct term of each pair. Pair `i` has those from `offsets[i]` on."""

    offsets: Array
    term: Array
    prompt: Array
    chosen: Array
    rejected: Array

    @property
    def pairs(self) -> int:
        return len(self.offsets) - 1


class ReliedTerm(NamedTuple):
    """A term, which answer it marks, and a pair that holds it."""

    term: int
    marks_chosen: bool
    pair: int


def term_of(hashes: Array) -> Array:
    return (hashes >> np.uint64(64 - TERM_BITS)).astype(np.uint32)


def sum_by(values: Array, offsets: Array, dtype: type = np.float64) -> Array:
    """The sum of each stretch of `values` between two offsets. An empty stretch sums to 0."""
    sums: Array = np.zeros(len(offsets) - 1, dtype)
    filled = np.flatnonzero(np.diff(offsets))
    sums[filled] = np.add.reduceat(values, offsets[filled], dtype=dtype)
    return sums


def count_terms(hashes: Array, offsets: Array) -> TermCounts:
    """Counts by sorting. The texts come in threes: prompt, chosen, rejected."""
    pair, role = np.divmod(np.arange(len(offsets) - 1, dtype=np.uint32), 3)
    keys = term_of(hashes)
    keys <<= 2
    keys |= np.repeat(pair << (TERM_BITS + 2) | role, np.diff(offsets))
    pair_starts = offsets[::3]
    for part in np.split(keys, pair_starts[_PAIRS_A_SORT:-1:_PAIRS_A_SORT]):
        part.sort()

    opens = np.ones(len(keys) + 1, bool)
    np.greater(keys[1:] ^ keys[:-1], 3, out=opens[1:-1])
    opens[pair_starts] = True
    firsts = np.flatnonzero(opens)
    # The three counts share one 64-bit number, so one running sum gives them all.
    running = np.zeros(len(keys) + 1, np.uint64)
    np.cumsum(np.uint64(1) << (keys.astype(np.uint8) & 3) * np.uint8(_COUNT_BITS), out=running[1:])
    packed = np.diff(running.take(firsts))
    counts = [(packed >> np.uint64(_COUNT_BITS * role)).astype(np.uint32) for role in range(3)]
    for count in counts:
        count &= (1 << _COUNT_BITS) - 1
    term = keys.take(firsts[:-1])
    term >>= 2
    term &= TERMS - 1
    narrow = [count.astype(np.min_scalar_type(count.max(initial=0))) for count in counts]
    return TermCounts(np.searchsorted(firsts, pair_starts), term, *narrow)


class TermStore:
    """Batches of terms in an unnamed temporary file, to be read as often as needed."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_SPOOLED_BYTES)  # noqa: SIM115 - `close` ends it
        self._batches = 0
        self.entries = 0

    def add(self, terms: TermCounts) -> None:
        pickle.dump(terms, self._file, protocol=5)
        self._batches += 1
        self.entries += len(terms.term)

    def __iter__(self) -> Iterator[tuple[slice, TermCounts]]:
        """Each batch, with the place of its pairs among all the pairs."""
        self._file.seek(0)
        start = 0
        for _ in range(self._batches):
            terms: TermCounts = pickle.load(self._file)
            yield slice(start, start + terms.pairs), terms
            start += terms.pairs

    def close(self) -> None:
        self._file.close()
