"""The errors that users meet. The command line prints them without a traceback and exits 2."""

from os import PathLike


class AuditError(Exception):
    """The audit could not run, or measured nothing. The message gives the cause and the remedy."""


class InputError(AuditError, ValueError):
    """A file or a value cannot be used as it stands."""

    def __init__(
        self,
        cause: str,
        remedy: str = "",
        *,
        file: str | PathLike[str] | None = None,
        row: int | None = None,
    ) -> None:
        place = ", ".join(str(part) for part in (file, f"row {row}" if row else None) if part)
        message = f"{place}: {cause}" if place else cause
        super().__init__(f"{message.rstrip('.')}. {remedy}" if remedy else message)
        self.cause, self.remedy, self.file, self.row = cause, remedy, file, row
