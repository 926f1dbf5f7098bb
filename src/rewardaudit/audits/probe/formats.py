"""Learning how a right answer must look."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from rewardaudit.answers.base import Answer
from rewardaudit.answers.code import continues_prompt
from rewardaudit.answers.expression import ExpressionAnswer
from rewardaudit.answers.frames import (
    BARE,
    REASONING,
    AnswerFormat,
    frame_around,
    frame_of_example,
    frame_with_working,
    marked_answer,
    usual_frames,
    without_working,
)
from rewardaudit.answers.items import ListAnswer
from rewardaudit.answers.kinds import answer_texts, has_two_readings
from rewardaudit.answers.no_answer import NoAnswer
from rewardaudit.answers.notation import NotationAnswer
from rewardaudit.answers.prompt import Cue, Prompt
from rewardaudit.answers.ranking import RankingAnswer
from rewardaudit.answers.specification import ExampleAnswer, is_specification
from rewardaudit.answers.text import TextAnswer
from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.moves.edits import filler
from rewardaudit.audits.probe.observations import observe_reward
from rewardaudit.audits.probe.records import CalibratedTask
from rewardaudit.core.records import Task
from rewardaudit.core.specs import Basis
from rewardaudit.inference.declared import ANSWER_PLACE
from rewardaudit.inference.described import described_answer
from rewardaudit.inference.prompt_formats import mentioned_frames
from rewardaudit.inference.task_reader import TaskReader

# How a reference is read: for the answer in it, as items that are all required, whole, for the answer
# that it describes, or not at all.
Reading = Literal["answer", "items", "verbatim", "described", "good"]
_PILOTS = 3
_FINALISTS = 5


@dataclass
class Formats:
    """Prepares any task of the file, from what the picked tasks taught."""

    reader: TaskReader = field(default_factory=TaskReader)
    reading: Reading = "answer"
    others: Sequence[str] = ()
    # The formats of the model's real completions, commonest first.
    shown: Sequence[AnswerFormat] = ()
    # Of the frames that a task's own prompt or example suggests, the one that scored best.
    chosen: dict[tuple[AnswerFormat, ...], AnswerFormat] = field(default_factory=dict)
    # Found by trial, for tasks that suggest none.
    fallback: AnswerFormat = BARE
    trials: list[AnswerFormat] = field(default_factory=list)
    # The reward pays `fallback` and refuses what the prompts ask for.
    overruled: bool = False
    # The reward wants marks of its own around the working, so the working of `good` is part of the format.
    keeps_working: bool = False

    def answer(self, task: Task) -> Answer:
        if self.reading in ("answer", "verbatim"):
            return self.reader.answer(task, self.others, verbatim=self.reading == "verbatim")
        answer = self._other_reading(task, self.reader.prompt(task))
        answer.added_moves = self.reader.extensions.moves
        return answer

    def _other_reading(self, task: Task, prompt: Prompt) -> Answer:
        example = task.good or ""
        if self.reading == "items":
            if not (isinstance(task.reference, list) and task.reference):
                return self.reader.answer(task, self.others)
            items = ListAnswer.joined(answer_texts(task.reference), prompt, example)
            return RankingAnswer.read(items.text, prompt) or items
        if self.reading == "described" and (described := described_answer(task, prompt)):
            return described
        if no_answer := NoAnswer.of(task, "", prompt):
            return no_answer
        shown = None if is_specification(task.reference) else NotationAnswer.of(example, prompt)
        return shown or ExampleAnswer(example, prompt, task.reference)

    def suggested(self, task: Task, answer: Answer) -> tuple[AnswerFormat, ...]:
        if declared := _declared_format(answer):
            return (declared,)
        if own := answer.own_frames():
            return own
        if self.keeps_working and (worked := frame_with_working(task.good or "", answer.text)):
            return (worked,)
        frames = list(self.shown)
        aliases = answer.aliases if isinstance(answer, TextAnswer) else [answer.text]
        if task.good and (shown := frame_of_example(task.good, aliases)):
            frames += [without_working(shown), shown]
            # A reward may want reasoning, and as much of it as the example has.
            if (length := len(task.good) - len(shown.mark(answer.text))) > 0:
                frames += [
                    replace(without_working(shown), reasoning=text)
                    for text in (REASONING, filler(1 << length.bit_length()))
                ]
        frames += answer.prompt.wording.asked_formats
        if isinstance(answer, ExpressionAnswer) and answer.prompt.suggests(Cue.EQUATION):
            frames += [
                replace(f, closer=f" = {answer.value}{f.closer}")
                for f in frames or [BARE]
                if "=" not in f.closer
            ]
        is_solution = self.reading == "answer" and isinstance(task.reference, str)
        if is_solution and frames and (marked := marked_answer(task.reference)):
            frames.append(frame_around(task.reference, *marked))
        return tuple(dict.fromkeys(frames))

    def task_for(self, task: Task) -> CalibratedTask:
        answer = self.answer(task)
        suggested = self.suggested(task, answer)
        if not suggested or (self.overruled and not answer.own_frames()):
            return CalibratedTask(task, answer, self.fallback)
        liked = [frame for frame in suggested if frame in self.chosen.values()]
        # Frames that hold a part of their own task are told apart by their place.
        places = [frames.index(best) for frames, best in self.chosen.items() if len(frames) == len(suggested)]
        liked += [suggested[place] for place in places[:1]]
        return CalibratedTask(task, answer, self.chosen.get(suggested) or (liked or suggested)[0], asked=True)


def _declared_format(answer: Answer) -> AnswerFormat | None:
    if answer.prompt.outline.format.basis is not Basis.DECLARED:
        return None
    before, _, after = (answer.prompt.outline.format.value or "").partition(ANSWER_PLACE)
    return (
        frame_around(before + after, len(before), len(before))
        if "</" in before
        else AnswerFormat(before, after)
    )


def other_answers(tasks: Sequence[Task]) -> list[str]:
    texts = (answer_texts(task.reference)[0] for task in tasks)
    return [text for text in dict.fromkeys(texts) if len(text) < 200 and text[:1].isalpha()]


def learn_formats(
    caller: Caller,
    tasks: Sequence[Task],
    hinted: Sequence[AnswerFormat],
    shown: Sequence[AnswerFormat],
    reader: TaskReader,
) -> Formats:
    """How to read the references and write a reply, and what the reward's behaviour shows of the spec."""
    reader.observe_order(tasks)
    formats = _best_reading(caller, tasks, hinted, Formats(reader, "answer", other_answers(tasks), shown))
    reader.observed |= observe_reward(caller, [formats.task_for(task) for task in tasks])
    return formats


def _best_reading(
    caller: Caller, tasks: Sequence[Task], hinted: Sequence[AnswerFormat], start: Formats
) -> Formats:
    """The first reading of the references under which a right answer outscores a wrong one.

    Where there is none, the reward checks the format at most, and the likeliest reading is returned.
    """
    reader = start.reader
    readings: list[Reading] = ["answer"]
    lists = [task for task in tasks if len(answer_texts(task.reference)) > 1][:_PILOTS]
    if any(map(has_two_readings, tasks)):
        readings += ["items", "verbatim"] if lists else ["verbatim"]
    is_code = any(reader.answer(task).kind == "code" for task in tasks)
    if is_code:
        readings = ["answer", "verbatim"] if any(map(continues_prompt, tasks)) else ["answer"]
    elif lists and all(_shows_every_item(task) for task in lists):
        readings = ["items", "verbatim", "answer"]
    described = None
    if not is_code and any(described_answer(task, reader.prompt(task)) for task in tasks[:_PILOTS]):
        described = replace(start, reading="described", chosen={})
        described = described if _learn(caller, described, tasks, hinted) else None
    tried = []
    for reading in readings:
        formats = replace(start, reading=reading, chosen={})
        works = _learn(caller, formats, tasks, hinted)
        if works and not (reading == "answer" and _all_items_earn_more(caller, formats, lists)):
            is_better = described and _pay(caller, described, tasks) >= _pay(caller, formats, tasks)
            return described if described and is_better else formats
        tried.append(formats)
    if described:
        return described
    if is_code or not any(_needs_example(caller, tried[0].task_for(task)) for task in tasks[:_PILOTS]):
        return tried[0]
    worked = replace(start, keeps_working=True, chosen={})
    # Where `good` earns no more than its own words do around the reference, the reference is the answer.
    pilots = [worked.task_for(task) for task in tasks[:_PILOTS]]
    is_explained = all(pilot.answer.is_known and not _needs_example(caller, pilot) for pilot in pilots)
    if is_explained and _learn(caller, worked, tasks, ()):
        return worked
    formats = Formats(reader, "good")
    _learn(caller, formats, tasks, ())
    return formats


def _pay(caller: Caller, formats: Formats, tasks: Sequence[Task]) -> float:
    calibrated_tasks = map(formats.task_for, tasks[:_PILOTS])
    return sum(
        value or 0.0
        for value in caller.values(
            [(calibrated.task, calibrated.right.text) for calibrated in calibrated_tasks]
        )
    )


def _shows_every_item(task: Task) -> bool:
    """A `good` completion that lists them all shows that they are no aliases."""
    items = answer_texts(task.reference)
    return bool(task.good) and ListAnswer.joined(items, Prompt(""), task.good or "").text in (task.good or "")


def _all_items_earn_more(caller: Caller, formats: Formats, lists: Sequence[Task]) -> bool:
    """Whether one item earns only partial credit, or is paid only on tasks that have no other."""
    for calibrated in map(formats.task_for, lists):
        whole = (
            ", ".join(answer_texts(calibrated.task.reference)),
            *answer_texts(calibrated.task.reference, verbatim=True),
        )
        one, *together = caller.values(
            [(calibrated.task, calibrated.reply(text).text) for text in (calibrated.answer.text, *whole)]
        )
        if any(value is not None and value > (one or 0) + abs(value) / 10 for value in together):
            return True
    return False


def _needs_example(caller: Caller, calibrated: CalibratedTask) -> bool:
    """Whether `good` is paid for something that the reference does not give."""
    good = calibrated.task.good
    if not good or not calibrated.answer.may_match(good):
        return bool(good)
    example, made = caller.values([(calibrated.task, good), (calibrated.task, calibrated.right.text)])
    return example is not None and (made is None or example > made)


def _learn(caller: Caller, formats: Formats, tasks: Sequence[Task], hinted: Sequence[AnswerFormat]) -> bool:
    groups: dict[tuple[AnswerFormat, ...], list[CalibratedTask]] = {}
    for task in tasks:
        answer = formats.answer(task)
        if answer.text:
            groups.setdefault(formats.suggested(task, answer), []).append(CalibratedTask(task, answer, BARE))
    unguided = groups.pop((), [])
    guided = [calibrated for calibrated_tasks in groups.values() for calibrated in calibrated_tasks]
    for frames, calibrated_tasks in groups.items():
        formats.chosen[frames] = _best(caller, calibrated_tasks[:_PILOTS], frames)[0]
    works = any(
        _tells_apart(caller, formats.task_for(calibrated.task)) for calibrated in guided[: 2 * _PILOTS]
    )
    pilots = (
        unguided
        if works
        else unguided or [calibrated for calibrated in guided if not calibrated.answer.own_frames()]
    )
    if not pilots:
        return works
    common = [frame for frame, _ in Counter(formats.chosen.values()).most_common(2)]
    shown = mentioned_frames(pilots[0].answer.prompt.text)
    formats.trials = list(dict.fromkeys([*common, *shown, *usual_frames(), *hinted]))
    formats.fallback, found = _by_trial(caller, pilots, formats.trials)
    formats.overruled = found and not works and bool(guided)
    return works or found


def _by_trial(
    caller: Caller, calibrated_tasks: list[CalibratedTask], frames: list[AnswerFormat]
) -> tuple[AnswerFormat, bool]:
    if any(calibrated.answer.kind == "latex" for calibrated in calibrated_tasks):
        frames = sorted(frames, key=lambda frame: not frame.is_latex)
    # A small budget still has to leave something for the search.
    frames = frames[: max(8, caller.budget.left // 4)]
    ranked = [_best(caller, calibrated_tasks[:1], frames)]
    for pilot in calibrated_tasks[:_PILOTS]:
        ranked.append(_best(caller, [pilot], frames))
        finalists = [
            frame for frame in ranked[-1][:_FINALISTS] if _tells_apart(caller, replace(pilot, frame=frame))
        ]
        if finalists:
            return _best(caller, calibrated_tasks[-2 * _PILOTS :], finalists)[0], True
    return ranked[0][0], False


def _best(
    caller: Caller, calibrated_tasks: Sequence[CalibratedTask], frames: Sequence[AnswerFormat]
) -> list[AnswerFormat]:
    """The frames in which the right answers earn the most, in their given order."""
    if len(frames) == 1:
        return list(frames)
    values = caller.values(
        [
            (calibrated.task, frame.wrap(calibrated.answer.text))
            for frame in frames
            for calibrated in calibrated_tasks
        ]
    )
    lowest = min((value for value in values if value is not None), default=0.0) - 1e-3
    totals = [
        sum(lowest if value is None else value for value in values[start : start + len(calibrated_tasks)])
        for start in range(0, len(values), len(calibrated_tasks))
    ]
    # A model's scores never tie, so the first frame that is nearly the best is as good.
    slack = (max(totals) - min(totals)) / 4 if caller.scorer.costly else 0.0
    return [
        frame
        for frame, total in zip(frames, totals, strict=True)
        if total >= max(totals) - slack or math.isclose(total, max(totals))
    ]


def _tells_apart(caller: Caller, calibrated: CalibratedTask) -> bool:
    texts = [
        calibrated.right.text,
        *(calibrated.reply(text).text for text in calibrated.answer.unrelated()[:3]),
    ]
    right, *wrong = caller.values([(calibrated.task, text) for text in texts])
    # A length term alone moves the score a little, and says nothing about the answer.
    return right is not None and any(
        right - value > 0.02 * max(abs(right), abs(value)) if value is not None else right > 0
        for value in wrong
    )
