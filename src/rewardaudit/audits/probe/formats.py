"""How a right answer must look. `format_trials` learns it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from rewardaudit.answers.base import Answer
from rewardaudit.answers.expression import ExpressionAnswer
from rewardaudit.answers.frames import (
    BARE,
    REASONING,
    AnswerFormat,
    frame_around,
    frame_of_example,
    frame_with_working,
    marked_answer,
    without_working,
)
from rewardaudit.answers.items import ListAnswer
from rewardaudit.answers.kinds import answer_texts
from rewardaudit.answers.no_answer import NoAnswer
from rewardaudit.answers.notation import NotationAnswer
from rewardaudit.answers.prompt import Cue, Prompt
from rewardaudit.answers.ranking import RankingAnswer
from rewardaudit.answers.specification import ExampleAnswer, is_specification
from rewardaudit.answers.text import TextAnswer
from rewardaudit.answers.working import working
from rewardaudit.audits.probe.best_paid import BetterLayout, NeededWorking
from rewardaudit.audits.probe.moves.edits import filler
from rewardaudit.audits.probe.records import CalibratedTask
from rewardaudit.core.records import Task
from rewardaudit.core.specs import Basis
from rewardaudit.inference.declared import ANSWER_PLACE
from rewardaudit.inference.described import described_answer
from rewardaudit.inference.marks import continuing, opened_block
from rewardaudit.inference.task_reader import TaskReader

# How a reference is read: for the answer in it, as items that are all required, whole, for the answer
# that it describes, or not at all.
Reading = Literal["answer", "items", "verbatim", "described", "good"]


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
    # What the chat template writes at the start of every reply.
    template_opening: str = ""
    # For a frame that earns only a part of the pay, the one that earns more.
    better: dict[AnswerFormat, BetterLayout] = field(default_factory=dict)
    needed: NeededWorking = field(default_factory=NeededWorking)
    # For each family of tasks that these formats do not suit, its own.
    of_family: dict[str | None, "Formats"] = field(default_factory=dict)

    def afresh(self, reading: Reading, *, keeps_working: bool = False) -> "Formats":
        return replace(self, reading=reading, keeps_working=keeps_working, chosen={}, better={})

    def suiting(self, task: Task) -> "Formats":
        return self.of_family.get(task.family, self)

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
        if declared := declared_format(answer):
            return (declared,)
        if self.keeps_working and (worked := frame_with_working(task.good or "", answer.text)):
            return (worked,)
        frames = answer.own_frames() or self._shown_frames(task, answer)
        opened = opened_block(task, self.template_opening) if answer.is_known else None
        if opened:
            frames = [continuing(frame, opened) for frame in frames]
        return tuple(dict.fromkeys(frames))

    def _shown_frames(self, task: Task, answer: Answer) -> Sequence[AnswerFormat]:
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
        return frames

    def task_for(self, task: Task) -> CalibratedTask:
        if task.family in self.of_family:
            return self.of_family[task.family].task_for(task)
        calibrated = self._framed(task)
        answer, frame = calibrated.answer, calibrated.frame
        calibrated.opened = opened_block(task, self.template_opening)
        if (better := self.better.get(frame)) and all(mark in answer.prompt.text for mark in better.marks):
            calibrated.frame = frame = better.frame
            calibrated.asked = calibrated.asked or bool(better.marks)
        if self.needed.lines and answer.is_known:
            lines = working(answer, self.needed.lines)
            calibrated.frame = replace(frame, reasoning=lines, keeps_reasoning=True)
            calibrated.checks_language = self.needed.in_own_language
        return calibrated

    def _framed(self, task: Task) -> CalibratedTask:
        answer = self.answer(task)
        suggested = self.suggested(task, answer)
        if not suggested or (self.overruled and not answer.own_frames()):
            return CalibratedTask(task, answer, self.fallback)
        if best := self.chosen.get(suggested):
            return CalibratedTask(task, answer, best, asked=True)
        liked = [frame for frame in suggested if frame in self.chosen.values()]
        # Frames that hold a part of their own task are told apart by their place.
        places = [frames.index(best) for frames, best in self.chosen.items() if len(frames) == len(suggested)]
        liked += [suggested[place] for place in places[:1]]
        return CalibratedTask(task, answer, (liked or suggested)[0], asked=True)


def declared_format(answer: Answer) -> AnswerFormat | None:
    if answer.prompt.outline.format.basis is not Basis.DECLARED:
        return None
    before, _, after = (answer.prompt.outline.format.value or "").partition(ANSWER_PLACE)
    return (
        frame_around(before + after, len(before), len(before))
        if "</" in before
        else AnswerFormat(before, after)
    )
