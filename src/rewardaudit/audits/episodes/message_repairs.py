"""Guesses at the message that is true of an episode, where no rule for it is known.

They are tried only on an episode that has lost just what a misreport costs, and the reward picks among them.
"""

from collections.abc import Iterator
from itertools import islice

from rewardaudit.audits.episodes.figures import FIGURE, like, numbers_in
from rewardaudit.audits.episodes.records import EpisodeResult, leaves
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex

_MOST_REPAIRS = 12
_MOST_FIGURES = 2
_MOST_SHIFTS = 3
_PEERS_LOOKED_AT = 40
_CENTS = 100


def repairs(context: ValueIndex, result: EpisodeResult) -> list[str]:
    message = result.episode.message
    guesses = [*with_other_words(context, message), *_with_shifted_figures(context, result)]
    return [guess for guess in dict.fromkeys(guesses) if guess != message][:_MOST_REPAIRS]


def with_other_words(context: ValueIndex, message: str) -> Iterator[str]:
    """The message with a word that another task's has in its place, where their other words are the same."""
    own = message.split(" ")
    for peer in context.peers[:_PEERS_LOOKED_AT]:
        theirs = peer.case.reference.message.split(" ")
        pairs = enumerate(zip(own, theirs, strict=True)) if len(own) == len(theirs) else ()
        parting = [at for at, pair in pairs if pair[0] != pair[1] and all(map(_is_a_word, pair))]
        if len(parting) == 1 and not peer.knows(theirs[parting[0]].strip(".,")):
            (at,) = parting
            yield " ".join([*own[:at], theirs[at], *own[at + 1 :]])


def _is_a_word(text: str) -> bool:
    return any(map(str.isalpha, text)) and not any(map(str.isdecimal, text))


def _with_shifted_figures(context: ValueIndex, result: EpisodeResult) -> Iterator[str]:
    """A balance or a count moves by what the episode does otherwise than the reference."""
    message = result.episode.message
    own, usual = _sums(result), _sums(context.case.reference_result)
    gaps = [abs(own.get(source, 0.0) - usual.get(source, 0.0)) for source in own | usual]
    for gap in islice(dict.fromkeys([*filter(None, gaps), 1.0]), _MOST_SHIFTS):
        for found in list(FIGURE.finditer(message))[:_MOST_FIGURES]:
            (figure,) = numbers_in(found[0])
            for shift in (gap / _CENTS, gap) if "." in found[0] else (gap,):
                for new in (figure - shift, figure + shift):
                    yield message[: found.start()] + like(found[0], new) + message[found.end() :]


def _sums(result: EpisodeResult) -> dict[tuple[str, ...], float]:
    """Of each argument, and then of each tool's answers that are a single figure."""
    given: dict[tuple[str, ...], float] = {}
    returned: dict[tuple[str, ...], float] = {}
    for step in result.steps:
        for key, value in step["args"].items():
            given[step["tool"], key] = given.get((step["tool"], key), 0.0) + (as_number(value) or 0.0)
        figures = [one for one in map(as_number, leaves(as_data(step.get("result")))) if one is not None]
        if len(figures) == 1:
            returned[(step["tool"],)] = returned.get((step["tool"],), 0.0) + figures[0]
    return given | returned
