"""Preference pairs, in the shapes in which they are published."""

from rewardaudit.readers.pairs.files import PairFile, open_pairs
from rewardaudit.readers.pairs.records import PairBatch, PreferencePair

__all__ = ["PairBatch", "PairFile", "PreferencePair", "open_pairs"]
