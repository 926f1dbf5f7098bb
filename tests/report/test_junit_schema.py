"""The rules of junit-10.xsd, against which Jenkins's xUnit plugin validates a report."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from report.samples import HOSTILE, filled_with, usual

from rewardaudit import Run, write_report

COUNTS = {"tests", "failures", "errors"}
OUTCOME = (set(), {"type", "message"}, set())
# Each element's required attributes, optional attributes and children, as far as we use them.
RULES = {
    "testsuites": (set(), {"name", "time", *COUNTS}, {"testsuite"}),
    "testsuite": ({"name", *COUNTS}, {"time", "skipped"}, {"properties", "testcase", "system-out"}),
    "properties": (set(), set(), {"property"}),
    "property": ({"name", "value"}, set(), set()),
    "testcase": ({"name"}, {"classname", "time"}, {"skipped", "error", "failure", "system-out"}),
    "skipped": OUTCOME,
    "error": OUTCOME,
    "failure": OUTCOME,
    "system-out": (set(), set(), set()),
}
STORED = sorted((Path(__file__).parent.parent / "project/stored").glob("*.json"))
RUNS = [
    usual()[0],
    filled_with(HOSTILE[2])[0],
    Run(command="probe", partial=True, unmeasured=["Only 2 of 40."], seconds=1234.56789),
    *map(Run.load, STORED),
]


@pytest.mark.parametrize("run", RUNS, ids=range(len(RUNS)))
def test_a_report_keeps_to_the_schema_and_fails_exactly_when_the_build_does(tmp_path, run):
    write_report(run, tmp_path / "junit.xml")
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    for element in root.iter():
        required, optional, children = RULES[element.tag]
        assert required <= element.attrib.keys() <= required | optional
        assert {child.tag for child in element} <= children
        assert re.fullmatch(r"\d*(\.\d{0,3})?", element.get("time", ""))
    assert (int(root.get("failures")) + int(root.get("errors")) > 0) == (run.exit_status() != 0)
