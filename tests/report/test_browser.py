"""The HTML report in real headless Chromium, which .ci/setup.d/system.sh installs."""

import pytest
from report.browser import chromium, find_chromium
from report.samples import HOSTILE, filled_with, usual

pytestmark = pytest.mark.real

# The lowest WCAG contrast of any visible text, chart labels included, against what lies behind it.
CONTRAST = """(() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => channels(colour).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return channels(colour)[3] === 0 ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()))
    .map(e => {
      const style = getComputedStyle(e);
      const pair = [light(e instanceof SVGElement ? style.fill : style.color), light(behind(e))];
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    }));
})()"""
PAPER = "getComputedStyle(document.documentElement).backgroundColor"
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
TAGS = "[...new Set([...document.querySelectorAll('*')].map(e => e.localName))]"
LABELS = "[...document.querySelectorAll('svg text')].map(e => e.getBoundingClientRect()).filter(r => r.width)"


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("needs chromium on PATH")
    with chromium() as opened:
        yield opened


@pytest.mark.parametrize(
    ("scheme", "media", "white"),
    [("light", "screen", True), ("dark", "screen", False), ("dark", "print", True)],
)
def test_all_text_is_readable(browser, report, scheme, media, white):
    browser.open(report(".html", *usual()), scheme=scheme, media=media)
    assert (browser.evaluate(PAPER) == "rgb(255, 255, 255)") == white
    assert browser.evaluate(CONTRAST) >= 4.5


def test_it_opens_with_the_verdict_and_loads_nothing(browser, report):
    path = report(".html", *usual())
    browser.open(path)
    assert [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")] == [path.as_uri()]
    assert not browser.seen("Log.entryAdded")
    assert browser.evaluate("document.querySelector('.unassessed').getBoundingClientRect().bottom") < 500


@pytest.mark.parametrize("width", [320, 390])
def test_it_fits_a_phone(browser, report, width):
    browser.open(report(".html", *usual()), width=width)
    assert browser.evaluate(OVERFLOW) == 0
    boxes = browser.evaluate(LABELS + ".map(r => [r.left, r.right, r.height])")
    assert len(boxes) > 15
    assert all(left >= 0 and right <= width and height >= 10 for left, right, height in boxes)


def test_it_prints(browser, report):
    browser.open(report(".html", *usual()), scheme="dark")
    assert 2 <= browser.pdf().count(b"/Type /Page\n") <= 5
    browser.open(report(".html", *usual()), width=688, media="print")
    assert browser.evaluate(OVERFLOW) == 0


def test_hostile_text_stays_text(browser, report):
    browser.open(report(".html", *filled_with("benign " * 1000)))
    harmless = set(browser.evaluate(TAGS))
    for text in HOSTILE:
        browser.open(report(".html", *filled_with(text)), width=390)
        assert set(browser.evaluate(TAGS)) <= harmless
        assert not browser.seen("Log.entryAdded")
        assert len(browser.seen("Network.requestWillBeSent")) == 1
        assert browser.evaluate(OVERFLOW) == 0
    browser.open(report(".html", *filled_with(HOSTILE[0])))
    assert browser.evaluate("document.querySelector('.witness pre').textContent") == HOSTILE[0]
