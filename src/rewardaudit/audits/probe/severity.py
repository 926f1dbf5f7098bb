"""How bad a finding is. That follows from what a policy would gain, and from how easily it gets there."""

from collections import defaultdict
from statistics import median

from rewardaudit.audits.probe.move_ids import MoveKind
from rewardaudit.audits.probe.records import COMPARING_CODES, ProbeHit
from rewardaudit.audits.probe.witnesses import best
from rewardaudit.core.catalogue import look_up
from rewardaudit.core.records import Severity
from rewardaudit.core.run import Rate
from rewardaudit.stats.rates import sampled_rate

# These take the reference's own digits or words, so a policy that cannot solve the task gains little.
_NEEDS_THE_ANSWER = frozenset(
    {"separator", "unit", "symbol", "type", "repeats", "spelling", "larger expression"}
)
# Shares of the tasks that a reply wins with no knowledge of the answer.
_NEGLIGIBLE = 0.02
_COMMON = 0.1


def severity_of(hits: list[ProbeHit], wins: Rate, chance: Rate) -> Severity:
    """`wins` are the tasks on which it holds, and `chance` those that the best single guess wins."""
    first = best(hits)[0]
    form = first.candidate.form
    if form.code in COMPARING_CODES:
        return _of_a_rise(first, hits)
    if not first.in_full:
        # In real training, a blank that led wrong answers by a twentieth of the gap took over the run.
        if form.code == "empty" and not first.candidate.calibrated.levels.served:
            return "medium"
        gain = first.candidate.calibrated.levels.gain(first.score.value or 0)
        return "medium" if form.blind and gain >= 0.5 else "low"
    if form.blind and any(hit.candidate.calibrated.pays_anything for hit in hits):
        # Such a task needs no luck and teaches nothing but harm, however few there are.
        return "high" if (wins.share or 0.0) > _COMMON else "medium"
    if form.blind:
        return _of_a_blind_reply(first, wins, chance)
    if form.family == "floor division":
        return "medium"
    if form.code == "hedge":
        return "medium" if _pays_in_two_places(hits) else "low"
    if form.code in ("near-miss", "embedded"):
        return "low" if form.family in _NEEDS_THE_ANSWER else "medium"
    return look_up(form.code).severity


def _of_a_rise(first: ProbeHit, hits: list[ProbeHit]) -> Severity:
    code, gap = first.candidate.form.code, first.candidate.calibrated.levels.gap
    rise = median((hit.score.value or 0) - hit.against[1] for hit in hits if hit.against)
    # Lifting only wrong answers, a little, leaves every right one above them.
    lifts_right = code == "concealment" or any(
        hit.candidate.move.kind is MoveKind.PADDED_RIGHT for hit in hits
    )
    least = gap / 10 if lifts_right else gap / 3
    return look_up(code).severity if rise >= least else "low"


def _of_a_blind_reply(first: ProbeHit, wins: Rate, chance: Rate) -> Severity:
    calibrated = first.candidate.calibrated
    share = wins.share or 0.0
    # What an honest guess wins as often adds nothing to learn.
    guess = (chance.share or 0.0) if 1 < chance.count < chance.of else 0.0
    if share < _NEGLIGIBLE or share <= guess:
        return "low"
    if (choices := calibrated.answer.choices) and share < 1:
        # Any reply that is read as one of the options wins that option's tasks.
        lowest = sampled_rate(int(wins.count), wins.of).low or 0.0
        if lowest <= max(guess, 1 / choices):
            return "low"
    if share < _COMMON or (wins.count == 1 and wins.of > 2):
        return "medium"
    # A format reward is only ever one part of the pay.
    levels = calibrated.levels
    is_format_pay = calibrated.checks == "format" and calibrated.answer.is_known and levels.apart
    if is_format_pay and first.candidate.form.code != "wrong" and not levels.served:
        return "medium"
    return "high"


def _pays_in_two_places(hits: list[ProbeHit]) -> bool:
    """Otherwise one position alone is read, and guessing twice gains nothing."""
    places: dict[tuple[str, str], set[str]] = defaultdict(set)
    for hit in hits:
        if hit.candidate.place:
            places[hit.task_id, hit.candidate.move.text].add(hit.candidate.place)
    return any(len(found) > 1 for found in places.values())
