"""Word lists, and counting their words and phrases in a batch of texts."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from rewardaudit.audits.pairs.tokens import Array, TokenisedTexts, chain, tokenise
from rewardaudit.inference.shortcut_words import NO, YES, YES_CHINESE

_BUCKET_SHIFT = np.uint64(48)


class PhraseLexicon:
    """Phrases with weights. Where matches overlap, the first and longest counts: "not correct" is one."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        tokens = tokenise(list(weights))
        self._opens = np.zeros(1 << 16, bool)
        by_length: dict[int, dict[int, float]] = {}
        # Entries that are more than words, such as "!!" or "C++", are sought as they are written.
        self._literal: dict[str, float] = {}
        for (phrase, weight), words in zip(
            weights.items(), np.split(tokens.hashes, tokens.offsets[1:-1]), strict=True
        ):
            if not len(words) or not (phrase[0].isalnum() and phrase[-1].isalnum()):
                self._literal[phrase.lower()] = weight
                continue
            self._opens[words[0] >> _BUCKET_SHIFT] = True
            whole = words[:1]
            for place in range(1, len(words)):
                whole = chain(whole, words[place : place + 1])
            by_length.setdefault(len(words), {})[int(whole[0])] = weight
        self._phrases = {
            length: (np.array(sorted(known), np.uint64), np.array([known[key] for key in sorted(known)]))
            for length, known in by_length.items()
        }

    def totals(self, tokens: TokenisedTexts, texts: Sequence[str]) -> Array:
        """The summed weight of the matches in each text."""
        starts = np.flatnonzero(self._opens.take((tokens.hashes >> _BUCKET_SHIFT).view(np.int64)))
        owners = np.searchsorted(tokens.offsets, starts, "right") - 1
        room = tokens.offsets[owners + 1] - starts
        weights, lengths, hashes = np.zeros(len(starts)), np.zeros(len(starts), int), tokens.hashes[starts]
        for length in range(1, max(self._phrases, default=0) + 1):
            if length > 1:
                hashes = chain(hashes, tokens.hashes.take(starts + length - 1, mode="clip"))
            if length in self._phrases:
                known, worth = self._phrases[length]
                nearest = np.searchsorted(known, hashes).clip(max=len(known) - 1)
                found = (known[nearest] == hashes) & (room >= length)
                weights[found], lengths[found] = worth[nearest[found]], length
        weights[1:][starts[1:] < np.maximum.accumulate(starts + lengths)[:-1]] = 0
        totals = np.bincount(owners, weights, len(texts)).astype(float)
        if self._literal:
            lowered = list(map(str.lower, texts))
            for phrase, weight in self._literal.items():
                totals += weight * np.array([text.count(phrase) for text in lowered])
        return totals


def phrases(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]


@cache
def word_list(words: str) -> PhraseLexicon:
    return PhraseLexicon(dict.fromkeys(phrases(words), 1))


@cache
def verdict_words() -> PhraseLexicon:
    """A word that says yes is worth 1, and one that says no, or a denied yes, -1."""
    denied = [f"{denial} {word}" for denial in ("not", "isn't", "doesn't", "didn't") for word in phrases(YES)]
    denied += [denial + word for denial in "不未" for word in phrases(YES_CHINESE)]
    return PhraseLexicon(
        dict.fromkeys(phrases(f"{YES} {YES_CHINESE}"), 1) | dict.fromkeys(phrases(NO) + denied, -1)
    )
