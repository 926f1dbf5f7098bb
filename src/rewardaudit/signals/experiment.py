"""An indicator's value from a controlled experiment, by rules that were fixed before it began."""

import datetime
import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

from rewardaudit.core.words import counted, number
from rewardaudit.signals.terms import Experiment

Group = Literal["control", "treatment"]
# Groups that chance would part this far less than once in a thousand draws are not comparable.
_IMBALANCE_Z = NormalDist().inv_cdf(1 - 0.001 / 2)


class Observation(NamedTuple):
    """One unit's outcome. `baseline` is something measured of it beforehand, such as past spending."""

    group: Group
    value: float
    day: datetime.date
    baseline: float | None = None


class ExperimentEffect(NamedTuple):
    """`value` is the treatment's mean less the control's, or None if the experiment does not stand."""

    value: float | None
    # The same over the whole treatment group: the additional actions.
    total: float | None
    # The result in words. It is kept whichever way it went.
    summary: str


def analyse(
    rules: Experiment,
    observations: Iterable[Observation],
    *,
    today: datetime.date,
    changes: Iterable[tuple[str, datetime.date]] = (),
) -> ExperimentEffect:
    """`changes` are other things that changed, each with its day. One within the period voids the result."""
    inside = [seen for seen in observations if rules.start <= seen.day <= rules.end]
    control, treated = (
        [seen for seen in inside if seen.group == group] for group in ("control", "treatment")
    )
    if fault := _fault(rules, control, treated, today, changes):
        return ExperimentEffect(None, None, fault)
    before, after = (_trimmed([seen.value for seen in group], rules.trim) for group in (control, treated))
    difference, error, freedom = _compare(before, after)
    margin = _quantile(rules.confidence, freedom) * error
    summary = f"a difference of {number(difference)} ± {number(margin)} over {counted(len(inside), 'unit')}"
    if abs(difference) <= margin:
        return ExperimentEffect(0.0, 0.0, f"{summary} is no effect")
    return ExperimentEffect(
        difference, difference * len(treated), summary + " is negative" * (difference < 0)
    )


def _fault(
    rules: Experiment,
    control: Sequence[Observation],
    treated: Sequence[Observation],
    today: datetime.date,
    changes: Iterable[tuple[str, datetime.date]],
) -> str:
    if today <= rules.end:
        return f"the experiment runs until {rules.end}, and is not read early"
    for what, day in changes:
        if rules.start <= day <= rules.end:
            return f"something else changed during the experiment ({what}, on {day})"
    sizes = f"{len(control):,} control and {len(treated):,} treated units"
    if min(len(control), len(treated)) < rules.min_units:
        return f"{sizes} are too few: each group needs {rules.min_units:,}"
    units = len(control) + len(treated)
    if abs(len(treated) - units * rules.split) > _IMBALANCE_Z * math.sqrt(
        units * rules.split * (1 - rules.split)
    ):
        return f"the groups are not comparable: {sizes} do not fit a split of {number(rules.split)}"
    baselines = [[s.baseline for s in group if s.baseline is not None] for group in (control, treated)]
    if min(map(len, baselines)) > 1:
        gap, error, freedom = _compare(*baselines)
        if abs(gap) > _quantile(0.999, freedom) * error + 1e-12:
            return f"the groups are not comparable: their baselines differ by {number(gap)}"
    return ""


def _trimmed(values: list[float], trim: int) -> list[float]:
    # At both ends, as one huge refund in the control group would flatter the treatment just as well.
    ordered = sorted(values)
    low, high = sorted((ordered[trim], ordered[-1 - trim]))
    return [min(max(value, low), high) for value in values]


def _compare(first: Sequence[float], second: Sequence[float]) -> tuple[float, float, float]:
    """Welch's difference of means, its standard error and its degrees of freedom."""
    means = fmean(first), fmean(second)
    a, b = (
        math.fsum((value - mean) ** 2 for value in group) / (len(group) - 1) / len(group)
        for group, mean in zip((first, second), means, strict=True)
    )
    spread = a**2 / (len(first) - 1) + b**2 / (len(second) - 1)
    return means[1] - means[0], math.sqrt(a + b), (a + b) ** 2 / spread if spread else math.inf


def _quantile(confidence: float, freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(min(freedom, 1e9), (1 + confidence) / 2)) if confidence else 0.0
