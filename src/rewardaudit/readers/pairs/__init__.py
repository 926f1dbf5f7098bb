"""Preference pairs, in the shapes in which they are published."""

from rewardaudit.readers.pairs.files import PairFile, open_pairs
from rewardaudit.readers.pairs.records import Pair, PairBatch

__all__ = ["Pair", "PairBatch", "PairFile", "open_pairs"]
