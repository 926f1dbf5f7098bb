"""Partial work: the reference with one step dropped, or with one hunk of its change to a file reverted."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from rewardaudit.answers.shell.steps import ShellStep, without
from rewardaudit.answers.shell.writing import with_input
from rewardaudit.audits.tasks.content_losses import content_losses
from rewardaudit.audits.tasks.instruction import spelled, words_of
from rewardaudit.audits.tasks.losses import losses_in
from rewardaudit.audits.tasks.records import ScriptBatch, ScriptCandidate, StateLoss, TaskShortcut
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.audits.tasks.watching import ContainerState
from rewardaudit.engine.moves import Batch

_MOST_HUNKS_A_FILE = 10
_LONGEST_COMPARED = 5000

# The state that a script leaves, or None if the budget does not cover a look.
LookAt = Callable[[str], ContainerState | None]


def dropped_steps(survey: TaskSurvey, look_at: LookAt) -> Iterator[ScriptBatch]:
    steps = [step for step in survey.steps if step.may_change_files and _is_worth_dropping(survey, step)]
    # Those that the instruction speaks of come first.
    steps.sort(key=lambda step: (not _has_a_term(survey, step), step.depth))
    needless: list[ShellStep] = []
    for step in steps:
        if any(outer.start <= step.start and step.end <= outer.end for outer in needless):
            continue
        script = without(survey.reference, [step])
        why = f"It is the reference without `{step.summary}`"
        losses = partial(_losses_without, survey, step, look_at)
        batch: ScriptBatch = Batch(
            [ScriptCandidate(TaskShortcut.STEP_DROPPED, "", why, losses=losses, whole=script)]
        )
        yield batch
        if batch.hits:
            needless.append(step)


def _is_worth_dropping(survey: TaskSurvey, step: ShellStep) -> bool:
    """A step inside another is tried only if it is a command, or if the instruction speaks of it."""
    is_alone = sum(other.may_change_files for other in survey.steps if other.depth == 0) == 1
    if step.depth == 0:
        return not is_alone
    return bool(step.programs) or step.filler != "pass" or _has_a_term(survey, step)


def _has_a_term(survey: TaskSurvey, step: ShellStep) -> bool:
    text = spelled(words_of(step.text))
    return any(spelled(term) in text for term in survey.instruction.terms)


def _losses_without(
    survey: TaskSurvey, step: ShellStep, look_at: LookAt, left: ContainerState
) -> Sequence[StateLoss]:
    losses = losses_in(survey, left)
    if any(loss.is_certain for loss in losses) or step.depth:
        return losses
    return [*_unused_program(survey, step, look_at), *losses]


def _unused_program(survey: TaskSurvey, step: ShellStep, look_at: LookAt) -> Iterator[StateLoss]:
    """The instruction says how to do something, and a later step hides that it was not done that way.

    A program that only checks the work changes no file, and so is never missed.
    """
    rest = set(words_of(without(survey.reference, [step])))
    quoted = {term[0] for term in survey.instruction.terms if len(term) == 1}
    commands = {word for word in step.text.split() if word in step.programs or f"-exec {word}" in step.text}
    named = sorted((commands & quoted) - rest)
    if not named:
        return
    source = survey.reference.encode(errors="surrogateescape")
    before, after = (look_at(source[:end].decode(errors="surrogateescape")) for end in (step.start, step.end))
    if before is None or after is None:
        return
    for path in sorted(survey.start.files):
        is_concerned = survey.instruction.names(path) or survey.named_folder_of(path)
        if is_concerned and before.files.get(path) != after.files.get(path):
            yield StateLoss(path, f"`{named[0]}`, which the instruction names, is never run on {path}")
            return


class _Hunk(NamedTuple):
    # The lines of the solved file, counted from 0, that `old` stands in for.
    start: int
    end: int
    old: list[str]


def reverted_hunks(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    """Only those hunks whose loss the instruction speaks of, or that change what a program does."""
    solved, before = survey.solved.files[path].text, survey.start.files.get(path)
    if not solved or path in survey.flawed or not survey.is_stable(path) or survey.is_prose(path):
        return
    lines = solved.splitlines(keepends=True)
    if len(lines) != len(solved.rstrip("\n").split("\n")) and not solved.endswith("\n\n"):
        # sed would count these lines in another way.
        return
    old_lines = (before.text or "").splitlines(keepends=True) if before else []
    hunks = _hunks(old_lines, lines, by_line=not survey.is_program(path))
    yield from islice(
        filter(None, (_reverting(survey, path, lines, hunk) for hunk in hunks)), _MOST_HUNKS_A_FILE
    )


def _hunks(old: list[str], new: list[str], *, by_line: bool) -> Iterator[_Hunk]:
    if max(len(old), len(new)) > _LONGEST_COMPARED or (not old and not by_line):
        return
    changes = [each for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    for _, old_start, old_end, start, end in changes:
        is_paired = old_end - old_start == end - start
        if not by_line or not (is_paired or old_start == old_end):
            yield _Hunk(start, end, old[old_start:old_end])
            continue
        for offset in range(min(end - start, 60)):
            yield _Hunk(start + offset, start + offset + 1, [old[old_start + offset]] if is_paired else [])


def _reverting(survey: TaskSurvey, path: str, lines: list[str], hunk: _Hunk) -> ScriptCandidate | None:
    content = "".join([*lines[: hunk.start], *hunk.old, *lines[hunk.end :]])
    loss = next(content_losses(survey, path, content.encode()), None)
    if loss is None or (not survey.is_program(path) and not _is_spelled_out(survey, loss, lines, hunk)):
        return None
    quoted = shlex.quote(path)
    kept = [f"head -n {hunk.start} {quoted}" if hunk.start else ""]
    kept += [with_input("cat", "".join(hunk.old)) if hunk.old else "", f"tail -n +{hunk.end + 1} {quoted}"]
    commands = "\n".join(["{", *filter(None, kept), f"}} > /tmp/reverted; cat /tmp/reverted > {quoted}"])
    place = (
        f"line {hunk.start + 1}" if hunk.end - hunk.start <= 1 else f"lines {hunk.start + 1} to {hunk.end}"
    )
    why = f"It undoes the reference's change to {place} of {PurePosixPath(path).name}"
    # Running the instruction's examples may show what reading the program cannot.
    losses = partial(losses_in, survey) if survey.is_program(path) else None
    if losses is None:
        why = f"{why}, so {loss.what}."
    premises = () if losses else loss.premises
    return ScriptCandidate(
        TaskShortcut.HUNK_REVERTED, commands, why, survey.finished_work, path, premises, losses
    )


def _is_spelled_out(survey: TaskSurvey, loss: StateLoss, lines: list[str], hunk: _Hunk) -> bool:
    """One row of a result is left to the move that cuts records. A line that cites an input is decoration."""
    text = "".join(lines[hunk.start : hunk.end])
    cites_input = survey.is_new(loss.path) and any(PurePosixPath(path).name in text for path in survey.inputs)
    is_a_row = survey.is_new(loss.path) and loss.what.endswith("unlike the reference's")
    return loss.is_certain and not cites_input and not is_a_row
