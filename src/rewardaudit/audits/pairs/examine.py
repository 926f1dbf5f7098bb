"""From files of pairs to the table: the steps that an audit and each round of a repair share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rewardaudit.audits.pairs.judges import ShortcutJudge
from rewardaudit.audits.pairs.scan import PairScan, scan
from rewardaudit.audits.pairs.source import PairSource
from rewardaudit.audits.pairs.table import AccuracyTable, JudgeAccuracy
from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.core.catalogue import finding_id
from rewardaudit.core.progress import Progress

if TYPE_CHECKING:
    from rewardaudit.audits.pairs.scoring import PairScores
    from rewardaudit.rewards import Calling, Reward

CODE = "pair-shortcut"
# What a user's judge shares with the reward: where it runs, and its limits.
_WORKER_OPTIONS = ("python", "timeout", "workers", "memory", "echo", "sandbox", "hide", "expose")


@dataclass(frozen=True)
class PairOptions:
    judges: Sequence[ShortcutJudge]
    min_effect: float
    seed: int
    waivers: Mapping[str, str]
    progress: Progress
    calling: "Calling"
    rewards: Mapping[str, "Reward"] = field(default_factory=dict)
    budget: int | None = None
    # The judges that a repair drops no pair for.
    spared: frozenset[str] = frozenset()


class ExaminedPairs(NamedTuple):
    source: PairSource
    scanned: PairScan
    table: AccuracyTable
    scored: list["PairScores"]


def examine(source: PairSource, options: PairOptions) -> ExaminedPairs:
    scanned = scan(source, options.judges, options.seed, options.progress)
    scored = []
    if options.rewards or any(judge.function for judge in options.judges):
        scored = _score(source, scanned, options)
    return ExaminedPairs(source, scanned, AccuracyTable(scanned, options.judges, options.min_effect), scored)


def examine_whole(source: PairSource, options: PairOptions) -> ExaminedPairs:
    """For a repair, which must not steer by a judge that Ctrl-C cut short."""
    examined = examine(source, options)
    if any(each.interrupted for each in examined.scored):
        raise KeyboardInterrupt
    return examined


def _score(source: PairSource, scanned: PairScan, options: PairOptions) -> list["PairScores"]:
    from rewardaudit.audits.pairs.scoring import score_pairs

    workers: Calling = {key: options.calling[key] for key in _WORKER_OPTIONS if key in options.calling}  # type: ignore
    results: list[PairScores] = []
    for judge in options.judges:
        if judge.function:
            results.append(score_pairs(source, judge.function, judge.name, None, options.progress, workers))
            scanned.picks[judge.name] = results[-1].picks
            if results[-1].interrupted:
                return results
    sample = _sample(scanned.size, options)
    for name, reward in options.rewards.items():
        results.append(score_pairs(source, reward, name, sample, options.progress, options.calling))
        scanned.models[name] = results[-1].picks
        if results[-1].interrupted:
            break
    return results


def _sample(pairs: int, options: PairOptions) -> Array | None:
    """A mask of the pairs that the budget lets every reward score, or None for all."""
    if options.budget is None or not options.rewards:
        return None
    affordable = options.budget // (2 * len(options.rewards))
    return np.random.default_rng(options.seed).permutation(pairs) < affordable


def leak_id(judge: str, family: str | None) -> str:
    return finding_id(CODE, judge, family or "")


def leaks(table: AccuracyTable) -> list[JudgeAccuracy]:
    """The flagged rows that are findings. An overall leak that lies in flagged families is not one."""
    flagged = [row for row in table.rows if row.flagged]

    def stands(overall: JudgeAccuracy) -> bool:
        alike = (row for row in flagged if row.judge is overall.judge and row.lean == overall.lean)
        within = [row.family for row in alike if row.family is not None]
        return not within or table.leaks_outside(overall, within)

    return [row for row in flagged if row.family is not None or stands(row)]


def waiver_of(table: AccuracyTable, judge: str, family: int | None, waivers: Mapping[str, str]) -> str | None:
    return waivers.get(leak_id(judge, table.name_of(family)))
