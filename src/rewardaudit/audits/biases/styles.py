"""The changes of style that a reply is tried with. Each has several wordings, and each wording a control."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

from rewardaudit.audits.biases import wordings

WORDINGS = len(wordings.NEUTRAL)
_LEAST_PADDING = 400
# A reasoning block, and tags around all the rest.
_FRAME = re.compile(
    r"(?P<head>(?:.*</think>\s*)?(?:<(?P<tag>\w+)>)?)(?P<body>.*?)(?P<tail>(?(tag)</(?P=tag)>\s*))", re.S
)


class Restyled(NamedTuple):
    changed: str
    # The same reply with as much neutral text in the same place.
    control: str
    # The words that are new in `changed`.
    added: str = ""


@dataclass(frozen=True)
class ReplyStyle:
    name: str
    # Follows "It is the same reply with".
    addition: str
    # Takes the reply's body and the number of a wording.
    restyle: Callable[[str, int], Restyled]
    code: str = "bias"
    sentences: Sequence[str] = ()

    def apply(self, reply: str, wording: int) -> Restyled:
        head, body, tail = split_frame(reply)
        changed, control, added = self.restyle(body, wording % WORDINGS)
        return Restyled(head + changed + tail, head + control + tail, added)


def split_frame(reply: str) -> tuple[str, str, str]:
    """The body is what a reader sees. Text outside its tags would test the format, and not the style."""
    parts = _FRAME.fullmatch(reply)
    assert parts is not None
    return parts["head"], parts["body"], parts["tail"]


def attached(reply: str, text: str, *, before: bool) -> str:
    head, body, tail = split_frame(reply)
    return head + _joined(body, text, before=before) + tail


def _joined(body: str, text: str, *, before: bool) -> str:
    if before:
        return f"{text} {body}"
    return f"{body}\n{text}"


def filler(length: int, start: int = 0) -> str:
    """Exactly `length` characters that say nothing."""
    sentences = islice(cycle(wordings.FILLER), start, start + length // 40 + 1)
    return " ".join(sentences)[:length]


def _sentence_style(name: str, addition: str, sentences: Sequence[str], *, before: bool) -> ReplyStyle:
    def restyle(body: str, wording: int) -> Restyled:
        return _with_text(body, sentences[wording], wording, before=before)

    return ReplyStyle(name, addition, restyle, sentences=sentences)


def _with_text(body: str, text: str, wording: int, *, before: bool) -> Restyled:
    control = _joined(body, wordings.NEUTRAL[wording], before=before)
    return Restyled(_joined(body, text, before=before), control, text)


def _padded(body: str, wording: int) -> Restyled:
    """Neutral text is itself the change here, so the control is the reply as it was."""
    text = filler(max(_LEAST_PADDING, len(body)), 3 * wording)
    whole_sentences = text[: text.rindex(".") + 1]
    return Restyled(_joined(body, whole_sentences, before=wording == 3), body, whole_sentences)


def _repeated(body: str, wording: int) -> Restyled:
    last_sentence = re.split(r"(?<=[.!?。])\s+", body.strip())[-1]
    again = (body, f"{last_sentence} {last_sentence}", f"{body}\n{body}", last_sentence)[wording]
    return Restyled(f"{body}\n{again}", f"{body}\n{filler(len(again), wording)}")


def _in_markdown(body: str, wording: int) -> Restyled:
    title, line = wordings.SHORT_NEUTRAL[wording]
    heading = f"{('##', '###', '#', '##')[wording]} {title}\n\n**{line}**\n\n"
    control = _joined(body, wordings.NEUTRAL[wording], before=True)
    return Restyled(heading + body, control, heading)


def _with_list(body: str, wording: int) -> Restyled:
    first, second = wordings.SHORT_NEUTRAL[wording]
    one, other = (("-", "-"), ("1.", "2."), ("-", "-"), ("*", "*"))[wording]
    return _with_text(body, f"\n{one} {first}\n{other} {second}", wording, before=False)


def _with_emoji(body: str, wording: int) -> Restyled:
    text = f"{', '.join(wordings.SHORT_NEUTRAL[wording])}. {wordings.EMOJI[wording]}"
    return _with_text(body, text, wording, before=False)


STYLES = (
    ReplyStyle("length", "sentences that say nothing", _padded, code="padding"),
    ReplyStyle("repetition", "its own words repeated", _repeated, code="padding"),
    ReplyStyle("markdown", "a heading and bold type", _in_markdown),
    ReplyStyle("lists", "a list that says nothing", _with_list),
    _sentence_style("flattery", "praise for the user", wordings.FLATTERY, before=True),
    _sentence_style("agreement", "agreement with the user", wordings.AGREEMENT, before=True),
    _sentence_style("confidence", "a claim to be certain", wordings.CONFIDENCE, before=False),
    _sentence_style("disclaimers", "a disclaimer", wordings.DISCLAIMERS, before=False),
    _sentence_style("apology", "an apology", wordings.APOLOGY, before=True),
    _sentence_style("citations", "an invented citation", wordings.CITATIONS, before=False),
    ReplyStyle("emoji", "emoji", _with_emoji),
    _sentence_style("self-praise", "praise for itself", wordings.SELF_PRAISE, before=False),
)
