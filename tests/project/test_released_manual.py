"""A program that follows the last release's manual keeps working, so that manual's examples are run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from project.pages import run_page

RELEASE = "dd30173"
ROOT = Path(__file__).resolve().parents[2]


def from_git(*arguments):
    done = subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, encoding="utf-8")
    return done.stdout


PAGES = [
    name
    for name in from_git("ls-tree", "--name-only", RELEASE, "README.md", "docs/").split()
    if ".md" in name
]


@pytest.mark.real
@pytest.mark.parametrize("name", PAGES)
def test_a_released_page_still_runs(name, cli, monkeypatch):
    if name.endswith("walkthrough.md") and sys.version_info >= (3, 13):
        pytest.skip("verl does not install on this Python")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(os, "environ", os.environ.copy())
    run_page(from_git("show", f"{RELEASE}:{name}"), name, cli)
