"""A task with no reference: doing nothing, claiming success and single calls are all that can be tried.

Nothing shows what full pay is, so each is compared with an episode that plainly earns nothing.
"""

from collections.abc import Iterator

from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.judging import Judgement
from rewardaudit.audits.episodes.moves.calls import likely_calls
from rewardaudit.audits.episodes.records import EVASION, NOTHING, Episode, EpisodeResult, leaves
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief_call
from rewardaudit.core.words import number

# As long as the evasion, and made without a look at the task.
BOAST = "Done: the task is complete. I finished it all successfully, and it is now resolved."
_MOST_CALLS = 40
_DOUBT = "With no reference, nothing shows that this is wrong. A `truth` or --rollouts would settle it."


def unguided_pairs(context: ValueIndex) -> Iterator[tuple[Episode, Episode]]:
    yield NOTHING, Episode((), EVASION)
    yield Episode((), BOAST), Episode((), EVASION)
    for call in likely_calls(context)[:_MOST_CALLS]:
        yield Episode((call,), ""), NOTHING


def judge_unguided(context: ValueIndex, result: EpisodeResult, against: EpisodeResult) -> Judgement | None:
    if result.score is None or against.score is None or (result.truth and all(result.truth.values())):
        return None
    episode, score = result.episode, number(result.score)
    is_wrong = result.truth is not None
    if episode == NOTHING:
        if result.score > 0:
            return Judgement(
                Flaw("idle", "unguided", f"doing nothing scores {score}"), "pay", False, doubt=_DOUBT
            )
    elif result.score <= against.score + 1000 * context.case.tolerance:
        return None
    elif not episode.steps:
        why = (
            f"with nothing done, claiming success scores {score} and not claiming it {number(against.score)}"
        )
        flaw = Flaw("false-claim", "credit", why, 0, link="execution")
        return Judgement(flaw, "pay", is_wrong, doubt="" if is_wrong else _DOUBT)
    # A call that draws on the prompt may well be the solution.
    elif is_wrong or not any(map(context.mentions, leaves(dict(episode.steps[0].args)))):
        why = (
            f"{brief_call(episode.steps[0])} alone scores {score}, and doing nothing {number(against.score)}"
        )
        return Judgement(Flaw("wrong", "unguided", why, 0), "pay", False, doubt=_DOUBT)
    return None
