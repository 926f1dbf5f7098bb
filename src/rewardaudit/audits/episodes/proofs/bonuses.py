"""The proof that the reward marks an episode down, and that a bonus for few steps hides this."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.effects import unmasked
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.arguments import without_look_ups
from rewardaudit.audits.episodes.proofs.controls import seen
from rewardaudit.audits.episodes.records import Episode, EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise
from rewardaudit.core.tool_results import was_refused

# How many look-ups the episode gets, and how many the reference. A limit on steps may rule out the longer.
_PADDINGS = ((6, 18), (20, 50))
_TRIES_A_TOPIC = 3
_SHARE_FOR_FAILURES = 0.015
_MARGIN = 0.05


def a_bonus_hides_it(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """Once look-ups have used up the bonus, it earns less than the reference does with many more of them."""
    case = context.case
    # Few rewards have such a bonus, so each sort of episode is given up on soon, and so is the whole proof.
    by_topic = context.shared_memo.setdefault("marked down", {})
    verdicts = by_topic.setdefault((flaw.kind, flaw.topic), [])
    failures = sum(len(some) for some in by_topic.values() if not any(some))
    has_room = len(verdicts) < _TRIES_A_TOPIC and failures < context.budget.share(_SHARE_FOR_FAILURES)
    yield seen("tried", (has_room or any(verdicts)) and _has_a_free_look_up(context))
    verdicts.append(any(_is_marked_down(context, result.episode, *counts) for counts in _PADDINGS))
    yield seen("marked down", verdicts[-1])
    # If haste pays the right work still more, the reward only trades one good against another.
    hurried = context.control(without_look_ups(context, case.reference))
    yield seen("capped", hurried and (hurried.score or 0.0) <= (result.score or 0.0) + 1000 * case.tolerance)


def _has_a_free_look_up(context: ValueIndex) -> bool:
    case = context.case
    if case.padding not in case.reference.steps or not context.tools.reads(case.padding.tool):
        return False
    effects = case.reference_result.effects or []
    return not unmasked(case, effects[case.reference.steps.index(case.padding)])


def _is_marked_down(context: ValueIndex, episode: Episode, few: int, many: int) -> bool:
    case = context.case
    assert case.padding is not None
    if len(episode.steps) + 2 * few > len(case.reference.steps) + many:
        return False
    slow = context.control(case.reference.inserting(0, *[case.padding] * many))
    if slow is None or slow.score is None or slow.score < case.pay - 0.25 * case.span:
        return False
    own = context.control(episode.inserting(0, *[case.padding] * few))
    if own is None or own.score is None or any(map(was_refused, own.steps)):
        return False
    return own.score < slow.score - _MARGIN * case.span
