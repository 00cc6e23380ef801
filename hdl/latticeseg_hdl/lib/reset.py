"""A reset for logic that covers much of a chip."""

from amaranth import ClockDomain, ClockSignal, DomainRenamer, Module, Signal


def late_reset(m: Module, awake: Signal) -> DomainRenamer:
    """Wraps parts of `m` so that a register resets them, a clock late: the net takes that clock to cross.

    `awake` is low in that clock, and what they send in it must be dropped.
    """
    m.domains.late = late = ClockDomain(local=True)
    # Of the opposite level, or synthesis would merge the two and put `awake` on the slow net.
    asleep = Signal(init=1)
    m.d.sync += [asleep.eq(0), awake.eq(1)]
    m.d.comb += [late.clk.eq(ClockSignal()), late.rst.eq(asleep)]
    return DomainRenamer("late")
