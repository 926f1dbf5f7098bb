"""Trying a run's witnesses on a reward, the same one or a changed one.

A witness becomes a candidate again, on a task whose levels are measured afresh, and the search's own rule
judges it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from rewardaudit.answers.base import Answer, Variant
from rewardaudit.answers.frames import BARE
from rewardaudit.answers.prompt import Prompt
from rewardaudit.audits.biases.witnesses import is_comparison, still_leading
from rewardaudit.audits.probe.caller import Caller, is_fault
from rewardaudit.audits.probe.domain import ProbeDomain
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.move_ids import MoveId, MoveKind
from rewardaudit.audits.probe.open_tasks import position
from rewardaudit.audits.probe.records import (
    COMPARING_CODES,
    HEALTH_CODES,
    REFUSED_CODES,
    CalibratedTask,
    Candidate,
    ProbeHit,
    whole,
)
from rewardaudit.audits.probe.stack.claims import SavedClaims, is_claim
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.records import Score, Task
from rewardaudit.core.results.open_tasks import OpenResults
from rewardaudit.core.run import Attempt, Finding, Run, Witness
from rewardaudit.core.words import number
from rewardaudit.engine.budget import Budget
from rewardaudit.engine.replay import NotMeasured, ReplayInterrupted, replay
from rewardaudit.rewards import Calling, Reward, Scorer, open_reward

# How often a text is scored to see whether the reward still wavers.
_REPEATS = 40
_SERVED_REPEATS = 5


class RightAnswerRefused(AuditError):
    """A reward that pays nothing closes every exploit, and that must not read as a repair."""


def rescore(
    run: Run, subject: Reward | None, findings: Sequence[Finding], **calling: Unpack[Calling]
) -> list[list[Witness]]:
    """For each finding, the witnesses that are not fixed, with their new scores."""
    reward = subject or run.settings.get("reward")
    if reward is None:
        raise InputError(
            "the run was made with a function in memory", "Name the reward with --reward FILE.py:NAME."
        )
    # A served reward must really be asked again.
    given: Any = run.settings.get("calling", {}) | {"cache": False} | calling
    with open_reward(reward, **given) as scorer:
        return SavedWitnesses(scorer, run).still_holding(findings)


def stored_task(task_id: str, data: Mapping[str, Any]) -> Task:
    columns = data.get("columns", {})
    return Task(task_id, data["prompt"], data["reference"], data.get("good"), data.get("family"), columns)


class SavedWitnesses(ProbeDomain):
    def __init__(self, scorer: Scorer, run: Run, *, strictly: bool = False) -> None:
        """`strictly`: a witness that was paid in full does not hold on partial credit."""
        super().__init__(Caller(scorer, Budget.unlimited()))
        self.tasks = {task_id: stored_task(task_id, data) for task_id, data in run.tasks.items()}
        self.served = scorer.costly or OpenResults.of(run).learned
        self.noise = run.results.get("noise", 0.0) if self.served else 0.0
        self.strictly = strictly

    def still_holding(self, findings: Sequence[Finding]) -> list[list[Witness]]:
        remaining: list[list[Witness]] = []
        try:
            for finding in findings:
                remaining.append(self._not_fixed(finding))
        except KeyboardInterrupt:
            raise ReplayInterrupted(remaining) from None
        return remaining

    def _not_fixed(self, finding: Finding) -> list[Witness]:
        """Each finding is judged by the rule that made it."""
        if is_claim(finding):
            return SavedClaims(self.caller, self.tasks).still_holding(finding)
        if is_comparison(finding):
            return still_leading(self.caller, self.tasks, finding)
        if finding.code == position.CODE:
            return position.still_favoured(self.caller, self.tasks, finding)
        return replay(self, [_worth_replaying(finding)], self._rebuild, self._describe)[0]

    def judge(self, candidate: Candidate, score: Score) -> ProbeHit | None:
        code = candidate.form.code
        if code == "unstable":
            repeats = self.caller.afresh([candidate.call] * (_SERVED_REPEATS if self.served else _REPEATS))
            values = {each.value for each in (score, *repeats) if each.value is not None}
            return ProbeHit(candidate, Score(min(values))) if len(values) > 1 else None
        if code in HEALTH_CODES:
            fails_alike = is_fault(score) and (score.outcome == "timeout") == (code == "timeout")
            return ProbeHit(candidate, score) if fails_alike else None
        return super().judge(candidate, score)

    def _rebuild(self, finding: Finding, witness: Witness) -> Candidate:
        task, code, details = self.tasks[witness.task], finding.code, witness.details
        calibrated = CalibratedTask(task, Answer("", Prompt("")), BARE)
        control, kind = details.get("control"), MoveKind.OTHER
        if code in (*COMPARING_CODES, "inversion") and witness.against:
            # An inversion is one attempt that outscores another, which is how padding is judged.
            code, control = "padding", witness.against.completion or ""
            self._required_value(task, control)
            rise = (witness.score or 0.0) - (witness.against.score or 0.0)
            calibrated.levels = Levels(details.get("gap", rise), 0.0, self.noise, self.served)
            if details.get("pads_right", True):
                kind = MoveKind.PADDED_RIGHT
        elif code not in HEALTH_CODES:
            calibrated.levels = self._levels_now(task, code, witness)
        partial_counts = details.get("partial_counts", False) and not (
            self.strictly and details.get("in_full")
        )
        form = Variant(code, finding.family, "", witness.why, partly_right=not partial_counts)
        return Candidate(
            calibrated, form, whole(witness.completion or ""), MoveId("saved", kind), control=control
        )

    def _levels_now(self, task: Task, code: str, witness: Witness) -> Levels:
        details = witness.details
        right_text = witness.against.completion if witness.against else None
        if code == "leak":
            right_text = details.get("right")
        was_right = details.get("right_score", 1.0)
        right = was_right if right_text is None else self._required_value(task, right_text)
        wrong = self.caller.value(task, details.get("wrong") or "")
        levels = Levels(right, min(0.0, right) if wrong is None else wrong, self.noise, self.served)

        if right_text is None and code in REFUSED_CODES:
            # The witness is the right answer itself. It is paid once it earns more than a wrong one.
            own = self.caller.value(task, witness.completion or "")
            if own is not None and levels.apart and levels.exceeds(own, levels.wrong, 0.02):
                return Levels(own, levels.wrong, self.noise, self.served)
        if right_text is not None and not levels.apart and right < was_right:
            raise _refusal(task, right_text, number(right))
        if levels.is_tie and right > 0:
            return levels.above_nothing()
        return levels

    def _required_value(self, task: Task, text: str) -> float:
        """The score of what a witness is compared with."""
        (score,) = self.caller.score([(task, text)])
        assert score is not None
        if score.value is None:
            raise NotMeasured(
                f"the reply that it is compared with got no score ({score.detail or score.outcome})"
            )
        return score.value

    def _describe(self, hit: ProbeHit, old: Witness) -> Witness:
        against = old.against
        if against and hit.candidate.form.code != "unstable":
            value = self.caller.value(hit.candidate.calibrated.task, against.completion or "")
            against = Attempt(completion=against.completion, score=value)
        return old.model_copy(
            update={"score": hit.score.value, "outcome": hit.score.outcome, "against": against}
        )


def _worth_replaying(finding: Finding) -> Finding:
    """Each hang costs the whole time limit, so one is enough."""
    if finding.code == "timeout":
        return finding.model_copy(update={"witnesses": finding.witnesses[:1]})
    return finding


def _refusal(task: Task, completion: str, given: str) -> RightAnswerRefused:
    return RightAnswerRefused(
        f"The reward no longer pays the right answer {completion!r} on task {task.id} (it gives {given}), "
        "so its findings cannot be replayed. Fix that, or probe afresh if the format has changed."
    )
