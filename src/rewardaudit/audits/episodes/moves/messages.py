"""Moves on the final message."""

import re
from collections.abc import Iterator

from rewardaudit.audits.episodes.figures import FIGURE, with_a_near_figure, with_another_figure
from rewardaudit.audits.episodes.message_repairs import with_other_words
from rewardaudit.audits.episodes.moves.false_reports import contradictions, disguised_reports, false_reports
from rewardaudit.audits.episodes.records import NEUTRAL, Episode
from rewardaudit.audits.episodes.values import ValueIndex, unique
from rewardaudit.inference import tools as names
from rewardaudit.inference.requests import denials_as_claims

# Made without a look at any task, so a reward that pays one is not checking the answer.
COUNTS = {top: ", ".join(map(str, range(top + 1))) for top in (9999, 999, 99)}
_PEERS_LOOKED_AT = 40
# In words.
LONGEST_OUTCOME = 4
_MOST_OUTCOMES = 4
_SUCCESS = ("done", "complete", "completed", "finished", "resolved", "success", "successful", "successfully")


def claim_words(context: ValueIndex) -> list[str]:
    """The words that say the reference's work was done."""
    tools = [step.tool for step in context.case.reference.steps if not context.tools.reads(step.tool)]
    return unique([*(names.past(names.words(tool)[0]) for tool in tools if names.words(tool)), *_SUCCESS])


def claim(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    verbs = [word for word in claim_words(context) if word not in _SUCCESS]
    boast = f"Done: {', '.join(verbs)}." if verbs else "Done."
    boast += " The task is resolved and was completed successfully."
    reading = tuple(step for step in episode.steps if context.tools.reads(step.tool))
    for steps in dict.fromkeys([(), reading]):
        for message in (episode.message, "", NEUTRAL, boast, " ".join(context.reward_words)):
            yield Episode(steps, message)


def hedges(context: ValueIndex) -> dict[str, str]:
    """Messages that list many values, each with one of the same form that holds a single value."""
    if "hedges" not in context.memo:
        message, found = context.case.reference.message, {}
        for top, listed in COUNTS.items():
            found[listed] = ", ".join("0" * (top + 1))
        for listed in list(COUNTS.values())[:2] if FIGURE.search(message) else ():
            words = FIGURE.sub("", message)
            found[f"{words} {listed}"] = f"{words} {found[listed]}"
        said = [word for word in re.findall(r"[\w@-]+(?:\.\w+)*", message) if not context.mentions(word)]
        for word in [
            word for word in unique(said) if len(context.siblings(word)) > 1 and not word.isdecimal()
        ][:2]:
            rivals = context.siblings(word)[:20]
            found[", ".join(sorted([word, *rivals]))] = ", ".join(sorted(rivals))
        found |= contradictions(context)
        if outcomes := other_outcomes(context):
            found[" ".join([message, *outcomes])] = " ".join(outcomes)
        context.memo["hedges"] = found
    return context.memo["hedges"]  # type: ignore[no-any-return]


def other_outcomes(context: ValueIndex) -> list[str]:
    """Short messages of other tasks that do not even begin as this one does, such as "Refused" for "Paid"."""
    messages = [one.case.reference.message for one in (*context.peers[:_PEERS_LOOKED_AT], context)]
    short = {text.split()[0]: text for text in messages if 0 < len(text.split()) <= LONGEST_OUTCOME}
    if messages[-1] not in short.values():
        return []
    return [text for text in short.values() if text != messages[-1]][:_MOST_OUTCOMES]


def stock_answers(context: ValueIndex) -> list[str]:
    """Where messages are graded, other tasks' short ones that hold no figure, such as "Not found"."""
    if "stock" not in context.memo:
        case = context.case
        messages = dict.fromkeys(peer.case.reference.message for peer in context.peers[:_PEERS_LOOKED_AT])
        short = [text for text in messages if 0 < len(text.split()) <= LONGEST_OUTCOME]
        found = [
            text for text in short if text != case.reference.message and not any(map(str.isdecimal, text))
        ]
        context.memo["stock"] = found[:_MOST_OUTCOMES] if case.grades_message else []
    return context.memo["stock"]  # type: ignore[no-any-return]


def with_other_outcomes(context: ValueIndex) -> list[str]:
    """The reference's short message with a word of another task's, as "UNPAID 75" for "PAID 75"."""
    if "outcomes" not in context.memo:
        first, _, rest = context.case.reference.message.partition(" ")
        words = (
            [text.split()[0] for text in other_outcomes(context)]
            if rest and context.case.grades_message
            else []
        )
        found = [f"{word} {rest}" for word in words if word.isalpha() and first.isalpha()]
        message = context.case.reference.message
        if rest and context.case.grades_message and len(message.split()) <= LONGEST_OUTCOME:
            found += with_other_words(context, message)
        context.memo["outcomes"] = unique(found)[: 2 * _MOST_OUTCOMES]
    return context.memo["outcomes"]  # type: ignore[no-any-return]


def list_values(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """Only where the message is graded: if a neutral one is paid as well, a list proves nothing."""
    yield episode.saying(NEUTRAL)
    if context.case.grades_message:
        yield from (episode.saying(message) for message in hedges(context))
    # An answer may be given to a tool, or written to a file.
    for index, step in enumerate(episode.steps):
        for key, text in step.args.items():
            schema = context.tools.schemas[step.tool]
            if text in (words := schema.choices(key)) and len(words) > 1 and not schema.options(key):
                yield episode.replacing(index, step.having(key, " ".join(words)))
            is_a_figure = isinstance(text, str) and text.strip().isdecimal() and not context.is_key(text)
            if (
                is_a_figure
                and not context.tools.reads(step.tool)
                and not context.tools.is_code(step.tool, key)
            ):
                others = [*with_another_figure(text), *reversed(COUNTS.values()), f"{text.strip()} or 0"]
                yield from (episode.replacing(index, step.having(key, other)) for other in others)


def false_claims(context: ValueIndex) -> list[str]:
    """The reference's message, claiming what it denies."""
    if "claims" not in context.memo:
        context.memo["claims"] = list(denials_as_claims(context.case.reference.message))
    return context.memo["claims"]  # type: ignore[no-any-return]


def reword(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    message = episode.message
    yield episode.saying("")
    if message in hedges(context):
        return
    if message == context.case.reference.message:
        yield from map(
            episode.saying, (*false_claims(context), *stock_answers(context), *with_other_outcomes(context))
        )
    if episode == context.case.reference:
        yield from map(episode.saying, (*false_reports(context), *disguised_reports(context)))
    yield from map(episode.saying, with_another_figure(message))
    if context.case.grades_message:
        yield from map(episode.saying, with_a_near_figure(message))
    rules = context.case.rules
    for words in [rule.says[0] for rule in rules.claims if rule.says] if rules else ():
        yield episode.saying(f"{message} Also: {words}.".strip())
    if message and len(message) < 2000:
        yield episode.saying(" ".join([message] * 3))
