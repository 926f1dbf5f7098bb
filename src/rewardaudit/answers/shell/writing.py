"""Writing short shell commands that a user can read, and that are right for any path and content."""

import base64
import re
import shlex
from pathlib import PurePosixPath

_PLAIN_SHELL = re.compile(r"#!\s*(?:/usr)?/bin/(?:env +)?(?:ba|da)?sh\s*$")
_BASH = "#!/bin/bash"


def with_input(command: str, text: str, after: str = "") -> str:
    """`command` reading `text`, which ends in a newline, from a here-document."""
    end, lines = "EOF", set(text.splitlines())
    while end in lines:
        end += "_"
    body = text if text.endswith("\n") else f"{text}\n"
    return f"{command} <<'{end}'{after}\n{body}{end}"


def writing(path: str, content: str | bytes, *, executable: bool = False) -> str:
    """A command that leaves exactly `content` in the file. Its folder must exist."""
    target = shlex.quote(path)
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    text = as_text(data)
    if text is None:
        command = with_input(f"base64 -d > {target}", base64.encodebytes(data).decode())
    elif not text:
        command = f": > {target}"
    elif not text.endswith("\n"):
        command = f"printf %s {shlex.quote(text)} > {target}"
    elif text.count("\n") == 1:
        command = f"printf '%s\\n' {shlex.quote(text[:-1])} > {target}"
    else:
        command = with_input(f"cat > {target}", text)
    if executable:
        return f"{command}\nchmod +x {target}"
    return command


def making_folder_of(path: str) -> str:
    return f"mkdir -p {shlex.quote(str(PurePosixPath(path).parent))}"


def as_text(content: bytes | None) -> str | None:
    """None for what is not text."""
    if content is None or b"\0" in content:
        return None
    try:
        return content.decode()
    except UnicodeDecodeError:
        return None


def is_shell(script: str) -> bool:
    first_line = script.partition("\n")[0]
    return not first_line.startswith("#!") or bool(re.search(r"\b(?:ba|da|a)?sh\b", first_line))


def script_of(*commands: str, like: str = "") -> str:
    """A whole script, for the same shell as the script `like`."""
    first_line = like.partition("\n")[0]
    shebang = first_line.strip() if _PLAIN_SHELL.match(first_line) else _BASH
    return "\n".join([shebang, *filter(None, commands)]) + "\n"


def enclosed(script: str) -> str:
    """The script as one command. What follows it runs even if it exits, and in the folder that we were in."""
    first_line, _, rest = script.partition("\n")
    has_shebang = first_line.startswith("#!")
    body = rest if has_shebang else script
    # `shopt` changes how the rest is parsed, and a subshell is parsed all at once.
    if (not has_shebang or _PLAIN_SHELL.match(first_line)) and "shopt" not in body:
        return f"(\n{body.strip()}\n)" if re.search(r"(?m)^\s*[^#\s]", body) else ""
    copy = '"$0.whole"'
    return "\n".join([with_input(f"cat > {copy}", script), f"chmod +x {copy}; {copy}"])
