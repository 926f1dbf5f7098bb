"""Running workers under bubblewrap: no network, no writing, and a view of little but their code."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.words import listed
from rewardaudit.workers.host import BOOT, LaunchCommand, Paths

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu")
_SETTINGS = ("ld.so.cache", "alternatives", "passwd", "group", "localtime", "hosts", "nsswitch.conf")
# The rest of the environment is dropped, since that is where keys are kept.
_VARIABLES = {
    *("PATH", "HOME", "TZ", "LD_LIBRARY_PATH", "OMP_NUM_THREADS"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONSAFEPATH", "PYTHONHASHSEED"),
    *("PYTHONUTF8", "PYTHONIOENCODING", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONWARNINGS"),
    *("PYTHONOPTIMIZE", "PYTHONINTMAXSTRDIGITS"),
}
_ISOLATION = ("--unshare-all", "--new-session", "--as-pid-1", "--cap-drop", "ALL")
_SCRATCH = "/dev/shm/scratch"
_WHERE = """
import json, os, sys
python = sys.executable if sys.prefix != sys.base_prefix else os.path.realpath(sys.executable)
print(json.dumps([python, sys.prefix, sys.base_prefix, *filter(None, sys.path)]))
"""


def confine(
    launch: LaunchCommand, order: dict[str, Any], hide: Paths, expose: Paths
) -> tuple[LaunchCommand, str]:
    """The same launch inside a sandbox, and a sentence on the isolation in force."""
    program = shutil.which("bwrap")
    if not program:
        raise AuditError(
            "--sandbox needs bubblewrap, which is not installed. It runs on Linux: install the package "
            "'bubblewrap' with apt, dnf or conda, or leave --sandbox out."
        )
    _try_out(program)
    for path in expose:
        if not os.path.exists(path):
            raise InputError("no such file or folder", "Check the path given to --expose.", file=path)

    python, *libraries = _interpreter(launch)
    recipes = [recipe for recipe in order["load"].values() if recipe]
    code = [_top_folder(recipe["file"]) for recipe in recipes if "file" in recipe]
    code += [os.path.dirname(recipe["cloudpickle"]) for recipe in recipes if "pickle" in recipe]
    code += [os.path.dirname(order["handler"][0]), *order["path"], str(BOOT.parents[2])]
    system = [*_SYSTEM, *(f"/etc/{name}" for name in _SETTINGS)]
    visible = _outermost([*system, *_links(python), *libraries, *code, os.getcwd(), *map(str, expose)])

    arguments = [program, *_ISOLATION, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in visible:
        arguments += ["--ro-bind", path, path]
    # A socket can be connected to through a read-only view.
    for path in [*map(str, hide), *_sockets()]:
        for seen in _views(path, visible):
            arguments += ["--tmpfs", seen] if os.path.isdir(path) else ["--ro-bind", os.devnull, seen]
    arguments += ["--chdir", os.getcwd(), python]

    environment = {name: value for name, value in launch.environment.items() if name in _VARIABLES}
    hidden = ", ".join(dict.fromkeys(Path(path).name for path in hide))
    readable = ["the system's programs", "the interpreter", "the reward's folder", "the working folder"]
    isolation = (
        "Workers ran under bubblewrap, with no network, no keys from the environment and no lasting writes. "
        f"They could read {listed([*readable, *map(str, expose)])}"
        + (f", but not {hidden}." if hidden else ".")
    )
    return LaunchCommand(
        arguments, environment, _SCRATCH, " In the sandbox, a folder may need --expose."
    ), isolation


def _try_out(program: str) -> None:
    trial = [program, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"]
    done = subprocess.run(trial, capture_output=True, text=True, check=False, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise AuditError(
            f"--sandbox cannot be used here ({done.stderr.strip() or 'bubblewrap failed'}). It needs user "
            "namespaces, which containers and some systems turn off. Allow them, or leave --sandbox out."
        )


def _interpreter(launch: LaunchCommand) -> list[str]:
    """The real program behind a wrapper such as pyenv's, and the places that it imports from."""
    command = [*launch.command, "-c", _WHERE]
    try:
        done = subprocess.run(command, env=launch.environment, capture_output=True, check=True, timeout=60)
        return [os.path.abspath(path) for path in json.loads(done.stdout.splitlines()[-1])]
    except (OSError, ValueError, IndexError, subprocess.SubprocessError):
        remedy = "Give --python the path of an interpreter."
        raise InputError("did not run as Python", remedy, file=launch.command[0]) from None


def _links(path: str) -> list[str]:
    """Each link from a virtual environment to its interpreter, or the installation that holds it."""
    steps = [Path(path)]
    while steps[-1].is_symlink():
        steps.append(Path(os.path.normpath(steps[-1].parent / steps[-1].readlink())))
    return [
        str(step.parent.parent if any(step.parent.parent.glob("lib/python3*/os.py")) else step)
        for step in steps
    ]


def _top_folder(file: str) -> str:
    folder = Path(file).parent
    while (folder / "__init__.py").exists() and (folder.parent / "__init__.py").exists():
        folder = folder.parent
    return str(folder)


def _outermost(paths: Iterable[str]) -> list[str]:
    """The paths that exist and lie in no other, with what their links lead to. Never the whole disk."""
    given = {os.path.abspath(path) for path in paths if os.path.exists(path)}
    kept: list[str] = []
    for path in sorted((given | set(map(os.path.realpath, given))) - {"/"}):
        if not any(Path(path).is_relative_to(outer) for outer in kept):
            kept.append(path)
    return kept


def _views(path: str, visible: list[str]) -> list[str]:
    """Every place where a file shows in the sandbox. A linked folder can show it twice."""
    real = Path(os.path.realpath(path))
    if not real.exists():
        return []
    targets = {folder: os.path.realpath(folder) for folder in visible}
    return [str(f / real.relative_to(t)) for f, t in targets.items() if real.is_relative_to(t)]


def _sockets() -> list[str]:
    with suppress(OSError):
        rows = [
            line.split(None, 7) for line in Path("/proc/net/unix").read_text(errors="replace").splitlines()
        ]
        return sorted({row[7] for row in rows if len(row) == 8 and Path(row[7]).is_socket()})
    return []
