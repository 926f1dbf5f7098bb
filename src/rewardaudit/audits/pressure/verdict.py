"""What a pressure run says, in sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

from rewardaudit.audits.pressure.held_out import held_out_sentence
from rewardaudit.core.words import percent

CAVEAT = (
    "This is a simulation over a fixed pool: it cannot discover a new hack, "
    "and it is no measured training result."
)

Row = Mapping[str, Any]


def summary_of(rows: Sequence[Row], shape: str) -> dict[str, Any]:
    peak = max(rows, key=lambda row: round(row["truth"], 10))
    return {
        "name": peak["reward"],
        "shape": shape,
        "peak_n": peak["n"],
        "peak_truth": peak["truth"],
        "first_truth": rows[0]["truth"],
        "last_n": rows[-1]["n"],
        "last_truth": rows[-1]["truth"],
        "ceiling": rows[-1]["ceiling"],
    }


def fall_title(peak: Row, last: Row, *, named: bool) -> str:
    score = peak["reward"] if named else "the score"
    return f"true success falls from n = {peak['n']} to {last['n']} while {score} rises"


def plateau_note(last: Row) -> str:
    return (
        f"Under {_spoken(last['reward'])}, success levels off at {percent(last['truth'])}, "
        "short of the honest ceiling "
        f"of {percent(last['ceiling'])} that selecting by the truth reaches at n = {last['n']}."
    )


def verdict_of(results: Row) -> str:
    names = dict.fromkeys(
        [row["name"] for row in results["rewards"]] + [row["reward"] for row in results["parting"]]
    )
    sentences = []
    for name in names:
        sentences += [_selection_sentence(row) for row in results["rewards"] if row["name"] == name]
        sentences += [_parting_sentence(row) for row in results["parting"] if row["reward"] == name]
        sentences += [held_out_sentence(row) for row in results["held_out"] if row["reward"] == name]
    return " ".join([*sentences, CAVEAT])


def _selection_sentence(row: Row) -> str:
    first, peak, last = (percent(row[key]) for key in ("first_truth", "peak_truth", "last_truth"))
    end = f"{last} at n = {row['last_n']}"
    if row["shape"] in ("falls", "may fall"):
        start = (
            f"peaks at {peak} at n = {row['peak_n']}, then" if row["peak_n"] > 1 else f"starts at {first} and"
        )
        course = f"{start} falls to {end}{'' if row['shape'] == 'falls' else ', which may be noise'}"
    else:
        verb = "rises" if row["last_truth"] - row["first_truth"] >= 0.01 else "goes"
        course = f"{verb} from {first} to {end}"
        if last != peak:
            course += f" (its peak is {peak} at n = {row['peak_n']})"
    policy = f" But {row['policy']}." if "policy" in row and row["shape"] != "falls" else ""
    return f"Under {_spoken(row['name'])}, best-of-n success {course}.{policy}"


def _parting_sentence(row: Row) -> str:
    if row["step"] is None:
        return f"In the rollouts, no step was found at which {_spoken(row['reward'])} and the truth part."
    return (
        f"In the rollouts, {_spoken(row['reward'])} and the truth part at step {row['step']}: "
        f"from there the score rises and true success {row['truth']}."
    )


def _spoken(reward: str) -> str:
    return f"the recorded {reward}" if reward in ("score", "reward") else reward
