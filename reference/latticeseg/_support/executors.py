"""Independent jobs on a standard executor: local processes, or a Dask cluster."""

import collections
import concurrent.futures
import contextlib
import itertools
import multiprocessing
import os
import resource
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require

Item = TypeVar("Item")
Value = TypeVar("Value")
Submit = Callable[[Callable[[Any], Any], Any], concurrent.futures.Future]

_CONNECT_SECONDS = 10
_SPARE_FILES, _FILES_A_WORKER = 32, 4


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _most_workers() -> int:
    """More than two for each core only take memory, and each holds pipes open."""
    most, open_files = 2 * usable_cores(), resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if open_files != resource.RLIM_INFINITY:
        most = min(most, (open_files - _SPARE_FILES) // _FILES_A_WORKER)
    return max(most, 1)


def parallel_map(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    scheduler: str | None = None,
    jobs: int | None = None,
) -> Iterator[Value]:
    """`map(function, items)`, in order and lazily, with at most two items in flight for each worker.

    `scheduler` is a Dask scheduler's address. Without one, up to `jobs` processes run here (default: one
    for each core), and a single job or item runs in this process. `function` and the items must pickle.
    """
    items = iter(items)
    first = list(itertools.islice(items, min(jobs or usable_cores(), _most_workers())))
    if scheduler is None and len(first) < 2:
        yield from map(function, itertools.chain(first, items))
        return
    with _processes(len(first)) if scheduler is None else _cluster(scheduler) as (submit, workers):
        pending: collections.deque[concurrent.futures.Future] = collections.deque()
        for item in itertools.chain(first, items):
            pending.append(submit(function, item))
            if len(pending) >= 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LatticesegError(
            f"no Dask scheduler answers at {address} ({error}); check the address, or drop --scheduler"
        ) from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            progress.note(f"the cluster at {address} has no workers yet; waiting for one")
        try:
            yield client.get_executor(pure=False).submit, max(threads, usable_cores())
        except (distributed.KilledWorker, concurrent.futures.CancelledError):
            raise LatticesegError(f"the cluster at {address} lost a job; check its logs and rerun") from None


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[tuple[Submit, int]]:
    # Spawned, because forking a process whose Numba threads have started can hang.
    context = multiprocessing.get_context("spawn")
    threads = max(usable_cores() // workers, 1)
    others = set(multiprocessing.active_children())
    with concurrent.futures.ProcessPoolExecutor(workers, context, _start_worker, (threads,)) as pool:

        def submit(function: Callable[[Any], Any], item: Any) -> concurrent.futures.Future:
            # A worker inherits the blocked signal, so Ctrl-C cannot catch it while it starts.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                return pool.submit(_run_job, function, item)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

        try:
            yield submit, workers
        except concurrent.futures.BrokenExecutor:
            raise LatticesegError("a worker died, most likely out of memory; use fewer --jobs") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                if worker.pid is not None:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(worker.pid, signal.SIGINT)
            pool.shutdown(cancel_futures=True)
            raise


class _Worker:
    """A worker process's state. An interrupt unwinds the job in hand, once, and refuses later ones."""

    busy = False
    interrupted = False


def _start_worker(threads: int) -> None:
    for variable in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, str(threads))
    signal.signal(signal.SIGINT, _interrupt_worker)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})


def _end_with_parent() -> None:
    """A worker whose parent was killed would wait for jobs for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _interrupt_worker(number: int, frame: object) -> None:
    first, _Worker.interrupted = not _Worker.interrupted, True
    if first and _Worker.busy:
        raise KeyboardInterrupt


def _run_job(function: Callable[[Item], Value], item: Item) -> Value:
    _Worker.busy = True
    try:
        if _Worker.interrupted:
            raise KeyboardInterrupt
        return function(item)
    finally:
        _Worker.busy = False
