"""Running and copying the bundled examples. Each is a folder with a `demo.toml` that lists its steps."""

import io
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

from rich.console import Console

from rewardaudit.cli.app import run_command
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.words import listed
from rewardaudit.render.terminal_blocks import plain, print_trimmed

EXAMPLES = Path(__file__).parent.parent / "examples"
MANIFEST = "demo.toml"
# A demo is often copied into a project, which has a README of its own.
_NOT_COPIED = (MANIFEST, "README.md")


def demo_names() -> list[str]:
    return sorted(path.parent.name for path in EXAMPLES.glob(f"*/{MANIFEST}"))


def _manifest(name: str) -> dict[str, Any]:
    if name not in demo_names():
        raise InputError(f"there is no demo {name!r}", f"Choose {listed(demo_names(), 'or')}.")
    return tomllib.loads((EXAMPLES / name / MANIFEST).read_text(encoding="utf-8"))


def _as_typed(step: dict[str, Any]) -> str:
    return shlex.join(["rewardaudit", *step["run"]] if "run" in step else ["python", step["script"]])


def list_demos() -> None:
    for name in demo_names():
        print(f"{name:<12}{_manifest(name)['summary']}")


def _copy_files(name: str, folder: Path) -> None:
    home = EXAMPLES / name
    files = [
        path.relative_to(home)
        for path in sorted(home.rglob("*"))
        if path.is_file() and path.name not in _NOT_COPIED and "__pycache__" not in path.parts
    ]
    for file in files:
        if (folder / file).exists() and not (
            (folder / file).is_file() and (folder / file).read_bytes() == (home / file).read_bytes()
        ):
            raise InputError("exists already, and differs", "Copy into another folder.", file=folder / file)
    try:
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(home / file, folder / file)
    except OSError as error:
        raise InputError(
            f"cannot be written ({error.strerror})", "Choose another folder.", file=folder
        ) from None


def copy_demo(name: str, folder: Path) -> None:
    steps = _manifest(name)["step"]
    _copy_files(name, folder)
    print(f"Copied the {name} demo. Try:")
    for line in (shlex.join(["cd", str(folder)]), *map(_as_typed, steps)):
        print(f"  {line}")


def run_demo(name: str, *, json: bool, out: list[Path]) -> None:
    """Runs the steps in a scratch folder. `json` and `out` apply to the main step."""
    steps = _manifest(name)["step"]
    commands = [step for step in steps if "run" in step]
    main = next((step for step in commands if step.get("main")), commands[0])
    console = Console(highlight=False, markup=False, emoji=False, quiet=json)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _copy_files(name, Path(scratch))
        for step in steps[: steps.index(main) + 1] if json else steps:
            print_trimmed(console, plain(step.get("say", ""), "italic"))
            console.print(f"$ {_as_typed(step)}\n", style="bold blue", soft_wrap=True)
            flags = [*["--json"] * json, *(f"--out={path}" for path in out)] if step is main else []
            with redirect_stdout(io.StringIO() if json and step is not main else sys.stdout):
                _run_step(step, flags)
            console.line()
    others = ", ".join(other for other in demo_names() if other != name)
    for line in (
        "That ran in a scratch folder, which is gone. To run and replay it yourself:",
        f"  rewardaudit demo {name} --copy DIR",
        f"Other demos: {others}",
    ):
        print_trimmed(console, plain(line, "dim"))


def _run_step(step: dict[str, Any], flags: list[str]) -> None:
    if "run" in step:
        # Findings are what a demo is for, so only a run that could not be made is a failure.
        failed = run_command([*step["run"], *flags]) > 1
    else:
        done = subprocess.run(
            [sys.executable, step["script"]], stdout=subprocess.PIPE, text=True, check=False
        )
        print(done.stdout, end="")
        failed = done.returncode != 0
    if failed:
        raise AuditError(f"The demo stopped at `{_as_typed(step)}`.")
