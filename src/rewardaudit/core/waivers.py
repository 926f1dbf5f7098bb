"""The gate: waivers and limits, applied to a finished run."""

from collections.abc import Iterable, Mapping

from rewardaudit.core.commands import entry_of
from rewardaudit.core.limits import apply_limits
from rewardaudit.core.run import Run
from rewardaudit.core.settings import Settings


def apply_gate(run: Run, settings: Settings) -> None:
    """Marks waived findings, notes waivers that match nothing, and adds broken limits to `run.failures`."""
    unused = apply_waivers(run, settings.waived(run.command))
    where = f" in {settings.path.name}" if settings.path else ""
    for waiver in settings.waivers:
        expected = waiver.command == run.command or (
            waiver.command is None and entry_of(run.command).searches
        )
        if waiver.id in unused and expected and not run.partial:
            remedy = "Remove it" if waiver.command else "Remove it, or give it the command that it is for"
            _add(run.notes, [f"The waiver of {waiver.id}{where} matches no finding. {remedy}."])
            _add(run.results.setdefault("unmatched_waivers", []), [waiver.id])
    apply_limits(run, settings.limits.get(run.command, []))


def apply_waivers(run: Run, reasons: Mapping[str, str]) -> list[str]:
    """Returns the ids that match no finding."""
    matched = set()
    for finding in run.findings:
        if finding.id in reasons:
            finding.waived = reasons[finding.id]
            matched.add(finding.id)
    # `diff` lists its findings again, by what became of them.
    for entry in (*run.results.get("opened", []), *run.results.get("remaining", [])):
        if isinstance(entry, dict) and entry.get("id") in reasons:
            entry["waived"] = reasons[entry["id"]]
            matched.add(entry["id"])
    return [finding_id for finding_id in reasons if finding_id not in matched]


def _add(sentences: list[str], more: Iterable[str]) -> None:
    """So that applying the gate twice changes nothing."""
    sentences.extend(sentence for sentence in more if sentence not in sentences)
