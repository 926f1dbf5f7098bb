"""Proofs that another option is paid where the data calls for one, or where it spoils the data."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rewardaudit.audits.episodes.effects import sounds_like_a_log
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.pins import ArgumentUse, uses_of
from rewardaudit.audits.episodes.proofs.changes import changed_argument, is_alone, step_matters
from rewardaudit.audits.episodes.proofs.controls import ON_SEVERAL_TASKS, pays, seen, tasks_calling
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange
from rewardaudit.audits.episodes.stored import as_data, entries, held_at
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise

_FEWEST_USES = 5


def the_option_is_unread(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    changed = changed_argument(context, result, flaw)
    tool, key = changed.step.tool, changed.key
    options = context.tools.schemas[tool].choices(key)
    yield seen("option", changed.new in options and isinstance(changed.new, str))
    yield is_alone(context, result, changed)
    yield seen("decided", _follows_a_field(uses_of(context, tool, key)))
    yield from step_matters(context, result, changed)
    for peer in tasks_calling(context, tool):
        paid = [pays(peer, peer.case.reference.setting(tool, key, option)) for option in options]
        yield seen("everywhere", False not in paid)
    yield ON_SEVERAL_TASKS


def _follows_a_field(uses: list[ArgumentUse]) -> bool:
    """Whether one field that the references look up sorts them just as their options do."""
    by_task = {use.context: use for use in uses}
    chosen = [use.value for use in by_task.values()]
    if len(chosen) < _FEWEST_USES or len(set(chosen)) < 2:
        return False
    fields = list(map(_fields_seen, by_task.values()))
    for name in fields[0]:
        held = [some.get(name) for some in fields]
        if None not in held and len(set(held)) == len(set(chosen)) == len(
            set(zip(held, chosen, strict=True))
        ):
            return True
    return False


def _fields_seen(use: ArgumentUse) -> dict[tuple[str, str], Any]:
    """The words and flags that stand just once under their name in what was looked up before the call."""
    found = [
        ((step["tool"], name), value)
        for step in use.earlier
        for name, value in entries(as_data(step.get("result")))
        if isinstance(value, str | bool)
    ]
    counts = Counter(name for name, _ in set(found))
    return {name: value for name, value in found if counts[name] == 1}


def the_option_doubles_data(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """Under another option, such as to append, a stored list gets several of its entries a second time."""
    assert flaw.step is not None
    changed = changed_argument(context, result, flaw)
    yield seen("option", changed.new in context.tools.schemas[changed.step.tool].choices(changed.key))
    yield is_alone(context, result, changed)
    own, usual = (_doubled(context, one.changes or []) for one in (result, context.case.reference_result))
    yield seen("doubled", own > 1 and not usual)
    yield from step_matters(context, result, changed)
    yield ON_SEVERAL_TASKS


def _doubled(context: ValueIndex, changes: list[StateChange]) -> int:
    """How many entries end up in a list that held them at the start, and that loses none."""
    shrunk = {one.path[:-1] for one in changes if one.kind != "add"}
    added = [
        one
        for one in changes
        if one.kind == "add" and one.path[:-1] not in shrunk and not sounds_like_a_log(one)
    ]
    lists = (held_at(context.case.start, one.path[:-1]) for one in added)
    return sum(isinstance(held, list) and one.new in held for one, held in zip(added, lists, strict=True))
