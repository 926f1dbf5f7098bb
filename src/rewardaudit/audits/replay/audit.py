"""The `replay` audit: a saved run's witnesses, scored again by the reward as it is now."""

import time
from importlib import import_module
from os import PathLike
from typing import Any, Unpack

from rewardaudit.core.commands import entry_of
from rewardaudit.core.errors import InputError
from rewardaudit.core.run import Finding, Run, RunSource
from rewardaudit.core.words import counted, listed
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
    outcomes = list(zip(chosen, rescore(saved, reward, chosen, **calling) if chosen else [], strict=True))
    held = [old.model_copy(update={"witnesses": again, "waived": None}) for old, again in outcomes if again]
    closed = [old for old, again in outcomes if not again]
    return Run(
        command="replay",
        seed=saved.seed,
        verdict=f"{len(held):,} of {counted(len(chosen), 'finding')} reproduced.",
        findings=held,
        not_assessed=["Only the saved witnesses were tried. `rewardaudit diff` also searches afresh."],
        tasks=saved.tasks,
        # By name alone: the saved hashes are of the files as they were.
        sources=[RunSource(role=s.role, name=str(reward or s.name)) for s in saved.sources if s.is_audited][
            -1:
        ],
        results={"closed": [old.model_dump() for old in closed], "noise": saved.results.get("noise", 0.0)},
        settings=saved.settings | {"audit": audit},
        seconds=round(time.perf_counter() - started, 3),
    )


def _chosen(run: Run, name: str | None) -> list[Finding]:
    chosen = [finding for finding in run.ranked() if name in (None, finding.id, finding.code)]
    if name is not None and not chosen:
        known = listed([f"{finding.id} ({finding.code})" for finding in run.ranked()[:12]]) or "none"
        raise InputError(f"the run has no finding {name!r}", f"It has {known}.")
    return chosen
