"""A bench for the object finder's emitted Verilog, and label maps that are hard to take apart."""

import functools

import numpy as np
import pytest
from scipy import ndimage

from latticeseg.fixed.objects import EVERY_CLASS, RECORD, RecordFormat, frame_records
from latticeseg_hdl.objects.finder import ObjectFinder
from latticeseg_hdl.verilog.modules import to_verilog
from latticeseg_sim.compiled import Simulator, compile_verilog

FIELDS = ("labels", "keep", "last", "bottom", "aborted")


class Bench:
    """A finder just out of reset."""

    def __init__(self, classes, lanes, max_width, **form):
        self.classes, self.lanes, self.max_width, self.form = classes, lanes, max_width, RecordFormat(**form)
        self.verilog, self.library = compiled(self.form, classes, lanes, max_width)
        self.simulator = simulator = Simulator(self.library, "clk")
        self.source = simulator.source([f"i_payload_{name}" for name in FIELDS], "i_valid", "i_ready")
        self.sink = simulator.sink(["o_payload_data", "o_payload_last"], "o_valid", "o_ready")
        self.finishes = simulator.sink(["finished"], "finished")
        self.set()

    def set(self, min_area=0, report=EVERY_CLASS):
        self.settings = {"min_area": min_area, "report": report}
        for name, value in self.settings.items():
            self.simulator[name] = value

    def reset(self):
        self.source.clear()
        self.simulator["rst"] = 1
        self.simulator.run(1)
        self.simulator["rst"] = 0
        self.sink.forget_offer()
        self.sink.take()

    def send(self, frame, aborted=False, ends=True):
        """Negative labels are not kept, and a row stops at its last kept pixel or now and then later.

        Lanes that are not kept, and flags that do not count, hold noise.
        """
        rng, lanes = np.random.default_rng(frame.size), self.lanes
        rows = np.pad(frame, ((0, 0), (0, -frame.shape[1] % lanes)), constant_values=-1)
        rows = rows.reshape(len(rows), -1, lanes)
        column = np.arange(rows.shape[1])
        last_column = ((rows >= 0).any(axis=2) * column).max(axis=1, keepdims=True)
        further = rng.integers(last_column, len(column))
        last_column = np.where(rng.random(further.shape) < 0.3, further, last_column)
        pixels, last = rows[column <= last_column], (column == last_column)[column <= last_column]
        bits = max((self.classes - 1).bit_length(), 1)
        labels = np.where(pixels < 0, rng.integers(2**bits, size=pixels.shape), pixels).astype(np.uint64)
        bottom, aborts = rng.integers(2, size=(2, len(pixels)))
        bottom[last], bottom[-1], aborts[-1] = 0, ends, aborted
        packed = (labels << np.arange(lanes, dtype=np.uint64) * np.uint64(bits)).sum(axis=1)
        values = packed, (pixels >= 0) @ (1 << np.arange(lanes)), last, bottom, aborts
        self.source.send({f"i_payload_{name}": value for name, value in zip(FIELDS, values, strict=True)})

    def expected(self, frame, aborted=False):
        return frame_records(frame, self.form, aborted=aborted, **self.settings)

    def taken(self):
        transfers = self.sink.take()
        records = np.ascontiguousarray(transfers.bytes["o_payload_data"]).view(RECORD)[:, 0]
        assert np.array_equal(transfers["o_payload_last"], records["flags"] & 1)
        assert self.sink.violations == 0
        return records

    def check(self, *frames, aborted=()):
        """Send frames back to back, and hold the records to the fixed engine's. `aborted` has indices."""
        sent = [(np.asarray(frame), index in aborted) for index, frame in enumerate(frames)]
        for each in sent:
            self.send(*each)
        patience = 500 * sum(frame.size + self.max_width + 50 for frame, _ in sent)
        closed = self.finishes.count + len(frames)
        assert self.simulator.run(patience, self.finishes, closed), "the finder hangs"
        self.simulator.run(40)
        assert self.finishes.count == closed
        found, expected = self.taken(), np.concatenate([self.expected(*each) for each in sent])
        both = min(len(found), len(expected))
        wrong = np.flatnonzero(found[:both] != expected[:both])
        assert not len(wrong), f"record {wrong[0]} is {found[wrong[0]]}, not {expected[wrong[0]]}"
        assert len(found) == len(expected)
        return found

    def stalls(self, labels):
        """The clocks that one frame is held up between its first beat and its last."""
        first = self.source.count
        self.check(labels)
        clocks = self.source.cycles[first:]
        return int(clocks[-1] - clocks[0]) + 1 - len(clocks)

    def busiest_frame(self, rng, width, height):
        """Every row has a run for each 4 beats, scattered or bunched, and the rows repeat with a period."""
        runs, period = -(-width // self.lanes) // 4, rng.choice([1, 2, 3, 4, 6, height])
        classes, labels = rng.integers(2, self.classes + 1), np.zeros((height, width), int)
        for y in range(period):
            gap = rng.choice([1, 2, self.lanes, self.lanes])
            cuts = np.arange(1, runs) * gap + (width - gap * runs) * rng.choice([0, 0, 1, 2, 3, 3]) // 3
            if rng.random() < 0.2:
                cuts = rng.permutation(width - 1)[: runs - 1] + 1
            steps = np.zeros(width, int)
            steps[cuts] = rng.integers(1, rng.choice([2, classes]), len(cuts))
            labels[y::period] = (np.cumsum(steps) + rng.integers(classes)) % classes
        return labels

    def fuzz(self, rng, frames, tallest):
        """A batch of random frames, under random settings and stalls."""
        for end in (self.source, self.sink):
            spell = rng.choice([1, 1, 5, 60])
            end.pause(np.append(np.repeat(rng.random(37) < rng.choice([1, 1, 0.7, 0.15]), spell), True))
        self.set(
            min_area=int(rng.choice([0, 0, 0, 0, 0, 1, 2, 3, 9, 2 ** rng.integers(32)])),
            report=int(rng.choice([EVERY_CLASS, rng.integers(2**self.classes)], p=[0.7, 0.3])),
        )
        aborted = np.flatnonzero(rng.random(frames) < 0.2)
        return self.check(*(self.random_frame(rng, tallest) for _ in range(frames)), aborted=aborted)

    def random_frame(self, rng, tallest):
        widths = [
            self.max_width,
            rng.integers(self.max_width) + 1,
            rng.integers(min(self.max_width, 9)) + 1,
            1,
        ]
        width = rng.choice(widths, p=[0.4, 0.35, 0.2, 0.05])
        height = rng.choice([rng.integers(tallest) + 1, 1], p=[0.95, 0.05])
        names = rng.permutation(self.classes)[: rng.choice([2, 2, 3, self.classes])]
        labels = names[rng.choice(PATTERNS)(rng, *np.indices((height, width)), len(names)) % len(names)]
        flaws = rng.random(labels.shape) < rng.choice([0, 0, 0.02, 0.15])
        labels[flaws] = rng.choice(names, flaws.sum())
        labels = labels[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
        damage = rng.random()
        if damage < 0.15:  # Cut short.
            labels[-1, rng.integers(width) :] = -1
        elif damage < 0.2:  # Rows of any length.
            labels[np.arange(width) >= rng.integers(width + 1, size=(height, 1))] = -1
        elif damage < 0.25:
            labels[rng.random(labels.shape) < 0.2] = -1
        return labels


@functools.cache
def compiled(form, classes, lanes, max_width):
    verilog = to_verilog(ObjectFinder(form, classes=classes, lanes=lanes, max_width=max_width), "finder")
    return verilog, compile_verilog(verilog, "finder")


def noise(rng, y, x, classes):
    return rng.choice(classes, y.shape, p=rng.dirichlet(np.full(classes, 6)))


def blobs(rng, y, x, classes):
    return ndimage.gaussian_filter(rng.random((classes, *y.shape)), (0, *rng.uniform(0.5, 3, 2))).argmax(0)


def stripes(rng, y, x, classes):
    """Upright, level or leaning; with two labels, leaning ones are a checkerboard."""
    return (x * rng.choice([0, 1, 1, 1]) + y * rng.integers(-2, 3)) // rng.choice([1, 1, 2, 3])


def rings(rng, y, x, classes):
    down, across = np.abs(y - rng.choice(y[:, 0])), np.abs(x - rng.choice(x[0]))
    return rng.choice([np.maximum, np.add])(down, across)


def spiral(rng, y, x, classes):
    """Rings whose upper halves are moved by a pixel: with two labels, two arms wound round each other."""
    down, across = y - len(y) // 2, x - x.shape[1] // 2
    return np.maximum(np.abs(down), np.abs(across - (down < 0))) + (down < 0)


def combs(rng, y, x, classes):
    """Teeth that hang from a bar, stand on one, or both."""
    period = rng.integers(2, 6)
    return np.where(y % period == 0, y // period * rng.integers(2), x + y // period * rng.integers(2))


def tiles(rng, y, x, classes):
    tile = rng.integers(classes, size=rng.integers(2, 7, 2))
    return tile[y % len(tile), x % tile.shape[1]]


def maze(rng, y, x, classes):
    """Long thin paths that fork and meet."""
    return np.where((x + y) % 2, rng.integers(2, size=y.shape), y % 2)


PATTERNS = [noise, noise, blobs, stripes, rings, spiral, combs, tiles, maze]


@pytest.fixture(scope="session")
def bench():
    return Bench
