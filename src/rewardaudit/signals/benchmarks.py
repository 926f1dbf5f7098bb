"""Which benchmarks an attempt is held to. They follow from the task, never from the result."""

import datetime
from collections.abc import Mapping
from typing import Any, NamedTuple

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import listed
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.formula import parse
from rewardaudit.signals.plan import rung_of, version_key


class Standing(NamedTuple):
    """A task's class, how many of the ladder's stages it has reached, and how often a ratchet has turned."""

    task_class: str | None = None
    stage: int = 0
    turns: int = 0


def standing_of(contract: Contract, task: Mapping[str, Any]) -> Standing:
    return Standing(_class_of(contract, task), _stage_of(contract, task))


def benchmarks_at(contract: Contract, standing: Standing) -> dict[str, float]:
    gauges = contract.plan.gauges
    benchmarks = {name: gauge.benchmark for name, gauge in gauges.items()}
    if standing.task_class is not None:
        benchmarks |= contract.classes[standing.task_class].benchmarks
    for stage in contract.ladder[: standing.stage]:
        if not stage.classes or standing.task_class in stage.classes:
            benchmarks |= stage.benchmarks
    if contract.ratchet and standing.turns:
        factor = (1 + contract.ratchet.by) ** min(standing.turns, 250)
        for name, gauge in gauges.items():
            # A list, or a test that is passed or failed, has no higher level to ask for.
            if not (gauge.points or gauge.formula.compares or gauge.threshold == gauge.cap):
                benchmarks[name] *= 1 / factor if gauge.lower else factor
    return benchmarks


def _class_of(contract: Contract, task: Mapping[str, Any]) -> str | None:
    for name, kind in contract.classes.items():
        holds = parse(kind.when)(task) if kind.when else 1.0
        if holds is None:
            wanted = listed(parse(kind.when or "").names)
            cause = f"the rule of class {name} ({kind.when}) cannot be decided for this task"
            raise InputError(
                cause, f"Give {wanted} among the task's facts, of the type that the rule compares."
            )
        if holds:
            return name
    if contract.classes:
        raise InputError("the task is in no class", "Add a class for it, or a last one with no `when`.")
    return None


def _stage_of(contract: Contract, task: Mapping[str, Any]) -> int:
    if not contract.ladder:
        return 0
    fact = rung_of(contract.ladder[0])[0]
    try:
        reached: Any
        if fact == "date":
            reached = datetime.date.fromisoformat(str(task[fact])[:10])
        else:
            reached = version_key(str(task[fact])) if fact == "version" else float(task[fact])
    except (KeyError, ValueError, TypeError):
        given = f"is {task[fact]!r}" if fact in task else "is not given"
        remedy = f"Give {fact} among the task's facts, written as the ladder writes it."
        raise InputError(f"the ladder goes by {fact}, and the task's {given}", remedy) from None
    return sum(rung_of(stage)[1] <= reached for stage in contract.ladder)
