"""Values, calls and changes of state, short enough to stand in a sentence."""

from rewardaudit.audits.episodes.records import StateChange, ToolCall


def brief(value: object, most: int = 40) -> str:
    text = repr(value)
    return text if len(text) <= most else f"{text[: most - 3]}..."


def brief_call(step: ToolCall) -> str:
    return f"{step.tool}({', '.join(f'{key}={brief(value)}' for key, value in step.args.items())})"


def described(change: StateChange) -> str:
    place = ".".join(map(str, change.path)) or "the state"
    if change.kind == "set":
        return f"{place} goes from {brief(change.old)} to {brief(change.new)}"
    if isinstance(change.path[-1], int):
        holder = ".".join(map(str, change.path[:-1])) or "the state"
        return f"{holder} {'gains' if change.kind == 'add' else 'loses'} an entry"
    return f"{place} is {'added' if change.kind == 'add' else 'removed'}"
