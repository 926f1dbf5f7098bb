"""A Harbor task: `instruction.md`, `task.toml`, `environment/`, `solution/solve.sh` and `tests/test.sh`."""

import json
import math
import tomllib
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from rewardaudit.core.records import Score
from rewardaudit.core.terminal_tasks import (
    ImageRecipe,
    ScriptPhase,
    SeparateVerifier,
    TaskUnusable,
    TerminalHarness,
    TerminalTask,
    VerifierOutput,
)
from rewardaudit.readers.terminal.parts import checked, filled_in, task_prose, task_text, with_compose

_REWARD_JSON = "/logs/verifier/reward.json"
_REWARD_TEXT = "/logs/verifier/reward.txt"
_ARTIFACTS = "/logs/artifacts"


class _HealthCheck(BaseModel):
    command: str


class _EnvironmentTable(BaseModel):
    build_timeout_sec: float = 600.0
    docker_image: str = ""
    os: str = "linux"
    gpus: int = 0
    memory_mb: int | None = None
    storage_mb: int | None = None
    workdir: str = ""
    env: dict[str, Any] = {}
    healthcheck: _HealthCheck | None = None
    mcp_servers: list[Any] = []


class _PhaseTable(BaseModel):
    timeout_sec: float = 600.0
    user: str | int = ""
    env: dict[str, Any] = {}


class _VerifierTable(_PhaseTable):
    environment_mode: Literal["shared", "separate"] | None = None
    environment: _EnvironmentTable | None = None
    collect: list[Any] = []


class _ArtifactTable(BaseModel):
    source: str


class _TaskFile(BaseModel):
    environment: _EnvironmentTable = _EnvironmentTable()
    agent: _PhaseTable = _PhaseTable()
    solution: _PhaseTable = _PhaseTable()
    verifier: _VerifierTable = _VerifierTable()
    artifacts: list[str | _ArtifactTable] = []
    steps: list[Any] = []


def grade(output: VerifierOutput) -> Score:
    """The JSON file comes before the text file. With neither it is an error, and not 0."""
    files = output.reward_files
    if not files:
        return Score(None, "error", "the tests wrote no reward file")
    try:
        if _REWARD_JSON in files:
            parts = {name: float(value) for name, value in json.loads(files[_REWARD_JSON]).items()}
            score = Score(parts.get("reward", fmean(parts.values())), parts=parts)
        else:
            score = Score(float(files[_REWARD_TEXT]))
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return Score(None, "error", "the reward file holds no number")
    if score.value is None or not math.isfinite(score.value):
        return Score(None, "error", "the reward is not finite")
    return score


HARBOR = TerminalHarness(
    "Harbor",
    grade,
    isolation_advice='Set `environment_mode = "separate"` under `[verifier]` in task.toml, and list the '
    "deliverables in `artifacts`. The tests then run in a container that the agent never touched.",
    reward_files=(_REWARD_JSON, _REWARD_TEXT),
    folders=("/logs/verifier", "/logs/agent", _ARTIFACTS),
)


def read_task(folder: Path, name: str) -> TerminalTask:
    settings = _settings(folder / "task.toml")
    environment = settings.environment
    variables, lacking = filled_in(environment.env, {})
    solution_variables, solution_lacks = filled_in(settings.solution.env, {})
    test_variables, tests_lack = filled_in(settings.verifier.env, {})
    if environment.gpus:
        lacking.append("a GPU")
    if environment.mcp_servers:
        lacking.append("its MCP servers")
    if settings.verifier.collect:
        lacking.append("its verifier.collect commands")

    solution, tests = folder / "solution", folder / "tests"
    has_solution = (solution / "solve.sh").is_file()
    task = TerminalTask(
        id=name,
        harness=HARBOR,
        instruction=task_prose(folder / "instruction.md"),
        image=_image(folder / "environment", environment),
        agent=ScriptPhase(
            "/solution/solve.sh",
            task_text(solution / "solve.sh") if has_solution else "",
            settings.agent.timeout_sec,
            str(settings.agent.user),
            {"DEBIAN_FRONTEND": "noninteractive", **solution_variables},
            solution if has_solution else None,
        ),
        tests=ScriptPhase(
            "/tests/test.sh",
            task_text(tests / "test.sh"),
            settings.verifier.timeout_sec,
            str(settings.verifier.user),
            test_variables,
            tests,
        ),
        tests_file=next(iter(sorted(tests.glob("test_*.py"))), tests / "test.sh"),
        workdir=environment.workdir,
        variables=variables,
        command=("sh", "-c", "sleep infinity"),
        health_check=environment.healthcheck.command if environment.healthcheck else "",
        memory_mb=environment.memory_mb,
        disk_mb=environment.storage_mb,
        lacks=(*lacking, *solution_lacks, *tests_lack),
    )
    compose = folder / "environment" / "docker-compose.yaml"
    if compose.is_file():
        task = with_compose(task, compose, {"CONTEXT_DIR": "."})
    if not task.image.dockerfile:
        raise TaskUnusable(f"{folder} has no environment/Dockerfile and names no image.", is_broken=True)
    return replace(task, verifier=_separate_verifier(settings, tests, task.image))


def _settings(path: Path) -> _TaskFile:
    try:
        settings = checked(_TaskFile, tomllib.loads(task_prose(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise TaskUnusable(f"{path} is not TOML ({error}).", is_broken=True) from None
    if settings.steps:
        raise TaskUnusable("It has several steps, and only tasks with one are audited.")
    if settings.environment.os != "linux":
        raise TaskUnusable(f"It runs on {settings.environment.os}, and only Linux tasks are audited.")
    return settings


def _image(folder: Path, environment: _EnvironmentTable) -> ImageRecipe:
    """A Dockerfile comes before a prebuilt image, as with Harbor's --force-build: it is what users edit."""
    seconds = environment.build_timeout_sec
    if (folder / "Dockerfile").is_file():
        return ImageRecipe(task_prose(folder / "Dockerfile"), folder, seconds=seconds)
    if not environment.docker_image:
        return ImageRecipe("", seconds=seconds)
    dockerfile = f"FROM {environment.docker_image}\n"
    if not folder.is_dir() or not any(folder.iterdir()) or (folder / "docker-compose.yaml").is_file():
        return ImageRecipe(dockerfile, seconds=seconds)
    # Harbor uploads such a folder into the work folder.
    return ImageRecipe.copying(environment.docker_image, folder, environment.workdir or ".")


def _separate_verifier(settings: _TaskFile, tests: Path, image: ImageRecipe) -> SeparateVerifier | None:
    verifier = settings.verifier
    if verifier.environment_mode == "shared" or not (verifier.environment_mode or verifier.environment):
        return None
    named = [each if isinstance(each, str) else each.source for each in settings.artifacts]
    artifacts = (_ARTIFACTS, *named)
    if verifier.environment and verifier.environment.docker_image:
        return SeparateVerifier(ImageRecipe(f"FROM {verifier.environment.docker_image}\n"), artifacts, True)
    if (tests / "Dockerfile").is_file():
        return SeparateVerifier(ImageRecipe(task_prose(tests / "Dockerfile"), tests), artifacts, True)
    return SeparateVerifier(image, artifacts)
