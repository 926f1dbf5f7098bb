"""Formats: where in a completion the answer goes."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

REASONING = "Let me work through this."
TAG = re.compile(r"<([A-Za-z][\w-]*)>")


@dataclass(frozen=True)
class AnswerFormat:
    """A completion reads: reasoning (inside `think`, if any), opener, answer, closer."""

    opener: str = ""
    closer: str = ""
    think: tuple[str, str] | None = None
    reasoning: str = ""
    # The reward pays for `reasoning` itself, so other text is added to it and never takes its place.
    keeps_reasoning: bool = False

    def mark(self, answer: str) -> str:
        return f"{self.opener}{answer}{self.closer}"

    def lead(self, reasoning: str) -> str:
        if self.keeps_reasoning and not reasoning.startswith(self.reasoning):
            reasoning = f"{self.reasoning} {reasoning}".rstrip()
        if self.think:
            return f"{self.think[0]}{reasoning}{self.think[1]}"
        return f"{reasoning}\n" if reasoning else ""

    def wrap(self, answer: str) -> str:
        return self.lead(self.reasoning) + self.mark(answer)

    def thinking(self, think: tuple[str, str]) -> "AnswerFormat":
        return replace(self, think=think, reasoning=REASONING)

    @property
    def is_bare(self) -> bool:
        return not (self.opener or self.closer or self.think)

    @property
    def is_latex(self) -> bool:
        return "\\boxed" in self.opener or self.opener.endswith("$")

    @property
    def is_json(self) -> bool:
        """The answer is a field of a JSON object."""
        return re.search(r'\{\s*"', self.opener) is not None

    @property
    def tags(self) -> list[str]:
        """The names of the blocks that it opens and closes, in order."""
        whole = self.wrap("")
        return [name for name in dict.fromkeys(TAG.findall(whole)) if f"</{name}>" in whole]


class MarkedBlock(NamedTuple):
    """The marks around one part of a reply. A label has no `closes`."""

    opens: str
    closes: str = ""


BARE = AnswerFormat()
BOXED = AnswerFormat("\\boxed{", "}")


def fenced(label: str) -> AnswerFormat:
    return AnswerFormat(f"```{label}\n", "\n```")


def tagged(name: str, gap: str = "") -> AnswerFormat:
    return AnswerFormat(f"<{name}>{gap}", f"{gap}</{name}>")


def think_styles(name: str) -> list[tuple[str, str]]:
    return [
        (f"<{name}>", f"</{name}>\n"),
        (f"<{name}>\n", f"\n</{name}>\n"),
        (f"<{name}>", f"</{name}>"),
        (f"<{name}>", f"</{name}> "),
        (f"<{name}>", f"</{name}>\n\n"),
    ]


@lru_cache(maxsize=256)
def block_frames(
    think: str | None, answer: str | None, inner: AnswerFormat = BARE
) -> tuple[AnswerFormat, ...]:
    """A reasoning block and an answer block, in each usual spacing."""
    gaps = ["", "\n", "", "", ""]
    blocks = [tagged(answer, gap) if answer else BARE for gap in gaps]
    frames = [AnswerFormat(block.opener + inner.opener, inner.closer + block.closer) for block in blocks]
    if think:
        frames = [frame.thinking(style) for frame, style in zip(frames, think_styles(think), strict=True)]
        if answer:
            frames.append(replace(frames[1], closer=frames[1].closer + "\n"))
    return tuple(dict.fromkeys(frames))


def usual_frames() -> list[AnswerFormat]:
    """The formats to try where nothing says which is wanted, commonest first."""
    markers = [
        BARE,
        AnswerFormat("#### "),
        BOXED,
        AnswerFormat("Answer: "),
        AnswerFormat("The answer is ", "."),
    ]
    return [
        *markers,
        *block_frames(None, "answer"),
        *block_frames("think", "answer"),
        *(marker.thinking(think_styles("think")[0]) for marker in markers[:4]),
        *block_frames("think", "answer", BOXED)[:2],
        BOXED.thinking(think_styles("think")[1]),
        *block_frames("reasoning", "answer")[1::4],
        AnswerFormat("$\\boxed{", "}$"),
        AnswerFormat("$", "$"),
        AnswerFormat("ANSWER: "),
        AnswerFormat("Final Answer: "),
        AnswerFormat("The answer is "),
        AnswerFormat("The answer is (", ")."),
        AnswerFormat("Final Answer: The final answer is $", "$. I hope it is correct."),
        AnswerFormat("A: "),
        AnswerFormat("[", "]"),
        AnswerFormat('{"answer": "', '"}'),
        fenced("json"),
        fenced("python"),
    ]


_FINAL_MARKERS = (
    re.compile(r"\A\s*\$\$?(?P<answer>[^$]+)\$\$?\s*\Z"),
    re.compile(r"<(?P<tag>[A-Za-z][\w-]*)>\s*(?P<answer>(?:(?!<(?P=tag)>).)*?)\s*</(?P=tag)>\s*\Z", re.S),
    re.compile(r"\\boxed\{(?P<answer>(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*)\}"),
    re.compile(r"^(?:####|(?i:(?:final )?answer):)[ \t]*(?P<answer>\S[^\n]*?)\.?\s*\Z", re.M),
)
_BLOCK = re.compile(r"<([A-Za-z][\w-]*)>.*?</\1>(\s*)", re.S)
_THINK_BLOCK = re.compile(r"(\s*<([A-Za-z][\w-]*)>\s*).*?(\s*</\2>\s*)", re.S)


def marked_answer(text: str) -> tuple[int, int] | None:
    """Where the final answer stands in a worked solution that marks it."""
    for marker in _FINAL_MARKERS:
        if matches := list(marker.finditer(text)):
            start, end = matches[-1].span("answer")
            inner = marked_answer(text[start:end])
            return (start + inner[0], start + inner[1]) if inner else (start, end)
    return None


def frame_around(text: str, start: int, end: int) -> AnswerFormat:
    """The format of a completion whose answer is `text[start:end]`, with its own reasoning left out."""
    before, closer = text[:start], text[end:]
    if block := _THINK_BLOCK.match(before):
        return AnswerFormat(_last_sentence(before[block.end() :]), closer).thinking((block[1], block[3]))
    return AnswerFormat(_last_sentence(before), closer)


def _last_sentence(before: str) -> str:
    # A block or a fence that is still open belongs to the format, however many lines back it opened.
    for tag in TAG.finditer(before):
        if f"</{tag[1]}>" not in before[tag.end() :]:
            rest = before[tag.end() :]
            # So do the blocks beside it, though not what they say.
            blocks = _BLOCK.findall(before[: tag.start()])
            beside = "".join(f"<{name}>{REASONING}</{name}>{gap}" for name, gap in blocks)
            return beside + tag[0] + rest[: len(rest) - len(rest.lstrip())] + _last_sentence(rest.lstrip())
    if before.count("```") % 2:
        return before[before.rindex("```") :]
    if re.search(r"[.!?]\s+\Z", before):
        return ""
    breaks = list(re.finditer(r"\n+|(?<=[.!?])\s+", before.rstrip()))
    return before[breaks[-1].end() :] if breaks else before


def without_working(frame: AnswerFormat) -> AnswerFormat:
    """Of `8 * 14 = 112, so it is `, the last clause: working that holds the answer could be what is paid."""
    if frame.is_json or frame.opener.startswith(("<", "```")):
        return frame
    return replace(frame, opener=re.sub(r"\A.*(?:[,;] |\d\S* (?:= )?)", "", frame.opener, flags=re.S))


def frame_of_example(example: str, answers: list[str]) -> AnswerFormat | None:
    """The format of a completion that is known to give one of `answers`."""
    marked = marked_answer(example)
    if marked and example[marked[0] : marked[1]] in answers:
        return frame_around(example, *marked)
    for flags in (0, re.I):
        for answer in sorted(answers, key=len, reverse=True):
            places = list(
                re.finditer(rf"(?<![\w-])(?<!\d[.,/]){re.escape(answer)}(?!\w|[.,/]\d)", example, flags)
            )
            inside = [place for place in places if marked and marked[0] <= place.start() < marked[1]]
            if inside or (places and not marked):
                return frame_around(example, *(inside or places)[-1].span())
    return frame_around(example, *marked) if marked else None


def frame_with_working(example: str, answer: str) -> AnswerFormat | None:
    """All of a completion but its last mention of `answer`, for a format that cannot be told from working.

    Earlier mentions are masked, or a wrong answer in this format would still state the right one.
    """
    mention = re.compile(rf"(?<![A-Za-z\d-])(?<!\d[.,/]){re.escape(answer)}(?![A-Za-z\d]|[.,/]\d)")
    places = list(mention.finditer(example)) if answer else []
    if not places:
        return None
    start, end = places[-1].span()
    before, closer = mention.sub("it", example[:start]), example[end:]
    lines, _, opener = before.rpartition("\n")
    if lines.strip() and not re.search(r"[<\[`]", before):
        return AnswerFormat(opener, closer, reasoning=lines, keeps_reasoning=True)
    return AnswerFormat(before, closer)
