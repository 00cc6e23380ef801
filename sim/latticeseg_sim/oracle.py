"""What a core must do, worked out from the fixed engine and the stream policy, with no gateware."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import Self

import numpy as np

from latticeseg.fixed import hopfield
from latticeseg.fixed.estimation import Statistics, reestimate
from latticeseg.fixed.lattice import FixedLattice
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.shading import Grid, even_out
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Links
from latticeseg.methods.boundary import find_edges
from latticeseg.methods.choice import relax_by_method
from latticeseg.methods.schedule import Schedule
from latticeseg.palette import colourize
from latticeseg.params import Params, Spec
from latticeseg.picture.picture import Picture
from latticeseg_hdl.control.registers import Access, RegisterMap
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.design import Design
from latticeseg_hdl.ports import input_format, output_format
from latticeseg_sim.stimulus.framing import Framing
from latticeseg_sim.stimulus.vectors import Beats, pack


@dataclasses.dataclass(frozen=True, eq=False)
class Settings:
    """What a commit loads. Of `params`, only the options that have a register may differ from the core's."""

    params: Spec
    shape: tuple[int, int]
    model: ClassModel
    grid: Grid = dataclasses.field(default_factory=lambda: Grid.of(None))
    """The shading field, which need not be of this shape."""

    @classmethod
    def of(cls, design: Design) -> Self:
        return cls(design.params, (design.height, design.width), design.model, design.grid)

    def banks(self) -> RegisterMap:
        """With these as their reset values."""
        height, width = self.shape
        return kind_of(self.params).registers(width, height, self.model, self.grid)


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """One frame's way through a core."""

    pixels: np.ndarray
    even_pixels: np.ndarray
    """What the lattice gets, with any shading taken out."""
    params: Spec
    model: FixedModel
    """The class model that the frame starts with."""
    last_model: FixedModel
    """The class model of its last iteration."""
    labels: np.ndarray
    beats: Beats
    """The output."""
    energies: list[float]
    registers: dict[str, int]
    """The results that the control port shows afterwards."""

    @property
    def height(self) -> int:
        return self.labels.shape[0]

    @property
    def width(self) -> int:
        return self.labels.shape[1]

    @property
    def iterations(self) -> int:
        return len(self.energies)

    @property
    def passes(self) -> int:
        return max(1, self.iterations // self.params.stages)


def lattice_of(pixels: np.ndarray, params: Spec, model: FixedModel) -> tuple[FixedLattice, Links]:
    """The fixed engine at its start state, for a frame of `(H, W, channels)` codes."""
    picture = Picture(pixels if params.pixel_bits == 8 else pixels.astype(np.float32), params.pixel_bits)
    edges = find_edges(picture, params) if params.method == "boundary" else None
    return FixedLattice(picture, params, model), Links(edges=edges)


class Oracle:
    """A core without time. Each frame that it ends is added to `frames`."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.frames: list[Frame] = []
        self.frozen = False
        self.registers: dict[str, int] = {}
        self.settings = Settings.of(design)
        self._model = FixedModel.quantize(design.model, design.formats)
        self._pending: tuple[Settings, bool] | None = None
        self._framing = Framing(input_format(design.params), design.params.tlast == "packet")
        self._results = {each.name for each in design.registers if each.access is Access.STATUS} - {"status"}

    @property
    def errors(self) -> set[str]:
        """The error flags raised since this set was last cleared."""
        return self._framing.errors

    @property
    def in_frame(self) -> bool:
        return self._framing.open

    def commit(self, settings: Settings, keep_model: bool = False) -> None:
        (height, width), params = settings.shape, self.design.params
        if not (1 <= width <= params.max_width and 1 <= height <= params.max_height):
            self.errors.add("bad_settings")
            self._pending = None
            return
        self._pending = settings, keep_model and params.adapt
        if not self.in_frame:
            self._apply_pending()

    def withdraw(self) -> None:
        """A setting was written, which takes back a commit that still waits."""
        self._pending = None

    def send(self, beats: Beats) -> None:
        while len(beats):
            beats, pixels = self._framing.feed(beats, self.settings.shape)
            if pixels is not None:
                frame, self._model = self._process(pixels)
                self.frames.append(frame)
                self.registers = frame.registers
                self._apply_pending()

    def unfinished(self) -> list[Frame]:
        """The open frame, if any. What a core has put out of it cannot depend on pixels still to come."""
        return [self._process(copy.copy(self._framing).finish())[0]] if self.in_frame else []

    def _apply_pending(self) -> None:
        if self._pending is None:
            return
        (self.settings, keep_model), self._pending = self._pending, None
        if not keep_model:
            self._model = FixedModel.quantize(self.settings.model, self.design.formats)
        live = _model_registers(self._model)
        self.registers = {name: live.get(name, value) for name, value in self.registers.items()}

    def _process(self, pixels: np.ndarray) -> tuple[Frame, FixedModel]:
        """A frame, and the class model that the next starts with."""
        params, model, kind = self.settings.params, self._model, self.design.kind
        results = {"frame_count": len(self.frames) + 1}
        energies: list[float] = []
        even = even_out(pixels, self.settings.grid, params.pixel_bits) if kind.shaded else pixels
        if kind.takes_labels:
            labels, last_model = np.minimum(pixels[:, :, 0], params.classes - 1), model
        else:
            lattice, energies, statistics = _relax(even, params, model, kind.keeps_frame)
            assert isinstance(lattice.fixed_model, FixedModel)
            labels, last_model = lattice.labels, lattice.fixed_model
            if statistics is not None and params.adapt and not self.frozen:
                model = reestimate(model, statistics, lattice.formats)
            if statistics is not None and params.statistics:
                results |= _statistics_registers(statistics)
            if params.statistics or kind.keeps_frame:
                results |= _wide("energy", round(energies[-1] * lattice.formats.one**2))
            if kind.keeps_frame:
                results["passes"] = len(energies) // params.stages
            if kind.reestimates:
                results |= _model_registers(model if params.adapt else last_model)
        if params.regularize:
            labels = hopfield.regularize(labels, params, params.regularize)
        shown = colourize(labels) if params.palette else labels
        beats = pack(shown, output_format(params), params.tlast != "line")
        if strays := results.keys() ^ self._results:
            raise KeyError(f"the register table and the expected results differ in {sorted(strays)}")
        return Frame(pixels, even, params, self._model, last_model, labels, beats, energies, results), model


def _relax(
    pixels: np.ndarray, params: Spec, model: FixedModel, keeps_frame: bool
) -> tuple[FixedLattice, list[float], Statistics | None]:
    """The stream core's statistics go by the start labels, and the frame core's by the final ones."""
    lattice, links = lattice_of(pixels, params, model)
    wanted = params.statistics or params.adapt
    statistics = lattice.statistics() if wanted and not keeps_frame else None
    schedule = Schedule(lattice)
    relax_by_method(schedule, links)
    return (
        lattice,
        schedule.energies,
        lattice.statistics() if wanted and keeps_frame else statistics,
    )


def expected_frames(design: Design, frames: Iterable[np.ndarray]) -> list[Frame]:
    """What a core makes of whole frames of its reset size, from reset and with its control port idle."""
    oracle = Oracle(design)
    for pixels in frames:
        oracle.send(input_beats(pixels, design.params))
    return oracle.frames


def input_beats(pixels: np.ndarray, params: Params, padding: int = 0) -> Beats:
    """A whole frame, as a core with these parameters wants it."""
    return pack(pixels, input_format(params), params.tlast == "packet", padding)


def _wide(name: str, value: int) -> dict[str, int]:
    return {f"{name}_lo": value % 2**32, f"{name}_hi": value >> 32}


def _statistics_registers(statistics: Statistics) -> dict[str, int]:
    registers = {f"count_{k}": count for k, count in enumerate(statistics.counts.tolist())}
    for k, c in np.ndindex(statistics.sums.shape):
        registers |= _wide(f"sum_{k}_{c}", int(statistics.sums[k, c]))
        registers |= _wide(f"squares_{k}_{c}", int(statistics.squares[k, c]))
    return registers


def _model_registers(model: FixedModel) -> dict[str, int]:
    registers = {f"live_offset_{k}": offset for k, offset in enumerate(model.offsets.tolist())}
    for k, c in np.ndindex(model.means.shape):
        registers |= {
            f"live_mean_{k}_{c}": int(model.means[k, c]),
            f"live_scale_{k}_{c}": int(model.scales[k, c]),
        }
    return registers
