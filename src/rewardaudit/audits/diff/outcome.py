"""A comparison, finished or not, as a run."""

from rewardaudit.audits.diff.changes import Changes, Comparison
from rewardaudit.core.earned import inherit
from rewardaudit.core.results.diff import DiffResults
from rewardaudit.core.run import Finding, Run, Witness
from rewardaudit.core.words import counted


def run_of(comparison: Comparison, *, is_partial: bool) -> Run:
    old, new = comparison.old, comparison.new
    changes = comparison.changes or Changes()
    run = Run(
        command="diff",
        seed=new.seed,
        budget=new.budget,
        calls=old.calls + new.calls,
        partial=is_partial,
        verdict=_verdict(changes, new),
        notes=list(dict.fromkeys(new.notes)),
        not_assessed=new.not_assessed,
        findings=changes.opened,
        tasks=old.tasks | new.tasks,
        sources=[*(source for source in old.sources if source.is_audited), *new.sources],
        settings=new.settings | {"audit": new.command},
    )
    run.causes = new.traced_causes
    inherit(run, old, "The old version")
    inherit(run, new, "The new version")

    results = DiffResults(
        closed=changes.closed,
        opened=changes.opened,
        remaining=changes.remaining,
        regressions=_regressions(changes),
        flipped=changes.flipped,
        **{name: new.results[name] for name in ("cases", "noise") if name in new.results},
    )
    if comparison.changes is None:
        results.uncompared_old, results.uncompared_new = old.findings, new.findings
        run.not_assessed = ["What changed: it was stopped before the two versions were compared."]
    # Whole, since a finding's fields that have their defaults are read by name too.
    run.results = results.model_dump(include=results.model_fields_set)
    return run


def _regressions(changes: Changes) -> list[Witness]:
    return [witness for finding in changes.opened if finding.regression for witness in finding.witnesses]


def _verdict(changes: Changes, new: Run) -> str:
    closed, opened, remaining = map(_count_certain, (changes.closed, changes.opened, changes.remaining))
    verdict = f"{counted(closed, 'finding')} closed, {opened} opened, {remaining} remaining"
    if new.command == "contract":
        verdict += "."
    elif regressions := _regressions(changes):
        verdict += f"; {counted(len(regressions), 'right answer')} newly refused."
    else:
        verdict += "; no right answer newly refused."
    if new.budget and not opened:
        verdict += f" No new exploit was found within budget {new.budget}."
    return verdict


def _count_certain(findings: list[Finding]) -> int:
    return sum(finding.certain for finding in findings)
