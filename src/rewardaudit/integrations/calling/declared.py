"""What a training script gives: its rewards, and the settings that it would train them with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...workers.runtime.errors import NoScore


@dataclass
class ScriptRewards:
    # A function, or a list of them.
    rewards: Any
    # The code that was run to make them.
    source: str
    # How the trainer calls them. None where the user picked a function out of the script.
    convention: str | None = None
    # The fields of `TrainingJob`, and what else the convention needs.
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # What the script maps over its dataset to make the prompts.
    prepare_row: Callable[[dict[str, Any]], dict[str, Any]] | None = None

    def applied_to(self, request: dict[str, Any], *, alone: bool) -> dict[str, Any]:
        """The request with whatever the user left open filled in."""
        job = {**self.settings, **(request.get("job") or {})}
        if not (alone and self.convention):
            return {**request, "job": job}
        weights = request["weights"]
        if not weights:
            weights = self.settings.get("weights") or []
        return {
            **request,
            "job": {**job, "names_rewards": True},
            "convention": request["convention"] or self.convention,
            "weights": weights,
        }

    def prepared(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The rows as the script would train on them. Raises if they are not the rows that it expects."""
        assert self.prepare_row is not None
        prepared = [{**row, **self.prepare_row(dict(row))} for row in rows]
        for name in prepared[0]:
            # As when it takes an answer out of a worked solution, and the file holds the answer itself.
            if rows[0].get(name, "") is not None and all(row.get(name) is None for row in prepared):
                raise NoScore(f"it leaves {name} empty")
        return prepared
