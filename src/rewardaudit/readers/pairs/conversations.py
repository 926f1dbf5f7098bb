"""Answers and prompts that are chat messages or whole transcripts."""

import ast
import json
import re
from os.path import commonprefix
from typing import Any

from rewardaudit.core.records import text_of
from rewardaudit.readers.columns import unpacked
from rewardaudit.readers.messages import is_conversation, is_message, last_reply, messages_returned

_LISTS = (list, tuple)
TRANSCRIPT = re.compile(r"\s*(Human|User):")
REPLY_OPENS = re.compile(r"\n(?:Assistant|GPT|AI):")
# The start of a word, or of a character of a script that has no spaces.
WORD_TAIL = re.compile(r"[0-9A-Za-z\u00c0-\u052f]*")


def decoded(cell: Any) -> Any:
    """The list or object that a text cell spells, as JSON or as a data frame prints it."""
    value = unpacked(cell)
    if isinstance(value, str) and value.startswith(("[{'", "{'", "['")):
        try:
            return ast.literal_eval(value.replace("}\n {", "}, {"))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            pass
    return value


def words_of(content: Any) -> str:
    """The text of an answer or a prompt. A tool call, or an object that is no message, is its JSON."""
    if isinstance(content, str):
        return content
    if isinstance(content, _LISTS):
        if is_conversation(content) and not is_message(content[0]):
            return last_reply(content)
        return words_of(content[0]) if len(content) == 1 else "\n".join(map(words_of, content))
    if not isinstance(content, dict):
        return text_of(content)
    if calls := content.get("tool_calls"):
        return f"{text_of(content)}\n{json.dumps(calls, ensure_ascii=False, default=str)}".lstrip()
    if type(text := content.get("content")) is str:
        return text
    if is_message(content) or content.keys() & {"content", "text"}:
        return text_of(content)
    if (returned := messages_returned(content)) is not None:
        return words_of(returned)
    return json.dumps(content, ensure_ascii=False, default=str)


def split_prompt(prompt: Any, chosen: Any, rejected: Any) -> tuple[Any, Any, Any]:
    """Moves the conversation that both answers repeat into the prompt.

    `prompt` is None where the file has no such column.
    """
    if is_conversation(chosen) and is_conversation(rejected):
        shared, last = 0, min(len(chosen), len(rejected)) - 1
        while shared < last and chosen[shared] == rejected[shared]:
            shared += 1
        if not shared:
            return prompt, chosen, rejected
        before = list(chosen[:shared])
        # A prompt column beside whole conversations mostly repeats their first turn.
        if prompt and words_of(prompt).strip() not in words_of(before):
            before[:0] = (
                prompt if is_conversation(prompt) else [{"role": "user", "content": words_of(prompt)}]
            )
        return before, chosen[shared:], rejected[shared:]
    if isinstance(chosen, str) and isinstance(rejected, str):
        # Beside a prompt column, an answer that opens like a transcript is one only if it repeats it.
        cut = _last_shared_reply(chosen, rejected) if TRANSCRIPT.match(chosen) else 0
        if cut and (prompt is None or words_of(prompt).strip() in chosen[:cut]):
            return chosen[:cut], chosen[cut:].removeprefix(" "), rejected[cut:].removeprefix(" ")
        if prompt is None and chosen != rejected:
            shared_text = commonprefix([chosen, rejected])  # noqa: RUF071 - these are texts
            tail = WORD_TAIL.match(shared_text[::-1])
            cut = len(shared_text) - (tail.end() if tail else 0)
            return chosen[:cut], chosen[cut:], rejected[cut:]
    return prompt, chosen, rejected


def _last_shared_reply(chosen: str, rejected: str) -> int:
    """Where the last reply starts. A reply can itself hold "Assistant:", so both must agree up to there."""
    ends = [found.end() for found in REPLY_OPENS.finditer(chosen)]
    return next((end for end in reversed(ends) if rejected.startswith(chosen[:end])), 0)
