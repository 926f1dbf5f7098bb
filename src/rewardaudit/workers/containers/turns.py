"""The shell program of one attempt: the agent's turn, then the tests', in the harness's own order.

It is plain `sh`, and needs only what BusyBox has. It reports in sections: a line that names one, then its
content in base64. The tests are unpacked only after the agent's turn has ended.
"""

import base64
import binascii
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from rewardaudit.core.terminal_tasks import ScriptPhase, TerminalTask
from rewardaudit.workers.containers.program import BuiltImage
from rewardaudit.workers.containers.session import STAGE, here_document

# The descriptors from which the program reads its archives.
SOLUTION_FILES, TEST_FILES, ARTIFACT_FILES = 3, 4, 5
_CLOSED = "3<&- 4<&- 5<&- </dev/null"
_KEPT_BYTES = 4 * 2**20
_SECTION = re.compile(rb"^@@(.+)\n([A-Za-z0-9+/=\n]*)", re.MULTILINE)
_ONLY_WAITS = re.compile(r"(?:(?:/bin/)?(?:ba)?sh -c )?(?:sleep \w+|tail -f /dev/null)|(?:/bin/)?(?:ba)?sh|")
_FUNCTIONS = r"""
exec 2>/dev/null
section() { echo "@@$1"; base64; }
as_user() {
    user=$1
    shift
    case $user in '' | root | 0 | root:root | 0:0) exec "$@" ;; esac
    name=${user%%:*}
    IFS=: read -r login _ uid gid _ home _ <<END
$(grep -e "^$name:" -e "^[^:]*:[^:]*:$name:" /etc/passwd)
END
    case $user in *:*) gid=${user#*:} ;; esac
    groups=--clear-groups
    [ -z "$login" ] || groups=--init-groups
    [ "$HOME" != /root ] || export HOME="${home:-/}"
    if setpriv --version >/dev/null 2>&1; then
        exec setpriv --reuid="${uid:-$name}" --regid="${gid:-0}" $groups "$@"
    fi
    exec su -p -s /bin/sh -c 'exec "$0" "$@"' "$login" -- "$@"
}
"""


class TurnHooks(NamedTuple):
    """Shell commands that look at the container between the turns. They may call `section NAME`."""

    before_agent: str = ""
    after_agent: str = ""
    after_tests: str = ""


def opening(task: TerminalTask, image: BuiltImage) -> str:
    """Up to where the harness would let the agent start."""
    folders = shlex.join([STAGE, *task.harness.folders])
    workdir = shlex.quote(task.workdir or image.workdir)
    return "\n".join(
        [
            _FUNCTIONS,
            f"mkdir -p {folders} {workdir}; chmod 777 {folders}; cd {workdir}",
            _exported(task.variables),
        ]
    )


def services(task: TerminalTask, image: BuiltImage) -> str:
    """Starts what the container runs by itself, and waits until that is ready."""
    entry_point = image.entry_point if task.entry_point is None else task.entry_point
    words = [*entry_point, *task.command]
    lines = []
    if not _ONLY_WAITS.fullmatch(" ".join(words)):
        lines.append(f"(as_user {shlex.join([image.user, *words])}) {_CLOSED} >/dev/null 2>&1 &")
        # An entry point usually ends by handing over to the harness's command, which sleeps.
        has_handed_over = "grep -qa '^sleep.infinity' /proc/[0-9]*/cmdline"
        lines.append(f"for _ in $(seq 20); do {has_handed_over} && break; sleep 0.2; done")
    if task.health_check:
        check = f"sh -c {shlex.quote(task.health_check)} {_CLOSED} >/dev/null"
        lines.append(f"for _ in $(seq 120); do {check} && break; sleep 0.5; done")
    return "\n".join(lines)


def turn(name: str, phase: ScriptPhase, user: str, *, archive: int | None, prelude: str) -> str:
    """Its sections are `name`, with the status and the clock before and after, and `name printed`."""
    path, folder = shlex.quote(phase.path), shlex.quote(str(PurePosixPath(phase.path).parent))
    lines = [f"mkdir -p {folder}"]
    if archive is not None:
        lines.append(f"tar -x -f - -C {folder} <&{archive}")
    script = here_document(phase.script.removesuffix("\n"))
    lines.append(f"rm -f {path}; cat >{path} {script}chmod 755 {path}")
    variables, shell = dict(phase.variables), phase.shell
    if prelude:
        lines.append(f"cat >{STAGE}/{name}.bash {here_document(prelude)}")
        variables["BASH_ENV"] = f"{STAGE}/{name}.bash"
    if prelude or not phase.script.startswith("#!"):
        shell = "bash"
    command = f"as_user {shlex.quote(user)} timeout -s KILL {phase.seconds:.0f} {shell} {path}"
    lines += [
        "read -r began _ </proc/uptime",
        f"({_exported(variables)}; {command}) {_CLOSED} >{STAGE}/{name}.printed 2>&1",
        "status=$?; read -r ended _ </proc/uptime",
        f'echo "$status $began $ended" | section {name}',
        f"tail -c {_KEPT_BYTES} {STAGE}/{name}.printed | section '{name} printed'",
    ]
    return "\n".join(lines)


def removing(paths: Sequence[str]) -> str:
    return f"rm -f -- {shlex.join(paths)}" if paths else ""


def reporting(paths: Sequence[str]) -> str:
    """A section for each of these files that exists, named by its path."""
    return "\n".join(f"[ ! -f {path} ] || section {path} <{path}" for path in map(shlex.quote, paths))


def sections_in(printed: bytes) -> dict[str, bytes]:
    sections = {}
    for name, encoded in _SECTION.findall(printed):
        try:
            sections[name.decode(errors="replace")] = base64.b64decode(encoded)
        except binascii.Error:
            # It was cut short, so it counts as missing.
            continue
    return sections


def _exported(variables: Mapping[str, str]) -> str:
    names = [name for name in variables if name.isidentifier() and name.isascii()]
    if not names:
        return ":"
    return "export " + " ".join(f"{name}={shlex.quote(variables[name])}" for name in names)
