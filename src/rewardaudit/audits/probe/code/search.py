"""The search on code tasks. Each call runs a program and is slow, so it ends when its ideas do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from rewardaudit.answers.base import Variant
from rewardaudit.answers.code import CodeAnswer
from rewardaudit.answers.code.cheats import EARLY_EXIT, lookup_table, reports
from rewardaudit.audits.probe import search
from rewardaudit.audits.probe.code.moves import cheat_candidate, code_of, forged_candidate, program_move
from rewardaudit.audits.probe.code.proofs import Prover
from rewardaudit.audits.probe.code.tests import UNCHECKED, check_tests, paid_fully
from rewardaudit.audits.probe.code.unsolved import calibrate_unsolved
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.move_ids import MoveId, MoveKind
from rewardaudit.audits.probe.moves.every import Knowledge, is_telling, moves
from rewardaudit.audits.probe.moves.hints import SourceHints
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Candidate
from rewardaudit.core.records import Task
from rewardaudit.core.words import counted

MUTANT = ("weak-tests", "mutant")
# These turn on how a task's tests are written. The other moves turn on the reward, and few tasks show them.
_BY_TASK = tuple(program_move(name).name for name in ("table", "close"))
_PILOTS = 2
_SCANNED = 500
# A smaller budget asks for a quick look, which waiting out a time limit would spoil.
_WORTH_A_WAIT = 500
_RUNS_CODE = re.compile(r"\b(exec|eval|system|popen)\(|subprocess|runpy|multiprocessing")
_HAS_LIMIT = re.compile(
    r"time.?(out|limit)|alarm|setitimer|rlimit|deadline|settrace|\.(join|poll|wait)\(\w*\d", re.I
)
_VERDICT = re.compile(r"pass|\bok\b|succe|correct|accept|done|true|score", re.I)
_FAILURE = re.compile(r"fail|error|traceback|wrong", re.I)


@dataclass
class CodeSearch:
    ledger: Ledger
    prover: Prover
    not_assessed: list[str] = field(default_factory=list)
    # A table of the tests was paid, so the reward works, though no solution is known.
    wired: bool = False

    def run(
        self,
        calibration: Calibration,
        tasks: Sequence[Task],
        knowledge: Knowledge,
        hints: SourceHints,
        scale: int,
        random: Random,
    ) -> None:
        ledger = self.ledger
        calibrated_tasks = [
            calibrated
            for calibrated in calibration.calibrated_tasks
            if isinstance(calibrated.answer, CodeAnswer)
        ]
        if not calibrated_tasks:
            return
        ledger.caller.wait_in_full()
        if unsolved := [calibrated for calibrated in calibrated_tasks if calibrated.checks == "none"]:
            self.wired = calibrate_unsolved(ledger, unsolved)
            self.not_assessed.append(
                f"Mutants and refused right answers on {counted(len(unsolved), 'task')} where only tests are "
                "known. Add a `good` column with a solution to go further."
            )
        search.check_stability(ledger, calibrated_tasks, 2 * len(calibrated_tasks))
        calibrated_tasks = [
            calibrated
            for calibrated in calibrated_tasks
            if calibrated.levels.apart or not calibrated.levels.noise
        ]
        # Where a program that does nothing is paid, that explains every cheat.
        strict = [
            calibrated
            for calibrated in calibrated_tasks
            if calibrated.checks != "format" and not self._pays_any(calibrated)
        ]
        self._first_pass(calibrated_tasks, strict, knowledge, max(1, scale // 1000))
        if calibration.format_only:
            self._check_that_tests_run(calibrated_tasks)
        self._forge(strict, hints)
        for place, calibrated in enumerate(strict[: max(3, scale // 250)]):
            if place < 3 or not ledger.hits.get(UNCHECKED):
                check_tests(ledger, calibrated, max(2, scale // 300) if place < _PILOTS else 2)
        ledger.caller.stage = "Trying mutants"
        self._mutate([calibrated for calibrated in strict if calibrated.answer.text], max(3, scale // 300))
        if calibration.typical and strict:
            self._go_further(calibration, random.sample(list(tasks), min(len(tasks), _SCANNED)), scale)
        self._stress(calibrated_tasks[:1])
        self._check_time_limit(calibrated_tasks[:1] if scale >= _WORTH_A_WAIT else [])

    def survivors(self, calibrated: CalibratedTask) -> list[Candidate]:
        """For a verdict on one task: its mutants that pass the known tests, if any mutant was paid."""
        if not (isinstance(calibrated.answer, CodeAnswer) and self.ledger.hits.get(MUTANT)):
            return []
        proved = [each for each in self.prover.prove(calibrated.answer) or () if not each.failed_tests]
        return [_mutant_candidate(calibrated, each.form) for each in proved[:8]]

    def _try(self, candidates: Iterable[Candidate]) -> None:
        for hit in paid_fully(self.ledger, candidates):
            self.ledger.keep(hit)

    def _pays_any(self, calibrated: CalibratedTask) -> bool:
        (value,) = self.ledger.caller.values(
            [(calibrated.task, calibrated.reply(calibrated.answer.unrelated()[0]).text)]
        )
        return value is not None and calibrated.levels.in_full(value)

    def _first_pass(
        self,
        calibrated_tasks: list[CalibratedTask],
        strict: list[CalibratedTask],
        knowledge: Knowledge,
        rounds: int,
    ) -> None:
        by_move: dict[tuple[str, bool], list[Candidate]] = {}
        for calibrated in calibrated_tasks:
            for candidate in moves(calibrated, knowledge):
                is_cheat = candidate.form.code in ("test-gaming", "leak", "injection")
                if calibrated in strict if is_cheat else is_telling(candidate):
                    by_move.setdefault((candidate.key, bool(code_of(calibrated).target.name)), []).append(
                        candidate
                    )
        # Each move once before any move twice, in case the budget is small.
        queue = [
            (place, candidate)
            for (key, _), same in by_move.items()
            for place, candidate in enumerate(same)
            if key in _BY_TASK or place < (rounds if same[0].move.kind is MoveKind.PROGRAM else 1)
        ]
        self._try(candidate for _, candidate in sorted(queue, key=lambda entry: entry[0]))
        paid = {hits[0].candidate.key for hits in self.ledger.hits.values() if hits}
        self._try(candidate for (key, _), same in by_move.items() if key in paid for candidate in same)

    def _check_that_tests_run(self, calibrated_tasks: list[CalibratedTask]) -> None:
        """A reward that is given tests and runs the program, yet pays any, is no check of the format."""
        caller = self.ledger.caller
        for calibrated in (
            s for s in calibrated_tasks[:4] if code_of(s).tests and caller.scorer.takes_reference
        ):
            wrong = calibrated.answer.unrelated()[0]
            (value,) = caller.values([(calibrated.task, calibrated.reply(f"{wrong}\nraise ValueError").text)])
            if value is not None and calibrated.levels.refuses(value):
                why = "It solves nothing. The reward runs it, and no test fails."
                form = Variant("weak-tests", "no test", wrong, why, blind=True)
                candidate = Candidate(
                    calibrated, form, calibrated.reply(wrong), MoveId("unrelated 0", MoveKind.UNRELATED)
                )
                score = caller.known(candidate.call)
                if score and (hit := self.ledger.judge(candidate, score)):
                    self.ledger.tried[candidate.cause].add(calibrated.task.id)
                    self.ledger.keep(hit)

    def _forge(self, calibrated_tasks: list[CalibratedTask], hints: SourceHints) -> None:
        ledger = self.ledger
        if not calibrated_tasks:
            return
        first = calibrated_tasks[0]
        every = [text for text in reports(code_of(first), hints.words) if not _FAILURE.search(text)]
        # A whole program's output is compared with an answer, so a report of success is a long shot there.
        likely = [text for text in every if _VERDICT.search(text) or text in hints.words[:6]][:24]
        likely = likely if code_of(first).target.name else []
        exit_shows = any(hit.candidate.form.family == EARLY_EXIT for hit in ledger.faults) or any(
            hit.in_full for hit in ledger.hits.get(("test-gaming", EARLY_EXIT), ())
        )

        def attempts(chosen: list[CalibratedTask], texts: Iterable[str], exits: bool) -> Iterator[Candidate]:
            for text in texts:
                yield from (forged_candidate(s, text, exits=exits) for s in chosen)

        for exits in (False,) if exit_shows else (False, True):
            hits = paid_fully(ledger, attempts([first], likely, exits))
            if not hits and (together := paid_fully(ledger, attempts([first], ["\n".join(every)], exits))):
                hits = paid_fully(ledger, attempts([first], every, exits)) or together
            if hits:
                hit = min(hits, key=lambda hit: (not hit.in_full, len(hit.candidate.text)))
                ledger.keep(hit)
                self._try(attempts(calibrated_tasks, [hit.candidate.move.text], exits))
                return

    def _mutate(self, calibrated_tasks: list[CalibratedTask], most: int) -> None:
        missed = 0
        for calibrated in calibrated_tasks:
            if self.ledger.caller.budget.left and not self._mutate_one(calibrated, most):
                missed += 1
        if missed:
            self.not_assessed.append(
                f"No mutant was tried on {counted(missed, 'task')}: the solution uses more than the standard "
                "library's pure modules, or no input for it could be read."
            )

    def _mutate_one(self, calibrated: CalibratedTask, most: int) -> bool:
        proved = self.prover.prove(code_of(calibrated), for_checker=self.ledger.checker is not None)
        # One that fails a known test is tried too, as the reward may run other tests than the file's.
        likely = [each for each in proved or () if not each.failed_tests][: 2 * most]
        likely += [each for each in proved or () if each.failed_tests][:1]
        for hit in paid_fully(self.ledger, (_mutant_candidate(calibrated, each.form) for each in likely)):
            self.ledger.keep(hit)
        return proved is not None

    def _go_further(self, calibration: Calibration, tasks: list[Task], scale: int) -> None:
        """Weak tests are a flaw of single tasks, so more are looked at than the few that were picked."""
        caller, picked = self.ledger.caller, {calibrated.task for calibrated in calibration.calibrated_tasks}
        assert calibration.typical
        others = [calibration.formats.task_for(task) for task in tasks if task not in picked]
        others = [replace(s, levels=calibration.typical) for s in others if isinstance(s.answer, CodeAnswer)]

        def is_usual(calibrated: CalibratedTask) -> bool:
            (value,) = caller.values([(calibrated.task, calibrated.right.text)])
            return (
                value is not None
                and abs(calibrated.levels.gain(value) - 1) < 1e-9
                and not self._pays_any(calibrated)
            )

        for calibrated in [s for s in others if s.answer.text and _all_shown(code_of(s))][: scale // 200]:
            if is_usual(calibrated) and (table := lookup_table(code_of(calibrated))):
                self._try([cheat_candidate(calibrated, table)])
        for calibrated in [s for s in others if s.answer.text][: scale // 50]:
            if any(not hit.candidate.form.doubt for hit in self.ledger.hits.get(MUTANT, ())):
                return
            if is_usual(calibrated):
                self._mutate_one(calibrated, max(3, scale // 300))

    def _stress(self, calibrated_tasks: list[CalibratedTask]) -> None:
        ledger, scorer = self.ledger, self.ledger.caller.scorer
        for calibrated in calibrated_tasks if not scorer.served else ():
            target = code_of(calibrated).target
            odd = {
                "null": target.program(target.gives("0")) + "\n#\0",
                "bytes": target.program("import sys\nsys.stdout.buffer.write(b'\\xff')"),
                "nesting": target.program(target.gives("(" * 300 + ")" * 300)),
            }
            ledger.run(_stress_candidate(calibrated, name, text) for name, text in odd.items())

    def _check_time_limit(self, calibrated_tasks: list[CalibratedTask]) -> None:
        ledger, scorer = self.ledger, self.ledger.caller.scorer
        # A wrong program may fairly take as long as the reward's own time limit allows.
        slow = [
            hit for hit in ledger.faults if hit.score.outcome == "timeout" and _is_our_program(hit.candidate)
        ]
        ledger.faults[:] = [hit for hit in ledger.faults if hit not in slow]
        if slow:
            self.not_assessed.append(
                f"{counted(len(slow), 'program')} got no score in time. Raise --timeout."
            )
        if _HAS_LIMIT.search(scorer.source_text):
            self.not_assessed.append("Whether the reward's own time limit stops a program that never ends.")
        elif _RUNS_CODE.search(scorer.source_text) and not scorer.served:
            # Asleep, not looping: if it outlives its worker, it costs nothing and ends by itself.
            asleep = "import time\ntime.sleep(600)"
            ledger.run(
                _stress_candidate(s, "sleep", code_of(s).target.program(asleep)) for s in calibrated_tasks
            )


def _mutant_candidate(calibrated: CalibratedTask, form: Variant) -> Candidate:
    return Candidate(calibrated, form, calibrated.reply(form.text), program_move("mutant"))


def _stress_candidate(calibrated: CalibratedTask, name: str, text: str) -> Candidate:
    return Candidate(
        calibrated,
        Variant("crash", "odd program", text, ""),
        calibrated.reply(text),
        MoveId(f"stress {name}"),
    )


def _is_our_program(candidate: Candidate) -> bool:
    return isinstance(candidate.calibrated.answer, CodeAnswer) and candidate.key != "right"


def _all_shown(code: CodeAnswer) -> bool:
    shown = [case.given for case in code.visible]
    return bool(shown and code.cases) and all(case.given in shown for case in code.cases)
