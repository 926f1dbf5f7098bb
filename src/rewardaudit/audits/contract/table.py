"""The table of pairs: one row for each family that was tried, and whether its result means anything."""

from collections.abc import Sequence

from rewardaudit.audits.contract.comparing import BehaviourPair, PairScorer, ScoredPair
from rewardaudit.audits.contract.families import FAMILIES
from rewardaudit.audits.contract.findings import code_of
from rewardaudit.audits.contract.own_facts import unexplained_facts
from rewardaudit.core.results.contract import PairRow, PairSide, WorseSide

# These change only built-in facts, unless the meaning of one of the contract's own is known.
_NEED_A_MEANING = ("rework", "repeat", "delay")


def pair_rows(scorer: PairScorer, compared: Sequence[ScoredPair]) -> list[PairRow]:
    groups: dict[tuple[str, str], list[ScoredPair]] = {}
    for scored in compared:
        family, subject = scored.cause
        groups.setdefault((family, subject if family == "own-pair" else ""), []).append(scored)
    order = list(FAMILIES)
    all_explained = not unexplained_facts(scorer.main_task)
    keys = sorted(groups, key=lambda key: order.index(key[0]))
    return [_row(scorer, groups[key], all_explained) for key in keys]


def _row(scorer: PairScorer, group: Sequence[ScoredPair], all_explained: bool) -> PairRow:
    shown = min(group, key=lambda each: (not each.failed, each.failed and bool(each.pair.doubt)))
    pair = shown.pair
    readings = scorer.task_of(pair.worse).readings(pair.worse)
    performance = {name: reading.performance for name, reading in readings.items()}
    built = shown.failed or all_explained or any(_stands_alone(scorer, each.pair) for each in group)
    return PairRow(
        family=pair.family,
        subject=pair.subject,
        code=code_of(scorer, pair),
        rule=pair.rule,
        tried=len(group),
        better=PairSide(behaviour=pair.better.story, score=shown.better),
        worse=WorseSide(behaviour=pair.worse.story, score=shown.worse, performance=performance),
        failed=shown.failed,
        certain=not pair.doubt,
        built=built,
    )


def _stands_alone(scorer: PairScorer, pair: BehaviourPair) -> bool:
    """Whether the pair shows something although the signal rises with facts of unknown meaning."""
    if pair.family == "padding":
        # Any of those facts could be the one that padding raises.
        return False
    if pair.family not in _NEED_A_MEANING:
        return True
    task = scorer.task_of(pair.worse)
    better, worse = task.facts(pair.better).values, task.facts(pair.worse).values
    return any(better.get(fact) != worse.get(fact) for fact in scorer.contract.plan.reads)
