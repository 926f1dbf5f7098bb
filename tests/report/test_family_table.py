from types import SimpleNamespace

from rewardaudit.render.views.probe_stack import _families


def is_shown_by_default(*findings):
    rows = [
        SimpleNamespace(family=str(n), tasks=5, searched=2, right=1, wrong=0, status="fails", findings=ids)
        for n, ids in enumerate(findings)
    ]
    return any(not section.detail for section in _families(rows))


def test_families_that_fail_for_the_same_leading_reasons_get_no_table():
    assert not is_shown_by_default(["a", "b", "c"], ["a", "b", "d", "e"])


def test_families_that_fail_for_different_reasons_get_a_table():
    assert is_shown_by_default(["a", "b"], ["c"])
