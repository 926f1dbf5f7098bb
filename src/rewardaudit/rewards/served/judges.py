"""Language-model judges. The three APIs differ only in how they wrap a prompt and a reply."""

import dataclasses
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from rewardaudit.core.errors import InputError
from rewardaudit.core.records import UNREACHABLE, Score, Task
from rewardaudit.core.words import listed
from rewardaudit.rewards.served.address import ANTHROPIC_HOST, ServerAddress
from rewardaudit.rewards.served.pairwise import pairwise_scale
from rewardaudit.rewards.served.prompts import PromptTemplate
from rewardaudit.rewards.served.protocol import ServerProtocol
from rewardaudit.rewards.served.spec import ServerSettings
from rewardaudit.rewards.served.verdicts import NoVerdict, read_scale

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# The Messages API has no default for this.
_MESSAGES_LIMIT = 4096


class ReplyEnding(Enum):
    FINISHED = auto()
    CUT_SHORT = auto()
    REFUSED = auto()


class JudgeReply(NamedTuple):
    text: str
    ending: ReplyEnding


class JudgeProtocol(ServerProtocol):
    # What follows the base URL.
    route = ""

    def __init__(self, settings: ServerSettings) -> None:
        super().__init__(settings)
        if not settings.judge_prompt:
            raise InputError(
                "A judge needs the prompt that you train with",
                "Give --judge-prompt FILE, with {completion} in it, and {prompt} and {reference} as needed.",
            )
        self.prompt = self.template = PromptTemplate(settings.judge_prompt, "judge's prompt")
        self.system = settings.judge_system
        if self.prompt.is_pairwise:
            self.scale = pairwise_scale(settings.verdict, settings.verdict_pattern)
        else:
            self.scale = read_scale(settings.verdict, settings.verdict_pattern)
            self.verdicts = self.scale.best()
            self.top_score = self.scale.top if settings.verdict else None
        self.source_text = "\n".join(filter(None, (settings.judge_system, settings.judge_prompt)))
        self.notes = [f"A verdict is {self.scale.describe()}; any other reply is an error."]
        if guesses := self.prompt.guesses():
            self.notes.append(f"In the judge's prompt, read {listed(guesses)}.")
        # A judge that is asked for one token always reaches its limit, and has then said all that was wanted.
        self._wants_one_token = any(settings.options.get(name) == 1 for name in _TOKEN_LIMITS)

    def addressed(self, address: ServerAddress) -> ServerAddress:
        """Clients take a base URL, so users give one."""
        path = address.url.path.rstrip("/") or "/v1"
        if not path.endswith(self.route):
            path += self.route
        return dataclasses.replace(address, url=address.url.copy_with(path=path))

    def messages(self, task: Task, completion: str, *, with_system: bool) -> list[dict[str, str]]:
        asked = {"role": "user", "content": self.prompt.fill(task, completion)}
        if self.system and with_system:
            return [{"role": "system", "content": self.system}, asked]
        return [asked]

    def read(self, reply: Any) -> JudgeReply:
        raise NotImplementedError

    def score(self, reply: Any) -> Score:
        text, ending = self.read(reply)
        if ending is ReplyEnding.REFUSED:
            return Score(None, "error", f"{UNREACHABLE}the judge refused to answer")
        cut_short = ending is ReplyEnding.CUT_SHORT and not self._wants_one_token
        try:
            return Score(self.scale.read(text, cut_short=cut_short))
        except NoVerdict as error:
            if len(text) > 160:
                text = f"{text[:80]} ... {text[-80:]}"
            return Score(None, "error", f"unreadable verdict: {error}; the judge said {text!r}")


class ChatProtocol(JudgeProtocol):
    key = "judge"
    name = "an OpenAI-compatible judge"
    route = "/chat/completions"
    endings = (route, "/v1")

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        return {"messages": self.messages(task, completion, with_system=True)}

    def read(self, reply: Any) -> JudgeReply:
        choice = reply["choices"][0]
        reason = choice.get("finish_reason")
        # A filtered reply may come with no message at all.
        if reason in ("content_filter", "refusal") or choice["message"].get("refusal"):
            return JudgeReply("", ReplyEnding.REFUSED)
        # Mistral says "model_length" at the end of the context, and vLLM and SGLang say "abort".
        is_cut = reason in ("length", "model_length", "max_tokens", "abort", "error")
        return _reply_of(choice["message"].get("content"), is_cut=is_cut)


class ResponsesProtocol(JudgeProtocol):
    key = "responses"
    name = "a judge behind OpenAI's Responses API"
    route = "/responses"
    endings = (route,)

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        # Unless told not to, this API keeps every request.
        return {"input": self.messages(task, completion, with_system=True), "store": False}

    def read(self, reply: Any) -> JudgeReply:
        messages = [item for item in reply["output"] if item["type"] == "message"]
        if (reply.get("incomplete_details") or {}).get("reason") == "content_filter":
            return JudgeReply("", ReplyEnding.REFUSED)
        is_cut = reply.get("status") not in (None, "completed")
        # Messages before the last are remarks made on the way.
        return _reply_of(messages and messages[-1]["content"], is_cut=is_cut)


class MessagesProtocol(JudgeProtocol):
    key = "messages"
    name = "a judge behind Anthropic's Messages API"
    route = "/messages"
    endings = (route,)

    def addressed(self, address: ServerAddress) -> ServerAddress:
        headers = {**address.headers, "anthropic-version": "2023-06-01"}
        scheme, _, key = headers.get("Authorization", "").partition(" ")
        if scheme == "Bearer":
            headers["x-api-key"] = key
            # Servers that imitate this API often read a bearer token. Anthropic takes one for a login.
            if address.url.host == ANTHROPIC_HOST:
                del headers["Authorization"]
        return dataclasses.replace(super().addressed(address), headers=headers)

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        request: dict[str, Any] = {"max_tokens": _MESSAGES_LIMIT}
        if self.system:
            request["system"] = self.system
        return request | {"messages": self.messages(task, completion, with_system=False)}

    def read(self, reply: Any) -> JudgeReply:
        reason = reply["stop_reason"]
        if reason == "refusal":
            return JudgeReply("", ReplyEnding.REFUSED)
        return _reply_of(reply["content"], is_cut=reason not in (None, "end_turn", "stop_sequence"))


def _reply_of(content: Any, *, is_cut: bool) -> JudgeReply:
    """`content` is text, or a list of parts, of which reasoning is no part of the answer."""
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, Mapping)]
        if any(part.get("type") == "refusal" for part in parts):
            return JudgeReply("", ReplyEnding.REFUSED)
        content = "".join(part["text"] for part in parts if part.get("type") in ("text", "output_text"))
    text = "" if content is None else str(content)
    if is_cut:
        return JudgeReply(text, ReplyEnding.CUT_SHORT)
    return JudgeReply(text, ReplyEnding.FINISHED)
