# amaranth: UnusedElaboratable=no
"""The memories and multipliers of a core."""

from collections.abc import Iterator
from typing import Any

from latticeseg.fixed.formats import GAIN_BITS, Formats
from latticeseg.fixed.hopfield import PHASES
from latticeseg.params import Spec
from latticeseg_hdl import timing
from latticeseg_hdl.datapaths.frame import kept
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.lattice import edges, layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.stage import COST_LEAD, stage_delay
from latticeseg_hdl.lib.frame_store import bank_depths
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.ports import input_format
from latticeseg_hdl.video.output import fifo_depth, fifo_entry
from latticeseg_tools.fpga.cost.packing import Memory

_LARGEST_SQUARE_IN_LUTS = 4


def memories(params: Spec) -> Iterator[Memory]:
    formats, lanes = Formats.of(params), params.lanes

    def line(block: str, width: int, count: int = 1, spare: int = 0, **rest: Any) -> Memory:
        buffer = LineBuffer(width, Geometry.of(params).line_beats + spare).depth
        return Memory(
            block, width, buffer, count, may_collide=buffer == Geometry.of(params).line_beats + spare, **rest
        )

    def window(block: str, cell: int, count: int, read_above: range | list[int]) -> Iterator[Memory]:
        """Of the row above, a window's user may need only some bits of each cell."""
        yield line(block, lanes * cell, count)
        read = frozenset(lane * cell + bit for lane in range(lanes) for bit in read_above)
        yield line(block, lanes * cell, count, read=read)

    yield Memory(
        "ports",
        fifo_entry(kind_of(params).output_format, formats.label_bits).size,
        fifo_depth(timing.in_flight(params)),
        forced=False,
        may_collide=True,
    )
    if params.camera:
        depth = 1 << (params.camera_fifo - 1).bit_length()
        yield Memory("ports", input_format(params).bits + 3, depth, forced=False)
    if params.regularize:
        label = formats.label_bits
        yield from window(
            "hopfield", 2 * label + 1, len(PHASES) * params.regularize, [*range(label), 2 * label]
        )
    if params.core == "regularizer":
        return

    if Geometry.of(params).tables:
        yield Memory(
            "terms",
            params.classes * (formats.square_bits + 1),
            2**params.pixel_bits,
            lanes * params.channels,
            parts=params.classes,
        )
    if params.method == "boundary":
        cell = edges.cell(formats).size
        yield from window("edges", cell, 1, [*range(formats.brightness_bits), cell - 1])
    state = layouts.state(formats).size
    # The start is one-hot, so the first buffer that it meets is spared the bits that are always zero.
    zeros = params.classes * (params.activation_bits - 1) * (params.core == "stream")
    yield line("windows", lanes * (state - zeros), constant_bits=lanes * zeros)
    yield line("windows", lanes * state, 2 * params.stages - 1)
    if params.data_term:
        yield line(
            "windows", lanes * layouts.costs(formats).size, params.stages, stage_delay(formats) + COST_LEAD
        )
    if params.core == "frame":
        for depth in bank_depths(Geometry.of(params).line_beats * params.max_height):
            yield Memory("frame", lanes * layouts.pixel(formats).size, max(depth, 2))
            yield Memory("frame", lanes * kept(formats).size, max(depth, 2))


def products(params: Spec) -> Iterator[tuple[int, int, int]]:
    """How many products there are of each kind, and their operands' bits."""
    if params.core == "regularizer":
        return
    formats, neurons = Formats.of(params), params.lanes * params.classes
    terms = 1 if Geometry.of(params).tables else neurons * params.channels
    yield terms, formats.mean_bits, formats.scale_bits
    yield terms, formats.deviation_bits, formats.deviation_bits
    if params.data_term:
        yield neurons, formats.excess_bits, GAIN_BITS
    if params.statistics or kind_of(params).reestimates:
        yield params.lanes * params.channels, params.pixel_bits, params.pixel_bits
    if (params.statistics or params.core == "frame") and params.activation_bits > _LARGEST_SQUARE_IN_LUTS:
        yield neurons, params.activation_bits, params.activation_bits
