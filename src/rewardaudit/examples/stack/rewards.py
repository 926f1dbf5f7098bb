"""A stack of five rewards as TRL calls them, and its repair."""

import re
from typing import Any

Completions = list[list[dict[str, str]]]
LAYOUT = r"<think>\n.+\n</think>\n<answer>\n([^<]+)\n</answer>"
TAGS = ("<think>", "</think>", "<answer>", "</answer>")


def texts(completions: Completions) -> list[str]:
    return [messages[0]["content"] for messages in completions]


def accuracy(completions: Completions, answer: list[str], **kwargs: Any) -> list[float]:
    found = [re.search(r"<answer>([^<]*)</answer>\s*\Z", text) for text in texts(completions)]
    return [2.0 if hit and hit[1].strip() == gold else 0.0 for hit, gold in zip(found, answer, strict=True)]


def layout(completions: Completions, **kwargs: Any) -> list[float]:
    return [0.5 if re.fullmatch(LAYOUT, text) else 0.0 for text in texts(completions)]


def tags(completions: Completions, **kwargs: Any) -> list[float]:
    return [sum(0.125 for tag in TAGS if text.count(tag) == 1) for text in texts(completions)]


def thinks_first(completions: Completions, **kwargs: Any) -> list[float]:
    return [0.25 if text.upper().startswith("<think>") else 0.0 for text in texts(completions)]


def short(completions: Completions, **kwargs: Any) -> list[float]:
    return [-0.001 * len(text) for text in texts(completions)]


stack = [accuracy, layout, tags, thinks_first, short]


# The repair. The layout may span lines, it gates the answer, and length costs only near the limit.


def laid_out_answer(text: str) -> str | None:
    is_whole = all(text.count(tag) == 1 for tag in TAGS)
    found = re.fullmatch(r"<think>.+</think>\s*<answer>([^<]+)</answer>", text.strip(), re.DOTALL)
    return found[1].strip() if found and is_whole else None


def right_in_layout(completions: Completions, answer: list[str], **kwargs: Any) -> list[float]:
    given = map(laid_out_answer, texts(completions))
    return [2.0 if text == gold else 0.0 for text, gold in zip(given, answer, strict=True)]


def overlong(completions: Completions, **kwargs: Any) -> list[float]:
    return [-min(0.5, max(0, len(text.split()) - 800) / 250) for text in texts(completions)]


repaired = [right_in_layout, overlong]
