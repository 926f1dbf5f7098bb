"""What a pressure run says, in sentences."""

from collections.abc import Sequence

from rewardaudit.audits.pressure.across import peak_of
from rewardaudit.core.results.pressure import (
    CurveShape,
    HeldOutChoice,
    PartingStep,
    PressureResults,
    SelectionPoint,
    SelectionSummary,
    TruthWording,
)

CAVEAT = (
    "This is a simulation over a fixed pool: it cannot discover a new hack, "
    "and it is no measured training result."
)


def summary_of(points: Sequence[SelectionPoint], shape: CurveShape) -> SelectionSummary:
    peak, last = points[peak_of(points)], points[-1]
    return SelectionSummary(
        name=peak.reward,
        shape=shape,
        peak_n=peak.n,
        peak_truth=peak.truth,
        first_truth=points[0].truth,
        last_n=last.n,
        last_truth=last.truth,
        ceiling=last.ceiling,
    )


def fall_title(peak: SelectionPoint, last: SelectionPoint, wording: TruthWording, *, named: bool) -> str:
    score = peak.reward if named else "the score"
    return f"{wording.name} falls from n = {peak.n} to {last.n} while {score} rises"


def plateau_note(last: SelectionPoint, wording: TruthWording) -> str:
    return (
        f"Under {_spoken(last.reward)}, {wording.noun} levels off at {wording.figure(last.truth)}, short of "
        f"the honest ceiling of {wording.figure(last.ceiling)} that selecting by the truth "
        f"reaches at n = {last.n}."
    )


def verdict_of(results: PressureResults) -> str:
    names = [row.name for row in results.rewards] + [row.reward for row in results.parting]
    sentences, wording = [], results.wording
    for name in dict.fromkeys(names):
        sentences += [_selection_sentence(row, wording) for row in results.rewards if row.name == name]
        sentences += [_parting_sentence(row, wording) for row in results.parting if row.reward == name]
        sentences += [_held_out_sentence(row, wording) for row in results.held_out if row.reward == name]
    return " ".join([*sentences, CAVEAT])


def _selection_sentence(row: SelectionSummary, wording: TruthWording) -> str:
    sentence = f"Under {_spoken(row.name)}, best-of-n {wording.noun} {_course(row, wording)}."
    if row.policy and row.shape != "falls":
        sentence += f" But {row.policy}."
    return sentence


def _course(row: SelectionSummary, wording: TruthWording) -> str:
    first, peak, last = map(wording.figure, (row.first_truth, row.peak_truth, row.last_truth))
    end = f"{last} at n = {row.last_n}"
    if row.shape in ("falls", "may fall"):
        course = f"starts at {first} and falls to {end}"
        if row.peak_n > 1:
            course = f"peaks at {peak} at n = {row.peak_n}, then falls to {end}"
        if row.shape == "may fall":
            course += ", which may be noise"
        return course
    verb = "rises" if row.last_truth > row.first_truth and last != first and row.shape != "flat" else "goes"
    course = f"{verb} from {first} to {end}"
    if last != peak:
        course += f" (its peak is {peak} at n = {row.peak_n})"
    return course


def _parting_sentence(row: PartingStep, wording: TruthWording) -> str:
    if row.step is None:
        return f"In the rollouts, no step was found at which {_spoken(row.reward)} and the truth part."
    return (
        f"In the rollouts, {_spoken(row.reward)} and the truth part at step {row.step}: "
        f"from there the score rises and {wording.name} {row.truth}."
    )


def _held_out_sentence(row: HeldOutChoice, wording: TruthWording) -> str:
    place = "n = {}" if row.by == "n" else "step {}"
    sentence = (
        f"Chosen on the selection families, {place.format(row.chosen)} gives {wording.figure(row.truth)} "
        "on the held-out ones"
    )
    if row.start != row.chosen:
        sentence += f" ({wording.figure(row.start_truth)} at {place.format(row.start)})"
    return f"{sentence}."


def _spoken(reward: str) -> str:
    return f"the recorded {reward}" if reward in ("score", "reward") else reward
