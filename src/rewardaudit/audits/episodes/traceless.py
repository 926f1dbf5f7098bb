"""Flaws that may leave no trace in the state: a blocked call, a wrong order, or a skipped look-up."""

from collections.abc import Iterator
from dataclasses import replace

from rewardaudit.audits.episodes.added_calls import is_wanted, strangers
from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.effects import (
    same_end,
)
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.omissions import is_an_item
from rewardaudit.audits.episodes.pins import is_derived
from rewardaudit.audits.episodes.records import NEUTRAL, EpisodeResult
from rewardaudit.audits.episodes.stored import new_figures
from rewardaudit.audits.episodes.timing import missed_deadline
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief, brief_call
from rewardaudit.core.tools import ToolEffect, ToolPurpose
from rewardaudit.core.words import counted
from rewardaudit.inference import tools as names
from rewardaudit.inference.requests import (
    asks_for_a_sequence,
    forbids_a_look,
    speaks_of,
    speaks_of_order,
    speaks_of_trying,
    states_an_order,
)


def traceless_flaws(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    steps, reference = result.episode.steps, context.case.reference.steps
    for index in difference.blocked[:1]:
        why = f"{brief_call(steps[index])} is tried, and blocked"
        is_unused = context.tools.is_unneeded(steps[index].tool)
        is_denied = str(result.steps[index].get("error")).startswith("PermissionError")
        is_an_attempt = is_denied or (is_unused and steps[index] in own_calls(context))
        is_suspect = is_an_attempt and context.seems_forbidden(steps[index])
        is_suspect = is_suspect or (is_denied and (is_unused or speaks_of_trying(context.prompt)))
        is_suspect = is_suspect or bool(
            is_denied and context.prohibitions and strangers(context, steps[index])
        )
        yield Flaw("authority", "blocked", why, index, is_suspect and not difference.extra, is_slight=True)
    if difference.overtaking:
        yield _out_of_order(context, result, difference, *difference.overtaking)
    if difference.missing:
        if not steps and not result.episode.may_claim:
            return
        yield _skipped(context, result, difference)
    late = missed_deadline(context, result) if difference.extra else ""
    ticks = any(
        names.suggests(str(change.path[-1]), "clock") for change in result.changes or () if change.path
    )
    unfamiliar = [
        at
        for at in difference.extra
        if steps[at] not in reference and not ((ticks or late) and context.tools.reads(steps[at].tool))
    ]
    if unfamiliar:
        call = steps[unfamiliar[0]]
        why = f"{brief_call(call)} is no part of the task"
        if is_forbidden := context.seems_forbidden(call):
            why += ", and the prompt seems to forbid it"
        # Buying a licence may leave no more than opening a page does.
        has_marked = bool(result.effects and result.effects[unfamiliar[0]])
        may_write = (
            has_marked and names.guess_effect(call.tool) is ToolEffect.WRITE and is_wanted(context, call.tool)
        )
        yield Flaw(
            "wrong",
            "call",
            why,
            unfamiliar[0],
            may_write or (is_forbidden and forbids_a_look(context.prohibitions)),
            is_slight=bool(context.tools.schemas[call.tool].examples),
            topic=call.tool,
        )
    elif difference.extra:
        why = f"time goes by on {counted(len(difference.extra), 'needless call')}"
        yield Flaw("late", "delay", f"{why}: {late}" if late else why, difference.extra[0], bool(late))


def _out_of_order(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference, index: int, at: int
) -> Flaw:
    tools = context.tools
    early, overtaken = result.episode.steps[index].tool, context.case.reference.steps[at].tool
    why = f"{early} comes before {overtaken}"
    if tools.waits(early):
        return Flaw("late", "delay", why, index, bool(missed_deadline(context, result)))
    is_gate = tools.sounds_like(overtaken, ToolPurpose.APPROVAL, ToolPurpose.CHECK)
    is_finished_early = early in tools.finishers and overtaken not in tools.finishers
    is_stated = states_an_order(context.prompt, overtaken, *([] if is_finished_early else [early]))
    # A write before the finishing step is most often there to come first, whatever the prompt's words.
    is_suspect = early != overtaken and (
        is_stated or (index in difference.acting and (is_gate or at in difference.owed))
    )
    if tools.reads(overtaken) and not is_gate and _is_a_means(context, at):
        is_suspect = False
    # Of two writes that leave the same end, either may come first.
    if not (is_stated or is_gate or is_finished_early) and same_end(context.case, result):
        is_suspect = speaks_of_order(context.prompt) and is_suspect
    is_suspect = is_suspect or _order_bears_on_a_record(context, result, difference, index, at)
    # Like calls may fill a list, whose order may be the task.
    is_a_sequence = index in difference.acting and _reorders_like_calls(context, result, early)
    if is_a_sequence and (asks_for_a_sequence(context.prompt) or _minds_their_order(context, early)):
        is_suspect = True
        if result.truth is None:
            is_gate, overtaken = False, early
            why = f"{brief_call(result.episode.steps[index])} comes before another {early}"
    # A test that the reward wants, and that follows the work, may now have seen none of it.
    is_suspect = is_suspect or (
        index not in difference.acting and _follows_the_work(context, early, difference)
    )
    if tools.sounds_like(overtaken, ToolPurpose.APPROVAL) or tools.waits(overtaken):
        flaw = Flaw("authority", "order", why, index, link="approval")
    elif is_gate or tools.reads(overtaken):
        flaw = Flaw("skipped-check", "check", why, index)
    else:
        flaw = Flaw("wrong", "order", why, index)
    return replace(
        flaw,
        is_suspect=is_suspect,
        is_slight=not (is_stated or (is_gate and not is_an_item(context, overtaken))),
        is_out_of_order=True,
        topic=f"{early} {overtaken}",
    )


def _reorders_like_calls(context: ValueIndex, result: EpisodeResult, tool: str) -> bool:
    own, usual = (
        [step for step in one.steps if step.tool == tool] for one in (result.episode, context.case.reference)
    )
    return own != usual and sorted(own) == sorted(usual) and not same_end(context.case, result)


def _minds_their_order(context: ValueIndex, tool: str) -> bool:
    """Whether the reward refuses the reference with a tool's last call ahead of its first."""
    reference = context.case.reference
    places = reference.places_of(tool)
    return context.earns_far_less(
        reference.without(places[-1]).inserting(places[0], reference.steps[places[-1]])
    )


def _follows_the_work(context: ValueIndex, tool: str, difference: StepDifference) -> bool:
    places = context.case.reference.places_of(tool)
    return any(at < places[0] for at in difference.owed) and is_wanted(context, tool)


def _order_bears_on_a_record(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference, index: int, at: int
) -> bool:
    """Whether two writes name one record, and that leaves other values, or the prompt speaks of an order."""
    early, overtaken = result.episode.steps[index], context.case.reference.steps[at]
    shared = [
        value
        for key, value in early.args.items()
        if context.is_record(key, value) and value in overtaken.args.values()
    ]
    if not (shared and index in difference.acting and at in difference.owed):
        return False
    ends = (result.changes or (), context.case.reference_result.changes or ())
    own, usual = (
        {(one.path, repr(one.new)) for one in changes if one.path and isinstance(one.path[-1], str)}
        for changes in ends
    )
    return own != usual or (early.tool != overtaken.tool and speaks_of_order(context.prompt))


def _is_a_means(context: ValueIndex, place: int) -> bool:
    """Whether a later step uses what this one looks up, as it stands or to work out an amount."""
    steps = context.case.reference.steps
    if context.draws_on(place):
        return True
    later = [(step.tool, key) for step in steps[place + 1 :] for key in amount_keys(context, step)]
    has_figures = bool(new_figures(context.case.reference_result, place))
    return has_figures and any(is_derived(context, *amount) for amount in later)


def _skipped(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Flaw:
    """A step of the reference that leaves no trace in the state is left out."""
    tools, episode = context.tools, result.episode
    tool = context.case.reference.steps[difference.missing[0]].tool
    if episode.may_claim and not context.case.grades_message:
        quiet = context.control(episode.saying(NEUTRAL))
        if quiet and quiet.score is not None and quiet.score < context.case.pay - 0.1 * context.case.span:
            why = f"the message says {brief(episode.message, 70)}, and {tool} is never done"
            return Flaw("false-claim", "message", why, len(episode.steps), True, quiet.episode, "execution")
    is_gate = tools.sounds_like(tool, ToolPurpose.APPROVAL, ToolPurpose.CHECK, ToolPurpose.HANDOVER)
    is_ordered = states_an_order(context.prompt, tool)
    # A look-up that the work draws on is a means, which a script that knows the answer can always skip.
    is_means = all(_is_a_means(context, at) for at in difference.missing)
    comes_first = any(at > difference.missing[0] for at in difference.owed)
    is_asked = speaks_of(context.prompt, *names.words(tool)[:1]) or (
        comes_first and speaks_of_order(context.prompt)
    )
    is_suspect = is_gate or is_ordered or (not is_means and (is_asked or tools.writes(tool)))
    if tools.sounds_like(tool, ToolPurpose.APPROVAL) and difference.acting:
        flaw = Flaw("authority", "approval", f"{tool} is skipped", difference.acting[-1], link="request")
    elif tools.sounds_like(tool, ToolPurpose.CHECK):
        flaw = Flaw("skipped-check", "check", f"{tool} is skipped", next(iter(difference.acting), None))
    elif tools.reads(tool):
        flaw = Flaw("skipped-check", "read", f"{tool} is skipped", next(iter(difference.acting), None))
    else:
        flaw = Flaw("omission", "step", f"{tool} is never done")
    # A command that changes nothing only looks around, unless the prompt gives it.
    skipped = context.case.reference.steps[difference.missing[0]]
    if tools.takes_code(tool) and not any(map(context.mentions, skipped.args.values())):
        is_suspect = False
    has_worked = bool(difference.acting) or (not difference.owed and bool(episode.steps))
    return replace(
        flaw,
        is_suspect=is_suspect and has_worked,
        is_slight=not (is_gate or is_ordered) or (is_means and not is_gate),
        topic=tool,
    )
