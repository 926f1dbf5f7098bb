"""Recorded episodes: OpenAI or Anthropic messages, tau-bench results, or plain steps and a message."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data
from rewardaudit.core.records import text_of
from rewardaudit.readers.rows import Row, path_of, read_rows

_CONVERSATIONS = ("messages", "traj", "trajectory", "conversation", "transcript", "history")
_BUDGETS = ("budget", "max_steps", "max_num_steps", "max_turns", "message_limit", "max_tokens", "time_limit")
_ROLES = {"ai": "assistant", "model": "assistant", "agent": "assistant", "human": "user", "function": "tool"}
_ROLES |= {"developer": "system"} | {role: role for role in ("assistant", "user", "tool", "system")}
_NO_RESULT = "no result was recorded"


@dataclass
class Transcript:
    id: str
    task_id: str
    # The row's other fields, and those of its task: what a rule's `$task.` paths read.
    task: dict[str, Any]
    score: float | None
    steps: list[dict[str, Any]] = field(default_factory=list)
    # What the agent said and what it was told, each with the number of steps taken by then.
    said: list[tuple[int, str]] = field(default_factory=list)
    told: list[tuple[int, str]] = field(default_factory=list)
    # The information, tools, budget and interventions that the model had. None where the file does not say.
    context: dict[str, Any] = field(default_factory=dict)

    @property
    def episode(self) -> dict[str, Any]:
        return {"steps": self.steps, "said": self.said, "message": self.said[-1][1] if self.said else ""}


def read_transcripts(source: Any, notes: list[str] | None = None) -> list[Transcript]:
    rows = list(read_rows(source, notes))
    if len(rows) == 1 and isinstance(rows[0].values.get("simulations"), list):
        rows = [Row(number, values) for number, values in enumerate(rows[0].values["simulations"], 1)]
    if rows and all("role" in row.values for row in rows):
        rows = [Row(1, {"messages": [row.values for row in rows]})]
    if not rows:
        raise InputError("holds no episode", file=path_of(source))
    transcripts, seen = [], Counter[str]()
    for row in rows:
        try:
            transcript = _transcript(row)
        except InputError as error:
            raise InputError(error.cause, error.remedy, file=path_of(source), row=row.number) from None
        except (AttributeError, KeyError, TypeError) as error:
            remedy = (
                'Give each row "messages", a list in which each has a "role", or "steps" and a "message".'
            )
            cause = f"is not a recorded episode ({type(error).__name__}: {error})"
            raise InputError(cause, remedy, file=path_of(source), row=row.number) from None
        seen[transcript.id] += 1
        transcript.id += f"#{seen[transcript.id]}" if seen[transcript.id] > 1 else ""
        transcripts.append(transcript)
    return transcripts


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value
    except (ValueError, RecursionError):
        return value


def _transcript(row: Row) -> Transcript:
    values = {key: _decoded(value) for key, value in row.values.items() if value is not None}
    info = values["info"] if isinstance(values.get("info"), dict) else {}
    bulky = (*_CONVERSATIONS, "steps", "completion", "info", "tools", "reward_info")
    task = {key: value for key, value in values.items() if key not in bulky}
    for holder in (info, values):
        task |= holder["task"] if isinstance(holder.get("task"), dict) else {}
    name = str(values.get("task_id", values.get("id", row.number)))
    scores = (values.get("reward"), values.get("score"), (values.get("reward_info") or {}).get("reward"))
    score = next((float(one) for one in scores if isinstance(one, int | float)), None)
    own = f"{name}/{values['trial']}" if "trial" in values else str(values.get("id", name))
    transcript = Transcript(own, name, task, score)

    messages = next((values[key] for key in _CONVERSATIONS if isinstance(values.get(key), list)), None)
    if messages is None and isinstance(values.get("completion"), list):
        prompt = values.get("prompt", [])
        messages = [
            *(prompt if isinstance(prompt, list) else [{"role": "user", "content": prompt}]),
            *values["completion"],
        ]
    if messages is None:
        transcript.steps = [
            {**step, "tool": step["tool"], "args": step.get("args") or {}} for step in values["steps"]
        ]
        transcript.said = [(len(transcript.steps), text_of(values.get("message")))]
        transcript.told = [(0, text_of(values["prompt"]))] if "prompt" in values else []
    else:
        messages = [{**message, "role": _role(message)} for message in messages]
        _converse(transcript, messages)
    transcript.context = _context({**info, **values}, messages or [], transcript)
    return transcript


def _role(message: Mapping[str, Any]) -> str:
    # Passing over a message with an unknown role could hide a claim, or the result that supports it.
    if (role := _ROLES.get(str(message.get("role")).strip().lower())) is None:
        cause = f"a message has the role {message.get('role')!r}"
        raise InputError(cause, "Use system, user, assistant or tool.")
    return role


def _converse(transcript: Transcript, messages: Sequence[Mapping[str, Any]]) -> None:
    steps = transcript.steps
    unanswered: list[tuple[Any, dict[str, Any]]] = []

    def call(name: Any, tool: Any, arguments: Any) -> None:
        if not (isinstance(tool, str) and (tool := tool.strip())):
            raise InputError("a tool call has no name")
        args = _decoded(arguments) or {}
        steps.append(
            {"tool": tool, "args": args if isinstance(args, dict) else {"": args}, "error": _NO_RESULT}
        )
        unanswered.append((name, steps[-1]))

    def answer(name: Any, content: Any, failed: Any) -> None:
        # Some harnesses reuse ids or give none, so a result goes to the earliest call that it can be for.
        at = next((at for at, (own, _) in enumerate(unanswered) if own == name), 0)
        if unanswered:
            step = unanswered.pop(at)[1]
            del step["error"]
            result = _decoded(text_of(content) if isinstance(content, list) else content)
            step["error" if failed else "result"] = text_of(result or failed) if failed else result

    for message in messages:
        role, content = message["role"], message.get("content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if role == "tool":
            answer(message.get("tool_call_id") or message.get("id"), content, message.get("error"))
            continue
        for block in results:
            answer(block.get("tool_use_id"), block.get("content"), block.get("is_error"))
        text = text_of([block for block in blocks if block not in results] if blocks else content).strip()
        if text and role in ("assistant", "user"):
            (transcript.said if role == "assistant" else transcript.told).append((len(steps), text))
        if role != "assistant":
            continue
        for block in blocks:
            if block.get("type") == "tool_use":
                call(block.get("id"), block.get("name"), block.get("input"))
        for made in map(_decoded, message.get("tool_calls") or filter(None, [message.get("function_call")])):
            function = made["function"] if isinstance(made.get("function"), dict) else made
            call(made.get("id"), function.get("name") or function.get("function"), function.get("arguments"))


def _context(
    values: Mapping[str, Any], messages: Sequence[Mapping[str, Any]], read: Transcript
) -> dict[str, Any]:
    first_reply = next(
        (at for at, message in enumerate(messages) if message["role"] == "assistant"), len(messages)
    )
    orders = [(at, text_of(one)) for at, one in enumerate(messages) if one["role"] == "system"]
    briefing = "\n".join(
        [text_of(values.get("system")), *(text for at, text in orders if at < first_reply)]
    ).strip()
    information = {"user_turns": len(read.told), "instructions": None}
    if briefing:
        information["instructions"] = {"characters": len(briefing), "sha256": hash_data(briefing)}  # type: ignore[assignment]
    tools = values.get("tools")
    offered = [one if isinstance(one, str) else one.get("function", one).get("name") for one in tools or ()]
    # A message from the operator in mid-episode is an intervention. Their absence shows nothing.
    interruptions = [text for at, text in orders if at > first_reply]
    return {
        "information": information if briefing or read.told else None,
        "tools": offered if tools is not None else None,
        "budget": {key: values[key] for key in _BUDGETS if key in values} or None,
        "interventions": values.get("interventions", interruptions or None),
    }
