"""Token ids and chat templates, from the user's tokenizer where they gave one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn
from zlib import crc32

from ...workers.runtime.errors import NoScore, SetupError, describe


class UserTokenizer:
    """A `tokenizer.json`, a model's folder, or a model in the local cache. Nothing is downloaded."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.whole: Any = None
        try:
            if os.path.isfile(name):
                self.bare = __import__("tokenizers").Tokenizer.from_file(name)
            else:
                loader = __import__("transformers").AutoTokenizer
                self.whole = loader.from_pretrained(name, local_files_only=True)
        except Exception as error:
            is_unknown = isinstance(error, OSError) and not os.path.exists(name)
            cause = "it is not on this machine, and nothing is downloaded" if is_unknown else describe(error)
            raise SetupError(
                f"The tokenizer {name} could not be loaded: {cause}. Give a tokenizer.json (this "
                "needs tokenizers), or a model's folder or cached name (this needs transformers)."
            ) from None
        self.end: str = getattr(self.whole, "eos_token", None) or ""
        self._special = self._special_tokens()

    def _special_tokens(self) -> list[str]:
        if self.whole is None:
            added = self.bare.get_added_tokens_decoder()
        else:
            added = self.whole.added_tokens_decoder
        return [token.content for token in added.values() if token.special]

    def decoded(self, completion: str) -> str:
        """As a trainer decodes it for the reward: without special tokens."""
        for token in self._special:
            completion = completion.replace(token, "")
        return completion

    def ids(self, completion: str) -> list[int]:
        """As generated: with the token that ends the turn, where that is known."""
        text = completion.encode(errors="replace").decode() + self.end
        if self.whole is None:
            return list(self.bare.encode(text, add_special_tokens=False).ids)
        return list(self.whole.encode(text, add_special_tokens=False))

    @property
    def chat_template(self) -> str | None:
        template = getattr(self.whole, "chat_template", None)
        if isinstance(template, dict):
            return template.get("default")
        return template

    def render(self, messages: list[Any], template: str | None = None) -> str | None:
        template = template or self.chat_template
        if not template or self.whole is None:
            return None
        options = {"chat_template": template, "tokenize": False, "add_generation_prompt": True}
        return str(self.whole.apply_chat_template(messages, **options))


load_tokenizer = cache(UserTokenizer)


def tokenizer_of(request: Mapping[str, Any]) -> UserTokenizer | None:
    """The one that the user named, or else that of the job's policy if it is on this machine."""
    if request["tokenizer"]:
        return load_tokenizer(request["tokenizer"])
    policy = (request.get("job") or {}).get("policy")
    return _policys_tokenizer(policy) if policy else None


@cache
def _policys_tokenizer(policy: str) -> UserTokenizer | None:
    # The hub's library is asked first, since it imports many times faster than transformers.
    with suppress(ImportError, ValueError, SetupError):
        if os.path.isdir(policy):
            return load_tokenizer(policy)
        cached = __import__("huggingface_hub").try_to_load_from_cache(policy, "tokenizer_config.json")
        if isinstance(cached, str):
            return load_tokenizer(policy)
    return None


def token_count(completion: str, tokenizer: UserTokenizer | None) -> int:
    return len(tokenizer.ids(completion) if tokenizer else stand_in_ids(completion))


def stand_in_ids(completion: str) -> list[int]:
    """One id for each word or sign, the same for the same one: enough to measure length and repetition."""
    return [
        crc32(piece.encode(errors="replace")) % 50_000 for piece in re.findall(r"\w+|[^\w\s]", completion)
    ]


class UnknownIds:
    """Passed where a reward shows no sign of reading token ids, so that if it does, it is not in silence."""

    def _refuse(self, *arguments: Any) -> NoReturn:
        raise NoScore("it reads token ids, which need --tokenizer")

    __len__ = __iter__ = __getitem__ = _refuse
