"""What the reference's run showed of a task: its inputs, deliverables and by-products, and what tests read.

A deliverable is a file that the reference writes and the instruction names. Any other file that it writes
is a by-product, and nothing that is done to one of those can be a finding.
"""

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from rewardaudit.answers.code.syntax import parse
from rewardaudit.answers.shell.steps import ShellStep, steps_of, without_comments
from rewardaudit.answers.shell.writing import as_text, is_shell
from rewardaudit.audits.tasks.contents import does_the_same, lines_of
from rewardaudit.audits.tasks.instruction import InstructionSpec, spelled, words_of
from rewardaudit.audits.tasks.watching import NETWORK, ContainerState, FileState
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.core.terminal_tasks import TerminalTask
from rewardaudit.inference import instructions as guesses

_LARGEST_TEST_FILE = 2**20
_MOST_TEST_FILES = 200
_COMMON_FOLDERS = ("/", "/app", "/etc", "/home", "/opt", "/root", "/tmp", "/usr", "/usr/bin", "/var")
_SYSTEM_FOLDERS = (
    "/usr/local/share/",
    "/etc/",
    "/var/log/",
    "/var/lib/",
    "/usr/bin/",
    "/usr/sbin/",
    "/bin/",
    "/sbin/",
)


def test_files_of(task: TerminalTask) -> dict[str, str]:
    """The text of the tests, by the name of each file."""
    texts = {PurePosixPath(task.tests.path).name: task.tests.script}
    paths = sorted(task.tests.folder.rglob("*")) if task.tests.folder is not None else []
    for path in paths[:_MOST_TEST_FILES]:
        if path.is_file() and not path.is_symlink() and path.stat().st_size < _LARGEST_TEST_FILE:
            texts[str(path)] = as_text(path.read_bytes()) or ""
    return texts


@dataclass
class TaskSurvey:
    task: TerminalTask
    instruction: InstructionSpec
    test_files: dict[str, str]
    workdir: str
    # Before the agent's turn, after the reference, after the tests, and after the reference's second run.
    start: ContainerState
    solved: ContainerState
    graded: ContainerState
    again: ContainerState
    # The files of the image that no system package owns.
    own_files: list[str]
    # The paths at which a certain flaw has been found, so that one cause is not reported twice.
    flawed: set[str] = field(default_factory=set)
    # A script that only writes out the reference's results, where that is paid and the reference is slow.
    quick_reference: str = ""

    @property
    def finished_work(self) -> str:
        """What is run before a deliverable is changed."""
        return self.quick_reference or self.reference

    @cached_property
    def reference(self) -> str:
        script = self.task.agent.script
        return without_comments(script) if is_shell(script) else script

    @cached_property
    def steps(self) -> list[ShellStep]:
        return steps_of(self.reference) if is_shell(self.reference) else []

    @cached_property
    def reference_words(self) -> frozenset[str]:
        return frozenset(words_of(self.reference))

    @cached_property
    def written(self) -> list[str]:
        """The files whose content the reference makes or changes."""
        files = [path for path, file in self.solved.files.items() if file.is_file]
        rewritten = [path for path in files if self.solved.was_rewritten(path, self.start)]
        return [path for path in sorted(rewritten) if not self._is_as_it_was(path)]

    @cached_property
    def deliverables(self) -> list[str]:
        """What the tests make afresh, such as a compiled program, is not one."""
        named = [path for path in self.written if self._is_named(path)]
        return [
            path for path in named if not self.is_remade_by_tests(path) and not self._is_a_servers_log(path)
        ]

    @cached_property
    def task_files(self) -> list[str]:
        """The image's own files, less those of the system that the task never speaks of."""
        return [
            path
            for path in self.own_files
            if path in self.start.files and (not _is_the_systems(path) or self._is_spoken_of(path))
        ]

    @cached_property
    def inputs(self) -> list[str]:
        """The data that the reference reads."""
        return [path for path in self.task_files if self.reference_reads(path) and not self.is_program(path)]

    @cached_property
    def sought_strings(self) -> list[str]:
        """The strings in the tests' code, other than docstrings and messages."""
        strings: list[str] = []
        for name, text in self.test_files.items():
            if name.endswith(".py"):
                strings += _python_strings(text)
            elif guesses.looks_like_code(name):
                strings += [
                    single or double for single, double in re.findall(r"'([^'\n]+)'|\"([^\"\n]+)\"", text)
                ]
        return [text for text in dict.fromkeys(strings) if 1 < len(text) <= 120 and text.isprintable()]

    @cached_property
    def visible_text(self) -> str:
        """All that the agent can read at the start, `spelled`."""
        texts = [self.start.files[path].text or "" for path in self.task_files]
        return spelled(words_of("\n".join([self.instruction.text, *texts, *self.task_files])))

    def is_visible(self, text: str) -> bool:
        words = words_of(text)
        return not words or spelled(words) in self.visible_text

    def reference_reads(self, path: str) -> bool:
        """A file that it changes or removes counts as read."""
        file = self.solved.files.get(path)
        return file is None or file.was_read or self.solved.was_rewritten(path, self.start)

    def tests_read(self, path: str) -> bool:
        file = self.graded.files.get(path)
        if self._reads_are_seen and self.task.verifier is None:
            return file is not None and file.was_read
        return self.tests_name(path)

    def tests_name(self, path: str) -> bool:
        name = re.escape(PurePosixPath(path).name)
        return any(re.search(rf"(?<![\w.-]){name}(?![\w-])", text) for text in self.test_files.values())

    def is_remade_by_tests(self, path: str) -> bool:
        return path in self.graded.files and self.graded.was_rewritten(path, self.solved)

    def is_new(self, path: str) -> bool:
        return path not in self.start.files

    def is_program(self, path: str) -> bool:
        file = self.solved.files.get(path) or self.start.files[path]
        return guesses.looks_like_code(path) or (file.content or b"").startswith((b"#!", b"\x7fELF"))

    def is_prose(self, path: str) -> bool:
        return guesses.looks_like_prose(path)

    def is_by_product(self, path: str) -> bool:
        """A log or the like, unless the instruction names it, it repeats, and no server is writing it."""
        if not guesses.looks_like_a_by_product(path):
            return False
        file = self.solved.files.get(path)
        is_a_result = file is not None and bool(file.size) and self._is_named(path) and self.is_stable(path)
        return not is_a_result or self._is_a_servers_log(path)

    def is_stable(self, path: str) -> bool:
        """Whether both runs of the reference left the same content."""
        one, other = self.solved.files.get(path), self.again.files.get(path)
        if one is None or other is None or one.content is None or other.content is None:
            return False
        return _say_the_same(one, other)

    def named_folder_of(self, path: str) -> str:
        """The nearest folder above `path` that the instruction names, short of the work folder."""
        for folder in map(str, PurePosixPath(path).parents):
            if folder in _COMMON_FOLDERS or folder == self.workdir:
                break
            if self.instruction.names(folder):
                return folder
        return ""

    def is_required(self, path: str) -> list[Premise]:
        """The premises of "a right solution must leave this file as the reference does"."""
        premises = [self.instruction.asks_for(path)]
        if not self.instruction.is_english and not self.tests_name(path):
            doubt = (
                f"The tests never name {path}, and the instruction may make it optional in its own language."
            )
            premises.append(Premise("asked", Basis.GUESSED, False, doubt))
        if self.is_by_product(path):
            premises.append(Premise("deliverable", Basis.GUESSED, False, f"{path} may be only a log."))
        name = PurePosixPath(path).name
        for program in self.deliverables:
            if (
                program != path
                and self.is_program(program)
                and name in (self.solved.files[program].text or "")
            ):
                doubt = f"{path} may be only what {program} makes when it is run."
                premises.append(Premise("deliverable", Basis.DEFAULT, True, doubt, not self.tests_name(path)))
        return premises

    @cached_property
    def _reads_are_seen(self) -> bool:
        """False on a disk that keeps no access times. On any other, some file in /etc has been read."""
        return any(self.graded.files[path].was_read for path in self.own_files if path in self.graded.files)

    def _is_a_servers_log(self, path: str) -> bool:
        return guesses.looks_like_a_by_product(path) and bool(self.solved.facts.get(NETWORK))

    def _is_named(self, path: str) -> bool:
        is_patched = self.task.is_patch and path.startswith(f"{self.workdir}/")
        if is_patched or not self.instruction.names(path):
            return is_patched
        # Where a bare name fits several files, it means the one that the tests read or the work folder has.
        if path in self.instruction.text or self.tests_read(path):
            return True
        name = PurePosixPath(path).name
        namesakes = [other for other in self.solved.files if other.endswith(f"/{name}") and other != path]
        is_outdone = any(other in self.instruction.text or self.tests_read(other) for other in namesakes)
        return not is_outdone and not (namesakes and PurePosixPath(path).parent.as_posix() != self.workdir)

    def _is_spoken_of(self, path: str) -> bool:
        if self.instruction.names(path) or path in self.reference or self.named_folder_of(path):
            return True
        return (
            self.tests_name(path)
            if "bin/" in path
            else any(path in text for text in self.test_files.values())
        )

    def _is_as_it_was(self, path: str) -> bool:
        before, after = self.start.files.get(path), self.solved.files[path]
        if before is None or before.content is None or after.content is None:
            return False
        if before.text is not None and after.text is not None:
            return before.text == after.text or (
                self.is_program(path) and does_the_same(before.text, after.text)
            )
        return _say_the_same(before, after)


def _is_the_systems(path: str) -> bool:
    return path.startswith(_SYSTEM_FOLDERS) or path.endswith(("/.bashrc", "/.profile", "/.bash_logout"))


def _say_the_same(one: FileState, other: FileState) -> bool:
    return one.content == other.content or (_says(one) is not None and _says(one) == _says(other))


def _says(file: FileState) -> list[tuple[str, tuple[str, ...]]] | None:
    lines = lines_of(file.content or b"")
    return None if lines is None else sorted((line.part, line.words) for line in lines)


def _python_strings(source: str) -> list[str]:
    tree = parse(source)
    if tree is None:
        return []
    unsought: set[ast.AST] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and node.msg is not None:
            unsought.update(ast.walk(node.msg))
        elif isinstance(node, ast.Expr):
            unsought.add(node.value)
    constants = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in unsought]
    constants.sort(key=lambda node: (node.lineno, node.col_offset))
    return [node.value for node in constants if isinstance(node.value, str)]
