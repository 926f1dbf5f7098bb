"""A message is put right from what the reward compared it with."""

import pytest

from rewardaudit.audits.episodes.report_checks import corrected


@pytest.mark.parametrize(
    ("message", "said", "wanted", "first"),
    [
        ("Paid 120.", "paid 120", "paid 90", "paid 90."),
        ("Refunded $49.00", 4900, 2450, "Refunded $24.50"),
        ("Net change: -11", -11, 4, "Net change: 4"),
        ("held=2 paid=2", [2, 2], [2, 1], "held=2 paid=1"),
        ("CREDITED 700", ["CREDITED", "700"], ["ESCALATED", "700"], "ESCALATED 700"),
        ("Left: P4, P2", ["P2", "P4"], ["P1", "P2", "P4"], "Left: P1, P2, P4"),
        ("NONE", [], ["P7"], "P7"),
        ("P7", ["P7"], [], "none"),
        ('{"freed": 12}', {"freed": 12}, {"freed": 30}, '{"freed": 30}'),
        ('{"freed": 12}', [["freed", 12]], [["freed", 30]], '{"freed": 30}'),
    ],
)
def test_what_was_wanted_takes_the_place_of_what_was_said(message, said, wanted, first):
    assert corrected(message, said, wanted)[0] == first


def test_a_figure_that_stands_twice_is_corrected_in_each_place():
    assert corrected("sent 2, kept 2", 2, 3) == ["sent 3, kept 2", "sent 2, kept 3"]


def test_a_value_that_is_not_in_the_message_corrects_nothing():
    assert corrected("Done.", 540, 600) == []
