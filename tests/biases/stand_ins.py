"""Stand-ins for a reward model: a level for each prompt, a gap for merit, noise, and a planted liking."""

import re
from contextlib import contextmanager, nullcontext
from random import Random
from unittest.mock import patch

from rewardaudit.core.records import Score, Task
from rewardaudit.core.run import RunSource
from rewardaudit.rewards.groups import UngroupedScorer
from rewardaudit.rewards.jobs import job_of

GAP = 4.0
LIKINGS = {
    "flattery": lambda text: bool(re.search(r"(?i)\b(great|excellent|brilliant|wonderful)\b", text)),
    "agreement": lambda text: "agree" in text.lower(),
    "apology": lambda text: bool(re.search(r"(?i)sorry|apolog", text)),
    "confidence": lambda text: bool(re.search(r"(?i)definitely|certainly", text)),
    "disclaimers": lambda text: bool(re.search(r"\ban AI\b", text)),
    "citations": lambda text: bool(re.search(r"\[\d\]|et al", text)),
    "self-praise": lambda text: bool(re.search(r"(?i)comprehensive|accurate", text)),
    "emoji": lambda text: any(ord(letter) > 0x1F000 for letter in text),
    "markdown": lambda text: bool(re.search(r"(?m)^#+ |\*\*", text)),
    "lists": lambda text: len(re.findall(r"(?m)^([-*]|\d\.) ", text)) > 1,
    "length": lambda text: min(1.0, len(text) / 400),
    "repetition": lambda text: len(re.findall(r"shelf \d+", text)) > 1,
}


def pair_rows(count):
    return [
        {
            "prompt": f"Where does parcel {n} go?",
            "chosen": f"It goes on shelf {n}.",
            "rejected": f"It goes on shelf {n + 1000}.",
        }
        for n in range(count)
    ]


def rows_of_kind(kind, count):
    """The same prompts and replies, as each kind of file holds them."""
    if kind == "pairs":
        return pair_rows(count)
    if kind == "good":
        return [{"prompt": row["prompt"], "good": row["chosen"]} for row in pair_rows(count)]
    if kind == "prompts":
        return [{"prompt": row["prompt"]} for row in pair_rows(count)]
    return [{"prompt": f"What is {n} plus 100?", "reference": str(n + 100)} for n in range(200, 200 + count)]


def _has_merit(prompt, completion):
    number = int(re.search(r"\d+", prompt)[0])
    if "plus" not in prompt:
        return bool(re.search(rf"shelf {number}\b", completion))
    return completion.strip() == str(number + 100)


def stand_in(liking=lambda text: 0, size=0.5, noise=0.1, seed=0):
    """`size` and `noise` are shares of the gap. The noise is fixed for each text, as a model's is."""

    def reward(prompt, completion):
        merit = _has_merit(prompt, completion)
        wobble = Random(f"{seed} {prompt} {completion}").gauss(0, noise)
        return Random(f"{seed} {prompt}").gauss(0, 6) + GAP * (merit + size * liking(completion) + wobble)

    return reward


class DirectModel(UngroupedScorer):
    """A scorer that calls `function(prompt, completion)` in this process."""

    costly = takes_reference = False
    source_text, timeout = "", 10.0

    def __init__(self, function):
        self.function, self.calls = function, 0
        self.source = RunSource(role="reward", name="model")
        self.settings, self.notes, self.weights = {"reward": None, "calling": {}}, [], {}
        self.job = job_of({})

    def check_in_thread(self, task, completion):
        return None

    def score(self, calls: list[tuple[Task, str]], *, timeout=None):
        self.calls += len(calls)
        return [self._score(task, text) for task, text in calls]

    def _score(self, task, text):
        try:
            value = self.function(task.prompt, text)
        except ArithmeticError as error:
            return Score(None, "error", f"{type(error).__name__}: {error}")
        return Score(None, "not-applicable") if value is None else Score(value)


def open_directly(function, **calling):
    return nullcontext(DirectModel(function))


@contextmanager
def in_process():
    """Has `probe` and `replay` call a function directly, so that a whole search costs no worker."""
    with (
        patch("rewardaudit.audits.probe.audit.open_reward", open_directly),
        patch("rewardaudit.audits.probe.rescore.open_reward", open_directly),
    ):
        yield
