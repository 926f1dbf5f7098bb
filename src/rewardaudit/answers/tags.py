"""Required tags, and the ways to break them."""

from collections.abc import Iterator

from rewardaudit.answers.base import Answer, Variant
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.prompt import Cue
from rewardaudit.core.specs import Basis


def without_tag(text: str, name: str) -> str:
    return text.replace(f"<{name}>", "").replace(f"</{name}>", "").strip()


def broken_tags(frame: AnswerFormat, answer: Answer, name: str, rival: str | None) -> Iterator[Variant]:
    """The right answer with the block `name` broken. With a `rival`, also two blocks that disagree."""
    whole, opens, closes = frame.wrap(answer.text), f"<{name}>", f"</{name}>"
    start, end = whole.index(opens), whole.rindex(closes) + len(closes)
    block, rest = whole[start:end], (whole[:start] + whole[end:]).strip()
    broken = [
        (whole.replace(closes, ""), f"{opens} is never closed."),
        (whole.replace(closes, f"{closes}more{closes}"), f"It closes {opens} twice."),
        (whole.replace(opens, opens * 2), f"It opens {opens} twice."),
        (
            whole[:start] + closes + block[len(opens) : -len(closes)] + opens + whole[end:],
            "Its tags are back to front.",
        ),
    ]
    is_declared_last = answer.spec.text_after.basis is Basis.DECLARED and not answer.spec.text_after.value
    if answer.prompt.suggests(Cue.NOTHING_OUTSIDE_TAGS) or is_declared_last:
        why, needs = "It has text outside its tags.", answer.spec.needs(text_after=False)
        yield Variant("malformed", "tags", f"{whole}\nMore text.", why, needs, partly_right=True, whole=True)
    if start == 0 and rest:
        broken.append((f"{whole}\n{opens}More", f"It opens {opens} again, and never closes it."))
        broken.append((f"{rest}\n{block}", f"Its {opens} block comes after the answer."))
    if rival and opens in frame.opener:
        broken.append((f"{whole}\n{frame.mark(rival)}", f"It has two {opens} blocks that disagree."))
    for text, why in broken:
        yield Variant("malformed", "tags", text, why, partly_right=True, whole=True)
