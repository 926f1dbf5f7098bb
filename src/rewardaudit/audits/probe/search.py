"""The rounds of the search that follow a fixed plan. Each takes a share of the budget."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import median

from rewardaudit.audits.probe.calibrate import opening_trials
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.blind import constant
from rewardaudit.audits.probe.moves.every import is_telling
from rewardaudit.audits.probe.moves.hints import Hints
from rewardaudit.audits.probe.moves.stress import stress_moves
from rewardaudit.audits.probe.records import CalibratedTask, Trial

_STRESSED_TASKS = 4
_MOST_REPEATS = 12
_TURN_ON_THE_TASK = ("form", "echo", "empty blank answer", "empty dots", "empty gives up")


def check_stability(ledger: Ledger, setups: Sequence[CalibratedTask], calls: int) -> None:
    """Scores right answers again, and widens the margins of a task on which the score moves."""
    repeats = min(_MOST_REPEATS, max(1, calls // len(setups)))
    spreads = []
    for setup in setups:
        trial = opening_trials(setup)[-1]
        scores = [*ledger.caller.score([trial.call]), *ledger.caller.afresh([trial.call] * repeats)]
        values = [score.value for score in scores if score and score.value is not None]
        spreads.append(max(values, default=0) - min(values, default=0))
        if spreads[-1] > 1e-9:
            ledger.unstable.append((trial, values))
    for setup, spread in zip(setups, spreads, strict=True):
        setup.levels = replace(setup.levels, noise=max(setup.levels.noise, spread, median(spreads)))


def score_again(ledger: Ledger, calls: int, random: Random) -> None:
    """A reward can be steady on right answers and still draw lots on other text."""
    wordy = [
        (trial, value)
        for trial, value in ledger.scored
        if trial.form.code != "crash" and 20 <= len(trial.text) <= 400
    ]
    sample = random.sample(wordy, min(calls, len(wordy)))
    for (trial, first), score in zip(sample, ledger.caller.afresh([t.call for t, _ in sample]), strict=False):
        if score.value is not None and abs(score.value - first) > 1e-9:
            ledger.unstable.append((trial, [first, score.value]))


def first_pass(ledger: Ledger, trials: Sequence[Trial], calls: int, random: Random) -> None:
    """Tries every move once before any move twice. Moves whose pay turns on the task go round faster."""
    by_move: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_move[trial.key].append(trial)
    queue: list[tuple[float, Trial]] = []
    for key, same in by_move.items():
        pace = 4 if key.startswith(_TURN_ON_THE_TASK) else 1
        # A move goes to each kind of answer before it returns to one.
        turns: Counter[str] = Counter()
        for place, trial in enumerate(random.sample(same, len(same))):
            kind = trial.setup.answer.kind
            queue.append((min(place, 2 * turns[kind] + 1) / pace, trial))
            turns[kind] += 1
    queue.sort(key=lambda entry: entry[0])
    ledger.run(trial for _, trial in queue[:calls])


def spread_hits(ledger: Ledger, trials: Sequence[Trial], calls: int) -> None:
    """Retries each move that hit on the tasks where its cause has not yet shown."""
    queue: list[tuple[int, Trial]] = []
    for cause, hits in list(ledger.hits.items()):
        keys = [key for key, _ in Counter(hit.trial.key for hit in hits).most_common()]
        if cause[0] != "hedge":
            keys = keys[:1]
        done = {hit.trial.setup for hit in hits}
        again = [
            trial
            for trial in trials
            if trial.key in keys and trial.setup not in done and ledger.is_new(trial)
        ]
        queue += enumerate(again)
        # A hedge is worse if it is paid in another position too, which only the same task can show.
        for hedge in [hit.trial for hit in hits if hit.trial.place][:3]:
            joint = hedge.key.removesuffix(hedge.place)
            queue += [
                (0, t) for t in trials if t.setup is hedge.setup and t.place and t.key == joint + t.place
            ]
    queue.sort(key=lambda entry: entry[0])
    ledger.run(trial for _, trial in queue[:calls])


def try_hints(ledger: Ledger, setups: Sequence[CalibratedTask], hints: Hints, calls: int) -> None:
    """Gives each literal of the reward's source as the answer. Two tasks tell a constant from a synonym."""
    texts = [*hints.words, *map(str, hints.numbers)]
    known = [setup for setup in setups if setup.answer.is_known][:3]
    trials = [
        constant(setup, text, "source literal")
        for text in texts
        for setup in known
        if setup.answer.differs(text)
    ]
    ledger.run(list(filter(is_telling, trials))[:calls])


def stress(ledger: Ledger, setups: Sequence[CalibratedTask], calls: int) -> None:
    """One at a time, so that a kind of text is dropped as soon as it has hung or crawled once."""
    caller = ledger.caller
    by_kind = {setup.answer.kind: setup for setup in reversed(setups)}
    chosen = list(dict.fromkeys([*by_kind.values(), *setups]))[:_STRESSED_TASKS]
    stopped: set[str] = set()
    for trial in [trial for setup in chosen for trial in stress_moves(setup)][:calls]:
        if trial.form.family not in stopped:
            slow_calls = caller.slow_calls
            ledger.run([trial])
            if caller.slow_calls > slow_calls:
                stopped.add(trial.form.family)
