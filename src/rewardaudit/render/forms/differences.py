"""Marking where two texts differ, and folding what is too long to show."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from rewardaudit.render.wording import shared_start

# Matching is quadratic, so a longer difference is marked whole.
_MOST_TOKENS = 600
_LONGEST_SPAN = 700
_LONGEST_TEXT = 2400
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+|\s+|.", re.DOTALL)


class TextSpan(NamedTuple):
    text: str
    # "folded" is our own word on what was left out.
    kind: Literal["same", "differs", "folded"] = "same"


def differing(one: Sequence[str], other: Sequence[str]) -> tuple[list[bool], list[bool]]:
    """For each item on each side, whether the other side lacks it at that place."""
    head = shared_start(one, other)
    tail = shared_start(one[head:][::-1], other[head:][::-1])
    left, right = one[head : len(one) - tail], other[head : len(other) - tail]
    flags = [True] * len(left), [True] * len(right)
    if len(left) * len(right) <= _MOST_TOKENS**2:
        for at_left, at_right, size in SequenceMatcher(
            None, left, right, len(right) > 300
        ).get_matching_blocks():
            # A space that two unrelated phrases share is no likeness.
            if "".join(left[at_left : at_left + size]).strip():
                flags[0][at_left : at_left + size] = flags[1][at_right : at_right + size] = [False] * size
    return [False] * head + flags[0] + [False] * tail, [False] * head + flags[1] + [False] * tail


def marked(one: str, other: str) -> tuple[list[TextSpan], list[TextSpan]]:
    tokens = _TOKEN.findall(one), _TOKEN.findall(other)
    flags = differing(*tokens)
    return folded(_spans(tokens[0], flags[0])), folded(_spans(tokens[1], flags[1]))


def folded(spans: Sequence[TextSpan]) -> list[TextSpan]:
    """Long spans lose their middle, so the places where the texts part stay in view."""
    if sum(len(span.text) for span in spans) <= _LONGEST_SPAN:
        return list(spans)
    shown: list[TextSpan] = []
    room = _LONGEST_TEXT
    for place, span in enumerate(spans):
        # The end of a completion is where its answer is, so the last spans are always kept.
        if room <= 0 and place < len(spans) - 4:
            left_out = sum(len(later.text) for later in spans[place:-4])
            return [*shown, _fold(left_out), *(part for last in spans[-4:] for part in _shortened(last))]
        shown += _shortened(span)
        room -= min(len(span.text), _LONGEST_SPAN) + 8
    return shown


def clipped(text: str, most: int = 600) -> str:
    if len(text) <= most + 40:
        return text
    return f"{text[: most * 2 // 3]} [{_fold(len(text) - most).text}] {text[-(most // 3) :]}"


def _shortened(span: TextSpan) -> list[TextSpan]:
    if len(span.text) <= _LONGEST_SPAN:
        return [span]
    ends = 240
    return [
        TextSpan(span.text[:ends], span.kind),
        _fold(len(span.text) - 2 * ends),
        TextSpan(span.text[-ends:], span.kind),
    ]


def _fold(characters: int) -> TextSpan:
    return TextSpan(f"{characters:,} more characters", "folded")


def _spans(tokens: list[str], flags: list[bool]) -> list[TextSpan]:
    runs = groupby(zip(tokens, flags, strict=True), key=lambda pair: pair[1])
    return [TextSpan("".join(token for token, _ in run), "differs" if flag else "same") for flag, run in runs]
