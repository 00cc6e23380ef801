import itertools

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from latticeseg.fixed.formats import Formats
from latticeseg.params import Params
from latticeseg_hdl.lattice import layouts, packing
from latticeseg_hdl.lib.pipeline import Pipeline, Timed


def formats_of(**options):
    return Formats.of(Params(**options).resolve())


def values_of(m, given, found, rows):
    seen = []

    async def bench(context):
        for row in rows:
            context.set(given, row)
            seen.append(list(context.get(found)))

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


def walked_states(formats, rng):
    """Eq. 3 under random winners, with a δ of its own for each walk."""
    one, walks = formats.one, 300
    masks = np.eye(formats.classes, dtype=int)
    state, delta = one * masks[rng.integers(len(masks), size=walks)], rng.integers(1, one + 1, (walks, 1))
    states = set()
    for _ in range(12):
        states |= set(map(tuple, state.tolist()))
        raised = np.maximum(state + delta * (2 * masks[rng.integers(len(masks), size=walks)] - 1), 0)
        total = raised.sum(axis=1, keepdims=True)
        state = np.minimum(raised, one) if formats.update == "clamp" else (raised * one + total // 2) // total
    return sorted(states)


@pytest.mark.parametrize(
    ("options", "bits"),
    [
        ({}, 4),
        ({"classes": 2}, 2),
        ({"classes": 3}, 4),
        ({"classes": 8}, 9),
        ({"classes": 16, "delta": 1}, 4),
        ({"classes": 2, "delta": 0.125}, 4),
        ({"delta": 0.25}, 9),
        ({"classes": 5, "update": "normalize"}, 4),
        ({"classes": 6, "update": "normalize"}, 12),
        ({"classes": 7, "update": "normalize", "activation_bits": 3}, 15),
        ({"update": "normalize", "delta": 0.1}, 33),
    ],
)
def test_every_state_that_a_pixel_can_reach_comes_back(options, bits):
    formats, rng = formats_of(**options), np.random.default_rng(0)
    code, states = packing.activation_code(formats), walked_states(formats, rng)
    states = [list(state) for state in states[:: len(states) // 200 + 1]]
    m, packed = Module(), Signal(bits)
    given, found = Signal(layouts.activations(formats)), Signal(layouts.activations(formats))
    m.d.comb += [packed.eq(code.pack(given.as_value())), found.eq(code.unpack(packed))]
    assert code.bits == bits
    assert values_of(m, given, found, states) == states


def test_the_default_has_fourteen_states():
    below_one = {state for state in itertools.product(range(3), repeat=4) if 0 < sum(state) <= 2}
    assert packing.reachable_states(formats_of(), 14) == below_one
    assert packing.reachable_states(formats_of(), 13) is None


@pytest.mark.parametrize("classes", [2, 3, 4, 5])
def test_costs_with_a_zero_anywhere_come_back(classes):
    formats = formats_of(classes=classes)
    rows = [list(row) for row in itertools.product((0, 21, 63), repeat=classes) if 0 in row]
    m, packed = Module(), Signal(6 * (classes - 1) + (classes - 1).bit_length())
    given, found = Signal(layouts.costs(formats)), Signal(layouts.costs(formats))
    pipeline = Pipeline(m, compact=True)
    m.d.comb += [
        packed.eq(pipeline.at(packing.pack_costs(pipeline, Timed(given), formats), 0)),
        found.eq(packing.unpack_costs(packed, formats)),
    ]
    assert values_of(m, given, found, rows) == rows


def test_costs_stay_plain_where_little_is_saved():
    assert packing.packs_costs(formats_of(classes=8))
    for options in ({"classes": 16}, {"cost_bits": 2}, {"method": "csnn"}):
        assert not packing.packs_costs(formats_of(**options))
