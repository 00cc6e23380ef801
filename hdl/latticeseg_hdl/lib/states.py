"""States of a machine that last a fixed time."""

import contextlib
from collections.abc import Iterator

from amaranth import Module, Mux, Signal, Value


@contextlib.contextmanager
def timed_state(m: Module, clock: Signal, name: str, cycles: int) -> Iterator[Value]:
    """A state in which `clock` counts from 0; what it yields is true in its last clock."""
    with m.State(name):
        ending = clock == cycles - 1
        m.d.sync += clock.eq(Mux(ending, 0, clock + 1))
        yield ending
