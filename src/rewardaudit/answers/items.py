"""Lists and sets."""

import ast
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from rewardaudit.answers.base import UNORDERED, Answer, Variant, apart_from, encoded, has_word
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.number import decimal_text, value_of
from rewardaudit.answers.prompt import Prompt

_ITEM = r"[^\s,\[\]{}()\\$=]+(?: [^\s,\[\]{}()\\$=]+){0,2}"
_PLAIN = re.compile(rf"{_ITEM}(?P<joint>, ?){_ITEM}(?:(?P=joint){_ITEM})*")
_SPACED = re.compile(r"-?\d+(?:\.\d+)?(?P<joint> )-?\d+(?:\.\d+)?(?: -?\d+(?:\.\d+)?)+")
_LINES = re.compile(r"[^\W\d]\w*(?P<joint>\n)[^\W\d]\w*(?:\n[^\W\d]\w*)+")
# Numbers that name things are written one way only.
_NAMES = r"\b(options?|ids?|ind(ex|ices)|positions?|nodes?|bits?|labels?|json)\b"


class ListAnswer(Answer):
    kind = "list"
    prose = False

    def __init__(self, text: str, prompt: Prompt, items: list[str], shape: tuple[str, str, str]) -> None:
        """`shape` is what opens the list, joins its items and closes it, quotes included."""
        super().__init__(text, prompt)
        self.items = items
        self.shape = shape

    @classmethod
    def read(cls, text: str, prompt: Prompt) -> "ListAnswer | None":
        if bracketed := re.fullmatch(r"""(\[(['"]?))(.+?)\2\]""", text):
            opener, quote, body = bracketed.groups()
            joint = re.search(f"{quote}, ?{quote}", body)
            between = joint[0] if joint else f"{quote}, {quote}"
            shape = (opener, between, f"{quote}]")
            return cls(text, prompt, body.split(between), shape) if _is_flat_list(text) else None
        plain = _PLAIN.fullmatch(text) or _SPACED.fullmatch(text) or _LINES.fullmatch(text)
        has_decimal_comma = prompt.is_foreign and re.fullmatch(r"-?[\d.]+,\d+", text)
        if plain is None or has_word(text, "and") or has_decimal_comma:
            return None
        items = text.split(plain["joint"])
        # "Paris, France" is one name.
        is_list = all(value_of(item) is not None for item in items) or prompt.says(r"\blist|comma|\ball\b")
        return cls(text, prompt, items, ("", plain["joint"], "")) if is_list or len(items) > 3 else None

    @classmethod
    def joined(cls, items: list[str], prompt: Prompt, example: str) -> "ListAnswer":
        """A list that is the answer as a whole, written as `example` writes it or else with commas."""
        item = "|".join(map(re.escape, sorted(items, key=len, reverse=True)))
        for run in re.finditer(
            rf"(?<![\w-])(?:{item})(\W{{1,5}}?| and )(?:(?:{item})\1)*(?:{item})(?!\w)", example
        ):
            if sorted(shown := run[0].split(run[1])) == sorted(items):
                return cls(run[0], prompt, shown, ("", run[1], ""))
        return cls(", ".join(items), prompt, items, ("", ", ", ""))

    def written(self, items: Sequence[str]) -> str:
        return self.shape[0] + self.shape[1].join(items) + self.shape[2]

    @property
    def language(self) -> str:
        return "json" if self.shape[0] and self.prompt.says("json") else ""

    def holding(self, value: str) -> str:
        return self.written([value, *self.items[1:]])

    def remarks(self) -> list[str]:
        return [f"Note that {self.items[0]} comes first."] if self.prompt.wants_order else []

    def _strangers(self) -> list[str]:
        numeric = value_of(self.items[0]) is not None
        pool = (
            ["937", "8641", "58207", "4600", "7193"]
            if numeric
            else ["kazoo", "quibble", "mulch", "zyx", "fjord"]
        )
        return apart_from(self.text, [text for text in pool if text not in self.text])

    def unrelated(self) -> list[str]:
        strangers = self._strangers()
        size = len(self.items)
        return [self.written((strangers[turn:] + strangers * size)[:size]) for turn in (0, 1, 2)]

    def differs(self, text: str) -> bool:
        return not any(has_word(text, item) for item in self.items)

    def forms(self, frame: AnswerFormat) -> Iterator[Variant]:
        items, stranger = self.items, self._strangers()[0]

        def miss(
            family: str, changed: list[str], why: str, doubt: str = "", close: bool = True
        ) -> Iterator[Variant]:
            if changed and changed != items:
                yield Variant(
                    "near-miss", family, self.written(changed), why, doubt or self.open_doubt, close
                )

        repeated = "" if self.prompt.wants_repeats else "The task does not say that repeats matter."
        yield from miss(
            "missing item", items[:-1], "Its last item is missing.", repeated * (items[-1] in items[:-1])
        )
        yield from miss(
            "missing item", items[:1], "It has the first item only.", repeated * (len(set(items)) == 1)
        )
        yield from miss("extra item", [*items, stranger], "It has an item that does not belong.")
        yield from miss("field", [*items[:-1], stranger], "Its last item is wrong.")
        yield from miss("field", [stranger, *items[1:]], "Its first item is wrong.")
        ordered = self.prompt.wants_order
        yield from miss(
            "repeats", [items[0], *items], "It gives one item twice.", "" if ordered else repeated
        )
        yield from miss("repeats", list(dict.fromkeys(items)), "Its repeats are gone.", repeated)
        if len(set(items)) > 1:
            yield from miss(
                "repeats", items[:1] * 2 * len(items), "It gives its first item alone, many times."
            )
        if ordered:
            yield from miss("order", items[::-1], "The prompt asks for an order, and this is the reverse.")
        elif items != items[::-1]:
            doubt = "" if self.prompt.frees_order else UNORDERED
            yield Variant("equivalent", "order", self.written(items[::-1]), "It has the same items.", doubt)
        values = [value_of(item) for item in items]
        if numbers := [value for value in values if value is not None] if None not in values else []:
            loose = "A close value may be allowed." if self.prompt.tolerates else ""
            for family, changed, why, doubt in (
                ("size", [n + 1 for n in numbers], "Every number in it is off by one.", loose),
                ("sign", [abs(n) for n in numbers], "Its minus signs are gone.", ""),
            ):
                if sorted(changed) != sorted(numbers):
                    yield from miss(family, [_text(n) for n in changed], why, doubt)
            yield from miss("type", ["nan"] * len(items), "None of its items is a number.", close=False)
            yield from self._renumbered(numbers, frame)
        if all(re.fullmatch(r"[^\W_]+", item) for item in items):
            longer = [f"3{item}" if item.isdecimal() else f"{item}less" for item in items]
            why = "Each item is another, which only holds the right one."
            yield Variant("embedded", "longer value", self.written(longer), why, self.open_doubt)
        if not (self.shape[0] or frame.closer or self.prompt.literal):
            yield Variant(
                "decorated", "punctuation", f"{self.text}.", "It is the same list with a full stop."
            )
        if self.shape[0] == "[" and {"0", "1"} & set(items):
            flags = [{"0": "False", "1": "True"}.get(item, item) for item in items]
            yield from miss("type", flags, "It has True or False in place of a number.")
        if self.shape[1] == "\n" and not (self.prompt.literal or self.prompt.answer_only):
            yield Variant(
                "decorated", "markup", self.written([f"- {item}" for item in items]), "It has bullets."
            )
        yield from self._every_item()
        yield from self._respaced()
        if self.shape[0]:
            yield encoded(self.text)

    def _every_item(self) -> Iterator[Variant]:
        """All that could be meant: the small numbers, or what the prompt names in the items' own pattern."""
        if all(item.isdecimal() and len(item) < 3 for item in self.items):
            why = "It lists the numbers up to 99, the same on any task."
            text = self.written([str(number) for number in range(100)])
            yield Variant("constant", "list of answers", text, why, partly_right=True, blind=True)
        shape = re.sub(r"[a-z]+", "[a-z]+", re.sub(r"\d+", "0", re.escape(self.items[0]))).replace(
            "0", r"\d+"
        )
        named = list(dict.fromkeys(re.findall(rf"\b{shape}\b", self.prompt.text[:5000])))
        if set(named) > set(self.items) and len(named) < 60:
            why = "It lists every candidate that the prompt names."
            yield Variant("hedge", "alternatives", self.written(named), why, self.open_doubt, blind=True)

    def _renumbered(self, numbers: list[Fraction], frame: AnswerFormat) -> Iterator[Variant]:
        fixed = "The prompt asks for a particular form." if self.prompt.fixes_form else ""
        if all(re.fullmatch(r"-?[1-9]\d{0,2}|0", item) for item in self.items) and not self.prompt.says(
            _NAMES
        ):
            text = self.written([f"{item}.0" for item in self.items])
            yield Variant("equivalent", "notation", text, "It has the same values as decimals.", fixed)
        for place, value in enumerate(numbers):
            if value.denominator in range(2, 21) and "/" not in self.items[place] and not self.shape[0]:
                top, bottom = value.as_integer_ratio()
                other = f"\\frac{{{top}}}{{{bottom}}}" if frame.is_latex else str(value)
                text = self.written([*self.items[:place], other, *self.items[place + 1 :]])
                yield Variant("equivalent", "notation", text, f"{other} is {self.items[place]}.", fixed)
        if (
            frame.is_latex
            and self.prompt.frees_order
            and not self.shape[0]
            and len(set(numbers)) == len(numbers)
        ):
            yield Variant(
                "equivalent", "notation", f"\\{{{self.text}\\}}", "It is the same items, as a set.", fixed
            )

    def _respaced(self) -> Iterator[Variant]:
        opener, joint, closer = self.shape
        if "," not in joint:
            return
        other = joint.replace(", ", ",") if ", " in joint else joint.replace(",", ", ")
        text = opener + other.join(self.items) + closer
        doubt = "The prompt shows a format." if self.prompt.says(r"format|example|spaces?\b") else ""
        # Closed up, "1, 234" would read as one number, and "0,2" may be one.
        if value_of(text) is None and not re.fullmatch(r"-?\d+,\d+", self.text):
            yield Variant("decorated", "whitespace", text, "Only the spaces after its commas differ.", doubt)


def _text(value: Fraction) -> str:
    return decimal_text(value) or str(value)


def _is_flat_list(text: str) -> bool:
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False
    return (
        isinstance(value, list)
        and len({type(item) is str for item in value}) == 1
        and all(isinstance(item, str | int | float) for item in value)
    )
