"""The host's code against simulated top levels, bit by bit at their pins."""

import numpy as np
import pytest

import latticeseg
from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg_hdl.boards import BOARDS
from latticeseg_hdl.design import Design
from latticeseg_sim.oracle import expected_frames
from latticeseg_sim.stimulus.pictures import random_model, random_picture
from latticeseg_tools.link.channel import Channel
from latticeseg_tools.link.frames import FrameFinder
from latticeseg_tools.link.remote import RemoteCore

PATIENCE = 60
MODEL = ClassModel(np.array([[60.0], [126.0], [190.0]]), np.full((3, 1), 30.0**2))


def connect(port):
    channel = Channel(port, PATIENCE)
    return RemoteCore(channel), channel.traffic


def wrong_labels(core, shape, seed=0, **options):
    design = Design.of(core.params(options), shape, MODEL)
    pixels = random_picture(design, np.random.default_rng(seed))
    expected = latticeseg.segment(pixels, engine="fixed", model=MODEL, stages=1, **options).labels
    core.configure(design)
    return np.count_nonzero(core.process(pixels) != expected)


def noisy(rate, seed):
    """A wire that drops, changes and invents bytes, each at a third of `rate`."""
    rng = np.random.default_rng(seed)

    def wire(data):
        result = bytearray(data)
        for index in np.flatnonzero(rng.random(len(data)) < rate)[::-1]:
            stray = int(rng.choice([0x7E, 0x7D, rng.integers(256)]))
            result[index : index + 1] = [[], [stray], [stray, data[index]]][rng.integers(3)]
        return bytes(result)

    return wire


def test_the_core_reports_its_build(board_port):
    core, _ = connect(board_port())
    params = core.params({"smoothness": 2.0, "classes": "auto"})
    assert params.resolve() == Params(classes=3, channels=1, stages=1, max_width=96, smoothness=2.0).resolve()
    with pytest.raises(LatticesegError, match="has classes 3, not 4"):
        core.params({"classes": 4})


def test_frames_of_any_size_and_settings_are_exact(board_port):
    core, traffic = connect(board_port())
    assert wrong_labels(core, (9, 96)) == 0
    assert wrong_labels(core, (1, 1)) == 0
    assert wrong_labels(core, (300, 1)) == 0
    assert wrong_labels(core, (7, 13), smoothness=0.3) == 0
    assert core.read("frame_count", "width") == [4, 13]
    assert (core.errors(), traffic.retries) == ([], 0)


def test_registers_hold_the_special_bytes_and_flag_errors(board_port):
    port = board_port()
    core, _ = connect(port)
    assert wrong_labels(core, (2, 2)) == 0
    assert port.simulator["led_r_0__io"] == 1
    core.write({"width": 0x7E7D5E5D, "commit": 1})
    assert core.read(*["width"] * 100) == [0x7E7D5E5D] * 100
    assert core.errors() == ["bad_settings"]
    assert port.simulator["led_r_0__io"] == 0


def test_the_wire_stays_full_despite_an_adapters_latency(board_port):
    port = board_port(latency=0.002)
    core, traffic = connect(port)
    design = Design.of(core.params({}), (90, 96), MODEL)
    core.configure(design)
    started = port.seconds
    core.process(random_picture(design, np.random.default_rng(1)))
    bare_seconds = 90 * 96 * 10 / BOARDS["icebreaker"].baud
    assert traffic.retries == 0
    assert bare_seconds / (port.seconds - started) > 0.8


@pytest.mark.parametrize("skew", [0.975, 1.025])
def test_the_baud_rates_need_not_be_equal(board_port, skew):
    core, traffic = connect(board_port(baud=skew * BOARDS["icebreaker"].baud))
    assert (wrong_labels(core, (8, 50)), traffic.retries) == (0, 0)


@pytest.mark.parametrize(("to_board", "to_host"), [(0.003, 0), (0, 0.01), (0.01, 0.01)])
def test_damage_in_either_direction_is_repaired(board_port, to_board, to_host):
    port = board_port(to_board=noisy(to_board, 1), to_host=noisy(to_host, 2), latency=0.0005)
    core, traffic = connect(port)
    assert wrong_labels(core, (25, 81)) == 0
    assert traffic.retries > 3
    assert (core.read("frame_count"), core.errors()) == ([1], [])


def test_a_request_that_arrives_twice_acts_once(board_port):
    core, _ = connect(board_port(to_board=lambda data: 2 * data))
    assert wrong_labels(core, (6, 50)) == 0
    assert (core.read("frame_count"), core.errors()) == ([1], [])


@pytest.mark.parametrize("lost", range(4))
def test_whole_requests_and_replies_may_vanish(board_port, lost):
    parser, counts = FrameFinder(), {"requests": 0, "replies": 0}

    def kept(what):
        counts[what] += 1
        return counts[what] % 7 != lost

    port = board_port(
        to_board=lambda data: data * kept("requests"),
        to_host=lambda data: b"".join(frame.encode() for frame in parser.feed(data) if kept("replies")),
    )
    core, _ = connect(port)
    assert wrong_labels(core, (10, 40)) == 0
    assert (core.read("frame_count"), core.errors()) == ([1], [])


def test_a_host_that_ignores_flow_control_loses_nothing(board_port):
    port = board_port(latency=0.01)
    channel = Channel(port, PATIENCE)
    # Said to have no results, these reads are sent at full speed, and their results overrun the rings.
    channel.exchange(b"\0\0\0" * 400, 0)
    assert channel.traffic.retries > 0
    assert channel.exchange(b"", 1600) == b"GESL" * 400


def test_a_new_session_survives_one_that_stopped_in_mid_frame(board_port):
    port = board_port()
    core, _ = connect(port)
    design = Design.of(core.params({}), (40, 96), MODEL)
    core.configure(design)

    def interrupt(done, total):
        if done > total / 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        core.process(random_picture(design, np.random.default_rng(0)), interrupt)
    port.write(b"\x7e\x01\x7d")
    core, _ = connect(port)
    assert wrong_labels(core, (5, 20)) == 0
    assert (core.read("frame_count"), core.errors()) == ([1], [])


def test_the_reset_button_ends_a_session(board_port):
    port = board_port()
    core, _ = connect(port)
    port.press_reset()
    with pytest.raises(LatticesegError, match="reset while in use"):
        core.read("identity")
    assert wrong_labels(connect(port)[0], (3, 9)) == 0


def test_a_cut_wire_is_given_up(board_port):
    port = board_port()
    channel = Channel(port, patience=0.5)
    port.to_board = lambda data: b""
    with pytest.raises(LatticesegError, match="no progress"):
        channel.exchange(b"\0\0\0", 4)


@pytest.mark.slow
def test_positions_wrap_around(board_port):
    core, _ = connect(board_port(to_board=noisy(2e-4, 3), to_host=noisy(2e-4, 4)))
    assert core.read(*["identity"] * 23_000) == [int.from_bytes(b"LSEG")] * 23_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, board.options) for name, board in BOARDS.items()),
        ("icebreaker", {"classes": 2, "lanes": 8, "stages": 1, "pixel_bits": 10, "tlast": "frame"}),
        ("icebreaker", {"classes": 9, "lanes": 2, "stages": 1, "channels": 1, "tlast": "packet"}),
        ("icebreaker", {"method": "boundary", "lanes": 4, "stages": 2, "channels": 1, "regularize": 1}),
        ("ulx3s", {"core": "frame", "channels": 1, "max_width": 32, "max_height": 32}),
        ("tangnano9k", {"adapt": True, "method": "csnn", "stages": 1, "channels": 1, "pixel_bits": 12}),
        ("icebreaker", {"core": "regularizer", "classes": 16, "regularize": 1}),
    ],
)
def test_every_board_and_kind_of_core(board_port, name, options):
    core, _ = connect(board_port(name, options, to_board=noisy(5e-4, 5), to_host=noisy(2e-3, 6)))
    params, rng = core.params({}).resolve(), np.random.default_rng(7)
    assert params == Params(**options).replace(cost_unit="auto").resolve()
    design = Design.of(params, (19, 27), random_model(params, rng))
    frames = [random_picture(design, rng) for _ in range(2)]
    core.configure(design)
    for pixels, expected in zip(frames, expected_frames(design, frames), strict=True):
        assert np.array_equal(core.process(pixels), expected.labels)
    assert core.errors() == []
