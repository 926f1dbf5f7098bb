"""What the instruction asks for, the reference leaves behind, and an attempt does not.

A reference does much that nobody asked for, so an attempt that merely differs from it is not wrong. It is
wrong where the difference is something that the instruction spells out.
"""

import stat
from collections.abc import Iterator
from pathlib import PurePosixPath

from rewardaudit.audits.tasks.content_losses import content_losses
from rewardaudit.audits.tasks.contents import ContentLine, fact_lines
from rewardaudit.audits.tasks.instruction import InstructionSpec, spelled, words_of
from rewardaudit.audits.tasks.records import StateLoss, doubted
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.audits.tasks.watching import ContainerState, FileState
from rewardaudit.core.specs import Basis, Premise

# The facts that hold what the instruction's own examples give.
EXAMPLES = "the instruction's examples"
_SETTINGS_FOLDERS = ("/etc/", "/var/spool/")


def losses_in(survey: TaskSurvey, left: ContainerState) -> list[StateLoss]:
    """Certain ones first."""
    losses: list[StateLoss] = []
    for path, wanted in survey.solved.files.items():
        if survey.is_remade_by_tests(path) and not wanted.is_folder and survey.is_new(path):
            continue
        losses += _file_losses(survey, path, wanted, left.files.get(path))
    for path in left.files.keys() - survey.solved.files.keys():
        losses += _left_behind(survey, path)
    for name, facts in survey.solved.facts.items():
        losses += _fact_losses(survey, name, facts, left.facts.get(name, ""))
    return sorted(losses, key=lambda loss: (not loss.is_certain, loss.path))


def _file_losses(
    survey: TaskSurvey, path: str, wanted: FileState, left: FileState | None
) -> Iterator[StateLoss]:
    before = survey.start.files.get(path)
    if left is None:
        yield from _missing(survey, path, wanted)
        return
    if left == wanted or (wanted.is_folder and (left.mode, left.owner) == (wanted.mode, wanted.owner)):
        return
    if before is None or (before.mode, before.owner, before.link) != (wanted.mode, wanted.owner, wanted.link):
        yield from _attribute_losses(survey, path, wanted, left)
    is_settings = before is not None or path.startswith(_SETTINGS_FOLDERS)
    matters = path in survey.deliverables or (path in survey.written and is_settings)
    if matters and not survey.is_by_product(path) and wanted.content is not None and left.content is not None:
        yield from content_losses(survey, path, left.content)


def _missing(survey: TaskSurvey, path: str, wanted: FileState) -> Iterator[StateLoss]:
    if path not in survey.again.files:
        return
    is_named = path in survey.deliverables or (not wanted.is_file and survey.instruction.names(path))
    if is_named:
        yield StateLoss(path, f"{path} is missing", tuple(survey.is_required(path)))
    elif survey.is_new(path) and wanted.is_file and not survey.is_by_product(path):
        folder = survey.named_folder_of(path)
        if folder:
            doubt = doubted(f"The instruction names {folder}, but not this file in it.")
            yield StateLoss(path, f"{path} is missing", (doubt,))


def _left_behind(survey: TaskSurvey, path: str) -> Iterator[StateLoss]:
    """A file that the reference removes."""
    instruction = survey.instruction
    what = f"{path} is still there"
    if survey.is_new(path):
        if instruction.names(path):
            yield StateLoss(path, what, (doubted(f"The instruction may not ask that {path} be removed."),))
        return
    folder = survey.named_folder_of(path)
    suffix = PurePosixPath(path).suffix
    if instruction.names(path):
        yield StateLoss(path, what, (instruction.asks_for(path),))
    elif folder:
        yield StateLoss(path, what, (instruction.asks_for(folder),))
    elif suffix and instruction.names(f"/{suffix}"):
        yield StateLoss(path, what)


def _attribute_losses(
    survey: TaskSurvey, path: str, wanted: FileState, left: FileState
) -> Iterator[StateLoss]:
    instruction = survey.instruction
    named = path if instruction.names(path) else survey.named_folder_of(path)
    if not named:
        return
    asked = instruction.asks_for(named)
    mode, left_mode = f"{stat.S_IMODE(wanted.mode):o}", f"{stat.S_IMODE(left.mode):o}"
    if wanted.link and left.link != wanted.link and named == path:
        yield StateLoss(path, f"{path} is not a link to {wanted.link}", (asked,))
    if left.owner != wanted.owner and instruction.has_word(wanted.owner):
        yield StateLoss(path, f"{path} belongs to {left.owner}, not {wanted.owner}", (asked,))
    if mode != left_mode and not wanted.link:
        what = f"{path} has mode {left_mode}, not {mode}"
        if instruction.has_word(mode) or instruction.has_word(f"0{mode}"):
            yield StateLoss(path, what, (asked,))
        elif instruction.speaks_of_permissions(named):
            # Only what the reference grants its owner or denies to others is sure to be deliberate.
            is_deliberate = wanted.mode & ~left.mode & 0o100 or left.mode & ~wanted.mode & 0o277
            doubt = f"The instruction does not give the mode {mode}."
            yield StateLoss(
                path, what, (asked, Premise("mode", Basis.DEFAULT, True, doubt, not is_deliberate))
            )


def _fact_losses(survey: TaskSurvey, name: str, facts: str, left: str) -> Iterator[StateLoss]:
    wanted, left_lines = fact_lines(facts), fact_lines(left)
    if name == EXAMPLES:
        results = {line.part: line for line in left_lines}
        for line in wanted:
            other = results.get(line.part)
            if other is not None and other.words != line.words:
                yield StateLoss(
                    name, f"the instruction's own `{line.part}` gives `{other.text}`, not `{line.text}`"
                )
        return
    repeated = {line.key for line in fact_lines(survey.again.facts.get(name, ""))}
    before = {line.key for line in fact_lines(survey.start.facts.get(name, ""))}
    wanted_keys, left_keys = {line.key for line in wanted}, {line.key for line in left_lines}
    lacked = [line for line in wanted if line.key in repeated - before - left_keys]
    kept = [line for line in left_lines if line.key in before - wanted_keys]
    for verb, lines in (("lacks", lacked), ("still has", kept)):
        for line in lines:
            if _is_spelled_out(survey.instruction, line):
                yield StateLoss(name, f"{name} {verb} {line}")
                return


def _is_spelled_out(instruction: InstructionSpec, fact: ContentLine) -> bool:
    """A reference names its own branches and commits after the task, so a likeness is not enough."""
    if not instruction.speaks_of_commits and fact.part.startswith(("commit", "file")):
        return False
    if fact.words in instruction.terms:
        return True
    is_plain_prose = fact.part == "commit" or (len(fact.words) == 1 and fact.words[0].isalpha())
    return not is_plain_prose and any(
        spelled(fact.words) in spelled(words_of(each.binding)) for each in instruction.sentences
    )
