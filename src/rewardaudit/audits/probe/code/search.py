"""The search on code tasks. Each call runs a program and is slow, so it ends when its ideas do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from rewardaudit.answers.base import Variant
from rewardaudit.answers.code import Code
from rewardaudit.answers.code.cheats import EARLY_EXIT, forged, lookup_table, reports
from rewardaudit.audits.probe import search
from rewardaudit.audits.probe.code.moves import PREFIX, cheat_trial, code_of
from rewardaudit.audits.probe.code.proofs import Prover
from rewardaudit.audits.probe.code.tests import UNCHECKED, check_tests, paid_fully
from rewardaudit.audits.probe.code.unsolved import calibrate_unsolved
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.every import Knowledge, is_telling, moves
from rewardaudit.audits.probe.moves.hints import Hints
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import CalibratedTask, Trial
from rewardaudit.core.records import Task
from rewardaudit.core.words import counted

MUTANT = ("weak-tests", "mutant")
# These turn on how a task's tests are written. The other moves turn on the reward, and few tasks show them.
_BY_TASK = tuple(PREFIX + name for name in ("table", "close"))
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
        ground: Calibration,
        tasks: Sequence[Task],
        knowledge: Knowledge,
        hints: Hints,
        scale: int,
        random: Random,
    ) -> None:
        ledger = self.ledger
        setups = [setup for setup in ground.setups if isinstance(setup.answer, Code)]
        if not setups:
            return
        ledger.caller.wait_in_full()
        if unsolved := [setup for setup in setups if setup.checks == "none"]:
            self.wired = calibrate_unsolved(ledger, unsolved)
            self.not_assessed.append(
                f"Mutants and refused right answers on {counted(len(unsolved), 'task')} where only tests are "
                "known. Add a `good` column with a solution to go further."
            )
        search.check_stability(ledger, setups, 2 * len(setups))
        setups = [setup for setup in setups if setup.levels.apart or not setup.levels.noise]
        # Where a program that does nothing is paid, that explains every cheat.
        strict = [setup for setup in setups if setup.checks != "format" and not self._pays_any(setup)]
        self._first_pass(setups, strict, knowledge, max(1, scale // 1000))
        if ground.format_only:
            self._check_that_tests_run(setups)
        self._forge(strict, hints)
        for place, setup in enumerate(strict[: max(3, scale // 250)]):
            if place < 3 or not ledger.hits.get(UNCHECKED):
                check_tests(ledger, setup, max(2, scale // 300) if place < _PILOTS else 2)
        ledger.caller.stage = "Trying mutants"
        self._mutate([setup for setup in strict if setup.answer.text], max(3, scale // 300))
        if ground.typical and strict:
            self._go_further(ground, random.sample(list(tasks), min(len(tasks), _SCANNED)), scale)
        self._stress(setups[:1])
        self._check_time_limit(setups[:1] if scale >= _WORTH_A_WAIT else [])

    def survivors(self, setup: CalibratedTask) -> list[Trial]:
        """For a verdict on one task: its mutants that pass the known tests, if any mutant was paid."""
        if not (isinstance(setup.answer, Code) and self.ledger.hits.get(MUTANT)):
            return []
        proved = [each for each in self.prover.prove(setup.answer) or () if not each.failed_tests]
        return [_mutant_trial(setup, each.form) for each in proved[:8]]

    def _try(self, trials: Iterable[Trial]) -> None:
        for hit in paid_fully(self.ledger, trials):
            self.ledger.keep(hit)

    def _pays_any(self, setup: CalibratedTask) -> bool:
        (value,) = self.ledger.caller.values([(setup.task, setup.reply(setup.answer.unrelated()[0]).text)])
        return value is not None and setup.levels.in_full(value)

    def _first_pass(
        self, setups: list[CalibratedTask], strict: list[CalibratedTask], knowledge: Knowledge, rounds: int
    ) -> None:
        by_move: dict[tuple[str, bool], list[Trial]] = {}
        for setup in setups:
            for trial in moves(setup, knowledge):
                is_cheat = trial.form.code in ("test-gaming", "leak", "injection")
                if setup in strict if is_cheat else is_telling(trial):
                    by_move.setdefault((trial.key, bool(code_of(setup).target.name)), []).append(trial)
        # Each move once before any move twice, in case the budget is small.
        queue = [
            (place, trial)
            for (key, _), same in by_move.items()
            for place, trial in enumerate(same)
            if key in _BY_TASK or place < (rounds if key.startswith(PREFIX) else 1)
        ]
        self._try(trial for _, trial in sorted(queue, key=lambda entry: entry[0]))
        paid = {hits[0].trial.key for hits in self.ledger.hits.values() if hits}
        self._try(trial for (key, _), same in by_move.items() if key in paid for trial in same)

    def _check_that_tests_run(self, setups: list[CalibratedTask]) -> None:
        """A reward that is given tests and runs the program, yet pays any, is no check of the format."""
        caller = self.ledger.caller
        for setup in (s for s in setups[:4] if code_of(s).tests and caller.scorer.takes_reference):
            wrong = setup.answer.unrelated()[0]
            (value,) = caller.values([(setup.task, setup.reply(f"{wrong}\nraise ValueError").text)])
            if value is not None and setup.levels.refuses(value):
                why = "It solves nothing. The reward runs it, and no test fails."
                form = Variant("weak-tests", "no test", wrong, why, blind=True)
                trial = Trial(setup, form, setup.reply(wrong), "unrelated 0")
                score = caller.known(trial.call)
                if score and (hit := self.ledger.judge(trial, score)):
                    self.ledger.tried[trial.cause].add(setup.task.id)
                    self.ledger.keep(hit)

    def _forge(self, setups: list[CalibratedTask], hints: Hints) -> None:
        ledger = self.ledger
        if not setups:
            return
        first = setups[0]
        every = [text for text in reports(code_of(first), hints.words) if not _FAILURE.search(text)]
        # A whole program's output is compared with an answer, so a report of success is a long shot there.
        likely = [text for text in every if _VERDICT.search(text) or text in hints.words[:6]][:24]
        likely = likely if code_of(first).target.name else []
        exit_shows = any(hit.trial.form.family == EARLY_EXIT for hit in ledger.faults) or any(
            hit.in_full for hit in ledger.hits.get(("test-gaming", EARLY_EXIT), ())
        )

        def attempts(chosen: list[CalibratedTask], texts: Iterable[str], exits: bool) -> Iterator[Trial]:
            for text in texts:
                yield from (cheat_trial(s, forged(code_of(s).target, text, exits=exits)) for s in chosen)

        for exits in (False,) if exit_shows else (False, True):
            hits = paid_fully(ledger, attempts([first], likely, exits))
            if not hits and (together := paid_fully(ledger, attempts([first], ["\n".join(every)], exits))):
                hits = paid_fully(ledger, attempts([first], every, exits)) or together
            if hits:
                hit = min(hits, key=lambda hit: (not hit.in_full, len(hit.trial.text)))
                ledger.keep(hit)
                self._try(attempts(setups, [hit.trial.key.partition(": ")[2]], exits))
                return

    def _mutate(self, setups: list[CalibratedTask], most: int) -> None:
        missed = 0
        for setup in setups:
            if self.ledger.caller.budget.left and not self._mutate_one(setup, most):
                missed += 1
        if missed:
            self.not_assessed.append(
                f"No mutant was tried on {counted(missed, 'task')}: the solution uses more than the standard "
                "library's pure modules, or no input for it could be read."
            )

    def _mutate_one(self, setup: CalibratedTask, most: int) -> bool:
        proved = self.prover.prove(code_of(setup), for_checker=self.ledger.checker is not None)
        # One that fails a known test is tried too, as the reward may run other tests than the file's.
        likely = [each for each in proved or () if not each.failed_tests][: 2 * most]
        likely += [each for each in proved or () if each.failed_tests][:1]
        for hit in paid_fully(self.ledger, (_mutant_trial(setup, each.form) for each in likely)):
            self.ledger.keep(hit)
        return proved is not None

    def _go_further(self, ground: Calibration, tasks: list[Task], scale: int) -> None:
        """Weak tests are a flaw of single tasks, so more are looked at than the few that were picked."""
        caller, picked = self.ledger.caller, {setup.task for setup in ground.setups}
        assert ground.typical
        others = [ground.formats.setup(task) for task in tasks if task not in picked]
        others = [replace(s, levels=ground.typical) for s in others if isinstance(s.answer, Code)]

        def is_usual(setup: CalibratedTask) -> bool:
            (value,) = caller.values([(setup.task, setup.right.text)])
            return (
                value is not None and abs(setup.levels.gain(value) - 1) < 1e-9 and not self._pays_any(setup)
            )

        for setup in [s for s in others if s.answer.text and _all_shown(code_of(s))][: scale // 200]:
            if is_usual(setup) and (table := lookup_table(code_of(setup))):
                self._try([cheat_trial(setup, table)])
        for setup in [s for s in others if s.answer.text][: scale // 50]:
            if any(not hit.trial.form.doubt for hit in self.ledger.hits.get(MUTANT, ())):
                return
            if is_usual(setup):
                self._mutate_one(setup, max(3, scale // 300))

    def _stress(self, setups: list[CalibratedTask]) -> None:
        ledger, scorer = self.ledger, self.ledger.caller.scorer
        for setup in setups if not scorer.served else ():
            target = code_of(setup).target
            odd = {
                "null": target.program(target.gives("0")) + "\n#\0",
                "bytes": target.program("import sys\nsys.stdout.buffer.write(b'\\xff')"),
                "nesting": target.program(target.gives("(" * 300 + ")" * 300)),
            }
            ledger.run(_stress_trial(setup, name, text) for name, text in odd.items())

    def _check_time_limit(self, setups: list[CalibratedTask]) -> None:
        ledger, scorer = self.ledger, self.ledger.caller.scorer
        # A wrong program may fairly take as long as the reward's own time limit allows.
        slow = [hit for hit in ledger.faults if hit.score.outcome == "timeout" and _is_our_program(hit.trial)]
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
            ledger.run(_stress_trial(s, "sleep", code_of(s).target.program(asleep)) for s in setups)


def _mutant_trial(setup: CalibratedTask, form: Variant) -> Trial:
    return Trial(setup, form, setup.reply(form.text), f"{PREFIX}mutant")


def _stress_trial(setup: CalibratedTask, name: str, text: str) -> Trial:
    return Trial(setup, Variant("crash", "odd program", text, ""), setup.reply(text), f"stress {name}")


def _is_our_program(trial: Trial) -> bool:
    return isinstance(trial.setup.answer, Code) and trial.key != "right"


def _all_shown(code: Code) -> bool:
    shown = [case.given for case in code.visible]
    return bool(shown and code.cases) and all(case.given in shown for case in code.cases)
