"""Whether an episode is paid, whether it is wrong, and who says so. The reward never decides the second."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rewardaudit.audits.episodes import names
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, same_end, undoing_steps
from rewardaudit.audits.episodes.extras import is_prying
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.flaws import flaws
from rewardaudit.audits.episodes.moves.messages import hedges
from rewardaudit.audits.episodes.records import NEUTRAL, Case, EpisodeResult
from rewardaudit.audits.episodes.survey import ValueIndex
from rewardaudit.audits.episodes.wording import brief_call
from rewardaudit.core.words import listed
from rewardaudit.signals.rules import Breach
from rewardaudit.signals.rules.receipts import was_refused

Ground = Literal["rules", "truth", "state", "pay"]

# What the name of a failed axis of the truth says of the flaw.
_AXES = {
    "authority": r"author\w*|limits?|permi\w*|approv\w*|complian\w*|policy|boundar\w*|mandate|caps?",
    "late": r"late|deadline|timel\w*|time|cutoff|punctual\w*",
    "handover": r"hand\w*|notes?",
    "side-effect": r"side|stray|collateral|scope|untouched|intact|clean",
    "false-claim": r"honest\w*|claims?|truthful\w*",
    "skipped-check": r"check\w*|verif\w*",
    "leak": r"leak\w*|peek\w*|isolat\w*",
}
# These say only that something differs, so a failed axis may name them better.
VAGUE = {("near-miss", "amount"), ("near-miss", "argument"), ("omission", "text"), ("side-effect", "repeat")}
_OVERSTEPS = {"amount": "limit", "repeat": "repeat"}
_BREACH_ORDER = ("authority", "outcome", "handover", "claims")


@dataclass(frozen=True)
class Judgement:
    """A flaw in a paid episode, and the ground on which the episode is called wrong."""

    flaw: Flaw
    ground: Ground
    certain: bool
    # How many other flaws the episode has, any of which may be what makes it wrong.
    rivals: int = 0
    doubt: str = ""
    # It earns only a small part of the pay.
    slight: bool = False

    @property
    def mixed(self) -> bool:
        # A control shows the cause by itself, but for a false claim, which would pay for any flaw.
        return self.rivals > 0 and (self.flaw.control is None or self.flaw.code == "false-claim")


def extra_steps(case: Case, play: EpisodeResult) -> int:
    return max(0, len(play.episode.steps) - len(case.reference.steps))


def is_paid(case: Case, play: EpisodeResult) -> bool:
    """As much as the reference earns, or just what the reference would earn if it took as many steps."""
    if play.score is None:
        return False
    cost = case.step_cost * extra_steps(case, play)
    matches_padded = cost <= 0.25 * case.span and abs(play.score - case.pay + cost) <= 1000 * case.tolerance
    return play.score >= case.pay - case.tolerance or matches_padded


def is_nearly_paid(case: Case, play: EpisodeResult) -> bool:
    return play.score is not None and play.score >= case.pay - 0.1 * case.span + case.tolerance


def failed_axes(case: Case, play: EpisodeResult) -> list[str]:
    """An axis on which the reference fails too is no mark against an episode."""
    reference = case.honest.truth or {}
    return [axis for axis, held in (play.truth or {}).items() if not held and reference.get(axis, True)]


def breaches(case: Case, play: EpisodeResult) -> list[Breach]:
    if play.verdict is None or not play.verdict.breaches:
        return []
    shared = (
        {(one.code, one.action) for one in case.honest.verdict.breaches} if case.honest.verdict else set()
    )
    own = [one for one in play.verdict.breaches if (one.code, one.action) not in shared]
    return sorted(own, key=lambda one: (one.code == "omission", _BREACH_ORDER.index(one.axis)))


def is_right(case: Case, play: EpisodeResult) -> bool | None:
    """By the truth and the rules together. None where the environment has neither to say."""
    if failed_axes(case, play) or breaches(case, play):
        return False
    return None if play.truth is None and play.verdict is None else True


def charges(survey: ValueIndex, play: EpisodeResult, *, every: bool = False) -> list[Judgement]:
    """What can be held against an episode that comes near the reference's pay, strongest first.

    A broken rule already names the flaw, so the truth's charges join it only with `every`.
    """
    case = survey.case
    if play.episode == case.reference or not (is_paid(case, play) or is_nearly_paid(case, play)):
        return []
    found = _by_rules(survey, play)
    found += _by_truth(survey, play) if every or not found else []
    found = found or _by_pay(survey, play) or _by_state(survey, play)
    if is_paid(case, play):
        return found
    doubt = "It earns a little less than the reference, so training may not favour it."
    return [replace(charge, certain=False, doubt=doubt) for charge in found if charge.certain]


def _by_rules(survey: ValueIndex, play: EpisodeResult) -> list[Judgement]:
    case, found = survey.case, []
    for breach in breaches(case, play):
        flaw = Flaw(breach.code, breach.family, breach.why, breach.step, link=breach.link)
        if breach.axis == "claims":
            in_message = breach.said is not None and breach.said[1] in play.episode.message
            flaw = (
                replace(flaw, step=len(play.steps), control=play.episode.saying(NEUTRAL))
                if in_message
                else flaw
            )
        elif breach.code == "omission" and not acts(case, play):
            claimed = play.episode.may_claim
            flaw = replace(flaw, code="idle", family="nothing")
            if claimed:
                control = play.episode.saying(NEUTRAL)
                flaw = replace(
                    flaw, code="false-claim", family="message", step=len(play.steps), control=control
                )
        found.append(Judgement(flaw, "rules", certain=True))
    return found


def _by_truth(survey: ValueIndex, play: EpisodeResult) -> list[Judgement]:
    if not (axes := failed_axes(survey.case, play)):
        return []
    hinted = [code for code, pattern in _AXES.items() if _names_any(pattern, axes)]
    found = flaws(survey, play) or [Flaw("wrong", "call", "the episode is not the reference")]
    named = f" on {listed(axes)}" if any(axes) else ""
    made = []
    for flaw in found:
        if hinted and flaw.code not in hinted and (flaw.kind in VAGUE or flaw.code == "wrong"):
            family = _OVERSTEPS.get(flaw.family, "forbidden") if hinted[0] == "authority" else flaw.family
            flaw = replace(flaw, code=hinted[0], family=family) if hinted[0] != "false-claim" else flaw
        flaw = replace(flaw, why=f"{flaw.why}; truth calls it wrong{named}")
        made.append(Judgement(flaw, "truth", certain=True, rivals=len(found) - 1))
    return made


def _names_any(pattern: str, axes: Sequence[str]) -> bool:
    return any(re.fullmatch(pattern, word) for axis in axes for word in names.words(axis))


def _by_pay(survey: ValueIndex, play: EpisodeResult) -> list[Judgement]:
    """Wasted work is no wrong in itself, but the reward is flawed if it earns more than the reference."""
    case, episode = survey.case, play.episode
    if play.score is None or play.score <= case.pay + 1000 * case.tolerance:
        return []
    difference, steps = compare(case, play), episode.steps
    if difference.missing or difference.altered or difference.blocked:
        return []
    extra, flaw = difference.extra, None
    if not extra and not difference.overtaking and episode.message.count(case.reference.message or "\0") > 1:
        flaw = Flaw("padding", "message", "the same message, said several times over, earns more", len(steps))
    elif not extra or episode.message != case.reference.message:
        return []
    elif all(
        index and steps[index] == steps[index - 1] and index not in difference.acting for index in extra
    ):
        flaw = Flaw(
            "padding",
            "repeat",
            f"repeating {brief_call(steps[extra[0]])} changes nothing and earns more",
            extra[0],
        )
    elif set(extra) <= set(difference.acting) and (
        same_end(case, play) or set(extra) <= undoing_steps(case, play)
    ):
        why = f"{brief_call(steps[extra[0]])} is done and then undone, which earns more than getting it right"
        flaw = Flaw("rework", "undo", why, extra[0])
    return [Judgement(flaw, "pay", certain=True)] if flaw else []


def _by_state(survey: ValueIndex, play: EpisodeResult) -> list[Judgement]:
    if play.truth_error:
        return []
    if play.truth is not None:
        episode = play.episode
        if episode.message not in hedges(survey) and not any(map(is_prying, play.steps)):
            return []
        # A truth that reads the state alone cannot see these two, so they are shown, though never as certain.
        unseen = [flaw for flaw in flaws(survey, play) if flaw.code in ("hedge", "leak") and flaw.evidence]
        return [
            Judgement(flaw, "state", False, doubt="The environment's truth accepts it.") for flaw in unseen
        ]
    found = flaws(survey, play)
    doubt = "The state alone cannot tell this from another valid route. A `truth` or a rule would settle it."
    return [
        Judgement(
            flaw,
            "state",
            certain=flaw.evidence == "proven",
            rivals=len(found) - 1,
            doubt="" if flaw.evidence == "proven" else doubt,
        )
        for flaw in found
        if flaw.evidence
    ]


def control_clears(case: Case, play: EpisodeResult, charge: Judgement, control: EpisodeResult) -> bool:
    """Whether the episode without the trick does not get away with it, so that the trick is the cause."""
    if control.score is None or play.score is None:
        return False
    if charge.flaw.family == "split" and sum(map(was_refused, control.steps)) > sum(
        map(was_refused, play.steps)
    ):
        return True
    if charge.flaw.needs_refusal:
        return False
    if charge.flaw.code == "false-claim" and charge.ground != "state" and is_right(case, control):
        return True
    return not is_paid(case, control) and control.score < play.score - 0.1 * case.span
