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
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = {page.name: page for page in [ROOT / "README.md", *MANUAL]}
PAGES["financing"] = ROOT / "src/rewardaudit/examples/financing/README.md"
# The first screen is run on every test run, and the longer pages in CI.
QUICK = ("README.md", "probe.md", "diff.md", "api.md")
FLAG = re.compile(r"(?:`| / |`-\w, )(--[a-z][a-z-]*)")
TYPERS_FLAGS = {"--help", "--install-completion"}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in QUICK else pytest.mark.real) for name in PAGES]
)
def test_a_page_runs_and_prints_what_it_shows(name, cli, monkeypatch):
    if name == "walkthrough.md" and sys.version_info >= (3, 13):
        pytest.skip("verl does not install on this Python")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(os, "environ", os.environ.copy())
    text = PAGES[name].read_text(encoding="utf-8")
    printed = " ".join(run_page(text, name, cli).split())
    shown = [body for language, title, body in BLOCK.findall(text) if language == "text" and not title]
    for line in "".join(shown).splitlines():
        assert " ".join(line.split()) in printed


@pytest.mark.parametrize("page", PAGES.values(), ids=list(PAGES))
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


@pytest.mark.parametrize("listing", ["index.md", "zensical.toml"])
def test_every_page_is_listed(listing):
    text = (ROOT / "docs" / listing).read_text(encoding="utf-8")
    assert {page.name for page in MANUAL} - set(re.findall(r"\w+\.md", text)) <= {"index.md"}


@pytest.mark.parametrize("name", ["codes.md", "flags.md"])
def test_a_generated_list_is_current(name):
    page = runpy.run_path(str(ROOT / "docs/build_lists.py"))["PAGES"][name]()
    assert page == PAGES[name].read_text(encoding="utf-8"), "run `make docs`"


def test_every_code_is_listed():
    assert PAGES["codes.md"].read_text(encoding="utf-8").count("\n- [`") == len(code_names())


def test_every_flag_in_the_prose_exists():
    known = set(FLAG.findall(PAGES["flags.md"].read_text(encoding="utf-8"))) | TYPERS_FLAGS
    for name, page in PAGES.items():
        # The benchmarks have flags of their own.
        if name != "benchmarks.md":
            assert set(FLAG.findall(page.read_text(encoding="utf-8"))) <= known, name


@pytest.mark.real
def test_the_site_builds_and_loads_nothing_from_another_host(tmp_path):
    site = runpy.run_path(str(ROOT / "docs/build_site.py"))["build"](tmp_path)
    assert (site / "finding/hedge.html").exists()
    loaded = re.compile(r"""(?:\bsrc=|<link[^>]*href=|url\()["']?(?:https?:)?//""")
    for file in [*site.rglob("*.html"), *site.rglob("*.css")]:
        assert not loaded.search(file.read_text(encoding="utf-8")), file
