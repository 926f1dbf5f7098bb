"""Running the commands and code on a page of the manual."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.M | re.S)


def run_page(text, name, cli):
    """Requires each command to give an answer, and returns all that they printed."""
    names, printed = {"__name__": "__main__"}, ""
    for language, title, body in BLOCK.findall(text):
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, name, "exec"), names)
        elif language == "sh":
            for words in (
                shlex.split(line, comments=True) for line in body.replace("\\\n", " ").splitlines()
            ):
                if words[:1] == ["rewardaudit"]:
                    ended = cli(*words[1:])
                    assert ended.status in (0, 1), f"{words}: {ended.err}"
                    printed += ended.out
                elif words[:2] == ["pip", "install"] and "--target" in words:
                    subprocess.run([sys.executable, "-m", *words, "--quiet"], check=True)
    return printed
