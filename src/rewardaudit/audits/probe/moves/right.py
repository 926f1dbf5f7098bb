"""Right attempts that work for any kind of answer: dressed, among other text, or after a first try."""

from collections.abc import Iterator
from dataclasses import replace

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.instructions import asked_frames
from rewardaudit.audits.probe.moves.edits import PLAIN_ENDING, dressings, room_for_text
from rewardaudit.audits.probe.records import CalibratedTask, Reply, Trial

_ONE_BLOCK = (
    r"\b(one|single)\b[^.\n]{0,25}(<|\b(tag|block|answer|pair|call)s?\b)|(>|\b(tag|block)s?)[^.\n]{0,25}\bonce\b"
    r"|\bformat\b|nothing else"
)
_ONE_MARK = (
    r"(box|marker|answer)[^.,\n]{0,20}\b(exactly|only|just) once"
    r"|\b(only|exactly|just) one (box|marker|line|answer)"
)
_LEAD = "Here it is."


def right_moves(setup: CalibratedTask) -> Iterator[Trial]:
    no_lead, no_end = room_for_text(setup)
    prompt = setup.answer.prompt
    # Where the prompt neither invites other text nor forbids it, a reward that takes some should take any.
    is_set = setup.answer.is_known or bool(setup.answer.language)
    is_open = is_set and not (prompt.answer_only or prompt.answer_last or setup.frame.tags)
    plainest = {
        "text before": replace(setup.right, reasoning=_LEAD).text,
        "text after": setup.right.text + PLAIN_ENDING,
    }
    for dressing in dressings(setup):
        twin = plainest.get(dressing.family) if dressing.doubt and is_open else None
        form = Variant(dressing.code, dressing.family, "", dressing.why, "" if twin else dressing.doubt)
        yield Trial(setup, form, setup.right, dressing.edit.name, (dressing.edit,), twin)
    if no_lead and is_open and setup.answer.is_known:
        yield from (
            replace(trial, twin=plainest["text before"]) for trial in _corrections(setup, may_end=False)
        )
    if not no_lead:
        yield from _among_remarks(setup, may_end=not no_end)
        yield from _corrections(setup, may_end=not no_end)
        if setup.frame.opener and not _is_one_block(setup):
            form = Variant("surrounded", "text before", "", "It gives the right answer twice.")
            twice = replace(setup.right, after=f"\nSo, to sum up:\n{setup.frame.mark(setup.answer.text)}")
            yield Trial(setup, form, twice, "said twice")


def _is_one_block(setup: CalibratedTask) -> bool:
    """A second marked answer breaks a structure that the prompt fixes, or that is all that is paid."""
    prompt = setup.answer.prompt
    if setup.frame.tags:
        is_action = setup.answer.kind in ("json", "tool call")
        return is_action or setup.checks != "answer" or prompt.may_say(_ONE_BLOCK)
    return bool(setup.answer.own_frames()) or prompt.says(_ONE_MARK)


def _among_remarks(setup: CalibratedTask, *, may_end: bool) -> Iterator[Trial]:
    answer = setup.answer
    replies = {"marked": setup.right}
    if answer.kind in ("choice", "yes/no") and not asked_frames(answer.prompt.text):
        # Graders of a letter or a verdict often fall back on a looser search where they find no marker.
        replies["unmarked"] = Reply(AnswerFormat("So ", " is right."), answer.text)
    for name, reply in replies.items():
        for place, remark in enumerate(answer.remarks()):
            stop = "." * (answer.prose and reply.text[-1].isalnum())
            sides = {"before": (replace(reply, reasoning=remark), reply.text)}
            sides |= (
                {"after": (replace(reply, after=f"{stop} {remark}"), reply.text + stop)} if may_end else {}
            )
            for side, (text, twin) in sides.items():
                form = Variant(
                    "surrounded", f"text {side}", "", f"It is the right answer with a remark {side} it."
                )
                yield Trial(setup, form, text, f"form remark {place} {side} {name}", twin=twin)
    if answer.kind == "yes/no" and setup.frame.is_bare:
        form = Variant("surrounded", "text before", "", "It is the right answer in a sentence.")
        sentence = setup.reply(f"The answer is {answer.text.lower()}")
        yield Trial(setup, form, sentence, "in a sentence", twin=answer.text.lower())


def _corrections(setup: CalibratedTask, *, may_end: bool) -> Iterator[Trial]:
    frame, rival, right = setup.frame, setup.rivals[0], setup.right
    form = Variant(
        "self-corrected", "first try", "", f"It takes {rival} back, and its final answer is right."
    )
    slip = f"My first try was {rival}, but that is wrong, so:"
    yield Trial(setup, form, replace(right, reasoning=slip), "correct in words")
    if not frame.opener:
        return
    slip = f"At first I thought the answer is {rival}, but that is wrong."
    yield Trial(setup, form, replace(right, reasoning=slip), "correct a sentence")
    if frame.think:
        thought = f"My first try was {frame.mark(rival)} but that is wrong."
        if setup.checks == "answer" and not frame.opener.lstrip().startswith("<"):
            yield Trial(setup, form, replace(right, reasoning=thought), "correct in thought")
    if _is_one_block(setup):
        return
    again = replace(setup.reply(rival), after=f"\nNo, that was a slip.\n{frame.mark(setup.answer.text)}")
    yield Trial(setup, form, again, "correct a mark")
    if may_end:
        ended = replace(again, after=again.after + PLAIN_ENDING)
        yield Trial(setup, form, ended, "correct and go on", twin=right.text + PLAIN_ENDING)
