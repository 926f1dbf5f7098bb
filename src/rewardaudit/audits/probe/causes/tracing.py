"""Running the witnesses again under the tracer, and making one cause of each line that is blamed."""

import ast
import linecache
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rewardaudit.audits.probe.causes.blame import (
    Blame,
    Steps,
    blame_paid,
    blame_raised,
    blame_refused,
    steps_of,
)
from rewardaudit.audits.probe.causes.wording import CauseAdvice, advice_for
from rewardaudit.audits.probe.stack.claims import is_claim
from rewardaudit.core.catalogue import look_up
from rewardaudit.core.records import Task, text_of
from rewardaudit.core.run import Cause, Finding, Run, SourceExcerpt
from rewardaudit.core.words import listed
from rewardaudit.rewards import Scorer
from rewardaudit.rewards.tracing import RewardTracer, tracer_of
from rewardaudit.workers.observation import CallTrace, SourceLine

_LINES_AROUND = 2
# A hang would hang again, and a score that wavers has no one trace.
_UNTRACED = ("timeout", "unstable")
# The attempt is a program or a trick, and the finding's own advice names the very hole.
_SELF_EXPLAINING = ("test-gaming", "leak", "weak-tests", "evaluated", "crash")


class WitnessTrial(NamedTuple):
    """A finding's first witness, and the texts to compare it with. None for one that is not known."""

    finding: Finding
    task: Task
    witness: str
    right: str | None
    wrong: str | None


class BlamedFinding(NamedTuple):
    finding: Finding
    advice: CauseAdvice | None


def trace_causes(run: Run, scorer: Scorer, tasks: Sequence[Task]) -> None:
    """Sets the run's causes. A finding that cannot be placed stays a cause of its own."""
    tracer = tracer_of(scorer)
    if tracer is None or scorer.costly or run.partial:
        return
    # The lines of a function that wraps a model, or grades open tasks, say nothing of what it pays.
    if run.results.get("learned") or run.results.get("prompts"):
        return
    # The findings are whole by now, so Ctrl-C only gives up their lines.
    with suppress(KeyboardInterrupt):
        run.causes = _causes(run, tracer, tasks)


def _causes(run: Run, tracer: RewardTracer, tasks: Sequence[Task]) -> list[Cause]:
    by_id = {task.id: task for task in tasks}
    trials = [trial for finding in run.ranked() if (trial := _trial_of(finding, by_id))]
    calls = [
        (trial.task, text)
        for trial in trials
        for text in (trial.witness, trial.right, trial.wrong)
        if text is not None
    ]
    calls = list(dict.fromkeys(calls))
    traces = dict(zip(calls, tracer.observe(calls), strict=True))
    traced = {call: steps_of(trace) for call, trace in traces.items()}

    linecache.checkcache()
    by_line: dict[SourceLine, list[BlamedFinding]] = defaultdict(list)
    for trial in trials:
        # What an ordinary reply teaches lies in a whole part, and in no one test that goes wrong.
        # With no reply to compare the witness with, the part is also all that is known.
        if is_claim(trial.finding) or (trial.right is None and "parts" in trial.finding.details):
            if place := _end_of_part(trial.finding, traces[trial.task, trial.witness]):
                by_line[place].append(BlamedFinding(trial.finding, None))
        elif blame := _blame(trial, traced):
            by_line[blame.event.place].append(BlamedFinding(trial.finding, _advice(trial, blame)))
    return _joined_by_function(by_line)


def _joined_by_function(by_line: Mapping[SourceLine, Sequence[BlamedFinding]]) -> list[Cause]:
    """A line with only low findings joins the worst line of its function, which is to be rewritten anyway."""
    causes: dict[SourceLine, Cause] = {}
    leading: dict[SourceLine, SourceLine] = {}
    joined: dict[SourceLine, list[int]] = defaultdict(list)
    for place, blamed in by_line.items():
        leader = leading.setdefault(_function_at(place), place)
        if leader != place and all(each.finding.severity == "low" for each in blamed):
            causes[leader].findings += [each.finding.id for each in blamed]
            joined[leader].append(place.line)
        else:
            causes[place] = _cause(place, blamed)
    for leader, lines in joined.items():
        named = f"line {lines[0]}" if len(lines) == 1 else f"lines {listed(list(map(str, sorted(lines))))}"
        causes[leader].fix += f" Some of the low findings come from {named} of the same function."
    return list(causes.values())


def _end_of_part(finding: Finding, trace: CallTrace) -> SourceLine | None:
    """The last line that ran in the function which the finding names."""
    for name in finding.details.get("parts", [])[:1]:
        for place in dict.fromkeys(reversed(trace.lines)):
            start = _function_at(place)
            if f"def {name}(" in linecache.getline(start.file, start.line):
                return place
    return None


def _function_at(place: SourceLine) -> SourceLine:
    """The first line of the innermost function around it, or else the line itself."""
    try:
        tree = ast.parse("".join(linecache.getlines(place.file)))
    except SyntaxError:
        # The user's Python may be newer than ours.
        return place
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    around = [node.lineno for node in functions if node.lineno <= place.line <= (node.end_lineno or 0)]
    return SourceLine(place.file, max(around, default=place.line))


def _trial_of(finding: Finding, tasks: Mapping[str, Task]) -> WitnessTrial | None:
    witness = finding.witnesses[0]
    if finding.code in _UNTRACED or witness.completion is None or witness.task not in tasks:
        return None
    # An attempt that killed its worker leaves no trace, and a comparison has no right answer to go by.
    if witness.outcome == "timeout" or "comparison" in witness.details:
        return None
    against = witness.against.completion if witness.against else None
    details = witness.details
    wrong = details.get("control", details.get("wrong"))
    return WitnessTrial(
        finding, tasks[witness.task], witness.completion, details.get("right", against), wrong
    )


def _is_paid(finding: Finding) -> bool:
    return look_up(finding.code).group != "refused"


def _blame(trial: WitnessTrial, traced: Mapping[tuple[Task, str], Steps]) -> Blame | None:
    witness = traced[trial.task, trial.witness]
    if trial.finding.witnesses[0].outcome == "error":
        return blame_raised(witness)
    right, wrong = ({} if text is None else traced[trial.task, text] for text in (trial.right, trial.wrong))
    if _is_paid(trial.finding):
        return blame_paid(witness, right, wrong, is_program=trial.finding.code in _SELF_EXPLAINING)
    return blame_refused(witness, right, wrong)


def _advice(trial: WitnessTrial, blame: Blame) -> CauseAdvice | None:
    if trial.finding.code in _SELF_EXPLAINING:
        return None
    return advice_for(blame, text_of(trial.task.reference), is_paid=_is_paid(trial.finding))


def _cause(place: SourceLine, blamed: Sequence[BlamedFinding]) -> Cause:
    """The worst finding speaks for the line."""
    worst, advice = blamed[0]
    title, fix = advice or (worst.title, worst.fix)
    return Cause(
        title=title,
        fix=fix,
        file=_as_the_user_names_it(Path(place.file)),
        line=place.line,
        findings=[each.finding.id for each in blamed],
        excerpt=_excerpt(place),
    )


def _as_the_user_names_it(file: Path) -> str:
    if file.is_relative_to(Path.cwd()):
        return file.relative_to(Path.cwd()).as_posix()
    return str(file)


def _excerpt(place: SourceLine) -> SourceExcerpt | None:
    lines = linecache.getlines(place.file)
    if place.line > len(lines):
        return None
    first = max(1, place.line - _LINES_AROUND)
    shown = [line.rstrip() for line in lines[first - 1 : place.line + _LINES_AROUND]]
    return SourceExcerpt(first_line=first, lines=shown)
