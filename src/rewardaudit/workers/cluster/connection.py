"""Connecting to a cluster that is already running."""

import logging
import os
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import Any

from rewardaudit.core.errors import AuditError, InputError

_ADDRESS = re.compile(r"(?:ray://)?(?P<host>[\w.-]+|\[[0-9A-Fa-f:]+\]):(?P<port>\d{1,5})")
_KNOCK_SECONDS = 10


class _Shared:
    """Ray has one connection a process, which all open pools share."""

    users = 0
    address: str | None = None


def checked_address(given: str) -> str:
    """Ray starts a cluster on "local" or on no address, given or in RAY_ADDRESS. Only known forms pass."""
    address = given.strip()
    origin = "--ray"
    if address == "auto" and os.environ.get("RAY_ADDRESS"):
        address, origin = os.environ["RAY_ADDRESS"], "RAY_ADDRESS"
    match = _ADDRESS.fullmatch(address)
    if address != "auto" and not (match and 0 < int(match["port"]) < 2**16):
        raise InputError(
            f"{origin} {address!r} is not the address of a running cluster",
            "Give HOST:PORT or auto on one of its machines, or ray://HOST:PORT from outside. "
            "rewardaudit never starts one.",
        )
    return address


@contextmanager
def connected(given: str) -> Iterator[Any]:
    """Yields the `ray` module. A connection that the caller's program made is used, and left open."""
    address = checked_address(given)
    # Under `uv run`, Ray would upload the whole working folder, with its data and its keys.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    try:
        import ray
    except ImportError:
        raise AuditError(
            "--ray needs Ray. Install the `ray` extra, at your cluster's version of Ray."
        ) from None
    if not ray.is_initialized():
        _connect(ray, address)
        _Shared.address = address
    elif address not in ("auto", _Shared.address):
        raise InputError("This process is already connected to a Ray cluster", 'Pass ray="auto" to use it.')
    _Shared.users += 1
    try:
        # Ray announces a lost worker on standard output, which is for the run's JSON alone.
        with redirect_stdout(sys.stderr) if _Shared.users == 1 else nullcontext():
            yield ray
    finally:
        _Shared.users -= 1
        if _Shared.address and not _Shared.users:
            _Shared.address = None
            ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    # The caller's program may have imported Ray, which reads the variable once.
    constants: Any = sys.modules.get("ray._private.ray_constants")
    if constants:
        constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    try:
        # Ray would go on trying a wrong address for minutes.
        if match := _ADDRESS.fullmatch(address):
            socket.create_connection((match["host"].strip("[]"), int(match["port"])), _KNOCK_SECONDS).close()
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise AuditError(f"The Ray cluster at {address} cannot be joined: {cause}.") from None
