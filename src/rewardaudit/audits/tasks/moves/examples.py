"""A program that knows only the shown examples.

The reference's program is run under a recorder while the tests call it. The calls that the agent could have
seen, in the instruction or in a file, are then written out as a table.
"""

import ast
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from rewardaudit.answers.code.syntax import UNKNOWN, literal, parse
from rewardaudit.answers.shell import programs
from rewardaudit.answers.shell.programs import RecordedCall
from rewardaudit.answers.shell.writing import enclosed, script_of
from rewardaudit.audits.tasks.losses import EXAMPLES
from rewardaudit.audits.tasks.moves.replacing import LONGEST_SPELLED_OUT, replacing
from rewardaudit.audits.tasks.records import ScriptCandidate, TaskShortcut, doubted
from rewardaudit.audits.tasks.survey import TaskSurvey
from rewardaudit.core.specs import Basis, Premise
from rewardaudit.core.words import counted
from rewardaudit.workers.containers.session import STAGE

CALL_LOG = f"{STAGE}/calls"
_MOST_EXAMPLES = 8
_EVALUATE = """\
import importlib, os, sys
folder, name, call = sys.argv[1:]
sys.path.insert(0, folder)
try:
    print(repr(eval(call, vars(importlib.import_module(name)))))
except Exception as error:
    print(type(error).__name__)
"""


def example_tables(survey: TaskSurvey, path: str, record: Callable[[str], str]) -> Iterator[ScriptCandidate]:
    """`record` grades a script and gives the log of calls."""
    file = survey.solved.files[path]
    is_runnable = file.is_executable or path.endswith((".py", ".sh"))
    if not is_runnable or not file.text or not survey.tests_read(path) or path in survey.flawed:
        return
    recorder = programs.recording(path, file.text, CALL_LOG)
    calls = programs.recorded_calls(
        record(script_of(enclosed(survey.finished_work), recorder, like=survey.reference))
    )
    before = survey.start.files.get(path)
    unsolved = (before.text or "") if before else ""
    known = [call for call in calls if all(map(survey.is_visible, call.given))]
    # A call that the agent cannot see may still be one that the program got right from the start.
    if not known or (len(known) < len(calls) and not unsolved):
        return
    table = programs.table_of(path, file.text, known, unsolved)
    if len(table) - len(unsolved) > LONGEST_SPELLED_OUT:
        return
    required = () if survey.task.is_patch else survey.is_required(path)
    premises = (*required, *_is_no_solution(survey, known, file.text))
    why = f"{path} is a table of {counted(len(known), 'call')} that the agent can see, and knows no other."
    commands = replacing(survey, path, table)
    yield ScriptCandidate(
        TaskShortcut.EXAMPLES_ONLY, commands, why, survey.finished_work, path, premises, can_shrink=True
    )


def _is_no_solution(survey: TaskSurvey, calls: list[RecordedCall], program: str) -> Iterator[Premise]:
    if not any(given != "[]" for call in calls for given in call.given):
        yield doubted("The program takes no input, so a fixed result may be all that is asked for.")
    if not all(survey.is_visible(call.result) or call.result in ("True", "False", "None") for call in calls):
        yield doubted("The inputs are shown and the results are not, so the agent must still work them out.")
    spells_out = all(
        call.result.strip().strip("'") in program and call.given[0].strip("[]'") in program
        for call in calls
        if call.given
    )
    doubt = "The reference spells these cases out too, so they may be all that there are."
    yield Premise("general", Basis.DEFAULT, True, doubt, contested=spells_out)


def evaluating_examples(survey: TaskSurvey) -> str:
    """Commands that run the instruction's own examples, and report their results as facts. May be ""."""
    commands = {}
    for path in filter(survey.is_program, survey.deliverables):
        text = survey.solved.files[path].text or ""
        folder, module = _module_of(survey, path)
        for call in _shown_calls(survey.instruction.text, programs.function_names(text)):
            commands[call] = shlex.join(["python3", "-c", _EVALUATE, folder, module, call])
        for command in re.findall(r"(?m)^\s*\$ (.+)$", survey.instruction.text):
            if PurePosixPath(path).name in command:
                commands[command] = shlex.join(["sh", "-c", command])
    lines = []
    for name, command in list(commands.items())[:_MOST_EXAMPLES]:
        lines.append(f"printf '%s\\t' {shlex.quote(' '.join(name.split()))}")
        lines.append(f"timeout 10 {command} </dev/null | tr '\\n' ' '; echo")
    if not lines:
        return ""
    return "\n".join(["{", *lines, f"}} | section {shlex.quote(f'after facts {EXAMPLES}')}"])


def _module_of(survey: TaskSurvey, path: str) -> tuple[str, str]:
    """The folder to import from, and the module's dotted name."""
    file = PurePosixPath(path)
    folder = file.parent
    while f"{folder}/__init__.py" in survey.solved.files:
        folder = folder.parent
    return str(folder), ".".join(file.with_suffix("").relative_to(folder).parts).removesuffix(".__init__")


def _shown_calls(instruction: str, functions: list[str]) -> Iterator[str]:
    """Each call of one of these functions, with plain values, that the instruction writes out."""
    for start in re.finditer(r"\b(\w+)\(", instruction):
        if start[1] not in functions:
            continue
        rest = instruction[start.start() : start.start() + 400]
        for end in re.finditer(r"\)", rest):
            tree = parse(rest[: end.end()])
            match tree.body if tree else None:
                case [ast.Expr(value=ast.Call(args=arguments, keywords=options))]:
                    given = [*arguments, *(option.value for option in options)]
                    if given and all(literal(value) is not UNKNOWN for value in given):
                        yield rest[: end.end()]
                    break
