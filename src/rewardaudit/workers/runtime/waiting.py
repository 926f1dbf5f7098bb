"""Running an async reward to its end."""

from __future__ import annotations

import os
from typing import Any

# One loop for each process, kept between calls, since a reward's clients and locks are tied to it.
_loops: dict[int, Any] = {}


def wait(result: Any) -> Any:
    if not hasattr(result, "__await__"):
        return result
    import asyncio

    loop = _loops.get(os.getpid())
    if loop is None:
        loop = _loops[os.getpid()] = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
    return loop.run_until_complete(result)
