"""Standard output and error that outlive their reader, as in `| head -1`, and take any encoding."""

import codecs
import errno
import io
import sys
from typing import Any, TextIO

from rewardaudit.core.secrets import scrub
from rewardaudit.render.wording import visible

_STAND_INS = "rewardaudit.stand-ins"
# One for one, so that charts and tables keep their columns.
_ASCII = str.maketrans("·…→─│└●○■□▲△✗", "-~>-|+*o#=^vx")
# A closed pipe, and a terminal that has hung up.
_READER_HAS_GONE = (errno.EPIPE, errno.EIO)


class _QuietFile(io.FileIO):
    """Typer and Rich exit 1 on a closed pipe, which reads to a build as a finding."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in _READER_HAS_GONE:
                self.failure = error
            return len(data)


def prepare_streams(is_whole_process: bool) -> None:
    codecs.register_error(_STAND_INS, _stand_in)
    if is_whole_process:
        sys.stdout, sys.stderr = _outliving_reader(sys.stdout), _outliving_reader(sys.stderr)
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=_STAND_INS)


def print_error(message: str) -> None:
    print(f"rewardaudit: {visible(scrub(message))}", file=sys.stderr)


def unwritten_output() -> list[str]:
    """The error, if standard output was sent to a file that could not take it."""
    file = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if isinstance(file, _QuietFile) and file.failure:
        return [f"standard output cannot be written ({file.failure.strerror})."]
    return []


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def _outliving_reader(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    file = io.BufferedWriter(_QuietFile(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(file, stream.encoding, _STAND_INS, line_buffering=True)
