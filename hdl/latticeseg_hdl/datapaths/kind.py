"""What every kind of core must say about itself: its blocks, its timing and its registers."""

import abc
from typing import Any, ClassVar

from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.adaptation import Adaptation
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.objects import RecordFormat
from latticeseg.fixed.shading import Grid
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Spec
from latticeseg_hdl.control import banks, port_banks
from latticeseg_hdl.control.port_banks import PortSettings
from latticeseg_hdl.control.registers import Bank, Ram, RegisterMap
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.hopfield import regularizer_delay, regularizer_rows
from latticeseg_hdl.lattice.shading import shading_delay
from latticeseg_hdl.lattice.statistics import areas
from latticeseg_hdl.lib.beats import BeatStream
from latticeseg_hdl.objects.layouts import Dimensions
from latticeseg_hdl.objects.port import closing_cycles
from latticeseg_hdl.video.decoder import decoder_delay
from latticeseg_hdl.video.formats import GBR, GREY, BeatFormat
from latticeseg_hdl.video.framer import Framer
from latticeseg_hdl.video.output import Output, shown_as
from latticeseg_hdl.video.overlay import Overlay


class CoreKind(abc.ABC):
    """Clock counts are for a source that always has a beat and a sink that is always ready."""

    takes_labels: ClassVar[bool] = False
    """Whether its input is a label map, not a picture."""
    keeps_frame: ClassVar[bool] = False
    """Whether it stores the frame, and passes over it as often as the image needs."""
    traceable: ClassVar[bool] = True
    """Whether each pass takes the whole frame through the stages, so that their taps can locate a fault."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.formats = Formats.of(spec)
        self.geometry = Geometry.of(spec)

    @abc.abstractmethod
    def refusals(self) -> dict[str, Any]:
        """Each message, and whether these options call for it."""

    @abc.abstractmethod
    def engine(self, registers: RegisterMap) -> "Engine": ...

    @property
    def input_format(self) -> BeatFormat:
        spec = self.spec
        colour = spec.channels == 3 and spec.pricing != "input" and spec.pixel_format == "native"
        order = GBR if colour else tuple(range(spec.channels))
        return BeatFormat(spec.lanes, spec.pixel_bits, order, spec.pixel_format)

    @property
    def bus_bytes(self) -> tuple[int, ...]:
        """The bytes of a pixel in the order of a DVP bus, if it has one. RGB565 has its red end first."""
        if not (self.spec.camera and self.spec.camera_bus == "dvp"):
            return ()
        return (
            (1, 0) if self.spec.pixel_format == "rgb565" else tuple(range(self.input_format.pixel_bits // 8))
        )

    @property
    def output_format(self) -> BeatFormat:
        return BeatFormat(self.spec.lanes, 8, GBR if self.spec.palette or self.spec.overlay else GREY)

    @property
    def objects(self) -> Dimensions:
        """Of the object finder, if it has one. Only an endless frame can wrap its counters."""
        spec = self.spec
        fitted = {"row_bits": spec.max_height.bit_length(), "count_bits": self.geometry.count_bits}
        counters = {} if spec.line_scan else fitted
        form = RecordFormat(connectivity=spec.connectivity, max_height=spec.max_height, **counters)
        return Dimensions(form, spec.neurons, spec.lanes, spec.max_width)

    @property
    def reestimates(self) -> bool:
        """Whether it changes its own class model."""
        return False

    @property
    def counts_labels(self) -> bool:
        """Whether it counts its output's pixels of each class."""
        return self.spec.statistics or self.spec.adapt

    @property
    def shaded(self) -> bool:
        """Whether it takes a shading field out of its pixels."""
        return self.spec.shading == "fit" and not self.takes_labels

    def registers(
        self,
        width: int,
        height: int,
        model: ClassModel,
        grid: Grid,
        frozen: int = 0,
        ports: PortSettings | None = None,
    ) -> RegisterMap:
        """With the reset values of this frame size, class model, shading field, frozen classes and ports."""
        settings = {"size": banks.size(self.geometry, width, height), **self._settings(width * height, model)}
        live = {"model": banks.live_model(self.formats)} if self.reestimates else {}
        rams = self._rams(model)
        settings |= self._port_settings(model, ports or PortSettings.of(self.spec))
        if self.spec.adapt:
            settings["adaptation"] = banks.adaptation_rule(self.formats, Adaptation.of(self.spec, frozen))
        if self.shaded:
            settings["shading"] = banks.shading(self.formats, self.geometry, grid)
            rams["shading"] = banks.shading_nodes(self.formats, self.geometry, grid)
        return RegisterMap(settings, self._results(), live, rams)

    def _port_settings(self, model: ClassModel, ports: PortSettings) -> dict[str, Bank]:
        spec, form = self.spec, self.output_format
        numbers = model.label_numbers(bool(spec.reject))
        settings = {"labels": banks.labels(shown_as(numbers, form), form.pixel_bits)}
        if spec.objects:
            settings["objects"] = port_banks.objects(self.objects.settings, spec.min_area, ports.report)
        if spec.objects and form.order == GBR:
            settings["numbers"] = port_banks.numbers(numbers)
        if spec.overlay:
            settings["opacities"] = port_banks.opacities(ports.opacities[: spec.neurons])
        if spec.line_scan:
            settings["endless"] = port_banks.endless(ports.endless)
        return settings

    def _settings(self, pixels: int, model: ClassModel) -> dict[str, Bank]:
        return {}

    def _rams(self, model: ClassModel) -> dict[str, Ram]:
        return {}

    def _results(self) -> dict[str, Bank]:
        return {}

    @property
    def pad_rows(self) -> int:
        """The rows that follow a frame from the input port to push it out."""
        return regularizer_rows(self.spec.regularize)

    @property
    def pixel_delay(self) -> int:
        """The clocks from the input port to the engine."""
        decoding = decoder_delay(self.spec.pixel_format, self.spec.lanes, self.spec.channels)
        return Framer.delay + decoding + self.shaded * shading_delay(self.geometry)

    @property
    @abc.abstractmethod
    def _label_delay(self) -> int:
        """The clocks from the source that stalls can stop to the engine's labels."""

    @property
    def in_flight(self) -> int:
        """The clocks from that source to the output FIFO: the most beats under way."""
        smoothing = regularizer_delay(self.formats.classes, self.spec.regularize)
        return self._label_delay + smoothing + self.spec.overlay * Overlay.delay

    @property
    def overlay_beats(self) -> int:
        """What an overlay's delay lines hold: the most beats that wait for their labels."""
        return self.pad_rows * self.geometry.line_beats + self.in_flight

    def closing_cycles(self, width: int) -> int:
        """The least that the closing record leaves after the frame's last output beat."""
        if not self.spec.objects:
            return 0
        video = self.spec.overlay * Overlay.delay + Output.delay + 1
        return closing_cycles(self.objects, self.geometry.beats(width)) - video

    @property
    def refresh_cycles(self) -> int:
        """The clocks that it takes to act on a new class model."""
        return 0

    def most_passes(self, width: int, height: int) -> int:
        return 1

    def latency(self, width: int, height: int, passes: int) -> int:
        return self.pad_rows * self.geometry.beats(width) + self.in_flight + Output.delay


class Engine(wiring.Component):
    """What lies between a core's input and its labels. The core pulses these, each only while not `busy`:

    `load`     take the class model from `settings`
    `refresh`  the class model has changed
    `clear`    a frame may start
    `adapt`    the frame is over; refit the class model to it

    `areas` has the output's pixels of each class, if the kind counts them.
    """

    def __init__(self, kind: CoreKind, registers: RegisterMap) -> None:
        self.formats, self.geometry = kind.formats, kind.geometry
        beat = kind.input_format
        super().__init__(
            {
                "i": In(BeatStream(beat.lanes, data.ArrayLayout(beat.component_bits, len(beat.order)))),
                "o": Out(BeatStream(beat.lanes, kind.formats.label_bits)),
                **({"areas": In(areas(kind.formats, kind.geometry))} if kind.counts_labels else {}),
                "room": In(1),
                "load": In(1),
                "refresh": In(1),
                "clear": In(1),
                "adapt": In(1),
                "busy": Out(1),
                **registers.members(settings=In, results=Out),
            }
        )
