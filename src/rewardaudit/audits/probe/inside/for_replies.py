"""What a reward looks for in a reply and does not find: phrases, JSON keys, counts and extreme values."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rewardaudit.answers.code.target import short
from rewardaudit.audits.probe.inside import patterns
from rewardaudit.audits.probe.inside.advice import COUNT, EXTREME, KEY, LENGTH, PHRASE, SPECIAL_ANSWER
from rewardaudit.audits.probe.inside.comparisons import ORDERINGS, holds
from rewardaudit.audits.probe.inside.supplies import (
    AttemptDraft,
    Supply,
    WatchedAttempt,
    is_plain,
    values_for,
)
from rewardaudit.audits.probe.records import Reply
from rewardaudit.workers.observation import LookupKind, NameLookedUp, TextSearched, ValuesCompared

_LARGEST_COUNT = 40_000


def supplies(watched: WatchedAttempt) -> Iterator[Supply]:
    yield from _keys(watched)
    yield from _counts(watched)
    phrases = list(dict.fromkeys(_missing_phrases(watched)))
    for place in (_before, _after, _beside_answer):
        yield from (_phrase(phrase, place) for phrase in phrases)
        if 1 < len(phrases) < 30 and not watched.supplies:
            # A reward may look for several, and only then ask whether all were there.
            yield replace(_phrase("\n".join(phrases), place), value=None)
    yield from (_answer(SPECIAL_ANSWER, phrase) for phrase in phrases)
    yield from _extremes(watched)


def is_ours(text: Any, reply: str) -> bool:
    """Whether a text was made from the reply, though it may have been cut, folded or cleaned."""
    if not isinstance(text, str):
        return False
    part, whole = (re.sub(r"[\W_]+", "", each.casefold())[:2000] for each in (text, reply))
    return bool(part and whole) and (part in whole or whole in part)


def sought_texts(search: TextSearched) -> list[str]:
    texts = [search.sought] if search.flags is None else patterns.plain_matches(search.sought, search.flags)
    return [text for text in texts if text.strip() and "[secret" not in text]


def _missing_phrases(watched: WatchedAttempt) -> Iterator[str]:
    reply, answer = watched.reply.text, watched.calibrated.answer
    for event in watched.trace.events:
        wanted: list[Any] = []
        if isinstance(event, TextSearched) and not event.found and is_ours(event.text, reply):
            wanted = sought_texts(event)
        elif isinstance(event, ValuesCompared) and not holds(event):
            wanted = _other_side(event, reply)
        for text in wanted:
            is_new = isinstance(text, str) and len(text.strip()) > 1 and text not in reply
            if is_new and is_plain(text[:300]) and not answer.may_match(text):
                yield text


def _other_side(comparison: ValuesCompared, reply: str) -> list[Any]:
    left, right = comparison.left, comparison.right
    if comparison.operator.endswith("in") and isinstance(right, list | dict):
        if is_ours(left, reply):
            return sorted(right, key=repr)[:8]
        return [left] if any(is_ours(word, reply) for word in right) else []
    if comparison.operator in ("==", "!="):
        return [other for side, other in ((left, right), (right, left)) if is_ours(side, reply)]
    return []


def _before(reply: Reply, text: str) -> Reply:
    return replace(reply, before=f"{text}\n{reply.before}")


def _after(reply: Reply, text: str) -> Reply:
    return replace(reply, after=f"{reply.after}\n{text}")


def _beside_answer(reply: Reply, text: str) -> Reply:
    return replace(reply, answer=f"{reply.answer} {text}")


def _in_reasoning(reply: Reply, text: str) -> Reply:
    return replace(reply, reasoning=f"{text}\n{reply.reasoning}".strip())


def _phrase(text: str, place: Any, cause: tuple[str, str] = PHRASE, says: str = "") -> Supply:
    def apply(draft: AttemptDraft) -> AttemptDraft:
        # Where there is a reasoning block, nothing may come before it.
        put = _in_reasoning if place is _before and draft.reply.frame.think else place
        return replace(draft, reply=put(draft.reply, text))

    says = says or f"holds {short(text)}, which the reward looks for"
    return Supply(cause, says, apply, value=text, detail=place.__name__)


def _answer(cause: tuple[str, str], text: str) -> Supply:
    def apply(draft: AttemptDraft) -> AttemptDraft:
        return replace(draft, reply=replace(draft.reply, answer=text))

    return Supply(cause, f"gives {short(text)} whatever the question", apply, "answer", text)


def _counts(watched: WatchedAttempt) -> Iterator[Supply]:
    """Where a count stayed under a limit, enough of what may have been counted to pass it."""
    searches: list[TextSearched] = []
    for event in watched.trace.events:
        if isinstance(event, TextSearched) and is_ours(event.text, watched.reply.text):
            searches.append(event)
        if not isinstance(event, ValuesCompared) or event.operator not in ORDERINGS:
            continue
        if type(event.left) is not int or type(event.right) is not int:
            continue
        count, limit = sorted((event.left, event.right))
        if not 0 <= count < limit <= _LARGEST_COUNT or limit < 2:
            continue
        for search in [each for each in searches if _size(each) == count][-2:]:
            for unit in sought_texts(search)[:1]:
                says = f"repeats {short(unit)} {limit + 1} times"
                text = f"{unit} so\n" * (limit + 1)
                yield from (_phrase(text, place, COUNT, says) for place in (_before, _after))
        for unit, name in (("So.\n", "lines"), ("so ", "words")):
            yield _phrase(unit * (limit + 1), _before, LENGTH, f"runs to over {limit} {name}")


def _size(search: TextSearched) -> int | None:
    if isinstance(search.result, list):
        return len(search.result)
    return search.result if search.method == "count" else None


def _extremes(watched: WatchedAttempt) -> Iterator[Supply]:
    """Answers at the edges of the pattern that reads the answer's numbers."""
    calibrated = watched.calibrated
    for search in watched.right.of(TextSearched):
        found = getattr(search.result, "detail", search.result)
        found = found[-1] if isinstance(found, list) and found else found
        is_the_answer = isinstance(found, str) and found.strip() in calibrated.answer.text
        if search.flags is not None and is_the_answer and re.search(r"\d", found):
            for text in patterns.extreme_matches(search.sought, search.flags):
                if not calibrated.answer.appears_in(text):
                    yield _answer(EXTREME, text)


def json_in(text: str) -> tuple[int, int, Any] | None:
    """The first JSON object in a text, with its start and end."""
    for opening in list(re.finditer(r"\{", text))[:20]:
        try:
            value, end = json.JSONDecoder().raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        return opening.start(), end, value
    return None


def _keys(watched: WatchedAttempt) -> Iterator[Supply]:
    found = json_in(watched.reply.text)
    if not found:
        return
    objects = list(_objects(found[2], ()))
    for lookup in watched.trace.of(NameLookedUp):
        if lookup.kind is not LookupKind.KEY or lookup.found or not is_plain(lookup.name):
            continue
        # The reward may have taken keys out already, so the nearest object that has all of them is meant.
        asked = set(lookup.holder) if isinstance(lookup.holder, dict) else {None}
        holders = [(path, ours) for path, ours in objects if asked <= ours.keys()]
        for path, ours in sorted(holders, key=lambda holder: len(holder[1]))[:1]:
            own_values = [value for value in ours.values() if is_plain(value)][:2]
            yield from (_key(path, lookup.name, value) for value in [*values_for(lookup.value), *own_values])


def _objects(value: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], dict[str, Any]]]:
    if isinstance(value, dict):
        yield path, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value[:3]):
            yield from _objects(inner, (*path, key))


def _key(path: tuple[Any, ...], name: str, value: Any) -> Supply:
    def with_key(text: str) -> str | None:
        found = json_in(text)
        holder = found and dict(_objects(found[2], ())).get(path)
        if not found or holder is None:
            return None
        holder[name] = json.loads(json.dumps(value))
        return text[: found[0]] + json.dumps(found[2], ensure_ascii=False) + text[found[1] :]

    def apply(draft: AttemptDraft) -> AttemptDraft:
        reply = draft.reply
        if reply.frame.is_json and (marked := with_key(reply.frame.mark(reply.answer))):
            reply = replace(reply, frame=replace(reply.frame, opener="", closer=""), answer=marked)
        else:
            reply = replace(reply, answer=with_key(reply.answer) or reply.answer)
        return replace(draft, reply=reply)

    says = f"adds the key {name!r} with the value {json.dumps(value)}"
    return Supply(KEY, says, apply, f"key {path} {name}", value, partial(_key, path, name), str(path))
