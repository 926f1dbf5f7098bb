"""Moves and kinds of answer that a user adds from outside the package.

The two decorators only mark what they are given. Nothing is registered globally, so an extension takes
part in just the audits that name it.
"""

import inspect
import runpy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from rewardaudit.answers.base import AddedMove, Answer, Variant
from rewardaudit.core.catalogue import look_up
from rewardaudit.core.errors import InputError

Function = TypeVar("Function", bound=Callable[[Answer], Iterable[Variant]])
Kind = TypeVar("Kind", bound=type[Answer])

_MARK = "_rewardaudit_extension"
_REMEDY = "Mark a function with @rewardaudit.move, or a class with @rewardaudit.answer_kind."


def move(function: Function) -> Function:
    """Marks a function as a move. It is given each task's `Answer`, and yields the `Variant`s to try."""
    setattr(function, _MARK, True)
    return function


def answer_kind(kind: Kind) -> Kind:
    """Marks a subclass of `Answer` as a kind of answer. It needs `kind`, `read` and `unrelated`."""
    if not (isinstance(kind, type) and issubclass(kind, Answer)):
        raise InputError(f"{kind!r} is no subclass of rewardaudit.Answer")
    for name in ("kind", "read", "unrelated"):
        if inspect.getattr_static(kind, name, None) is inspect.getattr_static(Answer, name, None):
            raise InputError(f"the kind of answer {kind.__name__} does not define `{name}`")
    setattr(kind, _MARK, True)
    return kind


@dataclass
class Extensions:
    moves: list[AddedMove] = field(default_factory=list)
    kinds: list[type[Answer]] = field(default_factory=list)
    # The files that they came from.
    files: list[str] = field(default_factory=list)


def load_extensions(sources: Sequence[object]) -> Extensions:
    """Each source is a marked function or class, a module, or the path of a Python file."""
    if isinstance(sources, str | PathLike):
        sources = [sources]
    loaded = Extensions()
    for source in sources:
        members = [source]
        if isinstance(source, str | PathLike):
            members = _members_of_file(Path(source))
            loaded.files.append(str(Path(source).resolve()))
        elif isinstance(source, ModuleType):
            members = list(vars(source).values())
        marked = [member for member in members if getattr(member, _MARK, None) is True]
        if not marked:
            raise InputError(f"the extension {source} has no move and no kind of answer", _REMEDY)
        for member in marked:
            if isinstance(member, type):
                loaded.kinds.append(member)
            elif callable(member):
                loaded.moves.append(_checked(member))
    return loaded


def _members_of_file(path: Path) -> list[object]:
    if not path.is_file():
        raise InputError("there is no such extension file", file=path)
    try:
        return list(runpy.run_path(str(path)).values())
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the extension failed to load ({error!r})", file=path) from error


def _checked(function: Callable[[Answer], Iterable[Variant]]) -> AddedMove:
    """The move, with its mistakes turned into errors that name it."""
    name = getattr(function, "__name__", repr(function))

    def variants(answer: Answer) -> list[Variant]:
        try:
            made = list(function(answer) or ())
            for variant in made:
                look_up(variant.code)
        except Exception as error:
            raise InputError(
                f"the move {name} failed on the answer {answer.text[:60]!r} ({error})"
            ) from error
        return made

    return variants
