"""The source files that a node needs: this package's, and the user's."""

import ast
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.workers import naming

LARGEST = 50 << 20


def pack(handler: str, argument: Any, load: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """All that `node.NodeActor` needs to open a pool, as plain data."""
    package = Path(__file__).parents[2]
    own = {path: path.relative_to(package.parent) for path in package.rglob("*.py")}
    recipes = naming.recipes_of(load)
    files: set[Path] = set()
    imports_from: list[str] = []
    for key, recipe in recipes.items():
        if not recipe:
            continue
        if "file" in recipe:
            files |= with_imports(Path(recipe["file"]))
        elif "module" in recipe:
            for path in _module_files(Path.cwd(), recipe["module"]):
                files |= with_imports(path)
        else:
            library = Path(recipe["cloudpickle"]).parent
            own |= {path: path.relative_to(library.parent) for path in library.glob("*.py")}
            if home := _users_file(load[key]):
                files |= with_imports(home)
                imports_from.append(str(_root(home)))
    if sum(path.stat().st_size for path in files) > LARGEST:
        remedy = "Install it on the nodes, and name it as module:name from another folder."
        raise InputError(f"The reward's source is over {LARGEST >> 20} MB, too much to send", remedy)
    file, _, start = handler.rpartition(":")
    if Path(file) not in own:
        files |= with_imports(Path(file))
    return {
        "own": {str(path): (str(place), path.read_bytes()) for path, place in own.items()},
        "files": {str(path): path.read_bytes() for path in files},
        "folder": str(Path.cwd()),
        "imports_from": imports_from,
        "pool": {"handler": (file, start), "argument": argument, "load": recipes},
        "options": dict(options),
    }


def with_imports(file: Path) -> set[Path]:
    """A file, its package, and the modules beside it that they import. Never a file of another kind."""
    root = _root(file)
    waiting = [file, *_module_files(root, file.relative_to(root).parts[0].removesuffix(".py"))]
    found: set[Path] = set()
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            for name in set(_imported(path)):
                waiting += [module for home in {root, file.parent} for module in _module_files(home, name)]
    return found


def _root(file: Path) -> Path:
    return next((folder for folder in file.parents if not (folder / "__init__.py").exists()), file.parent)


def _module_files(folder: Path, module: str) -> list[Path]:
    top = module.partition(".")[0]
    return [path for path in (folder / f"{top}.py", *(folder / top).rglob("*.py")) if top and path.is_file()]


def _imported(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        # The node reports it, in the words of a local run.
        return
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            yield statement.module


def _users_file(function: Any) -> Path | None:
    """The file of a function in memory, unless it is an installed one."""
    inner = getattr(function, "func", function)
    file = getattr(sys.modules.get(getattr(inner, "__module__", "")), "__file__", None) or ""
    ours = file.endswith(".py") and "-packages" not in file and not file.startswith(sys.base_prefix + "/lib")
    return Path(file).absolute() if ours and Path(file).is_file() else None
