"""What each attempt earns, and on what evidence."""

from collections.abc import Iterable, Sequence

from rewardaudit.core.results.scheme import SchemeTerms
from rewardaudit.core.results.score import AttemptRow, ScoreResults
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed_briefly, number
from rewardaudit.render.blocks import Block, Intervals, Section, TableBlock, TextBlock
from rewardaudit.render.views.scheme import benchmark_point, formula_line, terms_blocks

_ON_SCREEN = 10
_IN_TABLE = 1000
_IN_FULL = 50
_ERRORS_ON_SCREEN = 5
_CHECKED = {True: "passed", False: "failed", None: "not run"}


def sections(run: Run) -> list[Section]:
    if not run.results.get("attempts"):
        return []
    results = ScoreResults.of(run)
    terms = results.contract
    ranked = sorted(results.attempts, key=lambda row: (row.rank is None, row.task_class or "", row.rank or 0))
    summary = [*_attempts(ranked, _ON_SCREEN), TextBlock(formula_line(terms))]
    if len(ranked) == 1:
        attempts = _only_attempt(ranked[0], terms)
    else:
        summary += _first_errors(ranked)
        attempts = _each_attempt(ranked, terms)
    return [
        Section(f"Signals under {terms.name}", summary),
        *attempts,
        Section("Provenance", _provenance(run, results)),
        Section("The scheme", terms_blocks(terms), detail=True),
    ]


def _only_attempt(row: AttemptRow, terms: SchemeTerms) -> list[Section]:
    blocks = _evidence(row, terms) + _errors(row.errors, _ERRORS_ON_SCREEN)
    found = [Section(f"Attempt {row.attempt}", blocks)]
    if len(row.errors) > _ERRORS_ON_SCREEN:
        found.append(Section("All errors", _errors(row.errors, _IN_TABLE), detail=True))
    return found


def _each_attempt(ranked: Sequence[AttemptRow], terms: SchemeTerms) -> list[Section]:
    found = []
    if len(ranked) > _ON_SCREEN:
        found.append(Section("All attempts", _attempts(ranked, _IN_TABLE), detail=True))
    for row in ranked[:_IN_FULL]:
        blocks = _evidence(row, terms) + _errors(row.errors, _IN_TABLE)
        found.append(Section(f"Attempt {row.attempt}", blocks, detail=True))
    return found


def _signal(value: float | None) -> str:
    # Adding zero turns -0.0 into 0.0.
    return "-" if value is None else f"{value + 0:.3f}"


def _attempts(rows: Sequence[AttemptRow], most: int) -> list[Block]:
    shown = rows[:most]
    columns: dict[str, Sequence[str | TextBlock]] = {
        "Rank": [number(row.rank) for row in shown],
        "Attempt": [row.attempt for row in shown],
    }
    if any(row.task_class for row in rows):
        columns["Class"] = [row.task_class or "-" for row in shown]
    if any(row.stage for row in rows):
        columns["Stage"] = [number(row.stage) for row in shown]
    if any(row.cost for row in rows):
        columns["Cost"] = [number(row.cost) for row in shown]
    columns["Performance"] = [_signal(row.performance) for row in shown]
    columns["Preliminary"] = [_signal(row.preliminary) for row in shown]
    columns["Held"] = [_signal(row.held) for row in shown]
    columns["Final"] = [_signal(row.final) for row in shown]
    columns["State"] = [_state(row) for row in shown]
    blocks: list[Block] = [TableBlock(list(columns), list(zip(*columns.values(), strict=True)))]
    if len(rows) > most:
        blocks.append(TextBlock(f"And {len(rows) - most:,} more. --json has every one.", "dim"))
    return blocks


def _state(row: AttemptRow) -> TextBlock:
    if row.signal is None:
        return TextBlock("not scored", "warn")
    if not row.admissible:
        return TextBlock("inadmissible", "bad")
    if row.withheld:
        return TextBlock("block withheld", "warn")
    return TextBlock(row.settlement, "good" if row.settlement in ("settled", "confirmed") else "warn")


def _evidence(row: AttemptRow, terms: SchemeTerms) -> list[Block]:
    if not row.indicators:
        return []
    evidence = dict.fromkeys(line for each in row.indicators for line in each.evidence)
    blocks = [*_indicators(row, terms), TextBlock(f"Evidence: {'; '.join(evidence) or 'none'}.")]
    if row.counts:
        blocks.append(TextBlock(_sources_line(row.counts)))
    if row.checks:
        checks = ", ".join(f"{name} {_CHECKED[passed]}" for name, passed in row.checks.items())
        blocks.append(TextBlock(f"Mandatory checks: {checks}."))
    if row.said:
        blocks.append(TextBlock(f"Its own words, not measured: {row.said[:300]!r}", "dim"))
    if row.settlement == "held":
        blocks.append(TextBlock(f"To be confirmed by {row.confirm_by}.", "warn"))
    elif row.confirmation:
        blocks.append(TextBlock(f"Final check: {row.confirmation}"))
    return blocks


def _indicators(row: AttemptRow, terms: SchemeTerms) -> list[Block]:
    subjective = {each.name for each in terms.indicators if each.source == "subjective"}
    cells: list[list[str | TextBlock]] = []
    points = []
    for each in row.indicators:
        values = [number(each.preliminary), number(each.final)]
        if each.name in subjective:
            cells.append([f"{each.name} (research only)", "-", *values, "-", "-"])
            continue
        point = benchmark_point(each.name, each.performance, each.minimum, passed=each.passed)
        share = TextBlock(_signal(each.performance), point.tone)
        cells.append([each.name, number(each.benchmark), *values, share, number(each.minimum)])
        points.append(point)
    columns = ["Indicator", "Benchmark", "Preliminary", "Final", "Performance", "Minimum"]
    return [TableBlock(columns, cells), Intervals("Share of the benchmark", points)]


def _sources_line(counts: dict[str, int]) -> str:
    parts = [f"{counts[name]:,} {name}" for name in ("correct", "wrong", "failed", "missing")]
    line = f"Sources: {counts['required']:,} = {' + '.join(parts)}."
    if counts["repeats"]:
        line += f" {counted(counts['repeats'], 'repeat')} not counted."
    return line


def _errors(errors: Sequence[str], most: int) -> list[Block]:
    lines: list[Block] = [TextBlock(f"Error: {error}", "warn") for error in errors[:most]]
    if len(errors) > most:
        lines.append(TextBlock(f"And {len(errors) - most:,} more.", "dim"))
    return lines


def _first_errors(rows: Sequence[AttemptRow]) -> list[Block]:
    """The first error of each attempt that has any, the inadmissible ones first."""
    lines = []
    for row in sorted(rows, key=lambda row: bool(row.admissible)):
        if len(row.errors) > 1:
            lines.append(f"{row.attempt}: {row.errors[0]} (and {len(row.errors) - 1:,} more)")
        elif row.errors:
            lines.append(f"{row.attempt}: {row.errors[0]}")
    hint = TextBlock("--verbose and reports show each attempt's values, evidence and checks.", "dim")
    return [*_errors(lines, _ERRORS_ON_SCREEN), hint]


def _provenance(run: Run, results: ScoreResults) -> list[Block]:
    terms, register = results.contract, results.register_state
    verifiers = _distinct(row.verifier for row in results.attempts)
    data = _distinct(row.data for row in results.attempts)
    lines = [f"Verifier: {verifiers}. Data: {data}."]
    if terms.provenance:
        lines.append(f"Origin: {terms.provenance}")
    entries = counted(register.entries, "entry", "entries")
    checked = "verified, and the kept head found" if register.head_checked else "verified"
    release = run.versions.get("rewardaudit", "")
    lines.append(f"Contract {terms.hash[:12]}; {entries} {checked}; rewardaudit {release}.")
    lines.append(f"Head: {register.head}")
    return [TextBlock(line, "dim") for line in lines]


def _distinct(names: Iterable[str | None]) -> str:
    return listed_briefly(list(dict.fromkeys(filter(None, names))), 3) or "not recorded"
