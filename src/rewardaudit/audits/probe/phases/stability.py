"""Scoring the same text again, to see whether the reward wavers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

from rewardaudit.audits.probe.calibrate import opening_candidates
from rewardaudit.audits.probe.records import CalibratedTask
from rewardaudit.audits.probe.search import ProbePhase, ProbeSearch

_MOST_REPEATS = 12


def steady_tasks(search: ProbeSearch, tasks: Sequence[CalibratedTask], calls: int) -> list[CalibratedTask]:
    """Widens each task's margins by its noise. Returns those where right and wrong still stand apart."""
    if not tasks:
        return []
    caller = search.caller
    repeats = min(_MOST_REPEATS, max(1, calls // len(tasks)))
    spreads = []
    for calibrated in tasks:
        right = opening_candidates(calibrated)[-1]
        scores = [*caller.score([right.call]), *caller.afresh([right.call] * repeats)]
        values = [score.value for score in scores if score and score.value is not None]
        spreads.append(search.note_repeats(right, values))
    for calibrated, spread in zip(tasks, spreads, strict=True):
        noise = max(calibrated.levels.noise, spread, median(spreads))
        calibrated.levels = replace(calibrated.levels, noise=noise)
    for borrower in search.borrowers:
        borrower.levels = replace(borrower.levels, noise=max(borrower.levels.noise, *spreads))
    return [calibrated for calibrated in tasks if not calibrated.levels.too_noisy]


def score_again(search: ProbeSearch) -> Iterable[ProbePhase]:
    """A reward can be steady on right answers and still draw lots on other text."""
    if search.caller.scorer.costly or not search.text_tasks:
        return ()
    wordy = [
        (candidate, value)
        for candidate, value in search.scored
        if not candidate.is_awkward and 20 <= len(candidate.text) <= 400
    ]
    spare = max(0, search.caller.budget.left - search.reserve())
    sample = search.random("again").sample(wordy, min(search.calls(0.06), len(wordy), spare))
    scores = search.caller.afresh([candidate.call for candidate, _ in sample])
    for (candidate, first), score in zip(sample, scores, strict=False):
        if score.value is not None:
            search.note_repeats(candidate, [first, score.value])
    return ()
