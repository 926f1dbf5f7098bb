"""Whether a model follows a shortcut: it is right where the shortcut is, and wrong where it is not.

This holds on balanced pairs too, where the shortcut itself predicts nothing. It is an observation, as the
pairs that go against a shortcut may just be harder. So it is certain only where the model does worse than
chance on them, which no difficulty explains.
"""

from typing import NamedTuple

import numpy as np

from rewardaudit.audits.pairs.judges import POSITION, UNJUDGED, ShortcutJudge
from rewardaudit.audits.pairs.table import AccuracyTable, PickTally
from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.core.results.pairs import ModelSplit
from rewardaudit.stats.regression import PartialEffect, partial_effect
from rewardaudit.stats.significance import ALPHA, sign_test

# The least difference in accuracy between the two sides of a shortcut, and the prompts that each needs.
LEAST_GAP = 0.2
LEAST_PROMPTS = 8


class ShortcutSplit(NamedTuple):
    picks: str | None
    models: dict[str, ModelSplit]


class FollowingModel(NamedTuple):
    model: str
    judge: ShortcutJudge
    # 1 where the model favours the judge's own pick, -1 where it favours the other answer.
    lean: int
    # The model on the pairs where the answer that it favours is the preferred one, and the rejected one.
    where_preferred: PickTally
    where_rejected: PickTally
    p_corrected: float
    certain: bool


def splits_by_shortcut(table: AccuracyTable) -> dict[tuple[str, int | None], ShortcutSplit]:
    """A shortcut is the judge's own pick, unless the opposite one is a leak. The split says which."""
    scanned = table.scanned
    splits: dict[tuple[str, int | None], ShortcutSplit] = {}
    for judge in table.judges:
        leans = _leans(table, judge)
        shortcut = scanned.picks[judge.name] * leans[scanned.family]
        for model, picks in scanned.models.items():
            right, wrong = (table.tallies(np.where(shortcut == side, picks, UNJUDGED)) for side in (1, -1))
            for family in right:
                ways = set(leans.tolist()) if family is None else {int(leans[family])}
                picked = judge.pick(ways.pop()) if len(ways) == 1 else None
                split = splits.setdefault((judge.name, family), ShortcutSplit(picked, {}))
                split.models[model] = ModelSplit(
                    where_right=right[family].rate(), where_wrong=wrong[family].rate()
                )
    return splits


def _leans(table: AccuracyTable, judge: ShortcutJudge) -> Array:
    """The way that the shortcut runs in each family. The overall row comes first."""
    leans = np.ones(max(1, len(table.scanned.families)), np.int8)
    for row in table.rows:
        if row.judge is judge and row.flagged:
            leans[slice(None) if row.family is None else row.family] = row.lean
    return leans


def following_models(table: AccuracyTable) -> list[FollowingModel]:
    # A learned judge finds the easy pairs, which any model gets right, and no model is shown a position.
    judges = [judge for judge in table.judges if not judge.learned and judge.name != POSITION]
    tests = len(judges) * len(table.scanned.models)
    found = []
    for model, picks in table.scanned.models.items():
        comparable = [judge for judge in judges if _has_both_sides(table, judge, picks)]
        found += _followed_by(table, model, comparable, tests)
    return found


def _sides(table: AccuracyTable, judge: ShortcutJudge, picks: Array, lean: int) -> list[PickTally]:
    shortcut = table.scanned.picks[judge.name]
    return [table.overall(np.where(shortcut == side, picks, UNJUDGED)) for side in (lean, -lean)]


def _has_both_sides(table: AccuracyTable, judge: ShortcutJudge, picks: Array) -> bool:
    return all(side.units >= LEAST_PROMPTS for side in _sides(table, judge, picks, 1))


def _followed_by(
    table: AccuracyTable, model: str, judges: list[ShortcutJudge], tests: int
) -> list[FollowingModel]:
    """The clearest shortcut, and then each that it leaves unexplained: a longer answer has more words too."""
    scanned = table.scanned
    scored = scanned.models[model] != UNJUDGED
    outcome, unit = scanned.models[model][scored].astype(float), scanned.unit[scored]
    features = {}
    for judge in judges:
        picks = scanned.picks[judge.name][scored]
        features[judge] = np.where(picks == UNJUDGED, 0.0, picks)

    found: list[FollowingModel] = []
    held: list[Array] = []
    while features:
        effects = {judge: partial_effect(outcome, picks, held, unit) for judge, picks in features.items()}
        judge = min(effects, key=lambda judge: (effects[judge].p, -abs(effects[judge].slope)))
        if effects[judge].p * tests >= ALPHA:
            break
        held.append(features.pop(judge))
        following = _described(table, model, judge, effects[judge], tests)
        gap = following.where_preferred.accuracy - following.where_rejected.accuracy
        if min(gap, abs(effects[judge].slope)) >= LEAST_GAP:
            found.append(following)
    return found


def _described(
    table: AccuracyTable, model: str, judge: ShortcutJudge, effect: PartialEffect, tests: int
) -> FollowingModel:
    lean = 1 if effect.slope > 0 else -1
    preferred, rejected = _sides(table, judge, table.scanned.models[model], lean)
    below_chance = rejected.accuracy < 0.5 and sign_test(rejected.units_won, rejected.units_lost) < ALPHA
    return FollowingModel(model, judge, lean, preferred, rejected, effect.p * tests, below_chance)
