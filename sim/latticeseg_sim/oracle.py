"""What a core must do, worked out from the fixed engine and the stream policy, with no gateware."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import Self, cast

import numpy as np

from latticeseg.fixed import hopfield
from latticeseg.fixed.adaptation import Adaptation, adapted, in_runs
from latticeseg.fixed.estimation import Statistics
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.lattice import FixedLattice
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.objects import RECORD, frame_records
from latticeseg.fixed.overlay import tinted
from latticeseg.fixed.pricing import Prices, prices_of
from latticeseg.fixed.shading import Grid, even_out
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Links
from latticeseg.methods.boundary import find_edges
from latticeseg.methods.choice import relax_by_method
from latticeseg.methods.levels import start_coarsely
from latticeseg.methods.schedule import Schedule
from latticeseg.palette import colourize
from latticeseg.params import Params, Spec
from latticeseg.picture.picture import Picture
from latticeseg_hdl.control.port_banks import PortSettings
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
    frozen: int = 0
    """A bit for each class that does not adapt."""
    ports: PortSettings = dataclasses.field(default_factory=PortSettings)
    raw: FixedModel | None = None
    """Any values for the model's registers, in place of those that `model` rounds to."""

    @classmethod
    def of(cls, design: Design) -> Self:
        shape, ports = (design.height, design.width), PortSettings.of(design.params)
        return cls(design.params, shape, design.model, design.grid, ports=ports)

    @property
    def endless(self) -> bool:
        return self.ports.endless

    def banks(self) -> RegisterMap:
        """With these as their reset values."""
        height, width = self.shape
        return kind_of(self.params).registers(width, height, self.model, self.grid, self.frozen, self.ports)

    def prices(self) -> Prices:
        return self.raw or prices_of(self.model, Formats.of(self.params))


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """One frame's way through a core."""

    pixels: np.ndarray
    even_pixels: np.ndarray
    """What the lattice gets, with any shading taken out."""
    params: Spec
    model: Prices
    """The class model that the frame starts with."""
    last_model: Prices
    """The class model of its last iteration."""
    labels: np.ndarray
    """As the output numbers them."""
    beats: Beats
    """The output."""
    energies: list[float]
    registers: dict[str, int]
    """The results that the control port shows afterwards."""
    records: np.ndarray
    """Of a core with objects, in the type `RECORD`."""
    endless: bool
    """If so, its last row is the core's own filling."""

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


def lattice_of(pixels: np.ndarray, params: Spec, model: Prices) -> tuple[FixedLattice, Links]:
    """The fixed engine at each pixel's cheapest class, for a frame of `(H, W, channels)` codes."""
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
        self._model = self.settings.prices()
        self._pending: tuple[Settings, bool] | None = None
        params = design.params
        self._framing = Framing(input_format(params), params.tlast == "packet", params.line_scan)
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
            height, width = self.settings.shape
            beats, pixels = self._framing.feed(beats, (None if self.settings.endless else height, width))
            self._end(pixels)

    def abort(self) -> None:
        self._end(self._framing.abort())

    def _end(self, pixels: np.ndarray | None) -> None:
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
        before, self._model = self._model, self.settings.prices()
        if isinstance(before, FixedModel) and isinstance(self._model, FixedModel):
            if keep_model:
                self._model = dataclasses.replace(self._model, means=before.means)
            live = model_registers(self._model)
            self.registers = {name: live.get(name, value) for name, value in self.registers.items()}

    def _process(self, pixels: np.ndarray) -> tuple[Frame, Prices]:
        """A frame, and the class model that the next starts with."""
        params, model, kind = self.settings.params, self._model, self.design.kind
        results = {"frame_count": len(self.frames) + 1}
        energies: list[float] = []
        even = even_out(pixels, self.settings.grid, params.pixel_bits) if kind.shaded else pixels
        if kind.takes_labels:
            classes, last_model, statistics = np.minimum(pixels[:, :, 0], params.classes - 1), model, None
        else:
            lattice, energies, statistics = _relax(even, params, model, kind.keeps_frame)
            classes, last_model = lattice.labels, cast(Prices, lattice.fixed_model)
            if params.statistics or kind.keeps_frame:
                results |= _wide("energy", round(energies[-1] * lattice.formats.one**2))
            if kind.keeps_frame:
                results["passes"] = len(energies) // params.stages
        if params.regularize:
            classes = hopfield.regularize(classes, params, params.regularize)

        areas = (
            np.bincount(classes.ravel(), minlength=params.neurons) if kind.counts_labels else np.zeros(0, int)
        )
        if params.statistics:
            results |= {f"count_{k}": area for k, area in enumerate(areas.tolist())}
            results |= {} if statistics is None else _statistics_registers(statistics)
        if statistics is not None and params.adapt and not self.frozen:
            model = self._adapted(statistics, areas)
        if kind.reestimates:
            results |= model_registers(cast(FixedModel, model if params.adapt else last_model))
        if strays := results.keys() ^ self._results:
            raise KeyError(f"the register table and the expected results differ in {sorted(strays)}")

        numbers = np.array(self.settings.model.label_numbers(bool(params.reject)), np.uint8)
        labels = numbers[classes]
        shown = colourize(labels) if params.palette or params.overlay else labels
        if params.overlay:
            shown = tinted(pixels, params.pixel_bits, shown, np.array(self.settings.ports.opacities)[classes])
        beats = pack(shown, output_format(params), params.tlast != "line")
        ports = self._records(classes, numbers), self.settings.endless
        return Frame(
            pixels, even, params, self._model, last_model, labels, beats, energies, results, *ports
        ), model

    def _records(self, classes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        settings = self.settings
        if not settings.params.objects:
            return np.zeros(0, RECORD)
        came = classes.astype(np.int16)
        came[len(came) - settings.endless :] = -1
        records = frame_records(
            came,
            self.design.kind.objects.form,
            min_area=settings.params.min_area,
            report=settings.ports.report,
            aborted=self._framing.cut_short,
        )
        records["label"][:-1] = numbers[records["label"][:-1]]
        return records

    def _adapted(self, samples: Statistics, areas: np.ndarray) -> FixedModel:
        settings, committed = self.settings, self.settings.prices()
        assert isinstance(self._model, FixedModel) and isinstance(committed, FixedModel)
        rule = Adaptation.of(settings.params, settings.frozen)
        return adapted(self._model, committed, samples, areas, rule, self.design.formats)


def _relax(
    pixels: np.ndarray, params: Spec, model: Prices, keeps_frame: bool
) -> tuple[FixedLattice, list[float], Statistics | None]:
    """The stream core's statistics go by the start labels, and the frame core's by the final ones."""
    lattice, links = lattice_of(pixels, params, model)
    wanted = (params.statistics or params.adapt) and isinstance(model, FixedModel)
    statistics = _sums(pixels, lattice.labels, params) if wanted and not keeps_frame else None
    start_coarsely(lattice)
    schedule = Schedule(lattice)
    relax_by_method(schedule, links)
    if wanted and keeps_frame:
        statistics = _sums(pixels, lattice.labels, params)
    return lattice, schedule.energies, statistics


def _sums(pixels: np.ndarray, classes: np.ndarray, params: Spec) -> Statistics:
    """Of the classes that have a model. A core that adapts counts only pixels in runs."""
    counted = np.where(in_runs(classes), classes, params.classes) if params.adapt else classes
    sums = Statistics.of(pixels, counted, params.classes + 1)
    return Statistics(sums.counts[:-1], sums.sums[:-1], sums.squares[:-1])


def expected_frames(design: Design, frames: Iterable[np.ndarray]) -> list[Frame]:
    """What a core makes of whole frames of its reset size, from reset and with its control port idle."""
    oracle = Oracle(design)
    for pixels in frames:
        oracle.send(input_beats(pixels, design.params))
        oracle.abort()  # An endless frame has no other end.
    return oracle.frames


def input_beats(pixels: np.ndarray, params: Params, padding: int = 0) -> Beats:
    """A whole frame, as a core with these parameters wants it."""
    return pack(pixels, input_format(params), params.tlast == "packet", padding)


def _wide(name: str, value: int) -> dict[str, int]:
    return {f"{name}_lo": value % 2**32, f"{name}_hi": value >> 32}


def _statistics_registers(statistics: Statistics) -> dict[str, int]:
    registers = {f"fit_count_{k}": count for k, count in enumerate(statistics.counts.tolist())}
    for k, c in np.ndindex(statistics.sums.shape):
        registers |= _wide(f"fit_sum_{k}_{c}", int(statistics.sums[k, c]))
        registers |= _wide(f"fit_squares_{k}_{c}", int(statistics.squares[k, c]))
    return registers


def model_registers(model: FixedModel, prefix: str = "live_") -> dict[str, int]:
    registers = {f"{prefix}offset_{k}": offset for k, offset in enumerate(model.offsets.tolist())}
    for k, c in np.ndindex(model.means.shape):
        registers |= {
            f"{prefix}mean_{k}_{c}": int(model.means[k, c]),
            f"{prefix}scale_{k}_{c}": int(model.scales[k, c]),
        }
    return registers
