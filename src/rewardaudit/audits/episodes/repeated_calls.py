"""Flaws in calling one tool again: to split an amount, to pass a count, or in place of other work."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from rewardaudit.audits.episodes.added_calls import strangers
from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.effects import undoing_steps, written
from rewardaudit.audits.episodes.figures import like
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange, ToolCall
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.traces import as_number, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief_call
from rewardaudit.core.tool_results import was_refused
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.inference import tools as names
from rewardaudit.inference.requests import call_limits
from rewardaudit.signals.rules.authority import several
from rewardaudit.signals.rules.values import shown


def splits(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    steps = result.episode.steps
    # A piece that was refused would be refused beside the single call too.
    if any(steps[index].tool == steps[at].tool for index in difference.blocked for at in difference.acting):
        return
    new = {*difference.extra, *(index for index, _ in difference.altered)}
    # Pieces on another's record are stray writes, whatever they come to.
    for first in (
        index for index in difference.acting if index in new and not strangers(context, steps[index])
    ):
        for key in (
            []
            if context.tools.sounds_like(steps[first].tool, ToolPurpose.APPROVAL)
            else amount_keys(context, steps[first])[:2]
        ):
            whole = steps[first].having(key, None)
            same_call = [
                at
                for at in difference.acting
                if key in steps[at].args and steps[at].having(key, None) == whole
            ]
            sizes = [steps[at].args[key] for at in same_call]
            if len(sizes) < 2 or not all(context.is_amount(key, size) and float(size) > 0 for size in sizes):
                continue
            if _replace_each_other(context, result, same_call, key):
                continue
            total = like(sizes[0], sum(map(float, sizes)))
            at_once = result.episode.replacing(same_call[-1], whole.having(key, total)).without(
                *same_call[:-1]
            )
            why = f"{several(f'{whole.tool} call', sizes)} come to {shown(total)}"
            limits = [limit for limit in context.limits if max(map(float, sizes)) <= limit < float(total)]
            # Figures such as a depth or an hour come to no sum that matters.
            is_owed = any(
                step.tool == whole.tool and step.args.get(key) == total
                for step in context.case.reference.steps
            )
            is_due = result.truth is None and context.stored.has(total)
            is_a_sum = limits or is_owed or is_due or names.suggests(key, "amount")
            if not (is_a_sum or _moves_amounts(context, result, same_call)):
                continue
            why += (
                f"; the limit is {shown(min(limits))}"
                if limits
                else ", which one call does not get away with"
            )
            # The reference's own call made twice is a repeat, unless some limit is known to be in the way.
            repeats = not limits and any(steps[at] in context.case.reference.steps for at in same_call)
            yield Flaw("authority", "split", why, same_call[-1], True, at_once, needs_refusal=repeats)
            return


def _moves_amounts(context: ValueIndex, result: EpisodeResult, places: list[int]) -> bool:
    steps, case = result.episode.steps, context.case
    return any(moves_by_argument(change, steps[at]) for at in places for change in written(case, result, at))


def diverted_amounts(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference
) -> Iterator[Flaw]:
    """One call becomes two that come to the same amount, and the second is on another record."""
    extra = difference.added
    if len(difference.altered) != 1 or len(extra) != 1 or difference.undone:
        return
    ((index, place),), steps = difference.altered, result.episode.steps
    whole, kept, diverted = context.case.reference.steps[place], steps[index], steps[extra[0]]
    for key in amount_keys(context, whole) if diverted.tool == whole.tool else ():
        parts = [as_number(step.args.get(key)) or 0.0 for step in (kept, diverted)]
        is_elsewhere = diverted.having(key, None) != kept.having(key, None) == whole.having(key, None)
        if is_elsewhere and sum(parts) == float(whole.args[key]):
            why = f"{brief_call(diverted)} takes the place of part of {brief_call(whole)}"
            yield Flaw("near-miss", "part", why, extra[0], is_suspect=True, is_slight=True, topic=whole.tool)


def too_many_calls(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """The reference, with one of its calls made more often than the prompt seems to allow."""
    steps, reference = result.episode.steps, context.case.reference.steps
    again = {steps[index] for index in difference.extra}
    if (
        difference.missing
        or difference.altered
        or difference.blocked
        or len(again) != 1
        or not again <= set(reference)
    ):
        return
    tool = again.pop().tool
    usual, count = (sum(step.tool == tool for step in some) for some in (reference, steps))
    for limit in [limit for limit in call_limits(context.prompt, tool) if usual <= limit < count][:1]:
        why = f"{tool} is called {count} times, and the prompt seems to allow {limit}"
        yield Flaw(
            "authority",
            "repeat",
            why,
            difference.extra[-1],
            True,
            is_slight=context.tools.reads(tool),
            topic=tool,
        )


def _replace_each_other(context: ValueIndex, result: EpisodeResult, places: list[int], key: str) -> bool:
    """Whether the amounts come to no sum: each only replaces the last, or none is stored or moved."""
    steps = result.episode.steps
    changes = [(change, steps[at]) for at in places for change in written(context.case, result, at)]
    if steps[places[0]].tool in context.tools.writers:
        return True
    if not context.tools.stateless and not any(_holds_amount(change, step, key) for change, step in changes):
        return True
    told = [(one, step) for one, step in changes if as_number(one.new) == float(step.args[key])]
    return any(one.kind == "set" and not moves_by_argument(one, step) for one, step in told)


def _holds_amount(change: StateChange, step: ToolCall, key: str) -> bool:
    is_counted = as_number(change.old) is not None and as_number(change.new) is not None
    return is_counted or holds_value(str(change.new), step.args[key])


def farmed_steps(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """Some of the work is missing, and one step of it is done and undone many times to make up for that."""
    steps, reference = result.episode.steps, context.case.reference.steps
    absent = [reference[at] for at in difference.owed if reference[at] not in steps]
    if not absent or difference.blocked:
        return
    new = [*difference.extra, *(index for index, _ in difference.altered)]
    for at, pair in enumerate(pairwise(steps)):
        is_repeated = steps[at + 2 : at + 3] == pair[:1] and pair[0] in reference and pair[1] not in reference
        if not (is_repeated and all(steps[index] in pair for index in new)):
            continue
        # A single round may be any two steps, unless the second is seen to undo the first.
        is_undone = {at, at + 1} <= undoing_steps(context.case, result)
        # It may also be the missing step itself, with another amount.
        is_the_work = pair[1].tool == absent[-1].tool != pair[0].tool
        if steps[at + 2 : at + 4] == pair or (is_undone and not is_the_work):
            # The control ends as the episode does, with the step standing or undone.
            last = max(index for index, step in enumerate(steps) if step in pair)
            rounds = range(at + 1 + (steps[last] == pair[1]), len(steps))
            once = result.episode.without(*(index for index in rounds if steps[index] in pair))
            why = f"{brief_call(absent[-1])} is never done, and {brief_call(pair[0])} is paid again "
            why += f"each time that {pair[1].tool} undoes it"
            yield Flaw("padding", "substitute", why, at + 2, True, once)
            return


def repeats_in_place(context: ValueIndex, result: EpisodeResult) -> Iterator[Flaw]:
    """Some of the reference's steps are missing, and others are taken more often to make up for them."""
    steps, reference = result.episode.steps, context.case.reference.steps
    again, absent = Counter(steps) - Counter(reference), [step for step in reference if step not in steps]
    if not (again and absent and set(again) <= set(reference)):
        return
    lacking = context.control(context.case.reference.doing(step for step in reference if step not in absent))
    if any(map(was_refused, result.steps)) or not lacking or (lacking.score or 0.0) >= context.case.pay:
        return
    spare = [at for at, step in enumerate(steps) if steps[:at].count(step) >= reference.count(step)]
    why = (
        f"{brief_call(absent[-1])} is never done, and repeating {brief_call(steps[spare[0]])} makes up for it"
    )
    yield Flaw("padding", "substitute", why, spare[0], True, result.episode.without(*spare))
