"""Tar archives in memory. Files go in and out this way, so no folder of the user's is ever mounted."""

import io
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from rewardaudit.core.terminal_tasks import TaskUnusable

LARGEST_FOLDER_BYTES = 2**30


def packed(folder: Path | None, extra: Mapping[str, str] | None = None, *, subfolder: str = "") -> bytes:
    """The folder's files, owned by root. `extra` gives the text of further files, or of replaced ones."""
    extra = extra or {}
    buffer = io.BytesIO()

    def admitted(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        if entry.name in extra:
            return None
        if buffer.tell() + entry.size > LARGEST_FOLDER_BYTES:
            raise TaskUnusable(f"{folder} holds more than 1 GiB. Build its image yourself, and name that.")
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        try:
            for path in sorted(folder.iterdir()) if folder else ():
                archive.add(path, Path(subfolder, path.name), filter=admitted)
        except OSError as error:
            raise TaskUnusable(f"{error.filename} cannot be read ({error.strerror}).") from None
        for name, text in extra.items():
            content = text.encode(errors="surrogateescape")
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def files_in(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """Each plain file's absolute path and content. An archive that was cut short gives what it holds."""
    with suppress(tarfile.TarError), tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        for entry in opened:
            if (entry.isfile() or entry.islnk()) and (file := opened.extractfile(entry)):
                yield "/" + entry.name.removeprefix("./").lstrip("/"), file.read()
