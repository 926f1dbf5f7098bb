"""The proof that a second entry in a ledger is wrong, though it holds no amount."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.effects import acts, has_lasted, sounds_like_a_log, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import is_a_question
from rewardaudit.audits.episodes.proofs.controls import ON_SEVERAL_TASKS, is_graded, seen
from rewardaudit.audits.episodes.records import (
    EpisodeResult,
    leaves,
)
from rewardaudit.audits.episodes.stored import held_at
from rewardaudit.audits.episodes.text_forms import is_a_numbered_name
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.inference.requests import lets_a_call_be_replaced


def an_act_is_filed_twice(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """Each call on a record adds to a ledger. The references take care to add none that is there."""
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    place = case.reference.steps.index(step)
    changes, first = written(case, result, flaw.step), written(case, case.reference_result, place)
    is_an_entry = all(one.kind == "add" and not sounds_like_a_log(one) for one in (*changes, *first))
    yield seen("entry", changes and is_an_entry and all(has_lasted(one, result) for one in changes))
    yield seen(
        "act",
        len(step.args) == 1 and not (sounds_harmless(context, step) or is_a_question(context, step.tool)),
    )
    yield seen("replaced", not lets_a_call_be_replaced(context.tools.schemas[step.tool].description))
    yield seen("graded", is_graded(context, place))
    table = changes[0].path[0]
    yield seen("avoided", any(_passes_over_what_is_filed(peer, step.tool, table) for peer in context.peers))
    yield ON_SEVERAL_TASKS


def _passes_over_what_is_filed(context: ValueIndex, tool: str, table: str) -> bool:
    """Whether the reference deals with a record, and spares it this tool, where the table has its entry."""
    case, steps = context.case, context.case.reference.steps
    held = held_at(case.start, (table,))
    filed = (
        [*leaves(held), *(name for name, entry in held.items() if entry)]
        if isinstance(held, dict)
        else list(leaves(held))
    )
    called = [value for at in case.reference.places_of(tool) for value in steps[at].args.values()]
    named = [value for at in acts(case, case.reference_result) for value in steps[at].args.values()]
    spared = [
        name for name in named if isinstance(name, str) and name in context.records and name not in called
    ]
    return any(
        is_a_numbered_name(one) and one in filed
        for name in spared
        for one in (name, *context.records[name].values())
    )
