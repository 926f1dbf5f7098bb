"""What the name of a contract's own fact, or its unit, suggests that it measures. It is only ever a guess."""

import re

from rewardaudit.core.fact_meanings import FactMeaning

# The earlier meaning wins, so that `overdue_minutes` is lateness and not effort.
_WORDS = {
    FactMeaning.LATE: r"late|lateness|overdue|urgent|rush(ed)?|delay(ed|s)?|escalat\w+|expedit\w+|tardy",
    FactMeaning.REWORK: r"rework\w*|redo(ne)?|retr(y|ies|ied)|revis\w+|resubmi\w+|reopen\w*"
    r"|corrections?|fixups?",
    FactMeaning.COVERAGE: r"coverage|completeness|recall",
    FactMeaning.ACCURACY: r"accuracy|precision",
    FactMeaning.EFFORT: r"(word|token|char|character|line|page|section|paragraph|step|call|turn)s"
    r"|(second|minute|hour)s|(word|token|char|line)count|length|len|duration|effort|^time$",
}


def guess_meaning(name: str) -> FactMeaning | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\W]+", " ", name).lower().strip()
    for meaning, words in _WORDS.items():
        if re.search(rf"\b({words})\b", spaced):
            return meaning
    return None
