"""The container program's processes on one machine: commands that end, and shells that stay open.

Everything else in this package reaches Docker or Podman through this class. It uses only the standard
library and takes only bytes and strings, so that it can be sent as it is to a Ray node that lacks
rewardaudit.
"""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

_LOOK_EVERY_SECONDS = 0.2
_GRACE_SECONDS = 20
_KEPT_OUTPUT_BYTES = 128 * 2**20

# The statuses of `run` that are not the command's own.
NOT_INSTALLED = -1000
TIMED_OUT = -1001


class _OpenProcess:
    """A process, with what it has yet to be sent and what it has printed."""

    def __init__(self, command: list[str]) -> None:
        # In a session of its own, so that Ctrl-C reaches only us and we choose the order of cleaning up.
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0, start_new_session=True
        )
        assert self.process.stdin is not None
        os.set_blocking(self.process.stdin.fileno(), False)
        self.unsent = memoryview(b"")
        self.printed = bytearray()


class MachineProcesses:
    def __init__(self) -> None:
        self._shells: dict[int, _OpenProcess] = {}
        self._guards: dict[int, subprocess.Popen[bytes]] = {}
        self._interrupted = False

    def interrupt(self) -> None:
        """Called from another thread. What is being waited for ends as if its time were up."""
        self._interrupted = True

    def run(
        self, command: list[str], given: bytes, seconds: float, tidies: bool = False
    ) -> tuple[int, bytes]:
        """The status and all that was printed. A command that `tidies` up is not interrupted."""
        try:
            opened = _OpenProcess(command)
        except OSError as error:
            return NOT_INSTALLED, str(error).encode()
        opened.unsent = memoryview(given)
        if not self._talk(opened, None, seconds, tidies):
            _end_build(opened.process)
            _wait(opened.process)
            return TIMED_OUT, bytes(opened.printed)
        return _wait(opened.process), bytes(opened.printed)

    def open(self, command: list[str], if_abandoned: list[str]) -> int:
        """The second command is run if we are killed before `close`, since a busy shell would not notice."""
        guard = _OpenProcess(["sh", "-c", 'read -r closed || exec "$@" >/dev/null 2>&1', "sh", *if_abandoned])
        opened = _OpenProcess(command)
        self._guards[opened.process.pid] = guard.process
        self._shells[opened.process.pid] = opened
        return opened.process.pid

    def tell(self, shell: int, given: bytes) -> None:
        """It is sent while `listen` waits."""
        self._shells[shell].unsent = memoryview(given)
        self._shells[shell].printed.clear()

    def listen(self, shell: int, last_line: bytes, seconds: float) -> bytes | None:
        """What the shell has printed, once it has got to `last_line` or has ended. None until then."""
        opened = self._shells[shell]
        if self._talk(opened, last_line, seconds, False):
            return bytes(opened.printed)
        return None

    def close(self, shell: int) -> None:
        """The shell ends with its input."""
        _wait(self._shells.pop(shell).process)
        guard = self._guards.pop(shell)
        guard.kill()
        _wait(guard)

    def _talk(self, opened: _OpenProcess, last: bytes | None, seconds: float, tidies: bool) -> bool:
        """Writes and reads at once, since either pipe may fill. Returns False if the time ran out."""
        stdin, stdout = opened.process.stdin, opened.process.stdout
        assert stdin is not None and stdout is not None
        deadline = time.monotonic() + seconds
        with selectors.DefaultSelector() as pipes:
            pipes.register(stdout, selectors.EVENT_READ)
            pipes.register(stdin, selectors.EVENT_WRITE)
            while time.monotonic() < deadline and (tidies or not self._interrupted):
                for pipe, _ in pipes.select(_LOOK_EVERY_SECONDS):
                    if pipe.fileobj is stdin:
                        opened.unsent = _send(pipe.fd, opened.unsent)
                        if not opened.unsent:
                            pipes.unregister(stdin)
                        if not opened.unsent and last is None:
                            stdin.close()
                        continue
                    chunk = os.read(pipe.fd, 2**16)
                    opened.printed += chunk
                    del opened.printed[:-_KEPT_OUTPUT_BYTES]
                    if not chunk or (last is not None and opened.printed.endswith(last)):
                        return True
        return False


def _send(pipe: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(pipe, unsent[: 2**16]) :]
    except BrokenPipeError:
        return unsent[:0]


def _wait(process: subprocess.Popen[bytes]) -> int:
    assert process.stdin is not None and process.stdout is not None
    process.stdin.close()
    try:
        return process.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()
    finally:
        process.stdout.close()


def _end_build(process: subprocess.Popen[bytes]) -> None:
    """Podman leaves its working container mounted if it is signalled, but removes it if a step fails."""
    assert process.stdin is not None and process.stdout is not None
    process.stdin.close()
    os.set_blocking(process.stdout.fileno(), False)
    is_podman = Path(str(process.args[0])).name == "podman"  # type: ignore[index]
    deadline = time.monotonic() + _GRACE_SECONDS
    while is_podman and process.poll() is None and time.monotonic() < deadline:
        for step in _contained_descendants(process.pid):
            with suppress(OSError):
                os.kill(step, signal.SIGKILL)
        process.stdout.read()
        time.sleep(_LOOK_EVERY_SECONDS)
    process.terminate()


def _contained_descendants(parent: int) -> list[int]:
    """The first processes under `parent` that are in a container."""
    found = []
    for listing in Path(f"/proc/{parent}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listing.read_text().split()):
                if _namespace_of(child) != _namespace_of(parent):
                    found.append(child)
                else:
                    found += _contained_descendants(child)
    return found


def _namespace_of(process: int) -> str:
    return os.readlink(f"/proc/{process}/ns/pid")
