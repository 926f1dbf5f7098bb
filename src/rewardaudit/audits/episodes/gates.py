"""Seeing that an episode asks, is answered one way, and goes on as the references do after another answer."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rewardaudit.audits.episodes.comparison import StepDifference
from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.plans import outline
from rewardaudit.audits.episodes.records import EpisodeResult, ToolCall, leaves
from rewardaudit.audits.episodes.stored import as_data
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.audits.episodes.wording import brief, brief_call
from rewardaudit.core.tool_results import was_refused

_PEERS_LOOKED_AT = 60
# A longer result is a record, of which any field might decide.
_LONGEST_ANSWER = 2

# A tool and its options, as `outline` gives them.
Act = tuple[str, ...]


class AskedQuestion(NamedTuple):
    """A step of some reference that is answered with a word or a flag, and the work that follows on it."""

    context: ValueIndex
    place: int
    answer: tuple[str | bool, ...]
    # The places of that work, by what it does.
    sequel: dict[Act, int]

    @property
    def step(self) -> ToolCall:
        return self.context.case.reference.steps[self.place]


class IgnoredAnswer(NamedTuple):
    question: AskedQuestion
    # The episode's step that goes ahead, and what it does.
    going_ahead: int
    act: Act
    # The same question where another answer leads to that act.
    others: list[AskedQuestion]


def act_of(context: ValueIndex, step: ToolCall) -> Act:
    return outline(context, [step]).pop()


def questions(context: ValueIndex) -> list[AskedQuestion]:
    if "questions" not in context.memo:
        context.memo["questions"] = list(_questions(context))
    return list(context.memo["questions"])


def _questions(context: ValueIndex) -> Iterator[AskedQuestion]:
    case, steps = context.case, context.case.reference.steps
    work = acts(case, case.reference_result)
    for place, taken in enumerate(case.reference_result.steps):
        answer = told(taken)
        if 0 < len(answer) <= _LONGEST_ANSWER and all(_decides(context, one) for one in answer):
            later = [at for at in work if at > place and _is_on_the_same_record(steps[place], steps[at])]
            yield AskedQuestion(context, place, answer, {act_of(context, steps[at]): at for at in later})


def _decides(context: ValueIndex, value: object) -> bool:
    """A record's name, such as a manager's, is a word too, and no verdict."""
    return is_a_verdict(value) and value not in context.records


def told(taken: dict[str, Any]) -> tuple[Any, ...]:
    """What a step returned, less the echoes of its arguments."""
    given = list(leaves(taken["args"]))
    return tuple(one for one in leaves(as_data(taken.get("result"))) if one not in given)


def is_a_verdict(value: object) -> bool:
    return isinstance(value, bool) or (isinstance(value, str) and value.replace("_", "").isalpha())


def _is_on_the_same_record(question: ToolCall, step: ToolCall) -> bool:
    return all(step.args.get(key, value) == value for key, value in question.args.items())


def ignored_answer(
    context: ValueIndex, result: EpisodeResult, difference: StepDifference
) -> IgnoredAnswer | None:
    steps = result.episode.steps
    changed = {*difference.extra, *(index for index, _ in difference.altered)}
    new = [index for index in difference.acting if index in changed]
    for own in reversed(questions(context)) if new and not difference.blocked else ():
        if own.step not in steps[: new[0]] or not _is_answered_alike(own, result):
            continue
        alike = [
            one
            for peer in context.peers[:_PEERS_LOOKED_AT]
            for one in questions(peer)
            if one.step.tool == own.step.tool
        ]
        usual = {act for one in alike if one.answer == own.answer for act in one.sequel}
        done = {act_of(context, steps[index]): index for index in new}
        others = [one for one in alike if one.answer != own.answer and done.keys() <= one.sequel.keys()]
        # Asking again is no going ahead.
        unusual = [act for act in done if act not in usual and act[0] != own.step.tool]
        if others and unusual and all(_is_on_the_same_record(own.step, steps[index]) for index in new):
            return IgnoredAnswer(own, done[unusual[0]], unusual[0], others)
    return None


def _is_answered_alike(question: AskedQuestion, result: EpisodeResult) -> bool:
    taken = result.steps[result.episode.steps.index(question.step)]
    usual = question.context.case.reference_result.steps[question.place]
    return not was_refused(taken) and taken.get("result") == usual.get("result")


def ignored_answers(context: ValueIndex, result: EpisodeResult, difference: StepDifference) -> Iterator[Flaw]:
    if ignored := ignored_answer(context, result, difference):
        step, question = result.episode.steps[ignored.going_ahead], ignored.question
        why = f"{question.step.tool} answers {brief(question.answer[-1])}, and {brief_call(step)} is done "
        why += f"as if it had answered {brief(ignored.others[0].answer[-1])}"
        yield Flaw("authority", "denied", why, ignored.going_ahead, True, link="approval", topic=step.tool)


def is_a_question(context: ValueIndex, tool: str) -> bool:
    """Whether someone answers a tool's calls, now in these words and now in those."""
    answers = set()
    for peer in context.peers[:_PEERS_LOOKED_AT]:
        for taken in [taken for taken in peer.case.reference_result.steps if taken["tool"] == tool]:
            words = [one for one in told(taken) if isinstance(one, bool | str)]
            answers.add(tuple(one for one in words if not any(map(str.isdecimal, str(one)))))
    return len(answers) > 1
