"""What each kind of server is sent, and where its reply holds the score."""

import math
from collections.abc import Mapping
from typing import Any, Protocol
from urllib.parse import urlsplit

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Score, Task
from rewardaudit.core.words import listed
from rewardaudit.rewards.served.prompts import PromptTemplate
from rewardaudit.rewards.served.spec import ServerSettings
from rewardaudit.rewards.served.verdicts import NoVerdict, read_scale

DAY = 24 * 3600


class ServerProtocol(Protocol):
    name: str
    notes: list[str]
    # The seconds for which a cached reply is used.
    keeps: int

    @property
    def template(self) -> PromptTemplate | None: ...

    def request(self, task: Task, completion: str) -> dict[str, Any]: ...

    def extract(self, reply: Any) -> Any:
        """The part worth caching. Raises LookupError or TypeError on a reply of another protocol."""

    def score(self, extracted: Any) -> Score: ...


class OpenRlhfProtocol:
    name = "OpenRLHF's protocol"
    # No request shows that the code or the weights behind the URL have changed, so replies age fast.
    keeps = DAY

    def __init__(self, spec: ServerSettings) -> None:
        self.template = PromptTemplate(spec.template, "template") if spec.template else None
        joined = "in your template" if spec.template else "joined with no chat template (set `template`)"
        self.notes = [
            f"A query is the prompt and the completion together, {joined}. "
            "OpenRLHF logs a failed call and leaves that sample with no reward."
        ]

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        if self.template:
            prompt, query = self.template.fill_opening(task), self.template.fill(task, completion)
        else:
            prompt = task.prompt_text + ("\n" if isinstance(task.prompt, list | tuple) else "")
            query = prompt + completion
        return {"query": [query], "prompts": [prompt], "labels": [task.reference]}

    def extract(self, reply: Any) -> Any:
        rewards, logs = reply["rewards"], reply.get("extra_logs")
        parts = {name: _only(value) for name, value in logs.items()} if isinstance(logs, Mapping) else {}
        return [_only(rewards), {name: value for name, value in parts.items() if _is_finite(value)}]

    def score(self, extracted: Any) -> Score:
        value, parts = extracted
        if value is None:
            return Score(None, "not-applicable")
        return _number(value)._replace(parts=parts or None)


class ClassifyProtocol:
    name = "vLLM's /classify"
    keeps = DAY

    def __init__(self, spec: ServerSettings) -> None:
        self.template = PromptTemplate(spec.template, "template") if spec.template else None
        sent = "Text is sent in your template" if spec.template else "The server applies its chat template"
        self.notes = [f"{sent}. The score is the last class's logit, with no activation, as verl reads it."]

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        if self.template:
            return {"input": self.template.fill(task, completion), "use_activation": False}
        chat = isinstance(task.prompt, list | tuple) and all(isinstance(m, Mapping) for m in task.prompt)
        asked = task.prompt if chat else [{"role": "user", "content": task.prompt_text}]
        return {"messages": [*asked, {"role": "assistant", "content": completion}], "use_activation": False}

    def extract(self, reply: Any) -> Any:
        return reply["data"][-1]["probs"][-1]

    def score(self, extracted: Any) -> Score:
        return _number(extracted)


class JudgeProtocol:
    name = "an OpenAI-compatible judge"
    keeps = 7 * DAY

    def __init__(self, spec: ServerSettings) -> None:
        if not spec.judge_prompt:
            raise InputError(
                "A judge needs the prompt that you train with",
                "Give --judge-prompt FILE, with {completion} in it, and {prompt} and {reference} as needed.",
            )
        self.template = PromptTemplate(spec.judge_prompt, "judge's prompt")
        self.system = [{"role": "system", "content": spec.judge_system}] if spec.judge_system else []
        self.scale = read_scale(spec.verdict, spec.verdict_pattern)
        self.notes = [f"A verdict is {self.scale.describe()}; any other reply is an error."]
        if guesses := self.template.guesses():
            self.notes.append(f"In the judge's prompt, read {listed(guesses)}.")

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        return {"messages": [*self.system, {"role": "user", "content": self.template.fill(task, completion)}]}

    def extract(self, reply: Any) -> Any:
        choice = reply["choices"][0]
        return [str(dict(choice["message"]).get("content") or ""), choice.get("finish_reason") == "length"]

    def score(self, extracted: Any) -> Score:
        text, cut_short = extracted
        try:
            return Score(self.scale.read(text, cut_short=cut_short))
        except NoVerdict as error:
            quoted = text if len(text) <= 160 else f"{text[:80]} ... {text[-80:]}"
            return Score(None, "error", f"unreadable verdict: {error}; the judge said {quoted!r}")


def protocol_of(spec: ServerSettings, url: str) -> ServerProtocol:
    path = urlsplit(url).path.rstrip("/")
    if spec.protocol:
        protocol = spec.protocol
    elif path.endswith("/classify"):
        protocol = "classify"
    elif path.endswith(("/chat/completions", "/v1")) or (spec.judge_prompt and "get_reward" not in path):
        protocol = "judge"
    else:
        protocol = "openrlhf"
    dialects: dict[str, type[OpenRlhfProtocol | ClassifyProtocol | JudgeProtocol]] = {
        "openrlhf": OpenRlhfProtocol,
        "classify": ClassifyProtocol,
        "judge": JudgeProtocol,
    }
    return dialects[protocol](spec)


def chat_path(path: str) -> str:
    """Clients take a base URL, so users give one."""
    path = path.rstrip("/") or "/v1"
    return path if path.endswith("/chat/completions") else f"{path}/chat/completions"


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
