"""Plain identifiers, each given once."""

import itertools
import re
from pathlib import Path

from latticeseg_hdl.verilog.nets import Net

# SystemVerilog's too: Verilator reads every file as that.
_KEYWORDS = frozenset(Path(__file__).with_name("keywords.txt").read_text().split())


class Names(dict[Net, str]):
    """The names in one scope. A net that was given none takes its signal's."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        plain = re.sub(r"^(?=\d|$)", "net", re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_"))
        plain += "_" * (plain in _KEYWORDS)
        numbered = (f"{plain.rstrip('_')}_{number}" for number in itertools.count(2))
        self._taken.add(
            name := next(each for each in itertools.chain([plain], numbered) if each not in self._taken)
        )
        return name

    def __missing__(self, net: Net) -> str:
        return self.setdefault(net, self.claim(net.signal.name + net.field))
