"""How a set of tasks is run. A run saves this, so that `replay` runs its witnesses in the same way."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from rewardaudit.core.errors import InputError
from rewardaudit.readers.terminal.repositories import RepositoryOptions
from rewardaudit.workers.containers.program import BuildOptions
from rewardaudit.workers.containers.session import ContainerLimits


class TaskOptions(BaseModel):
    paths: list[str]
    # Scripts to run on each task, and seconds to spend on it once it is built.
    budget: int = Field(200, ge=1)
    task_seconds: float | None = Field(None, gt=0)
    # The longest that one script may take, where the task allows more.
    timeout: float | None = Field(None, ge=2)
    # From a pattern over base images to the image that stands in.
    base_images: dict[str, str] = {}
    engine: Literal["podman", "docker"] | None = None
    offline: bool = False
    keep_images: bool = False
    copies: bool = True
    # In gigabytes.
    memory: float = Field(4.0, ge=0.05)
    disk: float = Field(2.0, ge=0.01)
    processes: int = Field(1024, ge=32)
    patch: str | None = None
    test: str | None = None
    image: str | None = None
    instruction: str | None = None
    test_patch: str | None = None
    repository: str | None = None

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]} cannot be used ({first['msg']})") from None

    def for_building(self) -> BuildOptions:
        return BuildOptions(self.engine, self.base_images, self.offline, self.keep_images)

    def limits(self) -> ContainerLimits:
        return ContainerLimits(int(self.memory * 1024), int(self.disk * 1024), self.processes)

    def for_repositories(self) -> RepositoryOptions:
        return RepositoryOptions(
            patch=_path(self.patch),
            test=self.test or "",
            image=self.image or "",
            instruction=_path(self.instruction),
            test_patch=_path(self.test_patch),
            repository=_path(self.repository),
        )


def substitutes_in(given: str | Sequence[str] | Mapping[str, str] | None) -> dict[str, str]:
    """Each is `IMAGE`, which stands in for every base, or `PATTERN=IMAGE`. Patterns come first."""
    if isinstance(given, Mapping):
        return dict(given)
    pairs = [each.rpartition("=") for each in ([given] if isinstance(given, str) else given or ())]
    if any(not image.strip() for _, _, image in pairs):
        raise InputError("--base-image names no image", "Write it as IMAGE or as PATTERN=IMAGE.")
    return {
        pattern.strip() or "*": image.strip()
        for pattern, _, image in sorted(pairs, key=lambda pair: not pair[0])
    }


def _path(given: str | None) -> Path | None:
    return Path(given).expanduser() if given else None
