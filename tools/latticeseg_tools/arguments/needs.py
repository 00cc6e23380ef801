"""When each option can act, so that a flag which cannot is not passed over in silence.

An option joins through its group or by name, here or in its command's own `NEEDS`.
"""

import argparse
import dataclasses
import types
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from latticeseg.params import GROUPS, HARDWARE_GROUPS, OPTIONS, Params


@dataclasses.dataclass(frozen=True)
class Need:
    """`options`, which may be whole groups, have no effect in the case that `unmet` puts into words.

    `met` gets the run: the fields of its `Params`, its arguments and the name of its `command`.
    """

    options: Collection[str]
    unmet: str
    met: Callable[[Any], object]
    but: Collection[str] = ()

    def covers(self, name: str) -> bool:
        group = OPTIONS[name][1].group if name in OPTIONS else None
        return name not in self.but and (name in self.options or group in self.options)


_WIDTHS = ("activation_bits", "cost_bits", "mean_fraction_bits", "table_bits")
_LATTICE = ("segmentation", "lattice", "start", "variance", "robust", "pricing", *_WIDTHS)
_UNLESS_GIVEN = {"engine": "rtl"} | dict.fromkeys(
    ("model", "marks", "initial", "edges", "save_config", "object_table")
)


def _has_image(run: Any) -> bool:
    return any(getattr(run, name, None) for name in ("inputs", "images", "image", "fit"))


def _takes_pixels(run: Any) -> bool:
    return run.core != "regularizer" or run.command in ("segment", "compare")


def _of_method(method: str) -> Need:
    return Need([method], f"without --method {method}", lambda run: run.method == method)


def _finds_objects(run: Any) -> bool:
    return run.objects or run.object_table or run.save_config


def _settles(run: Any) -> bool:
    """compare and explore measure against a run that does."""
    return run.settles or run.command in ("compare", "explore")


_NEEDS = [
    Need([*GROUPS, "preset"], "on benchmarks", lambda run: run.command != "bench", but=["seed"]),
    Need(_LATTICE, "with --method regions", lambda run: run.method != "regions", but=["method"]),
    Need(
        [*_LATTICE, "boundary", "multiscan", "pyramid", "regions", "pixel_bits", "channels", "cost_unit"],
        "on a label map",
        _takes_pixels,
        but=["classes"],
    ),
    Need(
        ["classes"],
        "on a label map in software",
        lambda run: _takes_pixels(run) or run.engine == "rtl",
    ),
    *map(_of_method, ("boundary", "multiscan", "pyramid", "regions")),
    Need(["boundary"], "with --edges", lambda run: not run.edges),
    Need(["edge_sigma"], "without --edge-detector canny", lambda run: run.edge_detector == "canny"),
    Need(["smoothness", "cost_bits", "coarse"], "without --method mrf", lambda run: run.method == "mrf"),
    Need(["max_iterations", "tolerance", "patience"], "without --converge", _settles),
    Need(
        ["start"],
        "where no classes are fitted",
        lambda run: _has_image(run) and not (run.model or run.initial or run.marks),
    ),
    Need(["flat"], "without an image", _has_image),
    Need(["variance"], "on a saved class model", lambda run: not run.model or _settles(run)),
    Need(["shapes"], "without --regularize", lambda run: run.regularize, but=["regularize"]),
    Need(
        ["size_weight", "boundary_weight"],
        "on the competitive network",
        lambda run: run.network != "competitive",
    ),
    Need(_WIDTHS, "on the float engine", lambda run: run.engine != "float" or run.save_config),
    Need(
        ["objects"],
        "here; --object-table writes them",
        lambda run: run.command != "segment" or run.save_config,
    ),
    Need(
        HARDWARE_GROUPS,
        "without --engine rtl",
        lambda run: run.engine == "rtl" or run.save_config,
        but=["core", "overlay"],
    ),
    Need(["jobs"], "with --scheduler", lambda run: not run.scheduler),
    Need(["adapt_rate", "adapt_limit"], "without --adapt", lambda run: run.adapt),
    Need(["touching"], "without --marks", lambda run: run.marks),
    Need(["table_bits"], "without a taught model", lambda run: run.model or run.pricing == "colours"),
    Need(["camera_fifo", "camera_bus"], "without --camera", lambda run: run.camera),
    Need(["min_area", "connectivity"], "without --objects or --object-table", _finds_objects),
]


def idle_flags(args: argparse.Namespace, params: Params, own: Sequence[Need] = ()) -> Iterator[str]:
    """A line for each flag in `args.typed` that had no effect on a run with `params`."""
    spec = params.replace(classes=2).resolve()
    chosen = {"regularize": spec.regularize, "settles": params.settles}
    run = types.SimpleNamespace(**_UNLESS_GIVEN | vars(args) | vars(params) | chosen)
    for flag in args.typed:
        name = flag.removeprefix("--").replace("-", "_")
        name = name if hasattr(args, name) else name.removeprefix("no_")
        if need := next((need for need in (*own, *_NEEDS) if need.covers(name) and not need.met(run)), None):
            yield f"{flag} has no effect {need.unmet}"
