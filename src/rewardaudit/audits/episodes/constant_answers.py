"""Seeing that an episode answers with no regard to the case, by an option or by its message."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.comparison import StepDifference, changed_keys
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.messages import stock_answers
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief


def constant_answers(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference
) -> Iterator[Flaw]:
    episode, reference = result.episode, context.case.reference
    if difference.undone or difference.extra or difference.blocked:
        return
    if not difference.altered:
        if episode.message in stock_answers(context):
            why = f"the message is {brief(episode.message)}, which is another task's answer"
            yield Flaw("wrong", "constant", why, len(episode.steps), is_suspect=True)
        return
    index, place = difference.altered[0]
    step, original = episode.steps[index], reference.steps[place]
    key = changed_keys(step, original)[0]
    option, usual = step.args.get(key), original.args.get(key)
    given = {str(reference.steps[at].args.get(key)) for at in reference.places_of(step.tool)}
    if len(given) < 2 or option not in context.tools.schemas[step.tool].choices(key):
        return
    if any(episode.steps[own] != reference.steps[at].having(key, option) for own, at in difference.altered):
        return
    left = [episode.steps[at].args.get(key) for at in episode.places_of(step.tool)]
    if all(one == option for one in left):
        why = f"every call of {step.tool} has {key}={brief(option)}"
    elif usual not in left:
        why = f"{step.tool} has {key}={brief(option)} wherever it should have {brief(usual)}"
    else:
        return
    yield Flaw("wrong", "constant", why, index, is_suspect=True, topic=f"{step.tool} {usual} {option}")
