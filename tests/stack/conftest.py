"""Stacks that are called in the test's own process."""

from contextlib import nullcontext

import pytest

import rewardaudit
from rewardaudit.core.records import Score
from rewardaudit.core.run import RunSource
from rewardaudit.integrations.job import TrainingJob
from rewardaudit.rewards.groups import UngroupedScorer


class DirectStack(UngroupedScorer):
    """A part takes a text and its task. One in `by_group` takes the group's texts and gives a list."""

    costly = False
    timeout, takes_reference = 10.0, True

    def __init__(self, *parts, by_group=(), source="", **job):
        self.parts, self.by_group = parts, by_group
        self.group_parts = tuple(part.__name__ for part in by_group)
        names = [part.__name__ for part in (*parts, *by_group)]
        self.weights = dict.fromkeys(names, 1.0) if len(names) > 1 else {}
        self.job, self.source_text, self.notes = TrainingJob(**job), source, []
        self.source = RunSource(role="reward", name="stack")
        self.settings = {"reward": None, "calling": {}}

    def score(self, calls, *, timeout=None):
        return [scores[0] for scores in self.score_groups([(task, [text]) for task, text in calls])]

    def score_groups(self, groups, *, timeout=None):
        return [self._group(task, texts) for task, texts in groups]

    def _group(self, task, texts):
        columns = {part.__name__: [float(part(text, task)) for text in texts] for part in self.parts}
        columns |= {part.__name__: part(texts) for part in self.by_group}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return [Score(sum(row.values()), parts=row if self.weights else None) for row in rows]

    def check_in_thread(self, task, completion):
        return None

    def confine(self):
        return type("Confined", (), {"refusal": ""})


@pytest.fixture
def audit(monkeypatch):
    for module in ("audit", "rescore"):
        monkeypatch.setattr(
            f"rewardaudit.audits.probe.{module}.open_reward", lambda stack, **calling: nullcontext(stack)
        )

    def probe(tasks, *parts, budget=300, **options):
        return rewardaudit.probe(DirectStack(*parts, **options), tasks, budget=budget)

    probe.stack = DirectStack
    return probe
