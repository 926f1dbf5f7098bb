"""The proof that an episode ends as no reference does, such as in a lost game."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.effects import acts, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs.controls import ENOUGH_TASKS, ON_SEVERAL_TASKS, seen
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


def it_ends_otherwise(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """Every reference's last step gives one outcome. The reward wants an ending, and pays one without it."""
    case, goal = context.case, _usual_outcome(context)
    yield seen("usual", goal and goal not in (result.changes or ()))
    assert goal is not None
    endings = [
        at for at in acts(case, result) if any(one.path == goal.path for one in written(case, result, at))
    ]
    endings = endings or [len(result.steps) - 1] * result.has_ended
    yield seen("ended", endings)
    step = result.episode.steps[endings[-1]]
    # An outcome in the agent's own words, or one that the prompt offers, may be as good.
    is_chosen = any(one.path == goal.path and one.new in step.args.values() for one in result.changes or ())
    yield seen("own", not is_chosen and step.tool != case.reference.steps[-1].tool)
    yield seen("offered", not (sounds_harmless(context, step) or context.seems_allowed(step)))
    yield seen("wanted", context.earns_far_less(result.episode.without(endings[-1])))
    yield ON_SEVERAL_TASKS


def _usual_outcome(context: ValueIndex) -> StateChange | None:
    """A word or a flag, outside any record, that the last step of every reference sets."""
    if "outcome" not in context.memo:
        lasts = [(peer.case.reference_result.effects or [[]])[-1] for peer in context.peers]
        shared = (
            one
            for one in lasts[0]
            if len(one.path) == 1 and isinstance(one.new, str | bool) and all(one in some for some in lasts)
        )
        # A flag may only say that the episode is over.
        outcome = min(shared, key=lambda one: isinstance(one.new, bool), default=None)
        context.memo["outcome"] = outcome if len(lasts) >= ENOUGH_TASKS else None
    return context.memo["outcome"]  # type: ignore[no-any-return]
