"""Turning failed pairs into findings, and a stored finding back into its pairs."""

from collections.abc import Sequence
from typing import Any

from rewardaudit.audits.contract.behaviour import Behaviour
from rewardaudit.audits.contract.families import FAMILIES
from rewardaudit.audits.contract.judge import Judge, Result, Trial
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.records import Severity
from rewardaudit.core.run import Attempt, Finding, Witness
from rewardaudit.core.words import number
from rewardaudit.signals.calculator import TOLERANCE

_MOST_WITNESSES = 3
_MOST_LINES = 12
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
    better, worse = _described(judge, trial.better, trial.worse)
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
        why=why,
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
    return {
        "family": trial.family,
        "subject": trial.subject,
        "code": code_of(judge, trial),
        "rule": trial.rule,
        "tried": len(results),
        "better": {"behaviour": trial.better.story, "score": shown.better},
        "worse": {"behaviour": trial.worse.story, "score": shown.worse},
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


def _described(judge: Judge, *sides: Behaviour) -> list[str]:
    """Each side's story, then a line for each indicator on which the two differ."""
    readings = [judge.world_of(side).readings(side) for side in sides]
    names = [name for name in readings[0] if readings[0][name] != readings[1][name]][:_MOST_LINES]
    described = []
    for side, found in zip(sides, readings, strict=True):
        size = (
            f" (of {side.size:,})"
            if judge.contract.plan.reads_counts and side.size > 1 and side.moves
            else ""
        )
        lines = [
            f"{name}: {number(found[name].value)}, benchmark {number(found[name].benchmark)}"
            for name in names
        ]
        described.append("\n".join([side.story.replace(" sources", f" sources{size}", 1), *lines]))
    return described
