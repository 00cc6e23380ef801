"""The cocotb test, which runs inside the simulator: it plays a script through cocotbext-axi."""

import itertools
import os
import pickle
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Event, FallingEdge, First, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp
from cocotbext.axi.stream import define_stream

from latticeseg_sim.backends.bench import RESET_CYCLES
from latticeseg_sim.backends.ports import CAMERA_PINS, CONTROL, HELD_HIGH, INPUT, OUTPUT_STREAMS, port_faults
from latticeseg_sim.backends.watcher import Watcher
from latticeseg_sim.compiled.simulator import PERIOD_PS
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.script import Observation, Script
from latticeseg_sim.stimulus.vectors import Beats

# AxiStreamSource ends each of its frames with tlast, so it could not send a broken line.
VideoBus, VideoBeat, VideoSource, _, _ = define_stream(
    "Video", ["tdata", "tuser", "tlast", "tvalid", "tready"]
)


class Bench:
    def __init__(self, dut: Any, played: Script, has_control: bool) -> None:
        self.dut, self.script, self.seen = dut, played, Observation()
        self.stopped = Event()
        self.cycle = self.progress = self.sent = 0
        self.outputs = {
            name: Watcher(dut, stream, self.seen.faults)
            for name, stream in OUTPUT_STREAMS.items()
            if hasattr(dut, f"{stream}_tvalid")
        }
        clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        channels = {}
        self.input: Watcher | None = None
        if not played.camera_period:
            self.source = channels["input"] = VideoSource(VideoBus.from_prefix(dut, INPUT), **clocking)
            self.input = Watcher(dut, INPUT, self.seen.faults)
        self.handshakes = []
        if has_control:
            self.control = AxiLiteMaster(AxiLiteBus.from_prefix(dut, CONTROL), **clocking)
            writer, reader = self.control.write_if, self.control.read_if
            channels |= {name: getattr(writer, f"{name}_channel") for name in ("aw", "w", "b")}
            channels |= {name: getattr(reader, f"{name}_channel") for name in ("ar", "r")}
            self.handshakes += [dut.irq, *(channels[name].ready for name in ("aw", "w", "ar"))]
            self.handshakes += [channels[name].valid for name in ("b", "r")]
        for name, pattern in played.pauses.items():
            if name in channels and not np.all(pattern):
                channels[name].set_pause_generator(itertools.cycle(np.logical_not(pattern).tolist()))

    async def play(self) -> None:
        Clock(self.dut.aclk, PERIOD_PS, "ps").start(start_high=False)
        if period := self.script.camera_period:
            self.set_pins(0, 0, 0)
            Clock(self.dut.camera_clk, period + period % 2, "ps").start(start_high=False)
        for port in (getattr(self.dut, name) for name in HELD_HIGH if hasattr(self.dut, name)):
            port.value = 2 ** len(port) - 1
        self.set_ready()
        await self.reset()
        cocotb.start_soon(self.watch())
        for action in self.script.actions:
            self.progress = self.cycle
            await self.act(action)

    async def act(self, action: script.Action) -> None:
        match action:
            case script.Send(beats, not_before) if self.input is None:
                await self.film(beats, np.broadcast_to(not_before, len(beats)).tolist())
            case script.Send(beats):
                self.sent += len(beats)
                for data, user, last in zip(
                    beats.numbers(), beats.user.tolist(), beats.last.tolist(), strict=True
                ):
                    self.source.send_nowait(VideoBeat(tdata=data, tuser=user, tlast=last))
            case script.Await(outputs, records):
                taken = self.input.cycles if self.input else []
                due = {"output": outputs, "objects": records}
                while len(taken) < self.sent or any(
                    len(each.beats) < due[name] for name, each in self.outputs.items()
                ):
                    await RisingEdge(self.dut.aclk)
            case script.Idle(cycles) if cycles:
                self.progress += cycles
                await ClockCycles(self.dut.aclk, cycles)
            case script.Write(address, value, strobes):
                # The master makes its strobes from a range of bytes, so each run of them is one write.
                for strobed, group in itertools.groupby(range(4), lambda byte: strobes >> byte & 1):
                    if strobed and (run := list(group)):
                        part = value.to_bytes(4, "little")[run[0] : run[-1] + 1]
                        self.expect_okay(await self.control.write(address + run[0], part))
            case script.Read():
                while (
                    value := await self.read(action.address) & action.mask
                ) != action.value and action.poll:
                    pass
                self.seen.values.append((self.cycle, value))
            case script.Interrupt():
                self.seen.values.append((self.cycle, int(self.dut.irq.value)))
            case script.Reset():
                await self.reset()
                self.collect()

    async def film(self, pins: Beats, clocks: list[int]) -> None:
        edge, clock = RisingEdge(self.dut.camera_clk), -1
        for due, *values in zip(clocks, pins.numbers(), pins.user.tolist(), pins.last.tolist(), strict=True):
            for _ in range(max(due - clock, 1)):
                await edge
                clock, self.progress = clock + 1, self.cycle
            self.set_pins(*values)
        await edge

    def set_pins(self, *values: int) -> None:
        for name, value in zip(CAMERA_PINS, values, strict=True):
            getattr(self.dut, name).value = int(value)

    def set_ready(self) -> None:
        for name in self.outputs:
            pattern = self.script.pauses.get(name, [1])
            getattr(self.dut, f"{OUTPUT_STREAMS[name]}_tready").value = int(
                pattern[self.cycle % len(pattern)]
            )

    async def read(self, address: int) -> int:
        answer = await self.control.read(address, 4)
        self.expect_okay(answer)
        return int.from_bytes(answer.data, "little")

    def expect_okay(self, answer: Any) -> None:
        if answer.resp != AxiResp.OKAY:
            self.seen.faults.append(f"the control port answered {answer.resp.name}")

    async def reset(self) -> None:
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, RESET_CYCLES)
        self.dut.aresetn.value = 1
        await FallingEdge(self.dut.aclk)  # By now the watchers have seen the last edge.

    async def watch(self) -> None:
        """Stop at a hang, at an unknown value on an output, or when an offer changes."""
        dut, edge = self.dut, RisingEdge(self.dut.aclk)
        while not self.seen.faults and self.seen.hang is None:
            await edge
            self.cycle += 1
            resetting = dut.aresetn.value == 0
            for output in self.outputs.values():
                output.sample(self.cycle, resetting)
            if self.input and self.input.sample(self.cycle, resetting):
                self.progress = max(self.progress, self.cycle)
            watched = self.handshakes
            if watched and self.control.read_if.r_channel.valid.value == 1:
                watched = [*watched, getattr(dut, f"{CONTROL}_rdata")]
            self.seen.faults += [
                f"{port._name} is unknown (X)" for port in watched if not port.value.is_resolvable
            ]
            self.set_ready()
            if self.cycle - self.progress > self.script.patience:
                self.seen.hang = f"the core hung: {self.script.patience} clocks passed without progress"
        self.stopped.set()

    def collect(self) -> None:
        self.seen.outputs.append(self.outputs["output"].take())
        if "objects" in self.outputs:
            self.seen.records.append(self.outputs["objects"].take())

    def finish(self) -> Observation:
        self.collect()
        seen, output = self.seen, self.outputs["output"]
        seen.output_cycles, seen.output_waits = np.array(output.cycles), output.waits
        if self.input:
            seen.input_cycles, seen.input_waits = np.array(self.input.cycles), self.input.waits
        return seen


@cocotb.test()
async def play_script(dut: Any) -> None:
    folder = Path(os.environ["LATTICESEG_JOB"])
    played, ports = pickle.loads((folder / "script.pickle").read_bytes())
    result = folder / "observation.pickle"
    if faults := port_faults(ports, {name: len(getattr(dut, name)) for name in ports if hasattr(dut, name)}):
        result.write_bytes(pickle.dumps(Observation(faults=faults)))
        return
    bench = Bench(dut, played, "irq" in ports)
    try:
        await First(cocotb.start_soon(bench.play()).complete, bench.stopped.wait())
    finally:
        # An X may make cocotbext-axi raise, which cancels this test; what was seen still counts.
        result.write_bytes(pickle.dumps(bench.finish()))
