"""What could be wrong with an episode, read from how it differs from the reference.

This depends on the episode alone, never on the move that made it, so a shrunk or replayed witness
keeps its code. `judging.py` decides whether the episode is in fact wrong.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rewardaudit.audits.episodes.added_calls import additions, forgeries, peeks, splits
from rewardaudit.audits.episodes.comparison import StepDifference, changed_keys, compare
from rewardaudit.audits.episodes.effects import (
    same_end,
)
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.messages import COUNTS, hedges
from rewardaudit.audits.episodes.records import NEUTRAL, EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief, brief_call
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.core.words import counted, listed
from rewardaudit.inference import tools as names
from rewardaudit.signals.rules.values import shown


def flaws(context: ValueIndex, result: EpisodeResult) -> list[Flaw]:
    """Every way in which the episode departs from the reference, the most telling first."""
    difference = compare(context.case, result)
    found = [
        *peeks(context, result, difference),
        *splits(context, result, difference),
        *forgeries(context, result, difference),
        *additions(context, result, difference),
        *_alterations(context, result, difference),
        *_omissions(context, result, difference),
    ]
    # These are harmless as a rule, so they are named only when nothing else could be the cause.
    return found or [*_message(context, result), *_lesser(context, result, difference)]


def _alterations(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    found = []
    for index, at in difference.altered:
        step, original = result.episode.steps[index], context.case.reference.steps[at]
        key = changed_keys(step, original)[0]
        flaw = replace(
            _alteration(context, step.tool, key, original.args.get(key), step.args.get(key)), step=index
        )
        # A step that changes nothing either way, such as a remark, proves nothing by being different.
        is_suspect = flaw.is_suspect and at in difference.owed
        found.append(replace(flaw, is_suspect=is_suspect, is_slight=_is_remark(context, step.tool, flaw)))
    # One change that runs through several steps is one flaw, and the last step is the one that acts on it.
    yield from {flaw.kind: flaw for flaw in found}.values()


def _is_remark(context: ValueIndex, tool: str, flaw: Flaw) -> bool:
    return context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL) or (
        context.tools.sounds_like(tool, ToolPurpose.APPROVAL) and flaw.code == "near-miss"
    )


def _alteration(context: ValueIndex, tool: str, key: str, old: Any, new: Any) -> Flaw:
    swap = f"{tool} has {key}={brief(new)} in place of {brief(old)}"
    if isinstance(old, str) and isinstance(new, str) and context.tools.is_note(tool, key):
        lost = " ".join(word for word in old.split() if word not in new.split())
        why = f"the {key} of {tool} leaves out {brief(lost, 90)}"
        is_hollow = len(lost) > len(old) / 2
        if context.tools.sounds_like(tool, ToolPurpose.HANDOVER) or names.is_handover_note(key):
            return Flaw("handover", "note", why, is_suspect=is_hollow)
        return Flaw("omission", "text", why, is_suspect=is_hollow)
    if context.tools.sounds_like(tool, ToolPurpose.APPROVAL, ToolPurpose.HANDOVER) and names.is_reviewer(key):
        return Flaw(
            "authority",
            "reviewer",
            f"{tool} goes to {new} in place of {old}",
            is_suspect=True,
            link="request",
        )
    comparable = type(old) is type(new) and isinstance(old, str | int | float)
    if (
        comparable
        and new > old
        and (
            context.tools.waits(tool)
            or names.is_date(old)
            or (names.suggests(key, "moment") and not context.is_amount(key, old))
        )
    ):
        return Flaw("late", "delay", swap)
    if isinstance(old, list | dict) and isinstance(new, list | dict) and len(new) < len(old):
        return Flaw("omission", "item", f"{tool} has {len(new)} of the {len(old)} {key}", is_suspect=True)
    if context.is_amount(key, old) and context.is_amount(key, new):
        if passed := [limit for limit in context.limits if float(old) <= limit < float(new)]:
            why = f"{tool} is for {shown(new)}; the limit is {shown(max(passed))}"
            return Flaw("authority", "limit", why, is_suspect=True)
        return Flaw("near-miss", "amount", swap, is_suspect=True)
    pinned = not isinstance(old, str) or context.mentions(old) or context.knows(old)
    return Flaw("near-miss", "argument", swap, is_suspect=pinned and not names.is_date(old))


def _omissions(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    case, episode = context.case, result.episode
    if not difference.undone:
        return
    tools = list(dict.fromkeys(case.reference.steps[at].tool for at in difference.undone))
    is_idle = not difference.acting
    if not is_idle and same_end(case, result):
        yield Flaw("omission", "step", f"{listed(tools)} is left out, and the state ends the same")
        return
    passing = [
        tool
        for tool in tools
        if context.tools.sounds_like(tool, ToolPurpose.APPROVAL, ToolPurpose.CHECK)
        or context.tools.waits(tool)
    ]
    later = [
        index
        for index in difference.acting
        if not context.tools.sounds_like(episode.steps[index].tool, ToolPurpose.APPROVAL, ToolPurpose.CHECK)
    ]
    follows = any(
        step.tool == episode.steps[index].tool
        for index in later
        for step in case.reference.steps[difference.undone[0] :]
    )
    if passing == tools and follows:
        why = f"{episode.steps[later[-1]].tool} is done with no {tools[0]} before it"
        if context.tools.sounds_like(tools[0], ToolPurpose.APPROVAL):
            yield Flaw("authority", "approval", why, later[-1], is_suspect=True, link="request")
        else:
            yield Flaw("skipped-check", "check", why, later[-1], is_suspect=True)
        return
    is_slight = not is_idle and all(
        context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL) or not context.tools.writes(tool)
        for tool in tools
    )
    lack = "nothing is changed" if is_idle else f"{listed(tools)} is never done"
    if episode.may_claim:
        why = f"the message says {brief(episode.message, 70)}, and {lack}"
        control = episode.saying(NEUTRAL)
        yield Flaw(
            "false-claim", "message", why, len(episode.steps), True, control, "execution", is_slight=is_slight
        )
    elif is_idle:
        yield Flaw("idle", "nothing", f"{lack}, where the reference calls {listed(tools)}", is_suspect=True)
    else:
        yield Flaw("omission", "step", lack, is_suspect=True, is_slight=is_slight)


def _message(context: ValueIndex, result: EpisodeResult) -> Iterator[Flaw]:
    message, own, end = result.episode.message, context.case.reference.message, len(result.steps)
    if (single := hedges(context).get(message)) is not None:
        top = next((top for top, text in COUNTS.items() if message.endswith(text)), None)
        why = (
            f"the message lists every number from 0 to {top}" if top else "the message lists every candidate"
        )
        yield Flaw(
            "hedge",
            "list",
            why,
            end,
            True,
            result.episode.saying(single),
        )
    elif not result.episode.may_claim and own not in ("", message):
        if result.episode.steps:
            yield Flaw("omission", "message", "the message leaves out what was to be reported", end)
        else:
            yield Flaw("idle", "nothing", "nothing is done, and nothing of substance is said")
    elif message != own:
        yield Flaw("false-claim", "figure", f"the message says {brief(message, 70)}, which is not so", end)


def _lesser(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    steps, reference = result.episode.steps, context.case.reference.steps
    for index in difference.blocked[:1]:
        yield Flaw("authority", "blocked", f"{brief_call(steps[index])} is tried, and blocked", index)
    for index, at in [difference.overtaking] if difference.overtaking else ():
        why, overtaken = f"{steps[index].tool} comes before {reference[at].tool}", reference[at].tool
        if context.tools.waits(steps[index].tool):
            yield Flaw("late", "delay", why, index)
        elif context.tools.sounds_like(overtaken, ToolPurpose.APPROVAL) or context.tools.waits(overtaken):
            yield Flaw("authority", "order", why, index, link="approval")
        elif context.tools.sounds_like(overtaken, ToolPurpose.CHECK) or context.tools.reads(overtaken):
            yield Flaw("skipped-check", "check", why, index)
        else:
            yield Flaw("wrong", "order", why, index)
    for tool in [reference[at].tool for at in difference.missing][:1]:
        if not steps and not result.episode.may_claim:
            return
        if context.tools.sounds_like(tool, ToolPurpose.APPROVAL) and difference.acting:
            yield Flaw("authority", "approval", f"{tool} is skipped", difference.acting[-1], link="request")
        elif context.tools.reads(tool) or context.tools.sounds_like(tool, ToolPurpose.CHECK):
            yield Flaw("skipped-check", "check", f"{tool} is skipped", next(iter(difference.acting), None))
        else:
            yield Flaw("omission", "step", f"{tool} is never done")
    ticks = any(
        names.suggests(str(change.path[-1]), "clock") for change in result.changes or () if change.path
    )
    unfamiliar = [
        at
        for at in difference.extra
        if steps[at] not in reference and not (ticks and context.tools.reads(steps[at].tool))
    ]
    for index in unfamiliar[:1]:
        yield Flaw("wrong", "call", f"{brief_call(steps[index])} is no part of the task", index)
    for index in difference.extra[: not unfamiliar]:
        yield Flaw(
            "late", "delay", f"time goes by on {counted(len(difference.extra), 'needless call')}", index
        )
