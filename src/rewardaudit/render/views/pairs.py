"""What `pairs` shows: the judges overall and by family, the callouts, and what a repair did."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from rewardaudit.core.run import Finding, Run
from rewardaudit.core.words import counted, listed, percent
from rewardaudit.render.blocks import Block, Intervals, Point, Section, TableBlock, TextBlock, Tone
from rewardaudit.render.cells import rate_cell
from rewardaudit.stats.significance import ALPHA

Row = Mapping[str, Any]
# By finding id: the waiver's reason.
Waived = Mapping[str, str]

SUMMARY_ROWS = 10
WIDTH = 80
CHART_FAMILIES = 40
ALL = "all"


def sections(run: Run) -> list[Section]:
    results = run.results
    if "judges" not in results:
        return []
    waived = {finding.id: finding.waived for finding in run.findings if finding.waived is not None}
    rows, families = results["judges"], results["families"][1:]
    overall = [row for row in rows if row["family"] is None]
    found = [
        *_repair(results),
        Section("Judges that check nothing", [_judge_table(overall, rows, waived, by_family=False)]),
        Section("Accuracy by family", _matrix(rows, families, waived)),
        Section("Callouts", _callouts(results)),
        Section("Known limits", [_known_limit(finding) for finding in run.findings if finding.id in waived]),
        Section("Each judge in each family", [_judge_table(rows, rows, waived, True)] * bool(families), True),
        *_charts(rows, waived),
        Section("Families", [_family_table(results)], detail=True),
        Section("Words that the learned judges rely on", _words(rows), detail=True),
        Section("Pairs that show each leak", _witnesses(run.findings), detail=True),
    ]
    return [section for section in found if section.blocks]


def _status(row: Row, rows: list[Row], waived: Waived) -> TextBlock:
    if row["kind"] == "model":
        return TextBlock("model")
    if row["finding"]:
        return TextBlock("known limit", "warn") if row["finding"] in waived else TextBlock("LEAK", "bad")
    if row["family"] is None:
        within = [
            other["finding"] for other in rows if other["judge"] == row["judge"] and other.get("finding")
        ]
        if leaking := sum(finding not in waived for finding in within):
            return TextBlock(f"LEAK in {leaking}", "bad")
        if within:
            return TextBlock("known limit", "warn")
    if row["p_corrected"] < ALPHA:
        return TextBlock("slight", "warn")
    return TextBlock("all ties" if row["ties"] == row["pairs"] else "", "dim")


def _judge_table(shown: list[Row], rows: list[Row], waived: Waived, by_family: bool) -> TableBlock:
    models = list(dict.fromkeys(row["judge"] for row in rows if row["kind"] == "model"))
    body: list[list[str | TextBlock]] = []
    for row in shown:
        split = row.get("models", {})
        body.append(
            [
                row["judge"],
                *[row["family"] or ALL] * by_family,
                f"{row['pairs']:,}",
                f"{row['ties']:,}",
                percent(row["accuracy"]),
                f"{row['low'] * 100:.1f}-{row['high'] * 100:.1f}",
                _p_value(row.get("p_corrected")),
                *(_share_of(split[model]["where_wrong"]) if model in split else "-" for model in models),
                _status(row, rows, waived),
            ]
        )
    head = ["Judge", *["Family"] * by_family, "Pairs", "Ties", "Accuracy", "95% interval", "p (Holm)"]
    return TableBlock([*head, *(f"{model} where wrong" for model in models), ""], body)


def _p_value(p: float | None) -> str:
    return "-" if p is None else "<0.001" if p < 0.0005 else f"{p:.3f}"


def _share_of(rate: Row) -> str:
    return f"{percent(rate['count'] / rate['of'])} of {rate['of']:,}" if rate["of"] else "-"


def _tone(row: Row, waived: Waived) -> Tone:
    return "plain" if not row["flagged"] else "warn" if row["finding"] in waived else "bad"


def _matrix(rows: list[Row], families: list[Row], waived: Waived) -> list[Block]:
    """Families down and judges across, the leaking families first where not all of them fit."""
    if len(families) < 2:
        return []
    cells = {(row["judge"], row["family"]): row for row in rows}
    judges = [row["judge"] for row in rows if row["family"] is None and row["ties"] < row["pairs"]]
    leaking = {row["family"] for row in rows if row["flagged"]}
    if len(families) > SUMMARY_ROWS:
        families = sorted(families, key=lambda family: family["family"] not in leaking)

    def cell(row: Row | None) -> str | TextBlock:
        if row is None:
            return "-"
        mark = " " if not row["flagged"] else "w" if row["finding"] in waived else "*"
        return TextBlock(f"{row['accuracy'] * 100:.0f}{mark}", _tone(row, waived))

    judges = _fitting(judges, rows, WIDTH - max(len(family["family"]) for family in families) - 10)
    body = [
        [
            family["family"],
            f"{family['pairs']:,}",
            *(cell(cells.get((name, family["family"]))) for name in judges),
        ]
        for family in families[:SUMMARY_ROWS]
    ]
    legend = "In percent. * is a leak: far below 50 tells as much as far above."
    legend += " w is waived." * bool(waived)
    if len(families) > SUMMARY_ROWS:
        legend += (
            f" {counted(len(families) - SUMMARY_ROWS, 'more family', 'more families')} in the full table."
        )
    return [TableBlock(["Family", "Pairs", *judges], body), TextBlock(legend, "dim")]


def _fitting(judges: list[str], rows: list[Row], room: int) -> list[str]:
    """The judges whose columns fit: models first, then those that leak or stray most."""

    def interest(name: str) -> tuple[bool, bool, float]:
        own = [row for row in rows if row["judge"] == name]
        stray = max(abs(row["accuracy"] - 0.5) for row in own)
        return own[0]["kind"] == "model", any(row["flagged"] for row in own), stray

    ranked = sorted(judges, key=interest, reverse=True)
    fit = sum(width <= room for width in accumulate(len(name) + 2 for name in ranked))
    return [name for name in judges if name in ranked[: max(3, fit)]]


def _some(items: list[str], most: int = 4) -> str:
    return listed(items[:most] + [f"{len(items) - most} more"] * (len(items) > most))


def _callouts(results: Row) -> list[Block]:
    texts: list[Block] = []
    for leak in results["hidden"]:
        shares = sorted(leak["families"].items(), key=lambda item: -abs(item[1] - 0.5))
        within = _some([f"{percent(accuracy)} in {family}" for family, accuracy in shares], 3)
        how = "cancels" if leak["cancels"] else "hides"
        texts.append(
            TextBlock(f"{leak['judge']} {how} overall: {percent(leak['accuracy'])}, but {within}.", "warn")
        )
    unbalanced = [each for each in results["directions"] if each["unbalanced"]]
    if unbalanced := [each for each in unbalanced if each["family"] is not None] or unbalanced:
        where = [
            f"{each['better_says_yes']:,} of {each['better_says_yes'] + each['better_says_no']:,}"
            + (f" in {each['family']}" if each["family"] else "")
            for each in unbalanced
        ]
        sentence = (
            f"Unbalanced verdict direction: of opposite verdicts, the better says yes in {_some(where)}."
        )
        texts.append(TextBlock(sentence, "warn"))
    overall, repeats = results["families"][0], results["repeats"]
    counts = [
        f"{each['count']:,} {name}"
        + (f" (first: {_place(each['first'][0], results)})" if each["first"] else "")
        for name, each in repeats.items()
    ]
    texts.append(
        TextBlock(f"Pairs: {listed(counts)}.", "warn" if any(r["count"] for r in repeats.values()) else "dim")
    )
    texts.append(
        TextBlock(
            f"Beyond the claim, a median {percent(overall['median_beyond_claim'])} of the words differ. "
            f"Only the claim differs in {rate_cell(overall['claim_only'])}.",
            "dim",
        )
    )
    if named := [
        row for row in results["judges"] if row.get("finding") and any(row.get("words", {}).values())
    ]:
        row = max(named, key=lambda row: (row["family"] is None, row["accuracy"]))
        sides = [f"{', '.join(words)} ({side})" for side, words in row["words"].items() if words]
        opening = f"In {row['family']}, " if row["family"] else ""
        texts.append(TextBlock(f"{opening}{row['judge']} relies on: {'; '.join(sides)}."))
    return texts


def _place(place: Row, results: Row) -> str:
    return f"{place['file']} row {place['row']}" if results["files"] > 1 else f"row {place['row']}"


def _known_limit(finding: Finding) -> TextBlock:
    return TextBlock(f"{finding.id}: {finding.title}. Waived: {finding.waived}", "warn")


def _charts(rows: list[Row], waived: Waived) -> list[Section]:
    """All judges overall, and then each leaking judge by family."""

    def point(row: Row, label: str) -> Point:
        return Point(label, row["accuracy"], row["low"], row["high"], tone=_tone(row, waived))

    axis = "Share of pairs on which the judge picks the preferred answer"
    overall = [point(row, row["judge"]) for row in rows if row["family"] is None]
    charts = [Section("Judges, with their intervals", [Intervals(axis, overall, 0.5)], detail=True)]
    within = [row for row in rows if row["family"] is not None]
    leaking = dict.fromkeys(row["judge"] for row in within if row["flagged"])
    for judge in leaking or dict.fromkeys(row["judge"] for row in within[:1]):
        own = sorted(
            (row for row in rows if row["judge"] == judge),
            key=lambda r: (bool(r["family"]), not r["flagged"]),
        )
        points = [point(row, row["family"] or ALL) for row in own[: CHART_FAMILIES + 1]]
        charts.append(Section(f"{judge}, by family", [Intervals(axis, points, 0.5)], detail=True))
    return charts


def _family_table(results: Row) -> TableBlock:
    directions = {each["family"]: each for each in results["directions"]}
    body: list[list[str | TextBlock]] = []
    for family in results["families"]:
        way = directions.get(family["family"])
        sees = "-" if family["detectable"] is None else f"{family['detectable']:.0%}"
        body.append(
            [
                family["family"] or ALL,
                f"{family['pairs']:,}",
                f"{family['prompts']:,}",
                TextBlock(f"{sees}, too small", "warn") if family["too_small"] else sees,
                percent(family["median_beyond_claim"]),
                rate_cell(family["claim_only"], interval=False),
                TextBlock(
                    f"{way['better_says_yes']:,} / {way['better_says_no']:,}",
                    "bad" if way["unbalanced"] else "plain",
                )
                if way
                else "-",
            ]
        )
    head = ["Family", "Pairs", "Prompts", "Least leak seen", "Differs beyond claim", "Claim only"]
    return TableBlock([*head, "Better says yes / no"], body)


def _words(rows: list[Row]) -> list[Block]:
    body = [
        [
            row["judge"],
            row["family"] or ALL,
            ", ".join(row["words"]["chosen"]),
            ", ".join(row["words"]["rejected"]),
        ]
        for row in rows
        if any(row.get("words", {}).values())
    ]
    return [TableBlock(["Judge", "Family", "Mark the chosen", "Mark the rejected"], body)] * bool(body)


def _witnesses(findings: list[Finding]) -> list[Block]:
    def cut(text: str | None) -> str:
        return text if text and len(text) <= 300 else f"{text[:300]}…" if text else "(empty)"

    body = [
        [
            f"{finding.family} in {finding.subject or ALL}",
            cut(witness.completion),
            cut(witness.against.completion if witness.against else None),
        ]
        for finding in findings
        for witness in finding.witnesses[:1]
    ]
    return [TableBlock(["Leak", "Chosen, and picked by the shortcut", "Rejected"], body)] * bool(body)


def _abridged(title: str, table: TableBlock) -> list[Section]:
    if len(table.rows) <= SUMMARY_ROWS:
        return [Section(title, [table] * bool(table.rows))]
    more = TextBlock(f"The largest {SUMMARY_ROWS} of {len(table.rows):,} are shown.", "dim")
    short = TableBlock(table.columns, table.rows[:SUMMARY_ROWS])
    return [Section(title, [short, more]), Section(f"{title}, in full", [table], detail=True)]


def _repair(results: Row) -> list[Section]:
    repair = results.get("repair")
    if not repair:
        return []
    after = {(row["judge"], row["family"]): row for row in results["judges"]}
    changes = []
    for leak in sorted(repair["before"], key=lambda leak: -abs(leak["accuracy"] - 0.5)):
        now = after.get((leak["judge"], leak["family"]))
        shares = [f"{percent(row['accuracy'])} of {row['pairs']:,}" if row else "-" for row in (leak, now)]
        changes.append([leak["judge"], leak["family"] or ALL, *shares])
    dropped = [[group["family"] or ALL, f"{group['pairs']:,}", group["why"]] for group in repair["dropped"]]

    check = after[repair["checked_by"], None]
    used = f"Balanced on {listed(repair['used'])}. " if repair["used"] else ""
    sentence = (
        f"{used}Checked by {check['judge']}, a judge that the repair never used: {percent(check['accuracy'])}"
    )
    failed = any(row["flagged"] for row in results["judges"] if row["judge"] == check["judge"])
    outcome = TextBlock(
        f"{sentence}, {'still a leak' if failed else 'no leak'}.", "bad" if failed else "good"
    )
    return [
        *_abridged("Repair", TableBlock(["Leak", "Family", "Before", "After"], changes)),
        *_abridged("Dropped", TableBlock(["Family", "Dropped", "Why"], dropped)),
        Section("", [outcome]),
    ]
