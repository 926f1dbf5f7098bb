"""References, and taking them out of worked solutions with `--extract`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.readers.columns import is_blank

# How worked solutions usually end. Each is offered to the user as it stands.
ENDINGS = (r"#### (.+)", r"\nA: (.+)", r"(?i)answer(?: is:?|:) *(.+?)\.?$", r"\\boxed\{(.+)\}")
SHEET_ERRORS = frozenset({"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"})


def extracted(
    references: list[Any], extract: str | None, numbers: Sequence[int], file: Path | None
) -> list[Any]:
    """Each reference, or the first group of the pattern's last match in it. Empty ones stay empty."""
    for number, reference in zip(numbers, references, strict=True):
        if type(reference) is str and reference in SHEET_ERRORS:
            cause = f"the reference is the spreadsheet error {reference}"
            raise InputError(cause, "Repair the formula, or type the value.", file=file, row=number)
    if extract is None:
        return references
    try:
        pattern = re.compile(extract)
    except re.error as error:
        remedy = "Put the reference in a group, as in '#### (.+)'."
        raise InputError(f"--extract {extract!r} is not a regular expression ({error})", remedy) from None
    return [
        reference if is_blank(reference) else _taken(pattern, reference, number, file)
        for number, reference in zip(numbers, references, strict=True)
    ]


def _taken(pattern: re.Pattern[str], reference: Any, row: int, file: Path | None) -> str:
    if not isinstance(reference, str):
        cause = f"--extract needs text, and the reference is {repr(reference)[:60]}"
        raise InputError(
            cause, "Leave it out, or name a text column with --column reference=NAME.", file=file, row=row
        )
    for match in reversed(list(pattern.finditer(reference))):
        found = next((group for group in match.groups() if group), "") if pattern.groups else match[0]
        if found.strip():
            return found.strip()
    cause = f"--extract '{pattern.pattern}' finds nothing in the reference, which ends {reference[-60:]!r}"
    raise InputError(cause, "Change the pattern, or correct the row.", file=file, row=row)


def extraction_hint(references: Sequence[Any]) -> str | None:
    """A note for references that look like worked solutions. They are never changed unasked."""
    sample = [reference for reference in references[:200] if isinstance(reference, str)]
    for ending in ENDINGS:
        worked = sum(bool(re.search(ending, text[-200:])) and len(text.split()) > 5 for text in sample)
        if sample and worked >= 0.9 * len(sample):
            return (
                "The references look like worked solutions, and reach the reward whole. "
                f"If it expects only the final answer, add --extract '{ending}'."
            )
    return None
