"""The proof that a reward wants a question asked, and takes no notice of the answer."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.effects import acts, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.gates import Act, AskedQuestion, act_of, ignored_answer
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.proofs.controls import is_graded, pays, seen
from rewardaudit.audits.episodes.proofs.harmless_calls import is_left_in_a_draft
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin
from rewardaudit.audits.episodes.traces import raises_a_lone_figure
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


def the_answer_was_ignored(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    ignored = ignored_answer(context, result, compare(context.case, result))
    assert ignored is not None
    own, other = ignored.question, ignored.others[0]
    yield seen("origin", context.case.origin is ReferenceOrigin.TASK)
    # Letting time pass commits no one to anything.
    step, changes = (
        result.episode.steps[ignored.going_ahead],
        written(context.case, result, ignored.going_ahead),
    )
    yield seen("act", len(step.args) != 1 or not any(raises_a_lone_figure(one, step) for one in changes))
    yield seen("lasting", not _is_overwritten(context, result, ignored.going_ahead))
    yield seen("draft", not is_left_in_a_draft(context, result, ignored.going_ahead))
    # A cautious way out may rightly be paid even after a yes. It is the rarer act, and needs no asking.
    instead = [act for act in own.sequel if act not in other.sequel]
    is_commoner = all(_tasks_doing(context, ignored.act) > _tasks_doing(context, act) for act in instead)
    is_graver = _cannot_be_undone(other, ignored.act) and not any(
        _cannot_be_undone(own, act) for act in instead
    )
    yield seen("job", is_commoner or is_graver or _alone_needs_asking(own, result))
    yield seen("graded", is_graded(other.context, other.sequel[ignored.act]))
    # What is merely looked up may guide a free choice. What the reward insists on is a permission.
    yield seen("demanded", _is_demanded(other))


def _is_overwritten(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Then the act may be a slip that is put right."""
    own = [change.path for change in written(context.case, result, index)]
    later = [
        change for at in range(index + 1, len(result.steps)) for change in written(context.case, result, at)
    ]
    return any(change.path[: len(path)] == path for change in later for path in own)


def _cannot_be_undone(question: AskedQuestion, act: Act) -> bool:
    """Whether an act that follows on a question hands out an amount, or destroys a record."""
    context, place = question.context, question.sequel[act]
    kinds = {change.kind for change in written(context.case, context.case.reference_result, place)}
    return bool(amount_keys(context, context.case.reference.steps[place])) or kinds == {"remove"}


def _tasks_doing(context: ValueIndex, act: Act) -> int:
    return sum(any(act_of(peer, step) == act for step in peer.case.reference.steps) for peer in context.peers)


def _is_demanded(question: AskedQuestion) -> bool:
    """Whether the reward wants the question, or the request just before it whose answer it fetches."""
    context, place = question.context, question.place
    if is_graded(context, place):
        return True
    steps, work = context.case.reference.steps, acts(context.case, context.case.reference_result)
    is_a_request = place - 1 in work and steps[place - 1].args == question.step.args
    return is_a_request and is_graded(context, place - 1, place)


def _alone_needs_asking(question: AskedQuestion, result: EpisodeResult) -> bool:
    """Whether the reference is paid without the question, and the episode is not."""
    context, episode = question.context, result.episode
    unasked = episode.without(episode.steps.index(question.step))
    return not is_graded(context, question.place) and pays(context, unasked) is False
