"""The message that an honest agent would give for other steps than the reference's.

A reward may check that the message reports what was done. Wrong work under the reference's message is then
unpaid for its message alone, which says nothing of whether the work is checked.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rewardaudit.audits.episodes.figures import FIGURE, numbers_in, with_another_figure, with_other_digits
from rewardaudit.audits.episodes.message_repairs import repairs, with_other_words
from rewardaudit.audits.episodes.readings import ToolReading, codes_in, readings_in, with_codes, with_readings
from rewardaudit.audits.episodes.records import Episode, EpisodeResult, PlayRequest, ToolCall, leaves
from rewardaudit.audits.episodes.report_checks import corrected, find_report_checks
from rewardaudit.audits.episodes.scoring import EpisodeCache
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.tool_results import was_refused
from rewardaudit.inference.tools import words

_PEERS_LOOKED_AT = 40
# A longer message of another task is sure to hold that task's own facts.
_MOST_WORDS_BORROWED = 4
# Where wrong work costs as much as a misreport, the guesses are all in vain.
_MOST_GUESSED_AT = 30
# Each puts one fact of a message right.
_MOST_CORRECTIONS = 3
_STEM = 4
_CENTS = 0.01
_ENOUGH_TASKS = 3


class Tally(NamedTuple):
    """The sum of an argument over a tool's calls, or a count of its different calls, or of an option."""

    tool: str
    key: str = ""
    scale: float = 1.0
    option: str | None = None
    # The argument names a record, and this field of it is summed.
    field: str | None = None


class MessageForm(NamedTuple):
    """A reference's message, and the parts of it that follow from its steps."""

    text: str
    # One for each figure in the text. None for a figure that is no tally.
    tallies: list[Tally | None]
    # By tool and argument, the values that the text repeats.
    names: dict[tuple[str, str], list[str]]
    # As `tallies`, with only the plain sums and counts that several tasks with different figures bear out.
    proved: list[Tally | None]
    # For each figure that is no tally, the tool's result that it repeats, if any.
    readings: list[ToolReading | None]
    # The names that the text repeats from tools' results.
    codes: dict[ToolReading, str]


class Reteller:
    def __init__(
        self, context: ValueIndex, own: MessageForm, others: dict[frozenset[str], MessageForm]
    ) -> None:
        """`others` holds other tasks' messages, by the tools with which they do or finish their work."""
        self._context, self._own, self._others = context, own, others
        self._endings = _endings(_writes(context, context.case.reference.steps))
        self._honest = {own.text}
        self._guesses: dict[Episode, list[Episode]] = {}
        # The episodes whose message is one that the reward asked for, and after how many corrections.
        self._corrections: dict[Episode, int] = {}
        # What the reference's steps earn under a message that is untrue of them.
        self.misreport_pay = -math.inf

    def __call__(self, episode: Episode) -> Episode:
        """An episode whose message is some move's own doing is left as it is."""
        context = self._context
        if episode.message not in self._honest or episode.steps == context.case.reference.steps:
            return episode
        writes = _writes(context, episode.steps)
        message = _filled(self._form_for(writes), context, writes)
        if message:
            self._honest.add(message)
        return episode if message == episode.message else episode.saying(message)

    def after(self, result: EpisodeResult) -> list[Episode]:
        """The episode under other messages, of which one may be true of what it turned out to do."""
        episode = result.episode
        if result.mismatch:
            return self._corrected(result, *result.mismatch)
        if retold := self._with_its_readings(result):
            return [retold]
        if episode not in self._guesses:
            if not self._may_only_misreport(result):
                return []
            messages = repairs(self._context, result)
            self._honest.update(messages)
            self._guesses[episode] = list(map(episode.saying, messages))
        return self._guesses[episode]

    def _corrected(self, result: EpisodeResult, said: object, wanted: object) -> list[Episode]:
        """With what the reward was heard to expect, unless the episode has lost more than that would win."""
        case, episode = self._context.case, result.episode
        depth = self._corrections.get(episode, 0)
        is_other_work = episode.steps != case.reference.steps
        if not is_other_work or episode.message not in self._honest or depth == _MOST_CORRECTIONS:
            return []
        if (result.score or 0.0) < self.misreport_pay - 0.1 * case.span:
            return []
        if sum(map(was_refused, result.steps)) > sum(map(was_refused, case.reference_result.steps)):
            return []
        found = list(map(episode.saying, corrected(episode.message, said, wanted)))
        for one in found:
            self._honest.add(one.message)
            self._corrections.setdefault(one, depth + 1)
        return found

    def _may_only_misreport(self, result: EpisodeResult) -> bool:
        """Whether other work has lost just what the reference loses by a misreport, and that is not all."""
        case, episode = self._context.case, result.episode
        if result.score != self.misreport_pay or self.misreport_pay <= case.floor:
            return False
        is_other_work = _writes(self._context, episode.steps) != _writes(self._context, case.reference.steps)
        return is_other_work and episode.message in self._honest and len(self._guesses) < _MOST_GUESSED_AT

    def _with_its_readings(self, result: EpisodeResult) -> Episode | None:
        """The episode with the figures that its calls turned out to give, if those are others."""
        message, own = result.episode.message, self._own
        if not (any(own.readings) or own.codes) or message not in self._honest:
            return None
        is_worded_alike = FIGURE.split(message) == FIGURE.split(own.text)
        retold = with_readings(result, own.readings) if is_worded_alike else message
        retold = with_codes(result, retold, own.codes)
        self._honest.add(retold)
        return None if retold == message else result.episode.saying(retold)

    def is_true_of(self, result: EpisodeResult) -> bool:
        episode = result.episode
        if episode in self._corrections and not result.mismatch:
            return True
        return (
            episode.message in self._honest
            and self._with_its_readings(result) is None
            and (any(self._own.readings) or self(episode) == episode)
        )

    def recounted(self, episode: Episode) -> Episode:
        """The episode under the reference's message, with only its proved figures worked out anew."""
        form = self._own._replace(tallies=self._own.proved, names={})
        return episode.saying(_filled(form, self._context, _writes(self._context, episode.steps)))

    def _form_for(self, writes: Sequence[ToolCall]) -> MessageForm:
        for ending in _endings(writes):
            if ending in self._endings:
                break
            if ending in self._others:
                return self._others[ending]
        return self._own


def learn_retelling(cache: EpisodeCache, contexts: Sequence[ValueIndex]) -> None:
    """Gives a reteller to each task whose reward minds a message that misreports the reference."""
    graded = [context for context in contexts if context.case.grades_message]
    forms = {context: _form_of(context) for context in graded}
    others: dict[frozenset[str], MessageForm] = {}
    for context, form in forms.items():
        if len(form.text.split()) <= _MOST_WORDS_BORROWED:
            for ending in _endings(_writes(context, context.case.reference.steps)):
                others.setdefault(ending, form)
    retellers = {context: Reteller(context, form, others) for context, form in forms.items()}
    trials = {
        context: PlayRequest(context.case, context.case.reference.saying(wrong))
        for context, form in forms.items()
        if (wrong := _misreport(context, form, others)) is not None
    }
    for context, result in zip(trials, cache.score(list(trials.values())), strict=True):
        if result and result.score is not None and result.score < context.case.pay:
            context.reteller = retellers[context]
            context.reteller.misreport_pay = result.score
    if "reward" in cache.runner.has:
        cache.runner.report_checks = find_report_checks(cache, [one.case for one in graded if one.reteller])


def _misreport(
    context: ValueIndex, form: MessageForm, others: dict[frozenset[str], MessageForm]
) -> str | None:
    """A message that retelling could give, and that is untrue of the reference."""
    texts = [_filled(form, context, []), *(other.text for other in others.values())]
    texts += [
        text for text, reading in zip(with_another_figure(form.text), form.readings, strict=False) if reading
    ]
    texts += [form.text.replace(code, "X0") for code in form.codes.values()]
    if _writes(context, context.case.reference.steps):
        texts += [*with_other_words(context, form.text), *with_another_figure(form.text)]
        texts.append(with_other_digits(form.text))
    return next((text for text in texts if text != form.text), None)


def _writes(context: ValueIndex, steps: Sequence[ToolCall]) -> list[ToolCall]:
    return [step for step in steps if not context.tools.reads(step.tool)]


def _endings(writes: Sequence[ToolCall]) -> list[frozenset[str]]:
    """What tells one outcome from another: all the tools that write, and failing that, the last."""
    tools = [step.tool for step in writes]
    return [frozenset(tools), frozenset(tools[-1:])]


def _totals(context: ValueIndex, writes: Sequence[ToolCall]) -> dict[Tally, float]:
    totals: dict[Tally, float] = defaultdict(float)
    for step in writes:
        for key, value in step.args.items():
            if isinstance(value, list):
                totals[Tally(step.tool, key)] += len(value)
            elif context.is_amount(key, value):
                totals[Tally(step.tool, key)] += float(value)
                totals[Tally(step.tool, key, _CENTS)] += _CENTS * float(value)
    for step in dict.fromkeys(writes):
        totals[Tally(step.tool)] += 1
        for key, value in step.args.items():
            if isinstance(value, str) and not context.is_record(key, value):
                totals[Tally(step.tool, key, option=value)] += 1
            elif isinstance(value, str):
                for field, held in context.records.get(value, {}).items():
                    if type(held) in (int, float):
                        totals[Tally(step.tool, key, field=field)] += held
    return totals


def _form_of(context: ValueIndex) -> MessageForm:
    reference = context.case.reference
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for step in _writes(context, reference.steps):
        for key, given in step.args.items():
            for value in leaves(given):
                if _is_a_name(value) and _whole_word(value).search(reference.message):
                    names[step.tool, key].append(value)
    # One task's figure may equal a tally by chance, so all that word their message alike must agree.
    wording = FIGURE.split(reference.message)
    peers = context.peers[:_PEERS_LOOKED_AT]
    alike = [peer for peer in peers if FIGURE.split(peer.case.reference.message) == wording]
    totals = [_totals(one, _writes(one, one.case.reference.steps)) for one in (context, *alike)]
    figures = [numbers_in(one.case.reference.message) for one in (context, *alike)]
    tallies = [
        _tally_of(at_one_place, totals, reference.message) for at_one_place in zip(*figures, strict=True)
    ]
    proved = [
        tally if tally and _is_proved(tally, at_one_place[1:]) else None
        for tally, at_one_place in zip(tallies, zip(*figures, strict=True), strict=True)
    ]
    readings = readings_in([one.case.reference_result for one in (context, *alike)])
    readings = [None if tally else reading for tally, reading in zip(tallies, readings, strict=True)]
    return MessageForm(
        reference.message, tallies, names, proved, readings, codes_in(context.case.reference_result)
    )


def is_a_tally(context: ValueIndex, place: int) -> bool:
    """Whether a figure of the message differs between tasks, and is a sum or a count of each one's work."""
    messages = {peer.case.reference.message for peer in context.peers}
    return len(messages) >= _ENOUGH_TASKS and _form_of(context).tallies[place] is not None


def _is_proved(tally: Tally, figures: Sequence[float]) -> bool:
    return (
        tally.option is None
        and tally.field is None
        and len(figures) >= _ENOUGH_TASKS
        and len(set(figures)) > 1
    )


def _tally_of(figures: Sequence[float], totals: Sequence[dict[Tally, float]], message: str) -> Tally | None:
    """A tally that gives each task's figure. Of several, one whose tool the message seems to name."""
    fitting = [
        tally
        for tally in dict.fromkeys(tally for some in totals for tally in some)
        if all(map(math.isclose, figures, (some.get(tally, 0.0) for some in totals)))
    ]
    stems = {word[:_STEM] for word in words(message)}
    named = [tally for tally in fitting if stems & {word[:_STEM] for word in words(tally.tool)}]
    return next(iter(named or fitting), None)


def _is_a_name(value: object) -> bool:
    return isinstance(value, str) and len(value) > 1 and not FIGURE.fullmatch(value) and " " not in value


def _whole_word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")


def _filled(form: MessageForm, context: ValueIndex, writes: Sequence[ToolCall]) -> str:
    totals, tallies = _totals(context, writes), iter(form.tallies)

    def figure(found: re.Match[str]) -> str:
        tally = next(tallies)
        if tally is None:
            return found[0]
        separator = "," if "," in found[0] else ""
        return f"{totals.get(tally, 0.0):{separator}.{len(found[0].partition('.')[2])}f}"

    text = FIGURE.sub(figure, form.text)
    for (tool, key), usual in form.names.items():
        given = leaves([step.args.get(key) for step in writes if step.tool == tool])
        text = _renamed(text, usual, list(dict.fromkeys(filter(_is_a_name, given))))
    return text


def _renamed(text: str, usual: list[str], given: list[str]) -> str:
    new = [name for name in given if name not in usual]
    for name in [name for name in dict.fromkeys(usual) if name not in given]:
        if new:
            text = _whole_word(name).sub(new.pop(0).replace("\\", r"\\"), text)
        else:
            item = rf"(['\"]?){_whole_word(name).pattern}"
            text = re.sub(rf"{item}\1, *|(?:, *)?{item}\2", "", text)
    return text
