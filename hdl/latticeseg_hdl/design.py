"""A core to build: its parameters and the settings that it has from reset."""

import dataclasses
import functools
from typing import Self

from latticeseg._support.errors import LatticesegError
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.shading import Grid, stretched
from latticeseg.lattice.model import ClassModel, params_for
from latticeseg.params import MAX_CLASSES, Params, Spec
from latticeseg_hdl.control.registers import Register, RegisterMap
from latticeseg_hdl.control.table import register_table
from latticeseg_hdl.datapaths.kind import CoreKind
from latticeseg_hdl.datapaths.kinds import kind_of

MAX_WIDTH, MAX_HEIGHT = 16_384, 65_535
MAX_NEURONS = 16_384
MAX_REGULARIZE = 32
MAX_LABEL = 255


@dataclasses.dataclass(frozen=True, eq=False)
class Design:
    """Use `Design.of`, which fills in what is not given.

    The model's field is stretched to the frame's size, or dropped if `params` have shading off.
    """

    params: Spec
    width: int
    height: int
    model: ClassModel

    @classmethod
    def of(
        cls, params: Params, shape: tuple[int, int] | None = None, model: ClassModel | None = None
    ) -> Self:
        """`shape` is `(height, width)`. The defaults are its field's or the widest 16:9, and a grey ramp."""
        if model is not None:
            params = core_params(model, params)
            if model.shading is not None and params.shading != "off":
                shape = shape or _within_limits(model.shading.shape, params)
        kind = kind_of(params if shape is None else params.for_frame(shape[1], shape[0]))
        spec = kind.spec
        wide = min(max(1, spec.max_width * 9 // 16), spec.max_height)
        height, width = shape or (spec.max_height if kind.keeps_frame else wide, spec.max_width)
        ramp = ClassModel.grey_ramp(spec.classes, spec.channels, spec.pixel_bits)
        if model is not None and spec.pricing == "input":
            model = dataclasses.replace(ramp, names=model.names, labels=model.labels)
        return cls(spec, width, height, model or ramp)

    def __post_init__(self) -> None:
        params = self.params
        check_buildable(params)
        if not (1 <= self.width <= params.max_width and 1 <= self.height <= params.max_height):
            raise LatticesegError(
                f"a {self.width}×{self.height} frame does not fit a core for {params.max_width}×"
                f"{params.max_height}; raise max_width or max_height"
            )
        if (label := max(self.model.label_numbers())) > MAX_LABEL:
            raise LatticesegError(
                f"a core gives labels up to {MAX_LABEL}; renumber the model's label {label}"
            )
        if (field := self.model.shading) is not None:
            field = (
                stretched(field, (self.height, self.width), params.pixel_bits) if self.kind.shaded else None
            )
            object.__setattr__(self, "model", dataclasses.replace(self.model, shading=field))

    @functools.cached_property
    def kind(self) -> CoreKind:
        return kind_of(self.params)

    @property
    def formats(self) -> Formats:
        return self.kind.formats

    @property
    def grid(self) -> Grid:
        return Grid.of(self.model.shading)

    @functools.cached_property
    def banks(self) -> RegisterMap:
        return self.kind.registers(self.width, self.height, self.model, self.grid)

    @property
    def registers(self) -> list[Register]:
        """By address."""
        return register_table(self.params, self.banks)


def core_params(model: ClassModel, params: Params) -> Params:
    """`params` with all that a model settles of its core. Shading that is off stays off."""
    settled = params_for(model, params)
    return settled.replace(shading="off") if params.shading == "off" else settled


def _within_limits(shape: tuple[int, int], params: Params) -> tuple[int, int]:
    spec = params.for_frame(shape[1], shape[0]).resolve()
    return min(shape[0], spec.max_height), min(shape[1], spec.max_width)


def check_buildable(params: Params) -> None:
    """Refuse what has no gateware, or is past the limits."""
    kind = kind_of(params)
    spec = kind.spec
    refusals = (
        kind.refusals()
        | _port_refusals(kind)
        | {
            f"hardware takes frames of up to {MAX_WIDTH}×{MAX_HEIGHT} pixels": spec.max_width > MAX_WIDTH
            or spec.max_height > MAX_HEIGHT,
            "hardware has the 8 nearest neighbours only; use radius 1": spec.radius != 1,
            f"hardware takes grey or colour pixels, not {spec.channels} channels": spec.channels not in (1, 3)
            and spec.pricing != "input",
            f"hardware has at most {MAX_CLASSES} classes, of which reject is one": spec.neurons > MAX_CLASSES,
            "canny runs in software only; use edge_detector sobel": spec.method == "boundary"
            and spec.edge_detector == "canny",
            f"the {spec.network} network runs in software only; use network hopfield": spec.regularize
            and spec.network != "hopfield",
            "gradient_weight needs the image, which the core does not keep; set it to 0": spec.regularize
            and spec.gradient_weight,
            f"hardware has at most {MAX_REGULARIZE} regularising iterations": spec.regularize
            > MAX_REGULARIZE,
            "statistics are read through the control port; turn control on": spec.statistics
            and not spec.control,
            f"lanes × stages × classes may be at most {MAX_NEURONS}": spec.lanes * spec.stages * spec.neurons
            > MAX_NEURONS,
        }
    )
    for message, refused in refusals.items():
        if refused:
            raise LatticesegError(message)


def _port_refusals(kind: CoreKind) -> dict[str, object]:
    spec = kind.spec
    is_dvp = spec.camera and spec.camera_bus == "dvp"
    fits_dvp = spec.pixel_format in ("rgb565", "yuv422") or kind.input_format.pixel_bits == 8
    sums = spec.statistics or spec.adapt or (spec.regularize and spec.size_weight)
    return {
        "a camera sends lines, not packets; use tlast line or frame": spec.camera and spec.tlast == "packet",
        "a DVP bus carries pixel_format rgb565 or yuv422, or 8-bit grey; choose one": is_dvp and not fits_dvp,
        "overlay and palette are two kinds of output; turn one off": spec.overlay and spec.palette,
        "overlay needs the stream core and a picture to tint; turn overlay off": spec.overlay
        and (spec.core != "stream" or spec.pricing == "input"),
        "the frame core cannot hold an endless frame; turn line_scan off": spec.line_scan
        and kind.keeps_frame,
        "an endless frame comes in lines; use tlast line": spec.line_scan and spec.tlast != "line",
        "an endless frame is ended through the control port; turn control on": spec.line_scan
        and not spec.control,
        "an endless frame has no sums; turn off statistics, adapt and size_weight": spec.line_scan and sums,
    }
