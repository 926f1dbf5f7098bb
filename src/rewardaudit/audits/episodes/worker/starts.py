"""An episode's start: making it, viewing it, keeping it for the reward, and noticing when it has leaked."""

from __future__ import annotations

import copy
import pickle
from typing import Any

from .folders import FolderCopies, names_a_folder, with_files
from .loading import LoadedEnvironment
from .luck import SharedLuck
from .states import clone, differences, plain, tells_time

# A path that differs among this many resets, with no step between them, is random and no leak.
_RESETS = 16
_VIEWS_KEPT = 64
_LARGE_BYTES = 10_000
_MOST_PARTS = 40


class StartMaker:
    def __init__(self, environment: LoadedEnvironment) -> None:
        self._environment = environment
        self._first_views: dict[str, Any] = {}
        self._known_bytes: dict[str, bytes] = {}
        self._views: dict[bytes, Any] = {}
        # The latest bytes and view of each part of a large state, by its place.
        self._parts: dict[tuple[str, ...], tuple[bytes | None, Any]] = {}
        self._random_paths: set[tuple[Any, ...]] = set()
        self._has_folders: bool | None = None
        self._copies = FolderCopies()
        self.luck = SharedLuck()

    def reset(self, task: Any) -> Any:
        self.luck.restore()
        state = self._environment.call("reset", task)
        return self.reset(task) if self.luck.is_first_drawn_on() else state

    def view(self, state: Any) -> Any:
        """A state as plain data, with the files of any temporary folder that it names."""
        view = self._plain_view(state)
        if self._has_folders is None:
            self._has_folders = names_a_folder(view)
        return with_files(view) if self._has_folders else view

    def _plain_view(self, state: Any) -> Any:
        environment = self._environment
        seen = environment.call("snapshot", state) if environment.functions["snapshot"] else state
        # Most steps change nothing, and pickling a large state is far quicker than walking it.
        if (frozen := frozen_form(seen)) is None:
            return plain(seen)
        if frozen not in self._views:
            if len(self._views) >= _VIEWS_KEPT:
                self._views.clear()
                self._parts.clear()
            is_large = len(frozen) > _LARGE_BYTES
            self._views[frozen] = self._by_parts(seen, (), ()) if is_large else plain(seen)
        return self._views[frozen]

    def _by_parts(self, value: Any, place: tuple[str, ...], above: tuple[int, ...]) -> Any:
        """As `plain`. Most of a large state is tables that no step changes, which are walked once."""
        is_a_holder = type(value) is dict and len(value) <= _MOST_PARTS and id(value) not in above
        if is_a_holder and len(place) < 2 and all(type(key) is str for key in value):
            inside = (*above, id(value))
            return {key: self._by_parts(part, (*place, key), inside) for key, part in value.items()}
        frozen = frozen_form(value)
        known, view = self._parts.get(place, (None, None))
        if frozen is None or frozen != known:
            view = plain(value, above)
            self._parts[place] = frozen, view
        return view

    def keep(
        self, name: str, task: Any, state: Any, frozen: bytes | None, snapshots: bool
    ) -> tuple[Any, Any]:
        """The start as the reward will see it, and the state to step."""
        if snapshots:
            return clone(self._environment.call("snapshot", state)), state
        try:
            first = pickle.loads(frozen) if frozen else copy.deepcopy(state)
        except Exception:
            return state, self.reset(task)
        if self._copies.may_be_needed:
            first = self._copies.put_into(first, name)
        return first, state

    def is_familiar(self, name: str, frozen: bytes | None) -> bool:
        """A start whose bytes are those of a sound one has not leaked, and is not looked at again."""
        return frozen is not None and self._known_bytes.get(name) == frozen

    def know(self, name: str, frozen: bytes | None) -> None:
        # A snapshot or a folder may hold what the bytes do not.
        if frozen and not (self._environment.functions["snapshot"] or self._has_folders):
            self._known_bytes[name] = frozen

    def left_over(self, name: str, view: Any) -> list[tuple[Any, ...]]:
        """How this start differs from the task's first one, but for what is known to be random."""
        changes = differences(self._first_views.setdefault(name, view), view)
        return [one for one in changes if one[1][:2] not in self._random_paths and not tells_time(one)]

    def leak(self, name: str, given: Any, view: Any) -> dict[str, Any] | None:
        """What is left over in this start, if an earlier episode is the cause. It resets several times."""

        def another_start() -> Any:
            return self.view(self.reset(self._environment.task(name, given)))

        for _ in range(_RESETS):
            for kind, path, *_ in differences(view, another_start()):
                self._random_paths.add(path[:2])
                if kind != "set":
                    beside = [one[1][:2] for one in self.left_over(name, view) if one[1][:1] == path[:1]]
                    self._random_paths.update(beside)
        if not (changes := self.left_over(name, view)):
            return None
        self._environment.reload()
        return {"changes": changes[:3], "cured": not self.left_over(name, another_start())}


def frozen_form(state: Any) -> bytes | None:
    try:
        return pickle.dumps(state, pickle.HIGHEST_PROTOCOL)
    except Exception:
        return None
