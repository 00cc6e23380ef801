"""Play the belt's video into the sorter's Verilog, and count its hits and misses: python simulate.py"""

import belt
import numpy as np
from sorter import GATE, Sorter, taught_design

from latticeseg.picture.pixel_formats import encode
from latticeseg_hdl.verilog.modules import to_verilog
from latticeseg_sim.compiled import Simulator, compile_verilog

APPLES = 16
PERIODS_PS = {"clk": 40_000, "camera_clk": 41_667}
LINE_CLOCKS, LINES = 2 * belt.WIDTH + 32, belt.HEIGHT + 16


def camera_pins(picture: np.ndarray) -> dict[str, np.ndarray]:
    """A frame as an OV7670 sends it: a pulse of vsync, and two bytes a pixel with the red end first."""
    vsync, de, data = np.zeros((3, LINES, LINE_CLOCKS), np.uint8)
    window = np.s_[2 : 2 + belt.HEIGHT, : 2 * belt.WIDTH]
    vsync[0], de[window] = 1, 1
    data[window] = encode(picture, "rgb565")[..., ::-1].reshape(belt.HEIGHT, -1)
    return {"camera_vsync": vsync.ravel(), "camera_de": de.ravel(), "camera_data": data.ravel()}


def ejections(load: list[belt.Apple]) -> list[int]:
    """The frame of each pulse."""
    verilog = to_verilog(Sorter(taught_design(), pulse=1), "sorter")
    simulator = Simulator(compile_verilog(verilog, "sorter"), PERIODS_PS)
    camera = simulator.source(["camera_vsync", "camera_de", "camera_data"], clock="camera_clk")
    ejector = simulator.sink(["eject"], valid="eject")
    for level in 1, 0:
        simulator["rst"] = level
        simulator.run(100)

    frames = []
    for number in range((len(load) * belt.PITCH + belt.HEIGHT) // belt.SPEED):
        camera.send(camera_pins(belt.frame(load, number)[0]))
        simulator.run(2 * LINES * LINE_CLOCKS, until=camera, count=camera.queued)
        frames += [number] * len(ejector.take())
    return frames


def main() -> None:
    load = belt.apples(APPLES, seed=3)
    struck = [
        min(load, key=lambda apple: abs(apple.row + number * belt.SPEED - GATE)) for number in ejections(load)
    ]
    bad = {apple for apple in load if apple.mouldy}
    hits = len(bad & set(struck))
    print(f"apples: {len(load)}, hits: {hits}, misses: {len(bad) - hits}, needless: {len(struck) - hits}")


if __name__ == "__main__":
    main()
