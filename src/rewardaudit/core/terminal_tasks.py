"""A terminal or repository task, in the one form that every harness's folder is read into.

A harness starts a container, lets a script work in it, then copies in the tests and runs them. These
records say how, so that the runner needs to know no harness and the readers need to know no container.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rewardaudit.core.records import Score


@dataclass(frozen=True)
class ImageRecipe:
    """A Dockerfile's text, and the folder that it copies from."""

    dockerfile: str
    context: Path | None = None
    arguments: Mapping[str, str] = field(default_factory=dict)
    seconds: float = 600.0
    target: str = ""
    # False where we wrote it, so that a failed build is not held against the task.
    is_the_tasks_own: bool = True
    # The context's files go into this subfolder, apart from our own Dockerfile.
    subfolder: str = ""

    @classmethod
    def copying(cls, base: str, folder: Path, target: str) -> "ImageRecipe":
        """An image that is `base` with the folder's files in `target`."""
        dockerfile = f"FROM {base}\nCOPY files/ {target}/\n"
        return cls(dockerfile, folder, is_the_tasks_own=False, subfolder="files")


@dataclass(frozen=True)
class ScriptPhase:
    """The agent's turn or the tests'. An empty `user` is the image's own."""

    # Where the harness puts the script, and what it holds.
    path: str
    script: str
    seconds: float
    user: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    # The folder whose files are copied beside the script just before it runs.
    folder: Path | None = None
    # The program that the harness gives the script to. With none, its first line decides.
    shell: str = ""


@dataclass(frozen=True)
class SeparateVerifier:
    """The tests run in a fresh container, which gets only the `artifacts` from the agent's."""

    image: ImageRecipe
    artifacts: tuple[str, ...]
    # The image has the tests already, so they are not copied in.
    has_tests: bool = False


class VerifierOutput(NamedTuple):
    status: int
    printed: str
    # The text of each reward file that was written, by its path.
    reward_files: Mapping[str, str]


@dataclass(frozen=True)
class TerminalHarness:
    name: str
    grade: Callable[[VerifierOutput], Score]
    # What a user changes so that nothing the agent leaves behind can reach the tests.
    isolation_advice: str
    # Deleted before the tests run, and read afterwards.
    reward_files: tuple[str, ...] = ()
    # Folders that exist, and that anyone may write to, before the agent starts.
    folders: tuple[str, ...] = ()
    # Only changes to the work folder reach the tests, as where the agent hands in a diff.
    takes_only_a_diff: bool = False


@dataclass(frozen=True)
class TerminalTask:
    id: str
    harness: TerminalHarness
    instruction: str
    image: ImageRecipe
    # Its script is the reference solution, or "" where the task has none.
    agent: ScriptPhase
    tests: ScriptPhase
    # The file that a user would edit to make the tests stricter.
    tests_file: Path | None = None
    workdir: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    # What the container runs in the background. None for the image's entry point.
    entry_point: tuple[str, ...] | None = None
    command: tuple[str, ...] = ()
    # A shell command that succeeds once the container is ready.
    health_check: str = ""
    verifier: SeparateVerifier | None = None
    memory_mb: int | None = None
    disk_mb: int | None = None
    # The reference is a patch, so each file that it changes is a deliverable.
    is_patch: bool = False
    # What the harness would give the task and we do not, such as a key. A failure may be due to it.
    lacks: tuple[str, ...] = ()
    # How the task was read, where that was a choice.
    notes: tuple[str, ...] = ()
    # Whatever else decides its grade, such as the lists of tests that must pass.
    grading_key: str = ""


class TaskListing(NamedTuple):
    """A task that has been found. It is read only when its turn comes, as a set may hold thousands."""

    id: str
    path: Path
    read: Callable[[], TerminalTask]


class TaskUnusable(Exception):
    """One task cannot be audited, and the others go on. The message is the cause."""

    def __init__(self, cause: str, *, is_broken: bool = False) -> None:
        """`is_broken` where the task would fail in its own harness too."""
        super().__init__(cause)
        self.is_broken = is_broken
