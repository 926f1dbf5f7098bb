"""Each test's status, from what a test runner printed."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SUMMARY = re.compile(r"=+\s*short test summary info\s*=+", re.IGNORECASE)
_STATUS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_STATUS_FIRST = re.compile(rf"^({_STATUS}):? +(\S.*?)(?: - .*)?\r?$", re.MULTILINE)
_STATUS_LAST = re.compile(rf"^(\S+::.+?) ({_STATUS})\b", re.MULTILINE)
# A test with a docstring has its name on one line, and the docstring with the status on the next.
_UNITTEST = re.compile(
    r"^(?:(\w+ \([\w.]+\))\n)?(.+?) \.\.\. (ok|FAIL|ERROR|skipped|expected failure)\b", re.MULTILINE
)
_UNITTEST_STATUSES = {"ok": "PASSED", "FAIL": "FAILED", "skipped": "SKIPPED", "expected failure": "XFAIL"}


def pytest_summary(printed: str) -> dict[str, str] | None:
    """The statuses under pytest's short summary, or None if there is none."""
    parts = _SUMMARY.split(_COLOUR.sub("", printed), maxsplit=1)
    if len(parts) < 2:
        return None
    return {name.split("::", 1)[-1]: status for status, name in _STATUS_FIRST.findall(parts[1])}


def statuses_in(printed: str) -> dict[str, str]:
    """From `pytest -rA`, `pytest -v`, or unittest's and Django's verbose output."""
    printed = _COLOUR.sub("", printed)
    statuses = dict(_STATUS_LAST.findall(printed))
    for status, name in _STATUS_FIRST.findall(printed):
        statuses[name] = status
        # SWE-bench's lists cut a name at its first space.
        statuses[name.split()[0]] = status
    for name, description, word in _UNITTEST.findall(printed):
        for key in filter(None, (name, description)):
            statuses[key] = _UNITTEST_STATUSES.get(word, word)
    return statuses
