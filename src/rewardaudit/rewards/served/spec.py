"""A served reward's settings, from its URL or its TOML file and from the caller's options."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import read_text
from rewardaudit.rewards.served import Serving
from rewardaudit.workers.runtime.secrets import is_secret

# Options that suit any server. The others describe the reward, so a checker does not inherit them.
_OPERATIONAL = ("concurrency", "retries", "cache", "timeout")


class ServerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: str = Field(repr=False)
    protocol: str | None = None
    judge_prompt: str | None = None
    judge_system: str | None = None
    verdict: str | dict[str, float] | None = None
    verdict_pattern: str | None = None
    template: str | None = None
    model: str | None = None
    key_env: str | None = Field(None, repr=False)
    concurrency: int = Field(16, ge=1, le=1024)
    retries: int = Field(4, ge=0)
    timeout: float = Field(60.0, gt=0)
    cache: bool | str = True
    # Further fields of each request, such as the temperature.
    options: dict[str, Any] = Field(default_factory=dict)


def given_options(calling: Mapping[str, Any], role: str) -> dict[str, Any]:
    """The caller's options that concern a server, as plain data with absolute paths."""
    names = _OPERATIONAL if role == "checker" else (*Serving.__annotations__, "timeout", "options")
    given = {name: calling[name] for name in names if calling.get(name) not in (None, {})}
    return _anchored(given, Path.cwd())


def read_spec(reward: str, given: Mapping[str, Any]) -> ServerSettings:
    """Options win over the file's own keys."""
    file = None if "://" in reward else Path(reward)
    fields: dict[str, Any] = {"url": reward}
    if file:
        try:
            fields = _anchored(tomllib.loads(read_text(file)), file.parent)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"is not TOML ({error})", file=file) from None
    try:
        own = ServerSettings.model_validate(fields)
        spec = ServerSettings.model_validate(
            {**fields, **given, "options": own.options | given.get("options", {})}
        )
    except ValidationError as error:
        first = error.errors()[0]
        _refuse_secret(str(first["loc"][0]), None, file)
        keys = (
            f"The keys are {', '.join(ServerSettings.model_fields)}."
            if first["type"] == "extra_forbidden"
            else ""
        )
        raise InputError(f"{first['loc'][0]}: {first['msg']}", keys, file=file) from None
    for name, value in spec.options.items():
        _refuse_secret(name, value, file)
    if spec.judge_prompt and _is_path(spec.judge_prompt):
        return spec.model_copy(update={"judge_prompt": read_text(Path(spec.judge_prompt))})
    return spec


def _is_path(prompt: str) -> bool:
    return "{" not in prompt and "\n" not in prompt


def _anchored(fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    anchored = dict(fields)
    for name in ("judge_prompt", "cache"):
        value = fields.get(name)
        if isinstance(value, PathLike) or (isinstance(value, str) and value and _is_path(value)):
            anchored[name] = str((folder / Path(value).expanduser()).absolute())
    return anchored


def _refuse_secret(name: str, value: Any, file: Path | None) -> None:
    if is_secret(name, value) or name == "key":
        raise InputError(
            f"{name} looks like a key, and settings are stored with the run",
            "Put the key in an environment variable, and name that with --key-env or key_env.",
            file=file,
        )
