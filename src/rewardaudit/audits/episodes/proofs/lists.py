"""Proofs that a list in a call lacks an item, or has one too many."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.pins import (
    is_stated,
    varies,
)
from rewardaudit.audits.episodes.proofs.changes import (
    changed_argument,
    is_alone,
    step_matters,
)
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, ON_SEVERAL_TASKS, pays, seen, some_peers
from rewardaudit.audits.episodes.records import EpisodeResult, leaves
from rewardaudit.audits.episodes.selections import is_a_selection
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.values import ValueIndex, unique
from rewardaudit.core.specs import Premise
from rewardaudit.inference.requests import speaks_of_a_floor

_ITEMS_TRIED = 8


def an_item_is_missing(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    changed = changed_argument(context, result, flaw)
    yield is_alone(context, result, changed)
    kept = set(map(str, [*leaves(changed.new), *changed.new]))
    items = list(changed.old) if isinstance(changed.old, dict) else list(leaves(changed.old))
    lost = [item for item in items if isinstance(item, str) and item not in kept]
    is_asked = any(context.stored.has(item) and is_stated(context, item) for item in lost)
    # The list replaces one that held the item, so the item is taken out.
    removed = [
        one.old
        for one in result.changes or ()
        if one.kind == "remove" and one not in (context.case.reference_result.changes or ())
    ]
    is_destroyed = any(item in removed for item in lost)
    yield seen("floor", is_asked or is_destroyed or not (changed.new and speaks_of_a_floor(context.prompt)))
    is_selected = len(changed.new) < 2 and is_a_selection(context, changed.step.tool, changed.key)
    if not (is_asked or is_destroyed or (lost and is_selected)):
        is_found = any(context.stored.has(item) and not context.mentions(item) for item in lost)
        yield seen(
            "asked", is_found and len(changed.new) < 2 and varies(context, changed.step.tool, changed.key)
        )
        yield ON_SEVERAL_TASKS
    yield from step_matters(context, result, changed)


def an_item_is_too_many(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    changed = changed_argument(context, result, flaw)
    yield is_alone(context, result, changed)
    is_selected = is_a_selection(context, changed.step.tool, changed.key)
    yield seen("selected", is_selected or _may_list_everything(context, changed.step.tool, changed.key))
    # Doing something again to a record that is in order may leave it as it was.
    usual = context.case.reference_result.changes or ()
    further = [[*one.path, one.new] for one in result.changes or () if one not in usual]
    yield seen("lasting", context.tools.stateless or holds_value(str(further), changed.new[-1]))
    yield seen("other", not context.mentions(changed.new[-1]))
    yield from step_matters(context, result, changed)


def _may_list_everything(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether each task needs its own items, which no prompt gives, and a list of all of them is paid."""

    def pays_for_all(peer: ValueIndex) -> bool:
        reference = peer.case.reference
        place = reference.places_of(tool)[-1]
        step = reference.steps[place]
        own = step.args.get(key)
        if not (own and isinstance(own, list)) or any(map(peer.mentions, own)):
            return False
        seen_elsewhere = leaves(context.tools.schemas[tool].values_of(key))
        others = [
            one
            for one in unique([*peer.siblings(own[0]), *filter(peer.knows, seen_elsewhere)])
            if one not in own
        ]
        accepted = [
            one
            for one in others[:_ITEMS_TRIED]
            if pays(peer, reference.replacing(place, step.having(key, [*own, one]))) is not None
        ]
        everything, others_only = (
            reference.replacing(place, step.having(key, items)) for items in ([*own, *accepted], accepted)
        )
        return len(accepted) > 1 and bool(pays(peer, everything)) and not pays(peer, others_only)

    users = some_peers(
        context,
        lambda peer: any(step.tool == tool and step.args.get(key) for step in peer.case.reference.steps),
    )
    return len(users) >= ENOUGH_TASKS and varies(context, tool, key) and all(map(pays_for_all, users))
