"""Which of a reward's options must stay out of a saved run."""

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
    if isinstance(value, list | tuple):
        return any(is_secret(name, inner) for inner in value)
    return bool(_NAME.search(name) or (isinstance(value, str) and _VALUE.search(value)))
