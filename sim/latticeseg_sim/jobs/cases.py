"""A check as named cases, which run apart and on every core of the machine."""

import collections
import dataclasses
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from latticeseg._support.executors import parallel_map
from latticeseg_sim.checking.parts import parts_of
from latticeseg_sim.jobs.job import Job, Report


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    """The regression's part of this name, or else the job's frames."""

    name: str
    job: Job
    is_part: bool = False
    file: Path | None = None
    """The one file that its frames come from."""


@dataclasses.dataclass(frozen=True)
class CaseResult:
    name: str
    is_part: bool
    file: Path | None
    report: Report
    seconds: float


def regression_cases(job: Job) -> list[Case]:
    return [Case(name, job, is_part=True) for name in parts_of(job.design)]


def run_cases(
    cases: Iterable[Case], evidence: Path | None = None, scheduler: str | None = None, jobs: int | None = None
) -> Iterator[CaseResult]:
    """In order, holding only a few cases at a time. The first that fails leaves a waveform in `evidence`."""
    started: collections.deque[Case] = collections.deque()
    is_here = jobs == 1 and scheduler is None

    def explained(case: Case) -> Case:
        return dataclasses.replace(case, job=dataclasses.replace(case.job, evidence=evidence))

    def remembered(case: Case) -> Case:
        started.append(case)
        return case

    if is_here:
        results = (_run(explained(case)) for case in map(remembered, cases))
    else:
        results = (each for each in parallel_map(_run, map(remembered, cases), scheduler, jobs))
    for result in results:
        case = started.popleft()
        if evidence is not None and not result.report.verdict.passed:
            # Only this process knows which files it may replace.
            again = result if is_here else _run(explained(case))
            result, evidence = result if again.report.verdict.passed else again, None
        yield result


def _run(case: Case) -> CaseResult:
    start = time.perf_counter()
    report = case.job.run_part(case.name) if case.is_part else case.job.run()
    return CaseResult(case.name, case.is_part, case.file, report, time.perf_counter() - start)
