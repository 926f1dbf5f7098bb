"""The proof that two records may not have each other's amounts."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import changed_keys
from rewardaudit.audits.episodes.effects import written
from rewardaudit.audits.episodes.figures import like, numbers_in
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.pins import (
    is_derived,
)
from rewardaudit.audits.episodes.proofs.changes import (
    FAR_OFF,
    ChangedArgument,
    step_matters,
)
from rewardaudit.audits.episodes.proofs.controls import (
    ENOUGH_TASKS,
    holds_on_most,
    is_exact,
    pays,
    seen,
    some_peers,
    tasks_calling,
)
from rewardaudit.audits.episodes.records import EpisodeResult, ToolCall
from rewardaudit.audits.episodes.traces import as_number, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise

_MOST_FIGURES = 500


def each_record_has_its_amount(
    context: ValueIndex, result: EpisodeResult, changes: list[ChangedArgument]
) -> Iterator[Premise]:
    """Two records get each other's amounts, though each one's follows from its own data in every task."""
    (_, step, key, old, new), other = changes
    yield seen("records", step.having(key, None) != other.step.having(key, None))
    yield seen("apart", not _are_chained(step, other.step))
    yield seen("far", abs(float(new) - float(old)) >= FAR_OFF * min(float(old), float(new)))
    is_fixed = is_derived(context, step.tool, key) or _only_the_names_are_ignored(context, *changes)
    yield seen("asked", is_fixed or _the_total_is_only_their_sum(context, changes[0]))
    for changed in changes:
        yield from step_matters(context, result, changed)


def _are_chained(first: ToolCall, second: ToolCall) -> bool:
    """Whether one call draws on what the other fills. Two dilutions in a row may come in either order."""
    return any(
        isinstance(value, str) and value in second.args.values() and value != second.args.get(key)
        for key, value in first.args.items()
    )


def _the_total_is_only_their_sum(context: ValueIndex, changed: ChangedArgument) -> bool:
    """Whether the reward wants an exact total that no task gives, of one entry for each record.

    A sum that may be shared out freely must be known before its parts.
    """
    tool, key, case = changed.step.tool, changed.key, context.case
    records = [name for name, value in changed.step.args.items() if context.is_record(name, value)]
    changes = written(case, case.reference_result, changed.place)
    if len(records) != 1 or any(
        moves_by_argument(one, changed.step) and float(one.new) < float(one.old) for one in changes
    ):
        return False
    users = some_peers(context, lambda peer: len(peer.case.reference.places_of(tool)) > 1)
    lacks_it = [not _gives_the_total(peer, tool, key) for peer in users]
    # An address or a time may be hemmed in by its neighbours on one task, and free on the next.
    are_exact = (_are_exact(peer, tool, key) for peer in users[:ENOUGH_TASKS])
    return holds_on_most(lacks_it, odds=3) and is_exact(context, changed.place, key) and all(are_exact)


def _are_exact(context: ValueIndex, tool: str, key: str) -> bool:
    reference = context.case.reference
    places = [at for at in reference.places_of(tool) if key in amount_keys(context, reference.steps[at])]
    return all(is_exact(context, at, key) for at in places)


def _gives_the_total(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether the total, or two figures whose difference or product it is, are there before the work."""
    reference = context.case.reference
    places = reference.places_of(tool)
    total = sum(as_number(reference.steps[at].args.get(key)) or 0.0 for at in places)
    shown = [step.get("result") for step in context.case.reference_result.steps[: places[0]]]
    figures = set(numbers_in(f"{context.prompt} {shown}")[:_MOST_FIGURES])
    return any(one == total or one - total in figures or (one and total / one in figures) for one in figures)


def _only_the_names_are_ignored(context: ValueIndex, first: ChangedArgument, second: ChangedArgument) -> bool:
    """Whether the reward wants just these two amounts, and not only their sum, for records that differ."""
    targets = [
        [
            one.step.args[key]
            for key in changed_keys(first.step, second.step)
            if key != first.key and key in one.step.args
        ]
        for one in (first, second)
    ]
    rows = [[context.records.get(str(name)) for name in names] for names in targets]
    # Two empty tubes may each take either part.
    if rows[0] == rows[1] and any(rows[0]):
        return False
    # Two starting times may be exchanged too, and each of those has some room to move.
    tool, key = first.step.tool, first.key
    if not all(_are_exact(peer, tool, key) for peer in tasks_calling(context, tool)[:ENOUGH_TASKS]):
        return False
    shift = (float(second.old) - float(first.old)) / 4
    shared = context.case.reference
    for one, moved in ((first, shift), (second, -shift)):
        shared = shared.replacing(one.place, one.step.having(one.key, like(one.old, float(one.old) + moved)))
    return pays(context, shared) is False
