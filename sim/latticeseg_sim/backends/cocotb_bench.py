"""The cocotb test, which runs inside the simulator: it plays a script through cocotbext-axi."""

import itertools
import os
import pickle
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Event, First, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp
from cocotbext.axi.stream import define_stream

from latticeseg_sim.backends.bench import CONTROL, INPUT, OUTPUT, RESET_CYCLES, payload
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.script import Observation, Script
from latticeseg_sim.stimulus.vectors import Beats

# AxiStreamSource ends each of its frames with tlast, so it could not send a broken line.
VideoBus, VideoBeat, VideoSource, VideoSink, _ = define_stream(
    "Video", ["tdata", "tuser", "tlast", "tvalid", "tready"]
)


class Bench:
    def __init__(self, dut: Any, played: Script) -> None:
        self.dut, self.script, self.seen = dut, played, Observation()
        self.stopped = Event()
        self.cycle = self.progress = self.sent = 0
        self.input_cycles: list[int] = []
        self.output_cycles: list[int] = []
        clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        self.source = VideoSource(VideoBus.from_prefix(dut, INPUT), **clocking)
        self.sink = VideoSink(VideoBus.from_prefix(dut, OUTPUT), **clocking)
        channels = {"input": self.source, "output": self.sink}
        self.handshakes = [self.source.ready, self.sink.valid]
        if hasattr(dut, "irq"):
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
        await self.reset()
        cocotb.start_soon(self.watch())
        for action in self.script.actions:
            self.progress = self.cycle
            await self.act(action)

    async def act(self, action: script.Action) -> None:
        match action:
            case script.Send(beats):
                self.sent += len(beats)
                for data, user, last in zip(
                    beats.numbers(), beats.user.tolist(), beats.last.tolist(), strict=True
                ):
                    self.source.send_nowait(VideoBeat(tdata=data, tuser=user, tlast=last))
            case script.Await(outputs):
                while len(self.input_cycles) < self.sent or self.sink.count() < outputs:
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

    async def watch(self) -> None:
        """Stop at a hang, at an unknown value on an output, or when an offer changes."""
        dut, edge, offer = self.dut, RisingEdge(self.dut.aclk), None
        beat = [getattr(dut, name) for name in payload(OUTPUT)]
        while not self.seen.faults and self.seen.hang is None:
            await edge
            self.cycle += 1
            valid = self.sink.valid.value == 1
            watched = [*self.handshakes, *(beat if valid else [])]
            if hasattr(self, "control") and self.control.read_if.r_channel.valid.value == 1:
                watched.append(getattr(dut, f"{CONTROL}_rdata"))
            self.seen.faults += [
                f"{port._name} is unknown (X)" for port in watched if not port.value.is_resolvable
            ]
            now = [port.value for port in beat] if valid else None
            if offer is not None and offer != now and dut.aresetn.value == 1:
                self.seen.faults.append("the output channel changed or withdrew an offer before it was taken")
            offer = None if self.sink.ready.value == 1 or dut.aresetn.value == 0 else now
            for end, cycles in ((self.source, self.input_cycles), (self.sink, self.output_cycles)):
                if end.valid.value == 1 and end.ready.value == 1:
                    cycles.append(self.cycle)
                    self.progress = max(self.progress, self.cycle if end is self.source else 0)
            self.seen.input_waits += self.source.valid.value == 1 and self.source.ready.value == 0
            self.seen.output_waits += valid and self.sink.ready.value == 0
            if self.cycle - self.progress > self.script.patience:
                self.seen.hang = f"the core hung: {self.script.patience} clocks passed without progress"
        self.stopped.set()

    def collect(self) -> None:
        taken = [self.sink.recv_nowait() for _ in range(self.sink.count())]
        known = list(itertools.takewhile(lambda beat: all(v.is_resolvable for v in _fields(beat)), taken))
        size = len(self.sink.bus.tdata) // 8
        data = b"".join(int(beat.tdata).to_bytes(size, "little") for beat in known)
        user, last = (np.array([int(_fields(beat)[n]) for beat in known], bool) for n in (1, 2))
        self.seen.outputs.append(Beats(np.frombuffer(data, np.uint8).reshape(-1, size), user, last))


def _fields(beat: Any) -> tuple[Any, Any, Any]:
    return beat.tdata, beat.tuser, beat.tlast


@cocotb.test()
async def play_script(dut: Any) -> None:
    folder = Path(os.environ["LATTICESEG_JOB"])
    bench = Bench(dut, pickle.loads((folder / "script.pickle").read_bytes()))
    try:
        Clock(dut.aclk, 10, "ns").start(start_high=False)
        await First(cocotb.start_soon(bench.play()).complete, bench.stopped.wait())
    finally:
        # An X may make cocotbext-axi raise, which cancels this test; what was seen still counts.
        bench.collect()
        bench.seen.input_cycles, bench.seen.output_cycles = (
            np.array(bench.input_cycles),
            np.array(bench.output_cycles),
        )
        (folder / "observation.pickle").write_bytes(pickle.dumps(bench.seen))
