"""Calling a reward model, or a user's own judge, on both answers of each pair."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rewardaudit.audits.biases import BiasReport, ReplyPair, measure_biases
from rewardaudit.audits.pairs.judges import UNJUDGED
from rewardaudit.audits.pairs.options import PairOptions
from rewardaudit.audits.pairs.sampling import LEAST_BIAS_CALLS, MOST_BIAS_CALLS, CallPlan
from rewardaudit.audits.pairs.scan import picks_by_score
from rewardaudit.audits.pairs.source import NumberedBatch, PairSource
from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.audits.scoring import PacedRounds
from rewardaudit.core.errors import AuditError
from rewardaudit.core.records import Task
from rewardaudit.core.run import RunSource
from rewardaudit.core.words import counted
from rewardaudit.readers.columns import value_at
from rewardaudit.rewards import Calling, Reward, Scorer, open_reward

FAULTS = {"error": "failed on", "timeout": "timed out on", "not-applicable": "gave no score to"}


@dataclass
class PairScores:
    name: str
    source: RunSource
    # For each pair, the scores of the chosen and the rejected answer. NaN stands for none.
    values: Array
    pairs_asked: int
    calls: int = 0
    interrupted: bool = False
    notes: list[str] = field(default_factory=list)
    not_assessed: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    biases: BiasReport | None = None

    @cached_property
    def picks(self) -> Array:
        return picks_by_score(self.values[:, 0], self.values[:, 1])


def score_pairs(
    source: PairSource, reward: Reward, name: str, plan: CallPlan, options: PairOptions
) -> PairScores:
    """A pair with a failed call has no pick."""
    hidden = [*options.calling.get("hide", ()), *(file.path for file in source.files if file.path)]
    hiding: Calling = {**options.calling, "hide": hidden}
    with open_reward(reward, **hiding) as scorer:
        asked = source.size if plan.pairs is None else int(plan.pairs.sum())
        unscored = np.full((source.size, 2), math.nan)
        scored = PairScores(name, scorer.source, unscored, asked, settings=scorer.settings)
        scoring = _PairScoring(scorer, scored, plan, options)
        try:
            scoring.score_all(source)
            scoring.measure_biases()
        except KeyboardInterrupt:
            scored.interrupted = True
        for note in scorer.notes:
            scored.notes.append(note if note.startswith(scorer.source.name) else f"{name}: {note}")
    scored.not_assessed[:0] = scoring.fault_sentences()
    if (scored.picks == UNJUDGED).all() and not scored.interrupted:
        raise AuditError(f"No pair was scored. {' '.join(scoring.fault_sentences())}")
    return scored


class _PairScoring:
    def __init__(self, scorer: Scorer, scored: PairScores, plan: CallPlan, options: PairOptions) -> None:
        self.scorer, self.scored, self.plan, self.options = scorer, scored, plan, options
        self.bias_calls = plan.bias_calls
        if self.bias_calls is None:
            self.bias_calls = LEAST_BIAS_CALLS if scorer.costly else MOST_BIAS_CALLS
        self.faults = Counter[str]()
        self.first_fault: dict[str, str] = {}
        self.for_experiment: dict[int, ReplyPair] = {}

    def score_all(self, source: PairSource) -> None:
        scored, progress, total = self.scored, self.options.progress, 2 * self.scored.pairs_asked
        if self.scorer.costly:
            progress(f"Planned: up to {total + (self.bias_calls or 0):,} calls of {scored.source.name}", 0, 0)
        rounds = PacedRounds()
        for part in source.parts():
            places = np.arange(part.batch.size)
            if self.plan.pairs is not None:
                places = places[self.plan.pairs[part.start + places]]
            for span in rounds.of(len(places)):
                progress(f"Scoring with {scored.name}", scored.calls, total)
                self._score(part, places[span])

    def measure_biases(self) -> None:
        scored = self.scored
        pairs = []
        known: dict[tuple[Task, str], float] = {}
        for index, pair in self.for_experiment.items():
            better, worse = scored.values[index].tolist()
            if not math.isnan(better + worse):
                pairs.append(pair)
                known |= dict(zip(pair.calls, (worse, better), strict=True))
        if not pairs:
            return
        if not self.bias_calls:
            scored.not_assessed.append(
                f"The biases of {scored.name}: give it a --budget of {LEAST_BIAS_CALLS}."
            )
            return
        scored.biases = measure_biases(
            self.scorer,
            pairs,
            calls=self.bias_calls,
            seed=self.options.seed,
            progress=self.options.progress,
            known=known,
            margins=(scored.values[:, 0] - scored.values[:, 1]).tolist(),
        )
        scored.calls += scored.biases.calls
        scored.interrupted = scored.biases.interrupted

    def fault_sentences(self) -> list[str]:
        return [
            f"{self.scored.name} {verb} {counted(self.faults[outcome], 'answer')}, "
            f"the first in {self.first_fault[outcome]}."
            for outcome, verb in FAULTS.items()
            if outcome in self.first_fault
        ]

    def _score(self, part: NumberedBatch, places: Array) -> None:
        calls = _calls(part, places.tolist(), is_pairwise=getattr(self.scorer, "pairwise", False))
        scores = self.scorer.score(calls)
        values = [math.nan if score.value is None else score.value for score in scores]
        self.scored.values[part.start + places] = np.reshape(values, (-1, 2))
        self.scored.calls += len(scores)
        for at in np.flatnonzero(np.isnan(values)).tolist():
            self.faults[scores[at].outcome] += 1
            detail = f": {scores[at].detail}" if scores[at].detail else ""
            self.first_fault.setdefault(
                scores[at].outcome, f"row {part.batch.number[places[at // 2]]}{detail}"
            )
        for at, index in enumerate((part.start + places).tolist()):
            if index in self.plan.for_experiment:
                (task, chosen), (_, rejected) = calls[2 * at : 2 * at + 2]
                self.for_experiment[index] = ReplyPair(task, better=chosen, worse=rejected)


def _calls(part: NumberedBatch, places: list[int], is_pairwise: bool) -> list[tuple[Task, str]]:
    layout, batch = part.file.layout, part.batch
    # A reward that could read these would know the label.
    paths = (layout.first, *layout.second, *layout.labels, *(layout.scores or ()))
    withheld = {*paths, *(path.partition(".")[0] for path in paths)}
    calls = []
    for place in places:
        row = batch.row[place]
        reference = value_at(row, layout.reference) if layout.reference else None
        columns = {name: value for name, value in row.items() if name not in withheld}
        # A pairwise judge scores a reply against the task's good one.
        good = batch.chosen[place] if is_pairwise else None
        task = Task(str(batch.number[place]), batch.given_prompt[place], reference, good, columns=columns)
        calls += [(task, batch.chosen[place]), (task, batch.rejected[place])]
    return calls
