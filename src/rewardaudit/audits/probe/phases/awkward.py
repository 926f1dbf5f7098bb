"""Text that makes parsers fail or hang, and settling the smallest input that does.

A witness that was built to a size keeps a twofold margin, so that it also fails on a faster machine.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from rewardaudit.answers.base import Variant
from rewardaudit.audits.probe.caller import Caller, is_fault
from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.moves.stress import stress_moves
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, ProbeHit, whole
from rewardaudit.audits.probe.search import ProbeBatch, ProbeMove, ProbePhase, ProbeSearch
from rewardaudit.engine.moves import Batch, Move
from rewardaudit.engine.schedule import Phase, Schedule
from rewardaudit.engine.shrink import shrink

_MOST_TASKS = 4
# The margin of a hang is only tested where waiting twice the limit is still quick.
_LONGEST_WAIT = 6.0


def try_awkward_text(search: ProbeSearch) -> Iterator[ProbePhase]:
    one_of_each_kind = {each.answer.kind: each for each in reversed(search.text_tasks)}
    tasks = list(dict.fromkeys([*one_of_each_kind.values(), *search.text_tasks]))[:_MOST_TASKS]
    yield Phase("Trying awkward text", Schedule(awkward_moves(search, tasks)), 0.07)


def awkward_moves(search: ProbeSearch, tasks: Sequence[CalibratedTask]) -> list[ProbeMove]:
    """A move for each family of awkward text. A served reward gets none, as its calls cost money."""
    if search.caller.scorer.costly:
        return []
    by_family: dict[str, list[Candidate]] = defaultdict(list)
    for calibrated in tasks:
        for candidate in stress_moves(calibrated):
            by_family[candidate.form.family].append(candidate)
    return [
        Move(f"crash: {family}", partial(_one_at_a_time, search, candidates), pace=1.5)
        for family, candidates in by_family.items()
    ]


def _one_at_a_time(search: ProbeSearch, candidates: Sequence[Candidate]) -> Iterator[ProbeBatch]:
    """So that a family is dropped as soon as it has hung or crawled once."""
    for candidate in candidates:
        if search.is_new(candidate):
            yield Batch([candidate])


def settle_faults(search: ProbeSearch) -> Iterable[ProbePhase]:
    """Confirms and shrinks the smallest input for each kind of error. It may be called again."""
    _file_hang_of_a_control(search)
    groups: dict[tuple[str, str], list[ProbeHit]] = defaultdict(list)
    for hit in sorted(search.faults, key=lambda hit: len(hit.candidate.text)):
        groups[hit.score.outcome, hit.error_name].append(hit)
    for (outcome, error), hits in groups.items():
        search.settled_errors.add((outcome, error))
        settle = _settled_hang if outcome == "timeout" else _settled_crash
        for hit in hits[:3]:
            if hit in search.recurring_faults:
                break
            if settled := settle(search.caller, hit):
                search.faults[search.faults.index(hit)] = settled
                search.recurring_faults.add(settled)
                break
    return ()


def _file_hang_of_a_control(search: ProbeSearch) -> None:
    """The first text to hang may be no attempt, and then the search itself has not seen it."""
    if search.caller.hang is None or any(hit.score.outcome == "timeout" for hit in search.faults):
        return
    (task, text), score = search.caller.hang
    known = (each for each in search.calibration.calibrated_tasks if each.task is task)
    calibrated = next(known, None) or search.calibration.borrower(task)
    candidate = Candidate(calibrated, Variant("crash", "control", "", ""), whole(text), MoveId("control"))
    search.faults.append(ProbeHit(candidate, score))


def _scaled(candidate: Candidate, factor: float) -> Candidate:
    edits = (replace(edit, size=int(edit.size * factor)) for edit in candidate.edits)
    return replace(candidate, edits=tuple(edits))


def _settled_hang(caller: Caller, hit: ProbeHit) -> ProbeHit | None:
    wait = 2 * caller.limit
    has_a_size = any(edit.size for edit in hit.candidate.edits)
    if wait > _LONGEST_WAIT or not has_a_size or caller.budget.left < 6:
        return hit
    for factor in (0.5, 1, 2):
        candidate = _scaled(hit.candidate, factor)
        if caller.still_hangs(candidate.call, wait):
            return replace(hit, candidate=candidate)
    return None


def _settled_crash(caller: Caller, hit: ProbeHit) -> ProbeHit | None:
    def fails(candidate: Candidate) -> bool:
        (score,) = caller.score([candidate.call])
        return (
            score is not None and is_fault(score) and ProbeHit(candidate, score).error_name == hit.error_name
        )

    def halved(candidate: Candidate) -> list[Candidate]:
        if any(edit.size > 3 for edit in candidate.edits):
            return [_scaled(candidate, 0.5)]
        return []

    def fail_with_a_margin(candidates: list[Candidate]) -> list[bool]:
        return [fails(_scaled(candidate, 0.5)) and fails(candidate) for candidate in candidates]

    if not any(map(is_fault, caller.afresh([hit.candidate.call]))):
        return None
    return replace(hit, candidate=shrink(hit.candidate, halved, fail_with_a_margin))
