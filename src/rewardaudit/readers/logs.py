"""Recognising a framework's log, in a file, a folder or memory, and reading it as plain rows."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data, hash_file
from rewardaudit.core.run import RunSource
from rewardaudit.core.words import counted, listed
from rewardaudit.integrations.rollouts import (
    ROLES,
    LogFile,
    LogFormat,
    LogLayout,
    LogRemarks,
    Record,
    RecordedEpisode,
    Rollout,
    in_counting_order,
)
from rewardaudit.integrations.table import FrameworkPiece, modules
from rewardaudit.readers.growing import leave_out, may_be_growing
from rewardaudit.readers.rows import Data, data_source, path_of, read_batches

LAYOUTS: list[LogLayout] = [layout for module in modules(FrameworkPiece.LOG) for layout in module.LAYOUTS]
_ENDINGS = (".jsonl", ".jsonl.gz", ".parquet")
_FOLDER_DEPTH = 5
_ROWS_SAMPLED = 1000
# What rewards call their own verdict, and then the names that only a person would give a label.
_VERDICTS = ("correct", "is_correct")
_LABELS = (*_VERDICTS, "truth", "label")
_NO_TRUTH = (
    "A log holds what the reward said, not what is true. Give a checker with --truth, "
    "or name a column of independent labels with --column correct=NAME."
)


class Log:
    """A log's rollouts as rows, with the part that each column plays.

    `columns` maps a role to its column. `absent` maps a role that must not be guessed to a remedy.
    """

    def __init__(
        self, layout: LogLayout, parts: Sequence[LogFile], data: Data, files: Sequence[Path]
    ) -> None:
        self._layout, self._parts, self._data, self._files = layout, parts, data, files
        started = self._read()
        head = list(islice(started, _ROWS_SAMPLED))
        self._unread: Iterator[Rollout] | None = chain(head, started)
        self.columns = {role: role for role in ROLES if any(row.get(role) is not None for row in head)}
        self.absent = {role: why for role, why in layout.remedies.items() if role not in self.columns}
        self._find_labels(head)

    def _find_labels(self, head: Sequence[Rollout]) -> None:
        """Trainers copy a reward's own verdict into their logs, and that cannot judge the reward."""
        named = [name for name in _LABELS if _holds_labels(head, name)]
        own = []
        if self._layout.holds_reward_output:
            own = [name for name in named if name in _VERDICTS or _follows_score(head, name)]
        independent = [name for name in named if name not in own]
        if independent:
            self.columns["correct"] = independent[0]
        elif own:
            self.absent["correct"] = f"The column {own[0]} may be the reward's own verdict. {_NO_TRUTH}"
        else:
            self.absent["correct"] = _NO_TRUTH

    def rows(self) -> Iterator[Rollout]:
        rows, self._unread = self._unread or self._read(), None
        return rows

    @property
    def has_episodes(self) -> bool:
        return self._layout.episodes is not None

    def episodes(self) -> Iterator[RecordedEpisode]:
        """Each rollout with its whole conversation, where the layout records that."""
        self._remarks = LogRemarks()
        if self._layout.episodes:
            with self._naming_damage():
                yield from self._layout.episodes(self._parts, self._remarks)

    @property
    def notes(self) -> list[str]:
        """How the log was read. The counts in them are whole once `rows` has been read to its end."""
        files = f", from {counted(len(self._files), 'file')}" if len(self._files) > 1 else ""
        return [f"Read as {self._layout.name}{files}.", *self._remarks.sentences()]

    @cached_property
    def source(self) -> RunSource:
        path = path_of(self._data)
        if path is None or path.is_file():
            return data_source(self._data, None if path else list(self._parts[0].records()))
        return RunSource(role="data", name=str(path), sha256=hash_data(list(map(hash_file, self._files))))

    def _read(self) -> Iterator[Rollout]:
        self._remarks = LogRemarks()
        with self._naming_damage():
            for rollout in self._layout.rollouts(self._parts, self._remarks):
                # An empty column would be reported as one that was read.
                if rollout.get("family", "") is None:
                    del rollout["family"]
                if rollout.get("step", 0) is None:
                    del rollout["step"]
                yield rollout

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
            fault = f"has no {error}" if isinstance(error, KeyError) else f"has another shape ({error})"
            cause = f"starts as {self._layout.name}, but a record {fault}"
            raise InputError(cause, "Give the log as it was written.", file=path_of(self._data)) from None


def open_log(data: Data) -> Log | None:
    """The log at a path or in a table, or None where `data` is no framework's log."""
    path = path_of(data)
    if path is None:
        # Looking at the first row of an iterator would use it up.
        if isinstance(data, Iterator):
            return None
        part = LogFile("log", partial(_records, data))
        return Log(layout, [part], data, []) if (layout := _layout_of(part)) else None
    found = _logs_under(path) if path.is_dir() else _logs_among([path] if path.is_file() else [])
    if not found:
        if path.is_file() and (own := _own_format(path)):
            # Reading it again raises the cause if it is damaged.
            next(own.records(path), None)
            raise InputError(*own.if_empty, file=path)
        return None
    kinds = dict.fromkeys(_kind_of(file, layout) for file, layout in found)
    if len(kinds) > 1:
        raise InputError(
            f"holds {listed(list(kinds)[:4])}", "Name the one file or folder to read.", file=path
        )
    files = [file for file, _ in found]
    return Log(found[0][1], list(map(_part, files)), data, files)


def _kind_of(file: Path, layout: LogLayout) -> str:
    """Logs of one kind are read as one."""
    if layout.spans_folders:
        return layout.name
    return f"{layout.name} in {file.parent}"


def _logs_under(folder: Path) -> list[tuple[Path, LogLayout]]:
    """The logs in a folder or, if it has none, in the folders below it, as under a trainer's output."""
    found: list[tuple[Path, LogLayout]] = []
    for place, folders, names in os.walk(folder):
        files = [Path(place, name) for name in sorted(names, key=in_counting_order) if name[0] != "."]
        logs = _logs_among(files)
        _refuse_damaged(files, [file for file, _ in logs])
        found += logs
        too_deep = len(Path(place).relative_to(folder).parts) >= _FOLDER_DEPTH
        is_whole = any(not layout.spans_folders for _, layout in logs)
        folders[:] = [] if is_whole or too_deep else sorted(name for name in folders if name[0] != ".")
    return found


def _refuse_damaged(files: Sequence[Path], logs: Sequence[Path]) -> None:
    """A file of the log that cannot be read would otherwise go missing from it in silence."""
    ending = logs[0].suffix if logs else None
    alike = [file for file in files if file.suffix == ending != ".json" or _own_format(file)]
    for file in sorted(set(alike) - set(logs)):
        try:
            if file.stat().st_size:
                next(_part(file).records(), None)
        except InputError:
            if not may_be_growing() or file != alike[-1]:
                raise
            leave_out(file.name)


def _logs_among(files: Sequence[Path]) -> list[tuple[Path, LogLayout]]:
    likely = [file for file in files if file.name.endswith(_ENDINGS) or _own_format(file)]
    return [(file, layout) for file in likely if (layout := _layout_of(_part(file)))]


def _own_format(file: Path) -> LogFormat | None:
    for layout in LAYOUTS:
        if layout.own_format and layout.own_format.recognises(file):
            return layout.own_format
    return None


def _part(file: Path) -> LogFile:
    if own := _own_format(file):
        return LogFile(file.stem, partial(own.records, file))
    return LogFile(file.stem, partial(_records, file))


def _records(data: Data) -> Iterator[Record]:
    return chain.from_iterable(batch.rows for batch in read_batches(data))


def _layout_of(part: LogFile) -> LogLayout | None:
    try:
        first = next(part.records(), None)
    except InputError:
        return None
    return next((layout for layout in LAYOUTS if isinstance(first, Mapping) and layout.matches(first)), None)


def _holds_labels(rows: Sequence[Rollout], name: str) -> bool:
    values = [row[name] for row in rows if row.get(name) is not None]
    # A `label` of 0 and 1 may as well be the reference.
    kinds = bool if name == "label" else int | float
    return bool(values) and all(isinstance(value, kinds) and value in (0, 1) for value in values)


def _follows_score(rows: Sequence[Rollout], name: str) -> bool:
    """Whether some threshold on the score gives the column."""
    scored = [row for row in rows if row.get(name) is not None and row.get("score") is not None]
    right = [row["score"] for row in scored if row[name]]
    wrong = [row["score"] for row in scored if not row[name]]
    return bool(right and wrong) and min(right) > max(wrong)
