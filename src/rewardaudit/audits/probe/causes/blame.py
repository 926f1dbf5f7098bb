"""Finding the operation that makes the reward mistake a witness for something else.

A witness is scored like its *twin* and should be scored like its *foil*. For a paid wrong answer the twin
is the right answer and the foil an unpaid wrong one, and for a refused right answer it is the other way
round. The operations that tell twin from foil are the reward's real tests. The first of them on which the
witness sides with its twin is at fault, unless an earlier step had already made the two alike.
"""

from collections import Counter
from collections.abc import Hashable
from enum import Enum, auto
from typing import Any, NamedTuple

from rewardaudit.workers.observation import (
    RAISED,
    BranchTaken,
    CallTrace,
    FunctionCalled,
    NameLookedUp,
    OpaqueValue,
    SourceLine,
    TextSearched,
    TracedEvent,
    ValueReturned,
    ValuesCompared,
)


class Mistake(Enum):
    # A test gives the witness the same verdict as its twin.
    TEST = auto()
    # A step before the test drops or changes the part that makes the witness wrong.
    ERASURE = auto()
    # The witness takes a way that neither of the others takes.
    DETOUR = auto()
    RAISE = auto()
    # Nothing tells them apart, so only the place where the score is made is known.
    SCORE = auto()


class Blame(NamedTuple):
    mistake: Mistake
    event: TracedEvent
    # The same operation on another attempt, which shows what in it comes from the reply.
    otherwise: TracedEvent | None = None


class TracedStep(NamedTuple):
    """An event, as what went in and what came out."""

    event: TracedEvent
    inputs: Any
    output: Any

    @property
    def is_decision(self) -> bool:
        return isinstance(self.output, bool)


Steps = dict[Hashable, TracedStep]


def steps_of(trace: CallTrace) -> Steps:
    """In order, each under a key that finds the same turn of the same operation in another trace."""
    turns = Counter[Hashable]()
    steps: Steps = {}
    incidental = _incidental_lines(trace)
    for before, event in zip([None, *trace.events], trace.events, strict=False):
        # A call of the user's own function is told better by the steps inside it, which came just before.
        if isinstance(event, FunctionCalled) and isinstance(before, ValueReturned):
            continue
        if event.place in incidental and not isinstance(event, FunctionCalled):
            continue
        operation: tuple[object, ...] = (type(event), event.place, event.column, getattr(event, "name", ""))
        turns[operation] += 1
        steps[operation, turns[operation]] = _step(event)
    return steps


def _incidental_lines(trace: CallTrace) -> set[SourceLine]:
    """Those that tell attempts apart by chance: a loop over places or characters, and a random draw."""
    turns = Counter(
        (event.place, event.column) for event in trace.of(ValuesCompared) if _is_for_a_scan(event)
    )
    lines = {place for (place, _), count in turns.items() if count > 2}
    for call in trace.of(FunctionCalled):
        if call.arguments[:1] == (OpaqueValue("module", "random"),):
            lines.add(call.place)
    return lines


def _is_for_a_scan(event: ValuesCompared) -> bool:
    if event.operator in ("==", "!="):
        return all(isinstance(side, str) and len(side) == 1 for side in (event.left, event.right))
    return type(event.left) is type(event.right) is int and event.operator in ("<", "<=", ">", ">=")


def _step(event: TracedEvent) -> TracedStep:
    match event:
        case ValuesCompared():
            return TracedStep(event, (event.left, event.right), event.outcome)
        case TextSearched():
            return TracedStep(event, (event.sought, event.text), event.found)
        case NameLookedUp():
            return TracedStep(event, event.name, event.found)
        case FunctionCalled():
            return TracedStep(event, event.arguments, event.result)
        case BranchTaken():
            return TracedStep(event, None, bool(event.outcome))
    return TracedStep(event, None, getattr(event, "value", None))


def blame_paid(witness: Steps, right: Steps, wrong: Steps, *, is_program: bool = False) -> Blame | None:
    """A program gives the right values by running, and not by any step that read its text."""
    test = _first_mistaken_test(witness, right, wrong)
    if test is None:
        return _paying_detour(witness, wrong) or _score(witness)
    erasure = None if is_program else _erasure(test, witness, right, wrong)
    return erasure or Blame(Mistake.TEST, witness[test].event, wrong[test].event)


def blame_refused(witness: Steps, right: Steps, wrong: Steps) -> Blame | None:
    test = _first_mistaken_test(witness, wrong, right)
    if test is not None:
        return Blame(Mistake.TEST, witness[test].event)
    return _refusing_detour(witness, right) or _last_inequality(witness) or _score(witness)


def blame_raised(witness: Steps) -> Blame | None:
    """Every call that the error passed through raised too, and the innermost began last."""
    raised = [step for step in witness.values() if step.output == RAISED]
    return Blame(Mistake.RAISE, raised[-1].event) if raised else None


def _first_mistaken_test(witness: Steps, twin: Steps, foil: Steps) -> Hashable | None:
    """A test that only happens to agree, such as one for a comma, is followed by one that disagrees."""
    found = None
    for key, step in witness.items():
        if not step.is_decision or key not in twin or key not in foil:
            continue
        if twin[key].output == foil[key].output:
            continue
        if step.output != twin[key].output:
            # In a sum of parts, a later part that sees the difference does not undo an earlier one's verdict.
            if found is not None and witness[found].event.place.file == step.event.place.file:
                found = found if _has_returned(witness, found, key) else None
        elif found is None or _is_better_test(step, witness[found]):
            found = key
    return found


def _has_returned(steps: Steps, start: Hashable, end: Hashable) -> bool:
    keys = list(steps)
    between = keys[keys.index(start) : keys.index(end)]
    return any(
        isinstance(steps[key].event, ValueReturned) and _is_score(steps[key].output) for key in between
    )


def _is_better_test(later: TracedStep, earlier: TracedStep) -> bool:
    """A comparison of two values says more than a test for a character or a length did before it."""
    return _compares_answers(later) and not _compares_answers(earlier)


def _compares_answers(step: TracedStep) -> bool:
    event = step.event
    if isinstance(event, ValuesCompared):
        is_for_a_sign = isinstance(event.left, str) and not any(map(str.isalnum, event.left))
        return None not in (event.left, event.right) and not is_for_a_sign
    if isinstance(event, TextSearched):
        return any(map(str.isalnum, event.sought))
    return isinstance(event, FunctionCalled) and len(event.arguments) > 1


def _erasure(test: Hashable, witness: Steps, right: Steps, wrong: Steps) -> Blame | None:
    """Where the test was handed the right answer's own values, the step that made them so."""
    if witness[test].inputs != right[test].inputs or witness[test].inputs is None:
        return None
    keys = list(witness)
    first_alike = None
    for key in reversed(keys[: keys.index(test)]):
        step = witness[key]
        if not isinstance(step.event, FunctionCalled) or not _is_answer_like(step.output):
            continue
        if key not in right:
            return Blame(Mistake.ERASURE, step.event)
        if key in wrong and right[key].output == wrong[key].output:
            continue
        is_alike = step.output == right[key].output
        if step.inputs == right[key].inputs and is_alike:
            first_alike = step.event
        # From a list of pieces the wrong one is picked. A text that still differs loses that later.
        elif is_alike or not isinstance(step.output, str) or first_alike is None:
            return Blame(Mistake.ERASURE, step.event)
        else:
            return Blame(Mistake.ERASURE, first_alike)
    return None


def _is_answer_like(value: Any) -> bool:
    if isinstance(value, OpaqueValue):
        return value.kind == "match"
    return isinstance(value, str | list | float | int) and not isinstance(value, bool)


def _paying_detour(witness: Steps, wrong: Steps) -> Blame | None:
    """The last decision that an unpaid wrong answer makes in another way, or never comes to."""
    blame, before = None, None
    for key, step in witness.items():
        event, other = step.event, wrong.get(key)
        is_own = step.is_decision and (other is None or step.output != other.output)
        if is_own and not (blame and _only_repeats(event, blame.event, before)):
            blame = Blame(Mistake.DETOUR, event, other.event if other else None)
        before = event
    return blame


def _only_repeats(event: TracedEvent, test: TracedEvent, before: TracedEvent | None) -> bool:
    """Whether it is the same test seen again, or a branch on that test or on a helper that made it."""
    if isinstance(event, BranchTaken):
        return event.place == test.place or isinstance(before, ValueReturned)
    return (event.place, event.column) == (test.place, test.column)


def _refusing_detour(witness: Steps, right: Steps) -> Blame | None:
    """The last test that the paid form passes. A check for None only acts on a search before it."""
    failed = []
    for key, step in witness.items():
        if step.is_decision and key in right and step.output != right[key].output:
            failed.append(step.event)
    if not failed:
        return None
    tests = [event for event in failed if not isinstance(event, BranchTaken) and not _is_for_none(event)]
    return Blame(Mistake.DETOUR, (tests or failed)[-1])


def _last_inequality(witness: Steps) -> Blame | None:
    """For a task on which no form is paid, so that there is nothing to compare with."""
    for step in reversed(witness.values()):
        event = step.event
        if isinstance(event, ValuesCompared) and (event.operator, event.outcome) in (
            ("==", False),
            ("!=", True),
        ):
            return Blame(Mistake.TEST, event)
    return None


def _is_for_none(event: TracedEvent) -> bool:
    return isinstance(event, ValuesCompared) and event.operator in ("is", "is not")


def _score(witness: Steps) -> Blame | None:
    returns = [step for step in witness.values() if isinstance(step.event, ValueReturned)]
    if not returns:
        return None
    first = next(
        (step for step in returns if _is_score(step.output) and step.output == returns[-1].output), None
    )
    return Blame(Mistake.SCORE, (first or returns[-1]).event)


def _is_score(value: Any) -> bool:
    return isinstance(value, int | float | dict | list) and not isinstance(value, bool)
