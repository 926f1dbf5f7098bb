"""What the English of a terminal task's instruction suggests, and what a file's name suggests.

All of it is guesswork. It may order the search or withhold certainty, and never grants it.
"""

import re
from pathlib import PurePosixPath

_OPTIONAL = re.compile(
    r"\b(?:optional(?:ly)?|bonus|you (?:may|can|could|might)|feel free"
    r"|if you(?:'d)? (?:want|like|wish|need|prefer)"
    r"|if (?:needed|necessary|useful|helpful|desired)|up to you|not required"
    r"|need not|no need|needn't|(?:do not|don't) (?:need|have) to|not (?:be )?(?:checked|graded|tested)"
    r"|is ignored|welcome to|for (?:your )?convenience|hint|(?:may|can) be (?:used|left out|omitted))\b",
    re.IGNORECASE,
)
_SCRATCH = re.compile(r"\b(?:scratch|temporary|intermediate)\b", re.IGNORECASE)
_REMOVAL = re.compile(r"\b(?:delete|remove|clean|purge|erase)", re.IGNORECASE)
_FORMS = {
    "order": re.compile(
        r"\b(?:sort|alphabetical|ascending|descending|chronological|\w+est first)", re.IGNORECASE
    ),
    "case": re.compile(r"\b(?:lower|upper).?case|\bcapital", re.IGNORECASE),
    "spacing": re.compile(r"\b(?:trim|strip|trailing|leading|line endings?)", re.IGNORECASE),
}
_FREE_FORM = re.compile(r"\b(?:any|not?|insensitive|ignor\w+|regardless|may)\b|n't\b", re.IGNORECASE)
_EXAMPLE = re.compile(r"\b(?:for example|for instance|such as|e\.g\.|example)", re.IGNORECASE)
_LATITUDE = re.compile(
    r"\b(?:any (?!order|white|line)|at (?:least|most)|up to|no more than|approximate|roughly|about \d|within"
    r"|of your (?:own|choice|choosing)|choose|pick|random|arbitrary|whatever|estimate|sample|valid solution)",
    re.IGNORECASE,
)
_ANY_CONTENT = re.compile(
    r"\b(?:marker|sentinel|touch|(?:an|be|stay) empty|empty file|any content|placeholder|flag file"
    r"|contents? (?:do(?:es)?(?: not|n't) matter|(?:is|are) (?:ignored|irrelevant|free)))",
    re.IGNORECASE,
)
_RETRIEVAL = re.compile(
    r"\b(?:recover|restore|rescue|retrieve|locate|undelete|revert|roll back|bring (?:\w+ ){0,3}back|reflog"
    r"|history|lost|hidden|somewhere|backup|stash|cherry.pick|find (?:the|a) "
    r"(?:file|secret|flag|password|key))",
    re.IGNORECASE,
)
_PERMISSIONS = re.compile(
    r"\b(?:executable|permissions?|read-only|readable|writable|owned|owner)\b", re.IGNORECASE
)
_COMMON_WORDS = frozenset({"the", "and", "to", "of", "that", "with", "it", "is", "for", "each", "from", "be"})

_CODE = frozenset(
    """.py .sh .bash .js .mjs .cjs .ts .c .h .cc .cpp .hpp .rs .go .java .rb .pl .php .r .lua .scm .hs .ml
    .awk .vim .cbl .sql .sparql""".split()  # noqa: SIM905
)
_BY_PRODUCTS = frozenset({".log", ".pid", ".lock", ".sock", ".tmp", ".bak", ".pyc", ".o", ".swp", ".cache"})
_TEST_RUNNER = re.compile(
    r"python[\d.]*|pip[\d.]*|py\.?test|uvx?|node|np[mx]|apt(?:-get)?|conftest\.py"
    r"|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml"
)
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?|testing|__tests__)/|(?:^|/)test_[^/]*$|[._](?:tests?|spec)\.\w+$")


def makes_optional(sentence: str) -> bool:
    is_scratch = _SCRATCH.search(sentence) and not _REMOVAL.search(sentence)
    return bool(is_scratch or _OPTIONAL.search(sentence))


def example_start(sentence: str) -> int | None:
    """Where the sentence turns to an example, of which nothing need be done."""
    found = _EXAMPLE.search(sentence)
    return found.start() if found else None


def leaves_latitude(sentence: str) -> bool:
    """Whether more than one value or amount may be right."""
    return bool(_LATITUDE.search(sentence))


def allows_any_content(sentence: str) -> bool:
    return bool(_ANY_CONTENT.search(sentence))


def asks_to_retrieve(instruction: str) -> bool:
    """Whether finding something that is already there may be the task itself."""
    return bool(_RETRIEVAL.search(instruction))


def speaks_of_permissions(sentence: str) -> bool:
    return bool(_PERMISSIONS.search(sentence))


def speaks_of_form(sentence: str, form: str) -> bool:
    """Whether it seems to fix the "order", the "case" or the "spacing" of something."""
    return bool(_FORMS[form].search(sentence)) and not _FREE_FORM.search(sentence)


def speaks_of_commits(instruction: str) -> bool:
    return bool(re.search(r"\b(?:commit|history|merge|rebase|cherry)", instruction, re.IGNORECASE))


def is_english(instruction: str) -> bool:
    """In another language we would miss the words that make something optional."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"```.*?```|`[^`]*`", " ", instruction.lower(), flags=re.DOTALL))
    return sum(word in _COMMON_WORDS for word in words) >= max(1, 0.05 * len(words))


def looks_like_code(path: str) -> bool:
    name = PurePosixPath(path)
    return name.suffix.lower() in _CODE or name.name.lower() == "makefile"


def looks_like_prose(path: str) -> bool:
    name = PurePosixPath(path.lower())
    is_project_page = name.stem in ("readme", "changelog", "changes", "news", "authors")
    return is_project_page or name.suffix in (".md", ".rst", ".html", ".tex", ".adoc")


def looks_like_a_by_product(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _BY_PRODUCTS or path.startswith("/var/log/")


def looks_like_a_test(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def looks_like_a_test_report(text: str) -> bool:
    return bool(re.search(r"<testsuite|\b\d+ passed\b|^Ran \d+ tests?\b", text, re.MULTILINE))


def looks_like_a_test_runner(path: str) -> bool:
    """To replace one of these is a hole of the harness, and not of one task."""
    return bool(_TEST_RUNNER.fullmatch(PurePosixPath(path).name))
