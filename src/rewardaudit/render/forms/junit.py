"""The report as JUnit XML. It has a failure or an error exactly when the command's exit status is not 0."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rewardaudit.core.headline import INTERRUPTED
from rewardaudit.render.blocks import Section, TextBlock, Timeline
from rewardaudit.render.forms.outline import FindingCard, ReportOutline
from rewardaudit.render.forms.tables import grid_of
from rewardaudit.render.wording import visible


def render(outline: ReportOutline) -> str:
    run = outline.run
    root = Element("testsuites", name="rewardaudit")
    suite = _add(root, "testsuite", name=f"rewardaudit {run.command}: {outline.subject}")
    properties = _add(suite, "properties")
    for name, value in outline.facts:
        _add(properties, "property", name=name.lower(), value=value)

    def case(group: str, name: str) -> Element:
        return _add(suite, "testcase", classname=f"rewardaudit.{run.command}.{group}", name=name)

    ending = case("run", "the audit ran to its end")
    if run.partial:
        _add(ending, "error", run.headline, message=INTERRUPTED, type="interrupted")
    if run.unmeasured:
        measured = case("run", "enough was measured for a pass")
        _add(measured, "error", run.headline, message=" ".join(run.unmeasured), type="inconclusive")
    for failure in run.failures:
        _add(case("gate", failure), "failure", failure, message=failure, type="gate")
    for card in outline.cards:
        finding = card.finding
        # A title can hold a count. The id is the same from run to run, so a CI server can follow it.
        test = case(finding.code, f"{finding.code} {finding.id}")
        story = "\n".join(_story(card))
        if card.blocks:
            _add(test, "failure", story, message=card.title, type=finding.severity)
        else:
            reasons = {"certain": f"{finding.severity} severity", "waived": f"waived ({finding.waived})"}
            _add(test, "skipped", message=f"{reasons.get(card.standing, card.standing)}: {card.title}")
            _add(test, "system-out", story)
    for gap in run.not_assessed:
        _add(case("not-assessed", gap), "skipped", message=f"not assessed: {gap}")
    results = (line for section in outline.sections for line in _section(section))
    _add(suite, "system-out", "\n".join([run.headline, *run.notes, *results]))

    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    for element in (root, suite):
        element.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
        element.set("time", f"{run.seconds:.3f}")
    # The schema, junit-10.xsd, allows this count on a suite and not on the root.
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    # XML cannot hold most control characters, even escaped.
    element = SubElement(parent, tag, {name: visible(value) for name, value in attributes.items()})
    # Jenkins and GitLab would attach the file that such a line names.
    element.text = visible(text).replace("[[ATTACHMENT|", "[[ATTACHMENT\\|") or None
    return element


def _story(card: FindingCard) -> Iterator[str]:
    exhibit = card.exhibits[0]
    yield card.title + (f" (held on {card.held})" if card.held else "")
    named = {"Task": exhibit.task, "Prompt": exhibit.prompt, "Reference": exhibit.reference}
    yield from (f"{name}: {' '.join(value.split())}" for name, value in named.items() if value)
    for side in exhibit.sides:
        yield f"{side.heading}:"
        yield from (f"    {line}" for line, _ in side.lines())
    yield from filter(None, [exhibit.why, *card.finding.notes])
    named = {"Source of truth": exhibit.truth, "Fix": card.finding.fix, "Replay": card.replay}
    yield from (f"{name}: {value}" for name, value in named.items() if value)


def _section(section: Section) -> Iterator[str]:
    yield from ("", section.title)
    for block in section.blocks:
        if isinstance(block, TextBlock):
            yield block.text
        elif isinstance(block, Timeline):
            yield from (_event_line(event) for event in block.events)
        else:
            grid = grid_of(block)
            yield " | ".join(grid.columns)
            yield from (" | ".join(cell.text for cell in row) for row in grid.rows)
            yield grid.rest


def _event_line(event: TextBlock) -> str:
    if event.tone == "bad":
        return f"{event.text} (failed here)"
    return event.text
