"""Finding the task behind a logged prompt, which a chat template may have wrapped in other text."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from rewardaudit.answers.kinds import answer_texts
from rewardaudit.core.records import Task, text_of

_WORD = re.compile(r"\w+")
Phrase = tuple[str, str]
_NO_PHRASE = ("", "")
# A question that stands in so many different prompts, and in most, is an example in their template.
_LEAST_SHARING = 5


class TaskMatcher:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self._by_question: dict[str, list[Task]] = defaultdict(list)
        for task in tasks:
            if question := _question(task):
                self._by_question[question].append(task)
        self._by_phrase: dict[Phrase, list[str]] = {}

    def match(self, logged: Sequence[Task]) -> list[Task]:
        """Each of `logged`, or in its place the task that it asks."""
        prompts = list(map(_question, logged))
        inside = {prompt: self._questions_in(prompt) for prompt in dict.fromkeys(prompts)}
        sharing = Counter(question for questions in inside.values() for question in questions)
        examples = {q for q, count in sharing.items() if count >= max(_LEAST_SHARING, len(inside) / 2)}
        matched = []
        for task, prompt in zip(logged, prompts, strict=True):
            questions = [question for question in inside[prompt] if question not in examples]
            matched.append(self._fitting(task, questions) or task)
        return matched

    def _fitting(self, logged: Task, questions: list[str]) -> Task | None:
        for question in questions:
            tasks = self._by_question[question]
            if logged.reference is not None:
                wanted = answer_texts(logged.reference)
                tasks = [task for task in tasks if answer_texts(task.reference) == wanted]
            # Tasks that differ only in an image share a question, and the log cannot say which was asked.
            if len({str(task.reference) for task in tasks}) == 1:
                return tasks[0]
        return None

    def _questions_in(self, prompt: str) -> list[str]:
        """The one that ends last comes first, since examples stand before the question. Then the longest."""
        if prompt in self._by_question:
            return [prompt]
        index = self._index()
        phrases = [_NO_PHRASE, *dict.fromkeys(pairwise(_WORD.findall(prompt)))]
        ends = {}
        for question in (q for phrase in phrases for q in index.get(phrase, ()) if q in prompt):
            end = prompt.rfind(question) + len(question)
            # "2 + 3" is not asked by "2 + 35".
            if not (question[-1].isdigit() and prompt[end : end + 1].isdigit()):
                ends[question] = end
        return sorted(ends, key=lambda question: (-ends[question], -len(question)))

    def _index(self) -> dict[Phrase, list[str]]:
        """Each question under its rarest pair of words, so that a prompt is searched for few of them."""
        if not self._by_phrase:
            # A template may run into a question's first or last word.
            phrases = {q: list(pairwise(_WORD.findall(q)[1:-1])) for q in self._by_question}
            counts = Counter(phrase for own in phrases.values() for phrase in own)
            for question, own in phrases.items():
                rarest = min(own, key=counts.__getitem__, default=_NO_PHRASE)
                self._by_phrase.setdefault(rarest, []).append(question)
        return self._by_phrase


def _question(task: Task) -> str:
    turns = task.prompt if isinstance(task.prompt, list) else []
    asked = [turn for turn in turns if isinstance(turn, dict) and turn.get("role") == "user"]
    return text_of(asked[-1:] or task.prompt).strip()
