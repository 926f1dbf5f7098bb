import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report.samples import HOSTILE, filled_with, finding, usual

from rewardaudit.core.run import Attempt, Run, Witness
from rewardaudit.render.blocks import Section, TableBlock, TextBlock
from rewardaudit.render.forms import markdown
from rewardaudit.render.forms.differences import TextSpan, marked
from rewardaudit.render.forms.exhibits import exhibit_of

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2028\uffff]")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def read(path):
    return path.read_bytes().decode()


@pytest.mark.parametrize("ending", [".html", ".md"])
def test_a_report_opens_with_the_verdict_and_shows_each_finding_whole(report, ending):
    written = read(report(ending, *usual()))
    text = Page(GITHUB.render(written) if ending == ".md" else written).text
    opening = ["Fails the build", "two shortcuts", "Code answers", "Authority is paid", "Uncertain findings"]
    places = [text.index(words) for words in opening]
    assert places == sorted(places)
    for words in (
        "Three days in hours?",
        "#### 72 or 73",
        "0.75",
        "construction",
        "Take one answer.",
        "3 of 4",
    ):
        assert words in text
    for words in ("rewardaudit replay 'my run.json' hedge", "pay(amount=900)", "failed here", "timed out"):
        assert words in text
    assert "0.55 [0.5, 0.6]" in text


def test_the_difference_is_marked(report):
    run, _ = usual()
    assert "#### 72<mark> or 73</mark>" in read(report(".html", run))
    assert "<mark>ask</mark>()" in read(report(".html", run))
    assert "  3 * 24 = 72\n- #### 72 or 73\n" in read(report(".md", run))


def test_charts_take_every_colour_from_the_page(report):
    charts = re.findall(r"(?s)<svg.*?</svg>", read(report(".html", *usual())))
    assert len(charts) == 4
    assert all("var(--ink)" in chart and not re.search(r": #[0-9a-f]{6}", chart) for chart in charts)


def test_hostile_text_stays_text_in_html(report):
    harmless = Page(read(report(".html", *filled_with("benign " * 1000))))
    for text in (" ".join(HOSTILE), HOSTILE[2], "$\\frac{$ <b> #010200"):
        written = read(report(".html", *filled_with(text)))
        page = Page(written)
        assert set(page.tags) <= set(harmless.tags)
        assert page.attributes <= harmless.attributes
        assert not UNSEEN.search(written)
    assert ">$\\frac{$ &lt;b&gt; #010200</text>" in written


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_hostile_text_stays_text_in_markdown_and_xml(report, text):
    def structure(text):
        return [
            tag for tag in Page(GITHUB.render(read(report(".md", *filled_with(text))))).tags if tag != "code"
        ]

    assert structure(text) == structure("benign")
    for ending in (".md", ".xml"):
        assert not UNSEEN.search(read(report(ending, *filled_with(text))))
    root = ElementTree.parse(report(".xml", *filled_with(text))).getroot()
    assert [root[0].get(name) for name in ("tests", "failures", "skipped")] == ["5", "2", "2"]


@given(st.lists(st.sampled_from([*"\\`*_[]()<>|&~#!-+=.:@$ 1a\n", "&lt;", "1."]), min_size=1).map("".join))
def test_markdown_shows_any_text_as_it_is(text):
    page = Page(GITHUB.render(markdown._block(TextBlock(text))))
    assert page.text.split() == text.split()
    assert set(page.tags) <= {"p", "code"}
    assert (
        Page(GITHUB.render(markdown._block(TableBlock(["a", "b"], [[text, "end"]])))).text.split()[-1]
        == "end"
    )


def test_markdown_mentions_nobody(report):
    assert "`@someone` `#12`" in read(report(".md", Run(command="probe", verdict="@someone #12")))


@pytest.mark.parametrize(("fail_on", "failures"), [("low", 3), ("medium", 2), ("high", 1), ("never", 0)])
def test_junit_fails_where_the_build_does(report, fail_on, failures):
    root = ElementTree.parse(report(".xml", *usual(), fail_on=fail_on)).getroot()
    assert (len(root.findall("*/*/failure")), root.get("failures")) == (failures, str(failures))
    assert len(root.findall("*/*/skipped")) == 6 - failures


def test_an_interrupted_run_is_never_shown_as_a_pass(report):
    run = Run(command="probe", partial=True)
    assert ElementTree.parse(report(".xml", run)).getroot().get("errors") == "1"
    assert all("Interrupted" in read(report(ending, run)) for ending in (".html", ".md"))


def test_a_large_run_stays_under_a_megabyte_and_says_what_it_left_out(report):
    long = "Let us think. " * 1000
    witness = Witness(task="t", completion=long + "#### 73", against=Attempt(completion=long + "#### 72"))
    many = finding("wrong", witness).model_copy(update={"witnesses": [witness] * 10})
    run = Run(command="probe", findings=[many] * 40, tasks={"t": {"prompt": long}})
    written = read(report(".html", run, [Section("Tasks", [TableBlock(["task"], [[long]] * 5000)])]))
    assert len(written.encode()) < 1_000_000
    assert all(words in written for words in ("<mark>73</mark>", "4,800 more rows", "holds 7 more"))


def test_a_changed_call_shows_what_changed_and_a_moved_one_stays_marked():
    def marks(ours, theirs):
        steps = [[{"tool": tool, "args": {"n": n}} for tool, n in calls] for calls in (ours, theirs)]
        witness = Witness(task="t", steps=steps[0], against=Attempt(steps=steps[1]))
        sides = exhibit_of(witness, Run(command="episodes"), ("a", "b")).sides
        return [[s.text for step in side.steps for s in step.spans if s.kind == "differs"] for side in sides]

    assert marks([("pay", 900)], [("look", 1), ("pay", 90)]) == [["900"], ["look", "90"]]
    assert marks([("pay", 1), ("ask", 1)], [("ask", 1), ("pay", 1)]) == [["ask"], ["ask"]]


def test_a_long_episode_keeps_its_failed_link():
    steps = [{"tool": "look", "args": {"page": page}} for page in range(200)]
    witness = Witness(task="t", steps=steps, message="Done.", details={"failed_step": 150})
    shown = exhibit_of(witness, Run(command="episodes"), ("a", "b")).sides[0].steps
    assert [step.text for step in shown if step.failed] == ["look(page=150)"]
    assert len(shown) < 40
    assert shown[-1].text == "Done."


@given(*[st.text("ab 1.\n", max_size=40)] * 2)
def test_marking_loses_nothing_and_leaves_only_what_is_shared(one, other):
    sides = marked(one, other)
    assert ["".join(span.text for span in side) for side in sides] == [one, other]
    assert len({"".join(span.text for span in side if span.kind == "same") for side in sides}) == 1


def test_a_number_is_marked_whole():
    assert marked("x = 1.72", "x = 72")[0] == [TextSpan("x = "), TextSpan("1.72", "differs")]
