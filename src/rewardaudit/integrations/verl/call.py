"""verl's `compute_score`, for one response or for a batch."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from ..calling import tokens
from ..calling.base import BoundReward, NamedReward, TaskRow, as_text
from ..calling.columns import unmatched
from ..calling.plain import PlainCall
from ..calling.results import each_of_list, objected

_ON_FAILURE = "verl does not catch an error in a reward, and its default manager has no time limit"
_KEYWORDS = ("data_source", "solution_str", "ground_truth", "extra_info")
# The prompt and the reply.
_TURNS = 2


def data_source(task: TaskRow) -> Any:
    return task.columns.get("data_source", "unknown")


def extra_info(task: TaskRow, manager: str | None) -> dict[str, Any]:
    """The data's own `extra_info`. A file without one was not made for verl, so its columns stand in."""
    given = task.columns.get("extra_info")
    if isinstance(given, str):
        # A CSV file can hold a dict only as text.
        with suppress(ValueError):
            given = json.loads(given)
    if not isinstance(given, dict):
        text = as_text(task.prompt)
        given = {} if "extra_info" in task.columns else {"question": text, "prompt": text, **task.columns}
    # Each manager adds its own keys, and the default one writes over the data's.
    if manager == "dapo":
        return dict(given)
    if manager == "batch":
        return {**given, "rollout_reward_scores": {}}
    return {**given, "num_turns": _TURNS, "rollout_reward_scores": {}}


def _read(result: Any, subject: NamedReward) -> Any:
    if isinstance(result, dict) and "score" not in result:
        return objected(result, "verl reads the key 'score' of a dict", subject.request)
    if isinstance(result, tuple):
        return objected(result, "verl takes a number or a dict, not a tuple", subject.request)
    if result is None:
        return objected(result, "verl takes a number or a dict, not None", subject.request)
    return result


class OverlongPenalty(BoundReward):
    """What verl's DAPO manager adds: nothing up to a buffer before the limit, then a falling line."""

    convention = "verl"
    takes_reference = False

    def __init__(self, subject: NamedReward) -> None:
        super().__init__(NamedReward("overlong_penalty", None, subject.request))
        self.summary = "added by verl's DAPO manager"
        self.columns = set()
        self.tokenizer = tokens.tokenizer_of(subject.request)
        self.limit, self.buffer, self.factor = subject.job["overlong"]

    def call(self, completion: str, task: TaskRow) -> float:
        excess = tokens.token_count(completion, self.tokenizer) - (self.limit - self.buffer)
        return min(0.0, float(-excess / self.buffer * self.factor))


def _stand_ins(subject: NamedReward, task: TaskRow, source: str, extras: str) -> list[str]:
    notes = []
    used = [
        n
        for n in (source, extras)
        if n in subject.parameters and n not in subject.options and subject.reads(n)
    ]
    if source in used and "data_source" not in task.columns:
        notes.append(f"The data has no data_source, so 'unknown' is passed. See --option {source}=NAME.")
    if extras in used and "extra_info" not in task.columns:
        notes.append("The data has no extra_info, so the task's columns and its question are passed as that.")
    return notes


class VerlCall(PlainCall):
    """Built-in scorers take only `(solution_str, ground_truth)`, so each argument is passed if named."""

    convention = "verl"
    on_failure = _ON_FAILURE
    has_shapes = False

    def __init__(self, subject: NamedReward) -> None:
        self.tokenizer = tokens.tokenizer_of(subject.request)
        self.manager = subject.job.get("manager")
        names = list(_KEYWORDS)
        meanings = ["verl-source", "completion", "reference", "verl-extras"]
        if "solution_str" not in subject.parameters and len(subject.required) in (3, 4):
            # The prime manager passes the four by position, whatever they are called.
            names = list(subject.parameters)[:4]
        elif not subject.takes_any_keyword:
            meanings = [meaning for name, meaning in zip(names, meanings) if name in subject.parameters]
            names = [name for name in names if name in subject.parameters]
        fixed = {name: meaning for name, meaning in zip(names, meanings) if name not in subject.options}
        # Most scorers take these two only because verl passes them, and the columns are then not sent.
        unread = [
            name
            for name in ("data_source", "extra_info")
            if name in subject.parameters and not subject.reads(name)
        ]
        super().__init__(subject, {**fixed, **dict.fromkeys(set(unread) & set(fixed), "nothing")})
        self.has_shapes = False
        self.extra_keywords = []
        if self.columns is not None:
            self.columns = self.columns - set(unread) | (
                {"data_source"} if "verl-source" in self.plan.values() else set()
            )
        self.thread_of = "" if subject.is_async or self.manager in ("prime", "remote") else "verl"
        if self.tokenizer:
            self.direct = None
        self._check_signature()

    def _check_signature(self) -> None:
        subject = self.subject
        if self.manager == "prime":
            return
        missing = [name for name in _KEYWORDS if name not in subject.parameters]
        if missing and not subject.takes_any_keyword:
            self.reject(
                f"{subject.name} does not take {', '.join(missing)}. verl passes a custom reward "
                f"the keywords {', '.join(_KEYWORDS)}, so it could not be one as it stands."
            )

    def shaping(self) -> list[BoundReward]:
        return [OverlongPenalty(self.subject)] if self.subject.job.get("overlong") else []

    def unwrap(self, result: Any) -> Any:
        return _read(result, self.subject)

    @staticmethod
    def recognises(subject: NamedReward) -> bool:
        by_keyword = not subject.required and "solution_str" in subject.keywords
        return (
            "solution_str" in subject.parameters
            or by_keyword
            or list(subject.parameters)[:1] == ["data_source"]
        )

    def getter(self, name: str, role: str) -> Any:
        if role == "nothing":
            return lambda completion, task: None
        if role == "verl-source":
            return lambda completion, task: data_source(task)
        if role == "verl-extras":
            return lambda completion, task: extra_info(task, self.manager)
        if role == "completion" and (tokenizer := self.tokenizer):
            return lambda completion, task: tokenizer.decoded(completion)
        return super().getter(name, role)

    def check(self, task: TaskRow) -> list[str]:
        return super().check(task) + _stand_ins(self.subject, task, "data_source", "extra_info")


class VerlBatchCall(BoundReward):
    convention = "verl-batch"
    on_failure = "verl does not catch an error in a reward, and its batch manager has no time limit"
    takes_groups = True

    def __init__(self, subject: NamedReward) -> None:
        super().__init__(subject)
        self.summary = "a list of responses"
        self.tokenizer = tokens.tokenizer_of(subject.request)
        known = ("data_sources", "solution_strs", "ground_truths", "extra_infos")
        self.names = [name for name in known if name in subject.parameters or subject.takes_any_keyword]

    @staticmethod
    def recognises(subject: NamedReward) -> bool:
        return "solution_strs" in subject.parameters

    def call_group(self, completions: list[str], task: TaskRow) -> Any:
        options = self.subject.options
        if self.tokenizer:
            completions = list(map(self.tokenizer.decoded, completions))
        batch = {
            "data_sources": [options.get("data_sources", data_source(task))] * len(completions),
            "solution_strs": list(completions),
            "ground_truths": [task.reference] * len(completions),
            "extra_infos": [extra_info(task, "batch") for _ in completions],
        }
        return self.subject.thing(**{**options, **{name: batch[name] for name in self.names}})

    def split(self, result: Any, count: int) -> list[Any]:
        return [_read(value, self.subject) for value in each_of_list(result, count)]

    def check(self, task: TaskRow) -> list[str]:
        for name in self.subject.required:
            if name not in self.names and name not in self.subject.options:
                raise unmatched(self.subject, name, task)
        return _stand_ins(self.subject, task, "data_sources", "extra_infos")


CALLS = (VerlBatchCall, VerlCall)
