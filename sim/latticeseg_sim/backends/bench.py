"""A core in the compiled simulator, with its video streams and its control port connected."""

from collections.abc import Callable

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg_sim.backends.ports import (
    CAMERA_PINS,
    CONTROL,
    HELD_HIGH,
    INPUT,
    OBJECTS,
    OUTPUT,
    OUTPUT_STREAMS,
    payload,
)
from latticeseg_sim.compiled import Library, Simulator, Sink, Source, Transfers
from latticeseg_sim.compiled.simulator import PERIOD_PS
from latticeseg_sim.stimulus.vectors import Beats

RESET_CYCLES = 1
_REPORT_CYCLES = 1 << 15
_REQUESTS = {"aw": ["awaddr"], "w": ["wdata", "wstrb"], "ar": ["araddr"]}
_RESPONSES = {"b": ["bresp"], "r": ["rdata", "rresp"]}

Monitors = dict[str, tuple[list[str], str | None]]
"""By name: ports to record, and the valid that they depend on, if any."""


class HangError(LatticesegError):
    """The core stopped moving."""


GUARDS = {
    **{port: f"{stream}_tvalid" for stream in OUTPUT_STREAMS.values() for port in payload(stream)},
    **dict.fromkeys([f"{CONTROL}_rdata", f"{CONTROL}_rresp"], f"{CONTROL}_rvalid"),
    f"{CONTROL}_bresp": f"{CONTROL}_bvalid",
}
"""The outputs that mean something only while their valid is high."""


class CoreBench:
    """Starts with a reset. Any wait raises `HangError` after `patience` clocks without a transfer.

    `camera_period`, in picoseconds, is for a core with a camera port. `inputs` ties further ports.
    """

    def __init__(
        self,
        library: Library,
        patience: int = 1_000_000,
        monitors: Monitors | None = None,
        camera_period: int | None = None,
        inputs: dict[str, int] | None = None,
    ) -> None:
        clocks = {"aclk": PERIOD_PS} | ({"camera_clk": camera_period} if camera_period else {})
        self.simulator = simulator = Simulator(library, clocks)
        ones = {name: -1 for name in HELD_HIGH if name in library.widths}
        for name, value in (ones | (inputs or {})).items():
            simulator[name] = value
        self.monitors = {name: simulator.sink(*wires) for name, wires in (monitors or {}).items()}
        self.patience = patience
        self.progress: Callable[[int, int], None] | None = None
        """Called now and then with the input beats taken, and those queued."""
        if camera_period:
            self._inputs = CAMERA_PINS
            self.source = simulator.source(self._inputs, clock="camera_clk")
        else:
            self._inputs = payload(INPUT)
            self.source = simulator.source(self._inputs, f"{INPUT}_tvalid", f"{INPUT}_tready")
        self.sinks = {
            name: simulator.sink(
                [port for port in payload(stream) if port in library.widths],
                f"{stream}_tvalid",
                f"{stream}_tready",
            )
            for name, stream in OUTPUT_STREAMS.items()
            if f"{stream}_tvalid" in library.widths
        }
        self.sink = self.sinks["output"]
        self.requests: dict[str, Source] = {}
        self.responses: dict[str, Sink] = {}
        if f"{CONTROL}_awaddr" in library.widths:
            self.requests = {
                name: simulator.source(*_wires(name, ports)) for name, ports in _REQUESTS.items()
            }
            self.responses = {
                name: simulator.sink(*_wires(name, ports)) for name, ports in _RESPONSES.items()
            }
        self.refusals = 0
        """Answers from the control port that were not OKAY."""
        self.resets: list[int] = []
        """The first clock after each reset."""
        self._received = 0
        self.reset()

    def reset(self) -> None:
        """Reset the core, and drop the beats that it has not taken."""
        for source in (self.source, *self.requests.values()):
            source.clear()
        self.simulator["aresetn"] = 0
        self.simulator.run(RESET_CYCLES)
        for sink in (*self.sinks.values(), *self.responses.values()):
            sink.forget_offer()
        self.simulator["aresetn"] = 1
        self.resets.append(self.simulator.cycle)

    def send(self, beats: Beats, not_before: np.ndarray | int = 0) -> None:
        """Queue beats. They move while the bench waits for something."""
        self.source.send(
            dict(zip(self._inputs, (beats.data, beats.user, beats.last), strict=True)), not_before
        )

    def receive(self, count: int = 0) -> Beats:
        """Wait for `count` more beats, and return all that have come since the last call."""
        self.wait(self.sink, self._received + count, "an output beat")
        taken, (data, user, last) = self.sink.take(), payload(OUTPUT)
        self._received += len(taken)
        return Beats(taken.bytes[data], taken[user] > 0, taken[last] > 0)

    def records(self) -> Beats:
        """The beats of `m_axis_objects` since the last call."""
        taken, (data, _, last) = self.sinks["objects"].take(), payload(OBJECTS)
        return Beats(taken.bytes[data], np.zeros(len(taken), bool), taken[last] > 0)

    def write(self, address: int, value: int, strobes: int = 0b1111) -> None:
        self.requests["aw"].send({f"{CONTROL}_awaddr": address})
        self.requests["w"].send({f"{CONTROL}_wdata": value, f"{CONTROL}_wstrb": strobes})
        self._response("b")

    def read(self, address: int) -> int:
        self.requests["ar"].send({f"{CONTROL}_araddr": address})
        return int(self._response("r")[f"{CONTROL}_rdata"][-1])

    def wait(self, channel: Source | Sink, count: int, what: str) -> None:
        """Run until `channel` has made `count` transfers in all."""
        silence = 0
        while channel.count < count:
            if silence >= self.patience:
                raise HangError(f"the core hung: {silence} clocks passed without {what}")
            before, burst = (self.source.count, channel.count), min(self.patience, _REPORT_CYCLES)
            self.simulator.run(burst, channel, count)
            silence = silence + burst if before == (self.source.count, channel.count) else 0
            if self.progress is not None:
                self.progress(self.source.count, self.source.queued)

    def _response(self, channel: str) -> Transfers:
        sink = self.responses[channel]
        self.wait(sink, sink.count + 1, "an answer from the control port")
        answers = sink.take()
        self.refusals += int(answers[f"{CONTROL}_{channel}resp"].any())
        return answers


def _wires(channel: str, ports: list[str]) -> tuple[list[str], str, str]:
    return [f"{CONTROL}_{port}" for port in ports], f"{CONTROL}_{channel}valid", f"{CONTROL}_{channel}ready"
