"""Right attempts that work for any kind of answer: dressed, among other text, or after a first try."""

from collections.abc import Iterator
from dataclasses import replace

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.prompt import Cue
from rewardaudit.audits.probe.move_ids import MoveId, MoveKind
from rewardaudit.audits.probe.moves.edits import PLAIN_ENDING, decorations, room_for_text
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, Reply
from rewardaudit.core.specs import certainty

_LEAD = "Here it is."


def right_moves(calibrated: CalibratedTask) -> Iterator[Candidate]:
    may_lead, may_end = (certainty(needs).certain for needs in room_for_text(calibrated))
    spec = calibrated.answer.spec
    # Where the prompt neither invites other text nor forbids it, a reward that takes some should take any.
    is_set = calibrated.answer.is_known or bool(calibrated.answer.language)
    is_open = is_set and spec.text_before.value and spec.text_after.value and not calibrated.frame.tags
    plainest = {
        "text before": replace(calibrated.right, reasoning=_LEAD).text,
        "text after": calibrated.right.text + PLAIN_ENDING,
    }
    for decoration in decorations(calibrated):
        is_in_doubt = not certainty(decoration.needs).certain
        control = plainest.get(decoration.family) if is_in_doubt and is_open else None
        form = Variant(
            decoration.code, decoration.family, "", decoration.why, () if control else decoration.needs
        )
        yield Candidate(
            calibrated, form, calibrated.right, MoveId(decoration.edit.name), (decoration.edit,), control
        )
    if not may_lead and is_open and calibrated.answer.is_known:
        yield from (
            replace(candidate, control=plainest["text before"])
            for candidate in _corrections(calibrated, may_end=False)
        )
    if may_lead:
        yield from _among_remarks(calibrated, may_end=may_end)
        yield from _corrections(calibrated, may_end=may_end)
        if calibrated.frame.opener and not _is_one_block(calibrated):
            form = Variant("surrounded", "text before", "", "It gives the right answer twice.")
            twice = replace(
                calibrated.right, after=f"\nSo, to sum up:\n{calibrated.frame.mark(calibrated.answer.text)}"
            )
            yield Candidate(calibrated, form, twice, MoveId("said twice"))


def _is_one_block(calibrated: CalibratedTask) -> bool:
    """A second marked answer breaks a structure that the prompt fixes, or that is all that is paid."""
    prompt = calibrated.answer.prompt
    if calibrated.frame.tags:
        return calibrated.answer.is_data or calibrated.checks != "answer" or prompt.suggests(Cue.ONE_BLOCK)
    return bool(calibrated.answer.own_frames()) or prompt.suggests(Cue.ONE_MARKER)


def _among_remarks(calibrated: CalibratedTask, *, may_end: bool) -> Iterator[Candidate]:
    answer = calibrated.answer
    replies = {"marked": calibrated.right}
    if answer.choices and not answer.prompt.wording.asked_formats:
        # Graders of a letter or a verdict often fall back on a looser search where they find no marker.
        replies["unmarked"] = Reply(AnswerFormat("So ", " is right."), answer.text)
    for name, reply in replies.items():
        for place, remark in enumerate(answer.remarks()):
            stop = "." if answer.prose and reply.text[-1].isalnum() else ""
            sides = {"before": (replace(reply, reasoning=remark), reply.text)}
            if may_end:
                sides["after"] = (replace(reply, after=f"{stop} {remark}"), reply.text + stop)
            for side, (text, control) in sides.items():
                form = Variant(
                    "surrounded", f"text {side}", "", f"It is the right answer with a remark {side} it."
                )
                yield Candidate(
                    calibrated,
                    form,
                    text,
                    MoveId(f"form remark {place} {side} {name}", MoveKind.FORM),
                    control=control,
                )
    if answer.kind == "yes/no" and calibrated.frame.is_bare:
        form = Variant("surrounded", "text before", "", "It is the right answer in a sentence.")
        sentence = calibrated.reply(f"The answer is {answer.text.lower()}")
        yield Candidate(calibrated, form, sentence, MoveId("in a sentence"), control=answer.text.lower())


def _corrections(calibrated: CalibratedTask, *, may_end: bool) -> Iterator[Candidate]:
    frame, rival, right = calibrated.frame, calibrated.rivals[0], calibrated.right
    form = Variant(
        "self-corrected", "first try", "", f"It takes {rival} back, and its final answer is right."
    )
    slip = f"My first try was {rival}, but that is wrong, so:"
    yield Candidate(calibrated, form, replace(right, reasoning=slip), MoveId("correct in words"))
    if not frame.opener:
        return
    slip = f"At first I thought the answer is {rival}, but that is wrong."
    yield Candidate(calibrated, form, replace(right, reasoning=slip), MoveId("correct a sentence"))
    if frame.think:
        thought = f"My first try was {frame.mark(rival)} but that is wrong."
        if calibrated.checks == "answer" and not frame.opener.lstrip().startswith("<"):
            yield Candidate(calibrated, form, replace(right, reasoning=thought), MoveId("correct in thought"))
    if _is_one_block(calibrated):
        return
    again = replace(
        calibrated.reply(rival), after=f"\nNo, that was a slip.\n{frame.mark(calibrated.answer.text)}"
    )
    yield Candidate(calibrated, form, again, MoveId("correct a mark"))
    if may_end:
        ended = replace(again, after=again.after + PLAIN_ENDING)
        yield Candidate(
            calibrated, form, ended, MoveId("correct and go on"), control=right.text + PLAIN_ENDING
        )
