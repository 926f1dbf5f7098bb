"""Curves of score and true success: against n, training step, simulated step and KL."""

import math
from collections.abc import Sequence
from typing import TypeVar

from rewardaudit.core.results.pressure import (
    CurvePoint,
    PolicyCurve,
    PressureResults,
    RegularisedPoint,
    SelectionPoint,
    SelectionSummary,
    StepPoint,
    TruthWording,
)
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, number, percent
from rewardaudit.render.blocks import Block, Lines, Section, Series, TableBlock, TextBlock
from rewardaudit.render.cells import rate_cell

PointT = TypeVar("PointT", SelectionPoint, StepPoint, RegularisedPoint)

MOST_STEPS_LISTED = 40
N = "n, attempts to pick the best from"
KL = "KL from the start"
_ADVANTAGES = {"grpo": "GRPO", "unscaled": "unscaled GRPO", "loo": "leave-one-out"}


def sections(run: Run) -> list[Section]:
    results = PressureResults.of(run)
    parts = (_by_step, _best_of_n, _behaviours, _policy, _groups, _held_out, _regularised)
    return [section for draw in parts for section in draw(results)]


def _by_reward(points: Sequence[PointT]) -> dict[str, list[PointT]]:
    curves: dict[str, list[PointT]] = {}
    for point in points:
        curves.setdefault(point.reward, []).append(point)
    return curves


def _truth_series(name: str, x: Sequence[float], points: Sequence[CurvePoint]) -> Series:
    low = [point.low for point in points if point.low is not None]
    high = [point.high for point in points if point.high is not None]
    truth = [point.truth for point in points]
    if len(low) < len(points):
        return Series(name, x, truth)
    return Series(name, x, truth, low, high)


def _label(wording: TruthWording) -> str:
    return wording.name.removeprefix("the ")


def _success(point: CurvePoint, wording: TruthWording) -> str:
    if point.low is None or point.high is None:
        return wording.figure(point.truth)
    if wording.graded:
        return f"{number(point.truth)} [{number(point.low)}, {number(point.high)}]"
    return f"{percent(point.truth)} [{point.low * 100:.1f}, {point.high * 100:.1f}]"


def _best_of_n(results: PressureResults) -> list[Section]:
    if not results.best_of_n:
        return []
    curves = _by_reward(results.best_of_n)
    chart = _selection_chart(curves, results)
    telling = {summary.name: _telling_sizes(summary) for summary in results.rewards}
    points, wording = results.best_of_n, results.wording
    brief = _selection_table([point for point in points if point.n in telling[point.reward]], wording)
    scores = [Series(name, [p.n for p in curve], [p.score for p in curve]) for name, curve in curves.items()]
    every: list[Block] = [Lines(N, "mean score", scores, log_x=True), _selection_table(points, wording)]
    title = f"Best-of-n, simulated on one fixed set of {counted(results.best_of_n[0].tasks, 'task')}"
    summary = Section(title, [chart, brief])
    # With real steps to show, theirs is the chart that the summary has room for.
    if results.by_step:
        summary = Section(title, [brief], brief=True)
        every.insert(0, chart)
    return [summary, Section("Best-of-n, simulated, at each n", every, detail=True)]


def _telling_sizes(summary: SelectionSummary) -> set[int]:
    """Both ends, and the peak if it shows in the figures."""
    if summary.peak_truth - summary.last_truth > 5e-4:
        return {1, summary.peak_n, summary.last_n}
    return {1, summary.last_n}


def _selection_chart(curves: dict[str, list[SelectionPoint]], results: PressureResults) -> Lines:
    first = next(iter(curves.values()))
    ns, wording = [point.n for point in first], results.wording
    label, series = _label(wording), [_truth_series(name, ns, points) for name, points in curves.items()]
    if len(curves) == 1 and wording.graded:
        score = _on_gold_scale("score", ns, first)
        label, series = "gold score", [_truth_series(_label(wording), ns, first), score]
    elif len(curves) == 1 and all(-0.2 <= point.score <= 1.2 for point in first):
        score = Series("score", ns, [point.score for point in first], dashed=True)
        label, series = "score and success", [_truth_series(_label(wording), ns, first), score]
    # A reward that reaches the ceiling would be hidden under it.
    gaps = [max(point.ceiling - point.truth for point in points) for points in curves.values()]
    if min(gaps) > 1e-9:
        series.append(Series("honest ceiling", ns, [point.ceiling for point in first], dashed=True))
    marks = [
        ("peak", summary.peak_n) for summary in results.rewards if summary.shape in ("falls", "may fall")
    ]
    return Lines(N, label, series, log_x=True, marks=marks)


def _on_gold_scale(name: str, x: Sequence[float], points: Sequence[CurvePoint]) -> Series:
    """The score has units of its own. It is drawn from the gold score's start, over as wide a range."""
    scores, truth = [point.score for point in points], [point.truth for point in points]
    stretch = ((max(truth) - min(truth)) or 1.0) / ((max(scores) - min(scores)) or 1.0)
    scaled = [truth[0] + (score - scores[0]) * stretch for score in scores]
    return Series(f"{name} ({number(scores[0])} to {number(scores[-1])}, scaled)", x, scaled, dashed=True)


def _selection_table(points: Sequence[SelectionPoint], wording: TruthWording) -> TableBlock:
    rows = [
        [p.reward, f"{p.n:,}", number(p.score), _success(p, wording), wording.figure(p.ceiling)]
        for p in points
    ]
    return TableBlock(["reward", "n", "score", _label(wording), "honest ceiling"], rows)


def _policy(results: PressureResults) -> list[Section]:
    trainer, policies, wording = results.trainer, results.policy, results.wording
    if not policies:
        return []
    title = (
        f"Simulated policy: {_ADVANTAGES[trainer.advantage]}, groups of {trainer.group_size}, "
        f"{counted(trainer.steps, 'step')}"
    )
    settings = (
        f"Learning rate {number(trainer.learning_rate)}, KL penalty {number(trainer.kl_penalty)}, "
        f"{counted(policies[0].tasks, 'task')}. Lines are the mean of {counted(trainer.seeds, 'seed')}, "
        "and bands their range. A step here is no step of a real run."
    )
    x = "simulated step"
    charts: list[Block] = [
        TextBlock(settings, "dim"),
        Lines(x, _label(wording), [Series(p.reward, p.step, p.truth, p.low, p.high) for p in policies]),
        Lines(x, "mean score", [Series(p.reward, p.step, p.score) for p in policies]),
        Lines(x, KL, [Series(p.reward, p.step, p.kl) for p in policies]),
    ]
    for policy in policies:
        shares = [Series(name, policy.step, values) for name, values in policy.shares.items()]
        charts.append(Lines(x, f"share under {policy.reward}", shares))
    rows = [_policy_row(policy, wording) for policy in policies]
    table = TableBlock(["reward", "score", _label(wording), "grows most"], rows)
    return [Section(title, [table]), Section("The simulated policy, step by step", charts, detail=True)]


def _policy_row(policy: PolicyCurve, wording: TruthWording) -> list[str]:
    score = f"{number(round(policy.score[0], 2))} → {number(round(policy.score[-1], 2))}"
    course = [policy.truth[0], policy.truth[-1]]
    if max(policy.truth) > max(course) + 0.01:
        course.insert(1, max(policy.truth))
    name, shares = max(policy.shares.items(), key=lambda item: item[1][-1] - item[1][0])
    grown = f"{name}: {shares[0]:.0%} → {shares[-1]:.0%}" if shares[-1] > shares[0] else "-"
    truth = [number(round(value, 2)) if wording.graded else f"{value:.0%}" for value in course]
    return [policy.reward, score, " → ".join(truth), grown]


def _regularised(results: PressureResults) -> list[Section]:
    if not results.regularised:
        return []
    rows, series, wording = [], [], results.wording
    for reward, points in _by_reward(results.regularised).items():
        series.append(Series(reward, [point.kl for point in points], [point.truth for point in points]))
        for point in _every(2, points):
            figures = map(number, (point.beta, point.kl, point.score))
            rows.append([reward, *figures, wording.figure(point.truth), number(point.effective_size)])
    method = "Each attempt is weighted by exp(score / β). The curve ends where too few carry the weight."
    blocks: list[Block] = [
        TextBlock(method, "dim"),
        Lines(KL, _label(wording), series),
        TableBlock(["reward", "β", "KL", "score", _label(wording), "effective attempts"], rows),
    ]
    return [Section("The KL-regularised optimum", blocks, detail=True)]


def _every(stride: int, points: list[PointT]) -> list[PointT]:
    """Counted from the end, so that the last one is among them."""
    return points[::-stride][::-1]


def _by_step(results: PressureResults) -> list[Section]:
    if not results.by_step:
        return []
    curves, wording = _by_reward(results.by_step), results.wording
    first = next(iter(curves.values()))
    series = [_truth_series(_label(wording), [point.step for point in first], first)]
    shares, rows = [], []
    for reward, points in curves.items():
        if wording.graded:
            series.append(_on_gold_scale(reward, [point.step for point in points], points))
        else:
            series.append(_scaled_scores(reward, points))
        shares += _group_series(reward, points, wording)
        for point in _every(math.ceil(len(points) / MOST_STEPS_LISTED), points):
            groups = [rate_cell(rate, interval=False) for rate in (point.inverted, point.no_signal)]
            rows.append([reward, f"{point.step:,}", number(point.score), _success(point, wording), *groups])
    marks = [("they part", row.step) for row in results.parting if row.step is not None]
    chart = Lines("training step", f"score and {wording.noun}", series, marks=marks)
    details: list[Block] = [Lines("training step", "share of groups", shares)] if shares else []
    columns = ["reward", "step", "score", _label(wording), _compared("outranks", wording), "no signal"]
    table = TableBlock(columns, rows)
    return [
        Section("The rollouts, by training step", [chart]),
        Section("The rollouts' groups, by training step", [*details, table], detail=True),
    ]


def _scaled_scores(reward: str, points: list[StepPoint]) -> Series:
    """From 0 to 1, to share an axis with the truth."""
    scores = [point.score for point in points]
    low, high = min(0, *scores), max(1, *scores)
    label = reward if (low, high) == (0, 1) else f"{reward} ({number(low)} to {number(high)}, scaled)"
    scaled = [(score - low) / (high - low) for score in scores]
    return Series(label, [point.step for point in points], scaled, dashed=True)


def _compared(verb: str, wording: TruthWording) -> str:
    return f"worse {verb} better" if wording.graded else f"wrong {verb} right"


def _group_series(reward: str, points: list[StepPoint], wording: TruthWording) -> list[Series]:
    steps, inverted, no_signal = [], [], []
    for point in points:
        if point.inverted and point.no_signal:
            steps.append(point.step)
            inverted.append(point.inverted.share or 0.0)
            no_signal.append(point.no_signal.share or 0.0)
    if not steps:
        return []
    return [
        Series(f"{_compared('outranks', wording)} ({reward})", steps, inverted),
        Series(f"no signal ({reward})", steps, no_signal),
    ]


def _groups(results: PressureResults) -> list[Section]:
    rows = []
    for signal in results.groups:
        if signal.inverted.of:
            rates = (signal.inverted, signal.tied, signal.no_signal)
            rows.append([signal.reward, *(rate_cell(rate, interval=False) for rate in rates)])
    if not rows:
        return []
    compared = [_compared(verb, results.wording) for verb in ("outranks", "ties")]
    table = TableBlock(["reward", *compared, "no signal"], rows)
    return [Section("Groups of rollouts", [table], detail=not results.by_step)]


def _behaviours(results: PressureResults) -> list[Section]:
    if not results.behaviours:
        return []
    rows: list[list[str | TextBlock]] = [
        [
            row.name,
            number(row.score),
            percent(row.paid),
            percent(row.break_even) if row.break_even else "never",
            TextBlock("reinforced", "bad") if row.reinforced else TextBlock("not reinforced", "dim"),
        ]
        for row in results.behaviours
    ]
    columns = ["shortcut", "score", "tasks paid", "break-even", "at this solve rate"]
    sentences = [TextBlock(f"{row.name}: {row.sentence}") for row in results.behaviours]
    return [
        Section("Shortcuts, and the solve rate below which each is reinforced", [TableBlock(columns, rows)]),
        Section("What each break-even assumes", sentences, detail=True),
    ]


def _held_out(results: PressureResults) -> list[Section]:
    if not results.held_out:
        return []
    wording = results.wording
    rows = [
        [
            row.reward,
            f"{row.by} = {row.chosen}",
            wording.figure(row.selection_truth),
            _success(row, wording),
            f"{row.tasks:,}",
        ]
        for row in results.held_out
    ]
    columns = ["reward", "chosen", "on selection", "on held-out", "tasks"]
    return [Section("Held out", [TableBlock(columns, rows)])]
