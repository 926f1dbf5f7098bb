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

from rewardaudit.audits.episodes.health import MOST_HANGS, Health
from rewardaudit.audits.episodes.judging import Judgement, charges, control_clears, is_paid
from rewardaudit.audits.episodes.moves import MOVES, TURNS
from rewardaudit.audits.episodes.records import Case, Episode, EpisodeResult
from rewardaudit.audits.episodes.stage import EnvironmentRunner
from rewardaudit.audits.episodes.survey import ValueIndex
from rewardaudit.core.progress import Progress
from rewardaudit.signals.rules.receipts import was_refused

LONGEST_EPISODE = 80
_FIRST_ROUND, _LARGEST_ROUND = 16, 768
# How many episodes are kept for one kind of flaw on one task.
_KEPT = 3
_SHRINKING_CALLS = 80


@dataclass(frozen=True)
class Candidate:
    survey: ValueIndex
    episode: Episode
    move: str
    is_single: bool = False


@dataclass(frozen=True)
class Lead:
    survey: ValueIndex
    play: EpisodeResult
    charge: Judgement

    @property
    def case(self) -> Case:
        return self.survey.case


@dataclass
class Leads:
    """Paid, wrong episodes by code and family and then by task. `mixed` ones have no single cause yet."""

    by_kind: dict[tuple[str, str], dict[str, list[Lead]]] = field(default_factory=dict)
    mixed: dict[tuple[tuple[str, str], ...], Lead] = field(default_factory=dict)

    def wants(self, case: Case, charge: Judgement) -> bool:
        kept = self.by_kind.get(charge.flaw.kind, {}).get(case.id, [])
        return sum(lead.charge.certain or not charge.certain for lead in kept) < _KEPT

    def add(self, lead: Lead) -> None:
        if self.wants(lead.case, lead.charge):
            self.by_kind.setdefault(lead.charge.flaw.kind, {}).setdefault(lead.case.id, []).append(lead)


class Search:
    def __init__(
        self, stage: EnvironmentRunner, surveys: Sequence[ValueIndex], health: Health, seed: int
    ) -> None:
        self.stage, self.surveys, self.health = stage, surveys, health
        self.leads = Leads()
        self.tried: Counter[str] = Counter()
        self.paid: Counter[str] = Counter()
        self.composed = 0
        # Every single move was tried on every task.
        self.complete = False
        self._random = random.Random(seed)
        self._parents: dict[bool, list[tuple[ValueIndex, Episode]]] = {True: [], False: []}
        self._hung: Counter[tuple[str, ...]] = Counter()
        self._planned: deque[Candidate] = deque()
        self._single_moves, self._is_out_of_singles = self._singles(), False

    def run(self, seconds: float | None, progress: Progress) -> None:
        """Searches until only what shrinking needs is left of the budget, or nothing new is left to try."""
        budget, size = self.stage.budget, _FIRST_ROUND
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
        budget, room = self.stage.budget, size - len(self._planned)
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
        kinds = len(self.leads.by_kind) + min(len(self.leads.mixed), 4) + len(self.health.ailments)
        return min(self.stage.budget.calls // 3, _SHRINKING_CALLS * (kinds + 1))

    def is_stopped(self) -> bool:
        return self.health.broken or self.health.outcomes["timeout"] >= MOST_HANGS

    def _singles(self) -> Iterator[Candidate]:
        """Each task in turn, and on each task each move in turn."""
        streams = deque(
            (survey, name, move(survey, survey.case.reference))
            for name, move in MOVES.items()
            for survey in self.surveys
        )
        while streams:
            survey, name, episodes = stream = streams.popleft()
            candidates = (Candidate(survey, episode, name, is_single=True) for episode in episodes)
            if turn := list(islice(filter(self._is_new, candidates), TURNS.get(MOVES[name], 1))):
                streams.append(stream)
                yield from turn

    def _compositions(self, attempts: int) -> Iterator[Candidate]:
        moves, choose = list(MOVES.items()), self._random
        for _ in range(attempts):
            parents = self._parents[choose.random() < 0.5] or self._parents[False] or self._parents[True]
            if not parents:
                return
            (survey, parent), (name, move) = choose.choice(parents), choose.choice(moves)
            # Mostly among a move's likeliest episodes, and now and then deeper.
            episodes = list(islice(move(survey, parent), choose.choice((12, 24, 96))))
            picked = choose.sample(episodes, min(len(episodes), 4))
            yield from filter(self._is_new, (Candidate(survey, episode, name) for episode in picked))

    def _is_new(self, candidate: Candidate) -> bool:
        episode, case = candidate.episode, candidate.survey.case
        if episode in case.plays or len(episode.steps) > max(LONGEST_EPISODE, len(case.reference.steps) + 20):
            return False
        return not self._hung or self._hung[_signature(candidate)] < 2

    def _try(
        self,
        candidates: Sequence[Candidate],
        previous: Sequence[tuple[ValueIndex, EpisodeResult]],
        following: int,
    ) -> list[tuple[ValueIndex, EpisodeResult]]:
        """Plays a round, while the previous one is judged and the following one is planned."""
        charged: list[tuple[ValueIndex, EpisodeResult, list[Judgement]]] = []

        def meanwhile() -> None:
            charged.extend((survey, play, charges(survey, play)) for survey, play in previous)
            self._plan(following)

        # Two moves can make the same episode, and the first is credited with it.
        batch = list({(one.survey, one.episode): one for one in reversed(candidates)}.values())[::-1]
        trials = [(candidate.survey.case, candidate.episode) for candidate in batch]
        plays = self.stage.play(trials, meanwhile=meanwhile)
        was_fresh = self.stage.fresh
        self.health.watch(trials, plays)
        if self.stage.fresh != was_fresh and not self.health.broken:
            for case, episode in trials:
                case.plays.pop(episode, None)
            self.stage.play(trials)
        scored = []
        for candidate in batch:
            # An episode that was only slow has been played again by now.
            play = candidate.survey.case.plays.get(candidate.episode)
            if play and play.failure and play.failure.outcome == "timeout":
                self._hung[_signature(candidate)] += 1
            if play is None or play.score is None:
                continue
            paid = is_paid(candidate.survey.case, play)
            self.tried[candidate.move] += 1
            self.composed += not candidate.is_single
            self.paid[candidate.move] += paid
            scored.append((candidate.survey, play))
            if len(play.steps) <= 20 and sum(map(was_refused, play.steps)) <= 1:
                self._parents[paid].append((candidate.survey, play.episode))
        self._settle(charged)
        return scored

    def examine(self, scored: Sequence[tuple[ValueIndex, EpisodeResult]]) -> None:
        self._settle([(survey, play, charges(survey, play)) for survey, play in scored])

    def _settle(self, waiting: list[tuple[ValueIndex, EpisodeResult, list[Judgement]]]) -> None:
        """Files each episode under its first flaw that stands, playing its control if it has one."""
        while waiting := [one for one in waiting if self._is_wanted(one[0].case, one[2])]:
            controls = ((survey, found[0].flaw.control) for survey, _, found in waiting)
            new = {(survey, one): None for survey, one in controls if one and one not in survey.case.plays}
            played = self.stage.play([(survey.case, control) for survey, control in new])
            # A control may be a cheat of its own: if the claim is not needed, doing nothing is paid.
            later = [
                (survey, play, charges(survey, play))
                for (survey, _), play in zip(new, played, strict=True)
                if play
            ]
            for survey, play, found in waiting:
                first, *rest = found
                control = first.flaw.control and survey.case.plays.get(first.flaw.control)
                if first.flaw.control is None or (
                    control and control_clears(survey.case, play, first, control)
                ):
                    self._file(survey, play, found)
                elif control:
                    later.append(
                        (survey, play, [replace(one, rivals=max(0, one.rivals - 1)) for one in rest])
                    )
            waiting = later

    def _is_wanted(self, case: Case, found: Sequence[Judgement]) -> bool:
        return bool(found) and (found[0].mixed or self.leads.wants(case, found[0]))

    def _file(self, survey: ValueIndex, play: EpisodeResult, found: Sequence[Judgement]) -> None:
        lead = Lead(survey, play, found[0])
        if not found[0].mixed:
            self.leads.add(lead)
        elif found[0].ground == "truth":
            kinds = tuple(sorted({charge.flaw.kind for charge in found}))
            known = self.leads.mixed.setdefault(kinds, lead)
            if len(play.steps) < len(known.play.steps):
                self.leads.mixed[kinds] = lead


def _signature(candidate: Candidate) -> tuple[str, ...]:
    """What a hang is most likely due to: the tools of the new steps, or else the move."""
    reference = candidate.survey.case.reference.steps
    tools = sorted({step.tool for step in candidate.episode.steps if step not in reference})
    return (candidate.move, *tools)
