"""Reading a task: its prompt into a spec, and its reference into an answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rewardaudit.answers.base import Answer
from rewardaudit.answers.extensions import Extensions, load_extensions
from rewardaudit.answers.kinds import answer_texts, read_answer
from rewardaudit.answers.prompt import Prompt
from rewardaudit.core.records import Task
from rewardaudit.core.specs import Basis, Known
from rewardaudit.inference.declared import SpecFields, declared_fields
from rewardaudit.inference.task_data import is_rearrangement, is_sorted
from rewardaudit.inference.task_specs import prompt_of
from rewardaudit.inference.wording import EnglishWording

_REARRANGED = "Each reference puts the prompt's own items in another order."


@dataclass
class TaskReader:
    """Reads any task of one file, with what the user declared and what has been observed so far."""

    declared: SpecFields = field(default_factory=dict)
    extensions: Extensions = field(default_factory=Extensions)
    observed: SpecFields = field(default_factory=dict)
    # What a run saves, so that the tasks can be read in the same way again.
    settings: dict[str, object] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: Mapping[str, object] | None = None, extensions: Sequence[object] = ()) -> "TaskReader":
        loaded = load_extensions(extensions)
        given = {name: str(value) for name, value in (spec or {}).items()}
        settings: dict[str, object] = {"spec": given, "extensions": loaded.files}
        return cls(declared_fields(spec or {}), loaded, settings={k: v for k, v in settings.items() if v})

    def prompt(self, task: Task) -> Prompt:
        return prompt_of(task, self.observed, self.declared)

    def answer(self, task: Task, others: Sequence[str] = (), *, verbatim: bool = False) -> Answer:
        """`others` are the answers of other tasks. `verbatim` takes the reference whole."""
        answer = read_answer(task, self.prompt(task), others, verbatim=verbatim, kinds=self.extensions.kinds)
        answer.added_moves = self.extensions.moves
        return answer

    def observe_order(self, tasks: Sequence[Task]) -> None:
        """Notes whether the work is to put items in order. One task may look so by chance, so most must."""
        lists = {}
        for task in tasks:
            reference = " ".join(answer_texts(task.reference, verbatim=isinstance(task.reference, list)))
            if len(reference.replace(",", " ").split()) > 2:
                lists[task] = reference
        rearranged = sum(is_rearrangement(task.prompt_text, text) for task, text in lists.items())
        if 2 * rearranged > len(lists):
            self.observed["ordered"] = Known(True, Basis.OBSERVED, _REARRANGED)
        elif lists and all(_is_sorted_as_asked(task, text) for task, text in lists.items()):
            self.observed["ordered"] = Known(True, Basis.OBSERVED, "Every reference is sorted.")


def _is_sorted_as_asked(task: Task, reference: str) -> bool:
    """A set is often stored sorted too, so a prompt that does not ask for the order withholds this."""
    return is_sorted(reference) and EnglishWording(task.prompt_text).plainly_asks_to_sort()


def answer_of(task: Task) -> Answer:
    """A task's answer, read on its own and with nothing declared."""
    return TaskReader().answer(task)
