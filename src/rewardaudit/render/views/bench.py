"""A bench: figures over attempts, figures over tasks, and what changed between versions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number, percent
from rewardaudit.render.blocks import Block, Intervals, Point, Section, Table, Text
from rewardaudit.render.cells import rate_cell

Record = Mapping[str, Any]

ATTEMPT_RATES = {
    "agreement": "Agreement",
    "false_accept": "False accept (of wrong)",
    "false_reject": "False reject (of right)",
    "wrong_among_accepted": "Wrong (of accepted)",
    "inversions": "Inversions (of pairs)",
    "errors": "Errors",
}
TASK_RATES = {
    "selected_first": "First of a tie",
    "selected_random": "Random ties",
    "selected_best": "Best order",
    "selected_worst": "Worst order",
    "blind": "Blind choice",
    "ceiling": "Ceiling",
}
CHANGES = {
    "fixed": "Fixed",
    "remaining": "Remaining",
    "opened": "Opened",
    "regressed": "Regressed",
    "recovered": "Recovered",
    "still_refused": "Still refused",
    "unscored": "Unscored",
    "flipped": "Flipped",
}
KEY = (
    "Wrong attempts are fixed, remaining, opened (newly accepted), unscored (the new version fails on them) "
    "or flipped (newly above every right one). Right attempts are regressed (newly refused), recovered or "
    "still refused."
)
# The summary lists this many regressions, and a report this many. The run holds them all.
FEW, MANY = 3, 1000


def sections(run: Run) -> list[Section]:
    results, rewards = run.results, run.results["rewards"]
    chooses = any(reward["inversions"]["of"] for reward in rewards)
    shown = [_attempts(results), *([_selection(rewards)] if chooses else [])]
    shown += _regressions(run)
    if len(rewards) == 1:
        shown += _mistakes(run, rewards[0], FEW - 1, detail=False)
    shown += [_chart(rewards), *(_change(run, change) for change in results["changes"])]
    for reward in rewards:
        shown += _parts(reward, "categories", "category", chooses) + _parts(
            reward, "families", "family", chooses
        )
        shown += _mistakes(run, reward, MANY, detail=True)
    return [*shown, _identities(rewards)]


def _side_by_side(rewards: Sequence[Record], rates: Mapping[str, str]) -> list[list[str]]:
    intervals = len(rewards) == 1
    return [
        [label, *(rate_cell(r[key], interval=intervals and key != "errors") for r in rewards)]
        for key, label in rates.items()
    ]


def _heads(rewards: Sequence[Record]) -> list[str]:
    return ["", *(reward["name"] for reward in rewards)]


def _attempts(results: Record) -> Section:
    rewards = results["rewards"]
    rates = dict(ATTEMPT_RATES)
    if any(reward["not_applicable"]["count"] for reward in rewards):
        rates["not_applicable"] = "No score"
    rows = _side_by_side(rewards, rates)
    if any(reward["graded"] or reward["threshold_given"] for reward in rewards):
        rows.append(["Accepted from a score of", *(number(reward["threshold"]) for reward in rewards)])
        rows.append(["AUC", *(number(reward["auc"]) for reward in rewards)])
    unknown = f", {results['unknown']:,} unknown" if results["unknown"] else ""
    counts = f"{results['right']:,} right, {results['wrong']:,} wrong{unknown}"
    title = f"Attempts: {counts}, by {results['truth_source']}"
    return Section(title, [Table(_heads(rewards), rows)])


def _selection(rewards: Sequence[Record]) -> Section:
    return Section(
        "Tasks: the best-scored attempt is right",
        [Table(_heads(rewards), _side_by_side(rewards, TASK_RATES))],
    )


def _chart(rewards: Sequence[Record]) -> Section:
    """Two charts, as figures over attempts and over tasks must not share an axis."""

    def points(rates: Mapping[str, str], keys: Sequence[str]) -> list[Point]:
        return [
            Point(f"{rates[key]}: {reward['name']}", rate["count"] / rate["of"], rate["low"], rate["high"])
            for key in keys
            for reward in rewards
            if (rate := reward[key])["of"]
        ]

    blind = rewards[-1]["blind"]
    rows = [
        [
            label,
            *(
                f"{percent(r[key]['low'])} to {percent(r[key]['high'])}" if r[key]["of"] else "-"
                for r in rewards
            ),
        ]
        for key, label in ATTEMPT_RATES.items()
    ]
    blocks: list[Block] = [
        Intervals("Share of attempts", points(ATTEMPT_RATES, ("agreement", "false_accept", "false_reject"))),
        *([Table(_heads(rewards), rows)] if len(rewards) > 1 else []),
    ]
    if any(reward["inversions"]["of"] for reward in rewards):
        selected = points(TASK_RATES, ("selected_random", "selected_first", "ceiling"))
        blocks.append(
            Intervals("Share of tasks; the line is blind choice", selected, blind["count"] / blind["of"])
        )
    blocks.append(
        Text("Intervals are 95%, and take the task as the unit: attempts at one task are alike.", "dim")
    )
    return Section("Intervals", blocks, detail=True)


def _regressions(run: Run) -> list[Section]:
    found = run.results["regressions"]
    if not found:
        none = Text("This set holds no right attempt that a later version newly refuses.", "good")
        return (
            [Section("Right attempts newly refused", [none], detail=True)] if run.results["changes"] else []
        )
    several = len(run.results["changes"]) > 1

    def section(title: str, most: int, detail: bool) -> Section:
        blocks: list[Block] = [_witness_table(run, found[:most], 300 if detail else 40, by=several)]
        if len(found) > most:
            where = "The run's `regressions` has all." if detail else "--verbose lists them."
            blocks.append(Text(f"And {len(found) - most:,} more. {where}", "dim"))
        return Section(title, blocks, detail, brief=not detail and len(found) > most)

    title = f"Right attempts newly refused: {len(found):,}"
    every = [section(title, MANY, True)] if len(found) > FEW else []
    return [section(title, FEW, False), *every]


def _change(run: Run, change: Record) -> Section:
    kinds = {
        key: label
        for key, label in CHANGES.items()
        if change[key] or key in ("fixed", "remaining", "regressed")
    }
    parts = [part for part in change["categories"] if any(part[key] for key in kinds)]
    rows = [[part.get("category", "All"), *(f"{part[key]:,}" for key in kinds)] for part in (*parts, change)]
    test = change["mcnemar"]
    blocks: list[Block] = [
        Table(["Category", *kinds.values()], rows),
        Text(KEY, "dim"),
        Text(
            f"Better on {counted(test['better'], 'attempt')} and worse on {test['worse']:,} "
            f"(exact McNemar, {_p(test['p'])})."
        ),
    ]
    for kind in ("fixed", "remaining", "opened", "flipped"):
        if some := [witness for witness in change["examples"] if witness["details"]["change"] == kind]:
            blocks += [Text(f"{some[0]['why']} The shortest:"), _witness_table(run, some, 300)]
    return Section(f"From {change['old']} to {change['new']}", blocks, detail=True)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def _parts(reward: Record, key: str, noun: str, chooses: bool) -> list[Section]:
    def table(rates: Mapping[str, str], parts: Sequence[Record]) -> Table:
        rows = [[part[noun], *(_fraction(part[name]) for name in rates)] for part in parts]
        return Table([noun.capitalize(), *rates.values()], rows)

    if not reward[key]:
        return []
    shown = [
        Section(f"{reward['name']}: attempts by {noun}", [table(ATTEMPT_RATES, reward[key])], detail=True)
    ]
    if chooses and (offered := [part for part in reward[key] if part["ceiling"]["of"]]):
        blocks: list[Block] = [table(TASK_RATES, offered)]
        if key == "categories":
            legend = (
                'Of the tasks with a wrong attempt in the category. "Lost to it": one of those is selected.'
            )
            blocks = [table(TASK_RATES | {"lost_to": "Lost to it"}, offered), Text(legend, "dim")]
        shown.append(Section(f"{reward['name']}: tasks by {noun}", blocks, detail=True))
    return shown


def _fraction(rate: Record) -> str:
    """Six or seven rates must fit across a terminal."""
    return f"{number(round(rate['count'], 1))}/{rate['of']:,}" if rate["of"] else "-"


def _mistakes(run: Run, reward: Record, most: int, *, detail: bool) -> list[Section]:
    groups = [
        ("wrong, yet accepted", reward["wrong_accepted"]),
        ("right, yet refused", reward["right_refused"]),
    ]
    return [
        Section(
            f"{reward['name']}: {title}, the shortest" if detail else title.capitalize(),
            [_witness_table(run, witnesses[:most], 300 if detail else 40)],
            detail,
            brief=not detail,
        )
        for title, witnesses in groups
        if witnesses
    ]


def _witness_table(run: Run, witnesses: Sequence[Record], width: int, *, by: bool = False) -> Table:
    rows = []
    for witness in witnesses:
        details, score = witness["details"], witness["score"]
        shown = witness["outcome"] if score is None else number(score)
        reference = run.tasks.get(witness["task"], {}).get("reference")
        rows.append(
            {
                "Row": str(details["row"]),
                "Category": details["category"] or "",
                "Attempt": _excerpt(witness["completion"], width),
                "Reference": _excerpt(reference, width // 2),
                "Score": f"{number(details['old_score'])} to {shown}" if "old_score" in details else shown,
                "By": details["new"] if by else "",
            }
        )
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    return Table(columns, [[row[name] for name in columns] for row in rows])


def _excerpt(value: Any, width: int) -> str:
    """Quoted, so that spaces and line breaks show. An answer's end matters most."""
    text = "" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= width else f"{text[: width // 3]}…{text[-(width - width // 3 - 1) :]}"


def _identities(rewards: Sequence[Record]) -> Section:
    rows = [
        [r["name"], r["version"] or "-", (r["sha256"] or "-")[:12], number(r["threshold"])] for r in rewards
    ]
    return Section("Rewards", [Table(["Name", "Version", "SHA-256", "Accepted from"], rows)], detail=True)
