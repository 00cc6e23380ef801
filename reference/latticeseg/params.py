"""The options as a user gives them, and the specification that the engines and the hardware follow."""

import copy
import dataclasses
import difflib
import math
from typing import Any, Self, get_args

from latticeseg._support.errors import LatticesegError
from latticeseg._support.options import AUTO, Auto, Option, option

METHODS = ("mrf", "csnn", "boundary", "multiscan", "pyramid", "regions")
_MULTISCALE = ("multiscan", "pyramid")
MAX_CLASSES = 16
MAX_GIVEN_CLASSES = 256
"""Of classes whose evidence another model gives."""
_STREAM_LIMITS, _FRAME_LIMITS = (1920, 65_535), (256, 256)
_SPARE_MULTIPLIERS = 32
SHAPE_ITERATIONS = 20

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "weights": "paper",
        "update": "normalize",
        "delta": 0.1,
        "smoothness": 1.0,
        "converge": True,
        "start": "kohonen",
        "variance": "spherical",
        "edge_detector": "canny",
        "merging": "paper",
        "network": "sequential",
        "robust": False,
        "shading": "off",
    },
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Params:
    """Validated options, some of which may be "auto". `resolve` chooses those."""

    method: str = option("mrf", "segmentation", "segmentation method", choices=METHODS)
    classes: int | Auto = option(4, "segmentation", "number of classes", bounds=(2, MAX_CLASSES), auto=True)
    weights: str = option(
        "potts", "lattice", "neighbour weights: equal labels only, or Eq. 4", choices=("potts", "paper")
    )
    update: str = option(
        "clamp", "lattice", "clamp activations to [0, 1], or divide as Eq. 3", choices=("clamp", "normalize")
    )
    delta: float = option(0.5, "lattice", "activation step; 1 makes hard decisions", bounds=(0.01, 1))
    smoothness: float = option(
        1.5, "segmentation", "nats that one of 8 neighbours is worth", bounds=(0.05, 16)
    )
    stages: int | Auto = option(
        AUTO, "segmentation", "iterations in a pass (auto: 8, or 1 with converge)", bounds=(1, 256), auto=True
    )
    converge: bool = option(False, "lattice", "re-estimate the classes after each pass and stop by Eq. 1")
    max_iterations: int = option(100, "lattice", "iteration cap of converge", bounds=(1, 10_000))
    tolerance: float = option(1e-4, "lattice", "share of moving pixels that ends converge", bounds=(0, 1))
    patience: int = option(
        10, "lattice", "iterations with no new lowest energy that end converge", bounds=(1, 10_000)
    )
    radius: int = option(1, "lattice", "neighbourhood radius; 1 is the 8 neighbours", bounds=(1, 7))
    coarse: int = option(
        1,
        "lattice",
        "start from a lattice with cells this many pixels wide, to fill highlights",
        choices=(1, 2, 4, 8),
    )
    touching: bool = option(True, "lattice", "with marks, keep only the pieces that touch a stroke")

    start: str = option(
        "fit", "class model", "how the classes are found", choices=("fit", "kmeans", "kohonen", "fcm")
    )
    variance: str = option(
        "diagonal", "class model", "a variance for each channel, or one", choices=("diagonal", "spherical")
    )
    robust: bool = option(
        True, "class model", "let impulses follow their neighbours, and keep a shared variance shared"
    )
    shading: str = option(
        "auto",
        "segmentation",
        "correct uneven light (auto: where a smooth field plainly helps)",
        choices=("auto", "fit", "off"),
    )
    reject: float = option(
        0.0,
        "segmentation",
        "nats of misfit past which a pixel gets label 255 (0: never; 8 is 4σ)",
        bounds=(0, 1000),
    )
    pricing: str = option(
        "auto",
        "class model",
        "class costs from Gaussians, from a table of colours, or as the input (auto: as the model needs)",
        choices=("auto", "gaussians", "colours", "input"),
    )
    seed: int = option(0, "class model", "seed of all randomness", bounds=(0, 2**32 - 1))

    edge_detector: str = option(
        "auto",
        "boundary",
        "edge detector (auto: sobel, which the hardware has)",
        choices=("auto", "canny", "sobel"),
    )
    edge_threshold: float = option(
        0.25, "boundary", "least step of an edge, as a share of full scale (canny: half)", bounds=(0.001, 1)
    )
    edge_sigma: float = option(2.0, "boundary", "smoothing of canny, in pixels", bounds=(0.1, 32))
    scans: int = option(3, "multiscan", "scans; the last has stride 1, each before twice it", bounds=(1, 4))
    levels: int = option(3, "pyramid", "levels, the base included", bounds=(2, 12))
    detail: float = option(0.5, "pyramid", "0 gives coarse shapes, 1 fine ones", bounds=(0, 1))
    resolution: float = option(0.5, "regions", "0 gives few large regions, 1 many small", bounds=(0, 1))
    merging: str = option(
        "evidence", "regions", "merge weakest boundary first, or as the paper", choices=("evidence", "paper")
    )

    regularize: int | Auto = option(
        AUTO,
        "shapes",
        "iterations of shape smoothing (auto: none after a lattice, else 20)",
        bounds=(0, 1000),
        auto=True,
    )
    network: str = option(
        "hopfield",
        "shapes",
        "regularising network (sequential: Hopfield's in the paper's own order)",
        choices=("hopfield", "sequential", "competitive"),
    )
    size_weight: float = option(0.001, "shapes", "Hopfield's B: keeps segment sizes", bounds=(0, 1))
    boundary_weight: float = option(0.5, "shapes", "Hopfield's C: shortens boundaries", bounds=(0.01, 100))
    gradient_weight: float = option(0.0, "shapes", "how far image edges hold a boundary", bounds=(0, 1))

    activation_bits: int | Auto = option(
        AUTO, "bit widths", "bits of an activation (auto: fewest that are exact)", bounds=(1, 12), auto=True
    )
    cost_bits: int = option(6, "bit widths", "bits of a class cost", bounds=(1, 12))
    mean_fraction_bits: int = option(3, "bit widths", "fraction bits of a class mean", bounds=(0, 4))
    table_bits: int = option(
        5, "bit widths", "bits of each channel that index the colour table", bounds=(2, 6)
    )
    pixel_bits: int | Auto = option(
        AUTO, "bit widths", "bits of a channel (auto: the image's, or 8)", choices=(8, 10, 12), auto=True
    )
    channels: int | Auto = option(
        AUTO, "bit widths", "channels of a pixel (auto: the image's, or 3)", bounds=(1, 256), auto=True
    )
    pixel_format: str = option(
        "native",
        "bit widths",
        "how a camera or DMA engine packs a pixel; images pass through the same (native: as they are)",
        choices=("native", "rgbx", "bgrx", "rgb565", "yuv422"),
    )

    min_area: int = option(1, "objects", "pixels in the smallest object", bounds=(1, 2**32 - 1))
    connectivity: int = option(8, "objects", "8 joins objects at corners", choices=(4, 8))

    core: str = option(
        "auto",
        "hardware",
        "kind of core (auto: frame with converge, multiscan or pyramid, else stream)",
        choices=("auto", "stream", "frame", "regularizer"),
    )
    lanes: int = option(1, "hardware", "pixels in a clock", choices=(1, 2, 4, 8))
    max_width: int | Auto = option(
        AUTO,
        "hardware",
        "widest frame (auto: 1920 or a wider image's; frame core: the image's, or 256)",
        bounds=(1, 2**31),
        auto=True,
    )
    max_height: int | Auto = option(
        AUTO, "hardware", "frame core's tallest frame (auto: as the width)", bounds=(1, 2**31), auto=True
    )

    cost_unit: str = option(
        "auto",
        "datapath",
        "make class costs with multipliers or RAM tables (auto: what the chip has room for)",
        choices=("auto", "multipliers", "tables"),
    )
    compact: bool = option(False, "datapath", "fewer registers: smaller and slower, with the same latency")
    statistics: bool = option(False, "datapath", "sum the energy and class statistics of each frame")
    adapt: bool = option(False, "datapath", "update the class model after each frame")
    adapt_rate: float = option(
        0.5, "datapath", "share of the way that a frame moves a class (to a power of 2)", bounds=(2**-7, 1)
    )
    adapt_limit: float = option(
        0.35, "datapath", "farthest drift of a class's mean, as a share of full scale", bounds=(0, 1)
    )

    control: bool = option(True, "ports", "include the AXI4-Lite control port")
    objects: bool = option(False, "ports", "add a stream with a record for each connected object")
    palette: bool = option(False, "ports", "emit palette colours, not labels")
    overlay: bool = option(False, "ports", "emit the picture tinted by its labels, not labels")
    tlast: str = option(
        "line",
        "ports",
        "tlast ends a line, the output's frame, or a DMA packet on both ports",
        choices=("line", "frame", "packet"),
    )
    camera: bool = option(False, "ports", "take vsync/DE video on its own clock")
    camera_bus: str = option(
        "pixel",
        "ports",
        "the camera sends a pixel a clock, or a byte with an enable",
        choices=("pixel", "dvp"),
    )
    camera_fifo: int = option(1024, "ports", "beats in the camera's FIFO", bounds=(4, 65_536))
    line_scan: bool = option(False, "ports", "take one endless frame, which any line may start")

    def __post_init__(self) -> None:
        for name, default in _DEFAULTS.items():
            # Most options are at their defaults, and checking those would slow a small image.
            if (value := getattr(self, name)) is not default:
                kind, described = OPTIONS[name]
                object.__setattr__(self, name, described.checked(name, kind, value))
        if self.pixel_format != "native":
            self._settle_pixels()

    def _settle_pixels(self) -> None:
        """A pixel format has its own depth and channels, except that YUV may give its Y alone."""
        name = self.pixel_format
        if self.core == "regularizer" or self.pricing == "input":
            raise LatticesegError(f"this core takes no pixels, so not {name}; leave pixel_format out")
        for field, legal in (("pixel_bits", [8]), ("channels", [1, 3] if name == "yuv422" else [3])):
            if (value := getattr(self, field)) not in (AUTO, *legal):
                raise LatticesegError(
                    f"{name} has {field} {' or '.join(map(str, legal))}, but the options or the model have"
                    f" {value}; change that, or use pixel_format native"
                )
            if len(legal) == 1:
                object.__setattr__(self, field, legal[0])

    @classmethod
    def create(cls, preset: str | None = None, **options: Any) -> Self:
        """The settings of `preset`, overridden by `options`."""
        if preset is not None and preset not in tuple(PRESETS):
            raise LatticesegError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
        _check_names(options)
        return cls(**(PRESETS[preset or "default"] | options))

    def replace(self, **changes: Any) -> Self:
        """A copy with `changes`."""
        _check_names(changes)
        return type(self)(**(vars(self) | changes))

    def given(self) -> dict[str, Any]:
        """The options that are not left to be chosen: `Params(**params.given())` equals `params`."""
        return {name: value for name, value in vars(self).items() if value != AUTO or name == "classes"}

    def for_frame(self, width: int, height: int) -> Self:
        """A copy whose size limits, where they are on auto, hold a frame of this size."""
        if self.chosen_core != "frame":
            width, height = max(width, _STREAM_LIMITS[0]), _STREAM_LIMITS[1]
        return self.replace(
            max_width=_chosen(self.max_width, width), max_height=_chosen(self.max_height, height)
        )

    @property
    def chosen_core(self) -> str:
        return _chosen(self.core, "frame" if self.converge or self.method in _MULTISCALE else "stream")

    @property
    def settles(self) -> bool:
        """Whether passes repeat. The frame core implies it, unless the method needs that core anyway."""
        return self.converge or (self.core == "frame" and self.method not in _MULTISCALE)

    @property
    def has_lattice(self) -> bool:
        return self.method != "regions" and self.core != "regularizer"

    @property
    def hears_evidence(self) -> bool:
        """Whether the lattice can take strokes or another model's output as its data term."""
        return self.data_term and not self.converge and self.weights == "potts" and self.radius == 1

    @property
    def data_term(self) -> bool:
        """Whether class costs enter every iteration (Eq. 9), not just the start."""
        return self.method == "mrf"

    def resolve(self) -> "Spec":
        """These options with a value for each "auto". `segmentation.plan` first takes some from the image."""
        if self.classes == AUTO:
            raise LatticesegError("classes=auto needs an image to count them in; give one, or a number")
        keeps_frame = self.chosen_core == "frame"
        converge = self.settles
        pixel_bits, channels = _chosen(self.pixel_bits, 8), _chosen(self.channels, 3)
        # Tables cost RAM and time to fill, so they only spare many multipliers, whose sites set the clock.
        tables = pixel_bits == 8 and 2 * self.lanes * self.classes * channels > _SPARE_MULTIPLIERS
        width, height = _FRAME_LIMITS if keeps_frame else _STREAM_LIMITS
        choices: dict[str, Any] = {
            "core": self.chosen_core,
            "stages": 1 if converge else 8,
            "regularize": 0 if self.has_lattice else SHAPE_ITERATIONS,
            "activation_bits": self._exact_activation_bits(),
            "pixel_bits": pixel_bits,
            "channels": channels,
            "max_width": width,
            "max_height": height,
            "cost_unit": "tables" if tables else "multipliers",
            "edge_detector": "sobel",
            "shading": "off",
            "pricing": "gaussians",
        }
        choices |= self.given() | {"converge": converge}
        return Spec(**choices)

    def _exact_activation_bits(self) -> int:
        # Eq. 3's division leaves the grid of steps unless the step is a half or one.
        if self.update == "clamp" or self.delta in (0.5, 1):
            for bits in range(1, 9):
                if (self.delta * 2 ** (bits - 1)).is_integer():
                    return bits
        return max(8, 5 - math.floor(math.log2(self.delta)))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Spec(Params):
    """What runs: `Params` with no "auto". `Params.resolve` makes one."""

    classes: int
    stages: int
    regularize: int
    activation_bits: int
    pixel_bits: int
    channels: int
    max_width: int
    max_height: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if AUTO in vars(self).values():
            raise LatticesegError("a Spec has no auto; make it with Params.resolve")

    def replace(self, **changes: Any) -> "Spec":
        """A copy with `changes`. Only an option that they set to "auto" is chosen afresh."""
        _check_names(changes)
        return Params(**(vars(self) | changes)).resolve()

    def resolve(self) -> "Spec":
        return self

    @property
    def neurons(self) -> int:
        """At each pixel: one for each class, and a last one for `reject`."""
        return self.classes + bool(self.reject)

    def for_evidence(self, classes: int) -> "Spec":
        """A copy for given costs, which may be of more classes than can be fitted or built."""
        spec = copy.copy(self)
        object.__setattr__(spec, "classes", classes)
        return spec


def _chosen(value: Any, fallback: Any) -> Any:
    return fallback if value == AUTO else value


OPTIONS: dict[str, tuple[Any, Option]] = {
    field.name: ((*get_args(field.type), field.type)[0], field.metadata["option"])
    for field in dataclasses.fields(Params)
}
"""Each option's type and description, by name."""
GROUPS = tuple(dict.fromkeys(described.group for _, described in OPTIONS.values()))
HARDWARE_GROUPS = ("hardware", "ports", "datapath")
"""The groups whose options shape only a core."""
_DEFAULTS = {name: getattr(Params, name) for name in OPTIONS}


def _check_names(options: dict[str, Any]) -> None:
    for name in options:
        if name not in OPTIONS:
            (closest,) = difflib.get_close_matches(name, OPTIONS, n=1, cutoff=0)
            raise LatticesegError(f"unknown option {name!r}; the closest is {closest!r}")
