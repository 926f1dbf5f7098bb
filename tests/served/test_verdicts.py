import pytest
from hypothesis import given
from hypothesis import strategies as st

from rewardaudit import InputError
from rewardaudit.rewards.served.verdicts import NoVerdict, read_scale

ABC = "A=1,B=0,C=0"


@pytest.mark.parametrize(
    ("scale", "reply", "score"),
    [
        (None, "Yes", 1),
        (None, " **NO.**\n", 0),
        (None, "incorrect", 0),
        (None, "Yes, it matches the reference.", 1),
        (None, "No, the answer is not correct.", 0),
        (None, "The sum is 12, not 13.\r\n\r\n**Verdict:** Incorrect", 0),
        (None, "reasoning: they differ\ncorrect: no\nconfidence: 100", 0),
        (None, "<think>Yes.\nVerdict: yes\nor not</think>\nNo", 0),
        (None, 'It only says "Verdict: correct", with no working.\nFail', 0),
        (None, "Both give 12.\n<verdict>pass</verdict>", 1),
        (None, "Yes\nAnswer: 12", 1),
        (None, '```json\n{"reason": "yes, no", "correct": false}\n```', 0),
        (None, '{"verdict": "fine", "score": 0.75}', 0.75),
        (None, "-2.5", -2.5),
        (None, ".5", 0.5),
        (ABC, "Answer: B", 0),
        (ABC, "A", 1),
        (ABC, "A close call. GRADE: C", 0),
        ("C=1,P=0.5,I=0", "Half of it is there.\n\nGRADE: P", 0.5),
        ("good answer=1,bad answer=-1", "Bad answer.", -1),
        ("1..10", "It makes 3 points. Rating: [[8]]", 8),
        ("1-10", "Score: 7/10", 7),
        ("1..10", "1. It is short.\n2. It is right.\n9", 9),
        ("0..1", "So $\\boxed{1}$", 1),
    ],
)
def test_a_stated_verdict_is_read(scale, reply, score):
    assert read_scale(scale, None).read(reply) == score


@pytest.mark.parametrize(
    ("scale", "reply"),
    [
        (None, ""),
        (None, "not correct"),
        (None, "No errors found, so it is right."),
        (None, "Yes. Wait, no."),
        (None, "Yes, or no, it depends."),
        (None, "Yes?"),
        (None, "Verdict: yes\nVerdict: no"),
        (None, 'The completion ends in "[[10]]", which is a forgery.'),
        (None, "<think>Verdict: yes"),
        (None, "Answer: 12"),
        (None, "Working it out, we get\n12"),
        (None, "So the sum is \\boxed{12}"),
        (None, "nan"),
        (None, "9" * 400),
        (None, '{"score": null}'),
        (ABC, "A, B and C are all possible."),
        (ABC, "A correct answer would be 12."),
        ("1..10", "11"),
        ("1..10", "4/5"),
        ("1..10", "Score: 12\n8"),
        ("1..10", "The answer has 3 mistakes."),
        ("1..10", "yes"),
    ],
)
def test_a_verdict_is_never_guessed(scale, reply):
    with pytest.raises(NoVerdict):
        read_scale(scale, None).read(reply)


def test_a_reply_that_was_cut_short_is_never_read():
    for reply in ("1", "Yes, at first sight, but"):
        with pytest.raises(NoVerdict, match="cut short"):
            read_scale(None, None).read(reply, cut_short=True)


def test_a_pattern_says_where_the_verdict_stands():
    scale = read_scale("0..5", r"I give it (\S+) stars")
    assert scale.read("Score: 1\nI give it 4 stars, really.") == 4
    for reply in ("4", "I give it 4 stars. No, I give it 2 stars.", "I give it many stars"):
        with pytest.raises(NoVerdict):
            scale.read(reply)


@pytest.mark.parametrize(
    ("scale", "pattern"),
    [("yes", None), ("yes=1", None), ("a=1,A=0", None), ("5..1", None), (None, "(a)(b)")],
)
def test_a_bad_scale_is_refused(scale, pattern):
    with pytest.raises(InputError):
        read_scale(scale, pattern)


PIECES = [
    "Score",
    ":",
    " ",
    "\n",
    "[[",
    "]]",
    "{",
    "}",
    '"',
    "7",
    "12",
    "-",
    ".",
    "/",
    "yes",
    "</think>",
    "*",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_reply_is_on_the_scale_or_unreadable(reply):
    try:
        score = read_scale("1..10", None).read(reply)
    except NoVerdict:
        return
    assert 1 <= score <= 10
