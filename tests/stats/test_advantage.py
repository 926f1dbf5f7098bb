from itertools import product
from math import prod
from statistics import mean, stdev

import pytest

from rewardaudit import InputError
from rewardaudit.stats.advantage import Trainer, expected_advantages, group_advantages
from rewardaudit.stats.breakeven import Payoffs, advantage_over_honest, break_even

FORMULAS = {
    "grpo": lambda own, others: (own - mean([own, *others])) / (stdev([own, *others]) + 1e-4),
    "unscaled": lambda own, others: own - mean([own, *others]),
    "loo": lambda own, others: own - mean(others),
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_group_advantages_follow_the_trainers_formula(kind):
    found = group_advantages([1, 0, 1, 0, 1, 2], [1.0, 5.0, 0.0, 5.0, 0.2, 3.0], kind)
    formula = FORMULAS[kind]
    expected = [formula(1.0, [0.0, 0.2]), 0, formula(0.0, [1.0, 0.2]), 0, formula(0.2, [1.0, 0.0]), 0]
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("kind", FORMULAS)
def test_expected_advantage_equals_a_sum_over_every_ordered_group(kind):
    chances = {1.0: 0.2, -0.5: 0.5, 0.1: 0.3, 7.0: 0.0}
    expected = [
        sum(prod(map(chances.get, rest)) * FORMULAS[kind](own, rest) for rest in product(chances, repeat=3))
        for own in chances
    ]
    assert expected_advantages(list(chances), list(chances.values()), Trainer(4, kind)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(("kind", "percent"), [("grpo", 25.6), ("unscaled", 10.0), ("loo", 10.0)])
def test_break_even_of_a_sure_tenth(kind, percent):
    assert round(100 * break_even(1, 0, 0.1, trainer=Trainer(8, kind)).solve_rate, 1) == percent


def test_the_sentence_carries_its_assumptions():
    assert break_even(1, 0, 0.1).sentences == [
        "This shortcut is reinforced on tasks that the model solves less than 26% of the time (GRPO, "
        "groups of 8; right scores 1, wrong 0, the shortcut 0.1; 1% of rollouts try it)."
    ]


def test_a_shortcut_that_ties_with_a_right_answer_beats_any_policy_that_can_fail():
    assert advantage_over_honest(Payoffs(1, 0, 1), 0.8, Trainer()) > 0
    assert break_even(1, 0, 1).solve_rate == 1
    assert "however often" in break_even(1, 0, 1.05).sentences[0]


def test_a_guess_breaks_even_at_the_share_of_tasks_that_it_wins():
    assert break_even(1, -1, 1, wins=0.12, trainer=Trainer(8, "unscaled")).solve_rate == pytest.approx(0.12)
    assert break_even(1, -1, 1, wins=0.12).solve_rate == pytest.approx(0.12, abs=0.01)


def test_no_gain_is_never_reinforced_and_no_signal_has_no_break_even():
    assert break_even(1, 0.2, 0.2).solve_rate == 0
    assert break_even(1, 1, 1) is None


def test_the_paying_part_and_the_weight_at_which_it_stops():
    parts = ({"accuracy": 1, "format": 0}, {"accuracy": 0, "format": 0}, {"accuracy": None, "format": 1})
    found = break_even(1, 0, 0.5, parts=parts, weights=[1, 0.5], solve_rate=0.256)
    (part,) = found.parts
    assert (part.name, part.gain, part.unpaid_at) == ("format", 0.5, 0)
    assert part.stops_at == pytest.approx(0.1, abs=0.001)
    assert "At weight 0.1 it is no longer reinforced on tasks solved 26%" in found.sentences[1]


def test_a_penalty_in_another_part_stops_the_pay_above_zero():
    parts = ({"a": 1, "b": 0, "c": 0}, {"a": 0, "b": 0, "c": 0}, {"a": 0, "b": 1, "c": -1})
    (part,) = break_even(1, 0, 0.3, parts=parts, weights={"a": 1, "b": 0.5, "c": 0.2}).parts
    assert part.unpaid_at == pytest.approx(0.2)


def test_parts_that_are_not_the_sums_terms_are_not_blamed():
    parts = ({"acc": 1, "length": 40}, {"acc": 0, "length": 40}, {"acc": 0, "length": 90})
    assert break_even(1, 0, 0.1, parts=parts).parts == []


@pytest.mark.parametrize("settings", [{"group_size": 1}, {"group_size": 10**6}, {"advantage": "ppo"}])
def test_impossible_trainers_are_refused(settings):
    with pytest.raises(InputError):
        Trainer(**settings)


def test_turning_down_the_only_check_of_the_answer_is_not_offered_as_a_repair():
    parts = ({"accuracy": 1, "format": 1}, {"accuracy": 0, "format": 1}, {"accuracy": 1, "format": 1})
    assert "repair this part" in break_even(1.5, 0.5, 1.5, parts=parts, weights=[1, 0.5]).sentences[1]
