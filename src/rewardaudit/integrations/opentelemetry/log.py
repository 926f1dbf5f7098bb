"""GenAI spans as episodes: one for each conversation, or for each trace where none is named."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.integrations.opentelemetry.spans import TraceSpan, is_span_record, spans_in
from rewardaudit.integrations.recorded import (
    Message,
    agent_layout,
    call_message,
    json_starts_with,
    result_message,
)
from rewardaudit.integrations.rollouts import (
    LogFile,
    LogFormat,
    LogRemarks,
    Record,
    RecordedEpisode,
    finite,
)

_NO_CONTENT = (
    "holds OpenTelemetry spans, but none has gen_ai.input.messages, gen_ai.output.messages or a tool's call",
    "Content is not recorded by default. Switch it on, with the latest GenAI conventions.",
)


def _read_file(path: Path) -> Iterator[Record]:
    """The collector writes one export a line, whatever the file's ending."""
    decoder, position = json.JSONDecoder(), 0
    try:
        text = path.read_text(encoding="utf-8-sig")
        while (position := text.find("{", position)) >= 0:
            export, position = decoder.raw_decode(text, position)
            yield export
    except (ValueError, RecursionError) as error:
        remedy = "Give the export whole, as it was written."
        raise InputError(f"cannot be read as OpenTelemetry spans ({error})", remedy, file=path) from None


def _episodes(parts: Sequence[LogFile], remarks: LogRemarks) -> Iterator[RecordedEpisode]:
    traces = defaultdict(list)
    for part in parts:
        for record in part.records():
            for span in spans_in(record):
                traces[span.trace].append(span)
    conversations: dict[str, list[TraceSpan]] = defaultdict(list)
    for trace, spans in traces.items():
        conversations[str(_last_value(spans, "gen_ai.conversation.id") or trace)] += spans

    has_content = False
    for name, spans in conversations.items():
        messages = _conversation(spans)
        if not messages:
            remarks.count("Traces left out because they record no message and no tool call")
            continue
        has_content = True
        score = finite(_last_value(spans, "gen_ai.evaluation.score.value"))
        tools = next(filter(None, (span.structured("gen_ai.tool.definitions") for span in spans)), None)
        yield RecordedEpisode(name, name, score, messages, tools, {})
    if not has_content:
        raise InputError(*_NO_CONTENT)


def _last_value(spans: Sequence[TraceSpan], name: str) -> Any:
    values = [span.attributes[name] for span in spans if name in span.attributes]
    return values[-1] if values else None


def _conversation(spans: Sequence[TraceSpan]) -> list[Message]:
    """Each model call repeats the history so far, and an agent's span repeats its last reply."""
    moments: list[tuple[int, list[Message], bool]] = []
    for span in sorted(spans, key=lambda span: span.start):
        operation = span.attributes.get("gen_ai.operation.name")
        if operation == "execute_tool":
            moments.append((span.start, _tool_messages(span), False))
            continue
        instructions = [{"role": "system", "parts": span.structured("gen_ai.system_instructions") or ()}]
        moments.append(
            (span.start, _messages(instructions + (span.structured("gen_ai.input.messages") or [])), False)
        )
        is_new = not str(operation).startswith("invoke_")
        moments.append((span.end, _messages(span.structured("gen_ai.output.messages") or []), is_new))

    conversation = []
    kept = Counter[Hashable]()
    for _, messages, is_new in sorted(moments, key=lambda moment: moment[0]):
        shown = Counter[Hashable]()
        for message in messages:
            key = _identity(message)
            shown[key] += 1
            if is_new or shown[key] > kept[key]:
                kept[key] += 1
                conversation.append(message)
    return conversation


def _identity(message: Message) -> Hashable:
    if message.get("tool_calls"):
        (call,) = message["tool_calls"]
        arguments = call["function"]["arguments"]
        if isinstance(arguments, str):
            arguments = "".join(arguments.split())
        else:
            arguments = "".join(json.dumps(arguments).split())
        return "call", call["id"] or (call["function"]["name"], arguments)
    return message["role"], message.get("tool_call_id") or json.dumps(message["content"], default=str)


def _tool_messages(span: TraceSpan) -> list[Message]:
    given = span.attributes
    call_id = given.get("gen_ai.tool.call.id")
    messages = [call_message(call_id, given.get("gen_ai.tool.name"), given.get("gen_ai.tool.call.arguments"))]
    if span.error or "gen_ai.tool.call.result" in given:
        messages.append(result_message(call_id, given.get("gen_ai.tool.call.result"), span.error))
    return messages


def _messages(recorded: Sequence[Record]) -> list[Message]:
    """One message for each part, so that a repeated history can be matched part by part."""
    messages = []
    for message in recorded:
        for part in message["parts"]:
            if part["type"] == "text":
                messages.append({"role": message["role"], "content": part["content"]})
            elif part["type"] == "tool_call":
                messages.append(call_message(part.get("id"), part["name"], part.get("arguments")))
            elif part["type"] == "tool_call_response":
                messages.append(result_message(part.get("id"), part.get("response", part.get("result"))))
    return messages


_FILES = LogFormat(lambda path: json_starts_with(path, b'"resourceSpans"'), _read_file, _NO_CONTENT)
LAYOUTS = (agent_layout("OpenTelemetry spans", is_span_record, _episodes, _FILES),)
