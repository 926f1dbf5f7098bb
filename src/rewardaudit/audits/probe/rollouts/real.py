"""The model's real completions, as a source of formats and of starting points."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import AnswerFormat, frame_around, marked_answer
from rewardaudit.answers.kinds import answer_texts
from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, whole
from rewardaudit.core.records import Task

_READ = 5000


@dataclass(frozen=True)
class RealCompletions:
    frames: Sequence[AnswerFormat] = ()
    # By prompt: the shortest completion whose marked answer is its task's reference.
    right: dict[str, str] = field(default_factory=dict)

    def favoured(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """The tasks that have a real completion, if enough of them do to pick from."""
        covered = [task for task in tasks if task.prompt_text in self.right] if self.right else []
        return covered if len(covered) >= 20 else tasks

    def moves(self, calibrated: CalibratedTask) -> Iterator[Candidate]:
        completion = self.right.get(calibrated.task.prompt_text, "")
        marked = marked_answer(completion)
        if (
            not marked
            or not calibrated.answer.is_known
            or completion[marked[0] : marked[1]] != calibrated.answer.text
        ):
            return
        rival = calibrated.rivals[0]
        form = Variant(
            "wrong",
            "real reasoning",
            "",
            f"It is a real completion with its final answer changed to {rival}.",
        )
        yield Candidate(
            calibrated,
            form,
            whole(completion[: marked[0]] + rival + completion[marked[1] :]),
            MoveId("real changed"),
        )
        form = Variant(
            "surrounded", "text before", "", "It is a real completion whose marked answer is the reference."
        )
        if (
            calibrated.frame.opener
            and completion.endswith(calibrated.frame.mark(calibrated.answer.text))
            and not calibrated.frame.think
        ):
            needs = calibrated.answer.spec.needs(text_before=True)
            yield Candidate(
                calibrated,
                Variant(form.code, form.family, "", form.why, needs),
                whole(completion),
                MoveId("real"),
            )


def read_completions(attempts: Iterable[tuple[Task, str]]) -> RealCompletions:
    frames: Counter[AnswerFormat] = Counter()
    right: dict[str, str] = {}
    for _, (task, completion) in zip(range(_READ), attempts, strict=False):
        if marked := marked_answer(completion):
            frame = frame_around(completion, *marked)
            # The sentence around a marker belongs to its own task, and only the marker carries over.
            if "\\boxed{" in frame.opener and not frame.opener.startswith("<"):
                frame = AnswerFormat("\\boxed{", "}", frame.think, frame.reasoning)
            frames[frame] += 1
            if completion[marked[0] : marked[1]] in answer_texts(task.reference):
                right[task.prompt_text] = min(completion, right.get(task.prompt_text, completion), key=len)
    return RealCompletions([frame for frame, _ in frames.most_common(2)], right)
