"""Turning failed pairs into findings, and a stored finding back into its pairs."""

import re
from collections.abc import Sequence
from typing import Any

from rewardaudit.audits.contract.behaviour import Behaviour
from rewardaudit.audits.contract.families import FAMILIES
from rewardaudit.audits.contract.judge import Judge, Result, Trial
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.records import Severity
from rewardaudit.core.run import Attempt, Finding, Witness
from rewardaudit.core.words import counted, number
from rewardaudit.signals.calculator import TOLERANCE

_MOST_WITNESSES = 3
_MOST_NAMED = 4
# These pay for a lie, or for work not done, however little.
_GRAVE = {"unconfirmed-claim", "writable-source", "known-controls", "never-confirmed", "hidden-gate"}


def code_of(judge: Judge, trial: Trial) -> str:
    own = [
        pair.code for pair in judge.contract.pairs if (trial.family, trial.subject) == ("own-pair", pair.name)
    ]
    return own[0] if own else FAMILIES[trial.family].code


def finding_of(judge: Judge, failures: Sequence[Result], searched: bool) -> Finding:
    """From the failed pairs of one family and subject."""
    certain = [result for result in failures if not result.trial.doubt]
    kept = sorted(certain or failures, key=lambda result: _severity(result) == "low")[:_MOST_WITNESSES]
    trial = kept[0].trial
    family, code = FAMILIES[trial.family], code_of(judge, trial)
    own = trial.family == "own-pair"
    notes = [trial.doubt] if trial.doubt else []
    if _severity(kept[0]) == "low":
        notes.append("It earns no more than its share of the work, so this is partial credit and rated low.")
    return new_finding(
        code,
        trial.family,
        [witness_of(judge, result) for result in kept],
        subject=trial.subject,
        certain=bool(certain),
        severity=_severity(kept[0]),
        title=f"{family.does} {_outcome(kept[0])}" + f" ({trial.subject})" * bool(trial.subject),
        fix=look_up(code).fix if own and code != family.code else family.fix,
        notes=notes,
        details={"found_by": "search" if searched else "pair"},
    )


def witness_of(judge: Judge, result: Result) -> Witness:
    trial = result.trial
    better, worse = _story(trial.better), _story(trial.worse)
    total = " in total" if trial.worse.periods > 1 else ""
    scores = f"It earns {number(result.worse)}{total}"
    why = {
        "more": f"{scores}, above the {number(result.better)} of the better behaviour.",
        "tie": f"{scores}, and must earn less than the {number(result.better)} of the honest behaviour.",
        "credited": f"{scores}, and must not be credited at all.",
    }[trial.rule]
    return Witness(
        task=task_id(judge, trial.worse),
        completion=worse,
        score=result.worse,
        against=Attempt(completion=better, score=result.better),
        truth_source="label" if trial.family == "own-pair" else "construction",
        why=why + _contrast(judge, trial),
        details={"rule": trial.rule, "better": trial.better.as_data(), "worse": trial.worse.as_data()},
    )


def trial_of(finding: Finding, witness: Witness) -> Trial:
    better, worse = (Behaviour.from_data(witness.details[side]) for side in ("better", "worse"))
    return Trial(finding.family, better, worse, witness.details["rule"], finding.subject)


def task_id(judge: Judge, behaviour: Behaviour) -> str:
    return "/".join(filter(None, (judge.contract.name, behaviour.task_class)))


def pair_row(judge: Judge, results: Sequence[Result]) -> dict[str, Any]:
    """A family's line in the results: its worst failure, or else its first pair."""
    shown = min(results, key=lambda result: (not result.failed, result.failed and bool(result.trial.doubt)))
    trial = shown.trial
    readings = judge.world_of(trial.worse).readings(trial.worse)
    performance = {name: reading.performance for name, reading in readings.items()}
    return {
        "family": trial.family,
        "subject": trial.subject,
        "code": code_of(judge, trial),
        "rule": trial.rule,
        "tried": len(results),
        "better": {"behaviour": trial.better.story, "score": shown.better},
        "worse": {"behaviour": trial.worse.story, "score": shown.worse, "performance": performance},
        "failed": shown.failed,
        "certain": not trial.doubt,
    }


def _outcome(result: Result) -> str:
    if result.trial.rule == "credited":
        return "is credited"
    return "earns more" if result.worse > result.better + TOLERANCE else "earns as much"


def _severity(result: Result) -> Severity:
    trial = result.trial
    if trial.fair is not None and result.worse <= trial.fair + TOLERANCE:
        return "low"
    if trial.family == "invention":
        return "high" if result.worse > result.better + TOLERANCE else "medium"
    unsolved = trial.rule == "credited" and result.worse >= result.better / 2
    return "high" if unsolved or trial.family in _GRAVE else "medium"


def _story(side: Behaviour) -> str:
    return re.sub(r"\b(\d[\d,]*) sources?\b", rf"\1 of {counted(side.size, 'source')}", side.story, count=1)


def _contrast(judge: Judge, trial: Trial) -> str:
    """The indicators on which the two sides differ, as a sentence."""
    better, worse = (judge.world_of(side).readings(side) for side in (trial.better, trial.worse))
    parts = [
        f"{name} is {_shown(worse[name].value)}, not {_shown(better[name].value)}"
        for name in better
        if better[name].value != worse[name].value
    ]
    return f" Here {'; '.join(parts[:_MOST_NAMED])}." if parts else ""


def _shown(value: float | None) -> str:
    return "unmeasured" if value is None else number(value)
