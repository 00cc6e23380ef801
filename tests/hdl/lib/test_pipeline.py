# amaranth: UnusedElaboratable=no
import operator

import numpy as np
import pytest
from amaranth import ClockDomain, Module, Signal

from latticeseg_hdl.lib.pipeline import Pipeline, Steady, Timed, tree_depth


@pytest.mark.parametrize(("compact", "delay"), [(False, 3), (True, 2)])
def test_operands_meet_those_of_their_own_beat(clocked, compact, delay):
    m, a, b, late = Module(), Signal(8), Signal(8), Signal(8)
    pipeline, first = Pipeline(m, compact=compact), Timed(a)
    product = pipeline.step("product", operator.mul, first, Timed(b))
    less = pipeline.pause("less", operator.sub, product, Timed(late, 1))
    result = pipeline.step("result", operator.add, less, first)
    rows = np.random.default_rng(0).integers(0, 256, (20, 3))
    seen = clocked(m, [a, b, late], rows.tolist(), [pipeline.at(result, delay)])
    expected = rows[:-1, 0] * rows[:-1, 1] - rows[1:, 2] + rows[:-1, 0]
    assert result.time == delay
    assert np.ravel(seen[delay:]).tolist() == expected[: 20 - delay].tolist()


@pytest.mark.parametrize(("count", "delay"), [(2, 1), (3, 2), (5, 3), (8, 3)])
def test_a_total_takes_a_clock_for_each_level(clocked, count, delay):
    m, terms = Module(), [Signal(4) for _ in range(count)]
    pipeline = Pipeline(m)
    total = pipeline.total("total", map(Timed, terms))
    rows = np.random.default_rng(count).integers(8, 16, (10, count))
    seen = clocked(m, terms, rows.tolist(), [pipeline.at(total, delay)])
    assert total.time == tree_depth(count) == delay
    assert np.ravel(seen[delay:]).tolist() == rows.sum(axis=1)[:-delay].tolist()


def test_only_marked_values_are_reset_and_steady_ones_are_not_delayed(clocked):
    m, value = Module(), Signal(4)
    m.domains.sync = sync = ClockDomain()
    taps = [Pipeline(m).at(each, 1) for each in (Timed(value, reset=True), Timed(value), Steady(value))]
    seen = clocked(m, [value, sync.rst], [(5, 0), (6, 1), (7, 0)], taps)
    assert seen[1:] == [[5, 5, 6], [0, 6, 7]]


def test_a_delay_is_shared_and_cannot_be_negative():
    pipeline, value = Pipeline(Module()), Timed(Signal(), 2, name="late")
    assert pipeline.at(value, 4) is pipeline.at(value, 4)
    with pytest.raises(AssertionError, match="late is ready at clock 2"):
        pipeline.at(value, 1)
