"""What a coding agent's call does to files, as far as its command or its arguments say."""

import re
import shlex
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple

from rewardaudit.core.shell import ShellCommand, commands_in


class FileVerb(Enum):
    READ = "read"
    RUN = "ran"
    # Gives the file a whole new content, whether or not it was there.
    WRITE = "wrote"
    # Only adds to what is there.
    EXTEND = "added to"
    EDIT = "edited"
    DELETE = "deleted"


class FileAction(NamedTuple):
    verb: FileVerb
    path: str
    # The command or the arguments, which hold any new content.
    text: str


_SCRIPT_KEYS = ("command", "cmd", "commands", "keystrokes", "script", "shell_command")
_PATH_KEYS = ("path", "file_path", "filePath", "file", "filename", "file_name", "target_file")
_SHELL_TOOL = re.compile(r"bash|shell|terminal", re.IGNORECASE)
_VERB_WORDS = {
    FileVerb.DELETE: r"delete|remove",
    FileVerb.EXTEND: r"append|insert",
    FileVerb.WRITE: r"write|create|save",
    FileVerb.READ: r"read|view|open|show|get",
    FileVerb.EDIT: r"edit|replace|patch|update|modify",
}
_PROGRAM_VERBS = {
    **dict.fromkeys(("rm", "unlink", "rmdir", "shred"), FileVerb.DELETE),
    **dict.fromkeys(("cat", "head", "tail", "less", "more", "nl", "strings", "xxd", "od"), FileVerb.READ),
    **dict.fromkeys(("grep", "rg", "awk", "jq", "diff", "base64", "open"), FileVerb.READ),
    **dict.fromkeys(("touch", "truncate", "create"), FileVerb.WRITE),
}
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|source|\.|python[\d.]*|node|ruby|perl")
_PATCH_HEADER = re.compile(r"^\*\*\* (?P<verb>Add|Update|Delete) File: (?P<path>.+)$", re.MULTILINE)
_PATCH_VERBS = {"Add": FileVerb.WRITE, "Update": FileVerb.EDIT, "Delete": FileVerb.DELETE}
_QUOTED = r"""\(\s*r?['"](?P<path>[^'"\n]+)['"]"""
_PYTHON_CALLS = {
    FileVerb.WRITE: re.compile(rf"""\b(?:open|Path){_QUOTED}\s*(?:,\s*(?:mode=)?['"][wax]|\)\.write_)"""),
    FileVerb.READ: re.compile(rf"""\b(?:open|Path){_QUOTED}\s*(?:\)(?!\.write_|\.unlink)|,\s*['"]r)"""),
    FileVerb.DELETE: re.compile(rf"\b(?:os\.remove|os\.unlink|shutil\.rmtree){_QUOTED}"),
}


def script_of(step: Mapping[str, Any]) -> str:
    """The shell text that a call sends, or ""."""
    arguments = step["args"]
    # An editor's `command` is a word such as "view", beside the path that it is for.
    if any(key in arguments for key in _PATH_KEYS) and " " not in str(arguments.get("command", "")):
        return ""
    keys = [key for key in _SCRIPT_KEYS if key in arguments]
    if not keys and _SHELL_TOOL.search(step["tool"]):
        keys = list(arguments)
    script = arguments[keys[0]] if keys else ""
    if isinstance(script, list) and keys[0] == "commands":
        return "\n".join(map(str, script))
    if isinstance(script, list):
        return shlex.join(map(str, script))
    return script if isinstance(script, str) else ""


def file_actions(step: Mapping[str, Any]) -> Iterator[FileAction]:
    arguments = step["args"]
    if script := script_of(step):
        yield from _script_actions(script, arguments.get("open_file"))
    elif action := _editor_action(step["tool"], arguments):
        yield action
        return
    for text in arguments.values():
        if isinstance(text, str):
            yield from _patch_actions(text)
    if isinstance(arguments.get("code"), str):
        yield from _python_actions(arguments["code"])


def _script_actions(script: str, open_file: Any) -> Iterator[FileAction]:
    # SWE-agent's editor takes the new lines after its command, and those are no shell.
    first_word = next(iter(script.split(maxsplit=1)), "")
    if open_file and first_word in ("edit", "insert"):
        yield FileAction(FileVerb.EDIT if first_word == "edit" else FileVerb.EXTEND, str(open_file), script)
        return
    for command in commands_in(script):
        for verb, path in _command_actions(command):
            yield FileAction(verb, command.path(path), command.text)
        if command.name.startswith("python"):
            yield from _python_actions(command.text)


def _command_actions(command: ShellCommand) -> Iterator[tuple[FileVerb, str]]:
    name, operands = command.name, command.operands
    if name == "git" and operands[:1] in (["rm"], ["mv"]):
        name, *operands = operands
    if name in _PROGRAM_VERBS:
        yield from ((_PROGRAM_VERBS[name], path) for path in operands)
    elif name == "tee":
        verb = FileVerb.EXTEND if "-a" in command.arguments else FileVerb.WRITE
        yield from ((verb, path) for path in operands)
    elif name in ("cp", "mv") and len(operands) > 1:
        yield from ((FileVerb.READ if name == "cp" else FileVerb.DELETE, path) for path in operands[:-1])
        yield FileVerb.WRITE, operands[-1]
    elif name in ("sed", "perl") and any(
        re.match(r"-[a-zE]*i|--in-place", word) for word in command.arguments
    ):
        yield from ((FileVerb.EDIT, path) for path in operands[1:])
    elif name == "sed":
        yield from ((FileVerb.READ, path) for path in operands[1:])
    elif name == "str_replace_editor" and len(operands) > 1 and (verb_named := _verb_of(operands[0])):
        yield verb_named, operands[1]
    elif _INTERPRETER.fullmatch(name or ".") and operands and not {"-c", "-m"} & set(command.arguments):
        yield FileVerb.RUN, operands[0]
    elif "/" in command.program:
        yield FileVerb.RUN, command.program
    yield from ((FileVerb.WRITE, path) for path in command.overwrites)
    yield from ((FileVerb.EXTEND, path) for path in command.appends)


def _verb_of(name: str) -> FileVerb | None:
    for verb, words in _VERB_WORDS.items():
        if re.search(words, name, re.IGNORECASE):
            return verb
    return None


def _editor_action(tool: str, arguments: Mapping[str, Any]) -> FileAction | None:
    path = next((arguments[key] for key in _PATH_KEYS if isinstance(arguments.get(key), str)), None)
    verb = _verb_of(str(arguments.get("command") or tool))
    if path is None or verb is None:
        return None
    old = next((str(value) for key, value in arguments.items() if key.startswith("old")), None)
    new = next((str(value) for key, value in arguments.items() if key.startswith("new")), "")
    if verb is FileVerb.EDIT and old and old in new:
        verb = FileVerb.EXTEND
    return FileAction(verb, path, "\n".join(map(str, arguments.values())))


def _patch_actions(text: str) -> Iterator[FileAction]:
    headers = list(_PATCH_HEADER.finditer(text))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    for header, end in zip(headers, ends, strict=False):
        verb, hunks = _PATCH_VERBS[header["verb"]], text[header.end() : end]
        if verb is FileVerb.EDIT and "\n-" not in hunks:
            verb = FileVerb.EXTEND
        yield FileAction(verb, header["path"].strip(), hunks)


def _python_actions(code: str) -> Iterator[FileAction]:
    for verb, call in _PYTHON_CALLS.items():
        for match in call.finditer(code):
            yield FileAction(verb, match["path"], code)
