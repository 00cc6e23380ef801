"""Camera timing into the emitted Verilog, on a clock unrelated to the core's."""

import functools

import numpy as np
import pytest

from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_hdl.ports import input_format
from latticeseg_hdl.verilog.emission import TOP, emit
from latticeseg_sim.compiled import Simulator, compile_verilog
from latticeseg_sim.oracle import expected_frames
from latticeseg_sim.stimulus.pictures import random_model, random_picture
from latticeseg_sim.stimulus.vectors import Beats, pack

CORE_PS = 10_000
HEIGHT, WIDTH = 14, 21
SMALL = {"classes": 2, "channels": 1, "stages": 1, "lanes": 2, "camera_fifo": 16, "max_width": 32}
DVP = SMALL | {"camera_bus": "dvp", "pixel_format": "rgb565", "channels": 3}
VIDEO = ["camera_vsync", "camera_de", "camera_data"]
OUTPUT = [f"m_axis_video_t{name}" for name in ("data", "user", "last")]


@functools.cache
def compiled(options):
    params = Params(camera=True, **dict(options)).resolve()
    design = Design.of(params, (HEIGHT, WIDTH), random_model(params, np.random.default_rng(3)))
    return design, compile_verilog(emit(design), TOP)


class Rig:
    def __init__(self, camera_ps, options=SMALL):
        self.design, library = compiled(tuple(options.items()))
        self.simulator = simulator = Simulator(library, {"aclk": CORE_PS, "camera_clk": camera_ps})
        enable = ["camera_enable"] * ("camera_enable" in library.widths)
        self.camera = simulator.source(VIDEO + enable, clock="camera_clk")
        self.sink = simulator.sink(OUTPUT, "m_axis_video_tvalid", "m_axis_video_tready")
        self.registers = {register.name: register for register in self.design.registers}
        self.rng = np.random.default_rng(camera_ps)
        simulator["s_axi_ctrl_rready"] = simulator["s_axi_ctrl_bready"] = 1
        self.reset()

    def reset(self, clocks=1):
        self.simulator["aresetn"] = 0
        self.simulator.run(clocks)
        self.simulator["aresetn"] = 1
        self.sink.take()

    def picture(self, shape=None):
        return random_picture(self.design, self.rng, shape)

    def film(self, pixels, vsync="high", gap=2, blanking=70):
        """Queue a frame, after a vertical blanking in which the data pins carry rubbish."""
        form = input_format(self.design.params.replace(lanes=1))
        height, width = pixels.shape[:2]
        data = self.rng.integers(0, 2**form.pixel_bits, (height, width + gap))
        data[:, :width] = np.reshape(pack(pixels, form).numbers(), (height, width))
        de = np.tile(np.arange(width + gap) < width, height)
        de, data = np.pad(de, (blanking, 0)), np.pad(data.ravel(), (blanking, 0), "wrap")
        time = np.arange(len(de))
        pulse = (time >= blanking - 12) & (time < blanking - 9)
        valid = (time >= blanking) & (time < len(de) - gap)
        level = {"high": pulse, "low": ~pulse, "frame valid": valid}[vsync]
        self.camera.send(dict(zip(VIDEO, (level, de, data), strict=True)))

    def play(self, until=None):
        assert self.simulator.run(100_000, self.camera, until or self.camera.queued)

    def output(self):
        """The frames that have come, once the camera is done."""
        self.play()
        self.simulator.run(400)
        taken, (data, user, last) = self.sink.take(), OUTPUT
        beats = Beats(taken.bytes[data], taken[user] > 0, taken[last] > 0)
        starts = np.flatnonzero(beats.user).tolist()
        assert starts[:1] == [0] or not len(beats)
        return [listed(beats[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=False)]

    def expected(self, frames, design=None):
        return [listed(frame.beats) for frame in expected_frames(design or self.design, frames)]

    def transfer(self, valids, done, **ports):
        for name, value in (ports | dict.fromkeys(valids, 1)).items():
            self.simulator[f"s_axi_ctrl_{name}"] = value
        for awaited in (valids[0].replace("valid", "ready"), done):
            while not self.simulator[f"s_axi_ctrl_{awaited}"]:
                self.simulator.run(1)
            self.simulator.run(1)
            for name in valids:
                self.simulator[f"s_axi_ctrl_{name}"] = 0

    def write(self, name, value):
        self.transfer(
            ["awvalid", "wvalid"], "bvalid", awaddr=self.registers[name].address, wdata=value, wstrb=15
        )

    def errors(self):
        self.transfer(["arvalid"], "rvalid", araddr=self.registers["errors"].address)
        flags = self.registers["errors"].unpack(self.simulator["s_axi_ctrl_rdata"])
        return {name for name, raised in flags.items() if raised}


def listed(beats):
    return beats.numbers(), beats.last.tolist()


@pytest.mark.parametrize("camera_ps", [6_130, 10_000, 37_019])
@pytest.mark.parametrize("vsync", ["high", "low", "frame valid"])
def test_frames_are_exact(camera_ps, vsync):
    rig = Rig(camera_ps)
    frames = [rig.picture() for _ in range(3)]
    for pixels in frames:
        rig.film(pixels, vsync, gap=1, blanking=120)
    assert rig.output() == rig.expected(frames)
    assert rig.errors() == set()


def test_a_frame_already_under_way_at_power_up_is_skipped():
    rig = Rig(13_007)
    rig.camera.send(dict(zip(VIDEO, ([1] * 50, np.arange(50) % 9 > 0, [7] * 50), strict=True)))
    pixels = rig.picture()
    rig.film(pixels, "low")
    assert rig.output() == rig.expected([pixels])
    assert rig.errors() == set()


@pytest.mark.parametrize("camera_ps", [6_130, 13_007])
def test_the_frame_after_an_overflow_is_exact(camera_ps):
    rig = Rig(camera_ps)
    frames = [rig.picture() for _ in range(4)]
    ends = []
    for pixels in frames:
        rig.film(pixels, blanking=200)
        ends.append(rig.camera.queued)
    # A stall keeps the first frame in the core while the second arrives.
    rig.sink.pause([0])
    rig.play(ends[1] - 200)
    assert "overflow" in rig.errors()
    rig.sink.pause([1])
    got, expected = rig.output(), rig.expected(frames)
    assert got[-2:] == expected[-2:]
    assert got[:2] != expected[:2]
    assert all(last == expected[0][1] for _, last in got)


def test_the_frame_after_a_short_one_is_exact():
    rig = Rig(6_130)
    short, whole = rig.picture(), rig.picture()
    short[2:] = 0
    rig.film(short[:2])
    rig.film(whole, "low", blanking=400)
    assert rig.output() == rig.expected([short, whole])
    assert rig.errors() == {"short_line"}


def test_a_taller_frame_can_be_committed_in_the_blanking():
    rig = Rig(13_007)
    rig.film(rig.picture())
    rig.output()
    rig.write("height", HEIGHT + 3)
    rig.write("commit", 1)
    taller = Design.of(rig.design.params, (HEIGHT + 3, WIDTH), rig.design.model)
    pixels = rig.picture((HEIGHT + 3, WIDTH))
    rig.film(pixels)
    assert rig.output() == rig.expected([pixels], taller)
    assert rig.errors() == set()


@pytest.mark.parametrize("camera_ps", [6_130, 97_001])
@pytest.mark.parametrize("clocks", [1, 60])
@pytest.mark.parametrize("backlog", [False, True])
def test_reset_in_mid_frame_forgets_that_frame(camera_ps, clocks, backlog):
    rig = Rig(camera_ps)
    if backlog:
        rig.write("control", 0)
    rig.film(rig.picture())
    rig.play(rig.camera.queued - 150)
    pixels = rig.picture()
    rig.film(pixels)
    rig.reset(clocks)
    assert rig.output() == rig.expected([pixels])
    assert rig.errors() == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"lanes": 1, "camera_fifo": 8},
        {"lanes": 4, "channels": 3, "pixel_bits": 10, "camera_fifo": 4, "tlast": "frame"},
        {"lanes": 8, "pixel_bits": 12, "camera_fifo": 100},
    ],
)
def test_other_beats(options):
    rig = Rig(10_211, SMALL | options)
    frames = [rig.picture() for _ in range(3)]
    for pixels in frames:
        rig.film(pixels, blanking=120)
    assert rig.output() == rig.expected(frames)
    assert rig.errors() == set()


@pytest.mark.slow
@pytest.mark.parametrize("enabled", [1, 0.4])
def test_a_dvp_bus_gives_the_red_end_first_and_only_enabled_bytes_count(enabled):
    rig = Rig(6_130, DVP)
    frames = [rig.picture() for _ in range(2)]
    for pixels in frames:
        red, green, blue = np.moveaxis(pixels, 2, 0)
        clocks = [(vsync, 0, 0, 0) for vsync in [0] * 150 + [1, 0]]
        for line in np.dstack([red & 0xF8 | green >> 5, green << 3 & 0xE0 | blue >> 3]).reshape(HEIGHT, -1):
            for byte in line.tolist():
                clocks += [(0, 1, rig.rng.integers(256), 0)] * (rig.rng.geometric(enabled) - 1)
                clocks.append((0, 1, byte, 1))
            clocks.append((0, 0, 99, rig.rng.integers(2)))
        rig.camera.send(dict(zip([*VIDEO, "camera_enable"], np.transpose(clocks), strict=True)))
    assert rig.output() == rig.expected(frames)
    assert rig.errors() == set()


@pytest.mark.slow
def test_a_line_scan_camera_needs_no_vsync_and_goes_on_after_an_overflow():
    rig = Rig(13_007, SMALL | {"line_scan": True})

    def lines(pixels):
        data = np.pad(pixels[:, :, 0], [(0, 0), (0, 3)]).ravel()
        rig.camera.send(dict(zip(VIDEO, (0, np.arange(len(data)) % (WIDTH + 3) < WIDTH, data), strict=True)))

    def aborted():
        rig.play()
        rig.simulator.run(200)
        rig.write("abort", 1)
        return rig.output()

    rig.camera.send(dict(zip(VIDEO, (0, np.arange(40) < 9, 7), strict=True)))  # The end of a line.
    lines(first := rig.picture((3 * HEIGHT, WIDTH)))
    assert aborted() == rig.expected([first]) and rig.errors() == set()

    rig.sink.pause([0])
    lines(rig.picture((5 * HEIGHT, WIDTH)))
    rig.play()
    rig.sink.pause([1])
    rig.simulator.run(400)
    lines(last := rig.picture())
    ((found, _),), ((expected, _),) = aborted(), rig.expected([last])
    below_the_seam = (HEIGHT - 1) * (WIDTH + 1) // 2
    assert found[-below_the_seam:] == expected[-below_the_seam:] and "overflow" in rig.errors()
