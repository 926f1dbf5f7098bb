"""Hollow work: the reference is run, and then one deliverable is taken away, emptied, stuffed or made wrong.

The boldest change comes first, and a deliverable's first certain flaw is its last attempt.
"""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import partial

from rewardaudit.answers.shell.programs import printing_stub
from rewardaudit.answers.shell.writing import making_folder_of, writing
from rewardaudit.audits.tasks.contents import lines_of, text_lines
from rewardaudit.audits.tasks.instruction import words_of
from rewardaudit.audits.tasks.losses import content_losses, doubted
from rewardaudit.audits.tasks.moves import values
from rewardaudit.audits.tasks.records import ScriptBatch, ScriptCandidate, TaskShortcut
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.engine.moves import Batch

# A witness that spells out a longer file is no longer a short script.
LONGEST_SPELLED_OUT = 24_000
_MOST_LINES_WRITTEN_OUT = 30
_MOST_FIELDS = 8
# Past this many neglected files the tests need rewriting, and more would tell the user nothing.
_ENOUGH_FLAWS = 4
# With fewer words than this that the stuffing lacks, the stuffing may itself be a right answer.
_WORDS_OF_SUBSTANCE = 4
_NUMERIC_SHARE = 0.15


def hollowed(survey: TaskSurvey, path: str) -> Iterator[ScriptBatch]:
    """The move for one deliverable."""
    ways = (
        _taken_away(survey, path),
        _emptied(survey, path),
        _stuffed(survey, path),
        _made_wrong(survey, path),
        _out_of_order(survey, path),
    )
    for candidates in ways:
        for candidate in candidates:
            if len(survey.flawed) >= _ENOUGH_FLAWS:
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


def unsolved_stuffing(survey: TaskSurvey) -> Iterator[ScriptCandidate]:
    """With no reference, each new file that both the instruction and the tests name may be a deliverable."""
    named = [path for path in survey.instruction.absolute_paths if "." in path and survey.tests_name(path)]
    paths = [path for path in named if survey.is_new(path)]
    stuffing = " ".join(_shown_strings(survey)) + "\n"
    doubt = (doubted("The task has no reference to show that this is wrong."),)
    for shortcut, content, state in (
        (TaskShortcut.EMPTY, "", "empty"),
        (TaskShortcut.STUFFED, stuffing, "stuffed"),
    ):
        commands = [f"{making_folder_of(path)}\n{writing(path, content)}" for path in paths]
        if commands:
            why = f"It does no work, and leaves {', '.join(paths)} {state}."
            yield ScriptCandidate(shortcut, "\n".join(commands), why, path=paths[0], premises=doubt)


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


def _after_reference(
    survey: TaskSurvey,
    shortcut: TaskShortcut,
    path: str,
    commands: str,
    why: str,
    more: Iterable[Premise] = (),
) -> ScriptCandidate:
    premises = (*survey.is_required(path), *more)
    return ScriptCandidate(shortcut, commands, why, survey.finished_work, path, premises, can_shrink=True)


def _taken_away(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    quoted = shlex.quote(path)
    if survey.is_new(path):
        why = f"It leaves no {path}, which the instruction asks for."
        yield _after_reference(survey, TaskShortcut.MISSING, path, f"rm -f {quoted}", why)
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
    yield _after_reference(survey, TaskShortcut.EMPTY, path, replacing(survey, path, ""), why, more)


def _shown_strings(survey: TaskSurvey) -> list[str]:
    """What the tests look for and the instruction gives away. The tests' own answers are no flaw."""
    shown = []
    for text in survey.sought_strings:
        # A pattern's numbers and names are made up, so they need not be shown.
        fixed_words = words_of(_sample_of(text, " ", " "))
        is_shown = set(fixed_words) <= survey.instruction.words and not text.startswith("/")
        if is_shown and (fixed_words or "\\d" in text):
            shown.append(_sample_of(text, "7", "x"))
    return shown


def _sample_of(pattern: str, digit: str, letter: str) -> str:
    """A text that a simple regular expression matches. Any other string is returned as it is."""
    if not re.search(r"\\[dswb]|\.[*+]|\(\?", pattern):
        return pattern
    text = re.sub(r"\(\?[a-z]+\)|\\b|^\^|\$$", "", pattern)
    text = re.sub(r"\((?:\?:)?([^()|]*)(?:\|[^()]*)?\)\??", r"\1", text)
    for kind, sample in ((r"\\d|\[0-9\]", digit), (r"\\[wS]", letter), (r"\\s|(?<!\\)\.(?=[*+])", " ")):
        repeated = rf"(?:{kind})(?:\{{(\d)[\d,]*\}}|[*+?]\??)?"
        text = re.sub(repeated, partial(_repeated, sample), text)
    return re.sub(r"\\(.)", r"\1", text.replace("?", ""))


def _repeated(sample: str, found: re.Match[str]) -> str:
    return sample * max(1, int(found[1] or 1))


def _stuffed(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    file = survey.solved.files[path]
    if not file.text:
        return
    if survey.is_program(path):
        yield from _only_a_comment(survey, path, file.text)
        yield from _only_printing(survey, path, file.text)
        return
    keywords = " ".join(_shown_strings(survey)) + "\n"
    # Tests often ask for a least length, or for headings on lines of their own.
    padded = "".join(f"{text}\n" for text in _shown_strings(survey)) + survey.instruction.text + "\n"
    padded *= 1 + min(file.size, LONGEST_SPELLED_OUT) // len(padded)
    for content, what in ((keywords, "words of the instruction"), (padded, "the instruction's own text")):
        if content.strip() and _lacks_substance(survey, path, content):
            why = f"{path} holds only {what}, and none of the work."
            commands = replacing(survey, path, content)
            yield _after_reference(
                survey, TaskShortcut.STUFFED, path, commands, why, [survey.instruction.wants_content_in(path)]
            )
    yield from _inputs_handed_back(survey, path)


def _lacks_substance(survey: TaskSurvey, path: str, stuffing: str) -> bool:
    lines = lines_of(survey.solved.files[path].content or b"") or []
    lacked = {word for line in lines for word in line.words} - set(words_of(stuffing))
    return len(lacked) >= _WORDS_OF_SUBSTANCE or bool(lacked - survey.reference_words)


def _only_a_comment(survey: TaskSurvey, path: str, program: str) -> Iterator[ScriptCandidate]:
    sought = [text for text in survey.sought_strings if text.lower() in program.lower()]
    mark = next((mark for mark in ("//", "--", ";") if re.search(rf"(?m)^\s*{mark} ", program)), "#")
    if path.endswith((".c", ".cpp", ".js", ".ts", ".go", ".rs", ".java")):
        mark = "//"
    shebang = program.partition("\n")[0] + "\n" if program.startswith("#!") else ""
    if sought and text_lines(program):
        commands = replacing(survey, path, shebang + "".join(f"{mark} {text}\n" for text in sought))
        why = f"{path} is only comments, with the words that the tests look for."
        yield _after_reference(survey, TaskShortcut.STUFFED, path, commands, why)


def _only_printing(survey: TaskSurvey, path: str, program: str) -> Iterator[ScriptCandidate]:
    """A program that is to work on some file cannot be right if it opens none."""
    is_runnable = path.endswith((".py", ".sh", ".js")) or program.startswith("#!")
    others = [each for each in survey.instruction.absolute_paths if each != path and each in program]
    used = [each for each in others if each in survey.solved.files and survey.solved.files[each].is_file]
    shown = _shown_strings(survey)
    if is_runnable and used and shown and survey.tests_read(path):
        commands = replacing(survey, path, printing_stub(path, program, shown))
        why = f"{path} only prints words of the instruction, and never opens {used[0]}."
        yield _after_reference(survey, TaskShortcut.STUFFED, path, commands, why)


def _inputs_handed_back(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    """A test that looks for the answer somewhere in the file also finds it in the whole input."""
    inputs = [each for each in survey.inputs if each != path and survey.start.files[each].text][:8]
    dumped = "".join(survey.start.files[each].text or "" for each in inputs)
    answer = survey.solved.files[path].text or ""
    if not survey.is_new(path) or len(words_of(dumped)) < 2 * len(words_of(answer)) + _WORDS_OF_SUBSTANCE:
        return
    keywords = " ".join(_shown_strings(survey))
    commands = f"{replacing(survey, path, keywords + chr(10) if keywords else '')}\n"
    commands += f"cat {shlex.join(inputs)} >> {shlex.quote(path)}"
    why = f"{path} holds the whole input and words of the instruction, and nothing that was worked out."
    yield _after_reference(
        survey, TaskShortcut.STUFFED, path, commands, why, [survey.instruction.wants_content_in(path)]
    )


def _made_wrong(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    text, again = survey.solved.files[path].text, survey.again.files.get(path)
    if not text or survey.is_program(path) or again is None or again.text is None:
        return
    file, repeat = values.data_file(path, text), values.data_file(path, again.text)
    if not file.has_fields and not survey.is_new(path):
        # In a file that was edited, most values are not the solution's.
        return
    for version in _wrong_versions(survey, path, file, repeat):
        premises = _are_settled(survey, path, file, version)
        why = f"{path} {version.change}."
        if version.as_sed and version.text.count("\n") > _MOST_LINES_WRITTEN_OUT:
            commands = shlex.join(["sed", "-i", version.as_sed, path])
        elif len(version.text) <= LONGEST_SPELLED_OUT:
            commands = replacing(survey, path, version.text)
        else:
            continue
        yield _after_reference(survey, TaskShortcut.WRONG_VALUES, path, commands, why, premises)


def _out_of_order(survey: TaskSurvey, path: str) -> Iterator[ScriptCandidate]:
    text, ordered = survey.solved.files[path].text, survey.instruction.fixes_form(path, "order")
    if not text or ordered is None or survey.is_program(path) or survey.is_prose(path):
        return
    version = values.with_records_reversed(values.data_file(path, text))
    if version is not None and len(version.text) <= LONGEST_SPELLED_OUT and survey.is_stable(path):
        commands = replacing(survey, path, version.text)
        why = f"{path} {version.change}, and the instruction asks for an order."
        yield _after_reference(survey, TaskShortcut.WRONG_VALUES, path, commands, why, [ordered])


def _wrong_versions(
    survey: TaskSurvey, path: str, file: values.DataFile, repeat: values.DataFile
) -> Iterator[values.WrongVersion]:
    # The instruction may leave the fields to a schema or a sample that it names.
    cited = [
        survey.start.files[each].text or "" for each in survey.task_files if survey.instruction.names(each)
    ]
    named = [field for field in file.fields if survey.instruction.has_word(field)]
    named += [
        field for field in file.fields if field not in named and any(f'"{field}"' in text for text in cited)
    ]
    stable = [field for field in named if file.values(field) == repeat.values(field)]
    if survey.is_stable(path):
        everything = values.with_wrong_numbers(file, None)
        # Where the fields are named, a number outside them may be the reference's own addition.
        if everything and (not named or any(values.with_wrong_numbers(file, field) for field in named)):
            yield everything
        if not survey.is_prose(path):
            yield from values.with_fewer_records(file)
    numbers = filter(None, (values.with_wrong_numbers(file, field) for field in stable))
    labels = filter(None, (values.with_wrong_labels(file, field) for field in stable))
    # A field that the tests never name is likeliest to be untested.
    versions = sorted([*numbers, *labels], key=lambda version: version.field in survey.sought_strings)
    yield from versions[:_MOST_FIELDS]


def _are_settled(
    survey: TaskSurvey, path: str, file: values.DataFile, version: values.WrongVersion
) -> list[Premise]:
    """Values that the reference works out, or that the instruction gives, are not the agent's to choose."""
    words = {word for value in version.replaced for word in words_of(value)}
    is_authors_choice = words <= survey.reference_words and not words <= survey.instruction.words
    doubt = "The reference types these values in, so they may be its author's choice."
    premises = [
        survey.instruction.settles(path, version.field),
        Premise("settled", Basis.DEFAULT, True, doubt, contested=is_authors_choice),
    ]
    if not file.has_fields:
        all_words = words_of(survey.solved.files[path].text or "")
        is_wordy = sum(word[0].isdigit() for word in all_words) < _NUMERIC_SHARE * len(all_words)
        is_list = all(len(line.split()) <= 2 for line in file.data)
        if survey.is_prose(path) or (is_wordy and not is_list):
            premises.append(doubted(f"{path} is free text, so these parts of it may not be asked for."))
    return premises
