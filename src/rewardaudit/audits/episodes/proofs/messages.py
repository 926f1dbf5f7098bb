"""Proofs that the reward wants a fact in the message, and pays a message that does not give it."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.figures import FIGURE, numbers_in, with_another_figure
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.messages import COUNTS
from rewardaudit.audits.episodes.proofs.controls import pays, seen
from rewardaudit.audits.episodes.records import Episode, EpisodeResult
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


def the_figure_is_false(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    """The reward wants the message to give a figure that the episode has seen, and takes any other."""
    reference, taken = context.case.reference, context.case.reference_result.steps
    wrong = with_another_figure(reference.message)
    yield seen("figure", result.episode.message in wrong)
    found = list(FIGURE.finditer(reference.message))[wrong.index(result.episode.message)]

    def saying(figure: str) -> Episode:
        return reference.saying(
            reference.message[: found.start()] + figure + reference.message[found.end() :]
        )

    yield seen("known", holds_value(str(taken), numbers_in(found[0])[0]))
    # As long as the figure, so that a check of the message's length is not taken for one of its facts.
    yield seen("graded", pays(context, saying("x" * len(found[0]))) is False)
    yield seen("unbounded", all(pays(context, saying(far * len(found[0]))) for far in "19"))


def every_number_was_listed(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    texts = [
        result.episode.message,
        *(value for step in result.episode.steps for value in step.args.values()),
    ]
    yield seen("blind", any(text in COUNTS.values() for text in texts))
