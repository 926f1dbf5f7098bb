"""What an instruction asks for.

A thing counts as asked for only where the instruction spells it out, letter for letter, and the reference
is seen to make it. That holds in any language. The English around it can only take certainty away, as
"you may" does.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from rewardaudit.core.specs import Basis, Premise
from rewardaudit.inference import instructions as guesses

Words = tuple[str, ...]

_WORD = re.compile(r"\d+(?:\.\d+)+|\w+")
_QUOTED = re.compile(r"`([^`\n]+)`|(?<!\w)'([^'\n]+)'(?!\w)|\"([^\"\n]+)\"|\*\*([^*\n]+)\*\*")
_IDENTIFIER = re.compile(r"(?=.*[^\W\d_])(?=.*[\d_])\w{4,}")
_LIST_MARK = re.compile(r"^\s*(?:[-*+]|\d+[.)]|#+)\s+")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?;。])\s+(?=[^`]*(?:`[^`]*`[^`]*)*$)")
_PATH = re.compile(r"[\w.~/*<>{}\[\]$@+-]+")
_PLACEHOLDER = re.compile(r"<[^<>]*>|\$?\{[^{}]*\}|\[[^\[\]]*\]|\*")
_LONGEST_TERM = 8
_LONGEST_PASSAGE = 4000


def words_of(text: str) -> Words:
    return tuple(_WORD.findall(text.lower()))


def spelled(words: Sequence[str]) -> str:
    """In this form, one run of words is in another just when its string is in the other's."""
    return f" {' '.join(words)} "


@dataclass(frozen=True)
class InstructionSentence:
    text: str
    # Without any example at its end. Empty if the whole sentence seems optional.
    binding: str

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.binding))

    @cached_property
    def terms(self) -> frozenset[Words]:
        """What it quotes, and the identifiers that could be no ordinary word."""
        quoted = [words_of("".join(groups)) for groups in _QUOTED.findall(self.binding)]
        identifiers = [(word,) for word in self.words if _IDENTIFIER.fullmatch(word)]
        return frozenset(term for term in (*quoted, *identifiers) if 0 < len(term) <= _LONGEST_TERM)


class InstructionSpec:
    def __init__(self, text: str) -> None:
        self.text = text
        self.sentences = list(_sentences(text))
        self.words = frozenset(words_of(text))
        self.terms = frozenset(term for sentence in self.sentences for term in sentence.terms)
        self.is_english = guesses.is_english(text)
        self.may_ask_to_retrieve = guesses.asks_to_retrieve(text) or not self.is_english
        self.speaks_of_commits = guesses.speaks_of_commits(text)
        self._naming: dict[str, list[InstructionSentence]] = {}

    @cached_property
    def absolute_paths(self) -> list[str]:
        return absolute_paths_in(self.text)

    def names(self, path: str) -> bool:
        return bool(self.sentences_naming(path))

    def sentences_naming(self, path: str) -> list[InstructionSentence]:
        if path not in self._naming:
            found = {mention for mention in self._mentions if _is_mention_of(mention, path)}
            self._naming[path] = [
                each for each in self.sentences if found and found & set(_paths_in(each.text))
            ]
        return self._naming[path]

    def asks_for(self, path: str) -> Premise:
        """The premise that the instruction requires this file or folder."""
        naming = self.sentences_naming(path)
        if not naming:
            return Premise("asked", Basis.DEFAULT, False, f"The instruction does not name {path}.")
        binding = [
            each for each in naming if any(_is_mention_of(one, path) for one in _paths_in(each.binding))
        ]
        # "You may also write it" holds, however often the file is named elsewhere.
        is_optional = not binding or (len(binding) < len(naming) and not naming[0].binding)
        if is_optional:
            return Premise("asked", Basis.GUESSED, False, f"The instruction may leave {path} optional.")
        return Premise("asked", Basis.OBSERVED, True, "")

    def settles(self, path: str, field: str = "") -> Premise:
        """The premise that the file's values, or one field's, are not the agent's to choose."""
        about = [*self._around(path), *(each for each in self.sentences if field.lower() in each.words)]
        is_free = any(guesses.leaves_latitude(each.text) for each in about)
        doubt = f"The instruction may allow more than one content for {path}."
        return Premise("settled", Basis.GUESSED if is_free else Basis.DEFAULT, not is_free, doubt)

    def wants_content_in(self, path: str) -> Premise:
        is_free = any(guesses.allows_any_content(each.text) for each in self._around(path))
        doubt = f"The instruction may ask only that {path} exist."
        return Premise("content", Basis.GUESSED if is_free else Basis.DEFAULT, not is_free, doubt)

    def speaks_of_permissions(self, path: str) -> bool:
        return any(guesses.speaks_of_permissions(each.text) for each in self._around(path))

    def fixes_form(self, path: str, form: str) -> Premise | None:
        """The premise that the file's "order", "case" or "spacing" must be the reference's, if it may be."""
        speaking = [each for each in self.sentences if guesses.speaks_of_form(each.binding, form)]
        if not speaking:
            return None
        is_about_it = any(each in speaking for each in self._around(path))
        doubt = f"What the instruction says of {form} may not be about {path}."
        return Premise(form, Basis.DEFAULT, True, doubt, contested=not is_about_it)

    def has_word(self, word: str) -> bool:
        """Whether a sentence that binds the agent has it."""
        return any(word.lower() in sentence.words for sentence in self.sentences)

    @cached_property
    def _mentions(self) -> set[str]:
        return set(_paths_in(self.text))

    def _around(self, path: str) -> list[InstructionSentence]:
        """Those that name it, and the one after each, which often says "it"."""
        naming = self.sentences_naming(path)
        following = zip(self.sentences, self.sentences[1:], strict=False)
        return [*naming, *(after for before, after in following if before in naming)]


def absolute_paths_in(text: str) -> list[str]:
    return list(dict.fromkeys(path for path in _paths_in(text) if re.fullmatch(r"(?:/[\w.@+-]+)+", path)))


def _sentences(text: str) -> Iterator[InstructionSentence]:
    # What follows an optional heading, or a line such as "For example:", is optional with it.
    under_heading = under_line = False
    for passage, is_item in _passages(text):
        is_heading = passage.lstrip().startswith("#") and not is_item
        if is_heading:
            under_heading = guesses.makes_optional(passage)
        if not is_item:
            under_line = False
        binding = ""
        for sentence in _SENTENCE_END.split(_LIST_MARK.sub("", passage)):
            binding = sentence[: guesses.example_start(sentence)]
            if under_heading or under_line or guesses.makes_optional(_QUOTED.sub("", sentence)):
                binding = ""
            yield InstructionSentence(sentence, binding)
        if not is_item and passage.rstrip(" *").endswith(":"):
            under_line = not binding.rstrip(" *").endswith(":")


def _passages(text: str) -> Iterator[tuple[str, bool]]:
    """Each paragraph, or item of a list or line of a block, and whether it is such an item."""
    passage, is_item, is_fenced = "", False, False
    for line in text.splitlines():
        is_fence = line.lstrip().startswith("```")
        starts_anew = is_fence or is_fenced or not line.strip() or _LIST_MARK.match(line)
        is_complete = passage.endswith(":") or passage.startswith("#") or len(passage) > _LONGEST_PASSAGE
        if passage and (starts_anew or is_complete):
            yield passage, is_item
            passage = ""
        is_fenced ^= is_fence
        if is_fence or not line.strip():
            continue
        if not passage:
            is_listed = bool(_LIST_MARK.match(line)) and not line.startswith("#")
            is_item = is_fenced or is_listed or line.startswith(" ")
        passage = f"{passage} {line.strip()[:_LONGEST_PASSAGE]}".strip()
    if passage:
        yield passage, is_item


def _paths_in(text: str) -> list[str]:
    """Whatever may be a path. A bare word is one only in quotes, or "the report" would name `report`."""
    quoted = {"".join(groups) for groups in _QUOTED.findall(text)}
    found = [match.rstrip(".").removeprefix("**").removesuffix("**") for match in _PATH.findall(text)]
    paths = [path for path in found if path in quoted or re.search(r"[./]|[a-z]file$", path)]
    return [path.removeprefix("./").removeprefix("~/").rstrip("/") or "/" for path in paths]


def _is_mention_of(mention: str, path: str) -> bool:
    if not _PLACEHOLDER.search(mention):
        return path == mention or path.endswith(f"/{mention}")
    # As in `out/<name>.csv`. A bare `*` or `<name>` could be anything.
    pieces = _PLACEHOLDER.split(mention)
    if not re.search(r"\w", PurePosixPath("".join(pieces)).name) and "/" not in mention.strip("/"):
        return False
    pattern = "[^/]+".join(map(re.escape, pieces))
    return len(pieces) < 6 and bool(re.fullmatch(pattern if mention[0] == "/" else f".*/{pattern}", path))
