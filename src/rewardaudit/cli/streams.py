"""Standard output and error that outlive their reader, as in `| head -1`."""

import io
from typing import Any, TextIO


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outliving_reader(stream: TextIO) -> TextIO:
    """Typer and Rich exit 1 on a closed pipe, which loses `--out` and reads to a build as a finding."""
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, "backslashreplace", line_buffering=True)
