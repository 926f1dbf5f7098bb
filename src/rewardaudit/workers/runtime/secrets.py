"""Keeping keys and passwords out of a saved run."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

# `max_tokens`, `eos_token` and `answer_key` are ordinary options, so the words alone are not enough.
_NAME = re.compile(
    r"(api|access|private|secret|openai|anthropic|judge)[_-]?key|(api|access|auth|bearer|hf|hub)[_-]?token"
    r"|^token$|secret|passw|credential|^auth$|authorization",
    re.IGNORECASE,
)
_VALUE = re.compile(
    r"://[^/\s]*@|://\S*[?&][\w-]*(key|token|sig\w*)=|^(sk-|hf_|Bearer )\S{12}", re.IGNORECASE
)


def is_secret(name: str, value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(is_secret(str(key), inner) for key, inner in value.items()) or bool(_NAME.search(name))
    if isinstance(value, (list, tuple)):
        return any(is_secret(name, inner) for inner in value)
    return bool(_NAME.search(name) or (isinstance(value, str) and _VALUE.search(value)))


_known: set[str] = set()


def remember(*groups: Mapping[str, Any]) -> None:
    """Notes the secrets among options and environment variables, so that `scrub` can remove them."""
    for name, value in (item for group in groups for item in group.items()):
        if isinstance(value, Mapping):
            remember({f"{name}.{key}": inner for key, inner in value.items()})
        elif isinstance(value, str) and len(value) >= 8:
            is_variable = name.isupper() and name.endswith(("_KEY", "_TOKEN"))
            if is_variable or is_secret(name, value):
                _known.add(value)


def scrub(text: str) -> str:
    """An error's message can quote the key that a server refused."""
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
