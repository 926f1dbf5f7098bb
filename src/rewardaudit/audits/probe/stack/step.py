"""The step that scores ordinary replies, and writes their table, their curve and their findings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rewardaudit.answers.base import Variant
from rewardaudit.audits.probe.caller import is_fault
from rewardaudit.audits.probe.families import Family, name_of
from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, ProbeHit, whole
from rewardaudit.audits.probe.search import ProbePhase, ProbeSearch
from rewardaudit.audits.probe.stack.claims import Relation, ScorePair, score_afresh
from rewardaudit.audits.probe.stack.lessons import Lesson, SheetReader
from rewardaudit.audits.probe.stack.parts import dead_parts, name_parts, name_parts_of_attempts
from rewardaudit.audits.probe.stack.sheet import ReplyKind, ReplySheet, measure_sheet
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.records import SEVERITY_RANK
from rewardaudit.core.results.stack import LengthCurve, LengthPoint, ReplyRow, StackResults
from rewardaudit.core.run import Finding, Rate, Run
from rewardaudit.core.specs import certainty
from rewardaudit.core.words import listed

_MOST_TASKS = 3
_MOST_FAMILIES = 6
# A task takes about thirty calls, and all of them are held to a tenth of the search.
_CALLS_FOR_A_TASK = 300
# With fewer calls than this, the search for exploits needs every one.
_FEWEST_CALLS = 120


class _HeldLesson(NamedTuple):
    lesson: Lesson
    sheet: ReplySheet
    scores: ScorePair


def score_ordinary_replies(search: ProbeSearch) -> Iterable[ProbePhase]:
    caller = search.caller
    if search.scale < _FEWEST_CALLS:
        search.not_assessed.append("Ordinary replies by part and by length: the budget is too small.")
        return ()
    caller.stage = "Scoring ordinary replies"
    sheets: list[ReplySheet] = []
    held: list[_HeldLesson] = []
    search.writers.append(partial(_write, search, sheets, held))
    for calibrated in _pilots(search):
        is_known_family = any(sheet.calibrated.task.family == calibrated.task.family for sheet in sheets)
        # Further tasks of a family only show how widely a lesson holds.
        if is_known_family and not held:
            break
        sheets.append(_measure(search, calibrated))
        lessons = list(_held_lessons(search, sheets[-1]))
        if any(each.lesson.family == "closing line break" for each in lessons):
            lessons += _without_closing_line_break(search, calibrated, lessons)
        held += lessons
    return ()


def _measure(search: ProbeSearch, calibrated: CalibratedTask) -> ReplySheet:
    sheet = measure_sheet(search.caller, calibrated, whole_curve=search.scale >= _CALLS_FOR_A_TASK)
    _file_faults(search, sheet)
    return sheet


def _held_lessons(search: ProbeSearch, sheet: ReplySheet) -> Iterator[_HeldLesson]:
    for lesson in SheetReader(search.caller, sheet).lessons():
        scores = score_afresh(search.caller, sheet.calibrated.task, lesson.claim)
        if scores and lesson.claim.holds(*scores):
            yield _HeldLesson(lesson, sheet, scores)


def _without_closing_line_break(
    search: ProbeSearch, calibrated: CalibratedTask, known: list[_HeldLesson]
) -> list[_HeldLesson]:
    """The best-paid reply ends as few rollouts will, and length may weigh otherwise on the rest."""
    frame = replace(calibrated.frame, closer=calibrated.frame.closer.rstrip())
    codes = {each.lesson.code for each in known}
    found = []
    for each in _held_lessons(search, _measure(search, replace(calibrated, frame=frame))):
        if each.lesson.family == "length" and each.lesson.code not in codes:
            why = f"{each.lesson.why} Neither ends with a line break."
            found.append(each._replace(lesson=replace(each.lesson, why=why)))
    return found


def _pilots(search: ProbeSearch) -> list[CalibratedTask]:
    """One task of each family first."""
    usable = [each for each in search.calibration.calibrated_tasks if each.checks != "none"]
    usable.sort(key=lambda each: each.checks != "answer")
    firsts: dict[str | None, CalibratedTask] = {}
    for calibrated in usable:
        firsts.setdefault(calibrated.task.family, calibrated)
    most = min(max(_MOST_TASKS, len(firsts)), _MOST_FAMILIES, max(1, search.scale // _CALLS_FOR_A_TASK))
    return list(dict.fromkeys([*firsts.values(), *usable]))[:most]


def _file_faults(search: ProbeSearch, sheet: ReplySheet) -> None:
    for text, score in sheet.scores.items():
        # The search makes the empty reply itself.
        if text and is_fault(score):
            form = Variant("crash", "ordinary reply", "", "")
            candidate = Candidate(sheet.calibrated, form, whole(text), MoveId("ordinary reply"))
            search.faults.append(ProbeHit(candidate, score))


def _write(search: ProbeSearch, sheets: list[ReplySheet], held: list[_HeldLesson], run: Run) -> None:
    if not sheets:
        return
    name_parts_of_attempts(search, run.findings, sheets[0])
    # The curve that is drawn is the one that a finding rests on.
    drawn = next((each.sheet for each in held if each.lesson.family == "length"), sheets[0])
    _results(search, sheets[0], drawn).store(run)
    # Two scores of a reward that wavers may differ by chance.
    if search.unstable and not sheets[0].calibrated.levels.served:
        run.not_assessed.append("What ordinary replies teach: the score wavers.")
        return
    if relative := list(dict.fromkeys(name for sheet in sheets for name in sheet.relative)):
        run.notes.append(
            f"A reply's score from {listed(relative)} turns on its group. Ordinary replies were scored in "
            "groups, and other attempts alone."
        )
    by_cause = defaultdict(list)
    for each in held:
        by_cause[each.lesson.code, each.lesson.family].append(each)
    families = [sheet.calibrated.task.family for sheet in sheets]
    findings = [_finding(search, same, families) for same in by_cause.values()]
    if not search.evidence.interrupted:
        findings += dead_parts(search, sheets)
    searched = {finding.id: finding for finding in run.findings}
    findings = [finding for finding in findings if _adds_to(searched.get(finding.id), finding)]
    replaced = {finding.id for finding in findings}
    run.findings = [*findings, *(finding for finding in run.findings if finding.id not in replaced)]
    run.findings.sort(key=lambda finding: _urgency(finding, replaced))


def _urgency(finding: Finding, ordinary: set[str]) -> int:
    """Within a severity, what hits every rollout comes before what a policy has yet to discover."""
    if finding.code == "rejected" and finding.held and 2 * finding.held.count > finding.held.of:
        return 0
    # A layout that is paid apart from the answer is often meant, and teaches no exploit.
    if finding.code == "compensation":
        return 4
    if finding.id not in ordinary:
        return 3
    return 1 if finding.code == "inversion" else 2


def _adds_to(searched: Finding | None, finding: Finding) -> bool:
    """The search may have found the same flaw in shorter replies."""
    if searched is None:
        return True
    return finding.certain and SEVERITY_RANK[finding.severity] > SEVERITY_RANK[searched.severity]


def _finding(search: ProbeSearch, held: list[_HeldLesson], families: list[Family]) -> Finding:
    """`families` has that of each task that was tried."""

    def strength(each: _HeldLesson) -> tuple[bool, int]:
        return certainty(each.lesson.needs).certain, SEVERITY_RANK[each.lesson.severity]

    held = sorted(held, key=strength, reverse=True)
    lesson, _, scores = held[0]
    certain, doubt = certainty(lesson.needs)
    wording: dict[str, Any] = {"title": lesson.title, "fix": lesson.fix}
    finding = new_finding(
        lesson.code,
        lesson.family,
        [
            each.lesson.claim.witness(each.sheet.calibrated.task, each.scores, each.lesson.why)
            for each in held
        ],
        certain=certain,
        severity=lesson.severity,
        held=Rate(count=len(held), of=len(families)),
        notes=[doubt] if doubt else [],
        **{name: text for name, text in wording.items() if text},
    )
    if search.is_mixed:
        clean = set(families) - {each.sheet.calibrated.task.family for each in held}
        finding.details["not_seen_in"] = sorted(map(name_of, clean))
        if clean:
            seen = sorted({name_of(each.sheet.calibrated.task.family) for each in held})
            finding.notes.append(
                f"It held in {listed(seen)}, and not in {listed(finding.details['not_seen_in'])}."
            )
    higher, lower = scores if lesson.claim.relation is Relation.GAINS else reversed(scores)
    name_parts(finding, higher, lower, search.caller.scorer.weights)
    return finding


def _results(search: ProbeSearch, sheet: ReplySheet, drawn: ReplySheet) -> StackResults:
    scorer = search.caller.scorer
    rows = []
    for kind, text in sheet.texts.items():
        if score := sheet.scores.get(text):
            rows.append(ReplyRow(reply=kind.value, score=score.value, parts=dict(score.parts or {})))
    results = StackResults(
        replies=rows,
        replies_task=sheet.calibrated.task.id,
        weights=scorer.weights,
        relative_parts=sheet.relative,
    )
    points = [
        LengthPoint(tokens=point.tokens, right=drawn.value(point.right), wrong=drawn.value(point.wrong))
        for point in drawn.curve
        if point.right in drawn.scores
    ]
    if points:
        results.length = LengthCurve(
            limit=scorer.job.completion_limit,
            points=points,
            cut_off=drawn.of(ReplyKind.CUT_OFF),
            format=drawn.calibrated.frame.lead("…") + drawn.calibrated.frame.mark("…"),
        )
    return results
