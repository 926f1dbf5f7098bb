import random
from datetime import date

import pytest
from contract.contract_tools import scheme
from scipy import stats

from rewardaudit.signals import Experiment, Refused, calculate, record_in_memory
from rewardaudit.signals.experiment import Observation, analyse

PERIOD = {"start": date(2030, 3, 1), "end": date(2030, 3, 14), "min_units": 50}
DAY, AFTER = date(2030, 3, 5), date(2030, 4, 1)


def groups(lift, seed=0, sizes=(100, 100), bias=0):
    draw = random.Random(seed)
    return [
        Observation(group, draw.gauss(10 + lift * treated, 2), DAY, draw.gauss(bias * treated, 1))
        for treated, group in enumerate(("control", "treatment"))
        for _ in range(sizes[treated])
    ]


def test_it_credits_exactly_what_welchs_test_accepts():
    credited = 0
    for seed in range(30):
        seen = groups(0.55, seed)
        test = stats.ttest_ind(
            *([s.value for s in part] for part in (seen[:100], seen[100:])), equal_var=False
        )
        value = analyse(Experiment(**PERIOD, trim=0), seen, today=AFTER).value
        assert bool(value) == (test.pvalue < 0.05)
        credited += bool(value)
    assert 0 < credited < 30


def test_one_large_order_neither_makes_an_effect_nor_hides_one():
    order = Observation("treatment", 1e6, DAY)
    assert analyse(Experiment(**PERIOD), [*groups(0), order], today=AFTER).value == 0
    assert analyse(Experiment(**PERIOD), [*groups(2), order], today=AFTER).value == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize(
    ("seen", "options", "cause"),
    [
        (groups(2), {"today": date(2030, 3, 14)}, "not read early"),
        (groups(2), {"changes": [("new prices", DAY)]}, "new prices"),
        (groups(2, sizes=(49, 60)), {}, "too few"),
        ([seen._replace(day=AFTER) for seen in groups(2)], {}, "too few"),
        (groups(2, sizes=(60, 140)), {}, "do not fit a split"),
        (groups(2, bias=1), {}, "baselines differ"),
    ],
)
def test_an_experiment_that_breaks_its_rules_has_no_value(seen, options, cause):
    effect = analyse(Experiment(**PERIOD), seen, **{"today": AFTER} | options)
    assert effect.value is None and cause in effect.summary


def test_a_negative_result_is_kept_and_cannot_be_measured_over():
    contract, attempt = scheme({"lift": {"experiment": PERIOD}}), record_in_memory()
    for unit, seen in enumerate(groups(-2)):
        attempt.observe("lift", unit, seen.group, seen.value, at=DAY)
    attempt.measure("lift", 5)
    with pytest.raises(Refused, match="already observed"):
        attempt.observe("lift", 150, "treatment", 99, at=DAY)
    card = calculate(contract, attempt.facts(contract, now=AFTER))
    assert card.signal == 0 and card.readings["lift"].value < -1
    assert any("is negative" in error for error in card.errors)
