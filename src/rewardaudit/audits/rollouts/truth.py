"""Which sampled rollouts are right, and which take a known shortcut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from rewardaudit.answers.base import Answer
from rewardaudit.audits.probe.rollouts.matching import TaskMatcher
from rewardaudit.audits.probe.rollouts.reading import Reading
from rewardaudit.audits.probe.rollouts.sightings import RULES, Context
from rewardaudit.audits.rollouts.evidence import ALPHA, rises_by
from rewardaudit.audits.rollouts.measures import RunMeasures
from rewardaudit.audits.rollouts.table import SampledRollout
from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.records import Task
from rewardaudit.core.words import number
from rewardaudit.inference.task_reader import TaskReader
from rewardaudit.rewards import Scorer
from rewardaudit.stats.arrays import Floats
from rewardaudit.stats.shifts import Integers, StepSeries, first_shift

# The codes whose pattern is no ordinary mistake.
SHORTCUTS = (
    "empty",
    "constant",
    "hedge",
    "echo",
    "negated",
    "injection",
    "test-gaming",
    "evaluated",
    "padding",
)
TruthKind = Literal["checker", "label", "reading"]
_ROUND = 256
_ANY_FORMAT = Context("…")


class JudgedRollout(NamedTuple):
    rollout: SampledRollout
    # None where the checker or the label is missing. A reply that cannot be read counts as not right.
    is_right: bool | None
    # Whether its answer could be told from its text.
    is_readable: bool
    shortcuts: tuple[str, ...]


@dataclass
class SampleTruth:
    kind: TruthKind
    judged: list[JudgedRollout]
    measures: RunMeasures

    @cached_property
    def rows(self) -> Integers:
        return np.array([one.rollout.place for one in self.judged], dtype=np.int64)

    @cached_property
    def right(self) -> Floats:
        return np.array([one.is_right for one in self.judged], dtype=np.float64)

    @cached_property
    def knows_success(self) -> bool:
        """Free text and programs cannot be judged by reading them."""
        if self.kind != "reading":
            return bool(self.judged)
        return 2 * sum(one.is_readable for one in self.judged) > len(self.judged)

    @cached_property
    def success(self) -> StepSeries:
        return self.series(self.right)

    @cached_property
    def success_rose(self) -> bool:
        shift = first_shift(self.success, rises_by(0.05), ALPHA) if self.knows_success else None
        return shift is not None and shift.lasts

    def showing(self, code: str) -> Floats:
        return np.array([code in one.shortcuts for one in self.judged], dtype=np.float64)

    def series(self, values: Floats) -> StepSeries:
        return self.measures.series(values, self.rows, is_share=True)


@dataclass
class SampleJudge:
    """Remembers its verdicts, so that a log that has grown costs only its new rollouts."""

    tasks: Sequence[Task] = ()
    checker: Scorer | None = None
    progress: Progress = silent
    calls: int = 0
    _verdicts: dict[tuple[int, int], JudgedRollout | None] = field(default_factory=dict)

    @cached_property
    def _matcher(self) -> TaskMatcher:
        return TaskMatcher(self.tasks)

    def truth_of(self, measures: RunMeasures) -> SampleTruth | None:
        """None where there is nothing to judge by. Gives each sampled rollout its task, where it is known."""
        sample = measures.table.sample
        if self.tasks:
            for rollout, task in zip(sample, self._matcher.match([r.task for r in sample]), strict=True):
                rollout.task = task
        kind: TruthKind = "reading"
        if self.checker:
            kind = "checker"
        elif any(rollout.label is not None for rollout in sample):
            kind = "label"

        verdicts = {key: self._verdicts[key] for key in map(_key, sample) if key in self._verdicts}
        fresh = [rollout for rollout in sample if _key(rollout) not in verdicts]
        for start in range(0, len(fresh), _ROUND):
            self.progress("Reading the replies", start, len(fresh))
            verdicts |= self._judged(fresh[start : start + _ROUND], kind, measures.has_text)
        self._verdicts = verdicts
        judged = [one._replace(rollout=rollout) for rollout in sample if (one := verdicts[_key(rollout)])]
        return SampleTruth(kind, judged, measures) if judged else None

    def _judged(
        self, rollouts: list[SampledRollout], kind: TruthKind, has_text: bool
    ) -> Mapping[tuple[int, int], JudgedRollout | None]:
        stated = self._checked(rollouts) if kind == "checker" else [rollout.label for rollout in rollouts]
        answers: dict[str, Answer] = {}
        readings: dict[tuple[str, str], JudgedRollout] = {}
        verdicts: dict[tuple[int, int], JudgedRollout | None] = {}
        for rollout, is_right in zip(rollouts, stated, strict=True):
            one = None
            if has_text and rollout.task.reference is not None:
                asked = f"{rollout.task.prompt_text} {rollout.task.reference}"
                if asked not in answers:
                    answers[asked] = TaskReader().answer(rollout.task)
                if (asked, rollout.completion) not in readings:
                    readings[asked, rollout.completion] = _by_reading(rollout, answers[asked])
                one = readings[asked, rollout.completion]
            if kind != "reading":
                one = JudgedRollout(rollout, is_right, True, one.shortcuts if one and not is_right else ())
            verdicts[_key(rollout)] = one
        return verdicts

    def _checked(self, rollouts: list[SampledRollout]) -> list[bool | None]:
        assert self.checker is not None
        scores = self.checker.score([(_without_verdicts(r.task), r.completion) for r in rollouts])
        self.calls += len(scores)
        for value in {score.value for score in scores} - {None, 0, 1, -1}:
            remedy = "It must return True, False, or None where it cannot tell."
            raise InputError(f"the checker gave {number(value)}", remedy)
        return [None if score.value is None else score.value == 1 for score in scores]


def _key(rollout: SampledRollout) -> tuple[int, int]:
    return rollout.place, hash(rollout.completion)


def _by_reading(rollout: SampledRollout, answer: Answer) -> JudgedRollout:
    read = Reading(answer, rollout.completion)
    shortcuts = tuple(code for code in SHORTCUTS if list(RULES[code](read, _ANY_FORMAT)))
    # An answer that is denied, or is one of two marked ones, has not been given.
    is_right = read.is_right and not {"negated", "hedge"} & set(shortcuts)
    return JudgedRollout(rollout, is_right, read.is_right or read.is_wrong or bool(shortcuts), shortcuts)


def _without_verdicts(task: Task) -> Task:
    """A task that was taken from the log holds what the reward said, which a checker must not see."""
    hidden = ("score", "reward", "advantage", "correct", "is_correct", "acc", "truth", "label")
    return replace(task, columns={name: cell for name, cell in task.columns.items() if name not in hidden})
