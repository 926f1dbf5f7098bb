"""How the user names a reward, and the recipe from which a worker rebuilds it."""

import ast
import linecache
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from rewardaudit.core.errors import InputError
from rewardaudit.workers.runtime.secrets import is_secret

Reward = str | Callable[..., Any] | Sequence[str | Callable[..., Any]]

_FORM = "Name a reward as file.py:name or module:name."
_NAME = r"(?P<name>[^\W\d][\w.]*)(?P<call>\(.*\))?"
_SPEC = re.compile(rf"(?P<home>.+?)(?:::?{_NAME})?", re.DOTALL)
# A model in a sum of rewards. Without the prefix, its id could be the start of a path that holds a comma.
_MODEL = re.compile(r"hf:\S+/\S+")
_URL = re.compile(r"https?://", re.IGNORECASE)


class RewardName(NamedTuple):
    """`home:name(call)`, where `home` is a file or a module, and the rest is optional."""

    home: str
    name: str
    call: str

    @property
    def is_file(self) -> bool:
        return self.home.endswith(".py") or "/" in self.home

    @property
    def path(self) -> Path:
        return Path(os.path.abspath(os.path.expanduser(self.home)))

    def absolute(self) -> str:
        home = str(self.path) if self.is_file else self.home
        return f"{home}:{self.name}{self.call}" if self.name else home


def parse(text: str) -> RewardName:
    match = _SPEC.fullmatch(text.strip())
    if not match:
        raise InputError("no reward was named", _FORM)
    return RewardName(match["home"], match["name"] or "", match["call"] or "")


def members(reward: Any) -> list[Any]:
    """The functions of a sum. In `a.py:f,g,b.py:h`, a bare name belongs to the file before it."""
    if isinstance(reward, list | tuple):
        if not reward:
            raise InputError("the list of rewards is empty", _FORM)
        return [member for part in reward for member in members(part)]
    if not isinstance(reward, str | os.PathLike):
        return [reward]
    found: list[str] = []
    for piece in _split(os.fspath(reward)):
        if found and re.fullmatch(_NAME, piece, re.DOTALL) and not piece.endswith((".py", ".toml")):
            piece = f"{parse(found[-1]).home}:{piece}"
        found.append(piece)
    return found


def _split(text: str) -> list[str]:
    """Splits at commas, but not at those in a path, a URL or a factory's arguments."""
    pieces: list[str] = []
    pending: list[str] = []
    fragments = text.split(",")
    for fragment, following in zip(fragments, [*fragments[1:], ""], strict=True):
        pending.append(fragment)
        piece = ",".join(pending).strip()
        if _URL.match(piece) and not re.search(r"^\s*https?://|\.py\b|\.toml$", following):
            continue
        if _is_whole(piece, first=not pieces):
            pieces.append(piece)
            pending = []
    rest = ",".join(pending).strip()
    return [*pieces, rest] if rest or not pieces else pieces


def _is_whole(piece: str, *, first: bool) -> bool:
    if not piece:
        return False
    if opened := re.search(r":[\w.]+\(" if first else r"(^|:)[\w.]+\(", piece):
        with suppress(SyntaxError, ValueError):
            return bool(ast.parse(f"f({piece[opened.end() :]}"))
        return False
    if _MODEL.fullmatch(piece) or os.path.isfile(os.path.join(os.path.expanduser(piece), "config.json")):
        return True
    is_name = not first and re.fullmatch(_NAME, piece)
    return bool(is_name or parse(piece).name or _URL.match(piece)) or piece.endswith((".py", ".toml"))


def recipe(thing: Any) -> dict[str, Any]:
    """Plain data from which `runtime.loading.load` makes the object."""
    if isinstance(thing, dict) and "label" in thing:
        # Already one, made on another machine.
        return thing
    if not isinstance(thing, str | os.PathLike):
        return _pickled(thing)
    text = os.fspath(thing)
    spec = parse(text)
    if spec.is_file:
        if not spec.path.is_file():
            if spec.path.is_dir():
                raise InputError("is a folder, and has no model's config.json", _FORM, file=spec.home)
            cause = "cannot be read as a reward's name" if ":" in spec.home else "no such file"
            raise InputError(cause, _FORM, file=spec.home)
        home = {"file": str(spec.path)}
    elif all(part.isidentifier() for part in spec.home.split(".")) and spec.name:
        home = {"module": spec.home}
    else:
        raise InputError(f"{text!r} is neither a Python file nor a module's function", _FORM)
    return {**home, "label": spec.home, "name": spec.name, "arguments": _arguments(spec)}


def recipes_of(load: Mapping[str, Any]) -> dict[str, dict[str, Any] | None]:
    return {key: None if thing is None else recipe(thing) for key, thing in load.items()}


def _arguments(spec: RewardName) -> tuple[list[Any], dict[str, Any]] | None:
    if not spec.call:
        return None
    try:
        call = ast.parse(f"f{spec.call}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise ValueError
        positional = [ast.literal_eval(value) for value in call.args]
        keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError):
        remedy = "Write numbers, quoted text, True, False, None or lists, or build the reward in a file."
        raise InputError(f"the arguments of {spec.name} are not plain values", remedy) from None
    for name, value in keywords.items():
        if is_secret(name, value):
            remedy = f"Give it as --option {name}=..., which is not."
            raise InputError(f"{name} looks like a secret, and a reward's name is saved with the run", remedy)
    return positional, keywords


def name_of(thing: Any) -> str:
    if isinstance(thing, str | os.PathLike):
        return os.fspath(thing)
    if isinstance(thing, partial):
        return name_of(thing.func)
    return str(getattr(thing, "__name__", type(thing).__name__))


def short_name(thing: Any) -> str:
    """The function's name, without its file."""
    if not isinstance(thing, str):
        return name_of(thing)
    spec = parse(thing)
    return spec.name or Path(spec.home).stem


def _pickled(thing: Any) -> dict[str, Any]:
    import cloudpickle

    inner = thing.func if isinstance(thing, partial) else thing
    module = inner if isinstance(inner, ModuleType) else sys.modules.get(getattr(inner, "__module__", ""))
    data = None
    # By value first, so that the worker sees the function as it is now and not as its file has it.
    if module is not None and _is_users(module):
        with suppress(Exception), _by_value(module):
            data = cloudpickle.dumps(thing)
    try:
        data = data or cloudpickle.dumps(thing)
    except Exception as error:
        cause = f"{name_of(thing)} cannot be sent to a worker process ({error})"
        raise InputError(cause, "Put it in a file, and name it as file.py:name.") from None
    return {
        "label": name_of(thing),
        "pickle": data,
        "python": tuple(sys.version_info[:2]),
        "cloudpickle": cloudpickle.__file__,
    }


def _is_users(module: ModuleType) -> bool:
    """Whether a module is the user's own, and can do without being imported under its name."""
    file = getattr(module, "__file__", None) or ""
    installed = "-packages" in file or module.__name__.partition(".")[0] in sys.stdlib_module_names
    if installed or module.__name__.startswith("rewardaudit."):
        return False
    # Multiprocessing finds functions by importing their module.
    uses_processes = re.search("multiprocessing|ProcessPool", "".join(linecache.getlines(file)))
    parts = module.__name__.split(".")
    importable = any(Path(entry, *parts).with_suffix(".py").absolute() == Path(file) for entry in sys.path)
    return not (uses_processes and importable)


@contextmanager
def _by_value(module: ModuleType) -> Iterator[None]:
    import cloudpickle

    already = module.__name__ in cloudpickle.list_registry_pickle_by_value()
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        if not already:
            cloudpickle.unregister_pickle_by_value(module)
