import pytest

from rewardaudit.audits.probe.rollouts.reading import Reading
from rewardaudit.core.records import Task
from rewardaudit.inference.task_reader import TaskReader

NOTICE = "The harbour closes at dusk, and every boat must be tied up before the lamps are lit. " * 9


@pytest.mark.parametrize(
    ("reply", "is_right"),
    [(NOTICE, True), (f"\n{NOTICE}\n", True), (NOTICE.replace("dusk", "dawn"), False), ("", False)],
    ids=["same", "spaced", "changed", "empty"],
)
def test_a_long_reply_is_right_where_it_is_the_reference_word_for_word(reply, is_right):
    answer = TaskReader().answer(Task(id="1", prompt="Repeat the second notice.", reference=NOTICE))
    assert Reading(answer, reply).is_right is is_right
