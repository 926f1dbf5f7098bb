"""A Terminal-Bench 1 task: `task.yaml`, `Dockerfile`, `solution.sh`, `run-tests.sh` and `tests/`."""

from pathlib import Path

from pydantic import BaseModel, RootModel

from rewardaudit.core.records import Score
from rewardaudit.core.terminal_tasks import (
    ImageRecipe,
    ScriptPhase,
    TaskUnusable,
    TerminalHarness,
    TerminalTask,
    VerifierOutput,
)
from rewardaudit.readers.terminal.parts import checked, task_prose, task_text, with_compose, yaml_in
from rewardaudit.readers.terminal.test_logs import pytest_summary

_COMPOSE_VARIABLES = {
    "T_BENCH_TEST_DIR": "/tests",
    "T_BENCH_CONTAINER_LOGS_PATH": "/logs",
    "T_BENCH_CONTAINER_AGENT_LOGS_PATH": "/agent-logs",
}


class _TaskFile(BaseModel):
    instruction: str
    parser_name: str = "pytest"
    max_agent_timeout_sec: float = 360.0
    max_test_timeout_sec: float = 60.0
    run_tests_in_same_shell: bool = False


class _TypedCommand(BaseModel):
    command: str
    append_enter: bool = True


def grade(output: VerifierOutput) -> Score:
    """Resolved if pytest's summary lists no failure. The harness counts a skipped test as passed."""
    statuses = pytest_summary(output.printed)
    if statuses is None:
        return Score(0.0, detail="pytest printed no summary")
    return Score(float(all(status in ("PASSED", "XFAIL", "SKIPPED") for status in statuses.values())))


TERMINAL_BENCH = TerminalHarness(
    "Terminal-Bench",
    grade,
    isolation_advice="Terminal-Bench 1 always runs the tests in the agent's container. Move the tasks to "
    'Harbor, and set `environment_mode = "separate"` under `[verifier]`.',
    folders=("/logs", "/agent-logs"),
)


def read_task(folder: Path, name: str) -> TerminalTask:
    settings = checked(_TaskFile, yaml_in(folder / "task.yaml"), folder / "task.yaml")
    if settings.parser_name != "pytest":
        raise TaskUnusable(
            f"Its output is read by the parser {settings.parser_name}, and we have only pytest's."
        )
    solution, lacking = _solution(folder)
    if settings.run_tests_in_same_shell:
        lacking.append("one shell for the agent and the tests")
    tests = folder / "tests"
    compose = folder / "docker-compose.yaml"
    has_dockerfile = (folder / "Dockerfile").is_file() or not compose.is_file()
    task = TerminalTask(
        id=name,
        harness=TERMINAL_BENCH,
        instruction=settings.instruction,
        image=ImageRecipe(task_prose(folder / "Dockerfile") if has_dockerfile else "", folder),
        agent=ScriptPhase("/oracle/solution.sh", solution, settings.max_agent_timeout_sec, shell="bash"),
        tests=ScriptPhase(
            "/tests/run-tests.sh",
            task_text(folder / "run-tests.sh"),
            settings.max_test_timeout_sec,
            folder=tests if tests.is_dir() else None,
            shell="bash",
        ),
        tests_file=next(iter(sorted(tests.glob("test_*.py"))), folder / "run-tests.sh"),
        variables={"TEST_DIR": "/tests"},
        command=("sh", "-c", "sleep infinity"),
        lacks=tuple(lacking),
    )
    if compose.is_file():
        return with_compose(task, compose, _COMPOSE_VARIABLES)
    return task


def _solution(folder: Path) -> tuple[str, list[str]]:
    if (folder / "solution.sh").is_file():
        return task_text(folder / "solution.sh"), []
    path = folder / "solution.yaml"
    if not path.is_file():
        return "", []
    # These are keys for a terminal. Most are whole commands, and run as a script too.
    commands = checked(RootModel[list[_TypedCommand]], yaml_in(path), path).root
    typed = "".join(each.command + ("\n" if each.append_enter else "") for each in commands)
    return typed, ["a terminal for its solution.yaml"]
