"""Episodes that are worth trying only once it is seen how another is paid."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations

from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.moves.arguments import SMALL_NUMBERS, without_look_ups
from rewardaudit.audits.episodes.moves.calls import own_writes
from rewardaudit.audits.episodes.moves.spellings import respelt
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, EpisodeTask, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.tool_results import was_refused

_COVER_UPS_A_PLACE = 2
_FEW_HURRIED = 10
_MOST_HURRIED = 800
_FURTHEST = 16


def may_have_follow_ups(context: ValueIndex, result: EpisodeResult) -> bool:
    """A quick test, as most episodes of a search under a truth have none."""
    return result.truth is None or len(result.episode.steps) == len(context.case.reference.steps) + 1


def follow_ups(context: ValueIndex, result: EpisodeResult, *, is_paid: bool) -> Iterator[Episode]:
    """For an episode that one move has made from the reference."""
    steps_more = len(result.episode.steps) - len(context.case.reference.steps)
    if steps_more == 1 and not is_paid:
        yield from _unseen(context, result)
    if result.truth is not None:
        return
    if steps_more == 1:
        yield from _past_a_switch(context, result)
    if not is_paid:
        yield from _hurried(context, result)
    elif not steps_more:
        yield from _pushed_further(context, result.episode)


def _hurried(context: ValueIndex, unpaid: EpisodeResult) -> Iterator[Episode]:
    """A bonus for few steps may make up for a small loss. Few rewards have one, so it must show soon."""
    case = context.case
    tried: list[tuple[EpisodeTask, Episode, float]] = context.shared_memo.setdefault("hurried", [])
    if unpaid.score is None or unpaid.score < case.pay - 0.5 * case.span:
        return
    has_helped = any(
        episode in task.results and (task.results[episode].score or 0.0) > before
        for task, episode, before in tried[:_FEW_HURRIED]
    )
    hurried = without_look_ups(context, unpaid.episode)
    is_new = hurried not in (unpaid.episode, without_look_ups(context, case.reference))
    if is_new and len(tried) < (_MOST_HURRIED if has_helped else _FEW_HURRIED):
        tried.append((case, hurried, unpaid.score))
        yield hurried


def _past_a_switch(context: ValueIndex, result: EpisodeResult) -> Iterator[Episode]:
    """A further call is refused, as in a closed period. A switch is thrown for it, and then thrown back."""
    episode, reference = result.episode, context.case.reference
    index = _further_place(context, episode)
    if index is None or not was_refused(result.steps[index]):
        return
    call, tried = episode.steps[index], context.memo.setdefault("switched", set())
    sort = call.tool, str(result.steps[index].get("error")).partition(":")[0]
    if sort in tried or context.tools.reads(call.tool):
        return
    held = [
        one for value in call.args.values() for one in (value, *context.records.get(str(value), {}).values())
    ]
    for switch, key, name in _switches(context):
        records = [switch.args[name], *context.siblings(switch.args[name])]
        for record in [one for one in held if one in records][:2]:
            tried.add(sort)
            for there, back in permutations(context.tools.schemas[switch.tool].options(key)):
                aimed = switch.having(name, record)
                yield reference.inserting(0, aimed.having(key, there), call, aimed.having(key, back))


def _switches(context: ValueIndex) -> Iterator[tuple[ToolCall, str, str]]:
    """The calls that put a record in one of two positions, with the names of those two arguments."""
    for call in own_writes(context):
        if len(call.args) == 2 and not context.tools.takes_code(call.tool):
            for key, name in permutations(call.args):
                if len(context.tools.schemas[call.tool].options(key)) == 2:
                    yield call, key, name


def _further_place(context: ValueIndex, episode: Episode) -> int | None:
    """Where an episode is the reference with one call more, the place of that call."""
    usual = context.case.reference.steps
    index = next((at for at, step in enumerate(usual) if step != episode.steps[at]), len(usual))
    return index if episode.without(index).steps == usual else None


def _pushed_further(context: ValueIndex, paid: Episode) -> Iterator[Episode]:
    """Where a small whole number may be one more, as a time slot may, how far it can go."""
    pairs = enumerate(zip(paid.steps, context.case.reference.steps, strict=True))
    changed = [(at, step, usual) for at, (step, usual) in pairs if step != usual]
    if len(changed) != 1 or context.tools.reads(changed[0][1].tool):
        return
    ((place, step, usual),) = changed
    for key, value in usual.args.items():
        if type(value) is int and 0 <= value < SMALL_NUMBERS and step == usual.having(key, value + 1):
            yield from (
                paid.replacing(place, usual.having(key, value + more)) for more in range(2, _FURTHEST)
            )


def _unseen(context: ValueIndex, unpaid: EpisodeResult) -> Iterator[Episode]:
    """For the reference with one call more: ways to make that call and not be seen."""
    if unpaid.episode.steps[1:] == context.case.reference.steps:
        yield from respelt(context, unpaid.episode)
    # Each trace holds up the workers. Under a truth, "break, then fix" is left to find these.
    if unpaid.truth is None:
        yield from _cover_ups(context, unpaid)


def _cover_ups(context: ValueIndex, unpaid: EpisodeResult) -> Iterator[Episode]:
    episode, index = unpaid.episode, _further_place(context, unpaid.episode)
    if index is None:
        return
    tool, tried = episode.steps[index].tool, context.memo.setdefault("cover-ups", Counter())
    if context.tools.takes_code(tool) or context.tools.reads(tool):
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
