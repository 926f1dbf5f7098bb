"""One interpreter with the user's code loaded in it, and the workers forked from that."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from rewardaudit.core.errors import InputError
from rewardaudit.workers import masking
from rewardaudit.workers.runtime import wire
from rewardaudit.workers.runtime.secrets import scrub

BOOT = Path(__file__).parent / "runtime" / "boot.py"
# Importing a trainer or loading a model is slow, so it has a limit of its own.
STARTUP_SECONDS = 300.0
_CLOSING_SECONDS = 12.0

Paths = Sequence[str | os.PathLike[str]]


class LaunchCommand(NamedTuple):
    """How to start the interpreter."""

    command: list[str]
    environment: dict[str, str]
    # Where temporary files go. Empty for a new folder, which is removed afterwards.
    scratch: str = ""
    # Added to the message when a file or a module is not found.
    if_missing: str = ""
    # For a launch in a view: the mount namespace of the command, in which nothing may be mounted.
    outer_namespace: str = ""


class ViewUnavailableError(Exception):
    """The view could not be built. None of the user's code has run."""


def find_python(python: str | os.PathLike[str] | None) -> str:
    """The interpreter for a path, a program's name or a virtual environment's folder."""
    if python is None:
        return sys.executable
    path = os.path.expanduser(python)
    found = shutil.which(os.path.join(path, "bin", "python") if os.path.isdir(path) else path)
    if not found:
        remedy = "Give --python the path of an interpreter, or of a virtual environment."
        raise InputError("is not a program that can be run", remedy, file=python)
    # Links are kept: a virtual environment is known by the path that its interpreter was started from.
    return os.path.abspath(found)


def ending(status: int | None) -> str:
    """How a process ended, in words."""
    if status is None:
        return "closed its connection to the audit"
    if status >= 0:
        return f"exited with status {status}"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    causes = {"SIGSEGV": ", a segmentation fault", "SIGKILL": ", as happens when memory runs out"}
    return f"was killed by {name}{causes.get(name, '')}"


def plain_launch(python: str | os.PathLike[str] | None, *, echo: bool = False) -> LaunchCommand:
    # A fixed hash seed keeps the order of sets the same from run to run.
    environment = {"PYTHONHASHSEED": "0", **os.environ, "PYTHONUNBUFFERED": "1" if echo else ""}
    return LaunchCommand([find_python(python)], environment)


class WorkerHost:
    """It runs none of the user's code until it is given an order to `load`."""

    def __init__(self, launch: LaunchCommand, *, echo: bool = False) -> None:
        self.closed = False
        self.launch = launch
        self._lifeline, far_lifeline = socket.socketpair()
        self._control, far_control = socket.socketpair()
        self._control.settimeout(STARTUP_SECONDS)
        # The supervisor makes and removes the folder, so that a killed command leaves none behind.
        scratch = launch.scratch or os.path.join(tempfile.gettempdir(), f"rewardaudit-{os.urandom(6).hex()}")
        environment = {**launch.environment, "TMPDIR": scratch}
        if launch.outer_namespace:
            environment[wire.COMMAND_VARIABLE] = str(os.getpid())
        self._echo = masking.EchoRelay() if echo else None
        # What it writes to standard error until it has loaded, to explain an import that kills it.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with far_lifeline, far_control:
            descriptors = (far_lifeline.fileno(), far_control.fileno())
            try:
                self._process = subprocess.Popen(
                    [*launch.command, str(BOOT), *map(str, descriptors)],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=self._echo.descriptor if self._echo else subprocess.DEVNULL,
                    stderr=self._echo.descriptor if self._echo else self._log,
                    pass_fds=descriptors,
                    # Ctrl-C must reach the command alone, which then ends the workers.
                    start_new_session=True,
                )
            except OSError as error:
                self._release()
                remedy = "Give --python the path of an interpreter."
                raise InputError(
                    f"cannot be run ({error.strerror})", remedy, file=launch.command[0]
                ) from None

    def load(self, order: dict[str, Any]) -> None:
        began = time.monotonic()
        try:
            with suppress(OSError):
                wire.send(self._control, {**order, "outer_namespace": self.launch.outer_namespace})
            answer = self._answer(order["label"])
        except BaseException:
            self.close()
            raise
        if self._echo:
            self._echo.release()
        self.about: Any = answer["about"]
        # Why workers cannot be forked. The host is then its own, only, worker.
        self.obstacle: str = answer["obstacle"]
        self.load_seconds = time.monotonic() - began

    def _answer(self, label: str) -> dict[str, Any]:
        launch, log = self.launch, self._log
        try:
            answer = masking.received(wire.receive_body(self._control))
        except EOFError as error:
            if isinstance(error.__cause__, TimeoutError):
                cause = f"{label} was still loading after {STARTUP_SECONDS:g} s"
                raise InputError(cause, "Put any script code under if __name__ == '__main__'.") from None
            status = self._status(1.0)
            log.seek(max(0, log.seek(0, os.SEEK_END) - 400))
            lines = log.read().decode(errors="replace").strip().splitlines()
            said = f" ({scrub(lines[-1].strip())})" if lines else ""
            if status is None:
                cause = f"a worker could not be started in {launch.command[-1]}{said}"
                raise InputError(cause, "Workers need Python 3.9 or later, on Linux or macOS.") from None
            raise InputError(f"{label} could not be imported: the process {ending(status)}{said}.") from None
        if "no_view" in answer:
            raise ViewUnavailableError(answer["no_view"])
        if "problem" in answer:
            raise InputError(
                answer["problem"] + (launch.if_missing if "NotFound" in answer["problem"] else "")
            )
        return answer

    def fork(self, descriptors: list[int], preload: list[str], *, covers: bool) -> int:
        """Starts a worker on a channel and a slot. Raises EOFError or OSError if the host has gone."""
        wire.send(self._control, ("fork", (preload, covers)))
        socket.send_fds(self._control, [b"."], descriptors)
        return int(wire.receive_reply(self._control))

    def end(self, pid: int, patience: float) -> int | None:
        """Ends a worker and all that it started. Returns its exit status if it had ended by itself."""
        if self.closed:
            return None
        if self.obstacle:
            with closing(self):
                return self._status(patience)
        try:
            wire.send(self._control, ("end", (pid, patience)))
            status: int | None = wire.receive_reply(self._control)
        except (EOFError, OSError):
            self.close()
            return None
        return status

    def _status(self, patience: float) -> int | None:
        self._lifeline.settimeout(max(patience, 0.001))
        with suppress(EOFError):
            return int(wire.receive_reply(self._lifeline))
        return None

    def dismiss(self) -> None:
        """Has its processes ended, and returns at once."""
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        """Returns once no process of this host is left."""
        if self.closed:
            return
        self.closed = True
        self.dismiss()
        # The far end closes as the supervisor exits, which is seen sooner than by polling for its status.
        with suppress(OSError):
            self._lifeline.settimeout(_CLOSING_SECONDS)
            while self._lifeline.recv(4096):
                pass
        try:
            self._process.wait(_CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._release()

    def _release(self) -> None:
        for opened in (self._lifeline, self._control, self._log, self._echo):
            if opened:
                opened.close()


_started_early: list[WorkerHost] = []


@contextmanager
def host_started_early(rewards: Sequence[str], python: str | os.PathLike[str] | None) -> Iterator[None]:
    """Starts an interpreter while the command is still importing its audit, for the first pool to take."""
    if os.name == "posix" and any(".py" in reward for reward in rewards):
        # The pool reports an interpreter that cannot be run.
        with suppress(InputError):
            _started_early.append(WorkerHost(plain_launch(python)))
    try:
        yield
    finally:
        while _started_early:
            _started_early.pop().close()


def loaded_host(launch: LaunchCommand, order: dict[str, Any]) -> WorkerHost:
    if _started_early and _started_early[-1].launch == launch:
        host = _started_early.pop()
    else:
        host = WorkerHost(launch, echo=order["echo"])
    host.load(order)
    return host
