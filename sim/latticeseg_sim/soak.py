"""One trial of the soak: a random core under the regression, and a small frame of it under Icarus."""

import contextlib
import dataclasses
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.params import MAX_CLASSES, Params
from latticeseg.picture.pixel_formats import WORD_BYTES
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.datapaths.multiscale import MultiscaleKind
from latticeseg_hdl.design import check_buildable
from latticeseg_hdl.verilog.emission import TOP, emit
from latticeseg_sim.backends import four_state
from latticeseg_sim.backends.bench import CoreBench
from latticeseg_sim.backends.playback import play
from latticeseg_sim.checking.regression import regression
from latticeseg_sim.checking.verdict import Verdict, judge, summed
from latticeseg_sim.compiled import compile_verilog
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures

# Compiling takes longer than running, so most cores are small.
_NEURONS = (2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5, 6, 6, 8, 8, 16)
_WIDE_NEURONS = (16, 24, 32)
_LONG_SIDE = 420
_LONG_SHARE = 0.97


@dataclasses.dataclass(frozen=True)
class Trial:
    """`seed` and `index` decide everything. With `updates`, a deep core runs until it has made as many."""

    seed: int
    index: int
    updates: int = 0
    wide: bool = False


@dataclasses.dataclass(frozen=True)
class TrialResult:
    trial: Trial
    options: dict[str, Any]
    verdict: Verdict
    unknowns: list[str]
    """Outputs that Icarus found X, or other than CXXRTL did."""

    @property
    def passed(self) -> bool:
        return self.verdict.passed and not self.unknowns


def random_options(rng: np.random.Generator, wide: bool = False) -> dict[str, Any]:
    """The options of a small core that hardware can build. Every option that shapes gateware varies.

    Most have few neurons, to compile quickly; a `wide` one has 4 or 8 lanes.
    """

    def pick(*choices: Any) -> Any:
        return choices[rng.integers(len(choices))]

    def chance(share: float) -> bool:
        return bool(rng.random() < share)

    core, control, neurons = (
        pick(*["stream"] * 7, "frame", "frame", "regularizer"),
        chance(0.8),
        pick(*(_WIDE_NEURONS if wide else _NEURONS)),
    )
    lanes = pick(*(lanes for lanes in ((4, 8, 8) if wide else (1, 2, 4, 8)) if 2 * lanes <= neurons))
    classes = int(rng.integers(2, neurons // lanes + 1))
    options = {
        "core": core,
        "control": control,
        "lanes": lanes,
        "classes": classes,
        "max_width": pick(
            1, lanes + 1, 16, 256 * lanes * (core != "frame") or 8, *rng.integers(5, 40, 6).tolist()
        ),
        "max_height": int(rng.integers(1, 20)) if core == "frame" else pick(16, 100, 65_535),
        "palette": chance(0.15),
        "compact": chance(0.25),
        "tlast": pick("line", "line", "frame", "packet"),
    }
    if core == "regularizer" or (neurons <= 4 and chance(0.08)):
        options |= {
            "regularize": pick(1, 1, 2) if lanes == 1 else 1,
            "size_weight": pick(0.0, 0.001, 0.05, 0.5),
        }
        # Large enough for the size term to act.
        options |= {"boundary_weight": pick(0.1, 0.5, 2.0), "max_width": pick(20, 70), "max_height": 40}
    if core == "regularizer":
        return _with_ports(options | {"classes": int(rng.integers(2, 17))}, rng.spawn(1)[0])
    options |= {
        "method": pick("mrf", "mrf", *getattr(kind_of(Params(core=core)), "methods", ())),
        "stages": max(1, min(3, neurons // (lanes * classes))),
        "weights": pick("potts", "paper"),
        "update": pick("clamp", "clamp", "normalize"),
        "delta": pick(0.5, 0.5, 1.0, 0.25, 0.1, 0.3),
        "activation_bits": pick("auto", int(rng.integers(1, 13)), 2, 3) if neurons <= 4 else pick(1, 2, 3),
        "cost_bits": pick(6, int(rng.integers(1, 13))),
        "mean_fraction_bits": int(rng.integers(0, 5)),
        "pixel_bits": pick(8, 8, 10, 12),
        "channels": pick(1, 3) if wide or lanes * classes <= 6 else 1,
        "cost_unit": pick("multipliers", "multipliers", "tables"),
        "variance": pick("diagonal", "spherical"),
        "robust": pick(True, True, False),
        "smoothness": pick(0.4, 1.5, 3.0),
        "max_iterations": int(rng.integers(1, 9)),
        "statistics": control and chance(0.25),
        "adapt": core == "stream" and chance(0.2),
        "shading": pick("off", "off", "off", "fit"),
    }
    if options["adapt"]:
        options |= {"adapt_rate": pick(1.0, 0.5, 0.01), "adapt_limit": pick(0.02, 0.35, 1.0)}
    elif core == "stream" or options["method"] != "mrf":
        options |= {"pricing": pick("gaussians", "gaussians", "colours", "input"), "table_bits": pick(2, 3)}
    if options.get("pricing") != "input" and classes < MAX_CLASSES and chance(0.2):
        options["reject"] = pick(1.0, 4.0)
    if core == "stream" and neurons <= 8 and chance(0.2):
        options |= {"coarse": pick(2, 4, 8), "method": "mrf"}
    if core == "frame" and lanes == 1 and chance(0.6):
        options |= {"method": pick(*MultiscaleKind.methods), "converge": chance(0.5)}
        options |= {"scans": pick(1, 2, 3, 4), "levels": pick(2, 3, 6), "detail": pick(0.0, 0.5, 1.0, 0.3)}
    return _with_ports(options, rng.spawn(1)[0])


def _with_ports(options: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """Some of the options that add a port or change one, of those that this core can have."""
    connectivity, pixel_format = int(rng.choice([4, 8])), str(rng.choice([*WORD_BYTES, "yuv422"]))
    colour = {} if pixel_format == "yuv422" else {"channels": 3}
    extras: list[tuple[float, dict[str, Any]]] = [
        (0.3, {"objects": True, "connectivity": connectivity, "min_area": int(rng.integers(1, 4))}),
        (0.25, {"pixel_format": pixel_format, "pixel_bits": 8, **colour}),
        (0.2, {"overlay": True}),
        (0.4, {"line_scan": True}),
    ]
    for share, extra in extras:
        if rng.random() < share:
            with contextlib.suppress(LatticesegError):
                check_buildable(Params(**options | extra))
                options = options | extra
    return options


def deep_options(rng: np.random.Generator) -> dict[str, Any]:
    """The options of a core that makes many updates for each simulated clock."""
    lanes = int(rng.choice([2, 4]))
    return {
        "lanes": lanes,
        "stages": 32 // lanes,
        "classes": int(rng.integers(2, 4)),
        "channels": 1,
        "delta": float(rng.choice([0.5, 0.25])),
        "max_width": int(rng.integers(_LONG_SIDE, 2048)),
        "shading": str(rng.choice(["off", "fit"])),
    }


def run_trial(trial: Trial) -> TrialResult:
    rng = np.random.default_rng([trial.seed, trial.index, bool(trial.updates)])
    options = deep_options(rng) if trial.updates else random_options(rng, trial.wide)
    params = kind_of(Params(**options)).spec
    # With no control port this size is the only one, so it must span bands and cells.
    has_cells = params.shading == "fit" or params.coarse > 1
    tallest = 40 if (params.regularize or has_cells) and not params.control else 8
    widest = 40 if has_cells else 12
    shape = (
        min(int(rng.integers(3, tallest + 1)), params.max_height),
        min(int(rng.integers(3, widest)), params.max_width),
    )
    design = pictures.random_design(params, shape, rng)
    verilog = emit(design)
    library = compile_verilog(verilog, TOP, fast=bool(trial.updates))

    def verdict_of(scenario: Scenario) -> Verdict:
        return judge(scenario, play(scenario.finish(), CoreBench(library)))

    verdict = verdict_of(regression(design, int(rng.integers(2**32))))
    while verdict.passed and verdict.pixel_updates < trial.updates:
        scenario = regression(design, int(rng.integers(2**32)), _LONG_SIDE)
        scenario.pauses |= {
            port: pictures.bursts(_LONG_SHARE, rng, int(rng.choice([1, 40]))) for port in ("input", "output")
        }
        verdict = summed([verdict, verdict_of(scenario)])

    small = Scenario(design, {"output": pictures.bursts(0.7, rng)})
    for _ in range(2):
        small.send_frame(pictures.random_picture(design, rng))
    bench = CoreBench(library, monitors=four_state.every_port(library))
    verdict = summed([verdict, judge(small, play(small.finish(), bench))])
    return TrialResult(
        trial, options, verdict, four_state.replay(verilog, library, bench.monitors["ports"].take())
    )
