"""Worker processes with a hard time limit and a memory cap. A lost worker loses one task."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import types
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from derive.run.outcome import Lost

Task = TypeVar("Task")
Answer = TypeVar("Answer")

MEMORY = 2 << 30  # bytes that a worker may add to what it starts with
LARGEST_BATCH = 16
POLL_SECONDS = 0.5  # a dead worker's pipe stays open while its own children hold it
START_SECONDS = 120.0  # for a new worker's imports, which no task pays for
# Sums then round the same way on any number of cores, and workers do not compete.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_SAFE_PATH, _OURS = "PYTHONSAFEPATH", "derive"

_starting = threading.Lock()
_to_parent: list[Connection] = []  # in a worker, its pipe


class _Draft(NamedTuple):
    answer: object


def send_ahead(answer: object) -> None:
    """From a task: an answer that stands if the task is lost before it has a better one."""
    for pipe in _to_parent:
        pipe.send(_Draft(answer))


def run_tasks(
    work: Callable[[Task], Answer],
    tasks: Sequence[Task],
    *,
    prepare: Callable[[], None],
    jobs: int | None,
    timeout: float,
    fresh: bool = False,
) -> Generator[tuple[int, Answer | Lost], None, None]:
    """Yield each task's index and answer as they come. Closing the generator stops the workers.

    `prepare` does the slow imports: once for all workers where forking is safe. `fresh` workers
    inherit nothing from this process.
    """
    fork = not fresh and sys.platform == "linux" and threading.active_count() == 1
    if fork:
        prepare()
    count = min(jobs or _cores(), len(tasks))
    waiting = deque(range(len(tasks)))
    workers: list[_Worker] = []
    try:
        while waiting or any(worker.batch for worker in workers):
            while waiting and len(workers) < count:
                inherited = [worker.pipe for worker in workers] if fork else None
                workers.append(_Worker(work, prepare, timeout, inherited))
            for worker in workers:
                if waiting and not worker.batch:
                    # Batches shrink towards the end, so that the workers finish together.
                    size = max(1, min(LARGEST_BATCH, len(waiting) // (8 * count)))
                    worker.assign([waiting.popleft() for _ in range(size)], tasks)
            busy = [worker for worker in workers if worker.batch]
            soonest = min(worker.deadline for worker in busy) - time.monotonic()
            wait([worker.pipe for worker in busy], min(max(soonest, 0), POLL_SECONDS))
            for worker in busy:
                yield from worker.collect()
                if worker.pipe.closed:
                    waiting.extendleft(reversed(worker.batch))
                    workers.remove(worker)
    finally:
        for worker in workers:
            worker.stop()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class _Worker:
    def __init__(
        self,
        work: Callable[[Any], Any],
        prepare: Callable[[], None],
        timeout: float,
        inherited: list[Connection] | None,  # the other workers' pipes; None to spawn
    ) -> None:
        context: Any = multiprocessing.get_context("spawn" if inherited is None else "fork")
        self.pipe, theirs = context.Pipe()
        self.timeout = timeout
        self.batch: deque[int] = deque()
        self.ready = False
        self.draft: object = None
        self.deadline = time.monotonic() + START_SECONDS
        foreign = [] if inherited is None else [*inherited, self.pipe]
        self.process = context.Process(
            target=_serve, args=(theirs, foreign, work, prepare, timeout)
        )
        with theirs, _no_foreign_code():
            self.process.start()

    def assign(self, indices: list[int], tasks: Sequence[object]) -> None:
        self.batch.extend(indices)
        with suppress(OSError):  # a dead worker shows in `collect`
            self.pipe.send([tasks[index] for index in indices])
        if self.ready:
            self.deadline = time.monotonic() + self.timeout

    def collect(self) -> list[tuple[int, Any]]:
        answers = []
        is_alive = self.process.is_alive()  # asked first, so that its last answers are read
        try:
            while self.batch and self.pipe.poll():
                answer = self.pipe.recv()
                self.draft = answer.answer if isinstance(answer, _Draft) else None
                if isinstance(answer, _Draft):
                    continue
                if self.ready:
                    answers.append((self.batch.popleft(), answer))
                self.ready = True
                self.deadline = time.monotonic() + self.timeout
            if not self.batch or (is_alive and time.monotonic() < self.deadline):
                return answers
        except (EOFError, OSError):
            self.process.join(POLL_SECONDS)
        if time.monotonic() >= self.deadline:
            reason = f"the time limit of {self.timeout:g} s ran out; --timeout raises it"
        else:
            reason = f"the worker died: {_cause(self.process.exitcode)}"
        self.stop()
        return [*answers, (self.batch.popleft(), Lost(reason, self.draft))]

    def stop(self) -> None:
        if sys.platform != "win32":
            with suppress(OSError):  # a worker that leads a group takes its children with it
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()
        self.pipe.close()


@contextmanager
def _no_foreign_code() -> Iterator[None]:
    """Else a spawned process reruns the caller's script, and imports from the working folder."""
    with _starting:
        script, before = sys.modules["__main__"], os.environ.get(_SAFE_PATH)
        sys.modules["__main__"] = types.ModuleType("__main__")
        os.environ[_SAFE_PATH] = before or _OURS
        try:
            yield
        finally:
            sys.modules["__main__"] = script
            if not before:
                del os.environ[_SAFE_PATH]


def _cause(status: int | None) -> str:
    if status is None:
        return "it closed its pipe"
    if status >= 0:
        return f"it exited with status {status}"
    return f"it got signal {-status} ({signal.strsignal(-status)})"


def _serve(
    pipe: Connection,
    foreign: list[Connection],
    work: Callable[[Any], Any],
    prepare: Callable[[], None],
    timeout: float,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers itself
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for other in foreign:  # or no worker would notice the parent's death
        other.close()
    os.dup2(2, 1)  # standard output is the parent's: it may be JSON
    sys.stdout = sys.stderr
    os.environ.update(ONE_THREAD)
    if os.environ.get(_SAFE_PATH) == _OURS:  # a script that an experiment runs needs its folder
        del os.environ[_SAFE_PATH]
    _to_parent[:] = [pipe]
    if _starting.locked():  # a forked worker is born inside the lock
        _starting.release()
    prepare()
    gc.freeze()
    gc.set_threshold(50_000)  # checking makes many small objects and few cycles
    gc.enable()
    _cap_memory()
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            for task in pipe.recv():
                _die_in(timeout + 2)
                answer = work(task)
                _die_in(0)
                pipe.send(answer)


def _die_in(seconds: float) -> None:
    """End a hung worker even if its parent was killed. 0 cancels."""
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))


def _cap_memory() -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):
            pages = int(Path("/proc/self/statm").read_text().split()[0])
            cap = pages * resource.getpagesize() + MEMORY
            soft, hard = resource.getrlimit(resource.RLIMIT_AS)
            if soft == resource.RLIM_INFINITY or cap < soft:
                resource.setrlimit(resource.RLIMIT_AS, (cap, hard))
