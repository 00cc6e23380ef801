"""A core to build: its parameters and the settings that it has from reset."""

import dataclasses
from typing import Self

from latticeseg._support.errors import LatticesegError
from latticeseg._support.options import AUTO
from latticeseg.fixed.formats import Formats
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.shapes import shape_iterations

MAX_WIDTH, MAX_HEIGHT = 16_384, 65_535
MAX_NEURONS = 16_384
MAX_FRAME_CORE_PIXELS = 1920 * 1080
MAX_REGULARIZE = 32
_SPARE_MULTIPLIERS = 32


@dataclasses.dataclass(frozen=True, eq=False)
class Design:
    """Use `Design.of`, which fills in what is not given."""

    params: Params
    width: int
    height: int
    model: ClassModel

    @classmethod
    def of(
        cls, params: Params, shape: tuple[int, int] | None = None, model: ClassModel | None = None
    ) -> Self:
        """`shape` is `(height, width)`. The defaults are the widest 16:9 frame and a grey ramp."""
        if model is not None:
            params = params.replace(classes=model.classes, channels=model.channels)
        if params.core == "regularizer":
            params = params.replace(regularize=shape_iterations(params))
        check_buildable(params)
        if shape is None:
            wide = min(max(1, params.max_width * 9 // 16), params.max_height)
            shape = (params.max_height if params.core == "frame" else wide, params.max_width)
        height, width = shape
        model = model or ClassModel.grey_ramp(params.classes, params.channels, params.pixel_bits)
        return cls(params.for_frame(width, height), width, height, model)

    def __post_init__(self) -> None:
        params = self.params
        check_buildable(params)
        if not (1 <= self.width <= params.max_width and 1 <= self.height <= params.max_height):
            raise LatticesegError(
                f"a {self.width}×{self.height} frame does not fit a core for {params.max_width}×"
                f"{params.max_height}; raise max_width or max_height"
            )

    @property
    def formats(self) -> Formats:
        return Formats(self.params)


def uses_tables(params: Params) -> bool:
    """Whether class costs are looked up. Tables cost RAM and time to fill, so auto takes them only to
    spare many multipliers, whose scattered sites would set the clock."""
    if params.cost_unit != "auto":
        return params.cost_unit == "tables"
    return params.pixel_bits == 8 and 2 * params.lanes * params.classes * params.channels > _SPARE_MULTIPLIERS


def reestimates(params: Params) -> bool:
    """Whether the core changes its own class model."""
    return params.adapt or (params.core == "frame" and params.data_term)


def check_buildable(params: Params) -> None:
    """Refuse what has no gateware, or is past the limits."""
    lattice = params.core != "regularizer"
    refusals = {
        f"{params.method} runs in software only; hardware has mrf, csnn and boundary": lattice
        and params.method not in ("mrf", "csnn", "boundary"),
        "classes=auto needs an image to count them in; give one, or a number": params.classes == AUTO,
        f"hardware takes frames of up to {MAX_WIDTH}×{MAX_HEIGHT} pixels": params.max_width > MAX_WIDTH
        or params.max_height > MAX_HEIGHT,
        "hardware has the 8 nearest neighbours only; use radius 1": params.radius != 1,
        f"hardware takes grey or colour pixels, not {params.channels} channels": params.channels
        not in (1, 3),
        "canny runs in software only; use edge_detector sobel": params.method == "boundary"
        and params.edge_detector == "canny",
        "the competitive network runs in software only; use network hopfield": params.regularize
        and params.network != "hopfield",
        "gradient_weight needs the image, which the core does not keep; set it to 0": params.regularize
        and params.gradient_weight,
        f"hardware has at most {MAX_REGULARIZE} regularising iterations": params.regularize > MAX_REGULARIZE,
        "converge needs the frame core; use core frame": params.converge and params.core == "stream",
        "adapt needs the stream core; turn adapt off": params.adapt and params.core != "stream",
        "the regularizer core sees no pixels; turn statistics off": params.statistics and not lattice,
        "statistics are read through the control port; turn control on": params.statistics
        and not params.control,
        "a camera sends lines, not packets; use tlast line or frame": params.camera
        and params.tlast == "packet",
        f"lanes × stages × classes may be at most {MAX_NEURONS}": params.lanes
        * params.stages
        * params.classes
        > MAX_NEURONS,
        f"the frame core holds at most {MAX_FRAME_CORE_PIXELS} pixels; use the stream core": params.core
        == "frame"
        and params.max_width * params.max_height > MAX_FRAME_CORE_PIXELS,
    }
    for message, refused in refusals.items():
        if refused:
            raise LatticesegError(message)
