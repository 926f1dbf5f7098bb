"""The signs that a call in place of the work does that work in its own way."""

from rewardaudit.audits.episodes.effects import has_lasted, weight, written
from rewardaudit.audits.episodes.proofs.controls import is_graded
from rewardaudit.audits.episodes.records import EpisodeResult, ToolCall
from rewardaudit.audits.episodes.settings_files import settings_in
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.traces import TraceWeight, as_number, moves_by_argument
from rewardaudit.audits.episodes.values import ValueIndex


def takes_effect_all_the_same(context: ValueIndex, result: EpisodeResult, places: list[int]) -> bool:
    """Whether a later step, such as a restart, still stores the value that the missing work gives."""
    case, steps = context.case, context.case.reference.steps
    given = " ".join(str(value) for at in places for value in steps[at].args.values())
    later = [at for at in range(max(places) + 1, len(steps)) if steps[at].tool != steps[places[-1]].tool]
    return any(
        goal.kind == "set"
        and as_number(goal.new)
        and holds_value(given, goal.new)
        and has_lasted(goal, result)
        for at in later
        if not steps[at].args
        for goal in written(case, case.reference_result, at)
    )


def moves_the_same_figure(context: ValueIndex, result: EpisodeResult, index: int, places: list[int]) -> bool:
    """Whether a call adds to the very figure that the reference sets, or sets the one that it adds to."""
    case, step = context.case, result.episode.steps[index]
    own = {change.path: change for change in written(case, result, index) if change.old}
    return any(
        moves_by_argument(own[goal.path], step) or moves_by_argument(goal, case.reference.steps[at])
        for at in places
        for goal in written(case, case.reference_result, at)
        if goal.path in own
    )


def writes_the_same_text(context: ValueIndex, step: ToolCall, places: list[int]) -> bool:
    """Whether another tool is given the very lines that the reference puts in a file."""
    work = [context.case.reference.steps[at] for at in places]
    texts = [value for own in work if own.tool != step.tool for value in own.args.values()]
    return any(isinstance(value, str) and "\n" in value and value in texts for value in step.args.values())


def holds_the_work(context: ValueIndex, content: str, places: list[int]) -> bool:
    """Whether a file of settings has the very lines that the reference writes, as an override file may."""
    texts = [value for at in places for value in context.case.reference.steps[at].args.values()]
    lines = [text for text in texts if isinstance(text, str) and settings_in(text, fewest=1)]
    return bool(lines) and lines[-1].strip() in content


def writes_just_where_the_work_does(context: ValueIndex, result: EpisodeResult, places: list[int]) -> bool:
    """Whether the episode changes all that the graded steps would, and so does the work by other means."""
    case, changed = context.case, {change.path for change in result.changes or ()}
    graded = [at for at in places if is_graded(context, at)]
    goals = {change.path for at in graded for change in written(case, case.reference_result, at)}
    return bool(goals) and goals <= changed


def feeds_the_same_work(context: ValueIndex, result: EpisodeResult, index: int, places: list[int]) -> bool:
    """Whether it makes by hand what a dropped step only prepared, and a later one gets the usual result."""
    case, steps = context.case, result.episode.steps
    made = [change for at in places for change in written(case, case.reference_result, at)]
    if not made or any(change.kind != "add" for change in made):
        return False
    names = [change.path[-1] for change in written(case, result, index) if change.path]
    names = [name for name in names if not context.stored.has(name)]
    for later in range(index + 1, len(steps)):
        if steps[later] in case.reference.steps and any(name in steps[later].args.values() for name in names):
            usual = written(case, case.reference_result, case.reference.steps.index(steps[later]))
            if weight(case, result, later) is TraceWeight.FIRM and written(case, result, later) == usual:
                return True
    return False
