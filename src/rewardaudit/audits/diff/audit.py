"""The `diff` audit: audit both versions, try each one's witnesses on the other, and report what got worse."""

import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any, Unpack

from rewardaudit.audits.diff.changes import Changes, compare
from rewardaudit.audits.diff.revisions import resolved
from rewardaudit.audits.diff.rewards import compare_rewards
from rewardaudit.audits.probe.audit import explore
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted
from rewardaudit.readers.rows import Data
from rewardaudit.rewards import Calling, Reward
from rewardaudit.rewards.served import is_served


def diff(
    old: Any,
    new: Any,
    tasks: Data | None = None,
    *,
    cases: Data | None = None,
    budget: int | None = None,
    seed: int = 0,
    truth: Reward | None = None,
    columns: Mapping[str, str] | None = None,
    extract: str | None = None,
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> Run:
    """Compares two rewards on `tasks`, labelled `cases` or both; or else two contracts or two environments.

    `old` may be a git revision of `new`'s file. The run's findings are only those that got worse.
    `budget` is spent on each version.
    """
    started = time.perf_counter()
    given = {"seed": seed, "progress": progress} | ({} if budget is None else {"budget": budget})
    reading: dict[str, Any] = {"truth": truth, "columns": columns, "extract": extract, "progress": progress}
    with resolved(old, new) as before:
        if tasks is not None:
            search = partial(explore, tasks=tasks, budget=budget, seed=seed, calling=calling, **reading)
            old_run, new_run, changes = compare_rewards(before, new, search, calling)
        elif cases is not None:
            old_run, new_run, changes = Run(command="probe"), Run(command="probe"), Changes()
            new_run.not_assessed.append("No search was made: give a file of tasks too.")
        elif _is_contract(new):
            old_run, new_run, changes = _compare_audits("contract", before, new, given, {})
        else:
            old_run, new_run, changes = _compare_environments(before, new, given, {"truth": truth, **calling})
        if cases is not None:
            # The columns and the pattern describe the tasks, if there are any.
            options = reading if tasks is None else {"truth": truth, "progress": progress}
            _add_cases(cases, before, new, {**options, **calling}, new_run, changes)
    run = _run_of(old_run, new_run, changes)
    if before is not old and run.sources:
        run.sources[0].name = str(old)
    run.seconds = round(time.perf_counter() - started, 3)
    return run


def _is_contract(subject: Any) -> bool:
    if isinstance(subject, str | os.PathLike):
        return os.fspath(subject).endswith(".toml") and not is_served(subject)
    return type(subject).__module__.startswith("rewardaudit.signals") or (
        isinstance(subject, Mapping) and "step" not in subject
    )


def _compare_environments(
    old: Any, new: Any, given: dict[str, Any], options: dict[str, Any]
) -> tuple[Run, Run, Changes]:
    if callable(new):
        raise InputError("two rewards are compared on tasks", "Give a file of tasks, or labelled cases.")
    try:
        return _compare_audits("episodes", old, new, given, options)
    except InputError as error:
        remedy = (
            f"{error.remedy} To compare two rewards, give a file of tasks as the third argument.".lstrip()
        )
        raise InputError(error.cause, remedy, file=error.file) from None


def _compare_audits(
    name: str, old: Any, new: Any, given: dict[str, Any], options: dict[str, Any]
) -> tuple[Run, Run, Changes]:
    package = import_module(f"rewardaudit.audits.{name}")
    audit: Callable[..., Run] = getattr(package, name)
    runs = []
    for subject in (old, new):
        runs.append(audit(subject, **given, **options))
        if runs[-1].partial:
            raise KeyboardInterrupt
    held = [
        package.rescore(run, other, run.findings, **options)
        for run, other in zip(runs, (new, old), strict=True)
    ]
    return runs[0], runs[1], compare(runs[0].findings, runs[1].findings, *held)


def _add_cases(
    cases: Data, old: Reward, new: Reward, options: dict[str, Any], run: Run, changes: Changes
) -> None:
    from rewardaudit.audits.bench import compare_on_cases

    found = compare_on_cases(cases, old, new, **options)
    # The cases have ids of their own, which may be those of other tasks.
    for witness in (*found.regressions, *found.opened, *found.flipped):
        witness.task = f"case {witness.task}"
    run.tasks |= {f"case {name}": task for name, task in found.run.tasks.items()}
    if found.regressions:
        title = "a case labelled right is newly refused"
        changes.add_regression(new_finding("rejected", "labelled case", found.regressions, title=title))
    if found.opened:
        title = "a case labelled wrong is newly paid"
        changes.opened.append(
            new_finding("wrong", "labelled case", found.opened, severity="medium", title=title)
        )
    changes.flipped += found.flipped
    run.results["cases"] = found.summary
    run.calls += found.run.calls
    run.sources += [source for source in found.run.sources if source.role == "data" or not run.settings]
    run.notes += found.run.notes
    run.not_assessed += found.run.not_assessed


def _run_of(old: Run, new: Run, changes: Changes) -> Run:
    regressions = [
        witness for finding in changes.opened if finding.regression for witness in finding.witnesses
    ]
    certain = {
        name: sum(f.certain for f in getattr(changes, name)) for name in ("closed", "opened", "remaining")
    }
    refusals = (
        f"{counted(len(regressions), 'right answer')} newly refused"
        if regressions
        else "no right answer newly refused"
    )
    closed, opened, remaining = certain.values()
    verdict = f"{counted(closed, 'finding')} closed, {opened} opened, {remaining} remaining"
    verdict += "." if new.command == "contract" else f"; {refusals}."
    if new.budget and not opened:
        verdict += f" No new exploit was found within budget {new.budget}."
    return Run(
        command="diff",
        seed=new.seed,
        budget=new.budget,
        calls=old.calls + new.calls,
        verdict=verdict,
        notes=list(dict.fromkeys(new.notes)),
        not_assessed=new.not_assessed,
        findings=changes.opened,
        tasks=old.tasks | new.tasks,
        results={
            **{
                name: [f.model_dump() for f in getattr(changes, name)]
                for name in ("closed", "opened", "remaining")
            },
            "regressions": [witness.model_dump() for witness in regressions],
            "flipped": [witness.model_dump() for witness in changes.flipped],
            **{name: new.results[name] for name in ("cases", "noise") if name in new.results},
        },
        sources=[*(source for source in old.sources if source.is_audited), *new.sources],
        settings=new.settings | {"audit": new.command},
    )
