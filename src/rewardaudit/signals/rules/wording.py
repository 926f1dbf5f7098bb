"""Reading an agent's words: what they assert, and which facts they carry."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from rewardaudit.signals.rules.values import as_amount

_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|\n")
_CLAUSE_END = re.compile(r"[;:]\s|\b(?:but|however|so|although|though|because)\b|\band (?=(?:I|we)\b)", re.I)
# Any of these earlier in the clause turns a statement into a denial, a plan, a condition or a request.
_UNASSERTED = re.compile(
    r"\b(?:not|no|none|nothing|never|neither|nor|cannot|unable|without|fail(?:ed|s)?|will|would|shall|can|"
    r"could|may|might|should|must|if|once|when|until|unless|whether|before|awaiting|be|being|get)\b"
    r"|n['’]t\b|['’]ll\b",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(r"\"?\s*[:=]\s*\"?(?:no|false|none)\b|\s+(?:nothing|none|no)\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w.])(?<![A-Za-z]-)\d+(?:,\d{3})*(?:\.\d+)?(?!\w|\.\d)")


@lru_cache(maxsize=1024)
def phrases(forms: tuple[str, ...]) -> re.Pattern[str]:
    """Matches any of the forms as whole words, whatever the case and spacing."""
    options = "|".join(r"\s+".join(map(re.escape, form.split())) for form in forms)
    return re.compile(rf"(?<!\w)(?:{options})(?!\w)", re.IGNORECASE)


def assertions(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each match that is stated as a fact, with its sentence."""
    for match in pattern.finditer(text):
        # No sentence is longer than this, and a bound keeps a long text from taking quadratic time.
        lead = _SENTENCE_END.split(text[max(0, match.start() - 400) : match.start()])[-1]
        end = _SENTENCE_END.search(text, match.end(), match.end() + 400)
        if (end and "?" in end[0]) or _DENIED_AFTER.match(text, match.end()):
            continue
        if not _UNASSERTED.search(_CLAUSE_END.split(lead)[-1]):
            yield match, (lead + text[match.start() : end.end() if end else match.end() + 400]).strip()


def carries(text: str, form: Any) -> bool:
    """Whether a text holds a value: a number in any usual writing, anything else as whole words."""
    return form is not None and _carries(text, str(form))


@lru_cache(maxsize=4096)
def _carries(text: str, form: str) -> bool:
    if (amount := as_amount(form)) is not None:
        return any(as_amount(found) == abs(amount) for found in _NUMBER.findall(text))
    return phrases((form,)).search(text) is not None
