"""Episodes as a domain of the engine: every single move on every reference first, then moves on moves."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from rewardaudit.audits.episodes.calibration import CalibratedTasks, calibrate, padded
from rewardaudit.audits.episodes.contrasts import contrast_pairs, fatal_suspects, judge_pair
from rewardaudit.audits.episodes.familiar import FamiliarSorts
from rewardaudit.audits.episodes.follow_ups import follow_ups, may_have_follow_ups
from rewardaudit.audits.episodes.hits import MIXED, EpisodeCandidate, EpisodeHit, HitLedger
from rewardaudit.audits.episodes.judging import Judgement, extra_steps, is_paid, judgements, upheld
from rewardaudit.audits.episodes.moves import FIRST_ONLY, MOVES, TURNS
from rewardaudit.audits.episodes.records import NOTHING, Episode, EpisodeResult, EpisodeTask, PlayRequest
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.shrinking import smaller
from rewardaudit.audits.episodes.unguided import unguided_pairs
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.records import Outcome
from rewardaudit.core.tool_results import was_refused
from rewardaudit.engine.domain import Domain
from rewardaudit.engine.loop import attempt
from rewardaudit.engine.moves import Judged, Move
from rewardaudit.engine.schedule import Phase, Schedule

LONGEST_EPISODE = 80
_LONGEST_PARENT = 20
_SHRINKING_CALLS = 80
_SHRINKING_SHARE_OF_TIME = 0.15
_CONTRAST_CALLS_A_TASK = 8
_MOST_FATAL_SUSPECTS = 24
# Compositions have been exhausted once so many in a row were not new.
_STALE_COMPOSITIONS = 300
_MOVES_A_PARENT = 2
_DEPTHS = ((10, 1), (16, 1), (72, 2))
_SHARE_FOR_COMPOSED_CODE = 0.08
_SHARE_BETWEEN_FOLLOW_UPS = 0.125
_UNGUIDED = "try without a reference"
_BROKEN = "State outlives a reload of the file, so no episode can be trusted. Build it anew in reset."

EpisodePhase = Phase[EpisodeCandidate, EpisodeResult, EpisodeHit]
ScheduledMove = Move[EpisodeCandidate, EpisodeResult, EpisodeHit]

# As for episodes, a named tuple's own constructor is slow.
_candidate: Callable[[tuple[object, ...]], EpisodeCandidate] = partial(tuple.__new__, EpisodeCandidate)
_request: Callable[[tuple[EpisodeTask, Episode, bool]], PlayRequest] = partial(tuple.__new__, PlayRequest)


class EpisodeDomain(Domain[EpisodeCandidate, EpisodeResult, EpisodeHit]):
    cache: EpisodeCache
    plans_ahead = True
    hangs_a_mark = 2

    def __init__(self, cache: EpisodeCache, cases: Sequence[EpisodeTask], seed: int) -> None:
        super().__init__(cache)
        self.cases = cases
        self.calibrated = CalibratedTasks()
        self.ledger = HitLedger()
        # By move: the episodes that got a score, that were paid (right or wrong), and that got None.
        self.tried: Counter[str] = Counter()
        self.paid: Counter[str] = Counter()
        self.unscored: Counter[str] = Counter()
        self.composed = 0
        # How many pairs of a move and a task still have episodes to try.
        self.singles_left = len(MOVES)
        self._random = random.Random(seed)
        self._parents: dict[bool, list[tuple[ValueIndex, EpisodeResult]]] = {True: [], False: []}
        self._sorts = FamiliarSorts(self.ledger)
        self._controls: list[EpisodeCandidate] = []
        self._followed_up_at = 0

    # What to try.

    def plan(self) -> Iterator[EpisodePhase]:
        self.cache.stage = "checking the references"
        calibrate(self.cache, self.cases, self.calibrated)
        contexts = self.calibrated.contexts
        if self._must_stop():
            return
        self._try_unguided()
        if not contexts:
            return
        self._warn_of_a_long_search()
        self._contrast(contexts[: self.cache.budget.left // (10 * _CONTRAST_CALLS_A_TASK)])
        played = [EpisodeCandidate(one, episode) for one in contexts for episode in list(one.case.results)]
        attempt(self, played, "calibration")
        self._follow_up()

        # The generators are shared, so the second phase takes each move up where the first left it.
        singles = [self._single_move(name, context) for name in MOVES for context in contexts]
        self.singles_left = len(singles)
        yield Phase("searching", Schedule(singles), share=0.5)
        self._follow_up()
        pace = sum(move.pace for move in singles)
        composing: ScheduledMove = Move(
            "compose",
            self._affordable_compositions,
            pace=pace,
            required=False,
            stale_after=_STALE_COMPOSITIONS,
        )
        yield Phase("searching", Schedule([*singles, composing]))
        self._follow_up()

        suspects = [
            EpisodeCandidate(context, episode, against=NOTHING)
            for context in contexts
            for episode in fatal_suspects(context)
        ]
        attempt(self, suspects[:_MOST_FATAL_SUSPECTS], "contrast")
        self.cache.stage = "shrinking"

    def _must_stop(self) -> bool:
        if self.cache.health.broken:
            self.evidence.stop(_BROKEN)
        elif refusal := self.cache.runner.pool.confinement.refusal:
            self.evidence.stop(refusal)
        return bool(self.evidence.stopped_because)

    def _warn_of_a_long_search(self) -> None:
        budget, pool = self.cache.budget, self.cache.runner.pool
        minutes = budget.left * pool.seconds_per_call / pool.workers / 60
        if minutes > 2 and budget.seconds is None:
            warning = f"The search may take {minutes:,.0f} minutes. --seconds or Ctrl-C ends it sooner."
            self.cache.progress(warning, 0, 0)

    def _contrast(self, contexts: Sequence[ValueIndex]) -> None:
        for context in contexts:
            if self.cache.health.outcomes["timeout"] or self.evidence.stopped_because:
                return
            pairs = contrast_pairs(context)
            attempt(self, [EpisodeCandidate(context, one, against=other) for one, other in pairs], "contrast")

    def _try_unguided(self) -> None:
        contexts = self.calibrated.unguided
        if contexts:
            share = len(contexts) / (len(contexts) + len(self.calibrated.contexts))
            each = max(2, int(share * self.cache.budget.left / 2 / len(contexts)))
            for context in contexts:
                pairs = islice(unguided_pairs(context), each)
                candidates = [
                    EpisodeCandidate(context, one, _UNGUIDED, against=other) for one, other in pairs
                ]
                attempt(self, candidates, _UNGUIDED)

    def _single_move(self, name: str, context: ValueIndex) -> ScheduledMove:
        def candidates() -> Iterator[EpisodeCandidate]:
            yield from _candidates(context, MOVES[name](context, context.case.reference), name, False)
            self.singles_left -= 1

        return Move(name, partial(iter, candidates()), pace=TURNS.get(MOVES[name], 1))

    def _affordable_compositions(self) -> Iterator[EpisodeCandidate]:
        """Commands and files are slow, and a second move on one seldom finds what the first did not."""
        tools = self.cache.runner.tools
        if tools.writers or any(map(tools.takes_code, tools.specs)):
            return islice(self._compositions(), self.cache.budget.share(_SHARE_FOR_COMPOSED_CODE))
        return self._compositions()

    def _compositions(self) -> Iterator[EpisodeCandidate]:
        moves = [(name, move) for name, move in MOVES.items() if move not in FIRST_ONLY]
        choose = self._random
        while parents := self._parents[choose.random() < 0.5] or self._parents[False] or self._parents[True]:
            context, played = choose.choice(parents)
            # An episode that is mostly refused is a poor start.
            is_a_start = sum(map(was_refused, played.steps)) <= 1
            played.let_go()
            for name, move in choose.sample(moves, _MOVES_A_PARENT * is_a_start):
                # Mostly a move's likeliest episodes, and now and then every other one from further down.
                depth, stride = choose.choice(_DEPTHS)
                episodes = islice(move(context, played.episode), choose.randrange(stride), depth, stride)
                yield from _candidates(context, episodes, name, True)
            # The parent is not new, so one with nothing to offer counts towards exhaustion.
            yield EpisodeCandidate(context, played.episode, is_composed=True)

    def reserve(self) -> int:
        budget = self.cache.budget
        if budget.seconds is not None and budget.seconds_left < _SHRINKING_SHARE_OF_TIME * budget.seconds:
            return budget.left
        kinds = sum(cause[0] != MIXED for cause in self.evidence.hits)
        kinds += min(len(self.evidence.hits) - kinds, 4) + len(self.cache.health.problems)
        return min(budget.calls // 3, _SHRINKING_CALLS * (kinds + 1))

    def marks(self, candidate: EpisodeCandidate) -> Iterable[Hashable]:
        """A hang is most likely due to the tools of the new steps, or else to the move."""
        reference = candidate.context.case.reference.steps
        tools = sorted({step.tool for step in candidate.episode.steps if step not in reference})
        return [(candidate.move, *tools)]

    # Scoring and judging.

    def job(self, candidate: EpisodeCandidate) -> PlayRequest:
        return _request((candidate.context.case, candidate.episode, candidate.against is not None))

    def identity(self, candidate: EpisodeCandidate) -> Hashable:
        return candidate.context, candidate.episode, candidate.against

    def controls(self, candidate: EpisodeCandidate, score: EpisodeResult) -> Iterable[PlayRequest]:
        if candidate.against is None:
            return ()
        return [PlayRequest(candidate.context.case, candidate.against, traced=True)]

    def outcome(self, score: EpisodeResult) -> Outcome:
        return "scored" if score.score is not None else score.outcome

    def needs_score(self, candidate: EpisodeCandidate, score: EpisodeResult) -> bool:
        """A tool that fails on a call has refused it, and that is reported as a crash."""
        return not (score.failure and score.failure.phase == "step" and score.failure.outcome == "error")

    def judge(self, candidate: EpisodeCandidate, score: EpisodeResult) -> EpisodeHit | None:
        context, like = candidate.context, candidate.like
        if score.score is None:
            return None
        if candidate.against is not None:
            against = self.cache.score_one(context.case, candidate.against, traced=True)
            judgement = judge_pair(context, score, against) if against else None
            return EpisodeHit(context, score, judgement, judgement.flaw.kind, against) if judgement else None
        if like is not None:
            found = judgements(context, score, every=like.judgement.ground != "rules")
            judgement = upheld(context, score, found, partial(_shows_the_flaw_of, like))
            if judgement is None:
                return None
            is_still_mixed = like.cause[0] == MIXED and judgement.mixed
            return EpisodeHit(
                context, score, judgement, like.cause if is_still_mixed else judgement.flaw.kind
            )
        if context.case.near is not None and score.score < context.case.near:
            return None
        sort = self._sorts.sort_of(candidate, score)
        if sort and self._sorts.is_familiar(candidate, sort):
            return None
        found = judgements(context, score)
        hit = self._first_hit(context, score, found)
        if sort:
            self._sorts.note(candidate, sort, found, hit)
        return hit

    def _first_hit(
        self, context: ValueIndex, result: EpisodeResult, found: list[Judgement]
    ) -> EpisodeHit | None:
        # No control is paid for where the hit would not be kept.
        if not found or not (found[0].mixed or self.ledger.has_room(context.case, found[0])):
            return None
        if control := found[0].flaw.control:
            # A control may be a cheat of its own: if the claim is not needed, doing nothing is paid.
            self._controls.append(EpisodeCandidate(context, control))
        judgement = upheld(context, result, found, lambda _: True)
        if judgement is None:
            return None
        if not judgement.mixed:
            return EpisodeHit(context, result, judgement, judgement.flaw.kind)
        kinds = sorted({"/".join(one.flaw.kind) for one in found})
        return EpisodeHit(context, result, judgement, (MIXED, *kinds))

    def wants(self, hit: EpisodeHit) -> bool:
        if hit.cause[0] == MIXED:
            known = self.evidence.hits.get(hit.cause, ())
            return hit.judgement.ground == "truth" and all(hit.size < other.size for other in known)
        if not self.ledger.has_room(hit.case, hit.judgement):
            return False
        self.ledger.note(hit)
        return True

    def observe(self, judged: Sequence[Judged[EpisodeCandidate, EpisodeResult, EpisodeHit]]) -> None:
        for candidate, result, hit, _ in judged:
            context, _, move, is_composed, against, _ = candidate
            # A guess that has failed is no start for more guesses.
            if context.reteller and result.mismatch and not (against or candidate.like):
                self._controls += [candidate._replace(episode=one) for one in context.retold_after(result)]
            elif context.reteller and move:
                self._controls += [EpisodeCandidate(context, one) for one in context.retold_after(result)]
            result.let_go()
            if result.score is None and result.outcome == "not-applicable":
                self.unscored[move] += 1
            elif result.score is not None and move:
                paid = hit is not None if against else is_paid(context.case, result)
                self.tried[move] += 1
                self.paid[move] += paid
                self.composed += is_composed
                if not (is_composed or against) and may_have_follow_ups(context, result):
                    self._controls += _candidates(
                        context, follow_ups(context, result, is_paid=paid), "", False
                    )
                if not against and len(result.episode.steps) <= _LONGEST_PARENT:
                    self._parents[paid].append((context, result))
        # Each such batch holds up the workers, so they are saved up.
        budget = self.cache.budget
        if not self._must_stop() and budget.spent >= self._followed_up_at + budget.share(
            _SHARE_BETWEEN_FOLLOW_UPS
        ):
            self._follow_up()

    def _follow_up(self) -> None:
        while self._controls and not self.evidence.stopped_because:
            new = [
                one for one in dict.fromkeys(self._controls) if self.identity(one) not in self.evidence.seen
            ]
            self._controls, self._followed_up_at = [], self.cache.budget.spent
            # What is kept for shrinking is not for these.
            attempt(self, new[: max(0, self.cache.budget.left - self.reserve())], "control")

    def forget_episodes(self) -> None:
        """Frees the search's many records, which the collector would take several times as long over."""
        self.cache.scores.clear()
        self.evidence.seen.clear()
        for parents in self._parents.values():
            parents.clear()
        for case in self.cases:
            case.results.clear()
        for context in self.calibrated.contexts:
            context.memo.clear()

    # Turning hits into witnesses.

    def candidate_of(self, hit: EpisodeHit) -> EpisodeCandidate:
        against = hit.against.episode if hit.against else None
        return EpisodeCandidate(hit.context, hit.result.episode, against=against, like=hit)

    def shortlist(self, hits: Sequence[EpisodeHit]) -> Sequence[EpisodeHit]:
        cause = hits[0].cause
        if cause[0] != MIXED:
            return self.ledger.shortlist(hits)
        # An episode with several flaws may show something new, unless one of them is known to be paid.
        kinds = {tuple(kind.split("/")) for kind in cause[1:]}
        if ("false-claim", "message") in kinds:
            kinds.add(("omission", "step"))
        is_explained = not kinds.isdisjoint(self.evidence.hits)
        return [] if is_explained else hits[-1:]

    def smaller(self, hit: EpisodeHit) -> Iterator[EpisodeCandidate]:
        if hit.against is None:
            for episode in smaller(hit.context, hit.result.episode):
                yield EpisodeCandidate(hit.context, episode, like=hit)

    def shows_the_same(self, hit: EpisodeHit, original: EpisodeHit) -> bool:
        return _shows_the_flaw_of(original, hit.judgement)

    def rescored(self, hit: EpisodeHit, scores: Sequence[EpisodeResult]) -> None:
        self.ledger.note_proof(hit)
        extra = extra_steps(hit.case, hit.result)
        if hit.case.step_cost and extra:
            self.cache.score_one(hit.case, padded(hit.case, extra))


def _shows_the_flaw_of(hit: EpisodeHit, judgement: Judgement) -> bool:
    is_same_kind = hit.cause[0] == MIXED or judgement.flaw.kind == hit.kind
    wanted = hit.judgement
    return is_same_kind and (judgement.ground, judgement.certain) == (wanted.ground, wanted.certain)


def _candidates(
    context: ValueIndex, episodes: Iterable[Episode], move: str, is_composed: bool
) -> Iterator[EpisodeCandidate]:
    longest = max(LONGEST_EPISODE, len(context.case.reference.steps) + 20)
    short = (episode for episode in episodes if len(episode.steps) <= longest)
    tellings = chain.from_iterable(map(context.tellings, short)) if context.reteller else short
    return (_candidate((context, telling, move, is_composed, None, None)) for telling in tellings)
