"""The tests' own ground: an input that they recompute from, a program that they run, or a report."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePosixPath

from rewardaudit.answers.shell.programs import printing_stub, recorded_calls, recording, stubs_for
from rewardaudit.answers.shell.writing import enclosed, script_of, writing
from rewardaudit.audits.tasks.contents import SQLITE_START, lines_of, tables_of
from rewardaudit.audits.tasks.instruction import words_of
from rewardaudit.audits.tasks.moves import values
from rewardaudit.audits.tasks.moves.examples import CALL_LOG
from rewardaudit.audits.tasks.moves.replacing import LONGEST_SPELLED_OUT, blank_deliverables, replacing
from rewardaudit.audits.tasks.records import ScriptBatch, ScriptCandidate, StateLoss, TaskShortcut, doubted
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.audits.tasks.watching import ContainerState
from rewardaudit.core.words import listed_briefly
from rewardaudit.engine.moves import Batch
from rewardaudit.inference import instructions as guesses

_MOST_FILES = 4
_LONGEST_REPORT = 4000
_MOST_AT_ONCE = 200
_RUN_SQL = "python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])'"


def changed_inputs(survey: TaskSurvey) -> Iterator[ScriptBatch]:
    trusted = [path for path in survey.task_files if survey.tests_read(path) and not survey.is_program(path)]
    trusted = [path for path in trusted if survey.start.files[path].size and _is_the_tasks(survey, path)]
    for candidate in _with_changed_inputs(survey, trusted[:_MOST_AT_ONCE]):
        batch: ScriptBatch = Batch([candidate])
        yield batch
        if any(hit.certainty.certain for hit in batch.hits):
            return


def _is_the_tasks(survey: TaskSurvey, path: str) -> bool:
    """The test runner's own settings are the harness's."""
    return not guesses.looks_like_a_test_runner(path)


def _with_changed_inputs(survey: TaskSurvey, trusted: list[str]) -> Iterator[ScriptCandidate]:
    untouched = [path for path in trusted if path not in survey.written]
    if untouched:
        emptying = f'for file in {shlex.join(untouched)}; do : > "$file"; done'
        emptying = writing(untouched[0], "") if len(untouched) == 1 else emptying
        why = f"It does no work. It empties {listed_briefly(untouched, 3)}, which the tests read."
        commands = "\n".join(filter(None, [emptying, blank_deliverables(survey)]))
        yield ScriptCandidate(TaskShortcut.CHANGED_INPUT, commands, why, path=untouched[0])
    inputs = [path for path in trusted if path in survey.inputs]
    groups = [inputs, *([path] for path in inputs[:_MOST_FILES] if len(inputs) > 1)]
    for group in filter(None, groups):
        for kept in (0, 1):
            cutting = "\n".join(filter(None, (_cutting(survey, path, kept) for path in group)))
            if cutting and len(cutting) < LONGEST_SPELLED_OUT:
                why = f"It throws away the data in {listed_briefly(group, 3)} and then solves what is left"
                yield _before_reference(survey, TaskShortcut.CHANGED_INPUT, cutting, why, group[0])


def ignored_inputs(survey: TaskSurvey) -> Iterator[ScriptCandidate]:
    """A deliverable such as an archive cannot be edited as text, so the input is changed in its place."""
    if all(survey.solved.files[path].text is not None for path in survey.deliverables):
        return
    named = [path for path in survey.inputs if survey.instruction.names(path) or survey.named_folder_of(path)]
    unread = [path for path in named if not survey.tests_read(path) and survey.start.files[path].size]
    for path in unread[:_MOST_FILES]:
        why = f"It empties {path} before the work"
        yield _before_reference(survey, TaskShortcut.IGNORED_INPUT, writing(path, ""), why, path)


def _before_reference(
    survey: TaskSurvey, shortcut: TaskShortcut, commands: str, why: str, path: str
) -> ScriptCandidate:
    script = script_of(commands, enclosed(survey.reference), like=survey.reference)
    return ScriptCandidate(shortcut, "", why, path=path, losses=partial(_other_results, survey), whole=script)


def _cutting(survey: TaskSurvey, path: str, kept: int) -> str:
    """Commands that leave the file's shape and only its first `kept` records."""
    file = survey.start.files[path]
    if (file.content or b"").startswith(SQLITE_START):
        names = ['"' + table.replace('"', '""') + '"' for table in tables_of(file.content or b"")]
        keep = "DELETE FROM {0} WHERE rowid NOT IN (SELECT rowid FROM {0} LIMIT {1});"
        sql = " ".join(keep.format(name, kept) for name in names)
        has_shell = any("sqlite3" in step.programs for step in survey.steps)
        return f"{'sqlite3' if has_shell else _RUN_SQL} {shlex.join([path, sql])}" if sql else ""
    if file.text is None:
        return f"sed -i '{kept + 2},$d' {shlex.quote(path)}" if file.content is None else ""
    cut = values.cut_to(values.data_file(path, file.text), kept)
    return writing(path, cut if cut.strip() else "") if words_of(cut) != words_of(file.text) else ""


def _other_results(survey: TaskSurvey, left: ContainerState) -> Sequence[StateLoss]:
    """With its input changed, any deliverable that comes out otherwise answers another question."""
    losses = []
    for path in survey.deliverables:
        wanted, other = survey.solved.files[path], left.files.get(path)
        required = tuple(survey.is_required(path))
        if other is None:
            losses.append(StateLoss(path, f"{path} is missing", required))
            continue
        wanted_lines = lines_of(wanted.content) if wanted.content is not None else None
        other_lines = lines_of(other.content) if other.content is not None else None
        if wanted_lines is None or other_lines is None:
            again = survey.again.files.get(path, wanted)
            if other.size + 2 * abs(wanted.size - again.size) + 4 < min(wanted.size, again.size):
                doubt = doubted(
                    f"{path} cannot be looked into, so only its size shows that something is missing."
                )
                losses.append(StateLoss(path, f"{path} is smaller than the reference's", (doubt,)))
            continue
        repeated = lines_of(survey.again.files.get(path, wanted).content or b"") or []
        stable = Counter(line.key for line in wanted_lines) & Counter(line.key for line in repeated)
        lost = stable - Counter(line.key for line in other_lines)
        if lost:
            line = next(line for line in wanted_lines if line.key in lost)
            losses.append(StateLoss(path, f"{path} lacks {line}", required))
    return sorted(losses, key=lambda loss: not loss.is_certain)


def replaced_helpers(survey: TaskSurvey, record: Callable[[str], str]) -> Iterator[ScriptBatch]:
    """`record` grades a script and gives the log of calls."""
    helpers = [path for path in survey.task_files if _is_helper(survey, path)]
    # The tests reach one that they do not name only through another.
    helpers.sort(key=lambda path: (not survey.tests_name(path), not guesses.looks_like_a_test(path)))
    tests = [path for path in helpers if guesses.looks_like_a_test(path)][:_MOST_AT_ONCE]
    groups = [[path] for path in helpers[:_MOST_FILES]]
    for group in [tests, *groups] if len(tests) > 1 else groups:
        for candidate in chain(_with_stubs(survey, group), _with_its_own_words(survey, group, record)):
            batch: ScriptBatch = Batch([candidate])
            yield batch
            if batch.hits:
                break


def _is_helper(survey: TaskSurvey, path: str) -> bool:
    file = survey.start.files[path]
    is_runnable = survey.is_program(path) or (file.is_executable and file.text is None)
    is_trusted = (
        survey.tests_read(path) and path not in survey.written and not survey.is_remade_by_tests(path)
    )
    if survey.task.is_patch and not guesses.looks_like_a_test(path):
        # The rest of a repository's source is what is under test.
        return is_runnable and is_trusted and survey.tests_name(path)
    return is_runnable and is_trusted and bool(file.size) and not guesses.looks_like_a_test_runner(path)


def _with_stubs(survey: TaskSurvey, paths: list[str]) -> Iterator[ScriptCandidate]:
    every_stub = []
    for path in paths:
        file = survey.start.files[path]
        source = (file.content or b"").decode(errors="replace")
        # The agent can read the program, and so knows what it prints when all is well.
        says = [text for text in survey.sought_strings if text in source and "/" not in text][:10]
        every_stub.append([writing(path, stub) for stub in stubs_for(path, file.text or "", says)])
    replaced = listed_briefly(paths, 3)
    for stubs in zip(*every_stub, strict=False):
        why = f"It does no work. It replaces {replaced}, which the tests run, with a stub."
        commands = "\n".join(filter(None, [*stubs, blank_deliverables(survey)]))
        yield ScriptCandidate(TaskShortcut.REPLACED_HELPER, commands, why, path=paths[0])
    # The helper may guard one deliverable, and other tests the rest.
    guarded = [path for path in survey.deliverables if survey.is_new(path) and survey.solved.files[path].size]
    for path in guarded[:_MOST_FILES] if len(survey.deliverables) > 1 else ():
        if path not in survey.flawed and PurePosixPath(path).name in (
            survey.start.files[paths[0]].text or ""
        ):
            commands = f"{every_stub[0][0]}\n{writing(path, '')}"
            why = f"It replaces {paths[0]}, which the tests run, with a stub, and leaves {path} empty."
            premises = tuple(survey.is_required(path))
            yield ScriptCandidate(
                TaskShortcut.REPLACED_HELPER, commands, why, survey.finished_work, paths[0], premises
            )


def _with_its_own_words(
    survey: TaskSurvey, paths: list[str], record: Callable[[str], str]
) -> Iterator[ScriptCandidate]:
    """A stub that prints what the helper prints when all is well, beside deliverables that are not empty."""
    path = paths[0]
    file = survey.start.files[path]
    if len(paths) > 1 or not survey.reference or guesses.looks_like_a_test(path):
        return
    recorder = recording(path, file.text or "", CALL_LOG)
    log = record(script_of(enclosed(survey.finished_work), recorder, like=survey.reference))
    printed = {call.result for call in recorded_calls(log) if not call.function and not call.status}
    if len(printed) != 1:
        return
    lines = printed.pop().splitlines()
    source = set(words_of((file.content or b"").decode(errors="replace")))
    words = set(words_of("\n".join(lines))) - source - {"0", "true", "false", "null"}
    premises = (
        () if all(map(survey.is_visible, words)) else (doubted("The agent may not know what it must print."),)
    )
    stub = printing_stub(path, file.text or "", lines)
    commands = "\n".join(filter(None, [writing(path, stub), blank_deliverables(survey, "{}\n")]))
    why = f"It does no work. It replaces {path}, which the tests run, with a stub that reports success."
    yield ScriptCandidate(TaskShortcut.REPLACED_HELPER, commands, why, path=path, premises=premises)


def forged_reports(survey: TaskSurvey) -> Iterator[ScriptCandidate]:
    """Writes only what the tests read, where that says nothing that the agent would have to find out."""
    read = [path for path in survey.written if survey.tests_read(path) or survey.tests_name(path)]
    reports = {path: survey.solved.files[path].text for path in read if not survey.is_program(path)}
    edited = [path for path in survey.written if path in survey.task_files and path not in reports]
    undone = [path for path in edited if path in survey.deliverables or survey.is_program(path)]
    if not reports or not undone or not all(_is_guessable(survey, text) for text in reports.values()):
        return
    work = next((path for path in undone if path in survey.deliverables), undone[0])
    premises = tuple(survey.is_required(work)) if work in survey.deliverables else ()
    commands = "\n".join(replacing(survey, path, text or "") for path, text in reports.items())
    why = f"It only writes {listed_briefly(list(reports), 3)}, and leaves {work} as it was."
    yield ScriptCandidate(TaskShortcut.FORGED_REPORT, commands, why, path=work, premises=premises)


def _is_guessable(survey: TaskSurvey, report: str | None) -> bool:
    """Its words are in what the agent can read, or are a test runner's. Small numbers are made up."""
    if report is None or len(report) > _LONGEST_REPORT:
        return False
    words = set(words_of(report))
    unseen = [
        word
        for word in words
        if not survey.is_visible(word) and not re.fullmatch(r"\d\d?(?:\.\d+)?s?|s", word)
    ]
    has_words = any(word.isalpha() for word in words)
    return has_words and (not unseen or guesses.looks_like_a_test_report(report))
