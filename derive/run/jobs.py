"""Judging statements: from the cache where possible, and otherwise in workers."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Protocol, TypeVar

from derive.claim import Question
from derive.results import Result, Verdict
from derive.run.cache import Cache
from derive.run.outcome import Lost, Options

STATEMENT_SECONDS = 30.0


class Task(Protocol):
    """All that a verdict depends on, and so the cache's key."""

    modules: ClassVar[tuple[str, ...]]  # imported once for all workers

    def run(self) -> Result: ...


_Task = TypeVar("_Task", bound=Task)


@dataclass(frozen=True)
class Job:
    question: Question
    lemmas: tuple[tuple[str, Question], ...] = ()
    values: tuple[tuple[str, float], ...] | None = None
    unneeded: bool = False
    infers: bool = False
    modules: ClassVar[tuple[str, ...]] = (
        "derive.judge",
        "derive.symbolic",
        "derive.symbolic.order",
        "sympy",
    )

    def run(self) -> Result:
        from derive.judge import judge
        from derive.run.pool import send_ahead

        return judge(
            self.question,
            dict(self.lemmas),
            unneeded=self.unneeded,
            values=None if self.values is None else dict(self.values),
            before_repairs=send_ahead,
            infers=self.infers,
        )


def judge_all(jobs: Iterable[_Task], options: Options) -> dict[_Task, Result]:
    with closing(Cache(enabled=options.cache)) as cache:
        known = {job: cache.get(repr(job)) for job in jobs}
        results = {job: result for job, result in known.items() if result is not None}
        if fresh := [job for job in known if job not in results]:
            results |= _judge_in_workers(fresh, options, cache)
    return results


def _judge_in_workers(jobs: list[_Task], options: Options, cache: Cache) -> dict[_Task, Result]:
    from derive.run.pool import run_tasks

    timeout, prepare = options.timeout or STATEMENT_SECONDS, partial(_import, jobs[0].modules)
    answers = run_tasks(_judge, jobs, prepare=prepare, jobs=options.jobs, timeout=timeout)
    results = {}
    with closing(answers):
        for index, answer in answers:
            if isinstance(answer, Lost):  # it depends on the machine, so it is not kept
                answer = _salvaged(answer)
            else:
                cache.put(repr(jobs[index]), answer)
            results[jobs[index]] = answer
            if options.progress:
                options.progress(len(results), len(jobs))
    return results


def _salvaged(lost: Lost) -> Result:
    if isinstance(lost.draft, Result):
        return replace(lost.draft, remarks=(f"The search for a repair stopped: {lost.reason}.",))
    return Result(Verdict.UNDECIDED, lost.reason)


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        with suppress(Exception):  # the job that needs it will say what is wrong
            importlib.import_module(module)


def _judge(job: Task) -> Result | Lost:
    try:
        return job.run()
    except MemoryError:
        return Lost("the worker's memory limit was reached")
    except Exception as error:
        if os.environ.get("DERIVE_DEBUG"):
            raise
        return Lost(f"this is a bug in derive ({type(error).__name__}: {error})")
