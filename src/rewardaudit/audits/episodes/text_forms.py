"""Telling prose from code by its form.

A command with a word left out is another command: `cd build && rm -rf *` becomes `cd && rm -rf *`. So the
test for prose is a positive one, and whatever does not pass it is left whole.
"""

import re

# No sentence has a shell's operators or flags, or opens as a statement in SQL does.
_SURE_SIGNS = re.compile(r"&&|\|\||\$[({]|`|(?:^|\s)--?[A-Za-z]|^\s*#!")
_QUERY = re.compile(
    r"\s*(?:select\b.*\bfrom|insert\s+into|delete\s+from|update\s+\S+\s+set"
    r"|(?:create|drop|alter|truncate)\s+(?:table|index|view|database|schema))\b",
    re.IGNORECASE | re.DOTALL,
)
# A sentence may have one of these, and a name has none.
_SIGNS = re.compile(r"[{}<>|=*\\]|\w\(|\$[A-Za-z_]|\n[ \t]+\S|(?:^|\s)[.~]*/\w")
_SENTENCE_END = re.compile(r"[\w)%\"'’”][.!?。！？।]\s*$")
_SHORTEST_UNSPACED = 8
_LONGEST_LOOK = 4000


def is_sentence(text: str) -> bool:
    """Whether it opens and closes as a sentence does, in any script."""
    opening = text.lstrip()[:1]
    has_words = len(text.split()) > 1 or (not text.isascii() and len(text) >= _SHORTEST_UNSPACED)
    closes = _SENTENCE_END.search(text[-_LONGEST_LOOK:]) is not None
    return has_words and closes and opening.isalnum() and not opening.islower()


def is_query(text: str) -> bool:
    return _QUERY.match(text[:_LONGEST_LOOK]) is not None


def is_code(text: str) -> bool:
    text = text[:_LONGEST_LOOK]
    if _SURE_SIGNS.search(text) or is_query(text):
        return True
    return len(text.split()) > 1 and _SIGNS.search(text) is not None and not is_sentence(text)


def is_headline(text: str) -> bool:
    """Several words that open as a sentence does, with no full stop, as a subject line has."""
    words = text.split()
    return len(words) > 3 and words[0].isalpha() and words[0].istitle()


def is_a_numbered_name(value: object) -> bool:
    """Such as "REQ-301" or "v2.1"."""
    return isinstance(value, str) and " " not in value and any(map(str.isdecimal, value))
