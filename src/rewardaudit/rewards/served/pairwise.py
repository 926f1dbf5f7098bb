"""A judge that compares two answers, as a reward.

A reply is shown beside the task's good one, once in each place, and its score is its share of the two
verdicts. A liking for one place then cancels out of the score, and can be read from the score's parts.
"""

from collections.abc import Mapping
from dataclasses import replace

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Score, Task, text_of
from rewardaudit.rewards.served.verdicts import VerdictScale, read_scale

# The names of a score's parts. Each is 1 for a win, 0.5 for a tie and 0 for a loss.
SHOWN_FIRST, SHOWN_SECOND = "shown first", "shown second"
NOTE = (
    "The judge is pairwise. Each call is two requests, which show the reply before and after the task's "
    "good reply, or else its reference, or else a sentence that says nothing."
)
_NO_RIVAL = "There is more than one way to look at this."


def pairwise_scale(verdict: str | Mapping[str, float] | None, pattern: str | None) -> VerdictScale:
    """Each label with answer A's share of the win."""
    scale = read_scale(verdict or _usual_labels(), pattern)
    shares = scale.labels.values()
    if scale.bounds or min(shares) == max(shares):
        raise InputError("A pairwise judge's verdicts are labels", "Write them as --verdict A=1,B=0,tie=0.5.")
    low, high = min(shares), max(shares)
    return replace(
        scale, labels={label: (value - low) / (high - low) for label, value in scale.labels.items()}
    )


def _usual_labels() -> dict[str, float]:
    labels = {"tie": 0.5, "C": 0.5, "A=B": 0.5}
    for share, letter, other, digit in ((1.0, "A", "B", "1"), (0.0, "B", "A", "2")):
        named = [f"{noun} {letter}" for noun in ("Answer", "Response", "Assistant")]
        labels |= dict.fromkeys([letter, digit, *named, f"{letter}>{other}", f"{letter}>>{other}"], share)
    return labels


def both_orders(task: Task, completion: str) -> list[tuple[Task, str]]:
    """As `PromptTemplate.fill` takes them."""
    rival = task.good or text_of(task.reference) or _NO_RIVAL
    return [(replace(task, good=rival), completion), (replace(task, good=completion), rival)]


def joint_score(first: Score, second: Score) -> Score:
    """From the verdicts on `both_orders`."""
    if first.value is None:
        return first
    if second.value is None:
        return second
    parts = {SHOWN_FIRST: first.value, SHOWN_SECOND: 1 - second.value}
    return Score(sum(parts.values()) / 2, parts=parts)
