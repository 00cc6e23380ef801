"""Holds a core to the fixed engine inside anybody's cocotb bench. It only watches, and drives nothing."""

import dataclasses
import os
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiStreamFrame

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import starting_model
from latticeseg.lattice.model import ClassModel
from latticeseg_hdl import timing
from latticeseg_hdl.control.port_banks import PortSettings
from latticeseg_sim.backends.control_watcher import ControlWatcher
from latticeseg_sim.backends.ports import (
    CONTROL,
    INPUT,
    OBJECTS,
    OUTPUT,
    port_faults,
    record_ports,
    stream_ports,
)
from latticeseg_sim.backends.watcher import Watcher
from latticeseg_sim.checking.verdict import Verdict, judge
from latticeseg_sim.ip_folder import IpFolder, codes_for
from latticeseg_sim.oracle import Settings, input_beats
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus.script import Observation

_SPARE_CYCLES = 10_000
_SETTLE_CYCLES = 32


class Scoreboard:
    """Make it before the first frame, and end the test with `await scoreboard.finish()`.

    `ip` is the folder that `latticeseg verilog` wrote, and `prefix` chooses among several cores in it. `dut`
    has the signals: your top level, or the core's instance within it. `input`, `output` and `control` are
    their prefixes. A control port that is not named, and not there under its own name, is taken to be idle.
    `reset` acts at `reset_level`. With `input=None`, as for a camera's pins, give each frame to `expect`.
    `objects` is the prefix of a core's records, or None to leave them unchecked.
    """

    def __init__(
        self,
        dut: Any,
        ip: str | os.PathLike[str],
        *,
        prefix: str | None = None,
        input: str | None = INPUT,
        output: str = OUTPUT,
        objects: str | None = OBJECTS,
        control: str | None = None,
        clock: Any = None,
        reset: Any = None,
        reset_level: int = 0,
    ) -> None:
        self.folder = IpFolder.open(ip, prefix)
        self.design = design = self.folder.design
        self._dut, self._seen, self._scenario = dut, Observation(), Scenario(design)
        self._clock = dut.aclk if clock is None else clock
        self._reset = getattr(dut, "aresetn", None) if reset is None else reset
        self._running_level = int(not reset_level)
        self._input = (
            self._watcher(input, stream_ports(input, design.kind.input_format.bits)) if input else None
        )
        self._outputs = {
            "output": self._watcher(output, stream_ports(output, design.kind.output_format.bits))
        }
        if design.params.objects and objects:
            self._outputs["objects"] = self._watcher(objects, record_ports(objects))
        self._known = [Settings.of(design)]
        if control and not hasattr(dut, f"{control}_awaddr"):
            raise LatticesegError(f"{dut._path} has no {control}_awaddr; check the control port's prefix")
        self._control_prefix = control or CONTROL
        self._control = self._control_watcher()
        self._cycle = 0
        self._watching = cocotb.start_soon(self._watch())

    def packets(self, image: np.ndarray) -> list[AxiStreamFrame]:
        """An image in the core's levels and beats, for cocotbext-axi's `AxiStreamSource`: a line each."""
        beats = input_beats(codes_for(self.design, self.folder.model, image), self.design.params)
        users = beats.user.repeat(beats.data.shape[1]).astype(int)
        count = int(beats.last.sum())
        return [
            AxiStreamFrame(data.tobytes(), tuser=user.tolist())
            for data, user in zip(np.split(beats.data, count), np.split(users, count), strict=True)
        ]

    def expect(self, image: np.ndarray) -> None:
        """This image enters the core next, by a way that is not watched."""
        self._scenario.send(input_beats(codes_for(self.design, self.folder.model, image), self.design.params))

    def settings(
        self,
        shape: tuple[int, int] | None = None,
        model: ClassModel | None = None,
        frozen: int = 0,
        ports: PortSettings | None = None,
        **options: Any,
    ) -> list[tuple[int, int]]:
        """Announce settings, and return the `(address, word)` writes that load and commit them.

        What is not given is as from reset. `shape` is `(height, width)`, `frozen` has a bit for each class
        that is not to adapt, and `options` are those with a register, such as `smoothness`. A commit of no
        more than a new size needs no announcing. `ports` has `report`, the opacities and `endless`.
        """
        design = self.design
        height, width = shape or (design.height, design.width)
        model = design.model if model is None else starting_model(model, design.params)
        changed = dataclasses.replace(
            design, params=design.params.replace(**options), width=width, height=height, model=model
        )
        ports = ports or PortSettings.of(design.params)
        self._known.append(settings := dataclasses.replace(Settings.of(changed), frozen=frozen, ports=ports))
        table = self._scenario.registers
        writes = [*settings.banks().writes(), ("commit", table["commit"].pack(apply=1))]
        return [(table[name].address, value) for name, value in writes]

    async def finish(self, patience: int | None = None) -> Verdict:
        """Wait for the labels of every whole frame that has entered, and fail unless all was right.

        After `patience` clocks with no beat, the rest counts as missing. The default is ample for the core.
        """
        await ClockCycles(self._clock, 2)
        self._feed()
        frames, output = self._scenario.oracle.frames, self._outputs["output"]
        periods = (timing.frame_period(each.params, each.width, each.height, each.passes) for each in frames)
        patience = patience or _SPARE_CYCLES + 2 * max(periods, default=0)
        began = self._cycle
        records = self._outputs.get("objects")
        while len(output.beats) < sum(len(frame.beats) for frame in frames) or (
            records and len(records.beats) < sum(len(frame.records) for frame in frames)
        ):
            await ClockCycles(self._clock, _SETTLE_CYCLES)
            self._feed()
            if (
                self._cycle
                - max([began, *(cycle for each in self._outputs.values() for cycle in each.cycles[-1:])])
                > patience
            ):
                self._seen.hang = f"{patience} clocks passed without an output beat"
                break
        await ClockCycles(self._clock, _SETTLE_CYCLES)
        self._watching.cancel()
        self._feed()
        self._scenario.finish()
        self._collect()
        self._seen.output_cycles = np.array(output.cycles)
        self._seen.input_cycles = np.array(self._input.cycles if self._input else [])
        verdict = judge(self._scenario, self._seen)
        if not verdict.passed:
            raise AssertionError("\n".join([f"{verdict.mismatches:,} wrong pixels", *verdict.complaints(12)]))
        if not verdict.pixels:
            raise AssertionError("no frame went through the core, so nothing was checked")
        return verdict

    def _watcher(self, stream: str, wanted: dict[str, int]) -> Watcher:
        found = {name: len(getattr(self._dut, name)) for name in wanted if hasattr(self._dut, name)}
        for fault in port_faults(wanted, found):
            raise LatticesegError(f"in {self._dut._path}, {fault}; check the stream's prefix")
        return Watcher(self._dut, stream, self._seen.faults)

    def _control_watcher(self) -> ControlWatcher | None:
        if not (self.design.params.control and hasattr(self._dut, f"{self._control_prefix}_awaddr")):
            return None
        oracle = self._scenario.oracle
        return ControlWatcher(self._dut, self._control_prefix, oracle, self._known, self._seen.faults)

    async def _watch(self) -> None:
        edge, was_running = RisingEdge(self._clock), False
        watchers = [*self._outputs.values(), *filter(None, [self._input])]
        while True:
            await edge
            self._cycle += 1
            running = self._reset is None or self._reset.value == self._running_level
            if running:
                for watcher in watchers:
                    watcher.sample(self._cycle)
                if self._control:
                    self._control.sample(self._feed)
            elif was_running:
                self._restart(watchers)
            was_running = running

    def _feed(self) -> None:
        if self._input and self._input.beats:
            self._scenario.send(self._input.take())

    def _collect(self) -> None:
        self._seen.outputs.append(self._outputs["output"].take())
        if "objects" in self._outputs:
            self._seen.records.append(self._outputs["objects"].take())

    def _restart(self, watchers: list[Watcher]) -> None:
        if not any(watcher.cycles for watcher in watchers):
            self._seen.faults.clear()  # Before its first reset, a design may well be unknown.
        self._feed()
        self._scenario.reset()
        self._collect()
        self._control = self._control_watcher()
        for watcher in watchers:
            watcher.forget_offer()
