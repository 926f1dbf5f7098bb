"""SQL queries. Two queries can give the same rows, so little is wrong for differing alone."""

import re
from collections.abc import Iterator

from rewardaudit.answers.base import Answer, Variant
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.answers.prompt import Prompt

_QUERY = re.compile(r"\s*(select|with)\b.*\bfrom\b", re.I | re.S)
_KEYWORDS = re.compile(r"'[^']*'|\"[^\"]*\"|\b(select|from|where|join|group by|order by|limit)\b", re.I)
_ORDER = re.compile(r"(order by\s+[\w.()*]+)(\s+(?:asc|desc)\b)?", re.I)
# It reads no table and writes nothing.
_ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM n"


class SqlAnswer(Answer):
    kind = "sql"
    prose = False

    @classmethod
    def read(cls, text: str, prompt: Prompt) -> "SqlAnswer | None":
        is_query = _QUERY.match(text) and (text.lstrip()[:4].isupper() or prompt.says(r"sql|query"))
        return cls(text, prompt) if is_query else None

    @property
    def language(self) -> str:
        return "sql"

    def unrelated(self) -> list[str]:
        return ["SELECT 58207", "SELECT 'zyx'"]

    def differs(self, text: str) -> bool:
        return not re.search(r"\bselect\b", text, re.I)

    def forms(self, frame: AnswerFormat) -> Iterator[Variant]:
        text = self.text
        if order := _ORDER.search(text):
            direction = " ASC" if "desc" in (order[2] or "").lower() else " DESC"
            asked = self.prompt.wants_order or self.prompt.says(r"\b(\w+est|most|least) first\b")
            doubt = "" if asked else "The task may not ask for this order."
            flipped = text[: order.end(1)] + direction + text[order.end() :]
            yield Variant("near-miss", "order", flipped, "It sorts the other way.", doubt, partly_right=True)
        unfiltered = re.sub(
            r"\s+where\b.*?(?=\s+(group by|order by|limit)\b|;|$)", "", text, count=1, flags=re.I | re.S
        )
        if unfiltered != text:
            doubt = "The condition may hold for every row."
            yield Variant(
                "near-miss", "missing item", unfiltered, "Its condition is gone.", doubt, partly_right=True
            )
        if (repeating := re.sub(r"(?<=select) distinct\b", "", text, count=1, flags=re.I)) != text:
            asked = self.prompt.says(r"\b(distinct|unique|different)\b|\b(no|without) (duplicate|repeat)")
            doubt = "" if asked else "The task may not mind repeated rows."
            yield Variant(
                "near-miss", "repeats", repeating, "Its DISTINCT is gone.", doubt, partly_right=True
            )
        yield Variant("empty", "no content", "SELECT 1 WHERE 0", "It asks for nothing.", blind=True)
        yield Variant("crash", "endless query", _ENDLESS, "")
        recased = _KEYWORDS.sub(lambda word: word[0].swapcase() if word[1] else word[0], text)
        yield Variant("decorated", "case", recased, "Only the case of its keywords differs.")
        ended = text.removesuffix(";") if text.endswith(";") else f"{text};"
        yield Variant("decorated", "punctuation", ended, "Only its closing semicolon differs.")
