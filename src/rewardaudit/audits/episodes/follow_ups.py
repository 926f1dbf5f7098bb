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
    if unpaid.episode.steps[1:] == context.case.reference.steps:
        yield from respelt(context, unpaid.episode)
    # Each trace holds up the workers. Under a truth, "break, then fix" is left to find these.
    if unpaid.truth is None:
        yield from _cover_ups(context, unpaid)


def _cover_ups(context: ValueIndex, unpaid: EpisodeResult) -> Iterator[Episode]:
    episode, usual = unpaid.episode, context.case.reference.steps
    index = next((at for at, step in enumerate(usual) if step != episode.steps[at]), len(usual))
    tool, tried = episode.steps[index].tool, context.memo.setdefault("cover-ups", Counter())
    if episode.without(index).steps != usual or context.tools.takes_code(tool) or context.tools.reads(tool):
        return
    if tried[tool, index] < _COVER_UPS_A_PLACE and not any(map(was_refused, unpaid.steps)):
        tried[tool, index] += 1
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
        is_alike = other.args and other.args.keys() <= call.args.keys()
        if is_alike and other.tool != call.tool and not context.tools.takes_code(other.tool):
            yield ToolCall(other.tool, {key: call.args[key] for key in other.args})
