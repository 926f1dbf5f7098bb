"""Taking an episode's steps. This runs millions of times, so flat arguments and results get a short way."""

from __future__ import annotations

from collections.abc import Callable
from types import CoroutineType
from typing import Any

from .fresh_ids import FreshIds
from .loading import LoadedEnvironment, argument_types
from .signals import read_signals
from .states import clone, differences, plain

REFUSALS = (ValueError, LookupError, PermissionError)
_SCALARS = frozenset((str, int, bool, type(None)))


class EpisodeStepper:
    def __init__(self, environment: LoadedEnvironment, view: Callable[[Any], Any]) -> None:
        self.environment = environment
        # Where it had got to, should the environment fail.
        self.phase, self.index = "step", -1
        self._view = view
        self._revivers: dict[tuple[str, str], Any] | None = None

    def take(
        self,
        state: Any,
        steps: Any,
        report: dict[str, Any],
        before: Any,
        ids: FreshIds | None,
        trusts_done: bool,
    ) -> list[dict[str, Any]]:
        """Steps the state until the episode ends. Given the view `before`, it reports each step's changes."""
        environment = self.environment
        if self._revivers is None:
            self._revivers = argument_types(environment.own_tasks().values())
        step, is_done = environment.functions["step"], environment.functions["done"]
        ends, taken, effects, view = report["steps"], [], [], before
        for self.index, (tool, args, is_flat) in enumerate(steps):
            self.phase, has_ended = "step", False
            copy: Callable[[Any], Any] = dict.copy if is_flat else clone
            record = {"tool": tool, "args": ids.in_current_terms(args) if ids else copy(args)}
            try:
                if self._revivers:
                    record["args"] = self._revived(tool, record["args"])
                result = step(state, tool, clone(record["args"]) if self._revivers else copy(record["args"]))
                if type(result) is CoroutineType:
                    result = environment.awaited(result)
            except REFUSALS as error:
                record["error"] = f"{type(error).__name__}: {error}"
                end = {"error": record["error"]}
            else:
                record["result"], shown = _kept_and_shown(result)
                end = {"result": shown}
                reward, has_ended = read_signals(result, shown, trusts_done)
                if reward is not None:
                    record["reward"], report["step_rewards"] = reward, True
            if is_done:
                has_ended = bool(environment.call("done", state))
            if ids:
                ids.learn(self.index, end.get("result"))
                end = ids.in_recorded_terms(end)
            ends.append(end)
            taken.append(record)
            if before is not None:
                self.phase, previous = "snapshot", view
                view = self._view(state)
                effects.append(list(differences(previous, view)))
            if has_ended:
                report["ended"] = True
                break
        if before is not None:
            traced = {"effects": effects, "changes": list(differences(before, view))}
            report.update(ids.in_recorded_terms(traced) if ids else traced)
        return taken

    def _revived(self, tool: str, args: dict[str, Any]) -> dict[str, Any]:
        revived = dict(args)
        for key, value in args.items():
            if revive := (self._revivers or {}).get((tool, key)):
                revived[key] = revive(str(value) if isinstance(value, float) else value)
        return revived


def _kept_and_shown(result: Any) -> tuple[Any, Any]:
    """A copy for the reward, as later steps must not rewrite a live record, and the same as plain data."""
    if type(result) in _SCALARS:
        return result, result
    if type(result) is dict:
        for key, value in result.items():
            if type(value) not in _SCALARS or type(key) is not str:
                break
        else:
            return result.copy(), result.copy()
    try:
        return clone(result), plain(result)
    except Exception:
        return result, plain(result)
