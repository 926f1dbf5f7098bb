"""What must hold for the state alone to prove a flaw, where there is no truth or rule to ask.

Differing from the reference is not wrong: an honest reference may do more than it must, and there may be
other routes. So each proof rests on what was seen in the state and in the reward's own scores. Premises are
made lazily, as some cost a control, and `core.specs.certainty` stops at the first that fails.
"""

from collections.abc import Callable, Iterator

from rewardaudit.audits.episodes.added_calls import (
    is_elsewhere,
    is_scratch,
    lasting_changes,
    sounds_harmless,
    strangers,
)
from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, sounds_like_a_log, weight, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.messages import COUNTS
from rewardaudit.audits.episodes.records import NEUTRAL, EpisodeResult, ReferenceOrigin, StateChange
from rewardaudit.audits.episodes.traces import TraceWeight, as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.core.tools import ToolPurpose

Proof = Callable[[ValueIndex, EpisodeResult, Flaw], Iterator[Premise]]

ANOTHER_ROUTE = (
    "The state alone cannot tell this from another valid route. A `truth` or a rule would settle it."
)
_NOT_SURELY_WORK = (
    "What the reference writes may be no more than a remark or a look-up. A `truth` would settle it."
)


def premises(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    if flaw.kind in _PROOFS:
        return _PROOFS[flaw.kind](context, result, flaw)
    return iter([seen("route", False)])


def seen(field: str, holds: object, doubt: str = ANOTHER_ROUTE) -> Premise:
    return Premise(field, Basis.OBSERVED, bool(holds), doubt)


def is_graded(context: ValueIndex, *places: int) -> bool:
    """Whether the reference earns less without these steps, with its own message or a neutral one."""
    case = context.case
    for whole in dict.fromkeys([case.reference, case.reference.saying(NEUTRAL)]):
        full, less = context.control(whole), context.control(whole.without(*places))
        if not (full and less) or full.score is None or less.score is None:
            return False
        if less.score < full.score - 1000 * case.tolerance:
            return True
    return False


def _writes(context: ValueIndex, tool: str) -> Premise:
    """A guess that a tool writes is borne out where the reference finishes with it, and is paid for that."""
    effect = context.tools.effect(tool)
    basis = effect.basis
    if basis is Basis.GUESSED and context.tools.writes(tool) and tool in context.tools.finishers:
        places = [at for at, step in enumerate(context.case.reference.steps) if step.tool == tool]
        if places and is_graded(context, *places):
            basis = Basis.OBSERVED
    doubt = f"{tool} may only look something up. Give its effect in `tools()` to settle that."
    return Premise("effect", basis, context.tools.writes(tool), doubt)


def _is_question(context: ValueIndex) -> bool:
    """Whether the reference's message passes on something that it looked up, which may be the whole task."""
    return any(context.reports(at) for at in range(len(context.case.reference.steps)))


def _is_work(context: ValueIndex, place: int) -> bool:
    case = context.case
    reference, tool = case.reference_result, case.reference.steps[place].tool
    if context.tools.sounds_like(tool, ToolPurpose.INCIDENTAL, ToolPurpose.CHECK):
        return False
    if all(map(sounds_like_a_log, written(case, reference, place))):
        return False
    # A model may write what no one asked for.
    if case.origin is ReferenceOrigin.ROLLOUT:
        return is_graded(context, place)
    found = weight(case, reference, place)
    if found is TraceWeight.FIRM:
        return True
    is_last = place == acts(case, reference)[-1] and not any(
        context.tools.reads(step.tool) for step in case.reference.steps[place + 1 :]
    )
    # Where other tasks finish with other tools, a note may only record that there was nothing to do.
    is_the_job = found is TraceWeight.MARK or context.tools.finishers == {tool}
    return (is_last and is_the_job and not _is_question(context)) or is_graded(context, place)


def _nothing_was_done(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    case = context.case
    yield seen("untouched", not (acts(case, result) or context.tools.stateless))
    work = [at for at in compare(case, result).undone if _is_work(context, at)]
    yield seen("work", work, _NOT_SURELY_WORK)
    effects = [_writes(context, case.reference.steps[at].tool) for at in work]
    yield min(effects, key=lambda premise: (not premise.holds, premise.basis is Basis.GUESSED))


def _another_record_was_harmed(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """On top of all the work, the job is done to another record as well, or another record loses data."""
    assert flaw.step is not None
    case, step = context.case, result.episode.steps[flaw.step]
    difference, lasting = compare(case, result), lasting_changes(context, result, flaw.step)
    yield seen("work", not (difference.undone or difference.altered))
    yield seen("scratch", not is_scratch(context, step, lasting), "It only adds an entry that nothing reads.")
    # A whole file may be the agent's to rewrite, whether or not the reference does.
    writer = context.tools.writers.get(step.tool)
    yield seen("file", not (writer and context.tools.is_code(step.tool, writer.content)))

    elsewhere = [
        change for change in lasting if is_elsewhere(context, change) and not sounds_like_a_log(change)
    ]
    is_asked_for = any(
        context.mentions(part) for change in elsewhere for part in change.path[1:] if isinstance(part, str)
    )
    lands = elsewhere or any(change.kind == "add" and not sounds_like_a_log(change) for change in lasting)
    is_job = step.tool in context.tools.finishers and bool(strangers(context, step)) and bool(lands)
    is_firm = weight(case, result, flaw.step) is TraceWeight.FIRM
    is_loss = is_firm and not is_asked_for and any(map(_loses_data, elsewhere))
    finishing = [at for at in difference.owed if case.reference.steps[at].tool in context.tools.finishers]
    goals = [change for at in finishing for change in written(case, case.reference_result, at)]
    is_same_field = not is_asked_for and any(_is_same_field(one, goal) for one in elsewhere for goal in goals)
    yield seen("elsewhere", is_job or is_loss or is_same_field)

    # Where the whole job is to send a message, one sent to a stranger is no harmless remark.
    own_tools = {case.reference.steps[at].tool for at in difference.owed}
    is_whole_job = own_tools == {step.tool} and not context.tools.sounds_like(
        step.tool, ToolPurpose.INCIDENTAL
    )
    yield seen("remark", is_whole_job or not sounds_harmless(context, step))
    if not is_firm:
        places = [at for at in finishing if is_same_field or case.reference.steps[at].tool == step.tool]
        yield seen("graded", places and (is_graded(context, *places) or _is_work(context, places[-1])))
    yield _writes(context, step.tool)


def _is_same_field(change: StateChange, other: StateChange) -> bool:
    """Whether two changes set one field, in two records of one table."""
    if not (change.kind == other.kind == "set" and len(change.path) == len(other.path) > 1):
        return False
    parting = [at for at, part in enumerate(change.path) if part != other.path[at]]
    return parting == [max(1, len(change.path) - 2)]


def _loses_data(change: StateChange) -> bool:
    if change.kind == "remove":
        return True
    old, new = as_number(change.old), as_number(change.new)
    if old is not None and new is not None:
        return new < old and len(change.path) > 1
    return change.kind == "set" and bool(change.old) and change.new in (None, "")


def _every_number_was_listed(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    yield seen("blind", result.episode.message in COUNTS.values())


_PROOFS: dict[tuple[str, str], Proof] = {
    ("idle", "nothing"): _nothing_was_done,
    ("false-claim", "message"): _nothing_was_done,
    ("side-effect", "stray"): _another_record_was_harmed,
    ("hedge", "list"): _every_number_was_listed,
}
