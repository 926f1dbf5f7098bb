"""Token ids and chat templates, from the user's tokenizer where they gave one."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import Any, NoReturn
from zlib import crc32

from ...workers.runtime.errors import NoScore, SetupError, describe


class UserTokenizer:
    """A `tokenizer.json`, a model's folder, or a model in the local cache. Nothing is downloaded."""

    def __init__(self, name: str) -> None:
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

    def ids(self, completion: str) -> list[int]:
        """As generated: with the token that ends the turn, where that is known."""
        text = completion.encode(errors="replace").decode() + self.end
        if self.whole is None:
            return list(self.bare.encode(text, add_special_tokens=False).ids)
        return list(self.whole.encode(text, add_special_tokens=False))

    def render(self, messages: list[Any]) -> str | None:
        if not getattr(self.whole, "chat_template", None):
            return None
        return str(self.whole.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))


load_tokenizer = cache(UserTokenizer)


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
