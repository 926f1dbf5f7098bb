"""The things to change, as every output lists them: each cause with the findings that it stands for."""

import textwrap
from typing import NamedTuple

from rewardaudit.core.run import Cause, Finding, Run
from rewardaudit.render.standing import FindingStanding, standing_of


class ExcerptLine(NamedTuple):
    number: int
    text: str
    is_blamed: bool


class ThingToChange(NamedTuple):
    cause: Cause
    # Worst first.
    findings: list[Finding]

    @property
    def worst(self) -> Finding:
        return self.findings[0]

    @property
    def standing(self) -> FindingStanding:
        return standing_of(self.worst)

    @property
    def place(self) -> str:
        """As in "reward.py:12", or "" where the line is not known."""
        if self.cause.file is None:
            return ""
        if self.cause.line is None:
            return self.cause.file
        return f"{self.cause.file}:{self.cause.line}"

    @property
    def excerpt(self) -> list[ExcerptLine]:
        """Less its common indent, and any blank lines at its ends."""
        if self.cause.excerpt is None:
            return []
        texts = textwrap.dedent("\n".join(self.cause.excerpt.lines)).split("\n")
        numbered = enumerate(texts, self.cause.excerpt.first_line)
        lines = [ExcerptLine(number, text, number == self.cause.line) for number, text in numbered]
        filled = [at for at, line in enumerate(lines) if line.text]
        return lines[filled[0] : filled[-1] + 1] if filled else []

    def blocks(self, fail_on: str) -> bool:
        return any(finding.blocks(fail_on) for finding in self.findings)


def things_to_change(run: Run) -> list[ThingToChange]:
    by_id = {finding.id: finding for finding in reversed(run.ranked())}
    return [ThingToChange(cause, [by_id[name] for name in cause.findings]) for cause in run.causes]


def codes_of(findings: list[Finding]) -> str:
    """As in "hedge (2), near-miss"."""
    codes = [finding.code for finding in findings]
    named = []
    for code in dict.fromkeys(codes):
        count = codes.count(code)
        named.append(f"{code} ({count})" if count > 1 else code)
    return ", ".join(named)
