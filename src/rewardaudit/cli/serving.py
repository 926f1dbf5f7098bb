"""The flags of a reward that is reached by URL."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _flag(*names: str, **options: Any) -> Any:
    return typer.Option(*names, rich_help_panel="A reward at a URL", **options)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ServedFlags:
    protocol: Annotated[
        Literal["openrlhf", "classify", "judge"] | None,
        _flag(help="What the URL speaks. Default: told from its path."),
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
    no_cache: Annotated[bool, _flag("--no-cache", help="Neither read nor keep replies on disk.")] = False

    def serving(self) -> dict[str, Any]:
        """The flags that were given, as keyword arguments of an audit."""
        given = {field.name: getattr(self, field.name) for field in dataclasses.fields(ServedFlags)}
        given["cache"] = False if given.pop("no_cache") else None
        return {name: value for name, value in given.items() if value is not None}
