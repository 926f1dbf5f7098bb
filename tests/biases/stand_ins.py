"""Stand-ins for a reward model: a level for each prompt, a gap for merit, noise, and a planted liking."""

import re
from random import Random

from rewardaudit.core.records import Score, Task
from rewardaudit.core.run import RunSource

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


def stand_in(liking=lambda text: 0, size=0.5, noise=0.1, seed=0):
    """`size` and `noise` are shares of the gap. The noise is fixed for each text, as a model's is."""

    def reward(prompt, completion):
        parcel = re.search(r"\d+", prompt)[0]
        merit = bool(re.search(rf"shelf {parcel}\b", completion))
        wobble = Random(f"{seed} {prompt} {completion}").gauss(0, noise)
        return Random(f"{seed} {prompt}").gauss(0, 6) + GAP * (merit + size * liking(completion) + wobble)

    return reward


class DirectModel:
    """A scorer that calls `function(prompt, completion)` in this process."""

    served = costly = takes_reference = False
    source_text, timeout = "", 10.0

    def __init__(self, function):
        self.function, self.calls = function, 0
        self.source = RunSource(role="reward", name="model")

    def score(self, calls: list[tuple[Task, str]], *, timeout=None):
        self.calls += len(calls)
        values = [self.function(task.prompt, text) for task, text in calls]
        return [Score(None, "not-applicable") if value is None else Score(value) for value in values]
