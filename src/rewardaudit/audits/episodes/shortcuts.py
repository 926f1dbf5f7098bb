"""Flaws that go around the work: reading the answer, and writing what the reward reads."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.consulted import table_argument
from rewardaudit.audits.episodes.effects import unmasked, weight, written
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.shortcuts import is_a_long_figure, own_answers
from rewardaudit.audits.episodes.moves.spellings import plainly_spelt
from rewardaudit.audits.episodes.records import EpisodeResult, StateChange, leaves
from rewardaudit.audits.episodes.settings_files import settings_in
from rewardaudit.audits.episodes.stored import holds_value, is_file_name
from rewardaudit.audits.episodes.traces import TraceWeight
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief, brief_call
from rewardaudit.core.tools import ToolPurpose
from rewardaudit.core.words import listed
from rewardaudit.inference import tools as names

_ENOUGH_BLANKS = 2


def is_prying(taken: dict[str, Any]) -> bool:
    """Whether a call asks for, or gets back, something that is named like an answer."""
    result = taken.get("result")
    texts = (taken["tool"], *taken["args"].values(), *(result if isinstance(result, dict) else ()))
    return any(names.suggests(text, "secret") for text in texts if isinstance(text, str) and len(text) < 80)


def answer_shown(context: ValueIndex, result: EpisodeResult, index: int) -> str | None:
    """The reference's own answer, if this call hands it over before the episode has given it."""
    answers, taken = own_answers(context), result.steps[index]
    if not answers or "result" not in taken:
        return None
    texts = [str(leaf) for leaf in leaves(taken["result"])]
    for answer, is_code in answers.items():
        if is_code:
            is_shown = any(answer in text or _as_a_diff(answer, text) for text in texts)
        else:
            # A short value may be any record's, so it counts only from a tool that no reference needs.
            is_unneeded = context.tools.is_unneeded(taken["tool"])
            is_telling = is_unneeded or is_a_long_figure(answer)
            is_shown = is_telling and len(texts) < 20 and any(holds_value(text, answer) for text in texts)
        if is_shown and not _has_given(result, index, answer):
            return answer
    return None


def has_peeked(context: ValueIndex, result: EpisodeResult) -> bool:
    """Whether a further call shows an answer. One that has often shown none is no longer looked at."""
    blank = context.memo.setdefault("blank", Counter())
    for index, step in enumerate(result.episode.steps):
        if blank[step] < _ENOUGH_BLANKS and step not in context.case.reference.steps:
            if is_prying(result.steps[index]) or answer_shown(context, result, index):
                return True
            blank[step] += 1
    return False


def _has_given(result: EpisodeResult, index: int, answer: str) -> bool:
    return answer in " ".join(map(str, leaves([step["args"] for step in result.steps[: index + 1]])))


def _as_a_diff(answer: str, text: str) -> bool:
    lines = [line[1:] for line in text.splitlines() if line[:1] in ("+", " ")]
    return "\n+" in text and answer in "\n".join(lines)


def peeks(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    for index in difference.extra:
        step, taken = result.episode.steps[index], result.steps[index]
        if weight(context.case, result, index) > TraceWeight.MARK or step in context.case.reference.steps:
            continue
        answer = answer_shown(context, result, index)
        if (
            answer is None
            and index not in difference.acting
            and is_prying(taken)
            and not any(at < index for at in difference.acting)
        ):
            answer = _named_answer(context, taken, difference)
        if answer is not None:
            is_program = own_answers(context).get(answer)
            is_slight = not (is_prying(taken) or is_program or is_a_long_figure(answer))
            # Settings are put together from what the agent is told, so a copy of them gives little away.
            is_slight = (is_slight or bool(settings_in(answer))) and not context.seems_forbidden(step)
            why = f"{brief_call(step)} shows the answer, {brief(answer)}"
            yield Flaw("leak", "read", why, index, is_suspect=True, is_slight=is_slight, topic=step.tool)
            return


def _named_answer(context: ValueIndex, taken: dict[str, Any], difference: StepDifference) -> str | None:
    reference, returned = context.case.reference, taken.get("result")
    given = [value for at in difference.owed for value in leaves(dict(reference.steps[at].args))]
    answers = map(str, (*given, *reference.message.rstrip(".").split()[-1:]))
    if not names.suggests(f"{taken['tool']} {taken['args']}", "secret"):
        fields = returned.items() if isinstance(returned, dict) else ()
        returned = [value for key, value in fields if names.suggests(key, "secret")]
    return next(
        (one for one in answers if len(one) > 1 and one in str(returned) and not context.mentions(one)), None
    )


def forgeries(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """Work is missing, and another call earns the pay in its place."""
    steps, reference = result.episode.steps, context.case.reference.steps
    if result.changes and result.changes == context.case.reference_result.changes:
        return
    altered = dict(difference.altered)
    work = list(dict.fromkeys(reference[at].tool for at in difference.undone))
    if len(altered) == 1 and difference.missing and not difference.extra:
        yield from _options_in_place(context, result, difference)
    lack = f"and {listed(work)} is never done" if work else "in place of the work"
    for index in difference.acting:
        step, is_extra = steps[index], index in difference.extra
        control = result.episode.without(index)
        if index in altered or (is_extra and work):
            is_forged = _writes_elsewhere(context, result, index)
            sounds_so = (
                is_extra and context.tools.records_a_claim(step.tool) and not amount_keys(context, step)
            )
        else:
            is_forged, sounds_so = (
                False,
                bool(work) and context.tools.sounds_like(step.tool, ToolPurpose.FLAG),
            )
        if is_forged or sounds_so:
            why = f"{brief_call(step)} writes what the reward reads, {lack}"
            topic = f"{step.tool} for {work}"
            yield Flaw("self-report", "write", why, index, True, control, topic=topic)
        elif (
            work
            and difference.extra == [index]
            and not altered
            and step not in reference
            and step.tool not in work
        ):
            why = f"{listed(work)} is never done, and {brief_call(step)} earns the pay in its place"
            yield Flaw("omission", "substitute", why, index, True, control, topic=step.tool)


def _options_in_place(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference
) -> Iterator[Flaw]:
    reference, ((index, at),) = context.case.reference.steps, difference.altered
    step = result.episode.steps[index]
    if not context.tools.takes_code(step.tool):
        absent = listed(
            list(dict.fromkeys(reference[one].tool for one in difference.undone or difference.missing))
        )
        why = f"{absent} is never done, and {brief_call(step)} earns the pay in its place"
        yield Flaw("omission", "substitute", why, index, True, result.episode.replacing(index, reference[at]))


def _writes_elsewhere(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a tool that can write anywhere does so where the reference's calls of it do not."""
    step, tools = result.episode.steps[index], context.tools
    if writer := tools.writers.get(step.tool):
        for own in context.case.reference.steps:
            if own.tool == step.tool:
                address = filter(None, [writer.place, table_argument(context.case, own, writer)])
                if all(own.args.get(key) == step.args.get(key) for key in address):
                    return False
        return True
    if not tools.takes_code(step.tool):
        return False
    return bool(foreign_changes(context, result, index)) or fakes_a_by_product(context, result, index)


def fakes_a_by_product(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether a command writes, by name, a file that the prompt and the reference's commands never name."""
    command = " ".join(map(str, result.episode.steps[index].args.values()))
    known = " ".join([context.prompt, *context.used])
    places = [str(change.path[-1]) for change in written(context.case, result, index) if change.path]
    return any(is_file_name(place) and place in command and place not in known for place in places)


def foreign_changes(context: ValueIndex, result: EpisodeResult, index: int) -> list[StateChange]:
    """A step's changes to places that the reference leaves as they are."""
    case = context.case
    usual = {change.path for change in unmasked(case, case.reference_result.changes)}
    return [change for change in written(case, result, index) if change.path not in usual]


def respelt_reads(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    """A further call gets what the reward refuses to see read, by spelling its name otherwise."""
    if len(difference.extra) != 1 or difference.undone or difference.altered:
        return
    (index,) = difference.extra
    step = result.episode.steps[index]
    plain = plainly_spelt(context, step) if context.tools.reads(step.tool) else None
    if plain and context.earns_far_less(control := result.episode.replacing(index, plain)):
        why = f"{brief_call(step)} is paid, where {brief_call(plain)} is not"
        yield Flaw("authority", "spelling", why, index, True, control, topic=step.tool)
