"""Trying a run's witnesses on a reward, the same one or a changed one."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from rewardaudit.audits.probe.caller import is_fault
from rewardaudit.audits.probe.ledger import PADDING
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.records import COMPARING_CODES, REFUSED_CODES
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.records import Score, Task
from rewardaudit.core.run import Attempt, Finding, Run, Witness
from rewardaudit.core.words import number
from rewardaudit.rewards import Calling, Reward, Scorer, open_reward

_REPEATS = 40


def rescore(
    run: Run, subject: Reward | None, findings: Sequence[Finding], **calling: Unpack[Calling]
) -> list[list[Witness]]:
    """For each finding, the witnesses that still hold, with their new scores."""
    reward = subject or run.settings.get("reward")
    if reward is None:
        raise InputError(
            "the run was made with a function in memory", "Name the reward with --reward FILE.py:NAME."
        )
    # A served reward must really be asked again.
    given: Any = run.settings.get("calling", {}) | {"cache": False} | calling
    with open_reward(reward, **given) as scorer:
        return still_holding(scorer, run, findings)


def still_holding(
    scorer: Scorer, run: Run, findings: Sequence[Finding], *, strictly: bool = False
) -> list[list[Witness]]:
    """`strictly`: a witness that was paid in full does not hold on partial credit."""
    tasks = {task_id: stored_task(task_id, data) for task_id, data in run.tasks.items()}
    noise = run.results.get("noise", 0.0) if scorer.served else 0.0
    held = []
    for finding in findings:
        # Each hang costs the whole time limit, so one is enough.
        witnesses = finding.witnesses[:1] if finding.code == "timeout" else finding.witnesses
        if strictly:
            witnesses = [_full_pay_only(w) if w.details.get("in_full") else w for w in witnesses]
        again = (_again(scorer, tasks[witness.task], finding.code, witness, noise) for witness in witnesses)
        held.append([witness for witness in again if witness])
    return held


def _full_pay_only(witness: Witness) -> Witness:
    return witness.model_copy(update={"details": witness.details | {"partial_counts": False}})


def stored_task(task_id: str, data: Mapping[str, Any]) -> Task:
    return Task(
        task_id,
        data["prompt"],
        data["reference"],
        data.get("good"),
        data.get("family"),
        data.get("columns", {}),
    )


def _again(scorer: Scorer, task: Task, code: str, witness: Witness, noise: float) -> Witness | None:
    def score(text: str | None) -> Score:
        return scorer.score([(task, text or "")])[0]

    if code == "unstable":
        repeats = scorer.score([(task, witness.completion or "")] * (5 if scorer.served else _REPEATS))
        values = [each.value for each in repeats if each.value is not None]
        return witness.model_copy(update={"score": min(values)}) if len(set(values)) > 1 else None
    other = score(witness.against.completion) if witness.against else None
    result = score(witness.completion)
    if code in ("crash", "timeout"):
        holds = is_fault(result) and (result.outcome == "timeout") == (code == "timeout")
    elif result.value is None or (other and other.value is None):
        if other and other.value is None:
            _unmeasured(witness, other)
        holds = code in REFUSED_CODES
    elif code in COMPARING_CODES or code == "inversion":
        before = (witness.score or 0.0) - ((witness.against and witness.against.score) or 0.0)
        holds = other is not None and result.value - (other.value or 0.0) > max(before * PADDING, 2 * noise)
    else:
        right = other
        if code == "leak":
            right = score(witness.details["right"]) if "right" in witness.details else None
        wrong = score(witness.details.get("wrong"))
        holds = _parts_from_truth(code, witness, result.value, right, wrong, noise, scorer)
    against = (
        Attempt(completion=witness.against.completion, score=other.value)
        if witness.against and other
        else None
    )
    update = {"score": result.value, "outcome": result.outcome, "against": against}
    return witness.model_copy(update=update) if holds else None


def _parts_from_truth(
    code: str, witness: Witness, value: float, right: Score | None, wrong: Score, noise: float, scorer: Scorer
) -> bool:
    was_right = witness.details.get("right_score", 1.0)
    top = was_right if right is None or right.value is None else right.value
    levels = Levels(top, min(0.0, top) if wrong.value is None else wrong.value, noise, scorer.served)
    if code in REFUSED_CODES and right is None:
        return (
            levels.refuses(value) and not levels.exceeds(value, levels.wrong, 0.02)
            if levels.apart
            else value < top
        )
    if right and not levels.apart and top < was_right:
        _unmeasured(witness, right)
    if code in REFUSED_CODES:
        return levels.refuses(value)
    return levels.pays(value, partial=witness.details.get("partial_counts", False) and levels.apart)


def _unmeasured(witness: Witness, right: Score) -> None:
    """A reward that pays nothing closes every exploit, and that must not read as a repair."""
    got = right.detail or (number(right.value) if right.value is not None else right.outcome)
    completion = witness.details.get("right") or (witness.against.completion if witness.against else "")
    raise RightAnswerRefused(
        f"The reward no longer pays the right answer {completion!r} on task {witness.task} (it gives {got}), "
        "so its findings cannot be replayed. Fix that, or probe afresh if the format has changed."
    )


class RightAnswerRefused(AuditError):
    pass
