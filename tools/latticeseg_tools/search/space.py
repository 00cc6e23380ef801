"""The search among designs. An estimate takes a while, so it prices few of them."""

import bisect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga.fitting import Fit, fit
from latticeseg_tools.fpga.target import Target

Options = dict[str, Any]


def within(smaller: Options, larger: Options) -> bool:
    return smaller.keys() == larger.keys() and all(smaller[name] <= larger[name] for name in smaller)


class Space:
    """The designs that differ from `base` in some options. Raising an option never makes one cheaper."""

    def __init__(self, base: Params, target: Target, like: Design | None = None) -> None:
        self.base, self.target, self.like = base, target, like
        self.priced: list[tuple[Options, Fit]] = []

    def fit(self, options: Options) -> Fit:
        found = options, fit(self.base.replace(**options), self.target, self.like)
        if found not in self.priced:
            self.priced.append(found)
        return found[1]

    def has_room(self, options: Options) -> bool:
        if any(found.excess and within(other, options) for other, found in self.priced):
            return False
        return not self.fit(options).excess

    def last_with_room(self, sizes: Sequence[int], options: Callable[[int], Options]) -> Options:
        """Of ascending sizes, the first of which has room. Each guess takes cost to be linear in size."""
        low, high = 0, len(sizes) - 1
        if not self.fit(options(sizes[high])).excess:
            low = high
        while high - low > 1:
            loads = zip(*(self.fit(options(sizes[end])).loads for end in (low, high)), strict=True)
            reach = min((1 - least) / (most - least) for least, most in loads if most > 1)
            guess = bisect.bisect(sizes, sizes[low] + reach * (sizes[high] - sizes[low]), low + 2, high) - 1
            low, high = (low, guess) if self.fit(options(sizes[guess])).excess else (guess, high)
        return options(sizes[low])


def smallest(designs: Iterable[Options], will_do: Callable[[Options], bool]) -> list[Options]:
    """Those that will do while no smaller one does: the cheapest is among them. No larger one is tried."""
    found: list[Options] = []
    for design in sorted(designs, key=lambda design: sum(design.values())):
        if not any(within(other, design) for other in found) and will_do(design):
            found.append(design)
    return found
