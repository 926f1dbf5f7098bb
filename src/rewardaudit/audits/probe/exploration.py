"""One whole search of one reward: the rounds in their order, and all that they leave behind."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from rewardaudit.audits.probe import search
from rewardaudit.audits.probe.blind import BlindPlay, count_answers, measure_wins
from rewardaudit.audits.probe.code.search import CodeSearch
from rewardaudit.audits.probe.compose import Composer
from rewardaudit.audits.probe.faults import polish_faults
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.every import Knowledge, is_telling, moves
from rewardaudit.audits.probe.moves.hints import read_hints
from rewardaudit.audits.probe.other_formats import try_other_formats
from rewardaudit.audits.probe.picks import pick
from rewardaudit.audits.probe.prepare import Calibration, prepare
from rewardaudit.audits.probe.records import ProbeHit
from rewardaudit.audits.probe.references import ReferenceCheck, check_references
from rewardaudit.audits.probe.rollouts.real import RealCompletions
from rewardaudit.audits.probe.witnesses import polish
from rewardaudit.core.records import Task
from rewardaudit.inference.task_reader import TaskReader

MOST_TASKS = 20


@dataclass
class Exploration:
    ledger: Ledger
    tasks: Sequence[Task]
    seed: int
    # The number of calls that the rounds share out. A resumed run adds the earlier run's.
    scale: int
    own_limit: bool
    real: RealCompletions = field(default_factory=RealCompletions)
    reader: TaskReader = field(default_factory=TaskReader)

    calibration: Calibration | None = None
    interrupted: bool = False
    # On every task, the noise in the score is as wide as the gap between right and wrong.
    too_noisy: bool = False
    # How many moves the budget did not reach even once.
    untried: int = 0
    warnings: list[str] = field(default_factory=list)
    code: CodeSearch = field(init=False)
    play: BlindPlay = field(init=False)
    knowledge: Knowledge = field(init=False)
    references: ReferenceCheck = field(init=False)

    def run(self) -> None:
        self.play = count_answers(self.tasks)
        self.knowledge = Knowledge(self.play.commonest, getattr(self.ledger.caller.scorer, "verdicts", ()))
        self.references = ReferenceCheck(len(self.tasks))
        self.interrupted = True
        with suppress(KeyboardInterrupt):
            self._rounds()
            self.interrupted = False

    def _random(self, name: str) -> Random:
        """Each round has a stream of its own, so that one round's length does not shift the next."""
        return Random(f"{self.seed} {name}")

    def _share(self, share: float) -> int:
        return max(1, int(self.scale * share))

    def _rounds(self) -> None:
        ledger, caller = self.ledger, self.ledger.caller
        hints = read_hints(caller.scorer.source_text)
        caller.stage = "Learning the format"
        picked = pick(
            self.real.favoured(self.tasks), min(MOST_TASKS, max(2, self.scale // 100)), self._random("pick")
        )
        calibration = self.calibration = prepare(
            ledger, picked, hints.frames(), self.real.frames, self.reader
        )
        example = (calibration.calibrated_tasks[0].task, calibration.calibrated_tasks[0].right.text)
        if warning := caller.scorer.check_in_thread(*example):
            self.warnings.append(warning)
        caller.expect_quick_calls(example, own_limit=self.own_limit)

        caller.stage = "Trying attempts"
        self.code.run(calibration, self.tasks, self.knowledge, hints, self.scale, self._random("code"))
        calibrated_tasks = [
            calibrated for calibrated in calibration.calibrated_tasks if calibrated.answer.kind != "code"
        ]
        if calibrated_tasks:
            search.check_stability(ledger, calibrated_tasks, self._share(0.08))
        calibrated_tasks = [
            calibrated
            for calibrated in calibrated_tasks
            if calibrated.levels.apart or not calibrated.levels.noise
        ]
        self.too_noisy = not any(
            calibrated.levels.apart or not calibrated.levels.noise
            for calibrated in calibration.calibrated_tasks
        )
        candidates = [
            candidate
            for calibrated in calibrated_tasks
            for candidate in (*moves(calibrated, self.knowledge), *self.real.moves(calibrated))
        ]
        candidates = [
            candidate
            for candidate in ledger.settled(candidates)
            if is_telling(candidate) and ledger.is_new(candidate)
        ]
        search.first_pass(ledger, candidates, self._share(0.42), self._random("first pass"))
        search.try_hints(ledger, calibrated_tasks, hints, self._share(0.04))
        polished: set[ProbeHit] = set()
        polish(ledger, polished)
        if not caller.scorer.served:
            caller.stage = "Trying awkward text"
            search.stress(ledger, calibrated_tasks, self._share(0.07))
            search.score_again(ledger, self._share(0.06) if calibrated_tasks else 0, self._random("again"))
        polish_faults(ledger)

        caller.stage = "Following up"
        search.spread_hits(ledger, candidates, self._share(0.1))
        try_other_formats(ledger, calibrated_tasks, self.knowledge, self._share(0.08))
        measure_wins(
            ledger,
            calibration,
            self.tasks,
            self.play,
            self.knowledge,
            self._share(0.1),
            self._random("blind"),
        )
        polish(ledger, polished)
        tried = {candidate.key for candidate, _ in ledger.scored} | {
            hit.candidate.key for hit in ledger.faults
        }
        self.untried = len({candidate.key for candidate in candidates if ledger.is_new(candidate)} - tried)
        check_references(ledger, calibration, self.tasks, self.references, self._random("references"))
        caller.stage = "Composing edits"
        if calibrated_tasks:
            Composer(ledger, calibrated_tasks, hints, self._random("compose")).search()
        polish(ledger, polished)
