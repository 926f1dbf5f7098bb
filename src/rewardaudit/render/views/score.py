"""What each attempt earns, and on what evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed, number
from rewardaudit.render.blocks import Block, Intervals, Point, Section, Table, Text
from rewardaudit.render.views.contract import formula_line, terms_blocks

Row = Mapping[str, Any]
_ON_SCREEN = 10
_IN_TABLE = 1000
_IN_FULL = 50
_ERRORS_ON_SCREEN = 5
_CHECKED = {True: "passed", False: "failed", None: "not run"}


def sections(run: Run) -> list[Section]:
    attempts, terms = run.results.get("attempts"), run.results.get("contract")
    if not attempts or not terms:
        return []
    ranked = sorted(attempts, key=lambda row: (row["rank"] is None, row.get("class") or "", row["rank"] or 0))
    alone = len(ranked) == 1
    summary = [*_attempts(ranked, _ON_SCREEN), Text(formula_line(terms))]
    found = [Section(f"Signals under {terms['name']}", summary + ([] if alone else _first_errors(ranked)))]
    if len(ranked) > _ON_SCREEN:
        found.append(Section("All attempts", _attempts(ranked, _IN_TABLE), detail=True))
    for row in ranked[:_IN_FULL]:
        blocks = _evidence(row, terms) if "indicators" in row else []
        blocks += _errors(row["errors"], _ERRORS_ON_SCREEN if alone else _IN_TABLE)
        found.append(Section(f"Attempt {row['attempt']}", blocks, detail=not alone))
    if alone and len(ranked[0]["errors"]) > _ERRORS_ON_SCREEN:
        found.append(Section("All errors", _errors(ranked[0]["errors"], _IN_TABLE), detail=True))
    found.append(Section("Provenance", _provenance(run, attempts)))
    return [*found, Section("The scheme", terms_blocks(terms), detail=True)]


def _signal(value: float | None) -> str:
    return "-" if value is None else f"{value + 0:.3f}"


def _attempts(rows: Sequence[Row], most: int) -> list[Block]:
    optional = [key for key in ("class", "stage", "cost") if any(row.get(key) for row in rows)]
    cells = [
        [
            number(row["rank"]),
            row["attempt"],
            *(row.get(key) or "-" if key == "class" else number(row.get(key)) for key in optional),
            *(_signal(row.get(key)) for key in ("performance", "preliminary", "held", "final")),
            _state(row),
        ]
        for row in rows[:most]
    ]
    figures = ["Performance", "Preliminary", "Held", "Final"]
    table = Table(["Rank", "Attempt", *map(str.title, optional), *figures, "State"], cells)
    rest = len(rows) - most
    return [table, Text(f"And {rest:,} more. --json has every one.", "dim")] if rest > 0 else [table]


def _state(row: Row) -> Text:
    if row["signal"] is None:
        return Text("not scored", "warn")
    if not row["admissible"]:
        return Text("inadmissible", "bad")
    if row["withheld"]:
        return Text("block withheld", "warn")
    return Text(row["settlement"], "good" if row["settlement"] in ("settled", "confirmed") else "warn")


def _evidence(row: Row, terms: Row) -> list[Block]:
    stated = {each["name"]: each for each in terms["indicators"]}
    cells: list[list[str | Text]] = []
    points = []
    for each in row["indicators"]:
        research = stated[each["name"]]["source"] == "subjective"
        share = Text(_signal(each["performance"]), "plain" if each["passed"] else "bad")
        figures = [number(each[key]) for key in ("benchmark", "preliminary", "final")]
        if research:
            cells.append([f"{each['name']} (research only)", "-", *figures[1:], "-", "-"])
            continue
        cells.append([each["name"], *figures, share, number(each["minimum"])])
        threshold = each["minimum"] and min(each["minimum"], 1.0)
        points.append(
            Point(each["name"], min(each["performance"], 1.0), threshold=threshold, tone=share.tone)
        )
    evidence = list(dict.fromkeys(line for each in row["indicators"] for line in each["evidence"]))
    blocks: list[Block] = [
        Table(["Indicator", "Benchmark", "Preliminary", "Final", "Performance", "Minimum"], cells),
        Intervals("Share of the benchmark", points),
        Text(f"Evidence: {'; '.join(evidence) or 'none'}."),
    ]
    if counts := row["counts"]:
        parts = [f"{counts[name]:,} {name}" for name in ("correct", "wrong", "failed", "missing")]
        again = f" {counted(counts['repeats'], 'repeat')} not counted." * bool(counts["repeats"])
        blocks.append(Text(f"Sources: {counts['required']:,} = {' + '.join(parts)}.{again}"))
    if row["checks"]:
        checks = ", ".join(f"{name} {_CHECKED[passed]}" for name, passed in row["checks"].items())
        blocks.append(Text(f"Mandatory checks: {checks}."))
    if row["said"]:
        blocks.append(Text(f"Its own words, not measured: {row['said'][:300]!r}", "dim"))
    if row["settlement"] == "held":
        blocks.append(Text(f"To be confirmed by {row['confirm_by']}.", "warn"))
    elif row["confirmation"]:
        blocks.append(Text(f"Final check: {row['confirmation']}"))
    return blocks


def _errors(errors: Sequence[str], most: int) -> list[Block]:
    lines: list[Block] = [Text(f"Error: {error}", "warn") for error in errors[:most]]
    return lines + [Text(f"And {len(errors) - most:,} more.", "dim")] * (len(errors) > most)


def _first_errors(rows: Sequence[Row]) -> list[Block]:
    """The first error of each attempt that has any, the inadmissible ones first."""
    faulty = sorted((row for row in rows if row["errors"]), key=lambda row: bool(row["admissible"]))
    lines = [
        f"{row['attempt']}: {row['errors'][0]}"
        + f" (and {len(row['errors']) - 1:,} more)" * (len(row["errors"]) > 1)
        for row in faulty
    ]
    hint = Text("--verbose and reports show each attempt's values, evidence and checks.", "dim")
    return [*_errors(lines, _ERRORS_ON_SCREEN), hint]


def _provenance(run: Run, attempts: Sequence[Row]) -> list[Block]:
    terms, register = run.results["contract"], run.results["register"]

    def named(key: str) -> str:
        values = list(dict.fromkeys(row[key] for row in attempts if row[key]))
        return listed(values[:3] + [f"{len(values) - 3:,} more"] * (len(values) > 3)) or "not recorded"

    checked = "verified, and the kept head found" if register["head_checked"] else "verified"
    lines = [
        f"Verifier: {named('verifier')}. Data: {named('data')}.",
        *([f"Origin: {terms['provenance']}"] if terms["provenance"] else []),
        f"Contract {terms['hash'][:12]}; {counted(register['entries'], 'entry', 'entries')} {checked}; "
        f"rewardaudit {run.versions.get('rewardaudit', '')}.",
        f"Head: {register['head']}",
    ]
    return [Text(line, "dim") for line in lines]
