"""The regulariser core: it takes labels, and has no lattice."""

from typing import Any

from amaranth import Module, Mux

from latticeseg_hdl.control.registers import RegisterMap
from latticeseg_hdl.datapaths.kind import CoreKind, Engine
from latticeseg_hdl.lib.beats import pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.structs import fill
from latticeseg_hdl.video.formats import GREY, BeatFormat


class RegularizerKind(CoreKind):
    takes_labels = True
    traceable = False

    def refusals(self) -> dict[str, Any]:
        return {
            "the regularizer core needs an iteration; set regularize to 1 or more": not self.spec.regularize,
            "adapt needs the stream core; turn adapt off": self.spec.adapt,
            "the regularizer core sees no pixels; turn statistics off": self.spec.statistics,
        }

    def engine(self, registers: RegisterMap) -> Engine:
        return LabelEngine(self, registers)

    @property
    def input_format(self) -> BeatFormat:
        return BeatFormat(self.spec.lanes, 8, GREY)

    @property
    def _label_delay(self) -> int:
        return self.pixel_delay + 1


class LabelEngine(Engine):
    """Takes labels, a byte each. One past the last class counts as the last class."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, last = Pipeline(m), self.formats.classes - 1
        pass_tags(m, self.i, self.o, 1)
        for (byte,), label in zip(self.i.data, self.o.data, strict=True):
            m.d.comb += label.eq(pipeline.register("label", Mux(byte > last, last, byte)[: len(label)]))
        m.d.comb += [fill(self.results), fill(self.live)]
        return m
