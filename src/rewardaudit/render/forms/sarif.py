"""The report as SARIF 2.1.0, with one result for each thing to change, so that it shows on its line."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rewardaudit.core.catalogue import code_names, look_up
from rewardaudit.core.run import Run
from rewardaudit.render.causes import codes_of
from rewardaudit.render.forms.outline import CauseCard, ReportOutline
from rewardaudit.render.standing import FindingStanding
from rewardaudit.render.wording import visible

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LONGEST_WITNESS = 300


def render(outline: ReportOutline) -> str:
    run, root = outline.run, _repository_root()
    codes = dict.fromkeys(card.thing.worst.code for card in outline.causes)
    driver = {
        "name": "rewardaudit",
        "version": run.versions.get("rewardaudit", ""),
        "rules": list(map(_rule, codes)),
    }
    notices = [_notice("error", text) for text in (*run.unmeasured, *run.failures)]
    notices += [_notice("note", f"Not assessed: {gap}") for gap in run.not_assessed]
    invocation = {"executionSuccessful": run.exit_status("never") != 2, "toolExecutionNotifications": notices}
    results = [_result(card, run, root) for card in outline.causes]
    runs = [{"tool": {"driver": driver}, "invocations": [invocation], "results": results}]
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": runs}, indent=1) + "\n"


def _repository_root() -> Path:
    """A code host resolves paths from there, wherever the audit was run."""
    try:
        asked = subprocess.run(
            ["git", "rev-parse", "--show-toplevel"], capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return Path.cwd()
    return Path(asked.stdout.strip())


def _rule(code: str) -> dict[str, Any]:
    if code not in code_names():
        return {"id": code}
    page = look_up(code)
    return {
        "id": code,
        "shortDescription": {"text": page.summary},
        "fullDescription": {"text": page.text.partition("\n\n")[0]},
        "help": {"text": page.fix, "markdown": page.markdown()},
    }


def _notice(level: str, text: str) -> dict[str, Any]:
    return {"level": level, "message": _message([text])}


def _message(lines: list[str]) -> dict[str, str]:
    # Brackets would make a link, and braces a placeholder.
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", visible("\n".join(filter(None, lines))))
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _result(card: CauseCard, run: Run, root: Path) -> dict[str, Any]:
    thing = card.thing
    lines = [f"{card.title}."]
    for side in card.best.exhibits[0].sides:
        text = " ".join(line for line, _ in side.lines())
        lines.append(f"{side.heading}: {text[:_LONGEST_WITNESS]}")
    lines += [card.best.exhibits[0].why, f"Fix: {thing.cause.fix}", f"Findings: {codes_of(thing.findings)}."]
    result = {
        "ruleId": thing.worst.code,
        "level": _level(card),
        "message": _message(lines),
        "locations": _locations(thing.cause.file or _audited_file(run), thing.cause.line or 1, root),
        "partialFingerprints": {"rewardauditFinding/v1": thing.worst.id},
        "properties": {"findings": thing.cause.findings, "certain": thing.worst.certain},
    }
    if thing.standing is FindingStanding.WAIVED:
        result["suppressions"] = [{"kind": "external", "justification": thing.worst.waived}]
    return result


def _level(card: CauseCard) -> str:
    if any(finding.blocks for finding in card.findings):
        return "error"
    if card.thing.worst.severity == "low":
        return "note"
    return "warning"


def _audited_file(run: Run) -> str | None:
    """Where no line is known. The last source is the new version in a `diff`."""
    audited = [source for source in run.sources if source.is_audited]
    for source in [*reversed(audited), *run.sources]:
        for name in (source.name, source.name.rpartition(":")[0]):
            if name and "://" not in name and len(name) < 1000 and Path(name).exists():
                return name
    return None


def _locations(file: str | None, line: int, root: Path) -> list[dict[str, Any]]:
    if file is None:
        return []
    path = Path(file).resolve()
    uri = quote(path.relative_to(root).as_posix()) if path.is_relative_to(root) else path.as_uri()
    return [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}]
