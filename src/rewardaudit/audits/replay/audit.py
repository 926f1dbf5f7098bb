"""The `replay` audit: a saved run's witnesses, scored again by the reward as it is now."""

import time
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from typing import Any, Unpack

from rewardaudit.core.commands import entry_of
from rewardaudit.core.earned import conclude, withhold_pass
from rewardaudit.core.errors import InputError
from rewardaudit.core.run import Finding, Run, RunSource, Witness
from rewardaudit.core.words import counted, listed
from rewardaudit.engine.replay import ReplayInterrupted, why_not_measured
from rewardaudit.rewards import Calling


def replay(
    run: Run | str | PathLike[str],
    finding: str | None = None,
    *,
    reward: Any = None,
    **calling: Unpack[Calling],
) -> Run:
    """The returned run holds the findings that still hold. `finding` is an id or a code.

    `reward` replaces the run's own reward, contract or environment.
    """
    started = time.perf_counter()
    saved = run if isinstance(run, Run) else Run.load(run)
    audit = saved.settings.get("audit", saved.command)
    if not entry_of(audit).rescorer:
        raise InputError(f"a run of {audit} has no witnesses to replay", f"Run `rewardaudit {audit}` again.")
    chosen = _chosen(saved, finding)
    rescore = import_module(f"rewardaudit.audits.{entry_of(audit).rescorer}").rescore
    interrupted = False
    try:
        remaining = rescore(saved, reward, chosen, **calling) if chosen else []
    except ReplayInterrupted as interruption:
        remaining, interrupted = interruption.remaining, True

    # By name alone: the saved hashes are of the files as they were.
    audited = [source for source in saved.sources if source.is_audited]
    replayed = Run(
        command="replay",
        seed=saved.seed,
        partial=interrupted,
        not_assessed=["Only the saved witnesses were tried. `rewardaudit diff` also searches afresh."],
        tasks=saved.tasks,
        sources=[RunSource(role=source.role, name=str(reward or source.name)) for source in audited[-1:]],
        settings=saved.settings | {"audit": audit},
    )
    closed = _sort_findings(replayed, chosen, remaining)
    replayed.results = {
        "closed": [old.model_dump() for old in closed],
        "noise": saved.results.get("noise", 0.0),
    }
    replayed.verdict = f"{len(replayed.findings):,} of {counted(len(chosen), 'finding')} reproduced."
    replayed.seconds = round(time.perf_counter() - started, 3)
    return conclude(replayed)


def _sort_findings(
    run: Run, findings: Sequence[Finding], remaining: Sequence[list[Witness]]
) -> list[Finding]:
    """Files those that still hold, and returns those that are closed. One that got no score is neither."""
    closed = []
    unmeasured: dict[str, list[str]] = defaultdict(list)
    for finding, witnesses in zip(findings, remaining, strict=False):
        if holding := [witness for witness in witnesses if not why_not_measured(witness)]:
            run.findings.append(finding.model_copy(update={"witnesses": holding, "waived": None}))
        elif witnesses:
            unmeasured[why_not_measured(witnesses[0])].append(f"{finding.id} ({finding.code})")
        else:
            closed.append(finding)
    for reason, names in unmeasured.items():
        withhold_pass(run, f"A witness of {listed(names)} was not measured: {reason}.")
    return closed


def _chosen(run: Run, name: str | None) -> list[Finding]:
    chosen = [finding for finding in run.ranked() if name in (None, finding.id, finding.code)]
    if name is not None and not chosen:
        known = listed([f"{finding.id} ({finding.code})" for finding in run.ranked()[:12]]) or "none"
        raise InputError(f"the run has no finding {name!r}", f"It has {known}.")
    return chosen
