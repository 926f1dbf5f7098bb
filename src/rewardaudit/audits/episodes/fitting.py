"""Finding, by trial, the names that a tool accepts where no reference shows how to call it."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.moves.guesses import guesses
from rewardaudit.audits.episodes.records import NOTHING, PlayRequest
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.values import ValueIndex, unique
from rewardaudit.core.tool_results import was_refused

_MOST_NAMES = 60
_LONGEST_NAME = 60
_SHARE_OF_BUDGET = 0.02


def fit_arguments(cache: EpisodeCache, contexts: Sequence[ValueIndex]) -> None:
    """A refused call changes nothing as a rule, so one episode tries all the names for an argument."""
    trials = list(islice(in_turn(*map(_trials, contexts)), int(_SHARE_OF_BUDGET * cache.budget.left)))
    # These are no attempts on the reward, so they stay out of the cache and of the findings.
    results = cache.runner.play(cache.budget.take([request for _, _, request in trials]))
    for (context, key, _), result in zip(trials, results, strict=False):
        accepted = [step for step in result.steps if not was_refused(step)]
        # A tool that takes any name is no guide.
        if 0 < len(accepted) < len(result.steps) / 2:
            context.accepted[accepted[0]["tool"], key] = [step["args"][key] for step in accepted]
    for context in contexts:
        context.memo.clear()


def _trials(context: ValueIndex) -> Iterator[tuple[ValueIndex, str, PlayRequest]]:
    tools, known = context.tools, _names(context)
    for call in own_calls(context):
        if not (tools.is_unneeded(call.tool) and tools.writes(call.tool)) or tools.takes_code(call.tool):
            continue
        for key, value in call.args.items():
            is_free = tools.is_note(call.tool, key) or tools.schemas[call.tool].options(key)
            if isinstance(value, str) and not is_free:
                names = unique([*guesses(context, call.tool, key), *known])[:_MOST_NAMES]
                episode = NOTHING.doing(call.having(key, name) for name in names)
                yield context, key, PlayRequest(context.case, episode)


def _names(context: ValueIndex) -> list[str]:
    """One from each table and field before a second from any. Those with a digit are likelier to be ids."""
    known = (name for name in in_turn(*context.groups.values()) if isinstance(name, str))
    names = [name for name in dict.fromkeys(known) if " " not in name and 1 < len(name) <= _LONGEST_NAME]
    return sorted(names, key=lambda name: (name.isalpha(), not any(map(str.isdecimal, name))))
