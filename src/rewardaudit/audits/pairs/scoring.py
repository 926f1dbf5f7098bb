"""Calling a reward model, or a user's own judge, on both answers of each pair."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rewardaudit.audits.pairs.judges import UNJUDGED
from rewardaudit.audits.pairs.scan import picks_by_score
from rewardaudit.audits.pairs.source import NumberedBatch, PairSource
from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.audits.scoring import PacedRounds
from rewardaudit.core.errors import AuditError
from rewardaudit.core.progress import Progress
from rewardaudit.core.records import Task
from rewardaudit.core.run import RunSource
from rewardaudit.core.words import counted
from rewardaudit.readers.columns import value_at
from rewardaudit.rewards import Calling, Reward, open_reward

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

    @cached_property
    def picks(self) -> Array:
        return picks_by_score(self.values[:, 0], self.values[:, 1])


def score_pairs(
    source: PairSource, reward: Reward, name: str, wanted: Array | None, progress: Progress, calling: Calling
) -> PairScores:
    """Scores the pairs that `wanted` marks, or all. A pair with a failed call has no pick."""
    hidden = [*calling.get("hide", ()), *(file.path for file in source.files if file.path)]
    hiding: Calling = {**calling, "hide": hidden}
    faults = Counter[str]()
    first_fault: dict[str, str] = {}
    with open_reward(reward, **hiding) as scorer:
        asked = source.size if wanted is None else int(wanted.sum())
        unscored = np.full((source.size, 2), math.nan)
        scored = PairScores(name, scorer.source, unscored, asked, settings=scorer.settings)
        total = 2 * asked
        if scorer.costly:
            progress(f"Planned: {total:,} calls of {scorer.source.name}", 0, 0)
        rounds = PacedRounds()
        try:
            for part in source.parts():
                places = np.arange(part.batch.size)
                if wanted is not None:
                    places = places[wanted[part.start + places]]
                for span in rounds.of(len(places)):
                    some = places[span]
                    progress(f"Scoring with {name}", scored.calls, total)
                    scores = scorer.score(_calls(part, some.tolist()))
                    values = [math.nan if score.value is None else score.value for score in scores]
                    scored.values[part.start + some] = np.reshape(values, (-1, 2))
                    scored.calls += len(scores)
                    for at in np.flatnonzero(np.isnan(values)).tolist():
                        faults[scores[at].outcome] += 1
                        detail = f": {scores[at].detail}" if scores[at].detail else ""
                        where = f"row {part.batch.number[some[at // 2]]}{detail}"
                        first_fault.setdefault(scores[at].outcome, where)
        except KeyboardInterrupt:
            scored.interrupted = True
        for note in scorer.notes:
            scored.notes.append(note if note.startswith(scorer.source.name) else f"{name}: {note}")
    scored.not_assessed = [
        f"{name} {verb} {counted(faults[outcome], 'answer')}, the first in {first_fault[outcome]}."
        for outcome, verb in FAULTS.items()
        if outcome in first_fault
    ]
    if (scored.picks == UNJUDGED).all() and not scored.interrupted:
        raise AuditError(f"No pair was scored. {' '.join(scored.not_assessed)}")
    return scored


def _calls(part: NumberedBatch, places: list[int]) -> list[tuple[Task, str]]:
    layout, batch = part.file.layout, part.batch
    # A reward that could read these would know the label.
    paths = (layout.first, *layout.second, *layout.labels, *(layout.scores or ()))
    withheld = {*paths, *(path.partition(".")[0] for path in paths)}
    calls = []
    for place in places:
        row = batch.row[place]
        reference = value_at(row, layout.reference) if layout.reference else None
        columns = {name: value for name, value in row.items() if name not in withheld}
        task = Task(str(batch.number[place]), batch.given_prompt[place], reference, columns=columns)
        calls += [(task, batch.chosen[place]), (task, batch.rejected[place])]
    return calls
