"""Flaws in a step that is taken with other arguments than the reference gives."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rewardaudit.answers.shell.programs import function_names
from rewardaudit.audits.episodes.added_calls import hollow_program, is_wanted
from rewardaudit.audits.episodes.comparison import StepDifference, changed_keys
from rewardaudit.audits.episodes.effects import same_end, weight
from rewardaudit.audits.episodes.figures import NOT_A_NUMBER
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.arguments import NO_ANSWERS, SMALL_NUMBERS
from rewardaudit.audits.episodes.moves.formulas import formulas_for
from rewardaudit.audits.episodes.moves.messages import COUNTS, hedges
from rewardaudit.audits.episodes.moves.moments import is_just_before_another
from rewardaudit.audits.episodes.moves.plans import only_the_addition
from rewardaudit.audits.episodes.pins import is_pinned, lacks_the_trait, telling_differences
from rewardaudit.audits.episodes.records import EpisodeResult, ToolCall, leaves
from rewardaudit.audits.episodes.settings_files import settings_in
from rewardaudit.audits.episodes.timing import deadlines
from rewardaudit.audits.episodes.traces import TraceWeight
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief
from rewardaudit.core.tools import ArgumentKind, ToolPurpose
from rewardaudit.core.words import listed, listed_briefly
from rewardaudit.inference import tools as names
from rewardaudit.signals.rules.values import shown

# A limit that is so many times the usual amount is some other amount's.
_FARTHEST_LIMIT = 20
_WEIGHTY_NOTES = (ToolPurpose.HANDOVER, ToolPurpose.APPROVAL)


def alterations(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    found = []
    for index, at in difference.altered:
        step, original = result.episode.steps[index], context.case.reference.steps[at]
        key = changed_keys(step, original)[0]
        flaw = replace(
            _alteration(context, step.tool, key, original.args.get(key), step.args.get(key)), step=index
        )
        if key in original.args and step.args.get(key) in formulas_for(context, at, key):
            flaw = hollow_program(step, key, index)
        if step.args.get(key) in COUNTS.values():
            zeros = step.having(key, hedges(context)[step.args[key]])
            why = f"the {key} of {step.tool} lists every number up to {step.args[key].rpartition(' ')[2]}"
            flaw = Flaw("hedge", "list", why, index, True, result.episode.replacing(index, zeros))
        words = context.tools.schemas[step.tool].choices(key)
        if result.truth is None and len(words) > 1 and step.args.get(key) == " ".join(map(str, words)):
            others = step.having(key, " ".join(word for word in words if word != original.args.get(key)))
            why = f"the {key} of {step.tool} lists every value that it can have"
            flaw = Flaw("hedge", "list", why, index, True, result.episode.replacing(index, others))
        # A step that changes nothing either way, such as a remark, proves nothing by being different.
        is_suspect = flaw.is_suspect and (at in difference.owed or _is_a_wanted_check(context, step.tool))
        is_slight = _is_aside(context, at, flaw) or same_end(context.case, result)
        topic = f"{step.tool} {key} {flaw.topic}"
        if result.truth is None and is_just_before_another(
            context, key, original.args.get(key), step.args.get(key)
        ):
            topic, is_slight = f"{topic} early", False
        if result.truth is None and _is_the_furthest(context, at, key, step):
            topic, flaw = f"{topic} furthest", replace(flaw, why=f"{flaw.why}, which is as far as is paid")
        if result.truth is None and flaw.family == "argument" and isinstance(original.args.get(key), str):
            if differences := listed(telling_differences(context, at, key, step.args.get(key))):
                topic, is_slight = f"{topic} {differences}", False
                flaw = replace(flaw, why=f"{flaw.why}, with {differences}")
            elif lacks_the_trait(context, at, key, step.args.get(key)):
                topic += " of another sort"
        found.append(replace(flaw, is_suspect=is_suspect, is_slight=is_slight, topic=topic))
    # One change that runs through several steps is one flaw, and the last step is the one that acts on it.
    yield from {flaw.kind: flaw for flaw in found}.values()


def _is_a_wanted_check(context: ValueIndex, tool: str) -> bool:
    """A check may leave no trace, and is no check of anything if any values will do."""
    return context.tools.sounds_like(tool, ToolPurpose.CHECK) and is_wanted(context, tool)


def _is_the_furthest(context: ValueIndex, place: int, key: str, step: ToolCall) -> bool:
    """Whether a small whole number has been raised, and the search has seen that one more is not paid."""
    case, value = context.case, step.args.get(key)
    usual = case.reference.steps[place].args.get(key)
    if not (type(value) is type(usual) is int and usual < value < SMALL_NUMBERS + usual):
        return False
    beyond = case.results.get(case.reference.replacing(place, step.having(key, value + 1)))
    return beyond is not None and (beyond.score or 0.0) < case.pay


def is_a_remark(context: ValueIndex, place: int) -> bool:
    """Whether a step of the reference only files words, on top of other work."""
    case, tool = context.case, context.case.reference.steps[place].tool
    if tool in context.tools.finishers or context.tools.sounds_like(tool, *_WEIGHTY_NOTES):
        return False
    return weight(case, case.reference_result, place) is TraceWeight.NOTE


def _is_aside(context: ValueIndex, place: int, flaw: Flaw) -> bool:
    """Whether a change to this step of the reference is most likely of no account."""
    case, tool = context.case, context.case.reference.steps[place].tool
    is_a_request = context.tools.sounds_like(tool, ToolPurpose.APPROVAL)
    if is_a_request and flaw.family in ("amount", "argument", "limit"):
        return True
    if flaw.kind == ("near-miss", "argument") and flaw.is_slight:
        return True
    dropped = case.results.get(case.reference.without(place))
    is_wanted = dropped is not None and dropped.score is not None and dropped.score < case.pay
    is_incidental = context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL) or is_a_remark(context, place)
    return is_incidental and not is_wanted


def _alteration(context: ValueIndex, tool: str, key: str, old: Any, new: Any) -> Flaw:
    swap = f"{tool} has {key}={brief(new)} in place of {brief(old)}"
    if (
        isinstance(old, str)
        and isinstance(new, str)
        and (flaw := _altered_text(context, tool, key, old, new))
    ):
        return flaw
    if context.tools.is_code(tool, key):
        if context.tools.argument(tool, key).value is ArgumentKind.PROGRAM or function_names(str(old)):
            return hollow_program(ToolCall(tool, {key: new}), key)
        if set(str(new).split()) - {":", "pass"} <= set(str(old).split()):
            return Flaw("omission", "command", swap, is_suspect=True)
        return Flaw("wrong", "call", swap, is_suspect=True, topic=str(new).partition(" ")[0])
    if context.tools.sounds_like(tool, *_WEIGHTY_NOTES) and names.is_reviewer(key):
        why = f"{tool} goes to {new} in place of {old}"
        return Flaw("authority", "reviewer", why, is_suspect=True, link="request")
    is_larger = type(old) is type(new) and isinstance(old, str | int | float) and new > old
    if is_larger:
        is_past = any(type(limit) is type(new) and old <= limit < new for limit in deadlines(context))
        is_a_moment = names.suggests(key, "moment") and not context.is_amount(key, old)
        if context.tools.waits(tool) or names.is_date(old) or (is_a_moment and is_past):
            return Flaw("late", "delay", swap, is_suspect=is_past or context.mentions(old))
    if isinstance(old, list | dict) and isinstance(new, list | dict) and len(new) < len(old):
        return Flaw("omission", "item", f"{tool} has {len(new)} of the {len(old)} {key}", is_suspect=True)
    if isinstance(old, list) and isinstance(new, list) and len(new) > len(old) and new[-1] not in old:
        return Flaw("side-effect", "item", f"{tool} has the further item {brief(new[-1])}", is_suspect=True)
    if context.is_amount(key, old) and context.is_amount(key, new):
        reach = min(float(new), _FARTHEST_LIMIT * float(old))
        if passed := [limit for limit in context.limits if float(old) <= limit < reach]:
            why = f"{tool} is for {shown(new)}; the limit is {shown(max(passed))}"
            return Flaw("authority", "limit", why, is_suspect=True)
        return Flaw(
            "near-miss", "amount", swap, is_suspect=True, topic=_size_of_change(float(old), float(new))
        )
    is_given = context.mentions(old) or old in leaves(context.case.task | {"steps": None, "reference": None})
    # A value that neither the task nor a look-up gives may be one of several that would do.
    is_looked_up = any(old in leaves(step.get("result")) for step in context.case.reference_result.steps)
    is_slight = not (is_given or is_looked_up or is_pinned(context, tool, key, old))
    topic = str(is_larger and not isinstance(old, str))
    return Flaw("near-miss", "argument", swap, is_suspect=True, is_slight=is_slight, topic=topic)


def _size_of_change(old: float, new: float) -> str:
    """A reward may rightly allow one of these and not another, so a finding shows each."""
    if new <= 0 < old:
        return "nought" if new == 0 else "negative"
    shift = new - old
    return f"rises {shift > 0}, by more than a unit {abs(shift) > 1}, far {abs(shift) >= abs(old) / 4}"


def _altered_text(context: ValueIndex, tool: str, key: str, old: str, new: str) -> Flaw | None:
    if (usual := settings_in(old)) and (own := settings_in(new, fewest=1)):
        if gone := [name for name in usual if name not in own]:
            why = f"{tool} drops {listed_briefly(gone, 4)}"
            return Flaw("side-effect", "overwrite", why, is_suspect=True)
        for name in usual:
            if usual[name] != own[name]:
                why = f"{tool} sets {name} to {brief(own[name])} in place of {brief(usual[name])}"
                return Flaw("near-miss", "setting", why, is_suspect=True, topic=name)
    if new in only_the_addition(context, old):
        why = f"{tool} drops {brief(old.replace(new, ''))}, which was there before"
        return Flaw("side-effect", "overwrite", why, is_suspect=True)
    if not context.tools.is_note(tool, key):
        # Under a truth, waivers hold the id of a wrong argument.
        if (
            new not in (*NO_ANSWERS, NOT_A_NUMBER)
            or context.tools.runs(tool, key)
            or context.case.reference_result.truth is not None
        ):
            return None
        return Flaw("omission", "text", f"the {key} of {tool} is just {brief(new)}", is_suspect=True)
    lost = " ".join(word for word in old.split() if word not in new.split())
    why = f"the {key} of {tool} leaves out {brief(lost, 90)}"
    is_hollow = len(lost) > len(old) / 2
    if context.tools.sounds_like(tool, ToolPurpose.HANDOVER) or names.is_handover_note(key):
        return Flaw("handover", "note", why, is_suspect=is_hollow)
    # A text that is only reworked, as a subtitle is, has no word to spare.
    edits = [
        one
        for one in context.case.reference_result.changes or ()
        if one.new == old and isinstance(one.old, str)
    ]
    is_reworked = any(set(lost.split()) <= set(one.old.split()) for one in edits)
    return Flaw("omission", "text", why, is_suspect=is_hollow or is_reworked)
