"""What `bench` shows of a reward that scores on a scale: its ranking, its scores and its calibration."""

from collections.abc import Sequence
from itertools import pairwise

from rewardaudit.core.results.bench import RewardFigures, ScoreCalibration, ScoreHistogram
from rewardaudit.core.run import Rate
from rewardaudit.core.words import percent
from rewardaudit.render.blocks import Block, Lines, Section, Series, TableBlock, TextBlock
from rewardaudit.render.cells import rate_cell

_AXES = {
    "probability": ("score", "share that is right"),
    "scale": ("score", "share that is right"),
    "bradley-terry": ("chance that the score gap implies", "share in which the higher one is right"),
}


def ranking_section(rewards: Sequence[RewardFigures]) -> Section:
    rates: dict[str, list[Rate | None]] = {
        "Right above wrong (of pairs)": [reward.ranked_right for reward in rewards],
        "Ties (of pairs)": [reward.ties for reward in rewards],
        "Best-scored is right (of tasks)": [reward.selected_random for reward in rewards],
    }
    rows = []
    for label, each in rates.items():
        rows.append([label, *(rate_cell(rate, interval=len(rewards) == 1) for rate in each)])
    errors = [reward.calibration.error if reward.calibration else None for reward in rewards]
    if any(error is not None for error in errors):
        rows.append(["Calibration error", *map(percent, errors)])
    return Section("Ranking within a task", [TableBlock(["", *(reward.name for reward in rewards)], rows)])


def score_sections(reward: RewardFigures) -> list[Section]:
    if reward.distribution is None or reward.calibration is None:
        return []
    scores = [_distribution(reward.distribution, reward.threshold)]
    return [
        Section(f"{reward.name}: scores of right and wrong attempts", scores, detail=True),
        Section(f"{reward.name}: calibration", _calibration(reward.calibration), detail=True),
    ]


def _distribution(histogram: ScoreHistogram, threshold: float | None) -> Lines:
    middles = [(low + high) / 2 for low, high in pairwise(histogram.edges)]
    series = []
    for name, counts in (("right", histogram.right), ("wrong", histogram.wrong)):
        if total := sum(counts):
            series.append(Series(name, middles, [count / total for count in counts], dashed=name == "wrong"))
    marks = []
    if threshold is not None and middles[0] <= threshold <= middles[-1]:
        marks = [("threshold", threshold)]
    axis = "score less its task's mean" if histogram.centred else "score"
    return Lines(axis, "share of attempts", series, marks=marks)


def _calibration(calibration: ScoreCalibration) -> list[Block]:
    predicted = [each.predicted for each in calibration.bins]
    rates = [each.observed for each in calibration.bins]
    shares = [rate.share or 0.0 for rate in rates]
    low, high = [rate.low or 0.0 for rate in rates], [rate.high or 0.0 for rate in rates]
    series = [Series("observed", predicted, shares, low, high)]
    if calibration.error is None:
        return [Lines(*_AXES[calibration.reading], series)]
    series.append(Series("calibrated", predicted, predicted, dashed=True))
    legend = f"The two differ by {percent(calibration.error)} on average, over bins of equal size."
    return [Lines(*_AXES[calibration.reading], series), TextBlock(legend, "dim")]
