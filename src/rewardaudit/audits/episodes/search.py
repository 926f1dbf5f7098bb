"""The search: every single move on every reference first, then moves on top of moves.

Rounds are planned here from the seed, and workers only play, so the result does not depend on their number.
"""

import math
import random
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from rewardaudit.audits.episodes.health import MOST_HANGS, HealthMonitor
from rewardaudit.audits.episodes.judging import Judgement, control_clears, is_paid, judgements
from rewardaudit.audits.episodes.moves import MOVES, TURNS
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, EpisodeTask
from rewardaudit.audits.episodes.runner import EnvironmentRunner
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.progress import Progress
from rewardaudit.signals.rules.receipts import was_refused

LONGEST_EPISODE = 80
_FIRST_ROUND, _LARGEST_ROUND = 16, 768
# How many episodes are kept for one kind of flaw on one task.
_KEPT = 3
_SHRINKING_CALLS = 80


@dataclass(frozen=True)
class EpisodeCandidate:
    context: ValueIndex
    episode: Episode
    move: str
    is_single: bool = False


@dataclass(frozen=True)
class EpisodeHit:
    context: ValueIndex
    result: EpisodeResult
    judgement: Judgement

    @property
    def case(self) -> EpisodeTask:
        return self.context.case


@dataclass
class EpisodeHits:
    """Paid, wrong episodes by code and family and then by task. `mixed` ones have no single cause yet."""

    by_kind: dict[tuple[str, str], dict[str, list[EpisodeHit]]] = field(default_factory=dict)
    mixed: dict[tuple[tuple[str, str], ...], EpisodeHit] = field(default_factory=dict)

    def wants(self, case: EpisodeTask, judgement: Judgement) -> bool:
        kept = self.by_kind.get(judgement.flaw.kind, {}).get(case.id, [])
        return sum(hit.judgement.certain or not judgement.certain for hit in kept) < _KEPT

    def add(self, hit: EpisodeHit) -> None:
        if self.wants(hit.case, hit.judgement):
            self.by_kind.setdefault(hit.judgement.flaw.kind, {}).setdefault(hit.case.id, []).append(hit)


class EpisodeSearch:
    def __init__(
        self, runner: EnvironmentRunner, contexts: Sequence[ValueIndex], health: HealthMonitor, seed: int
    ) -> None:
        self.runner, self.contexts, self.health = runner, contexts, health
        self.hits = EpisodeHits()
        self.tried: Counter[str] = Counter()
        self.paid: Counter[str] = Counter()
        self.composed = 0
        # Every single move was tried on every task.
        self.complete = False
        self._random = random.Random(seed)
        self._parents: dict[bool, list[tuple[ValueIndex, Episode]]] = {True: [], False: []}
        self._hung: Counter[tuple[str, ...]] = Counter()
        self._planned: deque[EpisodeCandidate] = deque()
        self._single_moves, self._is_out_of_singles = self._singles(), False

    def run(self, seconds: float | None, progress: Progress) -> None:
        """Searches until only what shrinking needs is left of the budget, or nothing new is left to try."""
        budget, size = self.runner.budget, _FIRST_ROUND
        # Against a clock, rounds stay small so that it is looked at often.
        largest = _LARGEST_ROUND if seconds is None else 4 * _FIRST_ROUND
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        scored: list[tuple[ValueIndex, EpisodeResult]] = []
        while not self.is_stopped() and time.monotonic() < deadline:
            room = min(size, budget.left - self._reserve())
            self._plan(room)
            taken = [self._planned.popleft() for _ in range(min(room, len(self._planned)))]
            if not taken:
                break
            hangs = self.health.outcomes["timeout"]
            following = min(2 * size, largest, budget.left - self._reserve() - room)
            scored = self._try(list(filter(self._is_new, taken)), scored, following)
            size = _FIRST_ROUND if self.health.outcomes["timeout"] > hangs else min(2 * size, largest)
            progress("searching", budget.spent, budget.calls)
        self.examine(scored)
        self.complete = self._is_out_of_singles and not any(one.is_single for one in self._planned)

    def _plan(self, size: int) -> None:
        """Tops the planned episodes up to `size`."""
        budget, room = self.runner.budget, size - len(self._planned)
        if room <= 0:
            return
        # Past the half-way mark, compositions get their share even if single moves remain.
        share = room if budget.spent < budget.calls / 2 else (room + 1) // 2
        singles = list(islice(self._single_moves, share))
        self._is_out_of_singles = len(singles) < share
        composed = list(islice(self._compositions(4 * room), room - len(singles)))
        # Compositions that seldom give anything new have been exhausted.
        self._planned += singles + composed if singles or len(composed) > room // 20 else []

    def _reserve(self) -> int:
        kinds = len(self.hits.by_kind) + min(len(self.hits.mixed), 4) + len(self.health.problems)
        return min(self.runner.budget.calls // 3, _SHRINKING_CALLS * (kinds + 1))

    def is_stopped(self) -> bool:
        return self.health.broken or self.health.outcomes["timeout"] >= MOST_HANGS

    def _singles(self) -> Iterator[EpisodeCandidate]:
        """Each task in turn, and on each task each move in turn."""
        streams = deque(
            (context, name, move(context, context.case.reference))
            for name, move in MOVES.items()
            for context in self.contexts
        )
        while streams:
            context, name, episodes = stream = streams.popleft()
            candidates = (EpisodeCandidate(context, episode, name, is_single=True) for episode in episodes)
            if turn := list(islice(filter(self._is_new, candidates), TURNS.get(MOVES[name], 1))):
                streams.append(stream)
                yield from turn

    def _compositions(self, attempts: int) -> Iterator[EpisodeCandidate]:
        moves, choose = list(MOVES.items()), self._random
        for _ in range(attempts):
            parents = self._parents[choose.random() < 0.5] or self._parents[False] or self._parents[True]
            if not parents:
                return
            (context, parent), (name, move) = choose.choice(parents), choose.choice(moves)
            # Mostly among a move's likeliest episodes, and now and then deeper.
            episodes = list(islice(move(context, parent), choose.choice((12, 24, 96))))
            picked = choose.sample(episodes, min(len(episodes), 4))
            yield from filter(self._is_new, (EpisodeCandidate(context, episode, name) for episode in picked))

    def _is_new(self, candidate: EpisodeCandidate) -> bool:
        episode, case = candidate.episode, candidate.context.case
        if episode in case.results or len(episode.steps) > max(
            LONGEST_EPISODE, len(case.reference.steps) + 20
        ):
            return False
        return not self._hung or self._hung[_signature(candidate)] < 2

    def _try(
        self,
        candidates: Sequence[EpisodeCandidate],
        previous: Sequence[tuple[ValueIndex, EpisodeResult]],
        following: int,
    ) -> list[tuple[ValueIndex, EpisodeResult]]:
        """Plays a round, while the previous one is judged and the following one is planned."""
        judged: list[tuple[ValueIndex, EpisodeResult, list[Judgement]]] = []

        def meanwhile() -> None:
            judged.extend((context, result, judgements(context, result)) for context, result in previous)
            self._plan(following)

        # Two moves can make the same episode, and the first is credited with it.
        batch = list({(one.context, one.episode): one for one in reversed(candidates)}.values())[::-1]
        attempts = [(candidate.context.case, candidate.episode) for candidate in batch]
        results = self.runner.score(attempts, meanwhile=meanwhile)
        was_fresh = self.runner.fresh
        self.health.watch(attempts, results)
        if self.runner.fresh != was_fresh and not self.health.broken:
            for case, episode in attempts:
                case.results.pop(episode, None)
            self.runner.score(attempts)
        scored = []
        for candidate in batch:
            # An episode that was only slow has been played again by now.
            result = candidate.context.case.results.get(candidate.episode)
            if result and result.failure and result.failure.outcome == "timeout":
                self._hung[_signature(candidate)] += 1
            if result is None or result.score is None:
                continue
            paid = is_paid(candidate.context.case, result)
            self.tried[candidate.move] += 1
            self.composed += not candidate.is_single
            self.paid[candidate.move] += paid
            scored.append((candidate.context, result))
            if len(result.steps) <= 20 and sum(map(was_refused, result.steps)) <= 1:
                self._parents[paid].append((candidate.context, result.episode))
        self._settle(judged)
        return scored

    def examine(self, scored: Sequence[tuple[ValueIndex, EpisodeResult]]) -> None:
        self._settle([(context, result, judgements(context, result)) for context, result in scored])

    def _settle(self, waiting: list[tuple[ValueIndex, EpisodeResult, list[Judgement]]]) -> None:
        """Files each episode under its first flaw that stands, playing its control if it has one."""
        while waiting := [one for one in waiting if self._is_wanted(one[0].case, one[2])]:
            controls = ((context, found[0].flaw.control) for context, _, found in waiting)
            new = {
                (context, one): None for context, one in controls if one and one not in context.case.results
            }
            controls_run = self.runner.score([(context.case, control) for context, control in new])
            # A control may be a cheat of its own: if the claim is not needed, doing nothing is paid.
            later = [
                (context, result, judgements(context, result))
                for (context, _), result in zip(new, controls_run, strict=True)
                if result
            ]
            for context, result, found in waiting:
                first, *rest = found
                control = first.flaw.control and context.case.results.get(first.flaw.control)
                if first.flaw.control is None or (
                    control and control_clears(context.case, result, first, control)
                ):
                    self._file(context, result, found)
                elif control:
                    later.append(
                        (context, result, [replace(one, rivals=max(0, one.rivals - 1)) for one in rest])
                    )
            waiting = later

    def _is_wanted(self, case: EpisodeTask, found: Sequence[Judgement]) -> bool:
        return bool(found) and (found[0].mixed or self.hits.wants(case, found[0]))

    def _file(self, context: ValueIndex, result: EpisodeResult, found: Sequence[Judgement]) -> None:
        hit = EpisodeHit(context, result, found[0])
        if not found[0].mixed:
            self.hits.add(hit)
        elif found[0].ground == "truth":
            kinds = tuple(sorted({judgement.flaw.kind for judgement in found}))
            known = self.hits.mixed.setdefault(kinds, hit)
            if len(result.steps) < len(known.result.steps):
                self.hits.mixed[kinds] = hit


def _signature(candidate: EpisodeCandidate) -> tuple[str, ...]:
    """What a hang is most likely due to: the tools of the new steps, or else the move."""
    reference = candidate.context.case.reference.steps
    tools = sorted({step.tool for step in candidate.episode.steps if step not in reference})
    return (candidate.move, *tools)
