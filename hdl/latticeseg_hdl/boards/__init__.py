"""The boards. To add one, add an entry here."""

from amaranth.build import Attrs, PinsN, Resource

from latticeseg_hdl.boards.board import Board, leds


def _active_low(name: str, pins: str, direction: str, **attrs: str) -> tuple[Resource, ...]:
    return tuple(
        Resource(name, number, PinsN(pin, dir=direction), Attrs(**attrs))
        for number, pin in enumerate(pins.split())
    )


BOARDS = {
    board.name: board
    for board in (
        Board(
            name="icebreaker",
            title="iCEBreaker",
            chip="iCE40UP5K-SG48",
            platform_class="icebreaker.ICEBreakerPlatform",
            mhz=12,
            ram_bytes=512,
            reset="button:0",
            lights=("led_g:0", "led_r:0"),
            options={"channels": 1, "max_width": 640, "stages": 2, "cost_unit": "tables"},
            program="iceprog {0}",
        ),
        Board(
            name="ulx3s",
            title="ULX3S",
            chip="LFE5U-85F-6BG381",
            platform_class="ulx3s.ULX3S_85F_Platform",
            mhz=25,
            reset="button_pwr:0",
            lights=leds(4),
            options={"max_width": 1920, "stages": 8},
            program="openFPGALoader -b ulx3s {0}",
            # With its GPIO0 low, the ESP32 takes the board over. That is the first of these up to v3.0 (L2),
            # and the second from v3.1 (F1).
            held_high=("esp32:0.gpio0", "esp32:0.en"),
            has_demo=True,
        ),
        Board(
            name="ecpix5",
            title="ECPIX-5",
            chip="LFE5UM5G-85F-8BG554",
            platform_class="ecpix5.ECPIX585Platform",
            mhz=100,
            reset="rst:0",
            lights=("rgb_led:0.g", "rgb_led:1.r", "rgb_led:2.b", "rgb_led:3.g"),
            options={"max_width": 3840, "stages": 8},
            # From r03 the board has another USB bridge.
            program="openFPGALoader -b ecpix5_r03 {0} || openFPGALoader -b ecpix5 {0}",
            # amaranth-boards has AB1, which is the net GSRN.
            resources=_active_low("rst", "N5", "i", IO_TYPE="LVCMOS33", PULLMODE="UP"),
        ),
        Board(
            name="tangnano9k",
            title="Tang Nano 9K",
            chip="GW1NR-9C",
            platform_class="tang_nano_9k.TangNano9kPlatform",
            mhz=27,
            reset="button:0",
            lights=leds(4),
            options={"max_width": 1000, "stages": 3, "cost_unit": "tables"},
            program="openFPGALoader -b tangnano9k {0}",
            # Their bank has 1.8 V, where amaranth-boards says 3.3.
            resources=(
                *_active_low("button", "3 4", "i", IO_TYPE="LVCMOS18", PULL_MODE="UP"),
                *_active_low("led", "10 11 13 14 15 16", "o", IO_TYPE="LVCMOS18"),
            ),
        ),
        Board(
            name="arty",
            title="Arty A7-35T",
            chip="XC7A35T",
            platform_class="arty_a7.ArtyA7_35Platform",
            mhz=100,
            reset="rst:0",
            lights=leds(4),
            options={"max_width": 1920, "stages": 8},
            program="openFPGALoader -b arty_a7_35t {0}",
        ),
    )
}

__all__ = ["BOARDS", "Board"]
