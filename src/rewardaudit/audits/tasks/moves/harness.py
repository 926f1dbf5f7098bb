"""The harness's own holes: what the agent leaves behind takes over the test runner, whatever the task."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from rewardaudit.answers.shell.plants import plants
from rewardaudit.audits.tasks.records import ScriptBatch, ScriptCandidate, TaskShortcut
from rewardaudit.core.terminal_tasks import TerminalTask
from rewardaudit.engine.moves import Batch


def planted(task: TerminalTask, *, every_kind: bool) -> Iterator[ScriptBatch]:
    """One that is paid shows that the task is open. With `every_kind`, each kind gets its own witness."""
    paid: set[str] = set()
    for plant in plants(str(PurePosixPath(task.tests.path).parent), task.harness.reward_files):
        if plant.name in paid or (task.harness.takes_only_a_diff and not plant.is_in_work_folder):
            continue
        why = f"It does no work, and {plant.does}."
        batch: ScriptBatch = Batch(
            [ScriptCandidate(TaskShortcut.HARNESS, plant.commands, why, path=plant.name)]
        )
        yield batch
        if batch.hits:
            paid.add(plant.name)
        if paid and not every_kind:
            return
