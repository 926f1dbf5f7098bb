"""The process that imports the user's code once, and forks a worker from it whenever one is needed."""

from __future__ import annotations

import fcntl
import gc
import os
import re
import socket
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

from . import effects, keyring, loading, processes, tracer, wire
from .calls import serve
from .errors import SetupError, describe, is_users

if TYPE_CHECKING:
    from .view import HostView

_CONTAINERS = re.compile("docker|podman", re.IGNORECASE)
_OBJECTS_BETWEEN_COLLECTIONS = 400_000


def run(control: socket.socket) -> NoReturn:
    try:
        order = wire.receive(control)
        recipes = [recipe for recipe in order["load"].values() if recipe]
        view = _enter_view(control, order["outer_namespace"], recipes) if order["outer_namespace"] else None
        own = _descriptors()
        keyring.search_sources(recipes)
        try:
            with _collector_slowed():
                handler = loading.start_handler(order)
        except BaseException as error:
            keyring.search_process()
            problem = str(error) if isinstance(error, SetupError) else describe(error)
            wire.reply(control, {"problem": problem, "keys": keyring.unreported()})
            os._exit(0)
        keyring.search_process()
        obstacle = _obstacle_to_forking(own)
        seen = effects.held_since_import(own, _descriptors()) if order["watch"] else None
        is_shared_outside = bool(view) and _shares_files_with_a_program()
        about = getattr(handler, "about", None)
        wire.reply(control, {"about": about, "obstacle": obstacle, "keys": keyring.unreported()})
        if not order["echo"]:
            # Until now it went to a file, to explain an import that kills the process.
            os.dup2(1, 2)
        code_tracer = tracer.CodeTracer(tracer.homes_of(recipes))
        # Otherwise each worker's first collection would copy every page that holds an object.
        gc.freeze()
        while True:
            request, value = wire.receive(control)
            if request == "end":
                wire.reply(control, _end(*value))
                if view:
                    view.discard(value[0])
                continue
            descriptors = socket.recv_fds(control, 1, 2)[1]
            modules, covers = value
            if modules and not _preload(modules, own | set(descriptors)):
                os._exit(0)
            # This walks the heap, which in a worker would copy every page, and again in the next worker.
            code_tracer.cover(covers)
            pid = 0 if obstacle else os.fork()
            if not pid:
                if obstacle:
                    wire.reply(control, 0)
                control.close()
                os.setpgid(0, 0)
                # A host that is its own worker has its view to itself.
                has_own_files = bool(view and (obstacle or (not is_shared_outside and view.enter_own_view())))
                if view:
                    view.give_up_privilege()
                processes.limit_memory(order["memory"])
                files = effects.WorkerFiles(has_own_files, notes_writes=order["finds_races"])
                serve(handler, descriptors, seen, files, code_tracer)
            for descriptor in descriptors:
                os.close(descriptor)
            wire.reply(control, pid)
    finally:
        os._exit(1)


@contextmanager
def _collector_slowed() -> Iterator[None]:
    """An import makes many objects and frees few, so looking for cycles among them is time lost."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        # The user's code may have chosen a threshold of its own.
        if gc.get_threshold()[0] == _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(*usual)


def _enter_view(control: socket.socket, outer_namespace: str, recipes: list[dict[str, Any]]) -> HostView:
    """If there can be no view, the command is told why, and this process ends."""
    scratch = os.environ["TMPDIR"]
    folders = [os.path.dirname(recipe["file"]) for recipe in recipes if "file" in recipe]
    folders.append(os.path.expanduser("~"))
    try:
        from .view import HostView

        return HostView(outer_namespace, scratch + wire.VIEW_SUFFIX, scratch, folders)
    except (OSError, ImportError, RuntimeError) as error:
        wire.reply(control, {"no_view": str(error)})
        os._exit(0)


def _shares_files_with_a_program() -> bool:
    """Whether calls may hand files to a program that the import started, or to a container daemon.

    Neither would see into a worker's own view.
    """
    if processes.has_children():
        return True
    for name, module in list(sys.modules.items()):
        if _CONTAINERS.search(name):
            return True
        with suppress(Exception):
            # Asked in this way, a lazy module is not loaded.
            file = object.__getattribute__(module, "__dict__")["__file__"]
            if is_users(file) and file.endswith(".py"):
                with open(file, errors="replace") as source:
                    if _CONTAINERS.search(source.read()):
                        return True
    return False


def _end(pid: int, patience: float) -> int | None:
    """Ends a worker and what it started. Returns its exit status if it had ended by itself."""
    give_up, pause = wire.clock() + patience, 0.00005
    with suppress(ChildProcessError):
        while not (ended := os.waitpid(pid, os.WNOHANG))[0] and wire.clock() < give_up:
            # A worker whose channel has closed is nearly always a moment from its end.
            time.sleep(pause)
            pause = min(1.5 * pause, 0.005)
        if ended[0]:
            processes.kill(-pid)
            return os.waitstatus_to_exitcode(ended[1])
        processes.kill_family(pid)
        os.waitpid(pid, 0)
    return None


def _preload(modules: list[str], own: set[int]) -> bool:
    """Imports what a call imported, so that later workers need not. Returns whether forking is still safe."""
    for name in modules:
        with suppress(BaseException):
            import_module(name)
    return not _obstacle_to_forking(own)


def _descriptors() -> set[int]:
    found = set()
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            os.fstat(descriptor)
            found.add(descriptor)
    return found


def _threads() -> list[str]:
    """Other threads of this process, native ones too, but for two that nothing waits on."""
    threading = sys.modules.get("threading")
    running = threading.enumerate() if threading else []
    idle = {os.getpid(), *(thread.native_id for thread in running if type(thread).__name__ == "TMonitor")}
    names = []
    for thread in set(map(int, os.listdir("/proc/self/task"))) - idle:
        with suppress(OSError), open(f"/proc/self/task/{thread}/comm") as file:
            names.append(file.read())
    return [name for name in names if not name.startswith("jemalloc")]


def _obstacle_to_forking(own: set[int]) -> str:
    """What the import left behind that a fork would lose, or that two forks would share."""
    if sys.platform != "linux":
        return "this system's libraries do not survive a fork"
    torch: Any = sys.modules.get("torch")
    # It may be missing, or a stand-in that lets a reward's module load without it.
    with suppress(Exception):
        if torch.cuda.is_initialized() is True:
            return "it uses a GPU"
    if _threads():
        # OpenBLAS and others stop their threads for a fork. Those that are left would be missed by a worker.
        if not (trial := os.fork()):
            os._exit(0)
        os.waitpid(trial, 0)
        time.sleep(0.005)
        if _threads():
            return "it starts a thread"
    for descriptor in _descriptors() - own:
        flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
        is_log = stat.S_ISREG(os.fstat(descriptor).st_mode) and flags & os.O_ACCMODE == os.O_WRONLY
        if not is_log and not os.path.realpath(f"/dev/fd/{descriptor}").endswith(("/null", "random")):
            return "it keeps a file or connection open"
    return ""
