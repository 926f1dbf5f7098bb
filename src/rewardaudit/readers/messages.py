"""Cells that hold chat messages, or the object that a model's API returned.

Such a cell is one reply, though it is a list or an object. Every reader asks here, so that none takes
its turns or its fields for separate attempts.
"""

from typing import Any

from rewardaudit.core.records import text_of

REPLYING_ROLES = ("assistant", "gpt", "model")
SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool"}
# The types of a message's content parts, and of the Responses API's items that have no role.
TEXT_PARTS = ("text", "output_text", "input_text")
_ITEM_ENDINGS = ("reasoning", "thinking", "_call", "_call_output", "tool_use", "refusal")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and ("role" in value or ("from" in value and "value" in value))


def is_conversation(value: Any) -> bool:
    """Messages, perhaps with reasoning and tool calls among them, or the parts of one message."""
    if not isinstance(value, list | tuple) or not value:
        return False
    return is_message(value[0]) or _is_item(value[0])


def _is_item(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(kind := value.get("type"), str):
        return False
    return (kind in TEXT_PARTS and "text" in value) or kind.endswith(_ITEM_ENDINGS)


def messages_returned(value: Any) -> list[Any] | None:
    """The output of a Responses object, or a message for each choice of a chat completion. Else None."""
    if not isinstance(value, dict):
        return None
    output, choices = value.get("output"), value.get("choices")
    if isinstance(output, list) and (value.get("object") == "response" or is_conversation(output)):
        return output
    if isinstance(choices, list) and choices and all(map(_is_choice, choices)):
        return [
            choice.get("message") or {"role": "assistant", "content": choice["text"]} for choice in choices
        ]
    return None


def _is_choice(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return is_message(value.get("message")) or ("finish_reason" in value and "text" in value)


def choices_in(value: Any) -> int:
    """How many alternative replies a chat completion holds. Any other cell holds one."""
    if isinstance(value, dict) and "output" not in value:
        return len(messages_returned(value) or [value])
    return 1


def is_one_reply(value: Any) -> bool:
    return is_message(value) or is_conversation(value) or messages_returned(value) is not None


def last_reply(value: Any) -> str:
    """What the assistant said last, for a cell that `is_one_reply`. Its reasoning is no part of that."""
    if is_message(value):
        return text_of(value)
    turns = value
    if isinstance(value, dict):
        turns = messages_returned(value) or []
    place = _last_reply_place(turns)
    if place is not None:
        return text_of(turns[place])
    if others := list(filter(is_message, turns)):
        return text_of(others[-1])
    return text_of([part for part in turns if _is_item(part) and part["type"] in TEXT_PARTS])


def turns_before_reply(value: Any) -> list[Any] | None:
    """The prompt of a whole conversation. None for one with no reply, or with no user before it."""
    if not is_conversation(value) or not (place := _last_reply_place(value)):
        return None
    before = list(value[:place])
    if any(speaker_of(turn) in ("user", "human") for turn in before):
        return before
    return None


def speaker_of(turn: Any) -> Any:
    return turn.get("role", turn.get("from")) if isinstance(turn, dict) else None


def _last_reply_place(turns: list[Any]) -> int | None:
    for place in reversed(range(len(turns))):
        if speaker_of(turns[place]) in REPLYING_ROLES:
            return place
    return None


def as_chat(prompt: Any) -> Any:
    """ShareGPT's `from` and `value` as the `role` and `content` that rewards expect."""
    if not is_conversation(prompt) or "role" in prompt[0]:
        return prompt
    return list(map(_with_role, prompt))


def _with_role(turn: Any) -> Any:
    if not isinstance(turn, dict) or "from" not in turn:
        return turn
    return {"role": SHAREGPT_ROLES.get(str(turn["from"]), turn["from"]), "content": turn.get("value")}
