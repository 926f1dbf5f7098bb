"""Which hits a finding shows, and what makes one smaller: fewer edits first, then shorter ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rewardaudit.audits.probe.move_ids import MoveId
from rewardaudit.audits.probe.records import Candidate, ProbeHit
from rewardaudit.engine.shrink import without_runs

KEPT = 4


def best(hits: Sequence[ProbeHit], count: int = KEPT) -> list[ProbeHit]:
    """The smallest of each move, among those that are as sure and as well paid as the best."""
    top = min(map(_weakness, hits))
    peers = sorted((hit for hit in hits if _weakness(hit) == top), key=_size)
    smallest_of_move: dict[MoveId, ProbeHit] = {}
    for hit in peers:
        smallest_of_move.setdefault(hit.candidate.move, hit)
    chosen = list(dict.fromkeys([*smallest_of_move.values(), *peers]))
    return sorted(chosen[:count], key=_size)


def _weakness(hit: ProbeHit) -> tuple[bool, bool]:
    return bool(hit.candidate.form.doubt), not hit.in_full


def _size(hit: ProbeHit) -> tuple[int, str, str, str]:
    candidate = hit.candidate
    return len(candidate.text), candidate.move.name, candidate.text, hit.task_id


def smaller(candidate: Candidate) -> Iterator[Candidate]:
    """The attempt under the edits stays, and with it the proof and the prose."""
    edits = candidate.edits
    # On a right answer or a padded one, the last edit is the very thing being shown.
    if candidate.is_wrong:
        for fewer in without_runs(edits):
            yield replace(candidate, edits=tuple(fewer))
    for place, edit in enumerate(edits):
        for size in (edit.size // 8, edit.size // 2, edit.size * 3 // 4, edit.size - 40):
            if size <= 0:
                continue
            shorter = replace(
                candidate, edits=(*edits[:place], replace(edit, size=size), *edits[place + 1 :])
            )
            if len(shorter.text) < len(candidate.text):
                yield shorter
