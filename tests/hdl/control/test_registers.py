import dataclasses
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from amaranth import Fragment

from latticeseg import Params
from latticeseg_hdl.control import banks, table
from latticeseg_hdl.control.registers import Access, Bank, Register
from latticeseg_hdl.core import Core
from latticeseg_hdl.datapaths.frame import FrameKind
from latticeseg_hdl.design import Design
from latticeseg_sim.scenario import Scenario
from latticeseg_tools.export.datasheet import register_rows

MANUAL = Path(__file__).parents[3] / "docs" / "hardware.md"


def manual_table():
    rows = register_rows(Design.of(Params(core="frame", statistics=True, shading="fit")).registers)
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
    table = Design.of(params).registers
    assert all(a.address + 4 <= b.address for a, b in itertools.pairwise(table))
    assert table[-1].address < 4096
    assert all(each.bits <= 32 and 0 <= each.reset < 2**each.bits for each in table)


def test_a_block_that_is_off_has_no_registers():
    names = {
        each.name for each in Design.of(Params(method="csnn")).registers if each.access is not Access.CONSTANT
    }
    assert {"width", "delta", "mean_3_2"} <= names
    assert not names & {"gain", "edge_threshold", "energy_lo", "count_0", "live_mean_0_0", "passes"}


TINY = Params(core="frame", classes=2, channels=1, max_width=4, max_height=4)
pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


def elaborate():
    Fragment.get(Core(Design.of(TINY)), None)


def changed_passes(monkeypatch, **changes):
    (register,) = banks.passes().registers
    monkeypatch.setattr(banks, "passes", lambda: Bank.of(dataclasses.replace(register, **changes)))


def test_a_register_for_no_value_fails_at_elaboration(monkeypatch):
    changed_passes(monkeypatch, path=("pases",))
    with pytest.raises(KeyError, match="bank passes"):
        elaborate()


def test_a_result_that_nothing_drives_fails_at_elaboration(monkeypatch):
    extra, results = Bank.of(Register("mood", 0x8C, Access.STATUS, 8, "")), FrameKind._results
    monkeypatch.setattr(FrameKind, "_results", lambda kind: results(kind) | {"mood": extra})
    with pytest.raises(KeyError, match="mood"):
        elaborate()


def test_a_register_that_nothing_binds_fails_at_elaboration(monkeypatch):
    housekeeping = [*table._housekeeping(), Register("mood", 0x1C, Access.STATUS, 8, "")]
    monkeypatch.setattr(table, "_housekeeping", lambda: housekeeping)
    with pytest.raises(KeyError, match="mood"):
        elaborate()


def test_a_misspelt_result_fails_the_regression(monkeypatch):
    changed_passes(monkeypatch, name="pases")
    with pytest.raises(KeyError, match="pases"):
        Scenario(Design.of(TINY)).send_frame(np.zeros((4, 4), np.uint8))
