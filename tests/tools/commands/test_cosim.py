import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image
from skimage import data

from latticeseg.images import read_labels
from latticeseg_hdl.lattice import neuron
from latticeseg_sim import cosimulation
from latticeseg_sim.backends import sources

CORE = ["--classes", 2, "--stages", 2, "--max-width", 64]


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(data.camera()).resize((60, 40)).save("photo.png")
    return "photo.png"


def test_a_photo_passes_at_a_beat_a_clock(cli, photo):
    ran = cli("cosim", photo, *CORE, "--json")
    report, flow = ran.report, ran.report["dataflow"]
    assert (ran.status, report["pixels"], report["mismatches"]) == (0, 2400, 0)
    assert report["cycles"] == flow["latency"] + 2400 == flow["predicted_frame_cycles"]


def test_other_images_sizes_and_smoothness_need_no_new_simulator(cli, photo, monkeypatch):
    used, bench = [], cosimulation.CoreBench
    monkeypatch.setattr(
        cosimulation, "CoreBench", lambda library, **rest: used.append(library.path) or bench(library, **rest)
    )
    cli("cosim", photo, *CORE)
    Image.fromarray(data.coins()).resize((33, 20)).save("coins.png")
    ran = cli("cosim", "coins.png", photo, *CORE, "--smoothness", 0.7, "--edge-sigma", 3, "--json")
    assert (ran.status, ran.report["frames"], ran.report["pixels"]) == (0, 2, 660 + 2400)
    assert len(used) == 3 and len(set(used)) == 1


def test_the_rtl_engine_gives_the_fixed_engines_labels(cli, photo):
    for engine in ("rtl", "fixed"):
        assert cli("segment", photo, "-o", f"{engine}.npy", "--engine", engine, *CORE).status == 0
    assert np.array_equal(np.load("rtl.npy"), np.load("fixed.npy"))


def test_the_regularizer_core_keeps_a_maps_values(cli, photo):
    np.save("map.npy", np.random.default_rng(0).choice([-7, 3, 900], (20, 30)))
    core = ["--regularize", 1, "--no-control", "--max-width", 30]
    for engine in ("rtl", "fixed"):
        assert cli("regularize", "map.npy", "-o", f"{engine}.npy", "--engine", engine, *core).status == 0
    assert np.array_equal(np.load("rtl.npy"), np.load("fixed.npy"))
    assert not np.array_equal(np.load("rtl.npy"), read_labels("map.npy"))


def test_a_fitted_core_runs_from_reset_with_its_port_idle(cli, photo):
    ran = cli(
        "cosim", photo, *CORE, "--from-reset", "--simulator", "icarus", "--waveform", "run.fst", "--json"
    )
    assert (ran.status, ran.report["pixels"], ran.report["mismatches"]) == (0, 2400, 0)
    assert ran.report["waveform"] == "run.fst"


def test_the_camera_report_follows_the_sinks_speed(cli, photo):
    def film(*traffic):
        ran = cli("cosim", photo, *CORE, "--timing", "80x50@60", *traffic, "--json")
        assert ran.status == 0
        return ran.report["camera"], {
            station["name"]: station for station in ran.report["dataflow"]["stations"]
        }

    camera, stations = film("--timeline", "flow.svg")
    assert camera["keeps_up"] and camera["fifo_depth"] == 0
    assert list(stations) == ["input", "start", "stage 1", "stage 2", "output"]
    assert stations["input"]["idle_cycles"] == 2 * 39 * 20
    assert "stage 2" in "".join(ET.parse("flow.svg").getroot().itertext())

    # A frame has 4000 clocks for its 2400 beats, so the sink must be ready in over 60% of them.
    camera, stations = film("--stall", "2:1")
    assert camera["keeps_up"] and camera["fifo_depth"] > 0 and stations["input"]["held_cycles"] > 0
    assert not film("--stall", "4:3")[0]["keeps_up"]
    assert not film("--clock", 0.14)[0]["keeps_up"]


def test_a_camera_core_is_driven_at_its_pins(cli, photo):
    core = ["--classes", 2, "--stages", 1, "--lanes", 2, "--max-width", 64, "--no-control", "--camera"]
    ran = cli("cosim", photo, *core, "--timing", "80x50@60", "--clock", 0.17, "--json")
    assert (ran.status, ran.report["pixels"], ran.report["camera"]["pins_checked"]) == (0, 4800, True)


def test_a_mismatch_gives_status_1_and_a_waveform(cli, photo, monkeypatch, tmp_path):
    # The faulty Verilog must not pass for the real one in the cache.
    version = sources._generator_version()
    monkeypatch.setattr(sources, "_generator_version", lambda: f"{version}, with reversed scores")
    winner = neuron.winner
    monkeypatch.setattr(
        neuron, "winner", lambda pipeline, scores, before: winner(pipeline, scores[::-1], before)
    )
    ran = cli("cosim", photo, "--classes", 2, "--stages", 1, "--max-width", 64, "--no-control")
    assert ran.status == 1 and "FAIL" in ran.out and "stage 1, frame 0, pixel x=0 y=0, class 0" in ran.out
    assert (tmp_path / "cosim-mismatch.vcd").stat().st_size > 0


@pytest.mark.slow
def test_a_full_hd_photo(cli, photo):
    Image.fromarray(data.coffee()).resize((1920, 1080)).save("hd.png")
    report = cli("cosim", "hd.png", "--json").report
    assert (report["pixels"], report["mismatches"]) == (1920 * 1080, 0)
    assert report["cycles"] == report["dataflow"]["latency"] + 1920 * 1080


def test_users_can_run_the_regression_on_their_own_image(cli, photo):
    ran = cli("cosim", photo, *CORE, "--regression", "--json")
    assert ran.status == 0 and ran.report["frames"] > 20 and ran.report["registers_read"] > 100


@pytest.mark.parametrize(
    ("argv", "word"),
    [
        ([], "image"),
        (["photo.png", "--method", "regions"], "software only"),
        (["photo.png", "--max-width", 16], "max_width"),
        (["photo.png", "--timing", "8k"], "timing"),
        (["photo.png", "--stall", "100%"], "pause pattern"),
        (["photo.png", "--clock", 100], "--timing"),
        (["photo.png", "--waveform", "photo.png"], ".vcd"),
        (["photo.png", "--frames", 10**9], "--frames"),
        (["photo.png", "--timing", "80x50@60", "--simulator", "icarus"], "cxxrtl"),
    ],
)
def test_bad_input_is_refused(cli, photo, argv, word):
    assert cli("cosim", *argv).refused(word)
