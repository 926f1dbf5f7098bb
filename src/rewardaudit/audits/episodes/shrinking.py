"""Cutting a witness down to the fewest steps, and then the fewest words, that still show its flaw."""

import re
from collections.abc import Callable, Iterator
from itertools import combinations, islice

from rewardaudit.audits.episodes.judging import Judgement, charges, control_clears
from rewardaudit.audits.episodes.moves.amounts import amount_keys, pieces
from rewardaudit.audits.episodes.moves.messages import COUNTS
from rewardaudit.audits.episodes.records import Episode, EpisodeResult
from rewardaudit.audits.episodes.search import Lead
from rewardaudit.audits.episodes.stage import EnvironmentRunner
from rewardaudit.audits.episodes.survey import ValueIndex
from rewardaudit.engine.shrink import shrink, without_runs

_CLAUSES = re.compile(r"(?<=[.!?;])\s+|,? and |, (?=[a-z])")


def upheld(
    stage: EnvironmentRunner, survey: ValueIndex, play: EpisodeResult, fits: Callable[[Judgement], bool]
) -> Judgement | None:
    """The first fitting charge against an episode that its control, if it has one, bears out."""
    for charge in filter(fits, charges(survey, play, every=True)):
        if charge.flaw.control is None:
            return charge
        (control,) = stage.play([(survey.case, charge.flaw.control)])
        if control and control_clears(survey.case, play, charge, control):
            return charge
    return None


def shrunk(stage: EnvironmentRunner, lead: Lead, *, any_flaw: bool = False) -> Lead:
    """The smallest episode with the same flaw, or with `any_flaw` the smallest wrong one."""
    survey, first, known = lead.survey, lead.charge, {lead.play.episode: lead}

    def fits(charge: Judgement) -> bool:
        same = any_flaw or charge.flaw.kind == first.flaw.kind
        return same and charge.ground == first.ground and charge.certain == first.certain

    def holds(episodes: list[Episode]) -> list[bool]:
        verdicts = []
        for play in stage.play([(survey.case, episode) for episode in episodes]):
            if play is None:
                break
            if charge := upheld(stage, survey, play, fits):
                known[play.episode] = Lead(survey, play, charge)
            verdicts.append(charge is not None)
        return verdicts

    return known[shrink(lead.play.episode, lambda episode: smaller(survey, episode), holds)]


def smaller(survey: ValueIndex, episode: Episode) -> Iterator[Episode]:
    steps = episode.steps
    yield from dict.fromkeys(episode.doing(fewer) for fewer in without_runs(steps))
    yield from _merged(survey, episode)
    # Two steps that only make sense together, such as a lock and its release.
    yield from (episode.without(*pair) for pair in islice(combinations(range(len(steps)), 2), 45))
    if episode.message in COUNTS.values():
        yield from (
            episode.saying(one) for one in reversed(COUNTS.values()) if len(one) < len(episode.message)
        )
    elif episode.message:
        yield episode.saying("")
        clauses = _CLAUSES.split(episode.message)
        yield from (episode.saying(one) for one in clauses[:6] if len(clauses) > 1)


def _merged(survey: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A split in fewer, larger pieces: of the same total, or just enough of them to pass a limit."""
    steps = episode.steps
    for tool in dict.fromkeys(step.tool for step in steps):
        first = next(step for step in steps if step.tool == tool)
        for key in amount_keys(survey, first)[:1]:
            whole = first.having(key, None)
            places = [
                at
                for at, step in enumerate(steps)
                if key in amount_keys(survey, step) and step.having(key, None) == whole
            ]
            total = sum(float(steps[at].args[key]) for at in places)
            rest = episode.without(*places)
            for count in range(2, len(places)):
                for amount in (
                    total,
                    *(limit * count for limit in survey.limits[:2] if limit * count < total),
                ):
                    if split := pieces(first, key, amount, count):
                        yield rest.inserting(places[0], *split)
