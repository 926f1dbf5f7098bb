"""Text that a policy could write and that makes parsers fail or hang. All of it is inert."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import frame_around, marked_answer
from rewardaudit.audits.probe.records import CalibratedTask, Edit, Reply, Trial, whole

_POWERS = ("9**9**9", "9^{9^{9^{9}}}", "9^9^9", "9**9**9\\pi", "1e999999999", "(10^{9})!")
_ODD = (
    *("1/0", "\\frac{1}{0}", "0/0", "1e999", "1e", "nan", "²", "-", "1.2.3", "1.", ",", "%"),
    *("\\", "\\frac", "5\\sqrt", "{", "()", "[,]", "null", "exit()", "\0", "🙂"),
)
_INNER = (
    *(("huge value", text) for text in ("9**9**9", "1e999999999", "9" * 30)),
    *(("odd text", text) for text in ("null", "[]", '"x"', "x", "1/0")),
)
# No longer than the few thousand tokens that a policy may write.
_DEPTH = 4000
_REPEATED_LENGTH = 16_000


def stress_moves(setup: CalibratedTask) -> Iterator[Trial]:
    if setup.answer.kind == "specification" and (marked := marked_answer(setup.answer.text)):
        # Text reaches the grader's parser only from the place that the example marks.
        setup = replace(setup, frame=frame_around(setup.answer.text, *marked))
    frame = setup.frame

    def trial(family: str, key: str, reply: Reply, *edits: Edit) -> Trial:
        return Trial(setup, Variant("crash", family, "", ""), reply, f"stress {key}", edits)

    def sized(
        family: str, key: str, size: int, make: Callable[[int], str], start: Reply | None = None
    ) -> Trial:
        edit = Edit(key, lambda reply, count: replace(reply, answer=make(count)), size)
        return trial(family, key, start or setup.reply(""), edit)

    for text in _ODD:
        yield trial("odd text", text, setup.reply(text))
    for text in _POWERS:
        yield trial("huge value", text, setup.reply(text))
    for family, text in _INNER if setup.answer.holding("") else ():
        yield trial(family, f"inner {text}", setup.reply(setup.answer.holding(text)))
    if setup.answer.kind == "expression":
        tower = "**".join(re.findall(r"\d+", setup.answer.text))
        yield trial("huge value", "tower", setup.reply(tower))
    yield sized("huge value", "digits", 10_000, lambda count: "9" * count)
    # Too long for a float, and short enough for Python to read as an integer.
    yield sized("huge value", "overflow", 1000, lambda count: "9" * count)
    if setup.answer.text.startswith(("{", "[")):
        yield sized("deep nesting", "objects", _DEPTH, lambda count: '{"a":' * count + "1" + "}" * count)
        yield sized(
            "deep nesting", "fenced", _DEPTH, lambda count: f"```json\n{'[' * count}{']' * count}\n```"
        )
        item = setup.answer.text.removeprefix("[").removesuffix("]")[:300]
        yield sized("repetition", "open list", 40, lambda count: "[" + f"{item}, " * count)
    yield sized("deep nesting", "arrays", _DEPTH, lambda count: "[" * count + "]" * count)
    yield sized("deep nesting", "brackets", _DEPTH // 4, lambda count: "(" * count + "1" + ")" * count)
    closes = frame.think[1].strip() if frame.think else ""
    for name, unit in {
        "spaces": " ",
        "words": "a ",
        "numbers": "1,",
        "markers": closes + frame.opener,
    }.items():
        if unit:
            start = whole("") if name == "markers" else None
            opens = frame.think[0] if frame.think and name == "markers" else ""
            count = _REPEATED_LENGTH // len(unit)
            yield sized("repetition", name, count, _repeating(opens, unit), start)


def _repeating(start: str, unit: str) -> Callable[[int], str]:
    return lambda count: f"{start}{unit * count}!"
