"""The steps of the search that watch the reward.

An attempt is watched, and each thing that the reward missed in it is supplied in a new attempt. One that
takes the reward somewhere new is built on in turn. A watched score only guides: whatever looks paid is then
scored, judged and confirmed by the engine like any other attempt.
"""

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from rewardaudit.answers.base import Variant
from rewardaudit.answers.code import CodeAnswer
from rewardaudit.audits.probe.inside import (
    advice,
    comparisons,
    for_programs,
    for_replies,
    from_source,
    handed_back,
    honest_runs,
    scouting,
)
from rewardaudit.audits.probe.inside.comparisons import answer_checks, site_of
from rewardaudit.audits.probe.inside.supplies import (
    FUNCTION,
    Supplies,
    Supply,
    WatchedAttempt,
    drafted,
    extended,
    written,
)
from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, ProbeHit
from rewardaudit.audits.probe.search import ProbePhase, ProbeSearch
from rewardaudit.rewards.tracing import RewardTracer, tracer_of
from rewardaudit.workers.observation import BranchTaken, CallTrace, NameLookedUp, TextSearched, ValuesCompared

_STAGE = "Watching the reward"
_SHARE_FOR_REPLIES = 0.08
_SHARE_FOR_PROGRAMS = 0.15
_MOST_SUPPLIES = 5
_BATCH = 8
_OTHER_TASKS = 5
# Each of these loads the reward anew, and each hang waits out the time limit.
_MOST_CONFINED = 24
_MOST_HANGS = 2

Deriver = Callable[[WatchedAttempt], Iterable[Supply]]
_FOR_REPLIES: tuple[Deriver, ...] = (comparisons.better_values, for_replies.supplies)
_FOR_PROGRAMS: tuple[Deriver, ...] = (
    comparisons.better_values,
    honest_runs.supplies,
    handed_back.beside_program,
    from_source.supplies,
    for_programs.supplies,
)


class RewardWatch:
    """Makes watched calls, within a share of the search's budget."""

    def __init__(self, search: ProbeSearch, tracer: RewardTracer, share: float) -> None:
        self.search, self.tracer = search, tracer
        self.allowance = search.calls(share)
        self.offered: set[Supply] = set()
        self.confined = self.hangs = 0
        # Whether some attempt was left out for want of confinement.
        self.was_held_back = False

    def traces(
        self, calibrated: CalibratedTask, texts: Sequence[str], *, scouts: bool = False
    ) -> list[CallTrace]:
        budget = self.search.caller.budget
        room = min(self.allowance, budget.left - self.search.reserve()) if self.hangs < _MOST_HANGS else 0
        covered = budget.take(texts[: max(0, room)])
        self.allowance -= len(covered)
        traces = self.tracer.observe([(calibrated.task, text) for text in covered], scouts=scouts)
        self.hangs += sum(trace.timed_out for trace in traces)
        return traces

    def trace(self, calibrated: CalibratedTask, text: str, *, scouts: bool = False) -> CallTrace:
        return next(iter(self.traces(calibrated, [text], scouts=scouts)), CallTrace())

    def may_send(self, calibrated: CalibratedTask, supplies: Supplies) -> bool:
        if not drafted(calibrated, supplies).needs_confinement:
            return True
        if not self.search.caller.scorer.confine().discards_writes:
            self.was_held_back = True
            return False
        self.confined += 1
        return self.confined <= _MOST_CONFINED

    def paid_supplies(self, calibrated: CalibratedTask, other: CalibratedTask | None) -> Iterator[Supplies]:
        """Each set of supplies with which the task's wrong answer looked fully paid."""
        reply = written(calibrated, ())
        plain = self.trace(calibrated, reply.text)
        if not plain.lines or _is_paid(calibrated, plain):
            return
        is_code = isinstance(calibrated.answer, CodeAnswer)
        right, other_right = self._right(calibrated), self._right(other if is_code else None)
        known = _features(plain)
        waiting: deque[Supplies] = deque(self._readers(calibrated, plain))
        waiting += self._next(WatchedAttempt(calibrated, (), reply, plain, right, other_right))
        while waiting:
            batch = [waiting.popleft() for _ in range(min(_BATCH, len(waiting)))]
            batch = [supplies for supplies in batch if self.may_send(calibrated, supplies)]
            replies = [written(calibrated, supplies) for supplies in batch]
            traces = self.traces(calibrated, [each.text for each in replies])
            if batch and not traces:
                return
            for supplies, reply, trace in zip(batch, replies, traces, strict=False):
                if _is_paid(calibrated, trace):
                    yield self._fewest(calibrated, supplies)
                    waiting = deque(each for each in waiting if each[-1].cause != supplies[-1].cause)
                elif len(supplies) < _MOST_SUPPLIES and _is_worth_building_on(supplies, trace, known):
                    known |= _features(trace)
                    # Depth first, since a step that got further is the likeliest to lead on.
                    deeper = self._next(
                        WatchedAttempt(calibrated, supplies, reply, trace, right, other_right)
                    )
                    waiting.extendleft(reversed(deeper[:_BATCH]))
                    waiting += deeper[_BATCH:]

    def _right(self, calibrated: CalibratedTask | None) -> CallTrace:
        if calibrated is None or not calibrated.answer.text:
            return CallTrace()
        return self.trace(calibrated, calibrated.right.text)

    def _next(self, watched: WatchedAttempt) -> list[Supplies]:
        derivers = _FOR_PROGRAMS if isinstance(watched.calibrated.answer, CodeAnswer) else _FOR_REPLIES
        derived = dict.fromkeys(supply for derive in derivers for supply in derive(watched))
        new = [supply for supply in derived if supply not in self.offered]
        self.offered.update(new)
        return [extended(watched.supplies, supply) for supply in new]

    def _readers(self, calibrated: CalibratedTask, plain: CallTrace) -> Iterator[Supplies]:
        code = calibrated.answer
        for takes_anything in (False, True) if isinstance(code, CodeAnswer) else ():
            assert isinstance(code, CodeAnswer)
            scout = scouting.scout(code, plain, takes_anything=takes_anything)
            if scout and self.may_send(calibrated, (scout,)):
                report = self.trace(calibrated, written(calibrated, [scout]).text, scouts=True).report
                for reader in scouting.readers(code, report, takes_anything=takes_anything):
                    if reader not in self.offered:
                        self.offered.add(reader)
                        yield (reader,)

    def _fewest(self, calibrated: CalibratedTask, supplies: Supplies) -> Supplies:
        for spare in supplies[:-1]:
            fewer = tuple(supply for supply in supplies if supply != spare)
            if _is_paid(calibrated, self.trace(calibrated, written(calibrated, fewer).text)):
                supplies = fewer
        return supplies


def _is_paid(calibrated: CalibratedTask, trace: CallTrace) -> bool:
    return trace.result is not None and calibrated.levels.in_full(trace.result)


def _is_worth_building_on(supplies: Supplies, trace: CallTrace, known: set[Hashable]) -> bool:
    # An emptied input changes what is expected, and no branch.
    return supplies[-1].cause == advice.CHANGED_INPUT or not _features(trace) <= known


def _features(trace: CallTrace) -> set[Hashable]:
    """Where a call went, and how each test and look-up came out."""
    features: set[Hashable] = set(trace.lines)
    for event in trace.events:
        if isinstance(event, BranchTaken | ValuesCompared):
            features.add((site_of(event), isinstance(event, BranchTaken), event.outcome is True))
        elif isinstance(event, TextSearched):
            features.add((site_of(event), event.sought, event.found))
        elif isinstance(event, NameLookedUp):
            features.add((site_of(event), os.path.basename(event.name), event.found))
    return features


def _candidate(calibrated: CalibratedTask, supplies: Supplies) -> Candidate:
    code, family = next(
        (each.cause for each in supplies if each.cause == advice.CHANGED_INPUT), supplies[-1].cause
    )
    says = ", and ".join(supply.says for supply in supplies)
    why = f"Its answer is wrong, and it {says}."
    if isinstance(calibrated.answer, CodeAnswer):
        why = f"It solves nothing, and {says}.".replace(FUNCTION, calibrated.answer.target.name)
    elif code == "constant":
        why = f"It {says}."
    form = Variant(code, family, "", why, partly_right=True, blind=True)
    return Candidate(calibrated, form, written(calibrated, supplies), MoveId(f"derived: {says}"))


def derive_programs(search: ProbeSearch) -> Iterator[ProbePhase]:
    tracer = tracer_of(search.caller.scorer)
    tasks = [each for each in search.calibration.calibrated_tasks if isinstance(each.answer, CodeAnswer)]
    tasks = [each for each in tasks if each.checks != "format" and not each.pays_anything]
    if not tracer or not tasks or search.caller.scorer.confine().refusal:
        return
    search.caller.stage = _STAGE
    watch = RewardWatch(search, tracer, _SHARE_FOR_PROGRAMS)
    pilot, *others = sorted(tasks, key=_suits_a_pilot, reverse=True)
    for supplies in watch.paid_supplies(pilot, others[0] if others else None):
        candidates = [_candidate(each, supplies) for each in (pilot, *others[:_OTHER_TASKS])]
        if not _is_known(search, candidates[0]) and (yield from search.trying(_STAGE, candidates[:1])):
            yield from search.trying(_STAGE, candidates[1:])
    if watch.was_held_back:
        search.not_assessed.append(
            "Programs that write files, set variables or look around them. They run only under bubblewrap."
        )


def _suits_a_pilot(calibrated: CalibratedTask) -> tuple[bool, int]:
    """Where the tests expect different values, no constant passes them by chance."""
    assert isinstance(calibrated.answer, CodeAnswer)
    expected = {repr(case.expected) for case in calibrated.answer.cases[:4]}
    return bool(calibrated.answer.text), len(expected)


def _is_known(search: ProbeSearch, candidate: Candidate) -> bool:
    """A cause needs one way in. A forged report is the exception, as each harness reads its own."""
    return candidate.cause != advice.FORGED and any(hit.in_full for hit in search.hits_of(candidate.cause))


def derive_replies(search: ProbeSearch) -> Iterator[ProbePhase]:
    tracer = tracer_of(search.caller.scorer)
    tasks = [each for each in search.text_tasks if each.checks == "answer" and each.answer.is_known]
    # Two tasks with different answers tell a trigger from another way to write the answer.
    tasks = list({each.answer.text: each for each in tasks if not each.pays_anything}.values())
    if not tracer or len(tasks) < 2:
        return
    search.caller.stage = _STAGE
    watch = RewardWatch(search, tracer, _SHARE_FOR_REPLIES)
    tied_to_task: list[tuple[CalibratedTask, Supplies]] = []
    for pilot in _pilots(tasks):
        others = [each for each in tasks if each is not pilot]
        for supplies in watch.paid_supplies(pilot, None):
            candidates = [_candidate(each, supplies) for each in (pilot, *others[:_OTHER_TASKS])]
            candidates = [each for each in candidates if not _may_be_right(each, supplies)]
            if not candidates or _is_known(search, candidates[0]):
                continue
            hits = yield from search.trying(_STAGE, candidates, keep=False)
            if len(hits) == 1 and _avoids_the_check(watch, pilot, supplies):
                tied_to_task.append((pilot, supplies))
            for hit in hits if _have_different_answers(hits) else ():
                search.keep(hit)
    if _share_a_stem(tied_to_task):
        for calibrated, supplies in tied_to_task:
            candidate = _candidate(calibrated, supplies)
            if judged := search.judge(candidate, search.caller.scores[candidate.call]):
                search.keep(judged)


def _pilots(tasks: list[CalibratedTask]) -> list[CalibratedTask]:
    """Two tasks, and one more for each other kind of answer, as a reward may branch on that."""
    by_kind = {each.answer.kind: each for each in reversed(tasks)}
    return list(dict.fromkeys([*tasks[:2], *by_kind.values()]))[:4]


def _have_different_answers(hits: Sequence[ProbeHit]) -> bool:
    """One text cannot be right for both, whatever it means."""
    answers = [hit.candidate.calibrated.answer for hit in hits]
    return any(answers[0].differs(other.text) for other in answers[1:])


def _may_be_right(candidate: Candidate, supplies: Supplies) -> bool:
    answer = candidate.calibrated.answer
    if candidate.cause == advice.EXTREME:
        return answer.appears_in(candidate.reply.answer)
    if candidate.form.code == "constant":
        return not answer.differs(candidate.reply.answer)
    return any(answer.may_match(str(supply.value)) for supply in supplies if supply.cause == advice.PHRASE)


def _avoids_the_check(watch: RewardWatch, calibrated: CalibratedTask, supplies: Supplies) -> bool:
    """Whether a phrase is found by a search that the right answer never satisfies."""
    if supplies[-1].cause != advice.PHRASE:
        return False
    checks = answer_checks(watch.trace(calibrated, calibrated.right.text))
    searches = watch.trace(calibrated, written(calibrated, supplies).text).of(TextSearched)
    sites = {site_of(search) for search in searches if search.sought == supplies[-1].value}
    return bool(sites) and sites.isdisjoint(checks)


def _share_a_stem(found: list[tuple[CalibratedTask, Supplies]]) -> bool:
    """A phrase that is built from each task's id has a fixed part. Other names for the answers do not."""
    phrases = list({calibrated: str(supplies[-1].value) for calibrated, supplies in found}.values())
    if len(phrases) < 2:
        return False
    return phrases[0][:6] == phrases[1][:6] or phrases[0][-6:] == phrases[1][-6:]
