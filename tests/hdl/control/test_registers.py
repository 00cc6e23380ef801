import itertools
import re
from pathlib import Path

import pytest

from latticeseg import Params
from latticeseg_hdl.control.registers import Access, register_table
from latticeseg_hdl.design import Design
from latticeseg_tools.export.datasheet import register_rows

MANUAL = Path(__file__).parents[3] / "docs" / "hardware.md"


def manual_table():
    rows = register_rows(register_table(Design.of(Params(core="frame", statistics=True))))
    lines = [f"| {row.address} | `{row.name}` | {row.access} | {row.meaning} |\n" for row in rows]
    return "".join(["| Address | Name | Access | Meaning |\n|---|---|---|---|\n", *lines])


def test_the_manual_shows_the_register_table():
    shown = re.search(r"<!-- registers -->\n(.*)<!-- end -->", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    assert shown == manual_table()


@pytest.mark.parametrize("core", [{"adapt": True}, {"core": "frame", "max_width": 1920, "max_height": 1080}])
def test_the_largest_core_fits_the_map(core):
    params = Params(
        classes=16, pixel_bits=12, mean_fraction_bits=4, activation_bits=12, statistics=True, **core
    )
    table = register_table(Design.of(params))
    assert all(a.address + 4 <= b.address for a, b in itertools.pairwise(table))
    assert table[-1].address < 4096
    assert all(each.bits <= 32 and 0 <= each.reset < 2**each.bits for each in table)


def test_a_block_that_is_off_has_no_registers():
    names = {
        each.name
        for each in register_table(Design.of(Params(method="csnn")))
        if each.access is not Access.CONSTANT
    }
    assert {"width", "delta", "mean_3_2"} <= names
    assert not names & {"gain", "edge_threshold", "energy_lo", "count_0", "live_mean_0_0", "passes"}
