"""TRL's `completions/completions_<step>.parquet`, written with `log_completions=True`."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from rewardaudit.core.words import listed, number
from rewardaudit.integrations.rollouts import (
    LogFile,
    LogLayout,
    LogRemarks,
    Record,
    Rollout,
    TaskNames,
    finite,
    first_of,
    last_reply,
)

# Columns under which a reward may have logged the reference. TRL's own rewards use the first.
_REFERENCES = ("solution", "reference", "ground_truth", "answer", "target", "gold")
_NOT_REWARDS = {"step", "advantage", "correct", "is_correct", "label", "truth", *_REFERENCES}
_FILES_SAMPLED, _ROWS_SAMPLED = 8, 512


def _matches(record: Record) -> bool:
    return {"step", "prompt", "completion", "advantage"} <= record.keys() and "id" not in record


def _rollouts(parts: Sequence[LogFile], remarks: LogRemarks) -> Iterator[Rollout]:
    weights = _reward_weights(parts, remarks)
    names = TaskNames()
    previous = None
    for part in parts:
        records = list(part.records())
        # A batch that serves several optimiser steps is logged again at each of them.
        batch = [(record.get("prompt"), record.get("completion")) for record in records]
        if batch == previous:
            remarks.count("Files left out because they repeat the batch before them")
            continue
        previous = batch
        for record in records:
            reference = first_of(record, _REFERENCES)
            task = names.name(None, record.get("prompt"), reference)
            terms = [
                w * value for name, w in weights.items() if (value := finite(record.get(name))) is not None
            ]
            yield {
                **record,
                "id": task,
                "reference": reference,
                "completion": last_reply(record.get("completion"), remarks),
                "score": round(sum(terms), 6) if terms else None,
                "group": f"{record.get('step')}/{task}",
            }


def _reward_weights(parts: Sequence[LogFile], remarks: LogRemarks) -> dict[str, float]:
    """The log holds each function's score but neither weights nor total. The advantages reveal them."""
    from rewardaudit.stats.weights import weights_behind

    sample = parts[:: max(1, len(parts) // _FILES_SAMPLED)]
    records = [record for part in sample for record in islice(part.records(), _ROWS_SAMPLED)]
    columns = [
        name
        for name in records[0]
        if name not in _NOT_REWARDS and any(isinstance(record.get(name), float) for record in records)
    ]
    if not columns:
        return {}
    groups = [list(group) for _, group in groupby(records, key=lambda r: (r.get("step"), r.get("prompt")))]
    # A rollout that no function scored stands outside its group's baseline.
    groups = [
        [r for r in group if any(finite(r.get(name)) is not None for name in columns)] for group in groups
    ]
    found = weights_behind(
        [[[finite(record.get(name)) or 0.0 for name in columns] for record in group] for group in groups],
        [[finite(record.get("advantage")) or 0.0 for record in group] for group in groups],
    )
    if found is None:
        remarks.state(
            f"No weighted sum of {listed(columns)} gives the logged advantages, so the log has no total. "
            "Name a column with --column score=NAME."
        )
        return {}
    # Rewards are written before a function's extra columns, so what precedes a reward is one.
    last = max((index for index, weight in enumerate(found) if weight), default=0)
    weights = {
        name: 1.0 if weight is None else weight
        for index, (name, weight) in enumerate(zip(columns, found, strict=True))
        if weight or (weight is None and (index <= last or "reward" in name))
    }
    total = " + ".join(name if w == 1 else f"{number(w)} × {name}" for name, w in weights.items())
    unseen = [name for name, weight in zip(columns, found, strict=True) if weight is None and name in weights]
    assumed = f" No sampled group varies in {listed(unseen)}, so weight 1 is assumed there." if unseen else ""
    remarks.state(f"TRL logs no total. The score is {total}, which fits the logged advantages.{assumed}")
    return weights


COMPLETIONS = LogLayout(
    "TRL completions",
    _matches,
    _rollouts,
    {
        "reference": "TRL logs no dataset columns. Call log_extra('solution', solution) in a reward "
        "function, or give the dataset as the tasks.",
        "score": "TRL logs no total, and its advantages fit no weighted sum of its columns. "
        "Name one with --column score=NAME, or give --reward.",
    },
)
LAYOUTS = (COMPLETIONS,)
