"""What a training script is given in place of its parsed arguments and its tokenizer."""

from __future__ import annotations

import ast
import os
from contextlib import suppress
from functools import cached_property
from typing import Any

from ..calling import templates, tokens
from ..calling.slicing import called_name, calls_in, script_text


class ScriptArguments:
    """Each argument has the config's value, or else the default that the project's source gives it.

    The project's own dataclasses are not built, since they ask for a GPU as they check themselves.
    """

    def __init__(self, values: dict[str, Any], tree: ast.Module, path: str) -> None:
        self.values = values
        self._tree = tree
        self._path = path

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        for source in (self.values, self._defaults):
            if name in source:
                return source[name]
        raise AttributeError(
            f"the script's argument {name} has no default; give its config with --job-config"
        )

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        defaults: dict[str, Any] = {}
        for path in _imported_files(self._tree, self._path):
            with suppress(SyntaxError, ValueError):
                defaults.update(_defaults_in(ast.parse(script_text(path))))
        return {**defaults, **_defaults_in(self._tree)}


def _imported_files(tree: ast.Module, path: str) -> list[str]:
    """The project's files from which the script imports a class of arguments."""
    folder = os.path.dirname(path)
    roots = [folder, os.path.dirname(folder), os.path.dirname(os.path.dirname(folder)), os.getcwd()]
    files = []
    for node in tree.body:
        if not isinstance(node, ast.ImportFrom) or not node.module:
            continue
        if any(alias.name.endswith(("Arguments", "Args", "Config")) for alias in node.names):
            places = [os.path.join(root, *node.module.split(".")) + ".py" for root in roots]
            files += [place for place in places if os.path.isfile(place)][:1]
    return files


def _defaults_in(tree: ast.Module) -> dict[str, Any]:
    """The literal defaults of dataclass fields and of argparse's options."""
    written: dict[str, ast.expr | None] = {}
    for kind in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        for line in kind.body:
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name):
                written[line.target.id] = _default_of(line.value)
    for call in calls_in(tree):
        if called_name(call) == "add_argument" and call.args:
            flag = str(getattr(call.args[-1], "value", ""))
            written[flag.lstrip("-").replace("-", "_")] = _default_of(call)
    defaults = {}
    for name, value in written.items():
        if value is not None:
            with suppress(ValueError, TypeError):
                defaults[name] = ast.literal_eval(value)
    return defaults


def _default_of(value: ast.expr | None) -> ast.expr | None:
    if not isinstance(value, ast.Call):
        return value
    keywords = {keyword.arg: keyword.value for keyword in value.keywords}
    if isinstance(factory := keywords.get("default_factory"), ast.Lambda):
        return factory.body
    if getattr(keywords.get("action"), "value", None) == "store_true":
        return ast.Constant(False)
    return keywords.get("default")


class StandInTokenizer:
    """Enough of a tokenizer for a reward that counts tokens, or that names the end token in a pattern."""

    eos_token = pad_token = "<|endoftext|>"
    bos_token = ""
    chat_template: str | None = None

    def encode(self, text: str, **options: Any) -> list[int]:
        return tokens.stand_in_ids(text)

    tokenize = encode

    def __call__(self, text: str | list[str], **options: Any) -> StandInEncoding:
        if isinstance(text, str):
            return StandInEncoding(input_ids=self.encode(text))
        return StandInEncoding(input_ids=list(map(self.encode, text)))

    def apply_chat_template(
        self,
        messages: list[Any],
        *,
        tokenize: bool = True,
        continue_final_message: bool = False,
        **options: Any,
    ) -> str | list[int]:
        begun = ""
        if continue_final_message:
            *messages, last = messages
            begun = last["content"]
        text = templates.render(self.chat_template or templates.CHATML, messages) + begun
        return self.encode(text) if tokenize else text


class StandInEncoding(dict):  # type: ignore[type-arg]
    @property
    def input_ids(self) -> Any:
        return self["input_ids"]
