"""The logic of a core, block by block, counted in bits of adders, multiplexers and registers.

A part's counts are what its structure suggests. Calibration finds, for each family, the factor by which
synthesis differs from them.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from latticeseg.fixed.formats import (
    GAIN_BITS,
    MOMENT_FRACTION,
    Formats,
)
from latticeseg.fixed.hopfield import PHASES, PRESSURE_BITS, SizeTerm
from latticeseg.params import Spec
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.lattice import layouts, neuron
from latticeseg_hdl.lattice.costs import start_delay
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.stage import stage_delay
from latticeseg_hdl.lib.arithmetic import largest_delay
from latticeseg_hdl.lib.pipeline import tree_depth
from latticeseg_hdl.ports import input_format
from latticeseg_hdl.video.output import fifo_entry

_TAG_BITS = 5
"""Besides a flag for each lane."""


class Part(NamedTuple):
    block: str
    name: str
    luts: float
    ffs: float


def parts(params: Spec) -> Iterator[Part]:
    formats = Formats.of(params)
    blocks = {
        "ports": _ports,
        "control": params.control and _control,
        "hopfield": params.regularize and _hopfield,
    }
    if params.core != "regularizer":
        blocks |= {
            "terms": _terms,
            "costs": _costs,
            "edges": params.method == "boundary" and _edges,
            "windows": _windows,
            "neurons": _neurons,
            "sums": (params.statistics or params.core == "frame" or params.adapt) and _sums,
            "estimator": kind_of(params).reestimates and _estimator,
            "frame": params.core == "frame" and _frame,
        }
    for block, count in blocks.items():
        if callable(count):
            yield from (Part(block, *counts) for counts in count(params, formats))


Counts = Iterator[tuple[str, float, float]]


def _comparisons(keys: int) -> int:
    """Pair by pair in groups of four, and then among the groups' best."""
    groups = [min(4, keys - first) for first in range(0, keys, 4)]
    return sum(math.comb(size, 2) for size in [*groups, len(groups)])


def _argmax(keys: int, bits: float, compact: bool = False) -> tuple[float, float]:
    """Its LUTs and flip-flops."""
    pairs, heats = _comparisons(keys), keys > 4
    waiting_keys = keys if compact else 2 * keys + math.ceil(keys / 4)
    return (
        pairs * (bits + 2) + keys + heats * keys * (bits / 2 + 1),
        pairs + keys + heats * (4 * keys + bits * waiting_keys),
    )


def _window(lanes: int, cell: float, count: float) -> tuple[float, float]:
    """The data path of `count` windows: the masks, and the registers of three rows."""
    return count * cell * (3 * lanes + 3), count * cell * (14 * lanes + 3)


def _pointer_bits(params: Spec) -> int:
    return Geometry.of(params).line_beats.bit_length()


def _ports(params: Spec, formats: Formats) -> Counts:
    beat, entry = (
        input_format(params).bits,
        fifo_entry(kind_of(params).output_format, formats.label_bits).size,
    )
    size = layouts.size(Geometry.of(params)).size
    yield "fixed", 150, 70
    yield "counters", size * (2 + 2 * params.control), size * (1 + params.control / 2)
    yield "input", beat, 3 * beat
    yield "output", 2 * entry + params.palette * params.lanes * 12, 4 * entry
    if params.camera:
        yield "camera", 200 + 2 * beat, 150 + 3 * beat


def _control(params: Spec, formats: Formats) -> Counts:
    lattice = params.core != "regularizer"
    model = layouts.class_model(formats).size * lattice
    settings = (
        model
        + params.data_term * GAIN_BITS
        + (params.core == "frame") * (32 + layouts.energy_bits(formats, Geometry.of(params)))
    )
    results = (params.statistics or params.core == "frame") * layouts.energy_bits(
        formats, Geometry.of(params)
    )
    results += params.statistics * layouts.statistics(formats, Geometry.of(params)).size
    registers = params.classes * (2 * params.channels + 1) * (lattice + kind_of(params).reestimates)
    registers += params.statistics * params.classes * (4 * params.channels + 1)
    yield "fixed", 350, 300
    yield "settings", 0.7 * settings, 2 * settings
    yield "results", 0.7 * (results + model * kind_of(params).reestimates), results
    yield "registers", 4 * registers, 2 * registers


def _terms(params: Spec, formats: Formats) -> Counts:
    terms = params.lanes * params.classes * params.channels
    units = 1 if Geometry.of(params).tables else terms
    scaled = formats.mean_bits + formats.scale_bits - formats.deviation_shift
    # With no control port the class model is constant, and so is one side of each subtraction.
    yield (
        "distance" if params.control or Geometry.of(params).tables else "constant_distance",
        units * 3 * formats.mean_bits,
        units * (2 * formats.mean_bits + 1),
    )
    yield (
        "products",
        units * (scaled - formats.deviation_bits + 2),
        units * (scaled + formats.deviation_bits + (formats.square_bits + 1)),
    )
    if Geometry.of(params).tables:
        pairs = params.classes * params.channels
        yield "choice", 0.7 * pairs * (formats.mean_bits + formats.scale_bits) * params.control, pairs
        yield "filler", 50, 55
        reading = (
            params.lanes * layouts.pixel(formats).size
            if params.compact
            else terms * (formats.square_bits + 1)
        )
        yield (
            "tables",
            0,
            reading + (params.lanes - 1) * ((formats.square_bits + 1) + params.pixel_bits + pairs),
        )


def _costs(params: Spec, formats: Formats) -> Counts:
    neurons, total = (
        params.lanes * params.classes,
        (formats.square_bits + 1) + tree_depth(params.channels + 1),
    )
    luts, ffs = _argmax(params.classes, total, params.compact)
    yield "totals", neurons * params.channels * total, neurons * params.channels * total
    yield "cheapest", params.lanes * luts, params.lanes * ffs
    yield "tags", 0, (params.lanes + _TAG_BITS) * start_delay(formats, Geometry.of(params))
    if params.data_term:
        # Past four classes, the comparison has already delayed the totals for some of their wait.
        heats = params.classes > 4
        waiting = 1 + heats if params.compact else largest_delay(params.classes) + 2 - 2 * heats
        least = params.lanes * total * (not params.compact)
        yield "excess", neurons * 2 * total, neurons * total * waiting + least
        yield (
            "rounding",
            neurons * (2 * params.cost_bits + 6),
            neurons * params.cost_bits * (2 - params.compact),
        )
        halves = formats.excess_bits + GAIN_BITS - formats.gain_shift + 1
        yield (
            "products",
            0,
            neurons * (formats.excess_bits + halves) + (params.lanes - params.compact) * GAIN_BITS,
        )


def _edges(params: Spec, formats: Formats) -> Counts:
    bits, lanes = formats.brightness_bits, params.lanes
    yield "window", *_window(lanes, bits + 1 + params.classes / 2, 1)
    yield (
        "sobel",
        lanes * 18 * bits,
        lanes * (bits * (16 + start_delay(formats, Geometry.of(params))) + 6 * params.classes),
    )
    yield "pointers", 6 * _pointer_bits(params), 4 * _pointer_bits(params) + 12 * (lanes + _TAG_BITS)


def _windows(params: Spec, formats: Formats) -> Counts:
    lanes, stages, state = params.lanes, params.stages, layouts.state(formats).size
    zeros = params.classes * (params.activation_bits - 1) * (params.core == "stream")
    pointers = stages * (4 + 2 * params.data_term) * _pointer_bits(params)
    yield "rows", *_window(lanes, state * stages - 0.75 * zeros, 1)
    yield "costs", 0, stages * lanes * layouts.costs(formats).size
    yield "pointers", 1.5 * pointers, pointers
    luts, ffs = _argmax(params.classes, params.activation_bits + 1)
    yield "labels", lanes * luts, lanes * ffs
    yield "tags", stages * (10 + 3 * lanes), stages * (lanes + _TAG_BITS) * (stage_delay(formats) + 1)


def _neurons(params: Spec, formats: Formats) -> Counts:
    lanes, classes, bits = params.lanes, params.classes, params.activation_bits
    pixels = lanes * params.stages
    neurons = pixels * classes
    # The first stage of a stream core meets one-hot activations, which are a bit wide.
    first = (params.core == "stream") / params.stages
    width = bits - first * (bits - 1)
    # Neighbouring lanes share the sums of their columns, unless edges cut them.
    pairs = 4 if params.method == "boundary" else 2 + 2 / lanes
    adders = neurons * (pairs * (width + 1) + 3 * width + 7)
    yield "sums", adders, adders
    if params.method == "boundary":
        yield "walls", neurons * 8 * width, pixels * neuron.delay(formats)
    if params.weights == "paper":
        running, support = 2 * (classes - 1) * tree_depth(classes - 1), pixels * formats.support_bits
        yield "weights", support * (running + 2 * classes), support * (2 * running + classes)
    key = (formats.score_bits if params.data_term else formats.support_bits) + width
    if params.data_term:
        yield "scores", neurons * (formats.score_bits + params.cost_bits), neurons * formats.score_bits
    luts, ffs = _argmax(classes, key)
    yield "winner", pixels * luts, pixels * ffs
    waiting = neuron.cost_time(formats) + params.data_term + largest_delay(classes)
    yield "waiting", 0, neurons * width * waiting
    yield "update", neurons * 4 * bits, neurons * (2 * bits + 1)
    if params.update == "normalize":
        total = bits + 1 + tree_depth(classes)
        yield (
            "division",
            neurons * (bits + 1) * 2 * total,
            pixels * (bits + 2) * (classes * (total + bits) + total),
        )
    yield "outcome", 0, lanes * classes * (3 + 2 * bits * (params.statistics or params.core == "frame"))


def _sums(params: Spec, formats: Formats) -> Counts:
    lanes, classes = params.lanes, params.classes
    if params.statistics or params.core == "frame":
        bits = lanes * classes * params.activation_bits
        late = neuron.delay(formats) - neuron.cost_time(formats) - largest_delay(classes)
        yield (
            "energy",
            5 * bits + layouts.energy_bits(formats, Geometry.of(params)),
            (4 + late) * bits + layouts.energy_bits(formats, Geometry.of(params)),
        )
    if params.statistics or kind_of(params).reestimates:
        totals, addend = (
            layouts.statistics(formats, Geometry.of(params)).size,
            3 * params.pixel_bits * params.channels + 1,
        )
        yield "totals", totals, totals
        yield "addends", classes * addend * (lanes - 1), classes * addend * (2 * lanes - 1)
        yield (
            "pixels",
            0,
            lanes
            * layouts.pixel(formats).size
            * (3 + start_delay(formats, Geometry.of(params)) * (params.core == "stream")),
        )


def _estimator(params: Spec, formats: Formats) -> Counts:
    moment, model = 2 * params.pixel_bits + MOMENT_FRACTION, layouts.class_model(formats).size
    yield (
        "arithmetic",
        20 * moment + 5 * Geometry.of(params).count_bits,
        (8 + params.channels) * moment + 5 * Geometry.of(params).count_bits,
    )
    yield "model", model + 0.7 * layouts.statistics(formats, Geometry.of(params)).size, model


def _frame(params: Spec, formats: Formats) -> Counts:
    state = layouts.activations(formats).size
    yield "fixed", 350, 200
    yield "words", params.lanes * state, params.lanes * (2 * layouts.pixel(formats).size + 6 * state)


def _hopfield(params: Spec, formats: Formats) -> Counts:
    phases, lanes, classes = len(PHASES) * params.regularize, params.lanes, params.classes
    updaters, label = phases * math.ceil(lanes / 2), formats.label_bits
    delay = 7 + largest_delay(classes)
    yield "windows", *_window(lanes, 1.6 * label + 1, phases)
    yield "pointers", phases * (6 * _pointer_bits(params) + 35), phases * (4 * _pointer_bits(params) + 15)
    yield "waiting", 0, phases * ((lanes + _TAG_BITS) * (delay + 7) + lanes * 2 * label * delay)
    luts, ffs = _argmax(classes, 4)
    yield "rival", updaters * (luts + 28 * classes + 20), updaters * (ffs + 26 * classes + 25)
    if step := SizeTerm.of(params).step:
        growth = Geometry.of(params).count_bits + step.bit_length()
        each = phases * classes
        yield (
            "pressures",
            each * (growth + PRESSURE_BITS + 10 + 4 * lanes),
            each * (growth + 2 * PRESSURE_BITS + 8 + 2 * lanes),
        )
        yield "resistance", updaters * PRESSURE_BITS * (classes + 2), updaters * PRESSURE_BITS * 3
