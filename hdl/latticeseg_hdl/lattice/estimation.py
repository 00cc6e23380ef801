"""Re-estimation of the class model (Eqs. 10 and 11), a bit at a time, as in the fixed engine."""

import functools
from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.estimation import HALF_LN2, LOG_FRACTION, LOG_TABLE, scale_table
from latticeseg.fixed.formats import MANTISSA_BITS, MOMENT_FRACTION, NAT_FRACTION, Formats
from latticeseg.lattice.model import MIN_CLASS_PIXELS
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.arithmetic import division_step, lookup
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.states import timed_state


def _moment_bits(formats: Formats) -> int:
    return 2 * formats.pixel_bits + MOMENT_FRACTION


def _pools(formats: Formats) -> bool:
    return formats.variance == "spherical" and formats.channels > 1


def estimate_cycles(formats: Formats) -> int:
    """How long `busy` lasts, whatever the statistics."""
    division = _moment_bits(formats) + 2
    moments, scale = 2 + 2 * division + 1, 1 + 2 * formats.pixel_bits + 2
    own = formats.channels * (moments + scale) + _pools(formats) * division + 1
    return formats.model_classes * own + formats.robust * (formats.channels * (division + scale) + 1)


class Divider(wiring.Component):
    """`quotient`, which must fit in `bits` bits, is right in the clock `bits + 1` after `start`."""

    def __init__(self, bits: int, divisor_bits: int) -> None:
        super().__init__(
            {
                "start": In(1),
                "dividend": In(bits + divisor_bits),
                "divisor": In(divisor_bits),
                "quotient": Out(bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        remainder, divisor = (
            Signal.like(self.divisor, name="remainder"),
            Signal.like(self.divisor, name="held"),
        )
        # The dividend's bits leave `quotient` at the top as the result's enter at the bottom.
        fits, rest = division_step(Cat(self.quotient[-1], remainder), divisor)
        with m.If(self.start):
            m.d.sync += [Cat(self.quotient, remainder).eq(self.dividend), divisor.eq(self.divisor)]
        with m.Else():
            m.d.sync += [remainder.eq(rest), self.quotient.eq(Cat(fits, self.quotient))]
        return m


class Estimator(wiring.Component):
    """Holds the live `model`. `load` copies `initial` into it, and `start` refits it to `statistics`."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        formats = formats.modelled
        self.formats, self.geometry = formats, geometry
        super().__init__(
            {
                "initial": In(layouts.class_model(formats)),
                "load": In(1),
                "statistics": In(layouts.statistics(formats, geometry)),
                "start": In(1),
                "busy": Out(1),
                "model": Out(layouts.class_model(formats)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats = Pipeline(m), self.formats
        bits, top_exponent = _moment_bits(formats), 2 * formats.pixel_bits - 1
        m.submodules.divider = divider = Divider(
            bits, max(self.geometry.count_bits, 2, formats.classes.bit_length())
        )

        k, c = Signal(range(formats.classes), name="k"), Signal(range(formats.channels), name="c")
        count = pipeline.register("count", Array(sums.count for sums in self.statistics)[k])
        total = pipeline.register("total", Array(Array(sums.sums)[c] for sums in self.statistics)[k])
        squares = pipeline.register("squares", Array(Array(sums.squares)[c] for sums in self.statistics)[k])
        populated = pipeline.register("populated", count >= MIN_CLASS_PIXELS)

        first = Signal(formats.pixel_bits + MOMENT_FRACTION)
        multiplier, product = Signal.like(first, name="multiplier"), Signal(2 * len(first), name="product")
        spread = Signal(range(-(2**bits), 2**bits))
        variances = Array(Signal(bits, name=f"variance_{n}") for n in range(formats.channels))
        pooled = Signal(bits + 2)
        variance = Signal(bits)
        exponent = Signal(range(top_exponent + 1))
        mantissa = variance[-1 - MANTISSA_BITS : -1]
        log = pipeline.register("log", lookup(LOG_TABLE, mantissa))
        unshifted_scale = Signal(formats.scale_bits)
        log_sum = Signal(formats.offset_bits - NAT_FRACTION + LOG_FRACTION + 1)
        clock = Signal(range(bits + 2))
        # With `robust`, a last round gives classes that shared a variance the mean of theirs.
        last_round, shared, members = Signal(), Signal(), Signal(range(formats.classes + 1))
        summed = Array(Signal(bits + len(members), name=f"summed_{n}") for n in range(formats.channels))

        lasting = functools.partial(timed_state, m, clock)

        def divide(dividend: Value, divisor: Value | int) -> None:
            m.d.comb += [
                divider.start.eq(clock == 0),
                divider.dividend.eq(dividend),
                divider.divisor.eq(divisor),
            ]

        def store(field: str, value: Value) -> None:
            for n, model in enumerate(self.model):
                with m.If(Mux(last_round, shared & members.any(), populated & (k == n))):
                    m.d.sync += (model.offset if field == "offset" else Array(model[field])[c]).eq(value)

        def next_channel(again: str, then: str) -> None:
            m.d.sync += c.eq(c + 1)
            m.next = again
            with m.If(c == formats.channels - 1):
                m.d.sync += c.eq(0)
                m.next = then

        with m.FSM() as fsm:
            with m.State("idle"):
                if formats.robust:
                    alike = Cat(
                        model.scales.as_value() == self.model[0].scales.as_value() for model in self.model
                    )
                    m.d.sync += [shared.eq(alike.all()), members.eq(0), Cat(*summed).eq(0)]
                with m.If(self.start):
                    m.next = "fetch"

            with lasting("fetch", 2) as ending, m.If(ending):
                m.next = "first"

            with lasting("first", bits + 2) as ending:
                divide(total.shift_left(MOMENT_FRACTION), count)
                m.d.sync += [first.eq(divider.quotient), multiplier.eq(divider.quotient), product.eq(0)]
                with m.If(ending):
                    m.next = "second"

            with lasting("second", bits + 2) as ending:
                divide(squares.shift_left(MOMENT_FRACTION), count)
                with m.If(clock < len(first)):
                    upper = product[len(first) :] + Mux(multiplier[0], first, 0)
                    m.d.sync += [
                        product.eq(Cat(product[1 : len(first)], upper)),
                        multiplier.eq(multiplier[1:]),
                    ]
                m.d.sync += spread.eq(divider.quotient - product[MOMENT_FRACTION:])
                with m.If(ending):
                    m.next = "variance"

            with m.State("variance"):
                floored = Mux(spread < 1 << MOMENT_FRACTION, 1 << MOMENT_FRACTION, spread[:bits])
                m.d.sync += [variances[c].eq(floored), pooled.eq(pooled + floored), log_sum.eq(0)]
                store("means", _round_off(first, MOMENT_FRACTION - formats.mean_fraction_bits))
                next_channel("fetch", "pool" if _pools(formats) else "pick")

            if _pools(formats):
                with lasting("pool", bits + 2) as ending:
                    divide(pooled, formats.channels)
                    m.d.sync += [each.eq(divider.quotient) for each in variances]
                    with m.If(ending):
                        m.next = "pick"

            with m.State("pick"):
                m.d.sync += [variance.eq(variances[c]), exponent.eq(top_exponent)]
                m.d.sync += log_sum.eq(log_sum + top_exponent * HALF_LN2)
                if formats.robust:
                    with m.If(populated & ~last_round):
                        m.d.sync += summed[c].eq(summed[c] + variances[c])
                m.next = "normalize"

            with lasting("normalize", top_exponent + 1) as ending:
                with m.If(~variance[-1]):
                    m.d.sync += [
                        variance.eq(variance << 1),
                        exponent.eq(exponent - 1),
                        log_sum.eq(log_sum - HALF_LN2),
                    ]
                with m.If(ending):
                    m.next = "look up"

            with m.State("look up"):
                m.d.sync += unshifted_scale.eq(lookup(scale_table(formats), Cat(mantissa, exponent[0])))
                m.d.sync += log_sum.eq(log_sum + log)
                m.next = "scale"

            with m.State("scale"):
                store("scales", unshifted_scale >> exponent[1:])
                next_channel("pick", "offset")

            with m.State("offset"):
                store("offset", _round_off(log_sum, LOG_FRACTION - NAT_FRACTION))
                m.d.sync += [k.eq(k + 1), pooled.eq(0)]
                m.next = "fetch"
                with m.If(k == formats.classes - 1):
                    m.d.sync += k.eq(0)
                    m.next = "share" if formats.robust else "idle"
                if formats.robust:
                    m.d.sync += members.eq(members + populated)
                    with m.If(last_round):
                        m.d.sync += [k.eq(0), last_round.eq(0)]
                        m.next = "idle"

            if formats.robust:
                with lasting("share", bits + 2) as ending:
                    divide(summed[c], members)
                    m.d.sync += [variances[c].eq(divider.quotient), last_round.eq(1), log_sum.eq(0)]
                    with m.If(ending):
                        next_channel("share", "pick")

        with m.If(self.load):
            m.d.sync += self.model.eq(self.initial)
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))
        return m


def _round_off(value: Value, bits: int) -> Value:
    return value[bits:] + value[bits - 1]
