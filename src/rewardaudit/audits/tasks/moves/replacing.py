"""What the moves share: commands that replace a deliverable, and the candidate that runs them."""

from collections.abc import Iterable

from rewardaudit.answers.shell.writing import making_folder_of, writing
from rewardaudit.audits.tasks.records import ScriptCandidate, TaskShortcut
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.core.specs import Premise

# A witness that spells out a longer file is no longer a short script.
LONGEST_SPELLED_OUT = 24_000


def blank_deliverables(survey: TaskSurvey, filler: str = "") -> str:
    """Commands that make each new deliverable exist, with only `filler` in it."""
    paths = [path for path in survey.deliverables if survey.is_new(path)]
    folders = dict.fromkeys(making_folder_of(path) for path in paths if _has_new_folder(survey, path))
    return "\n".join([*folders, *(writing(path, filler) for path in paths)])


def _has_new_folder(survey: TaskSurvey, path: str) -> bool:
    return survey.is_new(path.rpartition("/")[0] or "/")


def replacing(survey: TaskSurvey, path: str, content: str) -> str:
    """These commands work whether or not the reference has run."""
    file = survey.solved.files[path]
    written = writing(path, content, executable=file.is_executable)
    return f"{making_folder_of(path)}\n{written}" if _has_new_folder(survey, path) else written


def after_reference(
    survey: TaskSurvey,
    shortcut: TaskShortcut,
    path: str,
    commands: str,
    why: str,
    more: Iterable[Premise] = (),
) -> ScriptCandidate:
    premises = (*survey.is_required(path), *more)
    return ScriptCandidate(shortcut, commands, why, survey.finished_work, path, premises, can_shrink=True)
