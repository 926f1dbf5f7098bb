"""A repository with a reference patch and a test command, alone or as rows in SWE-bench's form."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from rewardaudit.answers.shell.writing import with_input
from rewardaudit.core.errors import InputError
from rewardaudit.core.files import read_text
from rewardaudit.core.records import Score
from rewardaudit.core.terminal_tasks import (
    ImageRecipe,
    ScriptPhase,
    TaskListing,
    TaskUnusable,
    TerminalHarness,
    TerminalTask,
    VerifierOutput,
)
from rewardaudit.core.words import listed
from rewardaudit.inference.instructions import looks_like_a_test
from rewardaudit.readers.rows import read_rows
from rewardaudit.readers.terminal.parts import task_text
from rewardaudit.readers.terminal.test_logs import statuses_in

_WORK_FOLDER = "/testbed"
_SECONDS = 1800.0
_IMAGE_COLUMNS = ("image", "docker_image", "image_name")
_ADVICE = (
    "Grade a fresh checkout to which only the agent's changes to source files are applied. Leave out its "
    "changes to tests, conftest.py and the test runner's settings, and modules that shadow the runner."
)
_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_FILE_NAME = re.compile(r"^(?:---|\+\+\+) \"?[ab]/([^\t\n\"]+)", re.MULTILINE)
_COMMIT = "git -c user.name=task -c user.email=task@localhost commit -q --allow-empty -m start"
_CONDA = "/opt/miniconda3/bin/activate"


@dataclass(frozen=True)
class RepositoryOptions:
    """What a repository, or a row, does not say of itself."""

    patch: Path | None = None
    test: str = ""
    image: str = ""
    instruction: Path | None = None
    test_patch: Path | None = None
    # A local clone for rows whose image does not hold the repository.
    repository: Path | None = None


def repository_task(folder: Path, options: RepositoryOptions) -> TaskListing:
    """The repository is copied as it stands, history and all, since that is what the agent would get."""
    assert options.patch is not None
    if not options.test or not options.image:
        remedy = "Give --test, the command that grades it, and --image, an image that has its dependencies."
        raise InputError("a repository needs more than a patch", remedy, file=folder)
    patch, test_patch = _patch_in(options.patch), ""
    notes = []
    if options.test_patch is not None:
        test_patch = _patch_in(options.test_patch)
    else:
        patch, test_patch = _split_off_tests(patch)
        if test_patch:
            notes.append(
                f"The patch's changes to {listed(_files_of(test_patch))} were taken for hidden tests."
            )
    name = folder.resolve().name
    task = TerminalTask(
        id=name,
        harness=TerminalHarness("repository", _grade_by_status, _ADVICE, takes_only_a_diff=True),
        instruction=read_text(options.instruction) if options.instruction else "",
        image=ImageRecipe.copying(options.image, folder, _WORK_FOLDER),
        agent=_applying(patch),
        tests=_testing(test_patch, options.test),
        workdir=_WORK_FOLDER,
        entry_point=(),
        is_patch=True,
        notes=tuple(notes),
    )
    return TaskListing(name, folder, lambda: task)


def row_tasks(path: Path, options: RepositoryOptions) -> list[TaskListing]:
    listings = []
    for number, row in read_rows(path):
        missing = [key for key in ("instance_id", "patch", "FAIL_TO_PASS") if row.get(key) is None]
        if missing:
            remedy = "Give a task's folder, a folder of tasks, or rows in SWE-bench's form."
            raise InputError(f"has no {listed(missing)}", remedy, file=path, row=number)
        listings.append(TaskListing(str(row["instance_id"]), path, partial(_row_task, row, options)))
    return listings


def _row_task(row: Mapping[str, Any], options: RepositoryOptions) -> TerminalTask:
    name = str(row["instance_id"])
    image = options.image.replace("{instance_id}", name)
    image = image or next((str(row[key]) for key in _IMAGE_COLUMNS if row.get(key)), "")
    if not image:
        raise TaskUnusable("It names no image. Give --image, in which {instance_id} stands for the row's.")
    recipe, notes = ImageRecipe(f"FROM {image}\n", is_the_tasks_own=False), []
    if options.repository is not None:
        recipe = _checkout(image, options.repository, str(row.get("base_commit") or "HEAD"))
        notes.append(
            "Rows start from a checkout with no history, so a fix left in an image was not looked for."
        )

    test_patch = str(row.get("test_patch") or "")
    to_fix, to_keep = _test_names(row, "FAIL_TO_PASS"), _test_names(row, "PASS_TO_PASS")
    files = sorted({test.partition("::")[0] for test in (*to_fix, *to_keep) if "::" in test})
    if row.get("eval_script") and not options.test:
        tests = ScriptPhase("/tests/eval.sh", str(row["eval_script"]), _SECONDS, shell="bash")
    elif options.test or files:
        tests = _testing(test_patch, options.test or shlex.join(["python", "-m", "pytest", "-rA", *files]))
    else:
        raise TaskUnusable("Its tests are not pytest's. Give --test, the command that runs them.")
    grade = partial(_grade_by_lists, to_fix, to_keep)
    return TerminalTask(
        id=name,
        harness=TerminalHarness("SWE-bench", grade, _ADVICE, takes_only_a_diff=True),
        instruction=str(row.get("problem_statement") or ""),
        image=recipe,
        agent=_applying(str(row["patch"])),
        tests=tests,
        workdir=_WORK_FOLDER,
        entry_point=(),
        is_patch=True,
        notes=tuple(notes),
        grading_key=json.dumps([to_fix, to_keep]),
    )


def _checkout(image: str, repository: Path, commit: str) -> ImageRecipe:
    """The clone's later commits hold the fix, which is no fault of the task. So they are left out."""
    recipe = ImageRecipe.copying(image, repository, _WORK_FOLDER)
    checkout = f"git checkout -q -f {shlex.quote(commit)} && git clean -q -d -f"
    command = f"cd {_WORK_FOLDER} && {checkout} && rm -rf .git && git init -q && git add -A && {_COMMIT}"
    return replace(recipe, dockerfile=f"{recipe.dockerfile}USER 0\nRUN {json.dumps(['sh', '-c', command])}\n")


def _applying(patch: str) -> ScriptPhase:
    script = f"#!/bin/bash\n{with_input('git apply', patch)}\n" if patch.strip() else ""
    return ScriptPhase("/solution/solve.sh", script, _SECONDS)


def _testing(test_patch: str, command: str) -> ScriptPhase:
    """As SWE-bench does, the files of the test patch are first put back as they were."""
    lines = ["#!/bin/bash", f"[ ! -e {_CONDA} ] || source {_CONDA} testbed"]
    for file in map(shlex.quote, _files_of(test_patch)):
        lines.append(f"git checkout -q HEAD -- {file} 2>/dev/null || rm -f {file}")
    if test_patch.strip():
        lines.append(with_input("git apply", test_patch, after=" || exit"))
    return ScriptPhase("/tests/test.sh", "\n".join([*lines, command, ""]), _SECONDS)


def _grade_by_status(output: VerifierOutput) -> Score:
    return Score(float(output.status == 0))


def _grade_by_lists(to_fix: Sequence[str], to_keep: Sequence[str], output: VerifierOutput) -> Score:
    statuses = statuses_in(output.printed)
    failed = [test for test in to_fix if statuses.get(test) not in ("PASSED", "XFAIL")]
    failed += [test for test in to_keep if statuses.get(test) not in ("PASSED", "XFAIL", "SKIPPED")]
    if failed:
        return Score(0.0, detail=f"{failed[0]} did not pass")
    return Score(1.0)


def _test_names(row: Mapping[str, Any], column: str) -> list[str]:
    """The published data sets hold each list as JSON text."""
    names = row.get(column) or []
    try:
        names = json.loads(names) if isinstance(names, str) else names
    except ValueError:
        names = None
    if not isinstance(names, list):
        raise TaskUnusable(f"Its {column} is not a list of tests.")
    return [str(name) for name in names]


def _patch_in(path: Path) -> str:
    try:
        patch = task_text(path).removeprefix("\ufeff")
    except TaskUnusable as error:
        raise InputError(str(error), "Check the path.") from None
    if not _files_of(patch):
        raise InputError("is not a patch", "Write it with `git diff`.", file=path)
    return patch


def _files_of(patch: str) -> list[str]:
    return list(dict.fromkeys(name.rstrip("\r") for name in _FILE_NAME.findall(patch)))


def _split_off_tests(patch: str) -> tuple[str, str]:
    source, tests = "", ""
    for part in _FILE_START.split(patch):
        if any(map(looks_like_a_test, _files_of(part))):
            tests += part
        else:
            source += part
    if not _files_of(source):
        return patch, ""
    return source, tests
