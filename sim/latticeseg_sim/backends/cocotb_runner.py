"""Carries out a script under cocotb, in Icarus or Verilator."""

import contextlib
import importlib.metadata
import logging
import pickle
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from latticeseg._support.cache import cached_build
from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require
from latticeseg._support.files import atomic_write
from latticeseg._support.programs import find_program, run_program
from latticeseg_sim.compiled import Sources
from latticeseg_sim.stimulus.script import Observation, Script

PROGRAMS = {"icarus": "iverilog", "verilator": "verilator"}
WAVEFORM_SUFFIXES = {"icarus": ".fst", "verilator": ".vcd"}
_BUILD_OPTIONS = {"icarus": [], "verilator": ["-Wno-fatal", "--x-initial", "unique", "--no-timing"]}
_RUN_OPTIONS = {"icarus": [], "verilator": ["+verilator+rand+reset+2", "+verilator+seed+1"]}


def check_installed(simulator: str) -> None:
    """Refuse, before any long work, a simulator that cannot run."""
    require("cocotb", "sim")
    require("cocotbext.axi", "sim")
    find_program(PROGRAMS[simulator])


def play_in_cocotb(
    played: Script, sources: Sources, ports: dict[str, int], simulator: str, waveform: Path | None = None
) -> Observation:
    """The top must have `ports`. `waveform` gets the whole run, in the format of `WAVEFORM_SUFFIXES`."""
    check_installed(simulator)
    runner = require("cocotb_tools.runner", "sim").get_runner(simulator)
    runner.log.setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(prefix="latticeseg-") as scratch:
        job = Path(scratch)
        (job / "script.pickle").write_bytes(pickle.dumps((played, ports)))
        sources.write(job)  # For $readmemh.
        waves = job / f"dump{WAVEFORM_SUFFIXES[simulator]}"
        # A failed run may exit; the observation and the results file say what became of it.
        with contextlib.suppress(SystemExit, RuntimeError):
            runner.test(
                test_module="latticeseg_sim.backends.cocotb_bench",
                hdl_toplevel=sources.top,
                hdl_toplevel_lang="verilog",
                build_dir=_built(runner, sources, simulator, waveform is not None),
                test_dir=job,
                seed=0,
                plusargs=[*_RUN_OPTIONS[simulator], f"+dumpfile_path={waves}"],
                extra_env={
                    "LATTICESEG_JOB": scratch,
                    "COCOTB_LOG_LEVEL": "WARNING",
                    "COCOTB_REWRITE_ASSERTION_FILES": "",
                },
                waves=waveform is not None,
                results_xml=str(job / "results.xml"),
                log_file=job / "log.txt",
            )
        seen = _observation(job, simulator)
        if waveform is not None and waves.exists():  # Wrong ports end the run before its first clock.
            with atomic_write(waveform) as target:
                shutil.copyfile(waves, target)
        return seen


def _built(runner: Any, sources: Sources, simulator: str, waves: bool) -> Path:
    runners = require("cocotb_tools.runner", "sim")

    def build(folder: Path) -> None:
        sources.write(folder)
        try:
            runner.build(
                sources=[runners.Verilog(folder / name) for name in sources.compiled],
                hdl_toplevel=sources.top,
                build_dir=folder,
                build_args=_BUILD_OPTIONS[simulator],
                timescale=("1ns", "1ps"),
                waves=waves,
                log_file=folder / "log.txt",
            )
        except (subprocess.CalledProcessError, RuntimeError):
            raise _failure(simulator, folder / "log.txt") from None

    version = run_program([PROGRAMS[simulator], "-V"]).partition("\n")[0]
    cocotb = importlib.metadata.version("cocotb"), require("cocotb", "sim").__file__
    return cached_build(simulator, [sources, waves, _BUILD_OPTIONS[simulator], version, cocotb], build)


def _observation(job: Path, simulator: str) -> Observation:
    if not (job / "observation.pickle").exists():
        raise _failure(simulator, job / "log.txt")
    seen: Observation = pickle.loads((job / "observation.pickle").read_bytes())
    if not seen.faults and "<failure" in (job / "results.xml").read_text():
        seen.faults.append(str(_failure(simulator, job / "log.txt")))
    return seen


def _failure(simulator: str, log: Path) -> LatticesegError:
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    complaint = next((line for line in lines if "error" in line.lower()), "it gave no reason")
    return LatticesegError(f"{simulator} failed: {complaint.replace(f'{log.parent}/', '').strip()}")
