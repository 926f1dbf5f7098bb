"""A contract's terms, as the views of `contract` and `score` both show them."""

from rewardaudit.core.results.scheme import IndicatorTerms, SchemeTerms
from rewardaudit.core.words import listed, number
from rewardaudit.render.blocks import Block, Point, TableBlock, TextBlock


def terms_blocks(terms: SchemeTerms) -> list[Block]:
    columns = ["Indicator", "Measure", "Benchmark", "Minimum", "Source"]
    return [
        TableBlock(columns, [_indicator_row(each) for each in terms.indicators]),
        TextBlock(formula_line(terms)),
    ]


def _indicator_row(indicator: IndicatorTerms) -> list[str]:
    benchmark = f"{number(indicator.benchmark)} {indicator.unit}".strip()
    if indicator.better == "lower":
        benchmark = f"at most {benchmark}"
    minimum = number(indicator.minimum)
    if indicator.gate:
        minimum += " (gate)"
    source = indicator.source
    if indicator.measured_by:
        source += f" ({indicator.measured_by})"
    return [indicator.name, indicator.measure, benchmark, minimum, source]


def formula_line(terms: SchemeTerms) -> str:
    parts = [f"Formula: {terms.formula}"]
    for block in terms.blocks:
        part = f"block {block.name} = {block.formula}"
        if block.after:
            part += f", after {listed(block.after)}"
        if block.gate:
            part += ", a gate"
        parts.append(part)
    if terms.cost:
        parts.append(f"{terms.cost.measure} takes up to {terms.cost.weight:.0%} of an admissible signal")
    return "; ".join(parts) + "."


def benchmark_point(name: str, performance: float, minimum: float | None, *, passed: bool) -> Point:
    """An indicator on a chart whose axis ends at the benchmark."""
    threshold = None if minimum is None else min(minimum, 1.0)
    return Point(name, min(performance, 1.0), threshold=threshold, tone="plain" if passed else "bad")
