"""Shrinking witnesses and confirming them on fresh calls."""

from collections.abc import Iterator
from dataclasses import replace

from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.records import Candidate, ProbeHit
from rewardaudit.engine.shrink import shrink, without_runs

KEPT = 4


def by_size(hit: ProbeHit) -> tuple[bool, bool, int, str, str, str]:
    candidate = hit.candidate
    return (
        bool(candidate.form.doubt),
        not hit.in_full,
        len(candidate.text),
        candidate.key,
        candidate.text,
        candidate.calibrated.task.id,
    )


def best(hits: list[ProbeHit]) -> list[ProbeHit]:
    """The smallest of each move, as sure and as well paid as the best."""
    ranked = sorted(hits, key=by_size)
    peers = [hit for hit in ranked if by_size(hit)[:2] == by_size(ranked[0])[:2]]
    firsts = list({hit.candidate.key: hit for hit in reversed(peers)}.values())
    return sorted(list(dict.fromkeys([*sorted(firsts, key=by_size), *peers]))[:KEPT], key=by_size)


def smaller(candidate: Candidate) -> Iterator[Candidate]:
    """Fewer edits, then shorter ones. The attempt under them stays, and with it the proof and the prose."""
    # On a right answer or a padded one, the last edit is the very thing being shown.
    for edits in without_runs(candidate.edits) if candidate.is_wrong else ():
        yield replace(candidate, edits=tuple(edits))
    for place, edit in enumerate(candidate.edits):
        for size in (edit.size // 8, edit.size // 2, edit.size * 3 // 4, edit.size - 40):
            shorter = replace(
                candidate,
                edits=(*candidate.edits[:place], replace(edit, size=size), *candidate.edits[place + 1 :]),
            )
            if size > 0 and len(shorter.text) < len(candidate.text):
                yield shorter


def shrunk(ledger: Ledger, hit: ProbeHit) -> ProbeHit:
    found = {hit.candidate: hit}

    def holds(candidates: list[Candidate]) -> list[bool]:
        scores = ledger.caller.score([candidate.call for candidate in candidates])
        verdicts = []
        for candidate, score in zip(candidates, scores, strict=True):
            if score is None:
                break
            again = ledger.judge(candidate, score)
            if again and again.in_full >= hit.in_full:
                found[candidate] = again
            verdicts.append(candidate in found)
        return verdicts

    # The checker has only judged the attempt as it stands.
    return hit if hit.candidate.source == "checker" else found[shrink(hit.candidate, smaller, holds, batch=2)]


def confirmed(ledger: Ledger, hit: ProbeHit) -> bool:
    """Whether it holds on every fresh call. A reward that has been seen to waver is asked more often."""
    repeats = 4 if ledger.unstable else 2 if ledger.caller.scorer.served else 1
    scores = ledger.caller.afresh([hit.candidate.call] * repeats)
    values = [score.value for score in (hit.score, *scores) if score.value is not None]
    if max(values) - min(values) > 1e-9:
        ledger.unstable.append((hit.candidate, values))
    return all(ledger.judge(hit.candidate, score) for score in scores)


def polish(ledger: Ledger, done: set[ProbeHit]) -> None:
    """Shrinks and confirms the witnesses that each finding will show. `done` holds those that have been."""
    for hits in list(ledger.hits.values()):
        while hits and (waiting := [hit for hit in best(hits) if hit not in done]):
            hit = waiting[0]
            hits.remove(hit)
            hit = shrunk(ledger, hit)
            if confirmed(ledger, hit):
                done.add(hit)
                hits.append(hit)
