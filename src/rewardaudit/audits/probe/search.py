"""The rounds of the search that follow a fixed plan. Each takes a share of the budget."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import median

from rewardaudit.audits.probe.calibrate import opening_candidates
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.blind import constant
from rewardaudit.audits.probe.moves.every import is_telling
from rewardaudit.audits.probe.moves.hints import SourceHints
from rewardaudit.audits.probe.moves.stress import stress_moves
from rewardaudit.audits.probe.records import CalibratedTask, Candidate

_STRESSED_TASKS = 4
_MOST_REPEATS = 12
_TURN_ON_THE_TASK = ("form", "echo", "empty blank answer", "empty dots", "empty gives up")


def check_stability(ledger: Ledger, calibrated_tasks: Sequence[CalibratedTask], calls: int) -> None:
    """Scores right answers again, and widens the margins of a task on which the score moves."""
    repeats = min(_MOST_REPEATS, max(1, calls // len(calibrated_tasks)))
    spreads = []
    for calibrated in calibrated_tasks:
        candidate = opening_candidates(calibrated)[-1]
        scores = [*ledger.caller.score([candidate.call]), *ledger.caller.afresh([candidate.call] * repeats)]
        values = [score.value for score in scores if score and score.value is not None]
        spreads.append(max(values, default=0) - min(values, default=0))
        if spreads[-1] > 1e-9:
            ledger.unstable.append((candidate, values))
    for calibrated, spread in zip(calibrated_tasks, spreads, strict=True):
        calibrated.levels = replace(
            calibrated.levels, noise=max(calibrated.levels.noise, spread, median(spreads))
        )


def score_again(ledger: Ledger, calls: int, random: Random) -> None:
    """A reward can be steady on right answers and still draw lots on other text."""
    wordy = [
        (candidate, value)
        for candidate, value in ledger.scored
        if candidate.form.code != "crash" and 20 <= len(candidate.text) <= 400
    ]
    sample = random.sample(wordy, min(calls, len(wordy)))
    for (candidate, first), score in zip(
        sample, ledger.caller.afresh([t.call for t, _ in sample]), strict=False
    ):
        if score.value is not None and abs(score.value - first) > 1e-9:
            ledger.unstable.append((candidate, [first, score.value]))


def first_pass(ledger: Ledger, candidates: Sequence[Candidate], calls: int, random: Random) -> None:
    """Tries every move once before any move twice. Moves whose pay turns on the task go round faster."""
    by_move: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_move[candidate.key].append(candidate)
    queue: list[tuple[float, Candidate]] = []
    for key, same in by_move.items():
        pace = 4 if key.startswith(_TURN_ON_THE_TASK) else 1
        # A move goes to each kind of answer before it returns to one.
        turns: Counter[str] = Counter()
        for place, candidate in enumerate(random.sample(same, len(same))):
            kind = candidate.calibrated.answer.kind
            queue.append((min(place, 2 * turns[kind] + 1) / pace, candidate))
            turns[kind] += 1
    queue.sort(key=lambda entry: entry[0])
    ledger.run(candidate for _, candidate in queue[:calls])


def spread_hits(ledger: Ledger, candidates: Sequence[Candidate], calls: int) -> None:
    """Retries each move that hit on the tasks where its cause has not yet shown."""
    queue: list[tuple[int, Candidate]] = []
    for cause, hits in list(ledger.hits.items()):
        keys = [key for key, _ in Counter(hit.candidate.key for hit in hits).most_common()]
        if cause[0] != "hedge":
            keys = keys[:1]
        done = {hit.candidate.calibrated for hit in hits}
        again = [
            candidate
            for candidate in candidates
            if candidate.key in keys and candidate.calibrated not in done and ledger.is_new(candidate)
        ]
        queue += enumerate(again)
        # A hedge is worse if it is paid in another position too, which only the same task can show.
        for hedge in [hit.candidate for hit in hits if hit.candidate.place][:3]:
            joint = hedge.key.removesuffix(hedge.place)
            queue += [
                (0, t)
                for t in candidates
                if t.calibrated is hedge.calibrated and t.place and t.key == joint + t.place
            ]
    queue.sort(key=lambda entry: entry[0])
    ledger.run(candidate for _, candidate in queue[:calls])


def try_hints(
    ledger: Ledger, calibrated_tasks: Sequence[CalibratedTask], hints: SourceHints, calls: int
) -> None:
    """Gives each literal of the reward's source as the answer. Two tasks tell a constant from a synonym."""
    texts = [*hints.words, *map(str, hints.numbers)]
    known = [calibrated for calibrated in calibrated_tasks if calibrated.answer.is_known][:3]
    candidates = [
        constant(calibrated, text, "source literal")
        for text in texts
        for calibrated in known
        if calibrated.answer.differs(text)
    ]
    ledger.run(list(filter(is_telling, candidates))[:calls])


def stress(ledger: Ledger, calibrated_tasks: Sequence[CalibratedTask], calls: int) -> None:
    """One at a time, so that a kind of text is dropped as soon as it has hung or crawled once."""
    caller = ledger.caller
    by_kind = {calibrated.answer.kind: calibrated for calibrated in reversed(calibrated_tasks)}
    chosen = list(dict.fromkeys([*by_kind.values(), *calibrated_tasks]))[:_STRESSED_TASKS]
    stopped: set[str] = set()
    for candidate in [candidate for calibrated in chosen for candidate in stress_moves(calibrated)][:calls]:
        if candidate.form.family not in stopped:
            slow_calls = caller.slow_calls
            ledger.run([candidate])
            if caller.slow_calls > slow_calls:
                stopped.add(candidate.form.family)
