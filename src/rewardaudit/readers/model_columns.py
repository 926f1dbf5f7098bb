"""Columns that are named alike, one for each model, as `answer_a` and `answer_b` are."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain

from rewardaudit.inference import column_names
from rewardaudit.readers.columns import ColumnRoles

# What an attempt's text may be called where it can only be an attempt's.
TEXT = (*column_names.COMPLETION, "text", "content", "solution", "answer", "code")
MARKS = (*column_names.LABEL, *column_names.SCORE)
PATTERNS = ("{}_*", "*_{}", "*.{}", "{}.*")


def column_paths(found: ColumnRoles) -> list[str]:
    """Every column, and every key of the objects in one."""
    inner = (
        f"{name}.{key}"
        for row in found.sample
        for name, cell in row.items()
        if isinstance(cell, dict)
        for key in cell
    )
    return list(dict.fromkeys(chain(found.names, inner)))


def paths_by_model(paths: Sequence[str], pattern: str) -> dict[str, str]:
    """Model -> path, for the paths that fit a pattern with one `*`."""
    before, _, after = (re.escape(part).replace("_", "[ _-]") for part in pattern.partition("*"))
    matches = (re.fullmatch(f"{before}(.+){after}", path, re.IGNORECASE) for path in paths)
    fitting = {match[1]: match[0] for match in matches if match}
    # `answer_a_correct` is about the model in `answer_a`, and no model itself.
    about = {f"{column_names.plain(model)}_{word}" for model in fitting for word in MARKS}
    return {model: path for model, path in fitting.items() if column_names.plain(model) not in about}


def model_pattern(found: ColumnRoles) -> str | None:
    """Two or more columns named alike. Under a name like `answer_*`, each needs a label or a score too."""
    paths = column_paths(found)
    for word in _mentioned(TEXT, paths):
        for pattern in (form.format(word) for form in PATTERNS):
            models = paths_by_model(paths, pattern)
            if len(models) > 1 and (
                word in column_names.COMPLETION or companion_patterns(paths, pattern, models, MARKS)
            ):
                return pattern
    return None


def _mentioned(words: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Spares compiling a pattern for each usual name."""
    spelled = " ".join(map(column_names.plain, paths))
    return [word for word in words if word in spelled]


def companion_patterns(
    paths: Sequence[str], pattern: str, models: Mapping[str, str], words: Sequence[str]
) -> list[str]:
    """The patterns that have a column for two or more of these models, or for the only one."""
    forms = (*PATTERNS, *([f"{pattern}_{{}}"] if "*" in pattern else []))
    patterns = (form.replace("{}", word) for word in _mentioned(words, paths) for form in forms)
    enough = max(1, min(2, len(models)))
    return [each for each in patterns if len(paths_by_model(paths, each).keys() & models.keys()) >= enough]
