"""The demo's top level, decoded from its DVI pins as a monitor would."""

import types

import numpy as np
import pytest
from amaranth import ClockDomain, Fragment, IOPort, Module, Mux, Signal
from amaranth.lib import io

import latticeseg
from latticeseg._support.errors import LatticesegError
from latticeseg.palette import PALETTE
from latticeseg.params import Params
from latticeseg_hdl.boards import BOARDS
from latticeseg_hdl.boards.demo import top
from latticeseg_hdl.boards.demo.scene import scene_model
from latticeseg_hdl.boards.demo.show import Scan, demo_design
from latticeseg_hdl.boards.demo.top import DEMO_OPTIONS
from latticeseg_sim.compiled import Simulator
from latticeseg_tools.link.simulated import compile_top

BOARD = BOARDS["ulx3s"]
DATA, CLOCK, STARVED = "hdmi_0__d__p", "hdmi_0__clk__p", "led_1__io"
CONTROLS = {0b1101010100: 0, 0b0010101011: 1, 0b0101010100: 2, 0b1010101011: 3}


def clock_pin(m, name):
    m.submodules[name] = pin = io.Buffer("i", io.SingleEndedPort(IOPort(1, name=name)))
    return pin.i


def pll_model(oscillator, shift_clock, pixel_clock, locked):
    m = Module()
    m.d.comb += [pixel_clock.eq(oscillator), shift_clock.eq(clock_pin(m, "shift_clock")), locked.eq(1)]
    return m


def cell_model(buffer, bit_clock):
    """A double-rate output cell sends its first input after a rising edge, and its second after the fall."""
    if not isinstance(buffer, io.DDRBuffer):
        return Fragment.get(io.Buffer.elaborate(buffer, None), None)
    m = Module()
    m.domains.bit = bit = ClockDomain(reset_less=True, local=True)
    m.submodules.pins = pins = io.Buffer("o", buffer.port)
    m.d.comb += bit.clk.eq(bit_clock)
    second = Signal()
    m.d.bit += [second.eq(~second), pins.o.eq(Mux(second, buffer.o[1], buffer.o[0]))]
    return Fragment.get(m, None)


def record(monkeypatch, params, pixel_clocks, *sweeps):
    """The bits on the blue, green, red and clock pairs."""
    monkeypatch.setattr(top, "_pll", pll_model)
    m, platform = Module(), BOARD.platform()
    bit_clock = clock_pin(m, "bit_clock")
    m.submodules.top = top.DemoTop(BOARD, demo_design(params, *sweeps), *sweeps)
    pins = types.SimpleNamespace(
        request=platform.request,
        default_clk=platform.default_clk,
        add_clock_constraint=platform.add_clock_constraint,
        get_io_buffer=lambda buffer: cell_model(buffer, bit_clock),
    )
    library = compile_top(m, pins)
    simulator = Simulator(library, {"clk25_0__io": 40_000, "shift_clock": 8_000, "bit_clock": 4_000})
    simulator["button_pwr_0__io"] = 1
    while not simulator["led_2__io"]:
        simulator.run(8)
    sink = simulator.sink([DATA, CLOCK], clock="bit_clock")
    simulator.run(pixel_clocks)
    assert not simulator[STARVED]
    taken = sink.take().bytes
    return np.array([*(taken[DATA][:, 0] >> lane & 1 for lane in range(3)), taken[CLOCK][:, 0]])


def symbols_of(bits):
    """A symbol starts where the clock pair rises."""
    first = np.flatnonzero(bits[3, 1:] > bits[3, :-1])[0] + 1
    whole = bits[:, first : first + (bits.shape[1] - first) // 10 * 10].reshape(4, -1, 10)
    assert (whole[3] == [1] * 5 + [0] * 5).all()
    return whole[:3]


def levels_of(symbols):
    plain = symbols[..., :8] ^ symbols[..., 9:]
    plain[..., 1:] ^= plain[..., :-1].copy() ^ 1 ^ symbols[..., 8:9]
    return np.packbits(plain, axis=-1, bitorder="little")[..., 0]


def runs(flags):
    """Where each whole run of true flags starts, and its length."""
    starts, ends = np.flatnonzero(flags[1:] > flags[:-1]) + 1, np.flatnonzero(flags[1:] < flags[:-1]) + 1
    ends = ends[ends > starts[0]]
    return starts[: len(ends)], ends - starts[: len(ends)]


def watch(bits, across, down):
    """The RGB frames on the pins, after checking the timing and the line code's balance."""
    symbols = symbols_of(bits)
    words = symbols @ (1 << np.arange(10))
    blank = np.isin(words, list(CONTROLS))
    assert (blank == blank[0]).all()
    control = np.where(blank[0], np.vectorize(CONTROLS.get)(words[0], 3), 3)
    (lines, widths), (hsyncs, pulses) = runs(~blank[0]), runs(control & 1 == 0)
    vsyncs, heights = runs(control & 2 == 0)
    width, front, sync, _ = across
    period = sum(across)
    assert set(widths) == {width} and set(pulses) == {sync} and set(np.diff(hsyncs)) == {period}
    assert set((lines[:, None] + width + front - hsyncs[0]).ravel() % period) == {0}
    assert set(heights) == {down[2] * period} and set(np.diff(vsyncs)) <= {sum(down) * period}

    frames = []
    for vsync in vsyncs:
        starts = lines[(lines > vsync) & (lines < vsync + sum(down) * period)]
        if len(starts) == down[0]:
            assert starts[0] - vsync == (down[2] + down[3]) * period
            shown = symbols[:, starts[:, None] + np.arange(width)]
            assert np.abs(np.cumsum(2 * shown.sum(axis=-1, dtype=int) - 10, axis=-1)).max() <= 8
            assert (shown[..., 1:8] != shown[..., :7]).sum(axis=-1).max() <= 4
            frames.append(levels_of(shown)[::-1].transpose(1, 2, 0))
    return frames


def segmented(frame, params):
    """The labels of the left half, which the right half must show."""
    scene, shown = np.split(frame, 2, axis=1)
    model = scene_model(params.classes)
    labels = latticeseg.segment(scene, engine="fixed", model=model, stages=params.stages).labels
    assert np.array_equal(shown, PALETTE[labels])
    return scene, labels


def test_a_small_screen_shows_a_moving_noisy_scene_beside_its_labels(monkeypatch):
    params = Params(**DEMO_OPTIONS | {"classes": 3, "stages": 2})
    across, down = (64, 3, 5, 4), (40, 2, 2, 3)
    bits = record(monkeypatch, params, 6 * sum(across) * sum(down) + 20, (Scan(*across), Scan(*down)))
    frames = watch(bits, across, down)
    assert len(frames) == 6
    results = [segmented(frame, params) for frame in frames]
    (scene, labels), (_, later) = results[0], results[-1]
    assert set(labels.ravel()) == {0, 1, 2}
    assert 30 < (scene - scene_model(3).means[labels]).std() < 42
    assert np.mean(labels != later) > 0.2


@pytest.mark.slow
def test_the_default_demo_at_640_by_480(monkeypatch):
    params = Params(**DEMO_OPTIONS)
    (frame,) = watch(record(monkeypatch, params, 800 * 526), (640, 16, 96, 48), (480, 10, 2, 33))
    _, labels = segmented(frame, params)
    assert np.bincount(labels.ravel()).min() > 0.05 * labels.size


@pytest.mark.parametrize(
    ("options", "words"),
    [({"lanes": 2}, "lanes 1"), ({"classes": 8}, "7 classes"), ({"stages": 30}, "fewer stages")],
)
def test_what_the_demo_cannot_show_is_refused(options, words):
    with pytest.raises(LatticesegError, match=words):
        demo_design(Params(**DEMO_OPTIONS | options))
