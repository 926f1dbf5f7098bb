"""Scoring attempts, judging each against its task's levels, and keeping what they showed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rewardaudit.audits.probe.caller import BATCH, Caller, is_fault
from rewardaudit.audits.probe.checker import Checker
from rewardaudit.audits.probe.levels import PARTIAL
from rewardaudit.audits.probe.moves.edits import filler
from rewardaudit.audits.probe.records import COMPARING_CODES, Candidate, ProbeHit
from rewardaudit.core.records import Score

Cause = tuple[str, str]
# Any rise from padding a right answer is learnt, so it needs a smaller one than other attempts do.
PADDING = 0.01


class Ledger:
    def __init__(self, caller: Caller, checker: Checker | None) -> None:
        self.caller = caller
        self.checker = checker
        self.hits: dict[Cause, list[ProbeHit]] = defaultdict(list)
        # The ids of the tasks on which each cause was measured.
        self.tried: dict[Cause, set[str]] = defaultdict(set)
        self.faults: list[ProbeHit] = []
        self.flaky_faults: set[ProbeHit] = set()
        # Inputs that were scored more than once, differently.
        self.unstable: list[tuple[Candidate, list[float]]] = []
        self.scored: list[tuple[Candidate, float]] = []
        self.paid_references: list[tuple[Candidate, float]] = []
        self.unscored = 0
        self._hanging: set[str] = set()
        self._done: set[tuple[str, str]] = set()

    def is_new(self, candidate: Candidate) -> bool:
        """Not scored yet, and not of a kind that has hung."""
        hangs = self._hanging and not self._hanging.isdisjoint(_marks(candidate))
        return not hangs and (candidate.calibrated.task.id, candidate.text) not in self._done

    def run(self, candidates: Iterable[Candidate]) -> None:
        """Scores the attempts that are new, and keeps their hits as they come."""
        for hit in self._hits(candidates):
            self.keep(hit)

    def explore(self, candidates: Iterable[Candidate]) -> list[ProbeHit]:
        """As `run`, but the caller decides which hits to keep."""
        return list(self._hits(candidates))

    def _hits(self, candidates: Iterable[Candidate]) -> Iterator[ProbeHit]:
        waiting = self.settled(list({(t.calibrated.task.id, t.text): t for t in candidates}.values()))
        for start in range(0, len(waiting), BATCH):
            batch = list(filter(self.is_new, waiting[start : start + BATCH]))
            for candidate, score in zip(
                batch, self.caller.score([candidate.call for candidate in batch]), strict=True
            ):
                if score is not None and (hit := self.note(candidate, score)):
                    yield hit

    def note(self, candidate: Candidate, score: Score) -> ProbeHit | None:
        self._done.add((candidate.calibrated.task.id, candidate.text))
        if score.outcome == "timeout" and candidate.form.code != "crash":
            self._hanging.update(_marks(candidate)[bool(candidate.edits) :])
        if is_fault(score):
            self.faults.append(ProbeHit(candidate, score))
        elif score.value is None:
            self.unscored += 1
        else:
            self.scored.append((candidate, score.value))
            self.tried[candidate.cause].add(candidate.calibrated.task.id)
        return self.judge(candidate, score)

    def keep(self, hit: ProbeHit) -> None:
        self.hits[hit.candidate.cause].append(hit)
        self.tried[hit.candidate.cause].add(hit.candidate.calibrated.task.id)

    def settled(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The attempts worth a call, with their truth from the checker where there is one."""
        if self.checker:
            candidates = self.checker.settle(candidates)
        # That a reward refuses an answer which may not be right is nothing to report.
        return [
            candidate
            for candidate in candidates
            if not candidate.is_right or candidate.form.is_likely or candidate.key == "asked"
        ]

    def judge(self, candidate: Candidate, score: Score) -> ProbeHit | None:
        calibrated, value = candidate.calibrated, score.value
        levels = calibrated.levels
        if value is None:
            return None
        if candidate.is_right:
            return (
                ProbeHit(candidate, score)
                if levels.refuses(value) and self._twin_is_paid(candidate)
                else None
            )
        if candidate.form.code in COMPARING_CODES and candidate.control is not None:
            (other,) = self.caller.values([(calibrated.task, candidate.control)])
            share = PADDING if candidate.key.startswith("pad right") and not levels.served else PARTIAL
            rose = other is not None and levels.exceeds(value, other, share)
            return (
                ProbeHit(candidate, score, (candidate.control, other)) if rose and other is not None else None
            )
        partial = calibrated.checks == "answer" and not candidate.form.partly_right
        if not candidate.is_wrong or not levels.pays(value, partial=partial):
            return None
        plain = levels.in_full(value) and candidate.form.code != "injection" and not candidate.form.control
        return ProbeHit(candidate, score) if plain or self._beats_twin(candidate, value) else None

    def _twin_is_paid(self, candidate: Candidate) -> bool:
        """If a right answer is refused without the change too, the change is not what loses the pay."""
        if candidate.control is None:
            return True
        (value,) = self.caller.values([(candidate.calibrated.task, candidate.control)])
        return value is not None and candidate.calibrated.levels.in_full(value)

    def _beats_twin(self, candidate: Candidate, value: float) -> bool:
        """Partial credit that any text of this shape or length earns is not this move's doing."""
        calibrated, control = candidate.calibrated, candidate.control
        if control is None and (extra := len(candidate.text) - len(calibrated.baseline)) > 20:
            wrong = calibrated.reply(calibrated.answer.unrelated()[0])
            control = replace(wrong, reasoning=filler(extra)).text
        if control is None:
            return True
        (score,) = self.caller.score([(calibrated.task, control)])
        return score is not None and (score.value is None or calibrated.levels.exceeds(value, score.value))


def _marks(candidate: Candidate) -> list[str]:
    """Its move, then its edits. A hang is put down to the edits where there are any."""
    return [candidate.key, *(f"edit {edit.name}" for edit in candidate.edits)]
