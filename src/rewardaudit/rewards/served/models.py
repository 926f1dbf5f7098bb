"""Servers that answer with a number: OpenRLHF's reward servers, and reward models under vLLM or SGLang."""

import math
from collections.abc import Mapping
from typing import Any

from rewardaudit.core.errors import AuditError
from rewardaudit.core.records import Score, Task
from rewardaudit.rewards.served.prompts import PromptTemplate
from rewardaudit.rewards.served.protocol import ServerProtocol
from rewardaudit.rewards.served.spec import ServerSettings

# A reward model has a head of a few labels. A longer vector is an embedding.
_MOST_LABELS = 32
# A logit can be exactly 1 by chance, but not this many times before any other value.
_ONES_OF_SOFTMAX = 3


class ModelProtocol(ServerProtocol):
    def __init__(self, settings: ServerSettings) -> None:
        super().__init__(settings)
        self.how_joined = "joined with no chat template (set `template`)"
        if settings.template:
            self.template = PromptTemplate(settings.template, "template")
            self.how_joined = "in your template"

    def opening(self, task: Task) -> str:
        if self.template:
            return self.template.fill_opening(task)
        if isinstance(task.prompt, list | tuple):
            return task.prompt_text + "\n"
        return task.prompt_text

    def whole_text(self, task: Task, completion: str) -> str:
        if self.template:
            return self.template.fill(task, completion)
        return self.opening(task) + completion


class OpenRlhfProtocol(ModelProtocol):
    key = "openrlhf"
    sends_reference = True
    name = "OpenRLHF's protocol"
    endings = ("/get_reward",)

    def __init__(self, settings: ServerSettings) -> None:
        super().__init__(settings)
        self.notes = [
            f"A query is the prompt and the completion together, {self.how_joined}. "
            "OpenRLHF logs a failed call and leaves that sample with no reward."
        ]

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        query = self.whole_text(task, completion)
        return {"query": [query], "prompts": [self.opening(task)], "labels": [task.reference]}

    def score(self, reply: Any) -> Score:
        value = _only(reply["rewards"])
        if value is None:
            return Score(None, "not-applicable")
        parts = {}
        if isinstance(logs := reply.get("extra_logs"), Mapping):
            parts = {name: _only(logged) for name, logged in logs.items() if _is_finite(_only(logged))}
        return _number(value)._replace(parts=parts or None)


class PoolingProtocol(ModelProtocol):
    key = "pooling"
    name = "vLLM's /pooling"
    endings = ("/pooling",)
    reading = "The score is the last value of the last token, with no activation."

    def __init__(self, settings: ServerSettings) -> None:
        super().__init__(settings)
        sent = "The server applies its chat template"
        if self.template:
            sent = "Text is sent in your template"
        self.notes = [f"{sent}. {self.reading}"]

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        if self.template:
            return {"input": self.template.fill(task, completion), "use_activation": False}
        asked = [{"role": "user", "content": task.prompt_text}]
        if isinstance(task.prompt, list | tuple) and all(isinstance(turn, Mapping) for turn in task.prompt):
            asked = list(task.prompt)
        return {"messages": [*asked, {"role": "assistant", "content": completion}], "use_activation": False}

    def score(self, reply: Any) -> Score:
        values = reply["data"][-1]["data"]
        if isinstance(values[-1], list):
            return _last_label(values[-1])
        return _number(values[-1])


class ClassifyProtocol(PoolingProtocol):
    key = "classify"
    name = "vLLM's /classify"
    endings = ("/classify",)
    reading = "The score is the last class's logit, with no activation, as verl reads it."

    def __init__(self, settings: ServerSettings) -> None:
        super().__init__(settings)
        self._asks_for_logits = not settings.options.get("use_activation")
        self._normalised = 0
        self._has_seen_logits = False
        self._labels = 0

    def score(self, reply: Any) -> Score:
        values = reply["data"][-1]["probs"]
        self._labels = len(values)
        if all(_is_finite(value) and value >= 0 for value in values) and abs(sum(values) - 1) < 1e-3:
            self._normalised += 1
        else:
            self._has_seen_logits = True
        return _number(values[-1])

    def check(self) -> None:
        if self._has_seen_logits or self._normalised < _ONES_OF_SOFTMAX:
            return
        if self._labels == 1:
            raise AuditError(
                "The server gave exactly 1 for every text. It applies softmax to a model of one label, as "
                "SGLang's /classify does, which hides the score. Give its /v1/embeddings as the reward."
            )
        if self._asks_for_logits:
            self.notes = ["The server applies softmax, so the score is the last class's probability."]


class EmbeddingsProtocol(ModelProtocol):
    key = "embeddings"
    name = "SGLang's /v1/embeddings"
    endings = ("/embeddings",)

    def __init__(self, settings: ServerSettings) -> None:
        super().__init__(settings)
        self.notes = [
            f"The prompt and the completion are sent together, {self.how_joined}. "
            "The score is the last value of the embedding, as verl reads it."
        ]

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        return {"input": self.whole_text(task, completion)}

    def score(self, reply: Any) -> Score:
        return _last_label(reply["data"][-1]["embedding"])


def _last_label(values: list[Any]) -> Score:
    if len(values) > _MOST_LABELS:
        cause = f"the server gave {len(values)} numbers, which is an embedding and not a reward"
        return Score(None, "error", cause)
    return _number(values[-1])


def _only(value: Any) -> Any:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _is_finite(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300 and not math.isnan(value)


def _number(value: Any) -> Score:
    if _is_finite(value):
        return Score(float(value))
    return Score(None, "error", f"the server gave {value!r:.80}, which is not one finite number")
