import errno
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import time
import types
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from latticeseg._support import executors, progress
from latticeseg._support.errors import LatticesegError
from latticeseg._support.executors import parallel_map
from latticeseg.images import read_labels
from latticeseg.params import OPTIONS
from latticeseg_tools import commands
from latticeseg_tools.__main__ import program
from latticeseg_tools.cli import main
from latticeseg_tools.commands import bench
from latticeseg_tools.output.outcome import to_json

PROGRAM = [sys.executable, "-m", "latticeseg_tools"]
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8))


def packages_loaded_by(*argv):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *map(str, argv)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_help_and_segment_load_only_what_they_use(tmp_path):
    heavy = {"amaranth", "cocotb", "skimage", "sklearn", "matplotlib", "distributed", "av", "tifffile", "cv2"}
    assert not packages_loaded_by("--help") & {"numba", "scipy", *heavy}
    NOISE.save(tmp_path / "a.png")
    loaded = packages_loaded_by("segment", tmp_path / "a.png", "-o", tmp_path / "b.png")
    assert "numba" in loaded and not loaded & heavy


@pytest.fixture
def help_of(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def shown(*argv):
        with pytest.raises(SystemExit, match="0"):
            main(argv)
        return capsys.readouterr().out

    return shown


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(commands.__path__)])
def test_help_is_short_and_the_long_help_explains_every_option(name, help_of):
    lines, everything = help_of(name, "--help").splitlines(), help_of(name, "--help-all")
    assert len(lines) <= 80 and max(map(len, lines)) <= 80
    assert all(f"\n  --{option.replace('_', '-')}" in everything for option in ["json", "config", *OPTIONS])


def test_help_shows_a_commands_own_options(help_of):
    segment, verilog = help_of("segment", "-h"), help_of("verilog", "-h")
    assert "number of classes" in segment and "--levels" in segment and "--lanes" not in segment
    assert "pixels in a clock" in verilog and "--levels" not in verilog


def test_an_unknown_command_names_the_known_ones(cli):
    assert cli("segmnet").refused("segmnet", "segment")


def test_reports_are_strict_json():
    report = {"a": np.float32("nan"), 1: np.arange(2), "b": (np.True_, float("inf"))}
    assert json.loads(to_json(report)) == {"a": None, "1": [0, 1], "b": [True, None]}


def test_bench_passes_its_settings_and_says_what_did_not_run(cli, monkeypatch):
    def lacking(settings):
        raise LatticesegError("no data")

    known = {
        "echo": types.SimpleNamespace(run=lambda settings: {"quick": settings.quick, "seed": settings.seed}),
        "lacking": types.SimpleNamespace(run=lacking),
        "soak": types.SimpleNamespace(run=lambda settings: {}),
    }
    assert "speed" in cli("bench", "--list", "--json").report
    monkeypatch.setattr(bench, "runnable_modules", lambda package: dict.fromkeys(known, ""))
    for name, module in known.items():
        monkeypatch.setitem(sys.modules, f"latticeseg_tools.bench.{name}", module)
    report = cli("bench", "--quick", "--seed", 7, "--json").report
    assert (report["echo"], report["lacking"]) == ({"quick": True, "seed": 7}, {"not_run": "no data"})
    assert "soak" not in report and "soak" in cli("bench", "--all", "--json").report
    assert cli("bench", "lacking").status == 2
    assert cli("bench", "other").refused("echo, lacking")


def test_long_work_shows_a_bar_and_short_work_none(capsys, monkeypatch):
    assert list(progress.track(range(3), "counting")) == [0, 1, 2] and capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    list(progress.track(range(3), "counting"))
    shown = capsys.readouterr()
    assert "counting" in shown.err and "2/3" in shown.err and not shown.out


def test_parallel_map_keeps_order_takes_few_items_ahead_and_raises():
    items = iter(range(1000))
    results = parallel_map(str, items, jobs=2)
    assert [next(results) for _ in range(3)] == ["0", "1", "2"]
    assert next(items) < 10
    results.close()
    with pytest.raises(ZeroDivisionError):
        list(parallel_map((1).__truediv__, [1, 0, 2], jobs=2))
    with pytest.raises(LatticesegError, match="worker died"):
        list(parallel_map(os._exit, [1, 1], jobs=2))


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed, pytest.raises(LatticesegError, match="no Dask scheduler answers"):
        closed.bind(("127.0.0.1", 0))
        list(parallel_map(str, [1], f"tcp://127.0.0.1:{closed.getsockname()[1]}"))


def batch(folder, count):
    (folder / "in").mkdir()
    for index in range(count):
        NOISE.rotate(index).save(folder / "in" / f"{index}.bmp")
    return [*PROGRAM, "segment", folder / "in", "-o", folder / "out", "--engine", "fixed", "--json"]


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupt_leaves_whole_files_and_a_rerun_finishes(tmp_path, cli, send, number):
    command = batch(tmp_path, 40)
    process = subprocess.Popen([*command, "--jobs", "2"], stderr=subprocess.PIPE, text=True, process_group=0)
    while not any(tmp_path.glob("out/[0-9]*.png")) and process.poll() is None:
        time.sleep(0.01)
    send(process.pid, number)
    complaint = process.communicate(timeout=120)[1]
    assert process.returncode == 130 and complaint.endswith("latticeseg: interrupted\n")
    assert "Traceback" not in complaint and not list(tmp_path.glob("out/.partial*"))
    done = [read_labels(path) for path in tmp_path.glob("out/*.png")]
    report = cli(*command[3:], "--jobs", 1).report
    assert (report["skipped"], report["written"]) == (len(done), 40 - len(done))


def test_any_number_of_jobs_runs_within_few_open_files(tmp_path):
    command = ["sh", "-c", 'ulimit -n 20; exec "$@"', "sh", *batch(tmp_path, 12), "--jobs", str(10**30)]
    assert json.loads(subprocess.check_output(command))["written"] == 12


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (OSError(errno.EMFILE, "Too many open files"), "ulimit -n"),
        (BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable"), "ulimit -u"),
        (RuntimeError("can't start new thread"), "ulimit -u"),
        (MemoryError(), "out of memory"),
    ],
)
def test_a_limit_that_is_reached_gets_one_line(error, remedy, monkeypatch, capsys):
    monkeypatch.setattr(bench, "run", mock.Mock(side_effect=error))
    monkeypatch.setattr(sys, "argv", ["latticeseg", "bench"])
    monkeypatch.setattr(signal, "signal", mock.Mock())
    assert program() == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert remedy in line


def test_verilog_is_written_when_the_home_is_not_writable(tmp_path):
    (tmp_path / "home").touch()
    environment = {"PATH": os.environ["PATH"], "HOME": tmp_path / "home", "TMPDIR": tmp_path}
    subprocess.run([*PROGRAM, "verilog", "--stages", "1", "-o", tmp_path / "ip"], env=environment, check=True)
    assert "module latticeseg_core" in (tmp_path / "ip/latticeseg_core.v").read_text()


def test_concurrent_runs_into_one_folder(tmp_path, cli):
    command = [*batch(tmp_path, 8), "--jobs", "1"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert cli(*command[3:]).report["skipped"] == 8
