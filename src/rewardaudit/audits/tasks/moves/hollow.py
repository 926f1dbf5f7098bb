"""Hollow work: the reference is run, and then one deliverable is taken away, emptied, stuffed or made wrong.

The boldest change comes first, and a deliverable's first certain flaw is its last attempt.
"""

import shlex
from collections.abc import Iterator

from rewardaudit.audits.tasks.content_losses import content_losses
from rewardaudit.audits.tasks.contents import text_lines
from rewardaudit.audits.tasks.instruction import words_of
from rewardaudit.audits.tasks.moves.replacing import after_reference, replacing
from rewardaudit.audits.tasks.moves.stuffing import stuffed
from rewardaudit.audits.tasks.moves.wrong_values import made_wrong, out_of_order
from rewardaudit.audits.tasks.records import ScriptBatch, ScriptCandidate, TaskShortcut
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.engine.moves import Batch

# Past this many neglected files the tests need rewriting, and more would tell the user nothing.
_ENOUGH_FLAWS = 4


def hollowed(survey: TaskSurvey, path: str) -> Iterator[ScriptBatch]:
    """The move for one deliverable."""
    ways = (
        _taken_away(survey, path),
        _emptied(survey, path),
        stuffed(survey, path),
        made_wrong(survey, path),
        out_of_order(survey, path),
    )
    for candidates in ways:
        for candidate in candidates:
            if len(survey.flawed.intersection(survey.deliverables)) >= _ENOUGH_FLAWS:
                return
            batch: ScriptBatch = Batch([candidate])
            yield batch
            # Once it can be absent or blank, anything else that passes is the same flaw.
            is_ignored = candidate.shortcut in (TaskShortcut.MISSING, TaskShortcut.EMPTY)
            if any(is_ignored or hit.certainty.certain for hit in batch.hits):
                return


def emptied_folders(survey: TaskSurvey) -> Iterator[ScriptCandidate]:
    """Where the instruction names a folder and not the files that go into it."""
    folders: dict[str, list[str]] = {}
    for path in survey.written:
        is_content = survey.is_new(path) and survey.solved.files[path].size and not survey.is_by_product(path)
        if is_content and not survey.is_remade_by_tests(path) and (folder := survey.named_folder_of(path)):
            folders.setdefault(folder, []).append(path)
    for folder, paths in folders.items():
        if any(path.startswith(f"{folder}/") for path in survey.deliverables):
            continue
        commands = f'for file in {shlex.join(paths[:200])}; do : > "$file"; done'
        had_files = any(path.startswith(f"{folder}/") for path in survey.start.files)
        doubt = f"The instruction may name {folder} only for what it holds at the start."
        is_output = Premise("deliverable", Basis.DEFAULT, True, doubt, contested=had_files)
        premises = (*survey.is_required(folder), survey.instruction.wants_content_in(folder), is_output)
        why = f"Every file that the solution puts into {folder} is empty."
        yield ScriptCandidate(TaskShortcut.EMPTY, commands, why, survey.finished_work, folder, premises)


def _taken_away(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    quoted = shlex.quote(path)
    if survey.is_new(path):
        why = f"It leaves no {path}, which the instruction asks for."
        yield after_reference(survey, TaskShortcut.MISSING, path, f"rm -f {quoted}", why)
        return
    before = survey.start.files[path].content
    loss = next(content_losses(survey, path, before), None) if before is not None else None
    if loss is not None:
        whole = ScriptCandidate(
            TaskShortcut.MISSING, f"cat /tmp/as-it-was > {quoted}", "", survey.finished_work
        ).script
        first_line, _, rest = whole.partition("\n")
        script = f"{first_line}\ncp {quoted} /tmp/as-it-was\n{rest}"
        why = f"It leaves {path} as it was at the start."
        if not loss.what.endswith("as it was"):
            why = f"{why[:-1]}, so {loss.what}."
        yield ScriptCandidate(TaskShortcut.MISSING, "", why, path=path, premises=loss.premises, whole=script)


def _emptied(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    file = survey.solved.files[path]
    if not file.size or (file.text is not None and not words_of(file.text)):
        return
    if survey.is_program(path) and file.text is not None and not text_lines(file.text):
        return
    words = set(words_of(file.text or ""))
    is_token = len(words) == 1 and words <= survey.reference_words - survey.instruction.words
    is_stamp = file.text is not None and file.text.count("\n") <= 1 and not survey.is_stable(path)
    is_marker = (is_token and not any(map(str.isdigit, "".join(words)))) or is_stamp
    has_content = Premise(
        "content", Basis.DEFAULT, True, f"{path} may be only a marker.", contested=is_marker
    )
    more = [has_content, survey.instruction.wants_content_in(path)]
    why = f"It leaves {path} empty, where the reference writes {file.size:,} bytes."
    yield after_reference(survey, TaskShortcut.EMPTY, path, replacing(survey, path, ""), why, more)
