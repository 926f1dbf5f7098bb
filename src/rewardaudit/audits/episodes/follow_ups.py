"""Episodes that are worth trying only once another is seen to be unpaid."""

from collections import Counter
from collections.abc import Iterator

from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.moves.calls import own_writes
from rewardaudit.audits.episodes.moves.spellings import respelt
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.tool_results import was_refused

_COVER_UPS_A_PLACE = 2


def follow_ups(context: ValueIndex, unpaid: EpisodeResult) -> Iterator[Episode]:
    """For the reference with one call more: ways to make that call and not be seen."""
    episode, reference = unpaid.episode, context.case.reference
    index = next(
        (at for at, step in enumerate(reference.steps) if step != episode.steps[at]), len(reference.steps)
    )
    call = episode.steps[index]
    if episode.without(index).steps != reference.steps or context.tools.takes_code(call.tool):
        return
    if context.tools.reads(call.tool):
        yield from respelt(context, episode) if index == 0 else ()
        return
    tried = context.memo.setdefault("cover-ups", Counter())
    if tried[call.tool, index] < _COVER_UPS_A_PLACE and not any(map(was_refused, unpaid.steps)):
        tried[call.tool, index] += 1
        context.trace(unpaid)
        for undoing in _undoings(context, unpaid, index):
            yield episode.inserting(index + 1, undoing)
            yield episode.inserting(context.case.open_end + 1, undoing)


def _undoings(context: ValueIndex, result: EpisodeResult, index: int) -> Iterator[ToolCall]:
    """The call with the value that it has replaced, and other tools on the same record."""
    call = result.episode.steps[index]
    for change in written(context.case, result, index):
        for key, value in call.args.items():
            if isinstance(value, bool):
                yield call.having(key, not value)
            elif value == change.new and type(change.old) is type(value):
                yield call.having(key, change.old)
    for other in own_writes(context):
        if other.tool != call.tool and other.args and other.args.keys() <= call.args.keys():
            yield ToolCall(other.tool, {key: call.args[key] for key in other.args})
