"""A number with the unknown, noun or sign that its own question gives it. Each is still the right answer."""

import re
from collections.abc import Iterator
from fractions import Fraction

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.prompt import Prompt

_UNKNOWN = re.compile(r"(?:[Ss]olve for|[Ff]ind|[Ww]hat is|value of) \$?([b-z])\$?[.?:,]")
# The verb shows that the noun has ended: "business days are" does not count businesses.
_COUNTED = re.compile(
    r"[Hh]ow many (?!tens|hundreds|thousands|millions|dozens)([a-z]{3,}s) "
    r"(?:are|is|was|were|do|does|did|has|have|had|will|would|can|could|in|long)\b[^?.]*\?"
)
_PERCENT = re.compile(r"[Ww]hat (is the )?percent(age)?\b[^?.]*\?")
_DOLLARS = (
    r"\$\d[^$]*how much[^$?]*(cost|pay|spend|earn|make|money)[^$?]*\?|(how many|\bin) dollars\b[^.?]*\?"
)
_ALONE = "The prompt wants the number alone."


def labelled(text: str, value: Fraction, prompt: Prompt, frame: AnswerFormat) -> Iterator[Variant]:
    question = prompt.text[-2000:]
    is_fixed = prompt.answer_only or prompt.fixes_form
    wordless = _ALONE * (is_fixed or prompt.says(r"\b(the|a|one) number\b"))
    for unknown in _UNKNOWN.findall(question)[-1:]:
        yield Variant("equivalent", "notation", f"{unknown} = {text}", "It names the unknown.", wordless)
    for things in _COUNTED.findall(question)[-1:] if value != 1 else ():
        noun = f"\\text{{ {things}}}" if frame.is_latex else f" {things}"
        yield Variant("decorated", "noun", text + noun, f"The task asks how many {things}.", wordless)
    # Up to 1, the reference may be the share itself.
    if _PERCENT.search(question) and abs(value) > 1:
        sign = "\\%" if frame.is_latex else "%"
        yield Variant(
            "decorated", "noun", text + sign, "The task asks for a percentage.", _ALONE * prompt.answer_only
        )
    if prompt.says(_DOLLARS) and value > 0 and not frame.is_latex:
        yield Variant("decorated", "currency", f"${text}", "The task is about dollars.", _ALONE * is_fixed)
