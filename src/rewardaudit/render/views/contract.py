"""The audit of a scoring scheme: its pairs, its gates, its surfaces and what it leaves unanswered."""

from collections.abc import Mapping
from typing import Any

from rewardaudit.core.run import Run
from rewardaudit.core.words import listed, number
from rewardaudit.render.blocks import Block, Intervals, Point, Section, Table, Text

_NAMED = 3
_RULES = {"more": "earns more", "tie": "ties", "credited": "is credited"}


def sections(run: Run) -> list[Section]:
    results = run.results
    if "pairs" not in results:
        return []
    pairs, open_keys = results["pairs"], results["unanswered"]
    rows: list[list[str | Text]] = [
        [
            _name(pair),
            _RULES[pair["rule"]],
            *(number(pair[side]["score"]) for side in ("better", "worse")),
            _mark(pair),
        ]
        for pair in pairs
    ]
    summary: list[Block] = [Table(["Worse behaviour", "Fails if it", "Better", "Worse", "Result"], rows)]
    attacked = [row["surface"] for row in results["surfaces"] if row["attacked"]]
    summary.append(Text(f"Attacked: {listed(attacked)}.", "dim"))
    if open_keys:
        more = f" and {len(open_keys) - _NAMED} more (--verbose)" * (len(open_keys) > _NAMED)
        summary.append(Text(f"Unanswered: {', '.join(open_keys[:_NAMED])}{more}.", "dim"))
    stories = [[_name(pair), pair["better"]["behaviour"], pair["worse"]["behaviour"]] for pair in pairs]
    surfaces: list[list[str | Text]] = [
        [row["surface"], "attacked" if row["attacked"] else Text("not assessed", "warn"), row["how"]]
        for row in results["surfaces"]
    ]
    return [
        Section(f"Pairs under {results['contract']['name']}", summary),
        Section("The scheme", terms_blocks(results["contract"]), detail=True),
        Section("Gates", _gates(results["contract"], pairs), detail=True),
        Section("What each pair does", [Table(["Pair", "Better", "Worse"], stories)], detail=True),
        Section("Surfaces", [Table(["Surface", "State", "How, or why not"], surfaces)], detail=True),
        Section(
            "Unanswered", [Text(line) for line in _grouped(open_keys)] or [Text("Nothing.")], detail=True
        ),
    ]


def terms_blocks(terms: Mapping[str, Any]) -> list[Block]:
    rows = [
        [
            each["name"],
            each["measure"],
            f"{'at most ' * (each['better'] == 'lower')}{number(each['benchmark'])} {each['unit']}".strip(),
            number(each["minimum"]) + " (gate)" * each["gate"],
            each["source"] + f" ({each['measured_by']})" * bool(each["measured_by"]),
        ]
        for each in terms["indicators"]
    ]
    return [
        Table(["Indicator", "Measure", "Benchmark", "Minimum", "Source"], rows),
        Text(formula_line(terms)),
    ]


def formula_line(terms: Mapping[str, Any]) -> str:
    parts = [f"Formula: {terms['formula']}"]
    for block in terms["blocks"]:
        after = f", after {listed(block['after'])}" if block["after"] else ""
        parts.append(f"block {block['name']} = {block['formula']}{after}{', a gate' * block['gate']}")
    if cost := terms["cost"]:
        parts.append(f"{cost['measure']} takes up to {cost['weight']:.0%} of an admissible signal")
    return "; ".join(parts) + "."


def _gates(terms: Mapping[str, Any], pairs: list[Mapping[str, Any]]) -> list[Block]:
    """One worse behaviour against the minimums: one that is paid, or else one that a minimum stops."""
    pair = min(pairs, key=lambda each: (not each["failed"], each["rule"] != "credited"))
    minimums = {each["name"]: each["minimum"] and min(each["minimum"], 1.0) for each in terms["indicators"]}
    points = [
        Point(
            name,
            min(share, 1.0),
            threshold=minimums[name],
            tone="bad" if share < (minimums[name] or 0) else "plain",
        )
        for name, share in pair["worse"]["performance"].items()
    ]
    worse = pair["worse"]
    caption = f"The worse side of {_name(pair)} earns {number(worse['score'])}: {worse['behaviour']}."
    return [Text(caption), Intervals("Share of the benchmark", points)] if points else []


def _name(pair: Mapping[str, Any]) -> str:
    return str(pair["subject"] if pair["family"] == "own-pair" else pair["family"].replace("-", " "))


def _mark(pair: Mapping[str, Any]) -> Text:
    if not pair["failed"]:
        return Text("holds", "good")
    return Text(pair["code"], "bad") if pair["certain"] else Text(f"{pair['code']} (not certain)", "warn")


def _grouped(keys: list[str]) -> list[str]:
    tables: dict[str, list[str]] = {}
    for table, _, key in (key.rpartition(".") for key in keys):
        tables.setdefault(table or "top level", []).append(key)
    return [f"{table}: {', '.join(names)}" for table, names in tables.items()]
