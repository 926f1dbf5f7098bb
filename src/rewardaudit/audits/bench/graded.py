"""How a graded reward's scores lie among right and wrong attempts, and what a score says of the truth."""

import numpy as np

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions
from rewardaudit.core.results.bench import CalibrationBin, ScoreCalibration, ScoreHistogram
from rewardaudit.stats.arrays import Flags, Floats, Ints, less_own_mean
from rewardaudit.stats.rates import clustered_rate

HISTOGRAM_BINS = 20
CALIBRATION_BINS = 10
LEAST_IN_A_BIN = 10
# Each right attempt is compared with at most this many wrong ones, so that large pools stay cheap.
RIVALS = 8


def histogram(labelled: LabelledCases, decisions: RewardDecisions) -> ScoreHistogram:
    known = decisions.has_score & labelled.known
    task, scores, right = labelled.task[known], decisions.scores[known], labelled.right[known]
    is_centred = decisions.threshold is None
    if is_centred:
        scores = less_own_mean(task, scores)
    edges = np.histogram_bin_edges(scores, min(HISTOGRAM_BINS, len(np.unique(scores))))
    return ScoreHistogram(
        centred=is_centred,
        edges=edges.tolist(),
        right=np.histogram(scores[right], edges)[0].tolist(),
        wrong=np.histogram(scores[~right], edges)[0].tolist(),
    )


def calibration(labelled: LabelledCases, decisions: RewardDecisions) -> ScoreCalibration:
    """A score from 0 to 1 is read as the chance of being right, and a logit as Bradley and Terry read it.

    Marks on a scale, such as a judge's 1 to 10, promise no chance, so they get a curve and no error.
    """
    known = decisions.has_score & labelled.known
    task, scores, right = labelled.task[known], decisions.scores[known], labelled.right[known]
    if scores.min() >= 0 and scores.max() <= 1:
        bins = _bins(task, scores, right)
        return ScoreCalibration(reading="probability", bins=bins, error=_mean_error(bins))
    task_of_pair, leads = _leads(task, scores, right)
    if (scores == scores.round()).all() or not len(leads):
        return ScoreCalibration(reading="scale", bins=_bins(task, scores, right), error=None)
    chances = 1 / (1 + np.exp(-np.abs(leads)))
    bins = _bins(task_of_pair, chances, (np.sign(leads) + 1) / 2)
    return ScoreCalibration(reading="bradley-terry", bins=bins, error=_mean_error(bins))


def _leads(task: Ints, scores: Floats, right: Flags) -> tuple[Ints, Floats]:
    """For pairs of a right and a wrong attempt at one task: the task, and the right one's lead."""
    wrongs = np.flatnonzero(~right)
    wrongs = wrongs[np.argsort(task[wrongs], kind="stable")]
    counts = np.bincount(task[wrongs], minlength=task.max() + 1)
    starts = np.cumsum(counts) - counts
    tasks, leads = [], []
    for turn in range(RIVALS):
        rights = np.flatnonzero(right & (counts[task] > turn))
        own = task[rights]
        # Each right attempt starts at another of its task's wrong ones.
        rivals = wrongs[starts[own] + (rights + turn) % counts[own]]
        tasks.append(own)
        leads.append(scores[rights] - scores[rivals])
    return np.concatenate(tasks), np.concatenate(leads)


def _bins(task: Ints, predicted: Floats, happened: Floats | Flags) -> list[CalibrationBin]:
    """Bins of about equal size. Equal predictions share one."""
    count = int(np.clip(len(predicted) // LEAST_IN_A_BIN, 1, CALIBRATION_BINS))
    place = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    bins = []
    for number in np.unique(place).tolist():
        members = place == number
        observed = clustered_rate(np.bincount(task[members], happened[members]), np.bincount(task[members]))
        bins.append(CalibrationBin(predicted=float(predicted[members].mean()), observed=observed))
    return bins


def _mean_error(bins: list[CalibrationBin]) -> float:
    misses = sum(abs(each.predicted * each.observed.of - each.observed.count) for each in bins)
    return misses / sum(each.observed.of for each in bins)
