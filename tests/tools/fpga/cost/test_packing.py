import pytest

from latticeseg_tools.fpga.chips import ECP5, GOWIN, ICE40, XILINX
from latticeseg_tools.fpga.cost.packing import Memory, multipliers, pack


@pytest.mark.parametrize(
    ("family", "width", "depth", "brams"),
    [
        (ECP5, 36, 512, 1),
        (ECP5, 37, 512, 2),
        (ECP5, 18, 1024, 1),
        (ECP5, 8, 1921, 1),
        (ECP5, 96, 961, 6),
        (ECP5, 1, 16_384, 1),
        (ICE40, 16, 256, 1),
        (ICE40, 8, 641, 2),
        # Three banks of 256 words, 72 bits in all, lie end to end in five RAMs.
        (ICE40, 24, 662, 5),
        (ICE40, 45, 2532, 29),
        (GOWIN, 9, 2048, 1),
        (XILINX, 36, 1024, 2),
    ],
)
def test_block_rams(family, width, depth, brams):
    assert pack(Memory(width, depth), family)["brams"] == brams


def test_a_ram_that_holds_only_unread_bits_is_dropped():
    assert pack(Memory(8, 4096), ECP5)["brams"] == 2
    assert pack(Memory(8, 4096, read=[0, 3]), ECP5)["brams"] == 1


def test_parts_that_are_written_apart_take_whole_bytes():
    assert pack(Memory(144, 256), ECP5)["brams"] == 4
    assert pack(Memory(144, 256, parts=9), ECP5)["brams"] == 5
    assert pack(Memory(144, 1024, parts=9), ECP5)["brams"] == 9


def test_a_small_queue_goes_into_luts_where_the_chip_can():
    queue = Memory(4, 32, forced=False)
    assert pack(queue, ECP5)["brams"] == 0 and pack(queue, ECP5)["luts"] >= 12
    assert pack(queue, ICE40)["brams"] == 1
    assert pack(Memory(4, 8, forced=False), ICE40)["ffs"] == 4 * 8 + 4


@pytest.mark.parametrize("family", [ECP5, GOWIN])
def test_a_bypass_tips_a_borderline_queue_into_luts(family):
    """As Yosys maps Amaranth's synchronous and asynchronous FIFOs of this shape."""
    assert pack(Memory(11, 128, forced=False, may_collide=True), family)["brams"] == 0
    assert pack(Memory(11, 128, forced=False), family)["brams"] == 1


@pytest.mark.parametrize(
    ("family", "a", "b", "dsps"),
    [(ECP5, 18, 18, 1), (ICE40, 16, 18, 2), (ICE40, 16, 17, 1), (ICE40, 5, 5, 0), (XILINX, 16, 18, 1)],
)
def test_multipliers(family, a, b, dsps):
    assert multipliers(a, b, family) == dsps
