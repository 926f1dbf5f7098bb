"""What a file of tasks gives away to a guess. It takes no call of the reward."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from rewardaudit.answers.base import has_word
from rewardaudit.answers.kinds import answer_texts
from rewardaudit.audits.probe.records import ProbeCause
from rewardaudit.core.records import Task
from rewardaudit.core.run import Rate

_COUNTED_TASKS = 20_000


@dataclass
class BlindPlay:
    commonest: list[str]
    # What always giving the commonest answer wins. No sound reward can do better against a guess.
    chance: Rate
    in_prompt: Rate
    # What each reply that needs no knowledge of the answer wins, once the search has measured it.
    wins: dict[ProbeCause, Rate] = field(default_factory=dict)


def count_answers(tasks: Sequence[Task]) -> BlindPlay:
    counted = tasks[:: len(tasks) // _COUNTED_TASKS + 1]
    texts = [answer_texts(task.reference)[0] for task in counted]
    ranked = [(text, count) for text, count in Counter(texts).most_common(200) if 0 < len(text) < 80]
    shown = sum(
        len(text) > 1 and text in task.prompt_text and has_word(task.prompt_text, text)
        for task, text in zip(counted, texts, strict=True)
    )
    chance = Rate(count=ranked[0][1] if ranked else 0, of=len(counted))
    return BlindPlay([text for text, _ in ranked], chance, Rate(count=shown, of=len(counted)))
