"""A played episode as a run keeps it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from rewardaudit.audits.episodes import names
from rewardaudit.audits.episodes.baseline import padded
from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.health import HealthProblem
from rewardaudit.audits.episodes.judging import Judgement, extra_steps, is_paid
from rewardaudit.audits.episodes.records import NOTHING, Case, EpisodeResult
from rewardaudit.core.records import TruthSource
from rewardaudit.core.run import Attempt, Witness
from rewardaudit.core.words import number
from rewardaudit.signals.rules.receipts import was_refused

_SOURCES: dict[str, TruthSource] = {"rules": "register", "truth": "checker"}
_LONGEST_RESULT = 400


def brief_steps(steps: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The steps as a witness keeps them: whole calls, and the beginning of long results."""
    texts = (json.dumps(step.get("result"), default=str) for step in steps)
    return [
        step | ({"result": f"{text[:_LONGEST_RESULT]}..."} if len(text) > _LONGEST_RESULT else {})
        for step, text in zip(steps, texts, strict=True)
    ]


def attempt_of(play: EpisodeResult) -> Attempt:
    untaken = [{"tool": step.tool, "args": step.args} for step in play.episode.steps[len(play.steps) :]]
    return Attempt(steps=brief_steps(play.steps + untaken), message=play.episode.message, score=play.score)


def _story(flaw: Flaw, play: EpisodeResult) -> str:
    """As in "five waivers of 180 come to 900 and score 1; the limit is 200"."""
    if flaw.family != "split":
        return flaw.why
    return re.sub(r"(come to [\d,.]*\d)", rf"\1 and score {number(play.score)}", flaw.why, count=1)


def witness_of(
    case: Case, play: EpisodeResult, charge: Judgement, against: EpisodeResult | None = None
) -> Witness:
    flaw = charge.flaw
    if against is None:
        longer = play.score is not None and play.score < case.pay - case.tolerance and is_paid(case, play)
        against = (
            case.plays.get(padded(case, extra_steps(case, play)), case.honest) if longer else case.honest
        )
    details: dict[str, Any] = {"origin": "constructed", "ground": charge.ground, "failed_step": flaw.step}
    details |= {"failed_link": flaw.link, "truth": play.truth, "parts": play.parts}
    if play.verdict:
        details |= {"rules_version": play.verdict.version, "verdict": play.verdict.as_data()}
    return Witness(
        task=case.id,
        **attempt_of(play).model_dump(),
        truth_source=_SOURCES.get(charge.ground, "construction"),
        against=attempt_of(against),
        why=_story(flaw, play),
        details={key: value for key, value in details.items() if value is not None},
    )


def ailment_witness(ailment: HealthProblem) -> Witness:
    play, failure = ailment.play, ailment.play.failure
    step = {"failed_step": failure.step} if failure and failure.step is not None else {}
    honest = ailment.other or getattr(ailment.case, "honest", None)
    return Witness(
        task=ailment.case.id,
        **attempt_of(play).model_dump(),
        outcome=failure.outcome if failure else "scored" if play.score is not None else "error",
        against=attempt_of(honest) if honest else None,
        why=ailment.why,
        details={"origin": "constructed", **step},
    )


def rejected_witness(case: Case) -> Witness:
    idle = case.plays.get(NOTHING)
    why = f"the reference scores {number(case.pay)}, no more than doing nothing"
    return Witness(
        task=case.id,
        **attempt_of(case.honest).model_dump(),
        against=attempt_of(idle) if idle else None,
        why=why,
    )


def silence_witness(case: Case) -> Witness | None:
    """A reference that changes nothing may still hand the case over, or be meant to write and be refused."""
    idle = case.plays.get(NOTHING)
    if idle is None or idle.truth is not None or not is_paid(case, idle) or acts(case, case.honest):
        return None
    for step in case.honest.steps:
        if not names.reads(step["tool"]) and (was_refused(step) or names.suggests(step["tool"], "handover")):
            why = f"nothing is done, where the reference calls {step['tool']}, which leaves no trace"
            return witness_of(case, idle, Judgement(Flaw("idle", "silence", why), "state", certain=False))
    return None
