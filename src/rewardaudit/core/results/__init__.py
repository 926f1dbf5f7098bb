"""Each command's results as a model, in the module named after the command.

An audit builds its model and stores it, and a view reads it back. The run itself keeps plain data, which
is what users index and what limits are checked against.
"""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from rewardaudit.core.errors import InputError
from rewardaudit.core.run import Run


class Record(BaseModel):
    """Keeps fields that it does not know, such as those that the gate adds."""

    model_config = ConfigDict(extra="allow", defer_build=True)


class Results(Record):
    """A field that the first release did not write needs a default, so that its runs still open."""

    @classmethod
    def of(cls, run: Run) -> Self:
        try:
            return cls.model_validate(run.results)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            raise InputError(f"The run is damaged (results.{key}: {first['msg']}).") from None

    def store(self, run: Run) -> None:
        """Fields that were never set are left out."""
        run.results |= self.model_dump(exclude_unset=True, by_alias=True)
