"""Standard output and error that outlive their reader, as in `| head -1`, and take any encoding."""

import codecs
import io
from typing import Any, TextIO

STAND_INS = "rewardaudit.stand-ins"
# One for one, so that charts and tables keep their columns.
_ASCII = str.maketrans("·…→─│└●○■□▲△✗", "-~>-|+*o#=^vx")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(STAND_INS, _stand_in)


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
    return io.TextIOWrapper(pipe, stream.encoding, STAND_INS, line_buffering=True)
