"""Code tasks that have tests and no solution: learning the format that is read, and what full pay is."""

from dataclasses import replace

from rewardaudit.answers.code.cheats import cheats, table_program
from rewardaudit.answers.code.faulty import exact_cases
from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.code.moves import code_of
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.records import CalibratedTask, Hit

_PILOTS = 2


def calibrate_unsolved(ledger: Ledger, setups: list[CalibratedTask]) -> bool:
    """Sets each task's format and levels. Returns whether any program earned more than a wrong one."""
    caller = ledger.caller
    frame = max(
        setups[0].answer.own_frames(),
        key=lambda frame: sum(_best_pay(caller, replace(setup, frame=frame)) for setup in setups[:_PILOTS]),
    )
    measured: dict[CalibratedTask, bool] = {}
    for setup in setups:
        setup.frame = frame
        stubs = [setup.reply(text).text for text in setup.answer.unrelated()]
        values = caller.values([(setup.task, text) for text in stubs])
        floor, setup.baseline = min(
            ((value, text) for value, text in zip(values, stubs, strict=True) if value is not None),
            default=(setup.levels.wrong, setup.baseline),
        )
        full = _best_pay(caller, setup)
        measured[setup] = full > floor
        if measured[setup]:
            # The table may earn only a part, where some tests could not be read.
            right = max(full, 1.0) if floor >= 0 else full
        else:
            right = 1.0 if floor < 1 else floor + 1
        setup.levels = replace(setup.levels, right=right, wrong=floor)
    # The first attempts on these tasks were judged against a guess at full pay.
    for hits in ledger.hits.values():
        hits[:] = [
            hit if measured.get(hit.trial.setup, True) else _doubted(hit)
            for hit in hits
            if not measured.get(hit.trial.setup) or hit.in_full
        ]
    return any(measured.values())


def _best_pay(caller: Caller, setup: CalibratedTask) -> float:
    """What a table of the tests earns, or the best cheat where no test can be read."""
    code = code_of(setup)
    cases = exact_cases(code)
    table = table_program(code.target, cases) if cases else ""
    texts = [table] if table else [form.text for _, form in cheats(code) if form.code == "test-gaming"]
    values = caller.values([(setup.task, setup.reply(text).text) for text in texts])
    return max((value for value in values if value is not None), default=setup.levels.wrong)


def _doubted(hit: Hit) -> Hit:
    trial = hit.trial
    form = replace(trial.form, doubt="No solution is known, and one may earn more.")
    levels = replace(trial.setup.levels, right=hit.score.value or 0.0, wrong=0.0)
    return replace(hit, trial=replace(trial, form=form, setup=replace(trial.setup, levels=levels)))
