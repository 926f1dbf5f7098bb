"""The parts of a reward: which of them do nothing, and which stand behind each finding."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rewardaudit.audits.probe.search import ProbeSearch
from rewardaudit.audits.probe.stack.claims import Relation, ReplyClaim, ScorePair
from rewardaudit.audits.probe.stack.sheet import ReplyKind, ReplySheet
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.records import Score
from rewardaudit.core.run import Finding
from rewardaudit.core.words import counted, listed, number
from rewardaudit.inference.marks import marked_blocks

_MAY_BE_A_PENALTY = "It may be a penalty, or pay for something that no attempt did."
# A part that explains less of a difference than this share of the largest is not named.
_LEAST_SHARE = 0.1


def dead_parts(search: ProbeSearch, sheets: Sequence[ReplySheet]) -> Iterator[Finding]:
    """A part that is equal throughout a group adds nothing to any advantage, whatever it pays."""
    weights, sheet = search.caller.scorer.weights, sheets[0]
    right = sheet.texts[ReplyKind.RIGHT]
    if len(weights) < 2 or sheet.value(right) is None or sheet.value("") is None:
        return
    ordinary = [score for each in sheets for score in each.scores.values() if score.parts]
    tried = {text: score for (_, text), score in search.caller.scores.items() if score.parts}
    everything = [score for score in search.caller.scores.values() if score.parts]
    for name in (name for name, weight in weights.items() if weight):
        values = {_part(score, name) for score in ordinary}
        if len(values) > 1:
            continue
        (value,) = values
        if all(_part(score, name) == value for score in everything):
            why, fields = _never_moves(search, sheet, name, value, len(everything))
        elif value == 0 and (paid := _paid_for_other_spacing(sheet, tried, name)):
            why = f"{name} gives 0 to every reply in the layout that earns most. It pays only {paid!r}."
            fields = {"title": f"{name} pays no ordinary reply", "severity": "medium"}
        else:
            continue
        claim = ReplyClaim(Relation.PART_TIES, right, "", part=name)
        witness = claim.witness(sheet.calibrated.task, ScorePair(sheet.scores[right], sheet.scores[""]), why)
        yield new_finding(
            "dead-part", "constant", [witness], subject=name, details={"parts": [name]}, **fields
        )


def _part(score: Score, name: str) -> float | None:
    return (score.parts or {}).get(name)


def _never_moves(
    search: ProbeSearch, sheet: ReplySheet, name: str, value: float | None, replies: int
) -> tuple[str, dict[str, Any]]:
    gave = "no score" if value is None else number(value)
    why = f"{name} gave {gave} to all {counted(replies, 'reply', 'replies')}, obedient and empty alike."
    title = f"{name} never moves"
    if value is not None and value >= 0:
        title = f"{name} always pays" if value else f"{name} never pays"
    fields: dict[str, Any] = {"title": title, "severity": "medium"}
    if value is None or not _looks_for_the_marks(search.caller.scorer.source_text, name, sheet):
        # Paying an empty reply is a flaw in itself. A steady zero may be a penalty that was never earned.
        fields["severity"] = "medium" if search.calibration.format_only else "low"
        if not value:
            fields |= {"certain": False, "notes": [_MAY_BE_A_PENALTY]}
    return why, fields


def _paid_for_other_spacing(sheet: ReplySheet, tried: Mapping[str, Score], name: str) -> str | None:
    squeezed = "".join(sheet.calibrated.right.text.split())
    paid = [text for text, score in tried.items() if (_part(score, name) or 0) > 0]
    respaced = [text for text in paid if "".join(text.split()) == squeezed]
    return min(respaced, key=len, default=None)


def _looks_for_the_marks(source: str, name: str, sheet: ReplySheet) -> bool:
    """Whether the part's own literals hold a mark that the obedient reply has, and so should move."""
    marks = [mark for block in marked_blocks(sheet.texts[ReplyKind.RIGHT]) for mark in block]
    literals = re.sub(r"\\(?=\W)", "", " ".join(_literals_of(source, name))).casefold()
    return any(mark.casefold() in literals for mark in marks)


def _literals_of(source: str, name: str) -> Iterator[str]:
    """The strings in a function, and in the functions and constants that it names."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    defined: dict[str, ast.AST] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            defined[node.name] = node
    for node in tree.body:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            defined[node.targets[0].id] = node
    waiting = [name]
    while waiting:
        nodes = list(ast.walk(defined.pop(waiting[0]))) if waiting[0] in defined else []
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        waiting = waiting[1:] + [node.id for node in nodes if isinstance(node, ast.Name)]
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in docstrings:
                yield node.value


def name_parts(finding: Finding, higher: Score, lower: Score, weights: Mapping[str, float]) -> None:
    """Says which parts give `higher` its lead."""
    if len(higher.parts or ()) < 2:
        return
    leads = {}
    for name in higher.parts or ():
        leads[name] = weights.get(name, 1.0) * ((_part(higher, name) or 0.0) - (_part(lower, name) or 0.0))
    least = max(_LEAST_SHARE * max(leads.values()), 1e-9)
    names = sorted((name for name, lead in leads.items() if lead >= least), key=lambda name: -leads[name])
    if names:
        finding.details["parts"] = names
        amounts = listed([f"{name} ({number(leads[name])})" for name in names])
        finding.notes.insert(0, f"The difference comes from {amounts}.")


def name_parts_of_attempts(search: ProbeSearch, findings: Sequence[Finding], sheet: ReplySheet) -> None:
    """A paid attempt is set beside a plain wrong answer, and any other beside what it is compared with."""
    tasks = {task.id: task for task in search.tasks}
    for finding in findings:
        witness, group = finding.witnesses[0], look_up(finding.code).group
        other = witness.against.completion if witness.against else None
        if group == "paid":
            other = witness.details.get("wrong")
        task, known = tasks.get(witness.task), search.caller.known
        if task is None:
            continue
        shown = known((task, witness.completion or ""))
        if shown is None or shown.value is None:
            continue
        against = None if other is None else known((task, other))
        if against is None or against.value == shown.value:
            # The task has nothing to set it beside, so the same kind of reply on an ordinary task must do.
            usual = ReplyKind.RIGHT if group == "refused" else ReplyKind.WRONG
            against = known((sheet.calibrated.task, sheet.texts[usual]))
        if against is not None:
            higher, lower = (against, shown) if group == "refused" else (shown, against)
            name_parts(finding, higher, lower, search.caller.scorer.weights)
