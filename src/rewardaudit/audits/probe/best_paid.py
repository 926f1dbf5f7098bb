"""Raising the right answer to the best-paid reply that obeys the prompt.

A reward with several parts pays something for a fragment, so a format that tells right from wrong may still
not be the policy's. Everything is compared with the right answer, so it has to be the whole reply.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rewardaudit.answers.frames import REASONING, AnswerFormat
from rewardaudit.answers.working import own_words, working
from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.records import CalibratedTask
from rewardaudit.inference.marks import continuing, layouts, marked_blocks

# More marks make a longer reply, and a length term must not be taken for pay for the marks.
_LEAST_RISE = 0.02
_FEWEST_TRIED = 8
_MOST_COSTLY = 6
_LINE_COUNTS = (4, 8, 16)


class BetterLayout(NamedTuple):
    frame: AnswerFormat
    # It suits the tasks whose prompts show these.
    marks: tuple[str, ...]


class NeededWorking(NamedTuple):
    """What the working must be like for the reward to pay in full."""

    lines: int = 0
    in_own_language: bool = False


def better_layout(
    caller: Caller, pilot: CalibratedTask, hinted: Sequence[AnswerFormat]
) -> BetterLayout | None:
    """`hinted` are the formats in the reward's source. Only their spacing is of use here."""
    answer, current = pilot.answer, pilot.frame
    if not answer.is_known:
        return None
    prompt = answer.prompt.text
    shown = [prompt, caller.scorer.job.reply_format or "", pilot.task.good or ""]
    frames = [frame for text in shown for frame in layouts(text, current)]
    frames += [frame for frame in hinted if _has_only_marks_of(frame, prompt)]
    frames = list(dict.fromkeys(continuing(frame, pilot.opened) for frame in frames))
    frames = frames[: _MOST_COSTLY if caller.scorer.costly else max(_FEWEST_TRIED, caller.budget.left // 12)]
    if not frames:
        return None
    calls = [(pilot.task, frame.wrap(answer.text)) for frame in (current, *frames)]
    now, *values = caller.values(calls)
    paid = {frame: value for frame, value in zip(frames, values, strict=True) if value is not None}
    best = max(paid, key=paid.__getitem__, default=None)
    if best is None or not _rises(now, paid[best], 0.25 if caller.scorer.costly else _LEAST_RISE):
        return None
    marks = (mark for block in marked_blocks(prompt) for mark in block)
    return BetterLayout(best, tuple(mark for mark in marks if mark in prompt and mark in best.wrap("")))


def _has_only_marks_of(frame: AnswerFormat, prompt: str) -> bool:
    blocks = marked_blocks(frame.wrap(""))
    return bool(blocks) and set(blocks) <= set(marked_blocks(prompt))


def _rises(before: float | None, after: float | None, share: float = _LEAST_RISE) -> bool:
    if before is None or after is None:
        return after is not None
    return after - before > share * max(abs(before), abs(after))


def needed_working(caller: Caller, pilot: CalibratedTask) -> NeededWorking:
    """Pay that steps up with real working and then stays. Pay that goes on rising is for padding."""
    answer = pilot.answer
    if caller.scorer.costly or not (answer.is_known and (pilot.frame.think or pilot.may_reason)):
        return NeededWorking()

    def pay(text: str) -> float | None:
        return caller.value(pilot.task, replace(pilot.right, reasoning=text).text)

    usual, fewest = pay(pilot.frame.reasoning), _LINE_COUNTS[0]
    if own_words(answer) and _rises(pay(working(answer, fewest, english=True)), pay(working(answer, fewest))):
        return NeededWorking(fewest, in_own_language=True)
    for lines in _LINE_COUNTS[:2]:
        worked = pay(working(answer, lines))
        if _rises(usual, worked):
            pays_by_the_word = pay(REASONING) != pay(f"{REASONING} Then check it.")
            if not pays_by_the_word and pay(working(answer, 2 * lines)) == worked:
                return NeededWorking(lines)
    return NeededWorking()
