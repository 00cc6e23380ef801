"""How the cores use block RAM: one port to write, one to read, and no reads of a word being written."""

from amaranth import Module, Value
from amaranth.lib import memory

from latticeseg_hdl.lib.pipeline import Pipeline

BLOCK_RAM = {"ram_style": "block", "no_rw_check": "1"}
READ_DELAY = 2


def read(m: Module, ram: memory.Memory, address: Value, *, compact: bool = False) -> Value:
    """The word at `address`, `READ_DELAY` clocks later.

    Block RAM is slow to answer, so a register follows it. A compact design delays the address instead.
    """
    pipeline, port = Pipeline(m), ram.read_port()
    m.d.comb += port.addr.eq(pipeline.register("address", address) if compact else address)
    return port.data if compact else pipeline.register("word", port.data)
