"""Rendering a chat template without its tokenizer, in the Jinja dialect that transformers uses."""

from __future__ import annotations

import json
import os
import re
import time
from functools import cache
from typing import Any, NoReturn

CHATML = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_QUESTION = {"role": "user", "content": "Question"}
_REPLY = {"role": "assistant", "content": "\u2603"}


def render(template: str, messages: list[Any], *, add_generation_prompt: bool = True) -> str:
    special = {"bos_token": "", "eos_token": ""}
    return str(
        _compiled(template).render(messages=messages, add_generation_prompt=add_generation_prompt, **special)
    )


def reply_opening(template: str) -> str:
    """What a prompt ends with beyond the header that every assistant's turn has."""
    prompt = render(template, [_QUESTION])
    # The reply is not the last turn, because templates dress that one in the marks of reasoning.
    history = render(template, [_QUESTION, _REPLY, _QUESTION], add_generation_prompt=False)
    return prompt[len(os.path.commonprefix([prompt, history])) :]  # noqa: RUF071


@cache
def _compiled(template: str) -> Any:
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    jinja = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    jinja.filters["tojson"] = lambda value, **keywords: json.dumps(
        value, **{"ensure_ascii": False, **keywords}
    )
    jinja.globals.update(raise_exception=_refuse, strftime_now=time.strftime)
    # transformers' own block marks what the loss is taken on, and writes nothing.
    template = re.sub(r"(\{%-?\s*)generation\b", r"\1if true", template)
    return jinja.from_string(re.sub(r"(\{%-?\s*)endgeneration\b", r"\1endif", template))


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)
