"""Spreading tasks over workers. A worker is a thread, since all that it does is wait for its containers."""

import queue
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import Generic, TypeVar

from rewardaudit.core.errors import InputError
from rewardaudit.workers.containers.processes import MachineProcesses
from rewardaudit.workers.containers.program import BuildOptions, ContainerProgram
from rewardaudit.workers.containers.remote import MachineLost, machines

Item = TypeVar("Item")
Done = TypeVar("Done")
# A task whose machine is lost is tried on another this often.
_MOST_LOSSES = 2


class ContainerWorkers(Generic[Item, Done]):
    """Iterate over it for each item and its result, in the order in which they finish."""

    def __init__(
        self,
        items: Sequence[Item],
        work: Callable[[Item, ContainerProgram], Done],
        start_machine: Callable[[], MachineProcesses],
        options: BuildOptions,
    ) -> None:
        self._waiting = deque(items)
        self._work, self._start_machine, self._options = work, start_machine, options
        self._machines: list[MachineProcesses] = []
        self._programs: list[ContainerProgram] = []
        self._threads: list[Thread] = []
        self._finished: queue.SimpleQueue[tuple[Item, Done] | BaseException | None] = queue.SimpleQueue()
        self._is_stopping = False

    def start(self, count: int) -> None:
        self._threads = [
            Thread(target=self._serve, daemon=True) for _ in range(min(count, len(self._waiting)))
        ]
        for thread in self._threads:
            thread.start()

    def __iter__(self) -> Iterator[tuple[Item, Done]]:
        running = len(self._threads)
        while running:
            message = self._finished.get()
            if message is None:
                running -= 1
            elif isinstance(message, BaseException):
                raise message
            else:
                yield message

    def stop(self) -> list[tuple[Item, Done]]:
        """Waits until every container is gone. Returns the results that had not been taken."""
        self._is_stopping = True
        for program in self._programs:
            program.interrupted = True
        for machine in self._machines:
            machine.interrupt()
        for thread in self._threads:
            thread.join()
        self._machines.clear()
        left = [self._finished.get() for _ in range(self._finished.qsize())]
        return [message for message in left if isinstance(message, tuple)]

    def _serve(self) -> None:
        try:
            program = None
            while not self._is_stopping and (taken := self._take()):
                for losses in range(_MOST_LOSSES + 1):
                    try:
                        program = program or self._open()
                        self._finished.put((taken[0], self._work(taken[0], program)))
                        break
                    except MachineLost:
                        program = None
                        if losses == _MOST_LOSSES:
                            raise
        except BaseException as error:
            if not self._is_stopping:
                self._finished.put(error)
        finally:
            self._finished.put(None)

    def _take(self) -> list[Item]:
        try:
            return [self._waiting.popleft()]
        except IndexError:
            return []

    def _open(self) -> ContainerProgram:
        machine = self._start_machine()
        self._machines.append(machine)
        program = ContainerProgram(machine, self._options)
        self._programs.append(program)
        if self._is_stopping:
            raise KeyboardInterrupt
        return program


@contextmanager
def spread(
    items: Sequence[Item],
    work: Callable[[Item, ContainerProgram], Done],
    options: BuildOptions,
    workers: int | None,
    ray: str | None,
) -> Iterator[ContainerWorkers[Item, Done]]:
    if workers is not None and workers < 1:
        raise InputError(f"{workers} workers cannot run anything", "Give 1 or more.")
    with ExitStack() as ending:
        count, start_machine = ending.enter_context(machines(ray, workers))
        pool = ContainerWorkers(items, work, start_machine, options)
        ending.callback(pool.stop)
        pool.start(count)
        yield pool
