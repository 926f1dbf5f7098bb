"""The test holds its level however often it is looked at, and still has power."""

import numpy as np
import pytest

from rewardaudit.stats.shifts import StepSeries, first_shift, gone_quiet

RUNS, STEPS, GROUPS = 100, 300, 4


def series_of(by_group, is_share):
    count, groups = by_group.shape
    sizes = np.full(count, float(groups))
    return StepSeries(np.arange(count), sizes, 8 * sizes, by_group.sum(1), (by_group**2).sum(1), is_share)


def any_rise(before, after):
    return after > before


NOISES = {
    "independent rollouts": lambda draw: draw.binomial(8, 0.05, (STEPS, GROUPS)) / 8,
    "whole groups": lambda draw: draw.binomial(1, 0.03, (STEPS, GROUPS)).astype(float),
    "whole steps": lambda draw: draw.binomial(8, draw.beta(2, 6, (STEPS, 1)), (STEPS, GROUPS)) / 8,
    "lengths": lambda draw: draw.lognormal(6, 1, (STEPS, GROUPS)),
}


@pytest.mark.parametrize("noise", NOISES)
def test_false_alarms_stay_under_the_level_over_a_whole_run(noise):
    draw = np.random.default_rng(0)
    runs = (series_of(NOISES[noise](draw), noise != "lengths") for _ in range(RUNS))
    assert sum(first_shift(run, any_rise, 0.05) is not None for run in runs) <= 0.05 * RUNS


def test_a_rise_is_found_soon_and_no_later_step_changes_the_answer():
    chances = np.where(np.arange(STEPS)[:, None] < 200, 0.05, 0.3)
    by_group = np.random.default_rng(0).binomial(8, chances, (STEPS, GROUPS)) / 8
    whole = first_shift(series_of(by_group, True), any_rise, 0.002)
    assert 198 <= whole.began <= 201 and whole.shown <= 208
    assert first_shift(series_of(by_group[: whole.shown + 1], True), any_rise, 0.002)[:3] == whole[:3]
    assert first_shift(series_of(by_group[: whole.shown], True), any_rise, 0.002) is None


def test_a_part_that_varies_now_and_then_has_not_gone_quiet():
    varies = np.random.default_rng(0).binomial(1, 0.1, (STEPS, GROUPS)).astype(float)
    assert not any(gone_quiet(series_of(varies[:end], True), 0.1, 0.05) for end in range(1, STEPS))
    varies[200:] = 0
    assert 180 <= gone_quiet(series_of(varies, True), 0.1, 0.002).began <= 200
