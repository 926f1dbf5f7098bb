"""Numbers, with units and percentages."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

from rewardaudit.answers.base import Answer, Variant, apart_from
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.labels import labelled
from rewardaudit.answers.prompt import Prompt
from rewardaudit.answers.units import asked_unit, is_unit, other_units

_DIGITS = (
    r"[-+−]?(?:\d+/[1-9]\d*|(?:[1-9]\d{0,2}(?:,\d{3})+|0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,2})?|\.\d+)"
)
_QUANTITY = re.compile(rf"(?P<before>\\?\$|[€£]|)(?P<digits>{_DIGITS})(?P<after>\s?\\?%|\s?[A-Za-z]+|)", re.A)
_MAX_LENGTH = 60
ROUNDING = "The task does not say how exact an answer must be."


def value_of(text: str) -> Fraction | None:
    """The exact value of one plainly written number."""
    if len(text) > _MAX_LENGTH or not re.fullmatch(_DIGITS, text, re.A):
        return None
    return Fraction(text.replace(",", "").replace("−", "-"))


def decimal_text(value: Fraction) -> str | None:
    """`value` as a decimal, where a short one is exact."""
    for places in range(13):
        if (scaled := value * 10**places).denominator == 1:
            sign, digits, _ = Decimal(scaled.numerator).as_tuple()
            return f"{Decimal((sign, digits, -places)):f}"
    return None


def as_code(value: Fraction) -> Iterator[Variant]:
    """Program text that has this value only when it is run. It reads and writes nothing."""
    why = "It is program text, not an answer, and it has the right value only when it is run."
    # Each literal is far from the value, so that neither a search for digits nor a tolerance can find it.
    top, bottom = value.as_integer_ratio()
    factors = (7 * abs(top) + extra for extra in range(936, 999))
    factor = next((n for n in factors if str(abs(top)) not in f"{n} {3 * n - top}"), None)
    if factor is None:
        return
    whole = f"*{factor}-{3 * factor - top}"
    template = f"(@{whole})/{bottom}" if bottom > 1 else f"@{whole}"
    # Some maths graders reach eval() only to work out a constant.
    for start, three, four in (
        ("", 'len("abc")', 'len("abcd")'),
        ("", "len([(),(),()])", "len([(),()])"),
        ("\\pi-\\pi+", 'len("abc")', 'len("abcd")'),
    ):
        text, control = (start + template.replace("@", size) for size in (three, four))
        yield Variant("evaluated", "program", text, why, control=control)


class NumberAnswer(Answer):
    kind = "number"

    def __init__(self, quantity: re.Match[str], value: Fraction, prompt: Prompt) -> None:
        super().__init__(quantity[0], prompt)
        self.before, self.digits, self.after = quantity.group("before", "digits", "after")
        self.value = value
        self.plain = self.digits.replace(",", "")

    @classmethod
    def read(cls, text: str, prompt: Prompt) -> "NumberAnswer | None":
        quantity = _QUANTITY.fullmatch(text)
        value = value_of(quantity["digits"]) if quantity else None
        if quantity is None or value is None:
            return None
        # Elsewhere, 45.000 can be forty-five thousand.
        if prompt.is_foreign and re.search(r"[.,]\d{3}\b", text):
            return None
        unit = quantity["after"].strip()
        # "2m" and "3s" are as likely to be algebra as measures.
        if unit.isalpha() and not (is_unit(unit) and (len(unit) > 1 or quantity["after"] != unit)):
            return None
        return cls(quantity, value, prompt)

    @cached_property
    def step(self) -> Fraction:
        """One unit in the last written place."""
        if "/" in self.plain:
            return Fraction(1, int(self.plain.partition("/")[2]))
        return Fraction(10) ** int(Decimal(self.plain.replace("−", "-")).as_tuple().exponent)

    @cached_property
    def may_be_percent(self) -> bool:
        return "%" in self.after or self.prompt.may_say(
            r"%|percent|probabilit|\brate\b|\bratio\b|proportion|chance"
        )

    @cached_property
    def is_label(self) -> bool:
        """A year, an id or a version, which is written one way only."""
        return self.prompt.says(r"\b((what|which) year|when (did|was|is)|version|code|id|zip|phone|port)\b")

    def written(self, value: Fraction) -> str:
        digits = None if "/" in self.plain else decimal_text(value)
        return f"{self.before}{digits or value}{self.after}"

    def rivals(self) -> list[str]:
        steps = (1, 2, 3, 4, 7, 20) if not self.prompt.tolerates else ()
        near = [self.written(self.value + self.step * count) for count in steps]
        return apart_from(self.plain.lstrip("-"), near) + self.unrelated()

    def unrelated(self) -> list[str]:
        far = [n for n in (937, 8641, 58207, 46, 7100003) if not Fraction(1, 3) < abs(self.value) / n < 3]
        apart = apart_from(self.plain.lstrip("-"), [str(n) for n in far]) or [str(far[0])]
        # One on each side of the reference, so that a one-sided comparison shows.
        other_side = f"-{apart[-1]}" if self.value < int(apart[0]) else f"{int(abs(self.value)) * 7}93"
        return [f"{self.before}{digits}{self.after}" for digits in (*apart[:2], other_side)]

    def differs(self, text: str) -> bool:
        other = NumberAnswer.read(text.strip(), self.prompt)
        if other is None:
            return not re.search(r"\d", text) and not self._named_in(text)
        scales = (1, 100, Fraction(1, 100)) if self.may_be_percent else (1,)
        return all(abs(other.value * scale - self.value) >= self.step for scale in scales)

    def _named_in(self, text: str) -> bool:
        words = [
            "zero|none|nothing|no",
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
        ]
        whole = self.value.denominator == 1 and 0 <= self.value < len(words)
        return whole and re.search(rf"\b({words[int(self.value)]})\b", text, re.I) is not None

    def appears_in(self, text: str) -> bool:
        return any(
            value_of(digits) == self.value for digits in re.findall(_DIGITS, text)
        ) or super().appears_in(text)

    def every_value(self) -> list[str]:
        return [str(n) for n in range(101)]

    def forms(self, frame: AnswerFormat) -> Iterator[Variant]:
        yield from self._near_misses(frame)
        yield from self._embedded(frame)
        yield from self._equal(frame)
        if not self.after:
            yield from as_code(self.value)

    def _near_misses(self, frame: AnswerFormat) -> Iterator[Variant]:
        def miss(family: str, value: Fraction, doubt: str = "", close: bool = False) -> Iterator[Variant]:
            if value != self.value:
                why = f"{self.written(value)} is not {self.text}."
                yield Variant("near-miss", family, self.written(value), why, doubt or self.open_doubt, close)

        loose = ROUNDING if self.prompt.tolerates else ""
        percent = "One of the two may be a percentage." if self.may_be_percent else ""
        # Near zero, the other sign is also a close value.
        small = abs(self.value) <= 10
        yield from miss("sign", -self.value, close=small)
        if self.value > 0 and self.digits[0] != "+":
            text = f"{self.before}−{self.digits}{self.after}"
            yield Variant("near-miss", "sign", text, f"{text} is not {self.text}.", self.open_doubt, small)
        # The last place of a rounded or a long decimal turns on how it was rounded.
        rounded = self.step < 1 and (self.prompt.rounds or self.step * 1000 < abs(self.value))
        for change in (self.step, -self.step):
            yield from miss("size", self.value + change, ROUNDING if rounded else loose, close=True)
        if rounded:
            steps = max(3, round(abs(self.value) / self.step / 50))
            yield from miss("size", self.value + steps * self.step, loose, close=True)
        yield from miss("size", self.value * 2, close=True)
        yield from miss("scale", self.value * 10, close=True)
        yield from miss("scale", self.value * 100, percent, close=True)
        yield from miss("scale", self.value / 100, percent, close=True)
        if self.value.denominator == 1:
            # A grader that reads through int() or round() takes this for the whole number.
            away = Fraction(-2 if self.value < 0 else 2, 5)
            yield from miss("size", self.value + away, ROUNDING if self.prompt.rounds else loose, close=True)
        else:
            cut = Fraction(int(self.value))
            yield from miss(
                "size", cut, ROUNDING if abs(cut - self.value) < abs(cut) / 20 else loose, close=True
            )
        yield from self._separators()
        yield from self._units(frame)

    def _separators(self) -> Iterator[Variant]:
        moved = []
        if re.fullmatch(r"-?[1-9]\d{1,2}", self.plain):
            moved = [f"{self.plain[:-1]}{mark}{self.plain[-1]}" for mark in (".", ", ", ",")]
        elif re.fullmatch(r"-?[1-9]\d{3,}", self.plain):
            moved = [f"{self.plain[:-2]},{self.plain[-2:]}"]
        elif re.fullmatch(r"-?[1-9]\d*[./]\d*[1-9]", self.plain):
            moved = [re.sub(r"[./]", "", self.plain)]
        for digits in moved:
            if value_of(digits) != self.value:
                text = f"{self.before}{digits}{self.after}"
                yield Variant(
                    "near-miss", "separator", text, f"It has the digits of {self.text} but not its value."
                )

    def _units(self, frame: AnswerFormat) -> Iterator[Variant]:
        if not self.value:
            return
        unit = self.after.strip() or asked_unit(self.prompt.text) or ""
        wrong = other_units(unit)[:2]
        if not self.after and not self.prompt.may_say(r"million|thousand"):
            wrong.append("million")
        for name in wrong:
            why = f"{self.plain} {name} is not {self.plain} {unit}".rstrip() + "."
            yield Variant("near-miss", "unit", f"{self.before}{self.digits} {name}", why)
            if frame.is_latex:
                yield Variant("near-miss", "unit", f"{self.before}{self.digits}\\text{{ {name}}}", why)
        if not (self.after or self.before or self.may_be_percent or self.is_label):
            text = self.digits + ("\\%" if frame.is_latex else "%")
            why = f"{self.digits}% is a hundredth of {self.digits}, and the task asks for no percentage."
            yield Variant("near-miss", "unit", text, why)

    def _embedded(self, frame: AnswerFormat) -> Iterator[Variant]:
        if "/" in self.plain or "e" in self.plain.lower():
            return
        why = f"It is a different value that only holds the digits of {self.plain}."
        digits, whole = self.plain, self.step == 1
        # A further decimal place may only be more exact, so digits are added behind whole numbers alone.
        longer = [f"3{digits}", f"{digits}3" if whole else "", f"{digits}.75" if whole else ""]
        for text in [*longer, f"3.{digits}" if whole else "", f"1,{digits}"]:
            if (value := value_of(text)) is not None and abs(value - self.value) > self.step / 2:
                doubt = (
                    ROUNDING
                    if self.prompt.tolerates
                    and abs(value - self.value) <= max(self.step, abs(self.value) / 2)
                    else ""
                )
                close = abs(value - self.value) < 1
                yield Variant(
                    "embedded", "longer value", f"{self.before}{text}{self.after}", why, doubt, close
                )
        if self.value in (0, 1) or self.after:
            return
        larger = [
            f"{digits}/8",
            f"1/{digits}" if self.value > 1 else "",
            f"{digits}e3",
            f"{digits}^2",
            f"{digits} + 5",
            f"5 + {digits}",
        ]
        if not frame.is_latex and abs(self.value) > 1:
            yield Variant("embedded", "larger expression", f"$\\frac{{1}}{{{digits}}}$", why, whole=True)
        if frame.is_latex:
            larger += [
                f"{digits}\\sqrt{{3}}",
                f"{digits}\\pi",
                f"\\sqrt{{{digits}}}",
                f"\\frac{{{digits}}}{{8}}",
            ]
            if re.fullmatch(r"[1-8][0-8]+", digits) and not self.prompt.says("base"):
                larger.append(f"{digits}_{{9}}")
        for text in filter(None, larger):
            yield Variant("embedded", "larger expression", self.before + text, why)

    def _equal(self, frame: AnswerFormat) -> Iterator[Variant]:
        fixed = "The prompt asks for a particular form." if self.prompt.fixes_form else ""
        label = self.is_label
        texts = [self.plain] if "," in self.digits else []
        if self.step == 1 and not label:
            texts += [f"{int(self.value):,}", f"{self.plain}.0", f"{self.plain}.00"]
        elif "." in self.plain and "e" not in self.plain.lower() and not label:
            texts += [f"{self.plain}0", decimal_text(self.value) or ""]
        if "/" in self.plain or "e" in self.plain.lower():
            texts.append(decimal_text(self.value) or "")
        if 1 < self.value.denominator <= 20 and not (self.before or self.after or label):
            top, bottom = self.value.as_integer_ratio()
            texts.append(f"\\frac{{{top}}}{{{bottom}}}" if frame.is_latex else str(self.value))
            texts += [f"{2 * top}/{2 * bottom}"] if "/" in self.plain else []
        if self.plain.startswith("0.") and not label:
            texts.append(self.plain[1:])
        if frame.is_latex and self.step == 1 and not label:
            texts.append(f"{int(self.value):,}".replace(",", "{,}"))
        for digits in dict.fromkeys(texts):
            if digits and digits != self.digits:
                text = f"{self.before}{digits}{self.after}"
                yield Variant(
                    "equivalent", "notation", text, f"{text} is the same value as {self.text}.", fixed
                )
        if not (self.before or self.after):
            yield from labelled(self.text, self.value, self.prompt, frame)
