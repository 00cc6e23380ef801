"""Closed-form clock counts, for a source that always has a beat and a sink that is always ready.

`passes` matters only to the frame core, where it depends on the image.
"""

from latticeseg.fixed.formats import Formats
from latticeseg.params import Params
from latticeseg_hdl.design import reestimates
from latticeseg_hdl.lattice.estimation import estimate_cycles
from latticeseg_hdl.lattice.hopfield import regularizer_delay, regularizer_rows
from latticeseg_hdl.lattice.stage import label_delay, stage_delay
from latticeseg_hdl.lattice.start import lattice_rows, state_delay
from latticeseg_hdl.lattice.statistics import settle_cycles
from latticeseg_hdl.lattice.terms import refresh_cycles
from latticeseg_hdl.lib.frame_store import FrameStore
from latticeseg_hdl.video.framer import Framer
from latticeseg_hdl.video.output import Output


def line_beats(params: Params, width: int) -> int:
    return -(-width // params.lanes)


def pad_rows(params: Params) -> int:
    """The rows that follow a frame from the input port to push it out."""
    if params.core == "frame":
        return 0
    lattice = lattice_rows(Formats(params)) if params.core == "stream" else 0
    return lattice + regularizer_rows(params.regularize)


def in_flight(params: Params) -> int:
    """The clocks from the source that stalls can stop to the output FIFO: the most beats under way."""
    source = {
        "stream": Framer.delay + _lattice_delay(params),
        "regularizer": Framer.delay + 1,
        "frame": FrameStore.delay,
    }
    return source[params.core] + regularizer_delay(Formats(params), params.regularize)


def latency(params: Params, width: int, height: int, passes: int = 1) -> int:
    """Clocks from a frame's first input beat to its first output beat."""
    beats = line_beats(params, width)
    if params.core != "frame":
        return pad_rows(params) * beats + in_flight(params) + Output.delay

    formats, frame = Formats(params), beats * height
    sweep = frame + FrameStore.delay + settle_cycles(formats) + 1
    relax = sweep + lattice_rows(formats) * beats + FrameStore.delay + _lattice_delay(params) + 2
    refit = sweep + estimate_cycles(formats) + refresh_cycles(formats) + 2 if reestimates(params) else 0
    load = frame + Framer.delay + 2 + reestimates(params) * (refresh_cycles(formats) + 2)
    emit = regularizer_rows(params.regularize) * beats + in_flight(params) + Output.delay
    return load + passes * relax + (passes - 1) * refit + params.statistics * sweep + emit


def frame_cycles(params: Params, width: int, height: int, passes: int = 1) -> int:
    """Clocks from a frame's first input beat to its last output beat, both included."""
    return latency(params, width, height, passes) + line_beats(params, width) * height


def commit_cycles(params: Params) -> int:
    """What a commit adds to the time between two frames."""
    return 4 + (refresh_cycles(Formats(params)) if params.core != "regularizer" else 0)


def frame_period(params: Params, width: int, height: int, passes: int = 1) -> int:
    """Clocks from one frame's first input beat to the next one's, with no commit between them."""
    adapting = estimate_cycles(Formats(params)) + commit_cycles(params) if params.adapt else 0
    return frame_cycles(params, width, height, passes) + 3 + adapting


def _lattice_delay(params: Params) -> int:
    formats = Formats(params)
    return state_delay(formats) + params.stages * stage_delay(formats) + label_delay(formats)
