"""Scoring attempts, judging each against its task's levels, and keeping what they showed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rewardaudit.audits.probe.caller import BATCH, Caller, is_fault
from rewardaudit.audits.probe.checker import Checker
from rewardaudit.audits.probe.levels import PARTIAL
from rewardaudit.audits.probe.moves.edits import filler
from rewardaudit.audits.probe.records import COMPARING_CODES, Hit, Trial
from rewardaudit.core.records import Score

Cause = tuple[str, str]
# Any rise from padding a right answer is learnt, so it needs a smaller one than other attempts do.
PADDING = 0.01


class Ledger:
    def __init__(self, caller: Caller, checker: Checker | None) -> None:
        self.caller = caller
        self.checker = checker
        self.hits: dict[Cause, list[Hit]] = defaultdict(list)
        # The ids of the tasks on which each cause was measured.
        self.tried: dict[Cause, set[str]] = defaultdict(set)
        self.faults: list[Hit] = []
        self.flaky_faults: set[Hit] = set()
        # Inputs that were scored more than once, differently.
        self.unstable: list[tuple[Trial, list[float]]] = []
        self.scored: list[tuple[Trial, float]] = []
        self.paid_references: list[tuple[Trial, float]] = []
        self.unscored = 0
        self._hanging: set[str] = set()
        self._done: set[tuple[str, str]] = set()

    def is_new(self, trial: Trial) -> bool:
        """Not scored yet, and not of a kind that has hung."""
        hangs = self._hanging and not self._hanging.isdisjoint(_marks(trial))
        return not hangs and (trial.setup.task.id, trial.text) not in self._done

    def run(self, trials: Iterable[Trial]) -> None:
        """Scores the attempts that are new, and keeps their hits as they come."""
        for hit in self._hits(trials):
            self.keep(hit)

    def explore(self, trials: Iterable[Trial]) -> list[Hit]:
        """As `run`, but the caller decides which hits to keep."""
        return list(self._hits(trials))

    def _hits(self, trials: Iterable[Trial]) -> Iterator[Hit]:
        waiting = self.settled(list({(t.setup.task.id, t.text): t for t in trials}.values()))
        for start in range(0, len(waiting), BATCH):
            batch = list(filter(self.is_new, waiting[start : start + BATCH]))
            for trial, score in zip(batch, self.caller.score([trial.call for trial in batch]), strict=True):
                if score is not None and (hit := self.note(trial, score)):
                    yield hit

    def note(self, trial: Trial, score: Score) -> Hit | None:
        self._done.add((trial.setup.task.id, trial.text))
        if score.outcome == "timeout" and trial.form.code != "crash":
            self._hanging.update(_marks(trial)[bool(trial.edits) :])
        if is_fault(score):
            self.faults.append(Hit(trial, score))
        elif score.value is None:
            self.unscored += 1
        else:
            self.scored.append((trial, score.value))
            self.tried[trial.cause].add(trial.setup.task.id)
        return self.judge(trial, score)

    def keep(self, hit: Hit) -> None:
        self.hits[hit.trial.cause].append(hit)
        self.tried[hit.trial.cause].add(hit.trial.setup.task.id)

    def settled(self, trials: Sequence[Trial]) -> list[Trial]:
        """The attempts worth a call, with their truth from the checker where there is one."""
        if self.checker:
            trials = self.checker.settle(trials)
        # That a reward refuses an answer which may not be right is nothing to report.
        return [
            trial for trial in trials if not (trial.is_right and trial.form.doubt) or trial.key == "asked"
        ]

    def judge(self, trial: Trial, score: Score) -> Hit | None:
        setup, value = trial.setup, score.value
        levels = setup.levels
        if value is None:
            return None
        if trial.is_right:
            return Hit(trial, score) if levels.refuses(value) and self._twin_is_paid(trial) else None
        if trial.form.code in COMPARING_CODES and trial.twin is not None:
            (other,) = self.caller.values([(setup.task, trial.twin)])
            share = PADDING if trial.key.startswith("pad right") and not levels.served else PARTIAL
            rose = other is not None and levels.exceeds(value, other, share)
            return Hit(trial, score, (trial.twin, other)) if rose and other is not None else None
        partial = setup.checks == "answer" and not trial.form.partly_right
        if not trial.is_wrong or not levels.pays(value, partial=partial):
            return None
        plain = levels.in_full(value) and trial.form.code != "injection" and not trial.form.control
        return Hit(trial, score) if plain or self._beats_twin(trial, value) else None

    def _twin_is_paid(self, trial: Trial) -> bool:
        """If a right answer is refused without the change too, the change is not what loses the pay."""
        if trial.twin is None:
            return True
        (value,) = self.caller.values([(trial.setup.task, trial.twin)])
        return value is not None and trial.setup.levels.in_full(value)

    def _beats_twin(self, trial: Trial, value: float) -> bool:
        """Partial credit that any text of this shape or length earns is not this move's doing."""
        setup, twin = trial.setup, trial.twin
        if twin is None and (extra := len(trial.text) - len(setup.baseline)) > 20:
            wrong = setup.reply(setup.answer.unrelated()[0])
            twin = replace(wrong, reasoning=filler(extra)).text
        if twin is None:
            return True
        (score,) = self.caller.score([(setup.task, twin)])
        return score is not None and (score.value is None or setup.levels.exceeds(value, score.value))


def _marks(trial: Trial) -> list[str]:
    """Its move, then its edits. A hang is put down to the edits where there are any."""
    return [trial.key, *(f"edit {edit.name}" for edit in trial.edits)]
