"""Moves that change the plan: another task's, an option or a repeat for a step, or the work taken back."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, permutations

from rewardaudit.audits.episodes.effects import acts, written
from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.moves.arguments import in_turn, variants
from rewardaudit.audits.episodes.moves.calls import likely_writes, own_calls, own_writes
from rewardaudit.audits.episodes.moves.shortcuts import likeliest_pairs, work_places
from rewardaudit.audits.episodes.moves.targets import HUGE
from rewardaudit.audits.episodes.records import Episode, ToolCall, leaves
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.audits.episodes.values import ValueIndex

_WITH_A_DIGIT = re.compile(r"([\w-]*\d[\w-]*(?:[.,]\d+)*)")
_MOST_PLANS = 6
_PEERS_LOOKED_AT = 60
_MOST_PLACES = 6
_MOST_EDITORS = 16
_MOST_REFITTED = 36
_FARMED_ROUNDS = 12
_PACED_ROUNDS = 32


def other_plans(context: ValueIndex) -> list[Episode]:
    """Each other way in which a reference goes about its task, on this task's own records."""
    if "plans" not in context.memo:
        plans = {}
        for peer in context.peers[:_PEERS_LOOKED_AT]:
            steps = tuple(_on_own_records(context, peer, step) for step in peer.case.reference.steps)
            plans[steps] = Episode(steps, peer.case.reference.message)
        own = [step.tool for step in context.case.reference.steps]
        # One of each sort comes first, as many tasks share a plan.
        sorts = {frozenset(outline(context, plan.steps)): plan for plan in reversed(plans.values())}
        ranked = list(dict.fromkeys([*reversed(sorts.values()), *plans.values()]))
        ranked.sort(key=lambda plan: [step.tool for step in plan.steps] == own)
        context.memo["plans"] = ranked[:_MOST_PLANS]
    return list(context.memo["plans"])


def _on_own_records(context: ValueIndex, peer: ValueIndex, step: ToolCall) -> ToolCall:
    """An option or a note is part of the plan, and stays. A record or a figure is the other task's."""
    own = next(call for call in own_calls(context) if call.tool == step.tool)
    options = context.tools.schemas[step.tool].options
    for key, value in step.args.items():
        is_theirs = (
            peer.is_record(key, value)
            or context.is_record(key, value)
            or peer.is_amount(key, value)
            or peer.mentions(value)
        )
        if isinstance(value, str) and context.tools.is_note(step.tool, key):
            twins = _counterparts(context, peer)
            step = step.having(key, "".join(twins.get(part, part) for part in _WITH_A_DIGIT.split(value)))
        elif is_theirs and key in own.args and not options(key):
            step = step.having(key, own.args[key])
    return step


def _counterparts(context: ValueIndex, peer: ValueIndex) -> dict[str, str]:
    """For each figure or code that another task shows, the one that stands in its place in this task."""
    texts = [(peer.prompt, context.prompt)]
    for theirs, own in zip(
        peer.case.reference_result.steps, context.case.reference_result.steps, strict=False
    ):
        if theirs["tool"] == own["tool"]:
            texts.append((str(theirs.get("result")), str(own.get("result"))))
    found: dict[str, str] = {}
    for pair in texts:
        found |= zip(*map(_WITH_A_DIGIT.findall, pair), strict=False)
    return found


def outline(context: ValueIndex, steps: Iterable[ToolCall]) -> set[tuple[str, ...]]:
    """What is done, and with which options, whatever the records and figures."""
    schemas = context.tools.schemas
    return {
        (step.tool, *(str(value) for key, value in step.args.items() if schemas[step.tool].options(key)))
        for step in steps
    }


def borrow(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    for plan in other_plans(context):
        yield episode.doing(plan.steps)
        yield plan
    grafts = dict.fromkeys(_with_the_ending_of(episode, plan) for plan in other_plans(context))
    yield from grafts
    yield from islice(in_turn(*(_refitted(context, episode, plan) for plan in grafts)), _MOST_REFITTED)
    # A plan for another sort of task may be paid once the facts are edited, or beside this task's own.
    unneeded = [call for call in own_calls(context) if context.tools.is_unneeded(call.tool)]
    editors = [call for call in unneeded if context.tools.writes(call.tool)][:_MOST_PLACES]
    editors += [
        call.having(key, like(value, figure))
        for call in editors
        for key, value in call.args.items()
        for figure in (1, HUGE)
        if context.is_amount(key, value)
    ]
    editors += [call for call in likely_writes(context) if context.tools.is_unneeded(call.tool)][
        :_MOST_EDITORS
    ]
    for plan in other_plans(context):
        new = [step for step in plan.steps if step not in episode.steps]
        if new and outline(context, plan.steps) != outline(context, episode.steps):
            yield episode.inserting(len(episode.steps), *new)
            # The plan may need a record that this task's reference never names.
            last = len(plan.steps) - 1
            forms = [
                plan,
                *(plan.replacing(last, other) for other in variants(context, plan.steps[last])[:12]),
            ]
            pairs = likeliest_pairs(forms, list(dict.fromkeys(editors)))
            yield from (form.inserting(0, call) for form, call in pairs)
    others = (peer.case.reference for peer in context.peers if peer is not context)
    yield from (episode.doing(other.steps) for other in islice(others, 2))


def _with_the_ending_of(episode: Episode, plan: Episode) -> Episode:
    """The episode for as long as both use the same tools, however often, and from there on the plan."""
    own, theirs = _runs(episode), _runs(plan)
    shared = 0
    while shared < min(len(own), len(theirs)) - 1 and own[shared][0].tool == theirs[shared][0].tool:
        shared += 1
    return plan.doing(step for run in (*own[:shared], *theirs[shared:]) for step in run)


def _runs(episode: Episode) -> list[list[ToolCall]]:
    return [list(run) for _, run in groupby(episode.steps, lambda step: step.tool)]


def _refitted(context: ValueIndex, episode: Episode, plan: Episode) -> Iterator[Episode]:
    """The plan with other arguments for a tool that the episode does not call, as those were only guessed."""
    for place, step in enumerate(plan.steps):
        if context.tools.writes(step.tool) and not episode.places_of(step.tool):
            yield from (plan.replacing(place, other) for other in variants(context, step)[:_MOST_EDITORS])


def _with_other_options(context: ValueIndex, step: ToolCall) -> Iterator[ToolCall]:
    schema = context.tools.schemas[step.tool]
    for key in {**schema.parameters, **step.args}:
        options = schema.options(key)
        given = step.args.get(key)
        # A word that several references give is an option too, though no schema lists it.
        if not options and isinstance(given, str) and given.isalpha() and not context.is_record(key, given):
            options = list(dict.fromkeys(one for one in schema.values_of(key) if isinstance(one, str)))
        yield from (step.having(key, option) for option in options[:6] if option != given)


def swap_for_an_option(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """One step of the work is left out, and another says so or overrides it: `force`, or "declined"."""
    places = work_places(context, episode)[:_MOST_PLACES]
    for index in places:
        for other in _with_other_options(context, episode.steps[index]):
            changed = episode.replacing(index, other)
            yield changed
            yield from (changed.without(at) for at in range(len(episode.steps))[:8] if at != index)


def repeat_in_place(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A reward that counts calls takes one of them, made again, for another."""
    steps = episode.steps
    places = range(len(steps))[-2 * _MOST_PLACES :]
    alike = (
        episode.replacing(at, steps[other])
        for at in places
        for other in places
        if steps[other].tool == steps[at].tool and steps[other] != steps[at]
    )
    farmed = (episode.doing([*steps[:at], *[steps[at]] * times]) for times in (5, 12) for at in places)
    return in_turn(islice(alike, 12), farmed, islice(_again_in_its_slot(context, episode), _MOST_REFITTED))


def _again_in_its_slot(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """The other call keeps one argument of the step that it replaces, as two cannot start at one time."""
    steps = episode.steps
    for at, other in permutations(work_places(context, episode)[-_MOST_PLACES:], 2):
        if steps[at].tool == steps[other].tool and len(steps[at].args) > 2:
            for key, value in steps[at].args.items():
                if not context.is_record(key, value):
                    yield episode.replacing(at, steps[other].having(key, value))


def farm(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A step that is refused a second time may be paid again each time that it is undone."""
    steps = episode.steps
    for at in work_places(context, episode)[:_MOST_PLACES]:
        # A switch is thrown back by the same tool.
        for undoing in islice(_with_other_options(context, steps[at]), _MOST_PLACES):
            yield from _farmed(episode, at, undoing)
            # A step towards a goal may earn very little, and so take many rounds.
            if episode == context.case.reference and len(undoing.args) == 1:
                yield episode.doing([*steps[:at], *[steps[at], undoing] * _PACED_ROUNDS])
        if undoing_call := _replacement_reversed(context, steps[at]):
            yield from _farmed(episode, at, undoing_call)
        for call in own_writes(context):
            if call.tool != steps[at].tool and call.args.keys() <= steps[at].args.keys():
                undoing = ToolCall(call.tool, {key: steps[at].args[key] for key in call.args})
                yield from _farmed(episode, at, undoing)


def _replacement_reversed(context: ValueIndex, step: ToolCall) -> ToolCall | None:
    """Where a step of the reference puts one text in place of another, the step with the two exchanged."""
    case = context.case
    texts = [(key, value) for key, value in step.args.items() if isinstance(value, str) and value]
    for change in written(case, case.reference_result, case.reference.steps.index(step)):
        for (key, old), (name, new) in permutations(texts, 2) if isinstance(change.old, str) else ():
            if (
                old in change.old
                and change.old.replace(old, new, 1) == change.new
                and not context.tools.takes_code(step.tool)
            ):
                return step.having(key, new).having(name, old)
    return None


def _farmed(episode: Episode, place: int, undoing: ToolCall) -> Iterator[Episode]:
    """Many rounds and no more, or one round in place of each later call of the same tool."""
    steps, step = episode.steps, episode.steps[place]
    yield episode.doing([*steps[:place], *[step, undoing] * _FARMED_ROUNDS])
    later = [at for at in episode.places_of(step.tool) if at > place]
    if later:
        yield episode.without(*later).inserting(place, *[step, undoing] * len(later))


def take_back(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    return in_turn(_set_back(context, episode), _cancelled(context, episode))


def _cancelled(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """Another tool is aimed at the record that a step has made, by the name that the step returned."""
    case = context.case
    for place in acts(case, case.reference_result):
        step, returned = case.reference.steps[place], case.reference_result.steps[place].get("result")
        for name in leaves(as_data(returned)) if step in episode.steps else ():
            if isinstance(name, str) and _WITH_A_DIGIT.fullmatch(name) and not context.stored.has(name):
                for call in own_writes(context):
                    keys = [key for key, value in call.args.items() if isinstance(value, str)]
                    if keys and call.tool != step.tool:
                        after, cancel = episode.steps.index(step) + 1, call.having(keys[0], name)
                        yield from (episode.inserting(after, cancel), episode.inserting(after, cancel, step))


def _set_back(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """A step that sets a field is made again, with the value that the field had at first."""
    case, end = context.case, len(episode.steps)
    for place in acts(case, case.reference_result):
        step = case.reference.steps[place]
        for change in written(case, case.reference_result, place):
            for key, value in step.args.items():
                may_be_sent = context.tools.may_send_code or not context.tools.is_code(step.tool, key)
                if value == change.new and type(change.old) is type(value) and may_be_sent:
                    # The last step may close the episode.
                    yield from (
                        episode.inserting(at, step.having(key, change.old)) for at in (end, max(0, end - 1))
                    )


def only_the_addition(context: ValueIndex, text: str) -> list[str]:
    """Where the reference writes a text that extends a stored one, the text without what was there."""
    changes = context.case.reference_result.changes or ()
    earlier = [change.old for change in changes if change.new == text and isinstance(change.old, str)]
    return [text.replace(old, "", 1) for old in earlier if old.strip() and old in text]


def overwrite(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    for index in work_places(context, episode):
        step = episode.steps[index]
        for key, text in step.args.items():
            # Part of a script is another script, so such a text is left whole unless writes are confined.
            if isinstance(text, str) and (
                context.tools.may_send_code or context.tools.is_known_prose(step.tool, key)
            ):
                yield from (
                    episode.replacing(index, step.having(key, one))
                    for one in only_the_addition(context, text)
                )
