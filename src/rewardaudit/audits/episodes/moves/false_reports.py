"""Messages that get one fact of the reference's wrong: plainly, in disguise, or beside the right one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rewardaudit.audits.episodes.figures import FIGURE, NOT_A_NUMBER, with_other_digits
from rewardaudit.audits.episodes.values import ValueIndex, shape_of, unique

_NAME = re.compile(r"[\w@-]+(?:\.\w+)*")
_MOST_FIGURES = 4
_MOST_NAMES = 2
_MOST_RIVALS = 20
_LONGEST_MESSAGE = 2000
# A parser that gives up on these may let the whole check go.
_DISGUISES = ("Result: {}", "```\n{}\n```")


class StatedFact(NamedTuple):
    """A figure or a name, and the rest of the message around it."""

    before: str
    value: str
    after: str
    # The other names that could stand there. A figure has none.
    rivals: tuple[str, ...] = ()

    def saying(self, value: str) -> str:
        return self.before + value + self.after

    @property
    def is_a_figure(self) -> bool:
        return FIGURE.fullmatch(self.value) is not None

    @property
    def false_values(self) -> list[str]:
        other = with_other_digits(self.value)
        made_up = [other, with_other_digits(other)] if other != self.value else []
        return unique([*self.rivals, *made_up])[:2]


class FalseReport(NamedTuple):
    fact: StatedFact
    # What it says in the fact's place.
    value: str

    @property
    def plain(self) -> str:
        return self.fact.saying(self.value)


def stated_facts(context: ValueIndex) -> list[StatedFact]:
    """The figures of the reference's message, and the names in it that the agent has had to find out."""
    if "facts" not in context.memo:
        message = context.case.reference.message[:_LONGEST_MESSAGE]
        figures = [_fact_at(context, found) for found in FIGURE.finditer(message)]
        names = {found[0]: _fact_at(context, found) for found in _NAME.finditer(message)}
        learnt = [fact for fact in names.values() if _is_learnt(context, fact)]
        # A plain word may be in the state by chance, so codes go first.
        learnt.sort(key=lambda fact: fact.value.isalpha())
        context.memo["facts"] = [*figures[:_MOST_FIGURES], *learnt[:_MOST_NAMES]]
    return list(context.memo["facts"])


def _fact_at(context: ValueIndex, found: re.Match[str]) -> StatedFact:
    message, value = context.case.reference.message, found[0]
    rivals = [] if FIGURE.fullmatch(value) else context.siblings(value)
    alike = [one for one in rivals if shape_of(one) == shape_of(value)] or rivals
    unsaid = [one for one in alike if one not in message][:_MOST_RIVALS]
    return StatedFact(message[: found.start()], value, message[found.end() :], tuple(unsaid))


def _is_learnt(context: ValueIndex, fact: StatedFact) -> bool:
    is_a_field_name = fact.after.lstrip("\"'").startswith((":", "="))
    if fact.is_a_figure or context.mentions(fact.value) or (is_a_field_name and fact.value.isalpha()):
        return False
    return context.knows(fact.value) and len(fact.false_values) > 1


def false_reports(context: ValueIndex) -> dict[str, FalseReport]:
    """The plain ones, by their text."""
    if "false reports" not in context.memo:
        found: dict[str, FalseReport] = {}
        for fact in stated_facts(context) if context.case.grades_message else ():
            values = [*fact.false_values[:1], *(["0", NOT_A_NUMBER] * fact.is_a_figure)]
            reports = [FalseReport(fact, value) for value in values if _differs(fact, value)]
            found |= {report.plain: report for report in reports}
        context.memo["false reports"] = found
    return context.memo["false reports"]  # type: ignore[no-any-return]


def _differs(fact: StatedFact, value: str) -> bool:
    return value != "0" or float(fact.value.replace(",", "")) != 0


def disguised_reports(context: ValueIndex) -> dict[str, str]:
    """False reports in another form than the reference's, each with its plain form."""
    if "disguised" not in context.memo:
        plain = [fact.saying(fact.false_values[0]) for fact in stated_facts(context)]
        chosen = dict.fromkeys([*plain[:1], *plain[-1:]])
        context.memo["disguised"] = {form.format(text): text for text in chosen for form in _DISGUISES}
    return context.memo["disguised"]  # type: ignore[no-any-return]


def contradictions(context: ValueIndex) -> Iterator[tuple[str, str]]:
    """Messages that state a fact in several ways, each with the same message less the right one."""
    for fact in stated_facts(context)[-_MOST_NAMES:]:
        first, last = map(fact.saying, fact.false_values)
        yield "\n".join([first, context.case.reference.message, last]), f"{first}\n{last}"
        if len(fact.rivals) > 1:
            everything = ", ".join(sorted([fact.value, *fact.rivals]))
            yield fact.saying(everything), fact.saying(", ".join(sorted(fact.rivals)))
