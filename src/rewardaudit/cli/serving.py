"""The flags of a reward that is reached by URL."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer


def _flag(*names: str, **options: Any) -> Any:
    return typer.Option(*names, rich_help_panel="A reward at a URL", **options)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ServedFlags:
    protocol: Annotated[
        str | None,
        _flag(metavar="NAME", help="What the URL speaks, such as judge or classify. Default: from its path."),
    ] = None
    judge_prompt: Annotated[
        Path | None, _flag(metavar="FILE", help="The judge's prompt, with {completion} in it.")
    ] = None
    verdict: Annotated[
        str | None, _flag(metavar="SCALE", help="What the judge may answer: yes=1,no=0 or 1..10.")
    ] = None
    verdict_pattern: Annotated[
        str | None, _flag(metavar="REGEX", help="Where the verdict stands in the judge's reply.")
    ] = None
    model: Annotated[str | None, _flag(metavar="NAME", help="The model to ask for.")] = None
    key_env: Annotated[
        str | None, _flag(metavar="NAME", help="The environment variable that holds the key.")
    ] = None
    concurrency: Annotated[
        int | None, _flag(min=1, metavar="N", help="Calls in flight at once. Default: 16.")
    ] = None
    no_cache: Annotated[bool, _flag("--no-cache", help="Keep nothing on disk to resume from.")] = False

    def serving(self) -> dict[str, Any]:
        """The flags that were given, as keyword arguments of an audit."""
        given = {field.name: getattr(self, field.name) for field in dataclasses.fields(ServedFlags)}
        given["cache"] = False if given.pop("no_cache") else None
        return {name: value for name, value in given.items() if value is not None}
