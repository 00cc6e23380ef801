"""What came of all the cases, as JSON and as text."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from latticeseg_sim.checking.coverage import Coverage
from latticeseg_sim.checking.verdict import Verdict, summed
from latticeseg_sim.dataflow.measures import Dataflow, Station
from latticeseg_sim.jobs.cases import CaseResult
from latticeseg_sim.jobs.job import CameraReport
from latticeseg_tools.output.wording import count

_FAILURES_SHOWN, _COMPLAINTS_SHOWN, _MISSES_SHOWN = 5, 12, 8


@dataclasses.dataclass(frozen=True)
class Results:
    cases: list[CaseResult]
    simulator: str
    coverage: Coverage | None
    repeat: Callable[[CaseResult], str]

    @property
    def verdict(self) -> Verdict:
        return summed([case.report.verdict for case in self.cases])

    @property
    def camera(self) -> CameraReport | None:
        """That of the case with the longest queue."""
        reports = (case.report.camera for case in self.cases if case.report.camera)
        return max(reports, key=lambda each: (not each.keeps_up, each.fifo_depth), default=None)

    @property
    def dataflow(self) -> Dataflow | None:
        """The longest times of any case, and the counts of all."""
        flows = [case.report.dataflow for case in self.cases if case.report.dataflow]
        if len(flows) < 2:
            return flows[0] if flows else None
        whole = summed([case.report.verdict for case in self.cases if case.report.dataflow])
        times = ("latency", "predicted_latency", "frame_cycles", "predicted_frame_cycles")
        return Dataflow(
            **{name: max(getattr(flow, name) for flow in flows) for name in times},
            frame_period=max(flow.frame_period or 0 for flow in flows) or None,
            pixels_per_cycle=whole.pixels / whole.cycles,
            stations=[_station(alike) for alike in zip(*(flow.stations for flow in flows), strict=True)],
        )

    def report(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "passed": verdict.passed,
            "simulator": self.simulator,
            **dataclasses.asdict(verdict),
            "dataflow": self.dataflow,
            "camera": self.camera,
            "coverage": self.coverage,
            "cases": list(map(self._case, self.cases)),
        }

    def _case(self, case: CaseResult) -> dict[str, Any]:
        verdict = case.report.verdict
        return {
            "name": case.name,
            "passed": verdict.passed,
            "skipped": case.report.skipped,
            **{name: getattr(verdict, name) for name in ("frames", "pixels", "mismatches")},
            "complaints": verdict.complaints(),
            "repeat": None if verdict.passed else self.repeat(case),
        }

    def lines(self, by_stage: bool) -> Iterator[str]:
        verdict, flow, camera = self.verdict, self.dataflow, self.camera
        yield (
            f"{'PASS' if verdict.passed else 'FAIL'}: {verdict.mismatches:,} mismatches in"
            f" {verdict.pixels:,} pixels ({count(verdict.frames, 'frame')},"
            f" {verdict.cycles:,} clocks, {self.simulator})"
        )
        yield from [f"{count(verdict.objects, 'object')} checked"] * bool(verdict.objects)
        yield from self._failures()
        yield from (
            f"skipped {case.name}: {case.report.skipped}" for case in self.cases if case.report.skipped
        )
        if self.coverage is not None and verdict.passed:
            yield from _coverage_lines(self.coverage)
        if flow is not None:
            yield f"latency {flow.latency:,} clocks (closed form, no pauses: {flow.predicted_latency:,})"
            yield f"throughput {flow.pixels_per_cycle:.3f} pixels a clock, latency and pauses included"
        if flow is not None and by_stage:
            yield f"{'':10}{'beats':>12}{'first at':>12}{'idle':>12}{'held':>12}"
            for name, *counts in map(dataclasses.astuple, flow.stations):
                yield f"{name:10}" + "".join(f"{number:12,}" for number in counts)
        if camera is not None:
            yield (
                f"{'keeps up' if camera.keeps_up else 'does NOT keep up'} at {camera.clock_mhz:g} MHz:"
                f" up to {camera.fifo_depth:,} beats wait in the input FIFO, and labels follow"
                f" {camera.latency_us:,.1f} µs after their pixels"
            )

    def _failures(self) -> Iterator[str]:
        failed = [case for case in self.cases if not case.report.verdict.passed]
        for case in failed[:_FAILURES_SHOWN]:
            yield from [f"{case.name} failed"] * (len(self.cases) > 1)
            lines = [*case.report.verdict.complaints(_COMPLAINTS_SHOWN), f"repeat: {self.repeat(case)}"]
            yield from ("  " * (len(self.cases) > 1) + line for line in lines)
        if more := len(failed[_FAILURES_SHOWN:]):
            yield f"{count(more, 'more case')} failed; --json and --junit list them all"


def _station(alike: tuple[Station, ...]) -> Station:
    counts: dict = {
        name: sum(getattr(each, name) for each in alike) for name in ("beats", "idle_cycles", "held_cycles")
    }
    return dataclasses.replace(alike[0], **counts)


def _coverage_lines(coverage: Coverage) -> Iterator[str]:
    sizes = {name: len(group.reached + group.missed) for name, group in coverage.groups.items()}
    shares = (f"{name} {len(coverage.groups[name].reached)}/{size}" for name, size in sizes.items() if size)
    yield f"coverage {coverage.reached} of {coverage.total}: {', '.join(shares)}"
    missed = [f"{each} ({name})" for name, group in coverage.groups.items() for each in group.missed]
    if missed:
        yield f"not reached: {', '.join(missed[:_MISSES_SHOWN])}{', ...' * (len(missed) > _MISSES_SHOWN)}"
