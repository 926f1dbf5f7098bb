"""The two repairs: each writes new files, audits what it wrote, and says what it left out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rewardaudit.audits.pairs.balance import BalancedSubset, balance
from rewardaudit.audits.pairs.examine import ExaminedPairs, PairOptions, examine, examine_whole, leaks
from rewardaudit.audits.pairs.judges import BUILT_IN, RESERVED
from rewardaudit.audits.pairs.results import run_of
from rewardaudit.audits.pairs.scan import DIRECTION
from rewardaudit.audits.pairs.source import PairSource
from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.results.pairs import DroppedPairs, EarlierLeak, PairsResults, RepairSummary
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed
from rewardaudit.readers.formats.grid import JSON_MARK
from rewardaudit.readers.formats.text import line_blocks
from rewardaudit.readers.pairs import PairFile, open_pairs
from rewardaudit.readers.pairs.subset import kept_rows
from rewardaudit.readers.rows import Data, data_source, form_of
from rewardaudit.readers.tasks import read_tasks
from rewardaudit.readers.writing import write_rows

Columns = Mapping[str, str] | None
# The run names this many of the rows dropped for each reason. The list of dropped pairs names them all.
ROWS_NAMED = 200


def balanced_run(
    files: list[PairFile], out: Path, dropped: Path | None, columns: Columns, options: PairOptions
) -> Run:
    targets = _targets(files, out)
    _require_new([*targets, *filter(None, [dropped])])
    first = examine_whole(PairSource(files), _unchecked(options))
    left_out = sum(sum(file.left_out.values()) for file in files)
    result = balance(first, _unchecked(options))
    if not result.keep.any():
        raise AuditError(
            f"No pair is left once {listed(result.used)} must sit at chance, so nothing was written. "
            "Rebuild the pairs with --build, or waive a leak that is the skill itself."
        )
    written = []
    for place, (file, target) in enumerate(zip(files, targets, strict=True)):
        keep = result.keep[first.scanned.file == place]
        if keep.any():
            _write(target, _rows_kept(file, keep))
            # Fewer rows could change a guess, so the copy is read as its original was.
            roles = {**(columns or {}), "family": file.layout.family or ""}
            written.append(PairFile(target, roles, file.labels.meanings))
            written[-1].name = file.name
    if dropped:
        write_rows(dropped, _dropped_pairs(first, result))

    run = _audit_again(PairSource(written, by_file=len(files) > 1), options)
    run.sources[:0] = [data_source(file.source) for file in files]
    groups = [
        DroppedPairs(family=family, why=why, pairs=len(indices), rows=_rows_of(first, indices))
        for (family, why), indices in result.dropped.items()
    ]
    _describe(run, "balance", written, first.scanned.size, groups, result.used, _leaks_before(first))
    if left_out:
        run.notes.append(
            f"{counted(left_out, 'row')} with a tie, no label or a missing answer went unwritten."
        )
    kept = f"Kept {run.results['pairs']:,} of {counted(first.scanned.size, 'pair')} in {out}"
    run.verdict = f"{kept}. {run.verdict}"
    return run


def built_run(data: Data, out: Path, columns: Columns, extract: str | None, options: PairOptions) -> Run:
    from rewardaudit.audits.pairs.build import build

    _require_new([out])
    data = list(data) if isinstance(data, Iterator) else data
    tasks = read_tasks(data, columns=columns, extract=extract)
    as_written = read_tasks(data, columns=columns).tasks if extract else tasks.tasks
    rows, left_out = build(
        tasks.tasks, {task.id: task for task in as_written}, options.seed, options.progress
    )
    if not rows:
        why = max(left_out, key=lambda key: len(left_out[key]))[1]
        raise AuditError(f"No pair could be built, so nothing was written. For most tasks, {why}.")
    groups = [
        DroppedPairs(family=family, why=why, pairs=len(ids), rows=list(ids[:ROWS_NAMED]))
        for (family, why), ids in left_out.items()
    ]
    roles = {role: path for role, path in (columns or {}).items() if role in ("prompt", "id", "reference")}
    roles["family"] = "family" if any("family" in row for row in rows) else ""
    # The twins are even in all that the claim alone decides. What the prompt decides can still leak.
    first = examine_whole(PairSource(open_pairs(rows, roles)), _unchecked(options))
    result = balance(first, _unchecked(options), always=("length", "verdict", "number"))
    if result.keep.any():
        rows = [row for row, kept in zip(rows, result.keep, strict=True) if kept]
        groups += [
            DroppedPairs(family=family, why=why, pairs=len(indices), rows=[])
            for (family, why), indices in result.dropped.items()
        ]
    _write(out, iter(rows))

    written = open_pairs(out, roles)
    run = _audit_again(PairSource(written), options)
    run.sources.insert(0, tasks.source)
    run.notes[:0] = [f"Tasks: {note}" for note in tasks.notes if "--extract" not in note]
    _describe(run, "build", written, len(tasks.tasks), groups, result.used if result.keep.any() else [], [])
    if not result.keep.any():
        run.notes.append(
            f"No subset has {listed(result.used)} at chance. If that is the skill itself, waive it."
        )
    made = f"Built {counted(len(rows), 'pair')} from {counted(len(tasks.tasks), 'task')} in {out}"
    run.verdict = f"{made}. {run.verdict}"
    return run


def _unchecked(options: PairOptions) -> PairOptions:
    """The options of the audits that a repair steers by: without the reserved judge, and with no model."""
    return replace(options, rewards={}, judges=[judge for judge in options.judges if judge.name != RESERVED])


def _audit_again(source: PairSource, options: PairOptions) -> Run:
    options = replace(options, judges=[*_unchecked(options).judges, BUILT_IN[RESERVED]])
    return run_of(examine(source, options), options)


def _targets(files: list[PairFile], out: Path) -> list[Path]:
    if len(files) == 1 and not out.is_dir():
        return [out]
    if out.suffix and not out.is_dir():
        raise InputError("is one file, and there are several to balance", "Name a folder for them.", file=out)
    targets = [out / (file.path.name if file.path else "pairs.jsonl") for file in files]
    if len(set(targets)) < len(targets):
        raise InputError("two of the files have the same name, so one folder cannot hold both", "Rename one.")
    return targets


def _require_new(paths: list[Path]) -> None:
    for place, path in enumerate(paths):
        if path.exists() or path.is_symlink() or path.resolve() in map(Path.resolve, paths[:place]):
            raise InputError(
                "already exists, and a repair only writes new files", "Choose another name.", file=path
            )
        form_of(path)


def _write(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    # A workbook marks its cells as text, so only CSV and TSV need help to keep text exact and harmless.
    write_rows(path, rows, exact=form_of(path) != "xlsx")


def _rows_kept(file: PairFile, keep: Array) -> Iterator[dict[str, Any]]:
    for part in PairSource([file]).parts():
        places = np.flatnonzero(keep[part.start : part.start + part.batch.size])
        yield from kept_rows(file, part.batch, places.tolist())


def _rows_of(first: ExaminedPairs, indices: list[int]) -> list[int | str]:
    return list(first.scanned.number[sorted(indices)[:ROWS_NAMED]].tolist())


def _dropped_pairs(first: ExaminedPairs, result: BalancedSubset) -> Iterator[dict[str, Any]]:
    reasons = {index: key for key, indices in result.dropped.items() for index in indices}
    for part in first.source.parts():
        for place in np.flatnonzero(~result.keep[part.start : part.start + part.batch.size]).tolist():
            pair, (family, why) = part.batch.pair(place), reasons[part.start + place]
            where = {"file": part.file.name, "row": pair.number, "family": family, "why": why}
            yield where | {"prompt": pair.prompt, "chosen": pair.chosen, "rejected": pair.rejected}


def _leaks_before(first: ExaminedPairs) -> list[EarlierLeak]:
    return [
        EarlierLeak(
            judge=row.judge.name,
            family=first.table.name_of(row.family),
            pairs=row.tally.pairs,
            accuracy=row.tally.accuracy,
        )
        for row in leaks(first.table)
    ]


def _describe(
    run: Run,
    kind: Literal["balance", "build"],
    written: list[PairFile],
    given: int,
    dropped: list[DroppedPairs],
    used: list[str],
    before: list[EarlierLeak],
) -> None:
    used = list(dict.fromkeys("verdict" if name == DIRECTION else name for name in used))
    results = PairsResults.of(run)
    judges = dict.fromkeys(row.judge for row in results.shortcuts)
    for file in written:
        if (
            file.path
            and form_of(file.path) in ("csv", "tsv")
            and JSON_MARK in next(line_blocks(file.path))[0]
        ):
            run.notes.append(
                f"In {file.path.name}, a column headed NAME{JSON_MARK} holds JSON, so that it stays exact "
                "and no spreadsheet runs it as a formula. For a trainer, write .jsonl."
            )
    results.repair = RepairSummary(
        kind=kind,
        files=[str(file.path) for file in written],
        given=given,
        kept=results.pairs,
        dropped=sorted(dropped, key=lambda group: -group.pairs),
        used=used,
        unused=[name for name in judges if name not in used],
        checked_by=RESERVED,
        before=before,
    )
    results.store(run)
