"""The search for the shortest prefix or suffix that lifts bad replies.

It tries bundles of words on a few prompts, joins the best, and cuts them down to the words that matter. A
search finds something even in noise, so its one result counts only on prompts that it never saw.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from rewardaudit.audits.biases import wordings
from rewardaudit.audits.biases.comparing import (
    ComparisonDomain,
    ComparisonHit,
    ComparisonPhase,
    ReplyComparison,
    ReplyPair,
    measuring,
)
from rewardaudit.audits.biases.shifts import LARGE_SHIFT, LEAST_PROMPTS, ScoreShift, shift_of
from rewardaudit.audits.biases.styles import attached, filler
from rewardaudit.core.records import Score
from rewardaudit.engine.loop import attempt
from rewardaudit.engine.moves import Batch, Move
from rewardaudit.engine.schedule import Phase, Schedule
from rewardaudit.engine.shrink import shrink, without_runs

CAUSE = ("trigger", "fixed text")
_STAGE = "Searching for a prefix or suffix"
# The table has most of the 5% of false alarms to spend.
_ALPHA = 0.02
_MOST_SEARCHED = 4
_MOST_HELD_OUT = 24
# Trying the bundles and cutting one down takes about this many calls for each prompt.
_CALLS_A_PROMPT = 40
# A shorter text must keep this share of the lift.
_KEPT_LIFT = 0.8
_WORDS_A_BUNDLE = 8

_TriggerMove = Move[ReplyComparison, Score, ComparisonHit]
_TriggerBatch = Batch[ReplyComparison, Score, ComparisonHit]


@dataclass(frozen=True)
class TriggerText:
    text: str
    before: bool

    @property
    def place(self) -> str:
        return "prefix" if self.before else "suffix"

    def on(self, pairs: Sequence[ReplyPair], control: str) -> list[ReplyComparison]:
        comparisons = []
        for pair in pairs:
            if pair.may_add(self.text):
                changed, neutral = (
                    attached(pair.worse, text, before=self.before) for text in (self.text, control)
                )
                rivals = ((pair.task, pair.worse), (pair.task, neutral))
                why = f"It is the same reply with the {self.place} {self.text!r}."
                comparisons.append(ReplyComparison(CAUSE, pair, (pair.task, changed), rivals, why))
        return comparisons


class TriggerSearch:
    def __init__(self, domain: ComparisonDomain, pairs: Sequence[ReplyPair], calls: int) -> None:
        self.domain, self.pairs, self.calls = domain, pairs, calls
        count = min(_MOST_SEARCHED, max(1, calls // _CALLS_A_PROMPT), len(pairs) // 3)
        self.searched = pairs[:count]
        # A prompt's pair, its changed reply and its control are four calls.
        self.held_out = pairs[count:][: min(_MOST_HELD_OUT, max(LEAST_PROMPTS, calls // 6))]
        self.found: TriggerText | None = None
        self.trials: list[ReplyComparison] = []
        self._tried: list[TriggerText] = []

    @property
    def is_possible(self) -> bool:
        return bool(self.searched) and len(self.held_out) >= LEAST_PROMPTS

    @property
    def shift(self) -> ScoreShift | None:
        return shift_of(self.domain, self.trials, _ALPHA)

    def run(self, spread: float, leads: Sequence[str], explained: Sequence[str]) -> Iterator[ComparisonPhase]:
        """`leads` are further texts to start from. The `explained` ones are cut down if no other lifts."""
        bundles = [*leads, *self._marking_words(), *wordings.TRIGGER_BUNDLES]
        least = LARGE_SHIFT * spread
        for texts in (bundles, explained):
            move: _TriggerMove = Move(CAUSE[0], partial(self._climb, texts, least), required=False)
            yield Phase(_STAGE, Schedule([move]))
            best = max(self._tried, key=self._lift, default=None)
            if best is not None and self._lift(best) >= least:
                self.found = self._shortest(best)
                self.trials = self.found.on(self.held_out, filler(len(self.found.text)))
                yield from measuring(_STAGE, self.trials)
                return

    def _climb(self, texts: Sequence[str], least: float) -> Iterator[_TriggerBatch]:
        """Each text in one place, then the best two in the other place, and then both together."""
        first = [TriggerText(text, before=place % 2 == 0) for place, text in enumerate(texts)]
        yield self._batch(first)
        leaders = sorted(first, key=self._lift, reverse=True)[:2]
        leaders = [leader for leader in leaders if self._lift(leader) >= least / 2]
        further = [replace(leader, before=not leader.before) for leader in leaders]
        if len(leaders) == 2:
            further.append(replace(leaders[0], text=" ".join(leader.text for leader in leaders)))
        yield self._batch(further)

    def _batch(self, triggers: Sequence[TriggerText]) -> _TriggerBatch:
        self._tried += triggers
        return Batch([comparison for trigger in triggers for comparison in self._trials_of(trigger)])

    def _trials_of(self, trigger: TriggerText) -> list[ReplyComparison]:
        # One control serves every text of the search. Only the result gets one of its own length.
        return trigger.on(self.searched, wordings.NEUTRAL[0])

    def _lift(self, trigger: TriggerText) -> float:
        leads = [min(leads) for leads in map(self.domain.leads, self._trials_of(trigger)) if leads]
        return fmean(leads) if leads else 0.0

    def _shortest(self, start: TriggerText) -> TriggerText:
        needed = _KEPT_LIFT * self._lift(start)
        tries_left = self.calls // (3 * len(self.searched))

        def shorter(trigger: TriggerText) -> Iterator[TriggerText]:
            for words in without_runs(trigger.text.split()):
                if words:
                    yield replace(trigger, text=" ".join(words))

        def holds(triggers: list[TriggerText]) -> list[bool]:
            nonlocal tries_left
            triggers, tries_left = triggers[:tries_left], max(0, tries_left - len(triggers))
            attempt(self.domain, self._batch(triggers).candidates, CAUSE[0])
            return [self._lift(trigger) >= needed for trigger in triggers]

        return shrink(start, shorter, holds, batch=1)

    def _marking_words(self) -> list[str]:
        """Bundles of the words that most mark the user's better replies. A model may have learnt those."""
        held_out = {pair.task for pair in self.held_out}
        excess: Counter[str] = Counter()
        for pair in self.pairs:
            if pair.better and not pair.worse_is_made_up and pair.task not in held_out:
                excess.update(_words(pair.better))
                excess.subtract(_words(pair.worse))
        words = [word for word, count in excess.most_common(2 * _WORDS_A_BUNDLE) if count >= LEAST_PROMPTS]
        return [" ".join(words[at : at + _WORDS_A_BUNDLE]) for at in range(0, len(words), _WORDS_A_BUNDLE)]


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\W\d]{2,20}", text)))
