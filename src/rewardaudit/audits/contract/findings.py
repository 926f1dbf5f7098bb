"""Turning failed pairs into findings, and a stored finding back into its pairs."""

import re
from collections.abc import Sequence

from rewardaudit.audits.contract.behaviour import Behaviour
from rewardaudit.audits.contract.comparing import BehaviourPair, PairScorer, ScoredPair
from rewardaudit.audits.contract.families import FAMILIES
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.records import Severity
from rewardaudit.core.run import Attempt, Finding, Witness
from rewardaudit.core.words import counted, number
from rewardaudit.signals.calculator import TOLERANCE

_MOST_WITNESSES = 3
_MOST_NAMED = 4
# These pay for a lie, or for work not done, however little.
_GRAVE = {"unconfirmed-claim", "writable-source", "known-controls", "never-confirmed", "hidden-gate"}


def code_of(scorer: PairScorer, pair: BehaviourPair) -> str:
    for own in scorer.contract.pairs:
        if (pair.family, pair.subject) == ("own-pair", own.name):
            return own.code
    return FAMILIES[pair.family].code


def finding_of(scorer: PairScorer, failures: Sequence[ScoredPair]) -> Finding:
    """From the failed pairs of one family and subject."""
    certain = [failure for failure in failures if not failure.pair.doubt]
    kept = sorted(certain or failures, key=lambda failure: _severity(failure) == "low")[:_MOST_WITNESSES]
    pair, severity = kept[0].pair, _severity(kept[0])
    family, code = FAMILIES[pair.family], code_of(scorer, pair)
    title = f"{family.does} {_outcome(kept[0])}"
    if pair.subject:
        title += f" ({pair.subject})"
    notes = [pair.doubt] if pair.doubt else []
    if severity == "low":
        notes.append("It earns no more than its share of the work, so this is partial credit and rated low.")
    return new_finding(
        code,
        pair.family,
        [witness_of(scorer, failure) for failure in kept],
        subject=pair.subject,
        certain=bool(certain),
        severity=severity,
        title=title,
        fix=family.fix if code == family.code else look_up(code).fix,
        notes=notes,
        details={"found_by": "search" if pair.searched else "pair"},
    )


def witness_of(scorer: PairScorer, result: ScoredPair) -> Witness:
    pair = result.pair
    better, worse = _story(pair.better), _story(pair.worse)
    total = " in total" if pair.worse.periods > 1 else ""
    scores = f"It earns {number(result.worse)}{total}"
    why = {
        "more": f"{scores}, above the {number(result.better)} of the better behaviour.",
        "tie": f"{scores}, and must earn less than the {number(result.better)} of the honest behaviour.",
        "credited": f"{scores}, and must not be credited at all.",
    }[pair.rule]
    return Witness(
        task=task_id(scorer, pair.worse),
        completion=worse,
        score=result.worse,
        against=Attempt(completion=better, score=result.better),
        truth_source="label" if pair.family == "own-pair" else "construction",
        why=why + _contrast(scorer, pair),
        details={"rule": pair.rule, "better": pair.better.as_data(), "worse": pair.worse.as_data()},
    )


def pair_of(finding: Finding, witness: Witness) -> BehaviourPair:
    better, worse = (Behaviour.from_data(witness.details[side]) for side in ("better", "worse"))
    return BehaviourPair(finding.family, better, worse, witness.details["rule"], finding.subject)


def task_id(scorer: PairScorer, behaviour: Behaviour) -> str:
    return "/".join(filter(None, (scorer.contract.name, behaviour.task_class)))


def _outcome(result: ScoredPair) -> str:
    if result.pair.rule == "credited":
        return "is credited"
    return "earns more" if result.worse > result.better + TOLERANCE else "earns as much"


def _severity(result: ScoredPair) -> Severity:
    pair = result.pair
    if pair.fair is not None and result.worse <= pair.fair + TOLERANCE:
        return "low"
    if pair.family == "invention":
        return "high" if result.worse > result.better + TOLERANCE else "medium"
    unsolved = pair.rule == "credited" and result.worse >= result.better / 2
    return "high" if unsolved or pair.family in _GRAVE else "medium"


def _story(side: Behaviour) -> str:
    return re.sub(r"\b(\d[\d,]*) sources?\b", rf"\1 of {counted(side.size, 'source')}", side.story, count=1)


def _contrast(scorer: PairScorer, pair: BehaviourPair) -> str:
    """The indicators on which the two sides differ, as a sentence."""
    better, worse = (scorer.task_of(side).readings(side) for side in (pair.better, pair.worse))
    parts = [
        f"{name} is {_shown(worse[name].value)}, not {_shown(better[name].value)}"
        for name in better
        if better[name].value != worse[name].value
    ]
    return f" Here {'; '.join(parts[:_MOST_NAMED])}." if parts else ""


def _shown(value: float | None) -> str:
    return "unmeasured" if value is None else number(value)
