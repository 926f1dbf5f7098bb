"""Finding the keys that the user's code holds, so that the command can mask them."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any

from . import literals, secrets
from .errors import is_users

_MOST_MODULES = 200
_reported: set[str] = set()
_searched_size: list[int] = []


def search_sources(recipes: list[dict[str, Any]]) -> None:
    for recipe in recipes:
        with suppress(KeyError, OSError), open(recipe["file"], errors="replace") as file:
            secrets.known.update(literals.without_keys(file.read())[1])


def search_process_if_grown() -> None:
    """A call that loads a key does so the first time, by an import, or into the environment."""
    size = [len(os.environ), len(sys.modules)]
    if size != _searched_size:
        _searched_size[:] = size
        search_process()


def search_process() -> None:
    """Looks in the environment, which an import may have added to, and in the user's own modules."""
    secrets.remember(dict(os.environ))
    namespaces = []
    for module in list(sys.modules.values()):
        with suppress(Exception):
            # Asked in this way, a lazy module is not loaded.
            namespace = object.__getattribute__(module, "__dict__")
            if is_users(namespace["__file__"]):
                namespaces.append(namespace)
    for namespace in namespaces[-_MOST_MODULES:]:
        secrets.known.update(secrets.in_namespace(namespace))


def unreported() -> dict[str, str]:
    """The keys found since this was last asked, each with its name."""
    if len(_reported) == len(secrets.known):
        return {}
    new = {key: name for key, name in secrets.known.items() if key not in _reported}
    _reported.update(new)
    return new
