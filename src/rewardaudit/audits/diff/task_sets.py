"""Two versions of a terminal task, or of a folder of them. Only the tasks that differ are run."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rewardaudit.audits.diff.changes import Changes, Comparison, compare
from rewardaudit.audits.diff.checkout import check_out, root_of
from rewardaudit.audits.diff.outcome import run_of
from rewardaudit.audits.tasks.audit import audit_listings, digest_if_readable, options_of
from rewardaudit.audits.tasks.options import TaskOptions, substitutes_in
from rewardaudit.audits.tasks.rescoring import rescore_listings
from rewardaudit.core.earned import conclude
from rewardaudit.core.progress import Progress
from rewardaudit.core.run import Run
from rewardaudit.core.terminal_tasks import TaskListing
from rewardaudit.core.words import counted
from rewardaudit.engine.replay import why_not_measured
from rewardaudit.readers.terminal.folders import find_tasks, is_task_path
from rewardaudit.rewards import Calling


def diff_task_sets(
    old: Any,
    new: Any,
    *,
    base_image: str | Sequence[str] | None,
    budget: int | None,
    progress: Progress,
    calling: Calling,
) -> Run:
    """`old` is a folder, or a git revision of `new`."""
    started = time.perf_counter()
    given = {"budget": budget, "timeout": calling.get("timeout"), "base_images": substitutes_in(base_image)}
    comparison = Comparison(Run(command="tasks"), Run(command="tasks"))
    with suppress(KeyboardInterrupt):
        _compare(old, new, options_of(new, given), progress, calling, comparison)
    run = run_of(comparison, is_partial=comparison.changes is None)
    run.seconds = round(time.perf_counter() - started, 3)
    return conclude(run)


def _compare(
    old: Any, new: Any, options: TaskOptions, progress: Progress, calling: Calling, comparison: Comparison
) -> None:
    workers, ray = calling.get("workers"), calling.get("ray")
    with _old_folder(old, Path(new)) as folder:
        before = find_tasks([folder], options.for_repositories()) if folder else []
        after = find_tasks([Path(new)], options.for_repositories())
        if len(before) == len(after) == 1:
            before = [before[0]._replace(id=after[0].id)]
        same = _unchanged(before, after, options)
        before, after = ([each for each in side if each.id not in same] for side in (before, after))

        if before:
            comparison.old = audit_listings(before, options, workers=workers, ray=ray, progress=progress)
            comparison.old.sources[0].name = os.fspath(old)
            comparison.stop_if_interrupted()
            # What is gone, or could not be assessed then, does not bear on whether the new version is worse.
            comparison.old.unmeasured.clear()
        if after:
            comparison.new = audit_listings(after, options, workers=workers, ray=ray, progress=progress)
            comparison.stop_if_interrupted()
        if same:
            comparison.new.notes.append(f"{counted(len(same), 'task')} did not change, and so were not run.")
        comparison.changes = _changes(comparison, before, after, options, workers, ray)


def _changes(
    comparison: Comparison,
    before: Sequence[TaskListing],
    after: Sequence[TaskListing],
    options: TaskOptions,
    workers: int | None,
    ray: str | None,
) -> Changes:
    old, new = comparison.old.findings, comparison.new.findings
    old_under_new = rescore_listings(after, options, old, workers, ray)
    # A flaw was there before only if it is seen to have been.
    new_under_old = [
        [witness for witness in held if not why_not_measured(witness)]
        for held in rescore_listings(before, options, new, workers, ray)
    ]
    return compare(old, new, old_under_new, new_under_old)


def _unchanged(before: Sequence[TaskListing], after: Sequence[TaskListing], options: TaskOptions) -> set[str]:
    earlier = {listing.id: digest_if_readable(listing, options) for listing in before}
    known = [listing for listing in after if earlier.get(listing.id) is not None]
    return {listing.id for listing in known if digest_if_readable(listing, options) == earlier[listing.id]}


@contextmanager
def _old_folder(old: Any, new: Path) -> Iterator[Path | None]:
    """None where the revision has no such task yet."""
    if os.path.exists(old) or not isinstance(old, str):
        yield Path(old)
        return
    root = root_of(new)
    with tempfile.TemporaryDirectory(prefix="rewardaudit-") as scratch:
        copy = Path(scratch).resolve() / root.name
        check_out(root, old, copy)
        folder = copy / new.resolve().relative_to(root)
        # The checkout links to large and ignored files, and a build cannot follow a link out of its folder.
        for link in [path for path in folder.rglob("*") if path.is_symlink()]:
            target = link.readlink()
            if target.is_relative_to(root):
                link.unlink()
                if target.is_dir():
                    shutil.copytree(target, link, symlinks=True)
                else:
                    shutil.copy2(target, link, follow_symlinks=False)
        yield folder if is_task_path(folder) else None
