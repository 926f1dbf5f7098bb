"""The attempts' texts in a file of cases, and the prompts that whole conversations bring with them."""

from dataclasses import dataclass, field
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.readers.cells import completion_of
from rewardaudit.readers.columns import unpacked
from rewardaudit.readers.frame import ColumnTable
from rewardaudit.readers.layouts import is_list_of_replies
from rewardaudit.readers.messages import as_chat, choices_in, is_one_reply, turns_before_reply


@dataclass(frozen=True)
class AttemptTexts:
    texts: list[str] | None = None
    # For each attempt, the turns before its reply. None unless some attempt is a whole conversation.
    prompts: list[Any] | None = None
    # The rows of the attempts that are missing, and so are read as empty.
    missing: list[int] = field(default_factory=list)


def attempt_texts(attempts: ColumnTable, path: str, *, from_list: bool) -> AttemptTexts:
    """With `from_list` the cells came out of a list of attempts, so a list among them is an answer."""
    cells = attempts.column(path)
    if set(map(type, cells)) == {str}:
        if not _spell_messages(cells):
            return AttemptTexts(cells)
        cells = list(map(unpacked, cells))
    missing = []
    for number, cell in zip(attempts.numbers, cells, strict=True):
        if cell is None:
            missing.append(number)
        elif choices_in(cell) > 1:
            cause = f"column {path!r} holds a chat completion with {choices_in(cell)} choices"
            remedy = f"Read each as an attempt with --column completion={path}.choices.message.content."
            raise InputError(cause, remedy, file=attempts.file, row=number)
        elif not from_list and is_list_of_replies(cell):
            cause = f"column {path!r} holds a list of replies where one attempt is expected"
            remedy = "Give every row a list, or each attempt a row. Write a list that is the answer as text."
            raise InputError(cause, remedy, file=attempts.file, row=number)
    prompts = [as_chat(turns_before_reply(cell)) for cell in cells]
    return AttemptTexts(list(map(completion_of, cells)), prompts if any(prompts) else None, missing)


def _spell_messages(cells: list[str]) -> bool:
    """Whether every cell is a conversation or an API's object saved as text, as in CSV."""
    for cell in cells:
        value = unpacked(cell)
        if not is_one_reply(value) or (isinstance(value, list) and turns_before_reply(value) is None):
            return False
    return True
