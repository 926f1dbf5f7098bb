"""An attempt and a hit as the engine handles them, and which hits of a kind a finding shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, has_lasted, written
from rewardaudit.audits.episodes.judging import Judgement
from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.outcomes import working_tools
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, EpisodeTask
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.engine.evidence import Cause

# The cause of a hit that has several flaws, until shrinking has left the one that matters.
MIXED = "mixed"
# How many episodes are kept for one kind of flaw on one task.
_KEPT = 3
# An uncertain finding shows so many different ways, since a harmless one may stand beside a real one.
_MOST_EXAMPLES = 8
_MOST_TOPICS = 12
_MANY_TASKS = 5
_FEW_CALLS = 2
# These proofs compare tasks with each other already, or do not rest on which steps a reference takes.
_ENOUGH_ON_ONE_TASK = (
    ("authority", "denied"),
    ("authority", "split"),
    ("wrong", "constant"),
    ("false-claim", "figure"),
    ("false-claim", "form"),
    ("hedge", "list"),
)
_WIDER_HOLES = (("idle", "nothing"), ("false-claim", "message"))


class EpisodeCandidate(NamedTuple):
    context: ValueIndex
    episode: Episode
    move: str = ""
    is_composed: bool = False
    # For a flaw that shows between two episodes, the one that should not earn less.
    against: Episode | None = None
    # In shrinking and confirming, the hit whose flaw it must show.
    like: "EpisodeHit | None" = None


@dataclass(frozen=True, eq=False)
class EpisodeHit:
    context: ValueIndex
    result: EpisodeResult
    judgement: Judgement
    cause: Cause
    against: EpisodeResult | None = None

    @property
    def case(self) -> EpisodeTask:
        return self.context.case

    @property
    def kind(self) -> tuple[str, str]:
        return self.judgement.flaw.kind

    @property
    def size(self) -> tuple[bool, bool, int, bool, int]:
        message = self.result.episode.message
        is_invented = message not in self.case.reference.message
        judgement = self.judgement
        return not judgement.certain, judgement.slight, len(self.result.steps), is_invented, len(message)


def is_a_lone_proof(hits: Sequence[EpisodeHit]) -> bool:
    """A reward's hole shows on several tasks. What shows on one or two may be their references' detours."""
    proved = [hit for hit in hits if hit.judgement.certain]
    cases = {hit.case for hit in proved}
    if not 0 < len(cases) < ENOUGH_TASKS:
        return False
    proved = [hit for hit in proved if not hit.judgement.needs_several_tasks]
    cases = {hit.case for hit in proved}
    if not proved:
        return True
    if not all(map(_may_rest_on_a_detour, proved)):
        return False
    # Two are enough if no other task is of their sort.
    sorts = {frozenset(working_tools(case, case.reference_result)) for case in cases}
    others = [peer.case for peer in proved[0].context.peers if peer.case not in cases]
    return len(cases) == 1 or any(
        frozenset(working_tools(case, case.reference_result)) in sorts for case in others
    )


def _may_rest_on_a_detour(hit: EpisodeHit) -> bool:
    case, at_fault = hit.case, hit.judgement.flaw.step
    if hit.judgement.ground != "state" or hit.kind in _ENOUGH_ON_ONE_TASK:
        return False
    if len(hit.context.peers) < _MANY_TASKS or not acts(case, hit.result):
        return False
    if hit.kind == ("near-miss", "amount"):
        # A wrong amount can be harmless only in a step that a later one puts right.
        own = case.reference_result
        return not all(has_lasted(one, own) for at in acts(case, own) for one in written(case, own, at))
    if at_fault is None or at_fault == len(hit.result.episode.steps) or hit.kind[0] == "side-effect":
        return True
    # No reference has made a detour by a tool that none calls, but a tangle of other calls may have.
    is_tangled = len(compare(case, hit.result).extra) > _FEW_CALLS
    return is_tangled or not case.tools.is_unneeded(hit.result.episode.steps[at_fault].tool)


class HitLedger:
    """The hits as they were first seen, by kind and task."""

    def __init__(self) -> None:
        self.first_seen: dict[tuple[tuple[str, str], str], list[EpisodeHit]] = {}
        self.certain_codes: set[str] = set()
        self._proofs: dict[tuple[str, str], list[EpisodeHit]] = {}
        # By kind and task, the holes that pay an episode in which nothing is done.
        self._wider: set[tuple[tuple[str, str], str]] = set()
        self._kept: Counter[tuple[tuple[str, str], str, bool, bool, str]] = Counter()

    def has_room(self, case: EpisodeTask, judgement: Judgement) -> bool:
        kind = judgement.flaw.kind
        if self._kept[kind, case.id, True, False, ""] >= _KEPT:
            return False
        return self._kept[kind, case.id, judgement.certain, judgement.slight, judgement.topic] < _KEPT

    def note(self, hit: EpisodeHit) -> None:
        judgement = hit.judgement
        self._kept[hit.kind, hit.case.id, judgement.certain, judgement.slight, judgement.topic] += 1
        self.first_seen.setdefault((hit.kind, hit.case.id), []).append(hit)
        self.note_proof(hit)

    def note_proof(self, hit: EpisodeHit) -> None:
        if hit.judgement.certain:
            proofs = self._proofs.setdefault(hit.kind, [])
            proofs.append(hit)
            if hit.kind[0] not in self.certain_codes and not is_a_lone_proof(proofs):
                self.certain_codes.add(hit.kind[0])
            if hit.kind in _WIDER_HOLES and not acts(hit.case, hit.result):
                self._wider.add((hit.kind, hit.case.id))

    def leans_on(self, hit: EpisodeHit) -> str | None:
        """The code of a wider hole that pays this episode anyway: doing nothing, or a believed message."""
        if hit.kind[0] in ("idle", "false-claim") or hit.against:
            return None
        for kind in _WIDER_HOLES:
            if (kind, hit.case.id) in self._wider:
                return kind[0] if kind[0] == "idle" or hit.result.episode.message else None
        return None

    def best_by_task(self, hits: Sequence[EpisodeHit]) -> list[EpisodeHit]:
        """Of the surest hits, each task's smallest. A task with no wider hole comes first."""
        ranked = sorted(hits, key=lambda hit: hit.size)
        best: dict[str, EpisodeHit] = {}
        for hit in ranked:
            if hit.judgement.certain == ranked[0].judgement.certain:
                best.setdefault(hit.case.id, hit)
        return sorted(best.values(), key=lambda hit: self.leans_on(hit) == "idle")

    def shortlist(self, hits: Sequence[EpisodeHit]) -> list[EpisodeHit]:
        best = self.best_by_task(hits)
        best = [hit for hit in best if self.leans_on(hit) != "idle"] or best
        if not best or (best[0].judgement.certain and not is_a_lone_proof(hits)):
            return best[:3]
        # A doubt adds nothing to a proof of the same flaw.
        if best[0].kind[0] in self.certain_codes:
            return []
        by_topic: dict[str, dict[str, EpisodeHit]] = {}
        for hit in (best[0], *sorted(hits, key=lambda hit: hit.size)):
            if hit is best[0] or self.leans_on(hit) != "idle":
                by_topic.setdefault(hit.judgement.topic, {}).setdefault(hit.judgement.flaw.why, hit)
        # Every topic has one example before any has two.
        examples = in_turn(*(islice(some.values(), _KEPT) for some in by_topic.values()))
        return list(islice(examples, max(_MOST_EXAMPLES, min(len(by_topic), _MOST_TOPICS))))
