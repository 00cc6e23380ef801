"""Free-running pipelines whose operands line themselves up in time."""

from collections.abc import Callable, Iterable, Sequence

from amaranth import Module, Signal, Value


class Timed:
    """A value and the clock at which it belongs to the beat that entered at clock 0."""

    def __init__(self, value: Value, time: int = 0, *, name: str = "operand", reset: bool = False) -> None:
        self.time = time
        self.name = name
        self.reset = reset
        self.delayed = [Value.cast(value)]


class Steady(Timed):
    """A value that does not change within a frame, and so needs no delay."""


def named(m: Module, name: str, value: Value) -> Signal:
    """A wire for a value with several uses, which the Verilog would otherwise spell out in each."""
    signal = Signal(value.shape(), name=name)
    m.d.comb += signal.eq(value)
    return signal


class Pipeline:
    """Adds registers to `m`. Only values marked `reset` have one, so that the reset net stays small."""

    def __init__(self, m: Module, *, compact: bool = False) -> None:
        self.m = m
        self.compact = compact

    def at(self, timed: Timed, time: int) -> Value:
        """`timed`, delayed until `time`."""
        if isinstance(timed, Steady):
            return timed.delayed[0]
        assert time >= timed.time, f"{timed.name} is ready at clock {timed.time}, not {time}"
        while len(timed.delayed) <= time - timed.time:
            name = f"{timed.name}_t{timed.time + len(timed.delayed)}"
            timed.delayed.append(self.register(name, timed.delayed[-1], reset=timed.reset))
        return timed.delayed[time - timed.time]

    def register(self, name: str, value: Value, *, reset: bool = False) -> Signal:
        signal = Signal(Value.cast(value).shape(), name=name, reset_less=not reset)
        self.m.d.sync += signal.eq(value)
        return signal

    def wire(self, name: str, logic: Callable[..., Value], *operands: Timed) -> Timed:
        """`logic` of the operands, as soon as the last is ready."""
        time = max(operand.time for operand in operands)
        return Timed(logic(*(self.at(operand, time) for operand in operands)), time, name=name)

    def step(self, name: str, logic: Callable[..., Value], *operands: Timed) -> Timed:
        """`wire`, and then a register."""
        result = self.wire(name, logic, *operands)
        return Timed(self.register(name, result.delayed[0]), result.time + 1, name=name)

    def pause(self, name: str, logic: Callable[..., Value], *operands: Timed) -> Timed:
        """A `step` that only a fast clock needs: in a compact pipeline it is a `wire`."""
        return (self.wire if self.compact else self.step)(name, logic, *operands)

    def total(self, name: str, operands: Iterable[Timed]) -> Timed:
        """The sum, by a tree with a register at each level."""
        level: Sequence[Timed] = list(operands)
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            level = [
                *(self.step(name, lambda a, b: a + b, *pair) for pair in pairs),
                *level[len(level) & ~1 :],
            ]
        return level[0]


def tree_depth(operands: int) -> int:
    """The clocks that `Pipeline.total` takes."""
    return (operands - 1).bit_length()
