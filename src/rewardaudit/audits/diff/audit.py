"""The `diff` audit: audit both versions, try each one's witnesses on the other, and report what got worse."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any, Unpack

from rewardaudit.audits.diff.changes import Changes, Comparison, compare
from rewardaudit.audits.diff.outcome import run_of
from rewardaudit.audits.diff.regressions import keep_only_falls
from rewardaudit.audits.diff.revisions import is_revision, old_version
from rewardaudit.audits.diff.rewards import compare_rewards
from rewardaudit.audits.probe.audit import explore
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.earned import conclude, inherit
from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.run import Run
from rewardaudit.inference.task_reader import TaskReader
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
    spec: Mapping[str, object] | None = None,
    extensions: Sequence[object] = (),
    base_image: str | Sequence[str] | None = None,
    progress: Progress = silent,
    **calling: Unpack[Calling],
) -> Run:
    """Compares two rewards on `tasks`, labelled `cases` or both; or else two contracts or two environments.

    Two folders are compared as terminal tasks, which `base_image` is for.

    `old` may be a git revision of `new`'s repository. The run's findings are only those that got worse.
    `budget` is spent on each version.
    """
    started = time.perf_counter()
    given = {"seed": seed, "progress": progress} | ({} if budget is None else {"budget": budget})
    reading: dict[str, Any] = {"truth": truth, "columns": columns, "extract": extract, "progress": progress}
    audit = _audit_for(new, has_data=tasks is not None or cases is not None)
    comparison = Comparison(Run(command=audit), Run(command=audit))
    named_files = [tasks, cases, calling.get("tokenizer"), *(calling.get("options") or {}).values()]
    if isinstance(truth, str):
        named_files.append(truth.partition(":")[0])
    if audit == "tasks":
        from rewardaudit.audits.diff.task_sets import diff_task_sets

        return diff_task_sets(
            old, new, base_image=base_image, budget=budget, progress=progress, calling=calling
        )
    is_partial = False
    try:
        with old_version(old, new, named_files) as before:
            calling = before.reachable_by(calling)
            if tasks is not None:
                search = partial(explore, tasks=tasks, budget=budget, seed=seed, calling=calling, **reading)
                search = partial(search, reader=TaskReader.of(spec, extensions))
                _compare_on_tasks(before.subject, new, search, calling, comparison)
            elif cases is not None:
                comparison.changes = Changes()
                comparison.new.not_assessed.append("No search was made: give a file of tasks too.")
            elif audit == "contract":
                _compare_audits(before.subject, new, given, {}, comparison)
            else:
                _compare_environments(before.subject, new, given, {"truth": truth, **calling}, comparison)
            if cases is not None:
                # The columns and the pattern describe the tasks, if there are any.
                options = reading if tasks is None else {"truth": truth, "progress": progress}
                _add_cases(cases, before.subject, new, {**options, **calling}, comparison)
    except KeyboardInterrupt:
        is_partial = True
    run = run_of(comparison, is_partial=is_partial)
    if is_revision(old) and comparison.old.sources:
        run.sources[0].name = str(old)
    run.seconds = round(time.perf_counter() - started, 3)
    return conclude(run)


def _audit_for(subject: Any, *, has_data: bool) -> str:
    if has_data:
        return "probe"
    if isinstance(subject, str | os.PathLike) and os.path.isdir(subject):
        return "tasks"
    if _is_contract(subject):
        return "contract"
    return "episodes"


def _is_contract(subject: Any) -> bool:
    if isinstance(subject, str | os.PathLike):
        return os.fspath(subject).endswith(".toml") and not is_served(subject)
    return type(subject).__module__.startswith("rewardaudit.signals") or (
        isinstance(subject, Mapping) and "step" not in subject
    )


def _compare_on_tasks(
    old: Reward, new: Reward, search: Callable[[Reward], Any], calling: Calling, comparison: Comparison
) -> None:
    sides = iter(("old", "new"))

    def search_and_keep(reward: Reward) -> Any:
        found = search(reward)
        setattr(comparison, next(sides), found[0])
        return found

    comparison.old, comparison.new, changes = compare_rewards(old, new, search_and_keep, calling)
    keep_only_falls(changes, old, new, comparison.new.tasks, calling)
    comparison.changes = changes


def _compare_environments(
    old: Any, new: Any, given: dict[str, Any], options: dict[str, Any], comparison: Comparison
) -> None:
    if callable(new):
        raise InputError("two rewards are compared on tasks", "Give a file of tasks, or labelled cases.")
    try:
        _compare_audits(old, new, given, options, comparison)
    except InputError as error:
        remedy = f"{error.remedy} To compare two rewards, give a file of tasks as the third argument."
        raise InputError(error.cause, remedy.lstrip(), file=error.file) from None


def _compare_audits(
    old: Any, new: Any, given: dict[str, Any], options: dict[str, Any], comparison: Comparison
) -> None:
    package = import_module(f"rewardaudit.audits.{comparison.new.command}")
    audit: Callable[..., Run] = getattr(package, comparison.new.command)
    comparison.old = old_run = audit(old, **given, **options)
    comparison.stop_if_interrupted()
    comparison.new = new_run = audit(new, **given, **options)
    comparison.stop_if_interrupted()
    old_under_new = package.rescore(old_run, new, old_run.findings, **options)
    new_under_old = package.rescore(new_run, old, new_run.findings, **options)
    comparison.changes = compare(old_run.findings, new_run.findings, old_under_new, new_under_old)


def _add_cases(
    cases: Data, old: Reward, new: Reward, options: dict[str, Any], comparison: Comparison
) -> None:
    from rewardaudit.audits.bench import compare_on_cases

    run, changes = comparison.new, comparison.changes or Changes()
    found = compare_on_cases(cases, old, new, **options)
    inherit(run, found.run, "Labelled cases")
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
