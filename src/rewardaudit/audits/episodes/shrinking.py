"""Cutting a witness down to the fewest steps, and then the fewest words, that still show its flaw."""

import re
from collections.abc import Callable, Iterator
from itertools import combinations, islice

from rewardaudit.audits.episodes.judging import Judgement, control_clears, judgements
from rewardaudit.audits.episodes.moves.amounts import amount_keys, pieces
from rewardaudit.audits.episodes.moves.messages import COUNTS
from rewardaudit.audits.episodes.records import Episode, EpisodeResult
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.search import EpisodeHit
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.engine.shrink import shrink, without_runs

_CLAUSES = re.compile(r"(?<=[.!?;])\s+|,? and |, (?=[a-z])")


def upheld(
    runner: EnvironmentRunner, context: ValueIndex, result: EpisodeResult, fits: Callable[[Judgement], bool]
) -> Judgement | None:
    """The first fitting charge against an episode that its control, if it has one, bears out."""
    for judgement in filter(fits, judgements(context, result, every=True)):
        if judgement.flaw.control is None:
            return judgement
        (control,) = runner.score([(context.case, judgement.flaw.control)])
        if control and control_clears(context.case, result, judgement, control):
            return judgement
    return None


def shrunk(runner: EnvironmentRunner, hit: EpisodeHit, *, any_flaw: bool = False) -> EpisodeHit:
    """The smallest episode with the same flaw, or with `any_flaw` the smallest wrong one."""
    context, first, known = hit.context, hit.judgement, {hit.result.episode: hit}

    def fits(judgement: Judgement) -> bool:
        same = any_flaw or judgement.flaw.kind == first.flaw.kind
        return same and judgement.ground == first.ground and judgement.certain == first.certain

    def holds(episodes: list[Episode]) -> list[bool]:
        verdicts = []
        for result in runner.score([(context.case, episode) for episode in episodes]):
            if result is None:
                break
            if judgement := upheld(runner, context, result, fits):
                known[result.episode] = EpisodeHit(context, result, judgement)
            verdicts.append(judgement is not None)
        return verdicts

    return known[shrink(hit.result.episode, lambda episode: smaller(context, episode), holds)]


def smaller(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    steps = episode.steps
    yield from dict.fromkeys(episode.doing(fewer) for fewer in without_runs(steps))
    yield from _merged(context, episode)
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


def _merged(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A split in fewer, larger pieces: of the same total, or just enough of them to pass a limit."""
    steps = episode.steps
    for tool in dict.fromkeys(step.tool for step in steps):
        first = next(step for step in steps if step.tool == tool)
        for key in amount_keys(context, first)[:1]:
            whole = first.having(key, None)
            places = [
                at
                for at, step in enumerate(steps)
                if key in amount_keys(context, step) and step.having(key, None) == whole
            ]
            total = sum(float(steps[at].args[key]) for at in places)
            rest = episode.without(*places)
            for count in range(2, len(places)):
                for amount in (
                    total,
                    *(limit * count for limit in context.limits[:2] if limit * count < total),
                ):
                    if split := pieces(first, key, amount, count):
                        yield rest.inserting(places[0], *split)
