"""Closed-form clock counts, for a source that always has a beat and a sink that is always ready.

`passes` matters only to the frame core, where it depends on the image. With objects, a frame whose rows
have many runs takes longer. Those of `multiscan` differ in
length, so with `converge` its counts are the most that so many passes can take.
"""

from latticeseg.params import Params
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.lattice.adaptation import adapt_cycles


def line_beats(params: Params, width: int) -> int:
    return kind_of(params).geometry.beats(width)


def pad_rows(params: Params) -> int:
    """The rows that follow a frame from the input port to push it out."""
    return kind_of(params).pad_rows


def in_flight(params: Params) -> int:
    """The clocks from the source that stalls can stop to the output FIFO: the most beats under way."""
    return kind_of(params).in_flight


def latency(params: Params, width: int, height: int, passes: int = 1) -> int:
    """Clocks from a frame's first input beat to its first output beat."""
    return kind_of(params).latency(width, height, passes)


def frame_cycles(params: Params, width: int, height: int, passes: int = 1) -> int:
    """Clocks from a frame's first input beat to its last output beat, both included."""
    return latency(params, width, height, passes) + line_beats(params, width) * height


def commit_cycles(params: Params) -> int:
    """What a commit adds to the time between two frames."""
    return 4 + kind_of(params).refresh_cycles


def frame_period(params: Params, width: int, height: int, passes: int = 1) -> int:
    """Clocks from one frame's first input beat to the next one's, with no commit between them."""
    adapting = adapt_cycles(kind_of(params).formats) + commit_cycles(params) if params.adapt else 0
    return frame_cycles(params, width, height, passes) + kind_of(params).closing_cycles(width) + 3 + adapting
