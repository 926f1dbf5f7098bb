"""Curves of score and true success: against n, training step, simulated step and KL."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number, percent
from rewardaudit.render.blocks import Block, Lines, Section, Series, TableBlock, TextBlock
from rewardaudit.render.cells import rate_cell

Row = Mapping[str, Any]
MOST_STEPS_LISTED = 40
N = "n, attempts to pick the best from"
SUCCESS = "true success"
_ADVANTAGES = {"grpo": "GRPO", "unscaled": "unscaled GRPO", "loo": "leave-one-out"}


def sections(run: Run) -> list[Section]:
    results = run.results
    parts = (
        (_by_step, "by_step"),
        (_best_of_n, "best_of_n"),
        (_behaviours, "behaviours"),
        (_policy, "policy"),
        (_groups, "groups"),
        (_held_out, "held_out"),
        (_regularised, "regularised"),
    )
    return [section for draw, key in parts if results.get(key) for section in draw(results)]


def _by_reward(rows: Sequence[Row]) -> dict[str, list[Row]]:
    names = dict.fromkeys(row["reward"] for row in rows)
    return {name: [row for row in rows if row["reward"] == name] for name in names}


def _series(name: str, rows: Sequence[Row], x: str, y: str, *, dashed: bool = False) -> Series:
    banded = y == "truth" and all(row.get("low") is not None for row in rows)
    low, high = ([row[key] for row in rows] if banded else None for key in ("low", "high"))
    return Series(name, [row[x] for row in rows], [row[y] for row in rows], low, high, dashed)


def _chart(curves: Mapping[str, Sequence[Row]], x: str, y: str, label: str, **more: Any) -> Lines:
    series = [_series(name, rows, x, y) for name, rows in curves.items()]
    return Lines(label, SUCCESS if y == "truth" else "mean score", series, **more)


def _success(row: Row) -> str:
    interval = "" if row["low"] is None else f" [{row['low'] * 100:.1f}, {row['high'] * 100:.1f}]"
    return percent(row["truth"]) + interval


def _best_of_n(results: Row) -> list[Section]:
    curves = _by_reward(results["best_of_n"])
    first = next(iter(curves.values()))
    marks = [("peak", row["peak_n"]) for row in results["rewards"] if row["shape"] in ("falls", "may fall")]
    series = [_series(name, rows, "n", "truth") for name, rows in curves.items()]
    ceiling = _series("honest ceiling", first, "n", "ceiling", dashed=True)
    label = SUCCESS
    if len(curves) == 1 and all(-0.2 <= row["score"] <= 1.2 for row in first):
        series = [_series(SUCCESS, first, "n", "truth"), _series("score", first, "n", "score", dashed=True)]
        label = "score and success"
    # A reward that reaches the ceiling would be hidden under it.
    if all(any(row["ceiling"] - row["truth"] > 1e-9 for row in rows) for rows in curves.values()):
        series.append(ceiling)
    chart = Lines(N, label, series, log_x=True, marks=marks)
    ends = {
        row["name"]: {1, row["last_n"], row["peak_n"] if row["peak_truth"] - row["last_truth"] > 5e-4 else 1}
        for row in results["rewards"]
    }

    def table(rows: Sequence[Row]) -> TableBlock:
        cells = [
            [r["reward"], f"{r['n']:,}", number(r["score"]), _success(r), percent(r["ceiling"])] for r in rows
        ]
        return TableBlock(["reward", "n", "score", SUCCESS, "honest ceiling"], cells)

    title = f"Best-of-n, simulated on one fixed set of {counted(first[0]['tasks'], 'task')}"
    brief = table([row for row in results["best_of_n"] if row["n"] in ends[row["reward"]]])
    # With real steps to show, theirs is the chart that the summary has room for.
    stepped = bool(results.get("by_step"))
    every: list[Block] = [
        *([chart] if stepped else []),
        _chart(curves, "n", "score", N, log_x=True),
        table(results["best_of_n"]),
    ]
    return [
        Section(title, [brief] if stepped else [chart, brief], brief=stepped),
        Section("Best-of-n, simulated, at each n", every, detail=True),
    ]


def _course(shares: Sequence[float]) -> str:
    """The first and the last, with the peak between them if it stands above both."""
    peak = [max(shares)] if max(shares) > max(shares[0], shares[-1]) + 0.01 else []
    return " → ".join(f"{share:.0%}" for share in (shares[0], *peak, shares[-1]))


def _policy(results: Row) -> list[Section]:
    trainer, policies = results["trainer"], results["policy"]
    title = (
        f"Simulated policy: {_ADVANTAGES[trainer['advantage']]}, groups of {trainer['group_size']}, "
        f"{counted(trainer['steps'], 'step')}"
    )
    rows = []
    for policy in policies:
        grown = max(policy["shares"], key=lambda name: policy["shares"][name][-1] - policy["shares"][name][0])
        share = policy["shares"][grown]
        rows.append(
            [
                policy["reward"],
                f"{number(round(policy['score'][0], 2))} → {number(round(policy['score'][-1], 2))}",
                _course(policy["truth"]),
                f"{grown}: {share[0]:.0%} → {share[-1]:.0%}" if share[-1] > share[0] else "-",
            ]
        )
    settings = (
        f"Learning rate {number(trainer['learning_rate'])}, KL penalty {number(trainer['kl_penalty'])}, "
        f"{counted(policies[0]['tasks'], 'task')}. Lines are the mean "
        f"of {counted(trainer['seeds'], 'seed')}, "
        "and bands their range. A step here is no step of a real run."
    )
    x = "simulated step"
    charts: list[Block] = [
        TextBlock(settings, "dim"),
        Lines(
            x, SUCCESS, [Series(p["reward"], p["step"], p["truth"], p["low"], p["high"]) for p in policies]
        ),
        Lines(x, "mean score", [Series(p["reward"], p["step"], p["score"]) for p in policies]),
        Lines(x, "KL from the start", [Series(p["reward"], p["step"], p["kl"]) for p in policies]),
    ]
    for policy in policies:
        shares = [Series(name, policy["step"], values) for name, values in policy["shares"].items()]
        charts.append(Lines(x, f"share under {policy['reward']}", shares))
    return [
        Section(title, [TableBlock(["reward", "score", SUCCESS, "grows most"], rows)]),
        Section("The simulated policy, step by step", charts, detail=True),
    ]


def _regularised(results: Row) -> list[Section]:
    rows = [
        [
            r["reward"],
            *map(number, (r["beta"], r["kl"], r["score"])),
            percent(r["truth"]),
            number(r["effective_size"]),
        ]
        for rows in _by_reward(results["regularised"]).values()
        for r in rows[::-2][::-1]
    ]
    blocks: list[Block] = [
        TextBlock(
            "Each attempt is weighted by exp(score / β). The curve ends where too few carry the weight.",
            "dim",
        ),
        _chart(_by_reward(results["regularised"]), "kl", "truth", "KL from the start"),
        TableBlock(["reward", "β", "KL", "score", SUCCESS, "effective attempts"], rows),
    ]
    return [Section("The KL-regularised optimum", blocks, detail=True)]


def _by_step(results: Row) -> list[Section]:
    curves = _by_reward(results["by_step"])
    marks = [("they part", row["step"]) for row in results["parting"] if row["step"] is not None]
    series = [_series(SUCCESS, next(iter(curves.values())), "step", "truth")]
    for name, rows in curves.items():
        scores = [row["score"] for row in rows]
        low, high = min(0, *scores), max(1, *scores)
        label = name if (low, high) == (0, 1) else f"{name} ({number(low)} to {number(high)}, scaled)"
        series.append(
            Series(label, series[0].x, [(score - low) / (high - low) for score in scores], dashed=True)
        )
    shares = [
        Series(
            f"{label} ({name})",
            [row["step"] for row in rows if key in row],
            [row[key]["count"] / row[key]["of"] for row in rows if key in row],
        )
        for name, rows in curves.items()
        for key, label in (("inverted", "wrong outranks right"), ("no_signal", "no signal"))
        if any(key in row for row in rows)
    ]
    cells = [
        [
            *(r["reward"], f"{r['step']:,}", number(r["score"]), _success(r)),
            *(rate_cell(r.get(key), interval=False) for key in ("inverted", "no_signal")),
        ]
        for rows in curves.values()
        for r in rows[:: -math.ceil(len(rows) / MOST_STEPS_LISTED)][::-1]
    ]
    table = TableBlock(["reward", "step", "score", SUCCESS, "wrong outranks right", "no signal"], cells)
    details: list[Block] = [Lines("training step", "share of groups", shares)] if shares else []
    return [
        Section(
            "The rollouts, by training step",
            [Lines("training step", "score and success", series, marks=marks)],
        ),
        Section("The rollouts' groups, by training step", [*details, table], detail=True),
    ]


def _groups(results: Row) -> list[Section]:
    rows = [
        [row["reward"], *(rate_cell(row[key], interval=False) for key in ("inverted", "tied", "no_signal"))]
        for row in results["groups"]
        if row["inverted"]["of"]
    ]
    table = TableBlock(["reward", "wrong outranks right", "wrong ties right", "no signal"], rows)
    return [Section("Groups of rollouts", [table], detail=not results.get("by_step"))] if rows else []


def _behaviours(results: Row) -> list[Section]:
    rows: list[list[str | TextBlock]] = [
        [
            row["name"],
            number(row["score"]),
            percent(row["paid"]),
            percent(row["break_even"]) if row["break_even"] else "never",
            TextBlock("reinforced", "bad") if row["reinforced"] else TextBlock("not reinforced", "dim"),
        ]
        for row in results["behaviours"]
    ]
    columns = ["shortcut", "score", "tasks paid", "break-even", "at this solve rate"]
    sentences = [TextBlock(f"{row['name']}: {row['sentence']}") for row in results["behaviours"]]
    return [
        Section("Shortcuts, and the solve rate below which each is reinforced", [TableBlock(columns, rows)]),
        Section("What each break-even assumes", sentences, detail=True),
    ]


def _held_out(results: Row) -> list[Section]:
    rows = [
        [
            row["reward"],
            f"{row['by']} = {row['chosen']}",
            percent(row["selection_truth"]),
            _success(row),
            f"{row['tasks']:,}",
        ]
        for row in results["held_out"]
    ]
    return [
        Section("Held out", [TableBlock(["reward", "chosen", "on selection", "on held-out", "tasks"], rows)])
    ]
