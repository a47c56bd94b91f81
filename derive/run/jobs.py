"""Judging statements: from the cache where possible, and otherwise in workers."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from derive.claim import Question
from derive.results import Result, Verdict
from derive.run.cache import Cache
from derive.run.outcome import Lost, Options

STATEMENT_SECONDS = 30.0
# Nearly every claim needs these, so they are imported once for all workers.
MATHEMATICS = ("derive.judge", "derive.symbolic", "derive.symbolic.order", "sympy")


@dataclass(frozen=True)
class Job:
    """All that a verdict depends on, and so the cache's key."""

    question: Question
    lemmas: tuple[tuple[str, Question], ...] = ()
    values: tuple[tuple[str, float], ...] | None = None
    unneeded: bool = False


def judge_all(jobs: Iterable[Job], options: Options) -> dict[Job, Result]:
    with closing(Cache(enabled=options.cache)) as cache:
        known = {job: cache.get(repr(job)) for job in jobs}
        results = {job: result for job, result in known.items() if result is not None}
        if fresh := [job for job in known if job not in results]:
            results |= _judge_in_workers(fresh, options, cache)
    return results


def _judge_in_workers(jobs: list[Job], options: Options, cache: Cache) -> dict[Job, Result]:
    from derive.run.pool import run_tasks

    timeout = options.timeout or STATEMENT_SECONDS
    answers = run_tasks(_judge, jobs, prepare=_import, jobs=options.jobs, timeout=timeout)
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


def _import() -> None:
    for module in MATHEMATICS:
        with suppress(Exception):  # the job that needs it will say what is wrong
            importlib.import_module(module)


def _judge(job: Job) -> Result | Lost:
    values = None if job.values is None else dict(job.values)
    try:
        from derive.judge import judge
        from derive.run.pool import send_ahead

        return judge(
            job.question,
            dict(job.lemmas),
            unneeded=job.unneeded,
            values=values,
            before_repairs=send_ahead,
        )
    except MemoryError:
        return Lost("the worker's memory limit was reached")
    except Exception as error:
        if os.environ.get("DERIVE_DEBUG"):
            raise
        return Lost(f"this is a bug in derive ({type(error).__name__}: {error})")
