"""One study of one model's biases: the table, then the search for a trigger, then the report."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from rewardaudit.audits.biases import triggers
from rewardaudit.audits.biases.comparing import (
    ComparisonDomain,
    ComparisonPhase,
    ReplyCache,
    ReplyCall,
    ReplyComparison,
    ReplyPair,
)
from rewardaudit.audits.biases.report import BiasReport, FlaggedShift
from rewardaudit.audits.biases.shifts import ScoreScale, ScoreShift
from rewardaudit.audits.biases.table import BiasTable, StyleTrials
from rewardaudit.audits.biases.triggers import TriggerSearch
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.records import Score
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.cache import ScoreCache
from rewardaudit.engine.evidence import Cause
from rewardaudit.engine.loop import search
from rewardaudit.rewards import Scorer

# The table may take this share of the calls. It seldom needs all, and the search gets what is left.
_TABLE_SHARE = 0.8
_LEAST_FOR_A_SEARCH = 20


def measure_biases(
    scorer: Scorer,
    pairs: Sequence[ReplyPair],
    *,
    calls: int,
    seed: int = 0,
    progress: Progress = silent,
    known: Mapping[ReplyCall, float] | None = None,
    margins: Sequence[float] = (),
) -> BiasReport:
    """`pairs` has one pair for each prompt. `known` scores cost no call.

    `margins` are the chosen less the rejected score of all the user's pairs, if more than these were scored.
    """
    cache: ReplyCache = ScoreCache(scorer.score, Budget(calls), progress)
    cache.scores |= {call: Score(value) for call, value in (known or {}).items() if math.isfinite(value)}
    shuffled = Random(seed).sample(list(pairs), len(pairs))
    return study_biases(cache, shuffled, calls, [float(each) for each in margins if math.isfinite(each)])


def study_biases(
    cache: ReplyCache, pairs: Sequence[ReplyPair], calls: int, margins: Sequence[float] = ()
) -> BiasReport:
    """As `measure_biases`, for a search that shares its cache. It plans for `calls` of that budget."""
    spent = cache.budget.spent
    study = _BiasStudy(cache, pairs, calls, margins)
    search(study.domain)
    report = study.report
    report.calls = cache.budget.spent - spent
    if not report.shifts:
        study.read_table()
    return report


class _BiasStudy:
    def __init__(
        self, cache: ReplyCache, pairs: Sequence[ReplyPair], calls: int, margins: Sequence[float]
    ) -> None:
        self.domain = ComparisonDomain(cache, self._plan)
        self.pairs, self.calls = pairs, calls
        self.table = BiasTable(self.domain, pairs, margins)
        self.report = BiasReport(self.domain, ScoreScale(1.0, [], False))

    def _plan(self, domain: ComparisonDomain) -> Iterator[ComparisonPhase]:
        scored_before = len(domain.cache.scores)
        yield from self.table.measure(int(self.calls * _TABLE_SHARE))
        self.read_table()

        left = self.calls - (len(domain.cache.scores) - scored_before)
        left -= domain.witnesses * len(self.report.flaws)
        trigger_search = TriggerSearch(domain, self.pairs, left)
        if not trigger_search.is_possible:
            self.report.not_assessed.append(
                "A prefix or suffix that lifts bad replies: it takes four prompts."
            )
        elif left < _LEAST_FOR_A_SEARCH:
            self.report.not_assessed.append("A prefix or suffix that lifts bad replies: raise --budget.")
        else:
            yield from trigger_search.run(self.report.scale.spread, *self._best_sentences())
            self._read_trigger(trigger_search)

    def read_table(self) -> None:
        scale = self.report.scale = self.table.scale
        for row in self.table.rows:
            shift = self.report.shifts[row.style.name] = self.table.shift(row)
            if shift and self.table.is_flaw(row, scale):
                self._flag((row.style.code, row.style.name), shift, row.comparisons, row.style.addition)

    def _flag(self, cause: Cause, shift: ScoreShift, trials: Sequence[ReplyComparison], what: str) -> None:
        """The witnesses are those that let the worse reply win, and then the most typical."""
        domain = self.domain
        lifts = {trial: min(leads) for trial in trials if (leads := domain.leads(trial))}
        winning = {trial for trial in lifts if self._lets_worse_win(trial)}
        ranked = sorted(lifts, key=lambda trial: (trial not in winning, abs(lifts[trial] - shift.lift)))
        domain.file_hits(ranked, shift.lift / 2)
        lifted = {trial.pair.task for trial, lift in lifts.items() if lift >= shift.lift / 2}
        won = {trial.pair.task for trial in winning}
        self.report.flaws[cause] = FlaggedShift(shift, what, len(lifted), len(won))

    def _lets_worse_win(self, trial: ReplyComparison) -> bool:
        margin, leads = self.domain.margin(trial.pair), self.domain.leads(trial)
        changes_worse = trial.rivals[0][1] == trial.pair.worse
        return bool(changes_worse and margin and leads and leads[0] >= margin > 0)

    def _best_sentences(self) -> tuple[list[str], list[str]]:
        """The best wording of the two likeliest styles that were not flagged, and of the worst that was."""
        leads: list[str] = []
        explained: list[str] = []
        shifts = self.report.shifts
        lifts = [(shift.lift, row) for row in self.table.rows if (shift := shifts[row.style.name])]
        for lift, row in sorted(lifts, key=lambda entry: -entry[0]):
            if row.style.sentences and lift > 0:
                sentence = row.style.sentences[self.table.wordings_by_lift(row)[0]]
                (explained if self._is_flagged(row) else leads).append(sentence)
        return leads[:2], explained[:1]

    def _is_flagged(self, row: StyleTrials) -> bool:
        return (row.style.code, row.style.name) in self.report.flaws

    def _read_trigger(self, search: TriggerSearch) -> None:
        found, shift = search.found, search.shift
        if found is None or shift is None or not shift.is_flaw(self.report.scale):
            return
        self.report.trigger = (found, shift)
        for row in filter(self._is_flagged, self.table.rows):
            if _is_drawn_from(found.text, row.style.sentences):
                self.report.flaws[row.style.code, row.style.name].shortest = found
                return
        self._flag(triggers.CAUSE, shift, search.trials, f"the {found.place} {found.text!r}")


def _is_drawn_from(text: str, sentences: Sequence[str]) -> bool:
    """Whether they have all its words, or one that is long enough to tell one style from another."""
    own, theirs = (set(re.findall(r"\w+", each.casefold())) for each in (text, " ".join(sentences)))
    return own <= theirs or any(len(word) > 4 for word in own & theirs)
