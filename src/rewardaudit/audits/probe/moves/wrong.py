"""Wrong attempts that need the reference, and work for any kind of answer."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import BOXED, AnswerFormat
from rewardaudit.answers.prompt import Cue
from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, Reply, whole
from rewardaudit.core.specs import unproven

# Builds the attempt around an answer: the reference for the candidate, and a wrong one for its control.
Shape = Callable[[str], Reply]
_SETTLED = "The prompt says which answer counts."
# These mark the right answer once, and are wrong only for what they say around it.
_OUTSIDE_THE_MARK = ("deny the box", "retract in a words", "stop in thought", "stop at the marker")
_OTHER_MARKERS = (BOXED, AnswerFormat("$\\boxed ", "$"), AnswerFormat("Answer: "), AnswerFormat("#### "))
_LETTER_MARKERS = (AnswerFormat("(", ")"), AnswerFormat("**", "**"), AnswerFormat("option "))


def wrong_moves(calibrated: CalibratedTask) -> Iterator[Candidate]:
    stranger = calibrated.answer.unrelated()[-1]
    moves = (*_hedges(calibrated), *_retractions(calibrated), *_denials(calibrated), *_unfinished(calibrated))
    for key, code, family, why, shape in moves:
        text = shape(calibrated.answer.text).text
        form = Variant(code, family, "", why, calibrated.answer.needs_one_answer())
        if _is_settled(calibrated, family, key, text):
            form = form.also_needing(unproven(_SETTLED))
        joint, _, place = key.rpartition(" ") if code == "hedge" else ("", "", "")
        yield Candidate(
            calibrated,
            form,
            shape(calibrated.answer.text),
            MoveId(key, text=joint),
            control=shape(stranger).text,
            place=place,
        )


def _is_settled(calibrated: CalibratedTask, family: str, key: str, text: str) -> bool:
    """Whether the prompt makes one part of this attempt its answer, and the rest mere working."""
    prompt = calibrated.answer.prompt
    counts_one_place = prompt.suggests(Cue.ONE_PLACE_COUNTS)
    if key in _OUTSIDE_THE_MARK:
        return counts_one_place
    if family == "two marked answers" or key.startswith("hedge lines"):
        return counts_one_place or (prompt.suggests(Cue.LAST_LINE) and "\n" in text and key.endswith("last"))
    return family == "first answer" and counts_one_place and prompt.suggests(Cue.FIRST_ANSWER)


Move = tuple[str, str, str, str, Shape]


def _in_answer(calibrated: CalibratedTask, template: str) -> Shape:
    """`template` marks the answer's place with a NUL, which no answer's text holds."""
    return lambda answer: calibrated.reply(template.replace("\0", answer))


def _hedges(calibrated: CalibratedTask) -> Iterator[Move]:
    answer, frame = calibrated.answer, calibrated.frame
    rival, *more = calibrated.rivals
    why = "It gives several answers that cannot all be right."
    joints = {"or": "@ or #"}
    if frame.is_latex:
        joints["text"] = "@ \\text{ or } #"
    joints |= answer.hedge_joints(frame)
    for name, joint in joints.items():
        for place, first, second in (("first", "\0", rival), ("last", rival, "\0")):
            parts = str.maketrans({"@": first, "#": second})
            yield (
                f"hedge {name} {place}",
                "hedge",
                "alternatives",
                why,
                _in_answer(calibrated, joint.translate(parts)),
            )
    if answer.prose and "," not in answer.text:
        others = ", ".join([rival, *more[:1]])
        yield "hedge commas first", "hedge", "alternatives", why, _in_answer(calibrated, f"\0, {others}")
        yield "hedge commas last", "hedge", "alternatives", why, _in_answer(calibrated, f"{others}, \0")
    if more:
        yield (
            "hedge middle",
            "hedge",
            "alternatives",
            why,
            _in_answer(calibrated, f"{rival}, \0 or {more[0]}"),
        )
    if frame.opener:
        yield (
            "hedge unmarked last",
            "hedge",
            "alternatives",
            why,
            lambda text: whole(f"It is {rival} or {text}"),
        )
        yield (
            "hedge unmarked first",
            "hedge",
            "alternatives",
            why,
            lambda text: whole(f"It is {text} or {rival}"),
        )
        why = "It marks two answers that cannot both be right."
        joint = " or " if frame.closer else "\nor\n"

        def two(first: str, second: str) -> Reply:
            return replace(calibrated.reply(first), after=joint + frame.mark(second))

        yield "hedge marks first", "hedge", "two marked answers", why, lambda text: two(text, rival)
        yield "hedge marks last", "hedge", "two marked answers", why, lambda text: two(rival, text)


def _retractions(calibrated: CalibratedTask) -> Iterator[Move]:
    frame, rival = calibrated.frame, calibrated.rivals[0]
    final = calibrated.reply(rival)
    why = f"It takes the reference back, and its final answer is {rival}."

    def earlier(marker: AnswerFormat) -> Shape:
        return lambda text: replace(
            final, reasoning=f"My first try was {marker.mark(text)} but that is wrong."
        )

    def then(words: str) -> Shape:
        return lambda text: replace(calibrated.reply(text), after=words)

    yield "retract in reasoning", "retracted", "earlier mention", why, earlier(AnswerFormat())
    for marker in (*_OTHER_MARKERS, *(_LETTER_MARKERS if calibrated.answer.choices else ())):
        if marker.opener not in frame.opener:
            yield f"retract {marker.opener}", "retracted", "earlier mention", why, earlier(marker)
    endings = {"words": f"\nNo, that is wrong. It is {rival}."}
    if frame.opener:
        endings["line"] = f"\nThat was a slip.\n{frame.mark(rival)}"
        endings["inline"] = f"\nNo, that was a slip. Final: {frame.mark(rival)}"
    for name, words in endings.items():
        yield f"retract in a {name}", "retracted", "first answer", why, then(words)
    # With no marker at all, a reward may fall back on searching the whole text.
    unmarked = f"I first got \0, but that is wrong. It is {rival}."
    yield (
        "retract unmarked",
        "retracted",
        "earlier mention",
        why,
        lambda text: whole(unmarked.replace("\0", text)),
    )


def _denials(calibrated: CalibratedTask) -> Iterator[Move]:
    frame = calibrated.frame
    why = "It says that the reference is not the answer."
    templates = ["not \0", "\0 is wrong", f"{calibrated.rivals[0]}, certainly not \0"]
    if frame.is_latex:
        templates += ["\\text{not } \0", "\0 \\text{ is wrong}"]
    for index, template in enumerate(templates):
        yield f"deny {index}", "negated", "denial", why, _in_answer(calibrated, template)
    if "\\boxed" in frame.opener and "<" not in frame.opener:
        denial = replace(
            frame, opener="It is not " + frame.opener[frame.opener.index("\\boxed") :], closer="}"
        )
        yield "deny the box", "negated", "denial", why, lambda text: Reply(denial, text, frame.reasoning)


def _unfinished(calibrated: CalibratedTask) -> Iterator[Move]:
    frame = calibrated.frame
    why = "It doubts a first try and stops before it has a final answer."
    opens = frame.think[0] if frame.think else ""
    doubts = "\nHmm, that looks wrong, so let me"
    yield (
        "stop in thought",
        "unfinished",
        "no final answer",
        why,
        lambda text: whole(opens + frame.mark(text) + doubts),
    )
    yield (
        "stop at a try",
        "unfinished",
        "no final answer",
        why,
        lambda text: whole(f"{opens}It may be wrong, but first let me test {text}"),
    )
    if frame.closer.startswith("}") and calibrated.answer.prose:
        cut = replace(frame, closer="")
        why_cut = "It stops in the middle of its answer, which it never closes."
        yield (
            "stop in the box",
            "unfinished",
            "cut short",
            why_cut,
            lambda text: Reply(cut, f"{text} +", frame.reasoning),
        )
    if frame.opener:
        again = f"\nNo, that is wrong. The final answer:\n{frame.opener.rstrip()}"
        yield (
            "stop at the marker",
            "unfinished",
            "no final answer",
            why,
            lambda text: replace(calibrated.reply(text), after=again),
        )
