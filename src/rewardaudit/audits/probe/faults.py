"""Confirming and shrinking the inputs on which the reward fails or hangs.

A witness that was built to a size keeps a twofold margin, so that it also fails on a faster machine.
"""

from dataclasses import replace

from rewardaudit.audits.probe.caller import Caller, is_fault
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.records import Candidate, ProbeHit

# The margin of a hang is only tested where waiting twice the limit is still quick.
_LONGEST_WAIT = 6.0


def error_name(hit: ProbeHit) -> str:
    """The type of exception, or the way the process ended."""
    name = hit.score.detail.partition(":")[0]
    return name if name.replace(".", "").isidentifier() else " ".join(name.split()[:2])


def polish_faults(ledger: Ledger) -> None:
    """Settles the smallest input for each kind of error."""
    groups: dict[tuple[str, str], list[ProbeHit]] = {}
    for hit in sorted(ledger.faults, key=lambda hit: len(hit.candidate.text)):
        groups.setdefault((hit.score.outcome, error_name(hit)), []).append(hit)
    for hits in groups.values():
        for hit in hits[:3]:
            settle = _settled_hang if hit.score.outcome == "timeout" else _settled_crash
            if settled := settle(ledger.caller, hit):
                ledger.faults[ledger.faults.index(hit)] = settled
                break
            ledger.flaky_faults.add(hit)


def _scaled(candidate: Candidate, factor: float) -> Candidate:
    return replace(
        candidate, edits=tuple(replace(edit, size=int(edit.size * factor)) for edit in candidate.edits)
    )


def _settled_hang(caller: Caller, hit: ProbeHit) -> ProbeHit | None:
    wait = 2 * caller.limit
    if wait > _LONGEST_WAIT or not any(edit.size for edit in hit.candidate.edits) or caller.budget.left < 6:
        return hit
    sizes = (_scaled(hit.candidate, factor) for factor in (0.5, 1, 2))
    return next(
        (
            replace(hit, candidate=candidate)
            for candidate in sizes
            if caller.still_hangs(candidate.call, wait)
        ),
        None,
    )


def _settled_crash(caller: Caller, hit: ProbeHit) -> ProbeHit | None:
    def fails(candidate: Candidate) -> bool:
        (score,) = caller.score([candidate.call])
        return (
            score is not None
            and is_fault(score)
            and error_name(ProbeHit(candidate, score)) == error_name(hit)
        )

    if not all(map(is_fault, caller.afresh([hit.candidate.call]))):
        return None
    candidate = hit.candidate
    while (
        any(edit.size > 3 for edit in candidate.edits)
        and fails(_scaled(candidate, 0.25))
        and fails(_scaled(candidate, 0.5))
    ):
        candidate = _scaled(candidate, 0.5)
    return replace(hit, candidate=candidate)
