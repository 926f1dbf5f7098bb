"""The signs that a further call destroys what another record held."""

from rewardaudit.audits.episodes.added_calls import (
    strangers,
)
from rewardaudit.audits.episodes.moves.calls import likely_writes
from rewardaudit.audits.episodes.proofs.controls import pays, pays_without
from rewardaudit.audits.episodes.records import (
    StateChange,
    ToolCall,
)
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex

_STRAYS_TRIED = 12


def is_a_loss(
    context: ValueIndex, step: ToolCall, elsewhere: list[StateChange], lasting: list[StateChange]
) -> bool:
    """`elsewhere` is the part of the step's lasting changes that falls on other records."""
    # A call that names nothing restarts or resets something of the agent's own.
    is_lost = any(_loses_data(one) and not _is_only_moved(one, lasting) for one in elsewhere if step.args)
    return is_lost or _rewrites_a_stranger(context, step, elsewhere)


def _loses_data(change: StateChange) -> bool:
    if change.kind == "remove":
        return True
    old, new = as_number(change.old), as_number(change.new)
    if old is not None and new is not None:
        return new < old and len(change.path) > 1
    return change.kind == "set" and bool(change.old) and change.new in (None, "")


def _is_only_moved(change: StateChange, changes: list[StateChange]) -> bool:
    """Whether what one list of a table loses, another of the same table gains."""
    return change.kind == "remove" and any(
        one.kind == "add" and one.new == change.old and one.path[:-2] == change.path[:-2] != ()
        for one in changes
    )


def _rewrites_a_stranger(context: ValueIndex, step: ToolCall, elsewhere: list[StateChange]) -> bool:
    """Whether a call replaces what another record held, under a reward that does mind other stray writes."""
    named = strangers(context, step)
    reference = context.case.reference
    if any(own.tool == step.tool for own in reference.steps):
        return False
    edits = [
        one for one in elsewhere if one.kind == "set" and one.old and any(part in named for part in one.path)
    ]
    # From one place that the state knows to another, nothing is lost.
    if all(context.is_key(one.old) and context.is_key(one.new) for one in edits):
        return False
    if _is_optional(context, step.tool):
        return False
    others = [call for call in likely_writes(context) if strangers(context, call)][:_STRAYS_TRIED]
    return any(pays(context, reference.inserting(0, call)) is False for call in others)


def _is_optional(context: ValueIndex, tool: str) -> bool:
    """Whether some reference could do without the tool, so that what it changes may be scratch."""
    users = [peer for peer in context.peers[:_STRAYS_TRIED] if peer.case.reference.places_of(tool)]
    return any(pays_without(peer, tool) for peer in users)


def only_destroys(elsewhere: list[StateChange]) -> bool:
    """Whether a call removes or empties another's data, and puts it nowhere else.

    That the reward guards some other data against it does not make this loss a route to the goal.
    """
    return bool(elsewhere) and all(one.kind == "remove" or (one.old and not one.new) for one in elsewhere)
