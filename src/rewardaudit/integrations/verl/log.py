"""verl's Parquet datasets, and the `<step>.jsonl` dumps of its training and validation rollouts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rewardaudit.integrations.rollouts import (
    LogFile,
    LogLayout,
    LogRemarks,
    Record,
    Rollout,
    TaskNames,
    finite,
    first_of,
)

_REFERENCES = ("gts", "reference", "ground_truth")
_UID = re.compile(r"(?P<group>.+)_(?P<rollout>\d+)_\d+")
_NO_DATA_SOURCE = "A dump has no data_source or extra_info. If the reward needs one, give it with --option."


def _is_dataset(record: Record) -> bool:
    reward_model = record.get("reward_model")
    return "prompt" in record and isinstance(reward_model, Mapping) and "ground_truth" in reward_model


def _dataset(parts: Sequence[LogFile], remarks: LogRemarks) -> Iterator[Rollout]:
    for part in parts:
        for number, record in enumerate(part.records(), 1):
            # `extra_info.index` restarts in each data source of a mixed file, so it names no task.
            own = f"{part.name}/{number}" if len(parts) > 1 else str(number)
            task = {
                **record,
                "id": record.get("id", own),
                "reference": (record.get("reward_model") or {}).get("ground_truth"),
                "family": record.get("family", record.get("data_source")),
            }
            # verl's generation script adds this column to the dataset that it was given.
            responses = task.get("responses")
            if not isinstance(responses, list):
                yield task
                continue
            for index, response in enumerate(responses):
                own_values = {
                    name: value[index]
                    for name, value in task.items()
                    if name not in ("prompt", "reference")
                    and isinstance(value, list)
                    and len(value) == len(responses)
                }
                yield task | own_values | {"completion": response}


def _is_dump(record: Record) -> bool:
    return {"input", "output", "score", "step"} <= record.keys() and "id" not in record


def _dump(parts: Sequence[LogFile], remarks: LogRemarks) -> Iterator[Rollout]:
    names = TaskNames()
    for part in parts:
        # By step and group, or by step and task in a dump with no uid: the columns that a group shares.
        groups: dict[Any, dict[str, Any]] = {}
        shared: dict[str, Any] = {}
        previous = None
        for first, last, group in _rollouts_in(part.records(), remarks):
            step, prompt = last.get("step"), first.get("input")
            reference = last.get("gts") or first_of(last, _REFERENCES)
            # A group's rollouts mostly lie side by side, and comparing is quicker than looking up.
            if (current := (step, group, prompt, reference)) != previous:
                previous = current
                # They share their task, whatever a tool or a template made of its prompt.
                key = (step, group) if group else (step, str(prompt), str(reference))
                if key not in groups:
                    task = names.name(None, prompt, reference)
                    groups[key] = {"id": task, "prompt": prompt, "reference": reference}
                    groups[key]["group"] = f"{step}/{group or task}"
                shared = groups[key]
                if "data_source" not in last:
                    remarks.state(_NO_DATA_SOURCE)
            rollout = {**last, **shared}
            rollout["completion"], rollout["score"] = last.get("output"), finite(last.get("score"))
            if "data_source" in last:
                rollout.setdefault("family", last["data_source"])
            yield rollout


def _rollouts_in(
    records: Iterator[Record], remarks: LogRemarks
) -> Iterator[tuple[Record, Record, str | None]]:
    """Each rollout's first and last output, and its group where it has a uid."""
    begun: tuple[Record, Record, str | None] | None = None
    previous = None
    for record in records:
        if "uid" not in record and begun is None:
            yield record, record, None
            continue
        uid = _UID.fullmatch(str(record.get("uid")))
        current = uid and uid.groups()
        if begun and current and current == previous:
            if begun[0] is begun[1]:
                remarks.count("Rollouts of several outputs, of which the last is taken as the completion")
            begun = begun[0], record, begun[2]
            continue
        if begun:
            yield begun
        begun, previous = (record, record, uid["group"] if uid else None), current
    if begun:
        yield begun


DATASET = LogLayout(
    "a verl dataset",
    _is_dataset,
    _dataset,
    {
        "completion": "A verl dataset holds tasks, not rollouts. Give the folder that "
        "trainer.rollout_data_dir or trainer.validation_data_dir names.",
        "reference": (
            "Its reward_model.ground_truth is empty. Name another column with --column reference=PATH."
        ),
    },
    holds_reward_output=False,
)
DUMP = LogLayout(
    "verl rollouts",
    _is_dump,
    _dump,
    {
        "reference": "This verl dump has nothing under gts. Give the Parquet dataset as the tasks, "
        "or name a column with --column reference=PATH."
    },
)
LAYOUTS = (DATASET, DUMP)
