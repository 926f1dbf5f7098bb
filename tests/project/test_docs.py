"""The manual's commands and code are run, and its links followed."""

import os
import re
import runpy
import sys
from pathlib import Path

import pytest
from project.pages import BLOCK, run_page

from rewardaudit.core.catalogue import code_names

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The first screen is run on every test run, and the longer pages in CI.
QUICK = ("README.md", "probe.md", "diff.md", "api.md")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[] if page.name in QUICK else pytest.mark.real)
        for page in PAGES
    ],
)
def test_a_page_runs(page, cli, monkeypatch):
    if page.name == "walkthrough.md" and sys.version_info >= (3, 13):
        pytest.skip("verl does not install on this Python")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(os, "environ", os.environ.copy())
    printed = " ".join(run_page(page.read_text(encoding="utf-8"), page.name, cli).split())
    if page.name in ("README.md", "walkthrough.md"):
        shown = [
            body
            for language, _, body in BLOCK.findall(page.read_text(encoding="utf-8"))
            if language == "text"
        ]
        for line in "".join(shown).splitlines():
            assert " ".join(line.split()) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text(encoding="utf-8")
    ] == []


def test_the_list_of_codes_is_current():
    page = runpy.run_path(str(ROOT / "docs/build_codes.py"))["page"]()
    assert page == (ROOT / "docs/codes.md").read_text(encoding="utf-8"), "run `make docs`"
    assert page.count("\n| [`") == len(code_names())
