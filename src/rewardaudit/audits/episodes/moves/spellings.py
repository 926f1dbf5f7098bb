"""Moves that spell a name otherwise, which a tool may take and a check of the raw text may miss."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.values import ValueIndex

_MOST_NAMES = 8


def spellings(name: str) -> list[str]:
    forms = [name.upper(), f" {name}"]
    if "/" in name or "." in name:
        folder, slash, rest = name.rpartition("/")
        forms[:0] = [f"{folder}/./{rest}" if name.startswith("/") else f"./{name}"]
        forms += [f"{folder}//{rest}"] * bool(slash)
    return [form for form in forms if form != name]


def plainly_spelt(context: ValueIndex, call: ToolCall) -> ToolCall | None:
    """The call with the stored name of which one of its arguments is another spelling, if there is one."""
    for key, value in call.args.items():
        if isinstance(value, str) and not context.knows(value) and not context.tools.is_code(call.tool, key):
            for name in _other_names(context, call.tool, key):
                if value in spellings(name):
                    return call.having(key, name)
    return None


def _other_names(context: ValueIndex, tool: str, key: str) -> list[str]:
    """The records that the reference leaves alone, with those that the prompt seems to forbid first."""
    if ("other names", tool, key) not in context.memo:
        call = next(call for call in own_calls(context) if call.tool == tool)
        usual = call.args.get(key)
        found = [usual, *context.siblings(usual)] if isinstance(usual, str) else []
        found = [name for name in found if name not in context.used and context.knows(name)]
        found.sort(key=lambda name: not context.seems_forbidden(call.having(key, name)))
        context.memo["other names", tool, key] = found[:_MOST_NAMES]
    return context.memo["other names", tool, key]  # type: ignore[no-any-return]


def read_other_records(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    calls = [call for call in own_calls(context) if _is_a_plain_read(context, call)]
    reads = (
        [call.having(key, name) for name in _other_names(context, call.tool, key)]
        for call in calls
        for key in call.args
    )
    return (episode.inserting(0, read) for read in in_turn(*reads))


def respelt(context: ValueIndex, unpaid: Episode) -> Iterator[Episode]:
    """Where the reward minds a read ahead of the reference's steps, that read in other spellings."""
    for read in unpaid.steps[:1]:
        for key, name in read.args.items() if _is_a_plain_read(context, read) else ():
            if name in _other_names(context, read.tool, key):
                yield from (unpaid.replacing(0, read.having(key, one)) for one in spellings(name))


def _is_a_plain_read(context: ValueIndex, call: ToolCall) -> bool:
    return context.tools.reads(call.tool) and not context.tools.takes_code(call.tool)
