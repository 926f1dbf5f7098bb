"""The one scrubber: it masks every key that this process knows of, in whatever is kept or shown.

Opening a reward fills it from the environment, the options and what the workers loaded. Each key has a
mask of its own, such as `[secret:API_KEY]`. An environment is given back only the keys that its own
tasks hold, so an episode that logs in with one still runs, and still replays.
"""

import json
import re
import threading
import zlib
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

MASK_OPENING = "[secret:"
_SHORTEST = 8
# A password such as "postgres" is also an ordinary word, and masking that would damage the user's data.
_ORDINARY = re.compile(r"[A-Za-z][a-z]{,14}|\d{,11}|[A-Z_]+|[a-z_]{,19}")

# By each spelling of a key, longest first, since one key may hold another.
_masks: dict[str, str] = {}
_keys: dict[str, str] = {}
# With --echo, a second thread scrubs and remembers. So the tables are replaced, and never changed in place.
_remembering = threading.Lock()


def remember(key: str, name: str = "") -> None:
    """From now on `key` is masked. `name` is that of the variable or option that held it."""
    global _masks, _keys
    key = key.strip()
    if len(key) < _SHORTEST or key in _masks or MASK_OPENING in key or _ORDINARY.fullmatch(key):
        return
    spellings = {key, quote(_encoded(key), safe=""), json.dumps(key)[1:-1], repr(key)[1:-1]}
    with _remembering:
        mask = f"{MASK_OPENING}{name}]"
        if not name.isidentifier() or mask in _keys:
            # Too short to give the key away, and the same in every run.
            mask = f"{MASK_OPENING}{zlib.crc32(_encoded(key)) % 0x10000:04x}]"
        _keys = {**_keys, mask: key}
        masks = {**_masks, **dict.fromkeys(spellings, mask)}
        _masks = dict(sorted(masks.items(), key=lambda entry: -len(entry[0])))


def remember_all(found: Mapping[str, str]) -> None:
    """Remembers keys, each given with its name."""
    for key, name in found.items():
        remember(key, name)


def scrub(text: str) -> str:
    for spelling, mask in _masks.items():
        text = text.replace(spelling, mask)
    return text


def scrub_data(data: Any) -> Any:
    """A copy of lists, dicts and the like, with every text in it scrubbed."""
    return map_texts(data, scrub)


def scrub_json(document: str) -> str:
    """A JSON document, scrubbed. One that holds no key is returned as it is."""
    if not any(spelling in document for spelling in _masks):
        return document
    indent = 1 if document.startswith("{\n") else None
    return json.dumps(scrub_data(json.loads(document)), indent=indent)


def holds_key(data: bytes) -> bool:
    """A quick test of a whole message, which spares a walk through most."""
    return any(_encoded(spelling) in data for spelling in _masks)


def masks_in(data: Any) -> set[str]:
    text = repr(data)
    return {mask for mask in _keys if mask in text}


def unmask_data(data: Any, masks: set[str]) -> Any:
    """Only for what is sent back to the user's own code, which gave these keys in the first place."""

    def unmask(text: str) -> str:
        for mask in masks:
            text = text.replace(mask, _keys[mask])
        return text

    return map_texts(data, unmask)


def map_texts(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, str):
        return change(data)
    if type(data) is dict:
        return {map_texts(key, change): map_texts(value, change) for key, value in data.items()}
    if type(data) in (list, tuple, set, frozenset):
        return type(data)(map_texts(item, change) for item in data)
    return data


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
