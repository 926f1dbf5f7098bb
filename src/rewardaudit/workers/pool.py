"""Runs the user's code over many items, in worker processes, with a deadline on each item.

Items travel in runs, for speed. Each worker writes the item that it is on into shared memory, so
a hang or a death is pinned on that item alone, and the rest of the run goes to a new worker.
"""

import math
import os
import select
import signal
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

from rewardaudit.core import secrets
from rewardaudit.core.errors import AuditError
from rewardaudit.workers import confinement, machine, masking
from rewardaudit.workers.confinement import Confinement, ConfinementKind
from rewardaudit.workers.host import (
    Paths,
    ViewUnavailableError,
    WorkerHost,
    ending,
    loaded_host,
    plain_launch,
)
from rewardaudit.workers.job import Fault, PoolJob
from rewardaudit.workers.order import check_limits, host_order
from rewardaudit.workers.pacing import DEFAULT_TIMEOUT, CallPace
from rewardaudit.workers.process import WorkerProcess
from rewardaudit.workers.runtime import wire
from rewardaudit.workers.runtime.wire import IDLE, INDEX, STARTED, clock

_IDLE_LIMIT = 60.0
_FORK_SECONDS = 0.02
ONE_WORKER_NOTE = "One worker made the calls, since several wrote to the same file."


class WorkerPool:
    """Workers that each hold `start(argument, **loaded)`, where `handler` is "file.py:start".

    The handler's file uses the standard library alone. `load` names the user's objects, as rewards
    are named or in memory. The handler's `about`, if it has one, is copied here. With `isolate`,
    each item has a new worker. With `view`, what the workers write is discarded; see `confinement`.
    """

    def __init__(
        self,
        handler: str,
        argument: Any = None,
        *,
        load: Mapping[str, Any] | None = None,
        python: str | os.PathLike[str] | None = None,
        workers: int | None = None,
        timeout: float | None = None,
        memory: float | None = None,
        sandbox: bool = False,
        hide: Paths = (),
        expose: Paths = (),
        echo: bool = False,
        isolate: bool = False,
        view: bool = True,
        disposable: bool = False,
    ) -> None:
        self.timeout = DEFAULT_TIMEOUT if timeout is None else timeout
        check_limits(self.timeout, workers, memory)
        self._order = host_order(
            handler, argument, load or {}, own_python=python is None, memory=memory, echo=echo
        )
        self._order["finds_races"] = workers is None and (sandbox or disposable)
        masking.remember_settings()
        self._launch = plain_launch(python, echo=echo)
        self.notes: list[str] = []
        self.confinement = Confinement(ConfinementKind.DISPOSABLE if disposable else ConfinementKind.NONE)
        if sandbox:
            from rewardaudit.workers.sandbox import confine

            self._launch, isolation = confine(self._launch, self._order, hide, expose)
            self.notes.append(isolation)
            self.confinement = Confinement(ConfinementKind.SANDBOX)

        self._picks_workers = workers is None
        # Whether the workers have a view each. They say so with their results.
        self._has_own_files = False
        self._has_shared_writes = False
        self._hosts: list[WorkerHost] = []
        self._workers: list[WorkerProcess] = []
        self._close = weakref.finalize(self, _close, self._hosts, self._workers, os.getpid())
        if view:
            self.confine()
        first = self._hosts[0] if self._hosts else self._new_host()
        self.about = first.about
        self._start_seconds = first.load_seconds if first.obstacle else _FORK_SECONDS
        self.workers = workers or _usual_workers(first.obstacle)
        self._wanted = 1
        self._preload: list[str] | None = []
        self._waited = 0.0
        self._isolate = isolate
        self._pace = CallPace(self.timeout, isolate=isolate)
        self._own_masks: set[str] = set()
        self._forbids = False
        # While this is set, the lines of the user's code that calls reach are kept, by file.
        self.covers = False
        self.reached: dict[str, set[int]] = {}

    @property
    def seconds_per_call(self) -> float:
        """The mean so far, less calls that hung, killed their worker or warmed it up. 0 before the first."""
        return self._pace.seconds_per_call

    def confine(self) -> Confinement:
        """From now on, workers run in a view if there can be one, and are watched if not."""
        if self.confinement.kind is not ConfinementKind.NONE:
            return self.confinement
        _close(self._hosts, self._workers, os.getpid())
        self._order["finds_races"] = self._picks_workers
        plain = self._launch
        obstacle = confinement.view_obstacle()
        if not obstacle:
            self._launch = confinement.in_namespace(plain)
            try:
                self._new_host()
            except ViewUnavailableError as error:
                self._launch, obstacle = plain, str(error)
        self._order["watch"] = bool(obstacle)
        kind = ConfinementKind.WATCHED if obstacle else ConfinementKind.VIEW
        self.confinement = Confinement(kind, obstacle=obstacle)
        return self.confinement

    def forbid_effects(self) -> None:
        """From now on, a watched call that would write a file or start a process fails instead."""
        self._forbids = True

    def restart(self) -> None:
        """The next call gets a new process, in which nothing that a confined call wrote is left."""
        if not self._has_own_files:
            _close(self._hosts, self._workers, os.getpid())
        for worker in list(self._workers):
            self._retire(worker)

    def give_back_keys(self, own_data: Any) -> None:
        """Keys in the user's own data, such as a reference's login, are unmasked when they are sent back."""
        self._own_masks |= secrets.masks_in(own_data)

    def map(self, items: Sequence[Any], **options: Any) -> list[Any]:
        """Each item's result or `Fault`, in order. `options` are those of `begin`."""
        return self.finish(self.begin(items, **options))

    def begin(
        self,
        items: Sequence[Any],
        *,
        timeout: float | None = None,
        method: str = "__call__",
        context: Any = None,
        first: int = 0,
        behind: PoolJob | None = None,
    ) -> PoolJob:
        """Gives each worker a run of items, and returns at once. `finish` does the rest.

        With a `context`, each run of items starts with the handler's `configure(context, position)`.
        Positions count from `first`. A job that is `behind` an unfinished one gets the workers that it frees,
        and is to be finished next.
        """
        if not self._close.alive:
            raise RuntimeError("The pool is closed.")
        if behind is None and any(worker.busy for worker in self._workers):
            # A job was begun and given up, as on Ctrl-C, and its results would be taken for this one's.
            _close(self._hosts, self._workers, os.getpid())
        if self._own_masks:
            items = secrets.unmask_data(list(items), self._own_masks)
        job = PoolJob(items, method, context, first, timeout or self.timeout, [None] * len(items))
        job.start_over()
        if behind is not None:
            behind.follower = job
            return job
        with self._ending_workers_on_failure():
            self._hand_out(job)
        return job

    def finish(self, job: PoolJob) -> list[Any]:
        """Each item's result or `Fault`, in order."""
        with self._ending_workers_on_failure():
            while job.waiting or job.is_raced or any(one.busy and one.job is job for one in self._workers):
                self._hand_out(job)
                self._hand_out_follower(job)
                self._collect(job.timeout)
                if job.is_raced and not any(worker.busy for worker in self._workers):
                    self._go_on_with_one_worker(job)
            self._hand_out_follower(job)
        self._waited += clock() - job.began
        return job.results

    def _hand_out_follower(self, job: PoolJob) -> None:
        # A race is seen only within one job, so workers that write to shared files never hold two.
        if job.follower and not (job.waiting or self._has_shared_writes):
            self._hand_out(job.follower)

    def _go_on_with_one_worker(self, job: PoolJob) -> None:
        self.workers = self._wanted = 1
        self.notes.append(ONE_WORKER_NOTE)
        for worker in self._workers[1:]:
            self._retire(worker)
        job.start_over()

    @contextmanager
    def _ending_workers_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            # Results still on their way would be taken for the next job's.
            _close(self._hosts, self._workers, os.getpid())
            raise

    def dismiss(self) -> None:
        """After the last call: lets the workers end while the caller tidies up. `close` must still follow."""
        for host in self._hosts:
            host.dismiss()

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _new_host(self) -> WorkerHost:
        self._hosts[:] = [host for host in self._hosts if not host.closed]
        self._hosts.append(loaded_host(self._launch, self._order))
        return self._hosts[-1]

    def _new_worker(self) -> WorkerProcess:
        taken = [worker.host for worker in self._workers]
        for _ in range(3):
            free = (host for host in self._hosts if not (host.closed or (host.obstacle and host in taken)))
            host = next(free, None) or self._new_host()
            preload = [] if host.obstacle else self._preload or []
            try:
                self._workers.append(WorkerProcess(host, preload, covers=self.covers))
            except (EOFError, OSError):
                # A call killed the host, or what was preloaded made it unfit to fork.
                self._preload = None
            else:
                return self._workers[-1]
        raise AuditError(f"No worker could be started for {self._order['label']}. Try fewer --workers.")

    def _hand_out(self, job: PoolJob) -> None:
        # More workers start only once the work done or in sight is worth their start.
        in_sight = job.unsent * self._pace.usual_seconds
        if self._waited + clock() - job.began + in_sight > 3 * self._start_seconds:
            self._wanted = self.workers
        share = math.ceil(len(job.items) / self._wanted)
        while job.waiting and not job.is_raced:
            worker = next((worker for worker in self._workers if not worker.busy), None)
            if worker and not worker.fresh and job.waiting[0][0] in job.needs_new_worker:
                self._retire(worker)
                continue
            if worker is None and len(self._workers) >= self._wanted:
                return
            worker = worker or self._new_worker()
            start, stop = job.waiting.popleft()
            is_new = worker.fresh or job.method not in self._pace.tried
            length = 1 if is_new or job.strikes[start] else min(self._pace.run_length, share)
            worker.timeout = self._pace.limit(job, worker)
            job.unsent -= stop - start
            job.put_back(start + length, stop)
            worker.job = job
            worker.first, worker.next, worker.stop = start, start, min(stop, start + length)
            worker.slot[INDEX], worker.slot[STARTED] = IDLE, clock()
            run = job.items[start : worker.stop]
            switches = (self.covers, self._forbids)
            # A worker that has died is found when its results are read.
            with suppress(OSError):
                wire.send(
                    worker.channel,
                    (job.method, job.context, job.first + start, run, worker.timeout, switches),
                )

    def _collect(self, timeout: float) -> None:
        """Waits for the next result, death or deadline."""
        busy = [worker for worker in self._workers if worker.busy]
        poller = select.poll()
        for worker in busy:
            poller.register(worker.channel, select.POLLIN)
        ready = dict(poller.poll(min(50.0, timeout * 100)))
        for worker in busy:
            job = worker.job
            if worker.channel.fileno() in ready:
                try:
                    self._take(job, worker, masking.received(wire.receive_body(worker.channel)))
                except (EOFError, KeyError, TypeError, ValueError):
                    self._replace(job, worker, None)
                continue
            index = worker.slot[INDEX]
            if clock() - worker.slot[STARTED] > worker.timeout + (_IDLE_LIMIT if index == IDLE else 0):
                self._replace(job, worker, index)

    def _take(self, job: PoolJob, worker: WorkerProcess, message: dict[str, Any]) -> None:
        results = message["results"]
        if not 0 < len(results) <= worker.stop - worker.next:
            raise ValueError("more results than items")
        for offset, (outcome, detail) in message["faults"].items():
            results[offset] = job.late() if outcome == "timeout" else Fault("error", detail)
            if outcome == "memory" and not worker.fresh:
                # It is the last of the results. Only a new worker can show that the item is to blame.
                job.needs_new_worker.add(worker.next + offset)
                results.pop()
        job.results[worker.next : worker.next + len(results)] = results
        worker.next += len(results)
        self._pace.record(job, worker, len(results), message["seconds"])
        for file, lines in message["reached"].items():
            self.reached.setdefault(file, set()).update(lines)
        self._has_own_files = message["has_own_files"]
        self._has_shared_writes |= bool(message["written"])
        if self._wanted > 1:
            job.note_writes(worker.serial, message["written"])
        if message["effects"]:
            effects = self.confinement.effects | message["effects"]
            self.confinement = self.confinement._replace(effects=effects)
        if message["imported"] and self._preload is not None:
            self._preload = list(dict.fromkeys([*self._preload, *message["imported"]]))
        if self._isolate or message["is_full"]:
            job.put_back(worker.next, worker.stop)
            self._retire(worker)

    def _retire(self, worker: WorkerProcess) -> None:
        self._workers.remove(worker)
        worker.end()

    def _replace(self, job: PoolJob, worker: WorkerProcess, overdue: float | None) -> None:
        """Ends a worker that has died, or whose slot showed `overdue` past the deadline."""
        self._workers.remove(worker)
        lost_with_host = worker.host.closed
        status = worker.end(patience=1.0 if overdue is None else 0.0)
        fault = Fault("error", f"the process {ending(status)}")
        if overdue is not None and status is None:
            fault = job.late()
        culprit = worker.first + int(worker.slot[INDEX] if overdue is None else overdue)
        if status == -signal.SIGKILL and not worker.fresh and worker.next <= culprit < worker.stop:
            # The kernel ends a worker in this way when memory runs out.
            job.needs_new_worker.add(culprit)
            job.put_back(culprit, worker.stop)
            job.put_back(worker.next, culprit)
            return
        if lost_with_host or not worker.next <= culprit < worker.stop:
            # No call was running. The next item is blamed only if this keeps happening to it.
            culprit = worker.next
            job.strikes[culprit] += 1
            if job.strikes[culprit] < 4:
                job.put_back(worker.next, worker.stop)
                return
        job.results[culprit] = fault
        self._pace.tried.add(job.method)
        job.put_back(culprit + 1, worker.stop)
        job.put_back(worker.next, culprit)


def _usual_workers(obstacle_to_forking: str) -> int:
    """Without forks, each worker holds its own copy of whatever the reward loads."""
    if "GPU" in obstacle_to_forking:
        return 1
    if obstacle_to_forking:
        return min(2, machine.default_workers())
    return machine.default_workers()


def _close(hosts: list[WorkerHost], workers: list[WorkerProcess], owner: int) -> None:
    if os.getpid() != owner:
        return
    for host in hosts:
        host.close()
    for worker in workers:
        worker.channel.close()
    hosts.clear()
    workers.clear()
