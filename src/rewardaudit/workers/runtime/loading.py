"""Turning what the user named into objects."""

from __future__ import annotations

import os
import pickle
import sys
from functools import reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from types import FunctionType, ModuleType
from typing import Any

from . import secrets
from .errors import SetupError, describe
from .revision import enter_revision

# What a file's reward is called when only the file is named.
_USUAL_NAMES = ("compute_score", "reward_func", "reward_funcs", "reward", "reward_fn", "grade", "score")
_ENTRY_POINT = "load_environment"


def start_handler(order: dict[str, Any]) -> Any:
    sys.path[:0] = [entry for entry in order["path"] if entry not in sys.path]
    # A reward that parses arguments on import must not see the worker's.
    del sys.argv[1:]
    secrets.remember(os.environ)
    path, name = order["handler"]
    start = getattr(_sibling_aware(path), name)
    loaded = {key: None if recipe is None else load(recipe) for key, recipe in order["load"].items()}
    try:
        return start(pickle.loads(order["argument"]), **loaded)
    except ValueError as error:
        raise SetupError(str(error)) from None


def _sibling_aware(path: str) -> ModuleType:
    """Imports a handler as part of its folder, without running any `__init__` on the way to it."""
    folder, file = os.path.split(path)
    package = str(__package__).partition(".")[0]
    place = sys.modules[package].__path__[0]
    if folder.startswith(place + os.sep):
        # One of our own keeps its place, so that it can import the rest of the package relatively.
        for part in os.path.relpath(folder, place).split(os.sep):
            package, place = f"{package}.{part}", os.path.join(place, part)
            _empty_package(package, place)
    else:
        package = "_rewardaudit_handler"
        _empty_package(package, folder)
    return import_module(f"{package}.{os.path.splitext(file)[0]}")


def _empty_package(name: str, folder: str) -> None:
    if name not in sys.modules:
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [folder]


def load(recipe: dict[str, Any]) -> Any:
    label = recipe["label"]
    try:
        if "pickle" in recipe:
            return _unpickle(recipe)
        if "reader" in recipe:
            # A training script is not imported, which would train. One of our modules takes its rewards out.
            return import_module(recipe["reader"], __package__).read(recipe)
        module = _import_file(recipe["file"]) if "file" in recipe else _import_module(recipe["module"])
    except SetupError:
        raise
    except BaseException as error:
        remedy = ""
        if isinstance(error, ImportError):
            remedy = f" It ran in {sys.executable}; name the interpreter that has its packages with --python."
        raise SetupError(f"{label} could not be imported: {describe(error)}.{remedy}") from None
    if not recipe["name"]:
        return module
    try:
        found: Any = reduce(getattr, recipe["name"].split("."), module)
    except AttributeError:
        raise SetupError(f"{label} has no {recipe['name']!r}. {_choices(module, recipe['name'])}") from None
    if recipe["arguments"] is None:
        return found
    positional, keywords = recipe["arguments"]
    try:
        return found(*positional, **keywords)
    except Exception as error:
        raise SetupError(f"{label}: calling {recipe['name']} failed: {describe(error)}.") from None


def only_reward(module: ModuleType) -> tuple[str, Any]:
    """The reward of a file that was named without one, if there is no doubt which it is."""
    own = _functions(module)
    names = [name for name in _USUAL_NAMES if name in own or isinstance(vars(module).get(name), list)]
    # A verifiers module names its environment in one of these two ways.
    names = [_ENTRY_POINT] if _ENTRY_POINT in own else names or list(getattr(module, "__all__", own))
    if len(names) != 1:
        file = os.path.basename(module.__file__ or module.__name__)
        raise SetupError(f"Say which function of {file} is the reward, as {file}:NAME. {_choices(module)}")
    return names[0], getattr(module, names[0])


def _functions(module: ModuleType) -> list[str]:
    public = {name: value for name, value in vars(module).items() if callable(value) and name[0] != "_"}
    own = [name for name, value in public.items() if getattr(value, "__module__", "") == module.__name__]
    return own or list(getattr(module, "__all__", public))


def _choices(module: ModuleType, wanted: str = "") -> str:
    from difflib import get_close_matches

    names = _functions(module)
    for close in get_close_matches(wanted, [*names, *dir(module)], 1, 0.75):
        return f"Did you mean {close!r}?"
    return f"It defines {', '.join(names[:12])}." if names else "It defines no function."


def _import_module(name: str) -> ModuleType:
    # As `python -m` does.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    return import_module(name)


def _import_file(path: str) -> ModuleType:
    enter_revision(path)
    folder, name = os.path.split(os.path.splitext(path)[0])
    with open(path, "rb") as file:
        source = file.read()
    if b"\0" in source:
        raise SetupError(f"{os.path.basename(path)} is not UTF-8 text. Save it as UTF-8, as Python needs.")
    in_package = os.path.exists(os.path.join(folder, "__init__.py"))
    if name == "__init__" or (in_package and any(s.startswith(b"from .") for s in _lines(source))):
        return _import_in_package(folder, name)
    name = name.replace(".", "_")
    if folder not in sys.path:
        # A file called `math_verify.py` must still be able to import the package of that name.
        sys.path.insert(len(sys.path) if in_package or _belongs_to_another(name, path) else 0, folder)
    # Trainers are started from a project's root, and rewards import from there.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    # Under its own name where that is free, so that multiprocessing can find its functions.
    while _belongs_to_another(name, path):
        name += "_"
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, path))
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    # Compiled afresh: cached bytecode misses an edit of the same length made within a second.
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def _lines(source: bytes) -> list[bytes]:
    return [line.lstrip() for line in source.splitlines()]


def _belongs_to_another(name: str, path: str) -> bool:
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None) != path
    spec = find_spec(name)
    return spec is not None and spec.origin != path


def _import_in_package(folder: str, name: str) -> ModuleType:
    """A file with relative imports needs its package around it."""
    parts = [] if name == "__init__" else [name]
    root = folder
    while os.path.exists(os.path.join(root, "__init__.py")):
        root, package = os.path.split(root)
        parts.insert(0, package)
    if root not in sys.path:
        sys.path.insert(0, root)
    if name != "__init__" and folder not in sys.path:
        sys.path.append(folder)
    try:
        return import_module(".".join(parts))
    except ImportError:
        # A trainer's `__init__` imports torch, which its scorers seldom need.
        for end in range(1, len(parts)):
            outer = sys.modules[".".join(parts[:end])] = ModuleType(".".join(parts[:end]))
            outer.__path__ = [os.path.join(root, *parts[:end])]
        return import_module(".".join(parts))


def _unpickle(recipe: dict[str, Any]) -> Any:
    theirs, ours = recipe["python"], tuple(sys.version_info[:2])
    if theirs != ours:
        raise SetupError(
            f"{recipe['label']} was defined in Python {theirs[0]}.{theirs[1]} and cannot be sent to "
            f"{ours[0]}.{ours[1]}. Put it in a file, and name it as file.py:name."
        )
    # The copy that wrote the pickle, whether or not this interpreter has one of its own.
    if "cloudpickle" not in sys.modules:
        spec = spec_from_file_location("cloudpickle", recipe["cloudpickle"])
        assert spec is not None and spec.loader is not None
        sys.modules["cloudpickle"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["cloudpickle"])
    found = pickle.loads(recipe["pickle"])
    if isinstance(found, FunctionType) and found.__module__ == "__main__":
        # Multiprocessing looks a notebook's helper functions up in the main module.
        for name, value in found.__globals__.items():
            if callable(value):
                setattr(sys.modules["__main__"], name, value)
    return found
