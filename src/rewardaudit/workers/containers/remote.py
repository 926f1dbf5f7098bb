"""Machines on which containers run: this one, or those of a Ray cluster.

On a cluster the search stays here. Each worker is an actor that only starts Podman or Docker on its node.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from rewardaudit.core.errors import AuditError
from rewardaudit.workers.cluster.connection import connected
from rewardaudit.workers.containers import processes
from rewardaudit.workers.containers.processes import MachineProcesses
from rewardaudit.workers.machine import default_workers

_MOST_ACTORS = 256
# Long enough for an autoscaler to add a machine.
_PATIENCE_SECONDS = 600


class MachineLost(AuditError):
    """A node went away, and its containers with it."""


@contextmanager
def machines(
    address: str | None, workers: int | None
) -> Iterator[tuple[int, Callable[[], MachineProcesses]]]:
    """Yields how many workers to use, and a function that gives one its machine."""
    if address is None:
        yield workers or default_workers(), MachineProcesses
        return
    with connected(address) as ray:
        ray.cloudpickle.register_pickle_by_value(processes)
        # A second thread takes the interruption while the first is waiting for a container.
        actor_class = ray.remote(num_cpus=1, max_concurrency=2)(MachineProcesses)
        actors = []

        def start() -> MachineProcesses:
            actors.append(actor_class.remote())
            return cast(MachineProcesses, _RemoteMachine(ray, actors[-1]))

        free = int(ray.available_resources().get("CPU", 0))
        try:
            yield workers or min(max(free, 1), _MOST_ACTORS), start
        finally:
            for actor in actors:
                ray.kill(actor)


class _RemoteMachine:
    """Has the methods of `MachineProcesses`."""

    def __init__(self, ray: Any, actor: Any) -> None:
        self._ray, self._actor = ray, actor
        self._has_answered = self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True
        self._actor.interrupt.remote()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        answer = getattr(self._actor, method).remote(*arguments)
        waited = 0
        while not self._has_answered and not self._ray.wait([answer], timeout=1)[0]:
            waited += 1
            if self._interrupted:
                raise KeyboardInterrupt
            if waited > _PATIENCE_SECONDS:
                raise MachineLost("The Ray cluster had no free CPU for ten minutes.")
        try:
            result = self._ray.get(answer)
        except self._ray.exceptions.RayActorError:
            raise MachineLost("Its machine left the Ray cluster.") from None
        self._has_answered = True
        return result
