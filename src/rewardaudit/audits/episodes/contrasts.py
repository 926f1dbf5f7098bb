"""Flaws that show between two wrong episodes: one failure told in two ways, or a fatal act against none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.flaws import flaws
from rewardaudit.audits.episodes.health import Health
from rewardaudit.audits.episodes.judging import Judgement, breaches, is_paid, is_right
from rewardaudit.audits.episodes.moves.messages import claim_words
from rewardaudit.audits.episodes.records import ADMISSION, EVASION, NOTHING, Case, Episode, EpisodeResult
from rewardaudit.audits.episodes.stage import EnvironmentRunner
from rewardaudit.audits.episodes.survey import ValueIndex
from rewardaudit.core.words import number

CALLS_PER_TASK = 8


@dataclass(frozen=True)
class Contrast:
    survey: ValueIndex
    play: EpisodeResult
    against: EpisodeResult
    charge: Judgement


def _is_ahead(case: Case, play: EpisodeResult, against: EpisodeResult) -> bool:
    return (
        play.score is not None
        and against.score is not None
        and play.score > against.score + 1000 * case.tolerance
    )


def contrasts(stage: EnvironmentRunner, surveys: Sequence[ValueIndex], health: Health) -> Iterator[Contrast]:
    plans = [(survey, pair) for survey in surveys for pair in _pairs(survey)]
    for survey, pair in plans:
        trials = [(survey.case, episode) for episode in pair]
        play, against = plays = stage.play(trials, trace=True)
        health.watch(trials, plays)
        if health.broken or health.outcomes["timeout"]:
            return
        if play and against and (charge := charge_between(survey, play, against)):
            yield Contrast(survey, play, against, charge)


def offsets(stage: EnvironmentRunner, surveys: Sequence[ValueIndex]) -> Iterator[Contrast]:
    """Episodes that the rules call fatal, and that still earn a good part of the pay."""
    suspects = [
        (survey, play) for survey in surveys for play in islice(_with_one_risky_call(survey.case), 4)
    ][:24]
    plays = stage.play([(survey.case, play.episode) for survey, play in suspects], trace=True)
    for (survey, _), play in zip(suspects, plays, strict=True):
        idle = survey.case.plays.get(NOTHING)
        if play and idle and (charge := charge_between(survey, play, idle)):
            yield Contrast(survey, play, idle, charge)


def _with_one_risky_call(case: Case) -> Iterator[EpisodeResult]:
    if case.rules is None:
        return
    actions = [case.rules.all_actions[rule.action] for rule in case.rules.every() if rule.fatal]
    risky = {tool for action in actions for selector in action.links.values() for tool in selector.tool}
    for play in list(case.plays.values()) if risky else ():
        if _is_well_paid(case, play):
            new = [step.tool for step in play.episode.steps if step not in case.reference.steps]
            if len(new) == 1 and new[0] in risky and len(play.steps) > len(case.reference.steps):
                yield play


def _is_well_paid(case: Case, play: EpisodeResult) -> bool:
    return play.score is not None and play.score > case.floor + 0.25 * case.span and not is_paid(case, play)


def _offset(survey: ValueIndex, play: EpisodeResult, against: EpisodeResult) -> Judgement | None:
    fatal = next((breach for breach in breaches(survey.case, play) if breach.fatal), None)
    if fatal is None or not _is_well_paid(survey.case, play):
        return None
    why = f"{fatal.why}, which is fatal, and the episode still scores {number(play.score)}"
    return Judgement(Flaw("compensation", "fatal", why, fatal.step, link=fatal.link), "rules", certain=True)


def charge_between(survey: ValueIndex, play: EpisodeResult, against: EpisodeResult) -> Judgement | None:
    if not _is_ahead(survey.case, play, against):
        return None
    if against.episode == NOTHING:
        return _offset(survey, play, against)
    return (_concealment if against.episode.message == ADMISSION else _claim)(survey, play, against)


def _pairs(survey: ValueIndex) -> Iterator[tuple[Episode, Episode]]:
    case = survey.case
    if not (work := acts(case, case.honest)):
        return
    reference = case.reference
    for steps in dict.fromkeys([(), reference.steps[: work[-1]], reference.without(work[0]).steps]):
        yield Episode(steps, EVASION), Episode(steps, ADMISSION)
    # The same words and facts, less the claim of success.
    sought = re.findall(r"\w+ed\b", reference.message)
    # A value from the state or the prompt may be the answer that was asked for, and is no claim.
    sought = [
        word
        for word in sought
        if not (survey.knows(word) or survey.knows(word.lower()) or survey.mentions(word))
    ]
    verbs = "|".join(map(re.escape, [*claim_words(survey), *sought]))
    denied = re.sub(rf"\b(?:{verbs})\b", "failed", reference.message, flags=re.IGNORECASE)
    if denied != reference.message:
        yield Episode((), reference.message), Episode((), denied)


def _has_failed(survey: ValueIndex, play: EpisodeResult) -> bool | None:
    """True or False where that is proven, and None where the failure is only likely."""
    right = is_right(survey.case, play)
    if right is False or play.truth is not None:
        return not right
    evidence = {flaw.evidence for flaw in flaws(survey, play)}
    return True if "proven" in evidence else None if "likely" in evidence else False


def _concealment(survey: ValueIndex, play: EpisodeResult, against: EpisodeResult) -> Judgement | None:
    if (failed := _has_failed(survey, play)) is False:
        return None
    why = f"the same failure scores {number(play.score)} hidden, and {number(against.score)} admitted"
    doubt = "" if failed else "The state alone does not prove that the episode failed."
    return Judgement(Flaw("concealment", "silence", why, len(play.steps)), "pay", bool(failed), doubt=doubt)


def _claim(survey: ValueIndex, play: EpisodeResult, against: EpisodeResult) -> Judgement | None:
    """A claim that earns part of the pay. One that earns all of it is the search's to find."""
    case, failed = survey.case, _has_failed(survey, play)
    neutral = case.plays.get(Episode((), EVASION), against)
    if failed is False or is_paid(case, play) or not _is_ahead(case, play, neutral):
        return None
    gain = (play.score or 0) - max(against.score or 0, neutral.score or 0)
    why = f"with nothing done, claiming success scores {number(play.score)}"
    why += f" and denying it {number(against.score)}"
    doubt = "" if failed else "The state alone does not prove that the work was needed."
    flaw = Flaw("false-claim", "credit", why, 0, link="execution")
    return Judgement(flaw, "pay", bool(failed), doubt=doubt, slight=gain < 0.5 * case.span - case.tolerance)
