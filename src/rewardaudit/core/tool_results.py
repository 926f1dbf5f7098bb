"""What a tool's result holds once its framework's wrapping is off, and whether that is an error."""

import json
from collections.abc import Mapping
from typing import Any

from rewardaudit.core.records import text_of

_WRAPPERS = ("output", "result", "content", "observation", "response")
_TELLING_KEYS = frozenset((*_WRAPPERS, "error", "isError", "is_error", "ok", "success"))
_DEEPEST = 4


def unwrapped(result: Any) -> Any:
    """Takes off `{"output": ...}` and its like, and MCP's list of text parts."""
    for _ in range(_DEEPEST):
        if not isinstance(result, dict) or _marks_error(result):
            break
        keys = [key for key, value in result.items() if value not in (None, False, "")]
        if len(keys) != 1 or keys[0] not in _WRAPPERS:
            break
        result = _opened(result[keys[0]])
    return result


def was_refused(step: Mapping[str, Any]) -> bool:
    """Whether a step raised, or returned an error in place of raising one, as many tools do."""
    if step.get("error") is not None:
        return True
    result = step.get("result")
    if type(result) is dict and _TELLING_KEYS.isdisjoint(result):
        return False
    result = unwrapped(result)
    if isinstance(result, dict):
        return _marks_error(result)
    return isinstance(result, str) and result.lstrip()[:6].lower() in ("error:", "error ", "error")


def _marks_error(result: Mapping[str, Any]) -> bool:
    if result.get("error") or result.get("isError") or result.get("is_error"):
        return True
    return result.get("ok") is False or result.get("success") is False


def _opened(content: Any) -> Any:
    if isinstance(content, list) and all(isinstance(part, dict) and "text" in part for part in content):
        content = text_of(content)
    if isinstance(content, str) and content.startswith("{"):
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            return content
    return content
