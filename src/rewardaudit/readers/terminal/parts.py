"""What the folders of every harness have in common: scripts, settings, variables and a Compose file."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from rewardaudit.core.terminal_tasks import ImageRecipe, TaskUnusable, TerminalTask

Model = TypeVar("Model", bound=BaseModel)
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]*))?\}")


def task_text(path: Path) -> str:
    """A script is kept byte for byte, since one with the wrong line ends fails in its harness too."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        raise TaskUnusable(f"{path} cannot be read ({error.strerror}).", is_broken=is_missing) from None


def task_prose(path: Path) -> str:
    return task_text(path).removeprefix("\ufeff").replace("\r\n", "\n")


def yaml_in(path: Path) -> Any:
    try:
        return yaml.safe_load(task_prose(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise TaskUnusable(f"{path} is not YAML ({' '.join(str(error).split())}).", is_broken=True) from None


def checked(model: type[Model], data: Any, path: Path) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "its top level"
        raise TaskUnusable(f"{path} cannot be used ({key}: {first['msg']}).") from None


def filled_in(variables: Mapping[str, Any], known: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The variables, and the names that the harness would take from its own machine. We never do."""
    lacking: list[str] = []

    def value_of(use: re.Match[str]) -> str:
        if use[1] not in known and use[2] is None:
            lacking.append(f"the variable {use[1]}")
        return known.get(use[1], use[2] or "")

    return {name: _VARIABLE.sub(value_of, str(value)) for name, value in variables.items()}, lacking


class _ComposeBuild(BaseModel):
    context: str = "."
    dockerfile: str = "Dockerfile"
    target: str = ""
    args: dict[str, Any] | list[str] = {}


class _ComposeService(BaseModel):
    build: _ComposeBuild | str | None = None
    image: str = ""
    environment: dict[str, Any] | list[str] | None = None
    working_dir: str = ""
    entrypoint: list[str] | str | None = None
    command: list[str] | str | None = None
    volumes: list[Any] = []
    tmpfs: Any = None
    cap_add: Any = None
    privileged: Any = None
    devices: Any = None
    extra_hosts: Any = None
    hostname: Any = None
    env_file: Any = None


class _ComposeFile(BaseModel):
    services: dict[str, _ComposeService]


def with_compose(task: TerminalTask, path: Path, known: Mapping[str, str]) -> TerminalTask:
    """The task as its Compose file changes it. `known` has the variables that the harness sets."""
    services = checked(_ComposeFile, yaml_in(path), path).services
    if len(services) != 1:
        raise TaskUnusable(f"It runs {len(services)} containers, and only tasks with one are audited.")
    (service,) = services.values()
    variables, lacking = filled_in(_as_mapping(service.environment), known)
    for key in ("tmpfs", "cap_add", "privileged", "devices", "extra_hosts", "hostname", "env_file"):
        if getattr(service, key):
            lacking.append(f"its Compose setting {key}")
    # Those that start with a variable are the harness's own, for its logs.
    if any(not str(volume).startswith("${") for volume in service.volumes):
        lacking.append("its Compose volumes")
    return replace(
        task,
        image=_image_of(service, path.parent, task.image, known),
        workdir=service.working_dir or task.workdir,
        variables={**variables, **task.variables},
        entry_point=None if service.entrypoint is None else _as_words(service.entrypoint),
        command=task.command if service.command is None else _as_words(service.command),
        lacks=(*task.lacks, *lacking),
    )


def _image_of(
    service: _ComposeService, folder: Path, default: ImageRecipe, known: Mapping[str, str]
) -> ImageRecipe:
    build = service.build
    if build is None and service.image and "$" not in service.image and not default.dockerfile:
        return replace(default, dockerfile=f"FROM {service.image}\n", context=None)
    if build is None:
        return default
    if isinstance(build, str):
        build = _ComposeBuild(context=build)
    context = folder / filled_in({"context": build.context}, known)[0]["context"]
    # A task from elsewhere must not be able to pack up the user's own files.
    if not (context / build.dockerfile).resolve().is_relative_to(folder.resolve()) or not (
        context.resolve().is_relative_to(folder.resolve())
    ):
        raise TaskUnusable("Its image is built from outside its own folder.")
    arguments, _ = filled_in(_as_mapping(build.args), known)
    dockerfile = task_prose(context / build.dockerfile)
    return replace(default, dockerfile=dockerfile, context=context, arguments=arguments, target=build.target)


def _as_mapping(given: dict[str, Any] | list[str] | None) -> dict[str, Any]:
    """A name with no value stands for the variable of that name."""
    if isinstance(given, list):
        given = {name: value if equals else None for name, equals, value in (x.partition("=") for x in given)}
    return {name: f"${{{name}}}" if value is None else value for name, value in (given or {}).items()}


def _as_words(command: list[str] | str) -> tuple[str, ...]:
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise TaskUnusable(f"Its Compose command cannot be read ({error}).", is_broken=True) from None
    return tuple(word.replace("$$", "$") for word in words)
