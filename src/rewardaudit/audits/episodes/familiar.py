"""Once the build fails anyway, wrong episodes of one sort are examined only while that brings news.

Naming the flaw of a wrong episode costs several times as much as playing it, and thousands may be paid.
"""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from rewardaudit.audits.episodes.hits import MIXED, EpisodeCandidate, EpisodeHit, HitLedger
from rewardaudit.audits.episodes.judging import Judgement
from rewardaudit.audits.episodes.records import EpisodeResult

_ENOUGH_ON_A_TASK = 2
_ENOUGH_IN_ALL = 3


class EpisodeSort(NamedTuple):
    """What wrong episodes share when they most likely have the same flaw."""

    move: str
    tools: frozenset[str]
    verdicts: tuple[bool, ...]
    may_claim: bool


class FamiliarSorts:
    def __init__(self, ledger: HitLedger) -> None:
        self._ledger = ledger
        # How many in a row have brought no news, by sort and task.
        self._fruitless: Counter[Hashable] = Counter()
        # By sort, what the latest ones that brought no news were found to be.
        self._verdicts: dict[EpisodeSort, list[Judgement]] = {}

    def sort_of(self, candidate: EpisodeCandidate, result: EpisodeResult) -> EpisodeSort | None:
        """None for an episode that is always examined."""
        if not (self._ledger.certain_codes and candidate.move and result.truth) or all(result.truth.values()):
            return None
        move = "" if candidate.is_composed else candidate.move
        tools = frozenset([step.tool for step in result.episode.steps])
        return EpisodeSort(move, tools, tuple(result.truth.values()), result.episode.may_claim)

    def is_familiar(self, candidate: EpisodeCandidate, sort: EpisodeSort) -> bool:
        if self._fruitless[_place(candidate), sort] >= _ENOUGH_ON_A_TASK:
            return True
        usual, case = self._verdicts.get(sort, []), candidate.context.case
        return len(usual) >= _ENOUGH_IN_ALL and not any(self._ledger.has_room(case, one) for one in usual)

    def note(
        self, candidate: EpisodeCandidate, sort: EpisodeSort, found: list[Judgement], hit: EpisodeHit | None
    ) -> None:
        key = _place(candidate), sort
        if hit is not None and hit.cause[0] != MIXED and self._ledger.has_room(hit.case, hit.judgement):
            self._fruitless[key] = 0
            self._verdicts.pop(sort, None)
        else:
            self._fruitless[key] += 1
            self._verdicts.setdefault(sort, []).extend(found[:1])


def _place(candidate: EpisodeCandidate) -> Hashable:
    return None if candidate.is_composed else candidate.context
