import pytest

from latticeseg_tools.fpga.gowin_timing import slowest_path

CELLS = {
    "first": ("DFF", "CLK Q 400"),
    "last": ("DFF", "CLK Q 400"),
    "wide": ("LUT4", "I0 F 1000", "I3 F 600"),
    r"narrow\[0\]": ("LUT2",),
    r"feed\$": ("LUT4",),
    "times": ("MULT18X18",),
    "ram": ("DP", "CLKA DOA0 3460"),
    "pin": ("IBUF",),
}


def sdf(*wires):
    """As nextpnr writes it. Each wire takes 0.1 ns."""
    text = '(CELL (CELLTYPE "top")\n(INSTANCE )\n'
    text += "".join(f"(INTERCONNECT {wire} (90:95:100) (90:95:100))\n" for wire in wires)
    for name, (kind, *arcs) in CELLS.items():
        text += f')\n(CELL (CELLTYPE "{kind}")\n(INSTANCE {name})\n'
        text += "".join("(IOPATH {} {} (1:2:{}) (1:2:3))\n".format(*arc.split()) for arc in arcs)
    return text


@pytest.mark.parametrize(
    ("wires", "ns"),
    [
        (["first/Q wide/I0", "first/Q wide/I3", "wide/F last/D"], 0.4 + 1 + 0.2),
        ([r"first/Q narrow\[0\]/I0", r"narrow\[0\]/F feed\$/I3", r"feed\$/F last/D"], 0.4 + 1 + 0.6 + 0.3),
        (["first/Q times/A0", "times/DOUT3 last/D"], 0.4 + 7 + 0.2),
        (["first/Q ram/ADB0", "ram/DOB0 last/D"], 3.46 + 0.1),
        (["pin/O times/A0", "times/DOUT3 last/CE", "last/Q first/D", "first/Q last/D"], 0.4 + 0.1),
    ],
)
def test_cells_that_nextpnr_passes_over_take_time(wires, ns):
    steps = slowest_path(sdf(*wires, "pin/O first/CLK", "pin/O last/CLK"), multiply_ns=7)
    assert steps[-1]["type"] == "setup" and sum(step["delay"] for step in steps[:-1]) == pytest.approx(ns)
