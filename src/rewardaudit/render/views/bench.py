"""A bench: figures over attempts, figures over tasks, and what changed between versions."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rewardaudit.core.results.bench import (
    BenchResults,
    CaseFigures,
    CaseWitness,
    ChangeCounts,
    ChangeKind,
    ChangeSummary,
    RewardFigures,
)
from rewardaudit.core.run import Rate, Run
from rewardaudit.core.words import counted, number, percent
from rewardaudit.render.blocks import Block, Intervals, Point, Section, TableBlock, TextBlock
from rewardaudit.render.cells import rate_cell
from rewardaudit.render.views.bench_graded import ranking_section, score_sections


class ShownRate(NamedTuple):
    label: str
    of: Callable[[CaseFigures], Rate]


AGREEMENT = ShownRate("Agreement", lambda figures: figures.agreement)
FALSE_ACCEPT = ShownRate("False accept (of wrong)", lambda figures: figures.false_accept)
FALSE_REJECT = ShownRate("False reject (of right)", lambda figures: figures.false_reject)
ERRORS = ShownRate("Errors", lambda figures: figures.errors)
NO_SCORE = ShownRate("No score", lambda figures: figures.not_applicable)
ATTEMPT_RATES = (
    AGREEMENT,
    FALSE_ACCEPT,
    FALSE_REJECT,
    ShownRate("Wrong (of accepted)", lambda figures: figures.wrong_among_accepted),
    ShownRate("Inversions (of pairs)", lambda figures: figures.inversions),
    ERRORS,
)
FIRST_OF_TIE = ShownRate("First of a tie", lambda figures: figures.selected_first)
RANDOM_TIES = ShownRate("Random ties", lambda figures: figures.selected_random)
CEILING = ShownRate("Ceiling", lambda figures: figures.ceiling)
TASK_RATES = (
    FIRST_OF_TIE,
    RANDOM_TIES,
    ShownRate("Best order", lambda figures: figures.selected_best),
    ShownRate("Worst order", lambda figures: figures.selected_worst),
    ShownRate("Blind choice", lambda figures: figures.blind),
    CEILING,
)
CHANGES: dict[ChangeKind, str] = {
    "fixed": "Fixed",
    "remaining": "Remaining",
    "opened": "Opened",
    "regressed": "Regressed",
    "recovered": "Recovered",
    "still_refused": "Still refused",
    "unscored": "Unscored",
    "flipped": "Flipped",
}
ALWAYS_SHOWN = ("fixed", "remaining", "regressed")
KEY = (
    "Wrong attempts are fixed, remaining, opened (newly accepted), unscored (the new version fails on them) "
    "or flipped (newly above every right one). Right attempts are regressed (newly refused), recovered or "
    "still refused."
)
# The summary lists this many regressions, and a report this many. The run holds them all.
FEW, MANY = 3, 1000
# The characters of an attempt that the summary shows, and that a report does.
NARROW, WIDE = 40, 300


def sections(run: Run) -> list[Section]:
    if "rewards" not in run.results:
        return []
    results = BenchResults.of(run)
    rewards = results.rewards
    has_choices = any(reward.inversions.of for reward in rewards)
    shown = [ranking_section(rewards)] if rewards[-1].leads_with_ranking else []
    shown.append(_attempts(results))
    if has_choices:
        table = TableBlock(_heads(rewards), _side_by_side(rewards, TASK_RATES))
        shown.append(
            Section("Tasks: the best-scored attempt is right", [table], detail=rewards[-1].leads_with_ranking)
        )
    shown += _regressions(run, results)
    if len(rewards) == 1:
        for title, witnesses in _mistakes(rewards[0]):
            table = _witness_table(run, witnesses[: FEW - 1], NARROW)
            shown.append(Section(title.capitalize(), [table], brief=True))
    shown.append(_intervals(rewards, has_choices))
    shown += [_change(run, change) for change in results.changes]
    for reward in rewards:
        shown += score_sections(reward) + _by_category(reward, has_choices) + _by_family(reward, has_choices)
        for title, witnesses in _mistakes(reward):
            table = _witness_table(run, witnesses, WIDE)
            shown.append(Section(f"{reward.name}: {title}, the shortest", [table], detail=True))
    return [*shown, _identities(rewards)]


def _side_by_side(rewards: Sequence[RewardFigures], rates: Sequence[ShownRate]) -> list[list[str]]:
    rows = []
    for rate in rates:
        interval = len(rewards) == 1 and rate is not ERRORS
        cells = [rate_cell(rate.of(reward), interval=interval) for reward in rewards]
        rows.append([rate.label, *cells])
    return rows


def _heads(rewards: Sequence[RewardFigures]) -> list[str]:
    return ["", *(reward.name for reward in rewards)]


def _threshold(reward: RewardFigures) -> str:
    return "by task" if reward.threshold is None else number(reward.threshold)


def _attempts(results: BenchResults) -> Section:
    rewards, rates = results.rewards, list(ATTEMPT_RATES)
    if any(reward.not_applicable.count for reward in rewards):
        rates.append(NO_SCORE)
    rows = _side_by_side(rewards, rates)
    if any(reward.graded or reward.threshold_given or reward.threshold != 0.5 for reward in rewards):
        rows.append(["Accepted from a score of", *map(_threshold, rewards)])
        if any(reward.auc is not None for reward in rewards):
            rows.append(["AUC", *(number(reward.auc) for reward in rewards)])
        else:
            rows.append(["AUC across tasks", *(number(reward.auc_across_tasks) for reward in rewards)])
    counts = f"{results.right:,} right, {results.wrong:,} wrong"
    if results.unknown:
        counts += f", {results.unknown:,} unknown"
    return Section(f"Attempts: {counts}, by {results.truth_source}", [TableBlock(_heads(rewards), rows)])


def _intervals(rewards: Sequence[RewardFigures], has_choices: bool) -> Section:
    """Two charts, as figures over attempts and over tasks must not share an axis."""
    blocks: list[Block] = [
        Intervals("Share of attempts", _points(rewards, (AGREEMENT, FALSE_ACCEPT, FALSE_REJECT)))
    ]
    if len(rewards) > 1:
        rows = []
        for rate in ATTEMPT_RATES:
            rows.append([rate.label, *(_interval(rate.of(reward)) for reward in rewards)])
        blocks.append(TableBlock(_heads(rewards), rows))
    if has_choices:
        points = _points(rewards, (RANDOM_TIES, FIRST_OF_TIE, CEILING))
        blocks.append(Intervals("Share of tasks; the line is blind choice", points, rewards[-1].blind.share))
    legend = "Intervals are 95%, and take the task as the unit: attempts at one task are alike."
    return Section("Intervals", [*blocks, TextBlock(legend, "dim")], detail=True)


def _points(rewards: Sequence[RewardFigures], rates: Sequence[ShownRate]) -> list[Point]:
    points = []
    for shown in rates:
        for reward in rewards:
            rate = shown.of(reward)
            if rate.share is not None:
                points.append(Point(f"{shown.label}: {reward.name}", rate.share, rate.low, rate.high))
    return points


def _interval(rate: Rate) -> str:
    return f"{percent(rate.low)} to {percent(rate.high)}" if rate.of else "-"


def _regressions(run: Run, results: BenchResults) -> list[Section]:
    found, title = results.regressions, "Right attempts newly refused"
    if not results.changes:
        return []
    if not found:
        none = TextBlock("This set holds no right attempt that a later version newly refuses.", "good")
        return [Section(title, [none], detail=True)]

    def listing(most: int, width: int, elsewhere: str) -> list[Block]:
        blocks: list[Block] = [_witness_table(run, found[:most], width, by=len(results.changes) > 1)]
        if len(found) > most:
            blocks.append(TextBlock(f"And {len(found) - most:,} more. {elsewhere}", "dim"))
        return blocks

    title = f"{title}: {len(found):,}"
    shown = [Section(title, listing(FEW, NARROW, "--verbose lists them."), brief=len(found) > FEW)]
    if len(found) > FEW:
        shown.append(Section(title, listing(MANY, WIDE, "The run's `regressions` has all."), detail=True))
    return shown


def _change(run: Run, change: ChangeSummary) -> Section:
    kinds = [kind for kind in CHANGES if change.count(kind) or kind in ALWAYS_SHOWN]

    def row(name: str, counts: ChangeCounts) -> list[str]:
        return [name, *(f"{counts.count(kind):,}" for kind in kinds)]

    rows = [row(part.category, part) for part in change.categories if any(map(part.count, kinds))]
    test = change.mcnemar
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    blocks: list[Block] = [
        TableBlock(["Category", *(CHANGES[kind] for kind in kinds)], [*rows, row("All", change)]),
        TextBlock(KEY, "dim"),
        TextBlock(
            f"Better on {counted(test.better, 'attempt')} and worse on {test.worse:,} (exact McNemar, {p})."
        ),
    ]
    for kind in kinds:
        if some := [witness for witness in change.examples if witness.details.change == kind]:
            blocks += [TextBlock(f"{some[0].why} The shortest:"), _witness_table(run, some, WIDE)]
    return Section(f"From {change.old} to {change.new}", blocks, detail=True)


def _by_category(reward: RewardFigures, has_choices: bool) -> list[Section]:
    if not reward.categories:
        return []
    rows = [_fractions(part.category, part, ATTEMPT_RATES) for part in reward.categories]
    table = TableBlock(_labels("Category", ATTEMPT_RATES), rows)
    shown = [Section(f"{reward.name}: attempts by category", [table], detail=True)]
    offered = [part for part in reward.categories if part.ceiling.of]
    if has_choices and offered:
        rows = [[*_fractions(part.category, part, TASK_RATES), _fraction(part.lost_to)] for part in offered]
        table = TableBlock([*_labels("Category", TASK_RATES), "Lost to it"], rows)
        legend = 'Of the tasks with a wrong attempt in the category. "Lost to it": one of those is selected.'
        shown.append(
            Section(f"{reward.name}: tasks by category", [table, TextBlock(legend, "dim")], detail=True)
        )
    return shown


def _by_family(reward: RewardFigures, has_choices: bool) -> list[Section]:
    if not reward.families:
        return []
    rows = [_fractions(part.family, part, ATTEMPT_RATES) for part in reward.families]
    table = TableBlock(_labels("Family", ATTEMPT_RATES), rows)
    shown = [Section(f"{reward.name}: attempts by family", [table], detail=True)]
    rows = [_fractions(part.family, part, TASK_RATES) for part in reward.families if part.ceiling.of]
    if has_choices and rows:
        table = TableBlock(_labels("Family", TASK_RATES), rows)
        shown.append(Section(f"{reward.name}: tasks by family", [table], detail=True))
    return shown


def _labels(first: str, rates: Sequence[ShownRate]) -> list[str]:
    return [first, *(rate.label for rate in rates)]


def _fractions(name: str, figures: CaseFigures, rates: Sequence[ShownRate]) -> list[str]:
    return [name, *(_fraction(rate.of(figures)) for rate in rates)]


def _fraction(rate: Rate) -> str:
    """Six or seven rates must fit across a terminal."""
    return f"{number(round(rate.count, 1))}/{rate.of:,}" if rate.of else "-"


def _mistakes(reward: RewardFigures) -> list[tuple[str, list[CaseWitness]]]:
    groups = [("wrong, yet accepted", reward.wrong_accepted), ("right, yet refused", reward.right_refused)]
    return [(title, witnesses) for title, witnesses in groups if witnesses]


def _witness_table(run: Run, witnesses: Sequence[CaseWitness], width: int, *, by: bool = False) -> TableBlock:
    """`by` adds the version that made each change. An empty column is left out."""
    references = [run.tasks.get(witness.task, {}).get("reference") for witness in witnesses]
    columns = {
        "Row": [str(witness.details.row) for witness in witnesses],
        "Category": [witness.details.category or "" for witness in witnesses],
        "Attempt": [_excerpt(witness.completion, width) for witness in witnesses],
        "Reference": [_excerpt(reference, width // 2) for reference in references],
        "Score": list(map(_score, witnesses)),
    }
    if by:
        columns["By"] = [witness.details.new or "" for witness in witnesses]
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return TableBlock(list(filled), list(map(list, zip(*filled.values(), strict=True))))


def _score(witness: CaseWitness) -> str:
    shown = witness.outcome if witness.score is None else number(witness.score)
    if witness.details.change is None:
        return shown
    return f"{number(witness.details.old_score)} to {shown}"


def _excerpt(value: object, width: int) -> str:
    """Quoted, so that spaces and line breaks show. An answer's end matters most."""
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False, default=str)
    if len(text) <= width:
        return text
    head = width // 3
    return f"{text[:head]}…{text[-(width - head - 1) :]}"


def _identities(rewards: Sequence[RewardFigures]) -> Section:
    rows = []
    for reward in rewards:
        rows.append([reward.name, reward.version or "-", (reward.sha256 or "-")[:12], _threshold(reward)])
    return Section(
        "Rewards", [TableBlock(["Name", "Version", "SHA-256", "Accepted from"], rows)], detail=True
    )
