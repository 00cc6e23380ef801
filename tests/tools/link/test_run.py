"""`latticeseg run`, through pyserial and a pseudo-terminal with a simulated board behind it."""

import argparse
import contextlib
import os
import select
import threading
import tty
from pathlib import Path

import numpy as np
import pytest
import serial
from PIL import Image

from latticeseg import Params, segment, train
from latticeseg.discs import make_discs
from latticeseg.images import read_image, read_labels, write_labels
from latticeseg.storage import save_model
from latticeseg_sim.oracle import expected_frames
from latticeseg_tools.arguments.shared import flag
from latticeseg_tools.commands import run as command
from latticeseg_tools.link.frames import FrameFinder, Packet

PATIENT = ("--timeout", 120)


@contextlib.contextmanager
def terminal(serve):
    """The name of a terminal. `serve` is given what has been written to it, and returns the answer."""
    master, slave = os.openpty()
    tty.setraw(slave)
    stop = threading.Event()

    def pump():
        while not stop.is_set():
            written = os.read(master, 4096) if select.select([master], [], [], 0.001)[0] else b""
            os.write(master, serve(written))

    thread = threading.Thread(target=pump)
    thread.start()
    try:
        yield os.ttyname(slave)
    finally:
        stop.set()
        thread.join()
        os.close(master)
        os.close(slave)


def board_terminal(port):
    def serve(written):
        port.write(written)
        port.wait(0.001)
        return port.read(port.in_waiting)

    return terminal(serve)


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(make_discs(1, (40, 50), classes=3).image).save("photo.png")
    return "photo.png"


def test_run_saves_the_labels_of_the_fixed_engine(cli, board_port, photo):
    same = ("--classes", 3, "--channels", 1, "--stages", 1, "--smoothness", 2.5)
    assert cli("segment", photo, "-o", "fixed.png", "--engine", "fixed", *same).status == 0
    with board_terminal(board_port(to_board=lambda data: data[:100] + data[101:])) as name:
        ran = cli("run", photo, "--port", name, "--smoothness", 2.5, "--json", *PATIENT)
    report = ran.report
    assert (ran.status, report["pixels"], report["mismatches"], report["errors"]) == (0, 2000, 0, [])
    assert report["traffic"]["retries"] > 0
    assert np.array_equal(read_labels("photo.labels.png"), read_labels("fixed.png"))


def test_a_label_that_differs_gives_status_1(cli, board_port, photo):
    parser, wrong_at = FrameFinder(), 100

    def faulty(data):
        for frame in parser.feed(data):
            payload = bytes(byte ^ (frame.position + n == wrong_at) for n, byte in enumerate(frame.payload))
            yield Packet(frame.kind, frame.epoch, frame.position, frame.acknowledged, payload).encode()

    with board_terminal(board_port(to_host=lambda data: b"".join(faulty(data)))) as name:
        ran = cli("run", photo, "--port", name, "-o", "labels.npy", *PATIENT)
    assert ran.status == 1
    assert "1 of 2000 labels differ" in ran.out


def test_what_the_core_cannot_do_is_refused(cli, board_port, photo):
    Image.new("L", (97, 2)).save("wide.png")
    with board_terminal(board_port()) as name:
        assert cli("run", "wide.png", "--port", name, *PATIENT).refused("97×2", "96×")
        assert cli("run", photo, "--port", name, "--method", "csnn", *PATIENT).refused("method mrf")
    assert not list(Path().glob("*.labels.*"))


@pytest.mark.parametrize("serve", [lambda written: b"", bytes, lambda written: b"$GPGGA,~"])
def test_a_port_that_is_silent_echoes_or_chatters_has_no_board(cli, photo, serve):
    with terminal(serve) as name:
        assert cli("run", photo, "--port", name, "--timeout", 1).refused("no board answers")


def test_bad_paths_are_refused(cli, photo):
    assert cli("run", photo, "--port", "absent").refused("cannot open absent")
    assert cli("run", photo, "--port", photo).refused("cannot open photo.png")
    assert cli("run", photo, "--port", "absent", "-o", photo).refused("photo.png")
    assert cli("run", "absent.png", "--port", "nowhere").refused("absent.png")
    with terminal(lambda written: b"") as name, serial.Serial(name, exclusive=True):
        assert cli("run", photo, "--port", name).refused("cannot open")


@pytest.fixture
def shaded(cli, photo):
    """The photo in a falling light, and the options under which `fixed.png` has its labels."""
    discs = make_discs(1, (64, 90), classes=3)
    levels = np.random.default_rng(0).normal(np.array([200, 130, 60])[discs.truth], 4)
    Image.fromarray((levels * np.linspace(0.4, 1, 90)).astype(np.uint8)).save("shaded.png")
    same = ("--classes", 3, "--channels", 1, "--stages", 1, "--engine", "fixed", "--shading", "fit")
    assert cli("segment", "shaded.png", "-o", "fixed.png", "--save-model", "lit.json", *same).status == 0
    return "shaded.png"


def test_a_core_with_no_shading_drops_no_field_in_silence(cli, board_port, shaded):
    with board_terminal(board_port()) as name:
        assert cli("run", shaded, "--port", name, "--model", "lit.json", *PATIENT).refused("--shading fit")
        assert cli("run", shaded, "--port", name, "--shading", "fit", *PATIENT).refused("shading off")
        ran = cli("run", shaded, "--port", name, *PATIENT)
    assert ran.status == 0 and "unevenly lit" in ran.err


@pytest.mark.slow
def test_a_core_with_shading_is_given_each_picture_s_field_or_none(cli, board_port, photo, shaded):
    options = {"classes": 3, "channels": 1, "stages": 1, "max_width": 96, "shading": "fit"}
    with board_terminal(board_port(options=options)) as name:
        assert cli("run", shaded, "--port", name, "--shading", "fit", *PATIENT).status == 0
        assert cli("run", photo, "--port", name, "--shading", "off", *PATIENT).status == 0
    assert np.array_equal(read_labels("shaded.labels.png"), read_labels("fixed.png"))


@pytest.fixture
def taught(photo):
    """A model whose first class is both the darkest and the brightest."""
    image = read_image(photo)
    truth = np.array([9, 200, 40, 9])[segment(image, 4, channels=1, shading="off").labels]
    save_model("taught.json", train(image, truth=truth, channels=1, pricing="colours", shading="off"))
    return "--model", "taught.json", *PATIENT


def test_a_core_of_gaussians_numbers_a_taught_model_s_labels_but_drops_no_colours(
    cli, board_port, photo, taught
):
    with board_terminal(board_port()) as name:
        assert cli("run", photo, "--port", name, *taught).refused("no colour table")
        assert (
            cli("run", photo, "--port", name, *taught, "--pricing", "gaussians", "-o", "out.png").status == 0
        )
    assert {40, 200} <= set(read_labels("out.png").flat) <= {9, 40, 200}


@pytest.mark.slow
def test_a_core_with_a_colour_table_is_given_the_model_s(cli, board_port, photo, taught):
    options = {"classes": 3, "channels": 1, "stages": 1, "max_width": 96, "pricing": "colours", "reject": 8}
    with board_terminal(board_port(options=options)) as name:
        assert cli("run", photo, "--port", name, *taught, "--reject", 0.1, "-o", "out.png").status == 0
    assert 255 in read_labels("out.png")


@pytest.mark.slow
def test_a_regularizer_core_takes_a_label_map(cli, board_port, photo):
    truth, rng = make_discs(1, (40, 50), classes=3).truth, np.random.default_rng(0)
    write_labels("rough.png", np.where(rng.random(truth.shape) < 0.1, 0, truth))
    write_labels("many.png", truth + 5)
    same = ("--engine", "fixed", "--regularize", 1)
    assert cli("regularize", "rough.png", "-o", "fixed.png", *same).status == 0
    with board_terminal(board_port(options={"core": "regularizer", "regularize": 1})) as name:
        assert cli("run", "rough.png", "--port", name, *PATIENT).status == 0
        assert cli("run", "many.png", "--port", name, *PATIENT).refused("labels 0 to 3")
    assert np.array_equal(read_labels("rough.labels.png"), read_labels("fixed.png"))


def test_a_frame_core_is_expected_to_count_transparent_pixels(tmp_path):
    random = np.random.default_rng(0)
    image = random.integers(0, 256, (24, 24, 4), np.uint8)
    image[..., 3] = 255 * (random.random((24, 24)) < 0.4)
    Image.fromarray(image).save(tmp_path / "holes.png")
    args = argparse.Namespace(image=tmp_path / "holes.png", model=None, options={})
    job = command._job(args, Params(converge=True, classes=3).resolve())
    (frame,) = expected_frames(job.design, [job.pixels])
    assert np.array_equal(job.expected, frame.labels)


@pytest.mark.slow
def test_run_returns_the_objects_of_a_board_that_finds_them(cli, board_port, photo):
    built = {"classes": 3, "channels": 1, "stages": 1, "pixel_format": "yuv422", "connectivity": 4}
    port = board_port(
        options=built | {"max_width": 96, "objects": True}, to_host=lambda data: data[:150] + data[151:]
    )
    common = "--min-area", 2, "--smoothness", 0.2
    flags = [word for name, value in built.items() for word in (flag(name), value)]
    cli("segment", photo, "-o", "a.png", "--engine", "fixed", "--object-table", "fixed.csv", *flags, *common)
    with board_terminal(port) as name:
        ran = cli("run", photo, "--port", name, "--object-table", "board.csv", "--json", *common, *PATIENT)
    board, fixed = (Path(f"{name}.csv").read_text().splitlines() for name in ("board", "fixed"))
    assert (ran.status, ran.report["object_mismatches"]) == (0, 0)
    assert sorted(board) == sorted(fixed) and ran.report["objects"] == len(fixed) - 1 > 20
