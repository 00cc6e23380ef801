"""Scenarios that put a core through everything its datasheet promises."""

import dataclasses

import numpy as np

from latticeseg.fixed.hopfield import NARROW_BAND_ROWS, NARROW_WIDTH
from latticeseg.fixed.objects import EVERY_CLASS
from latticeseg.fixed.overlay import OPACITY_BITS
from latticeseg.picture.shading import LEAST_CELL
from latticeseg_hdl.control.port_banks import PortSettings
from latticeseg_hdl.control.registers import Access
from latticeseg_hdl.design import Design
from latticeseg_sim.oracle import Settings, input_beats
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures, script
from latticeseg_sim.stimulus.aliases import aliased

_ALL_ONES = 2**32 - 1
_ALIASES = 4
_SMALL_TABLE_WORDS = 512
"""A larger colour table is loaded only now and then, as each word is a write."""


def regression(design: Design, seed: int, side: int = 12, rounds: int = 1) -> Scenario:
    """Registers, sizes from 1×1, commits in mid-frame, broken frames and resets, under random pauses.

    Frames are up to `side` pixels each way; each of `rounds` has some 30 of them.
    """
    rng = np.random.default_rng(seed)
    test = Regression(
        Scenario(
            design, {name: pictures.random_pauses(rng) for name in script.channels(design.params.objects)}
        ),
        rng,
        side,
    )
    if design.params.control:
        test.registers()
    for _ in range(rounds):
        test.round()
    return test.scenario


def random_settings(design: Design, shape: tuple[int, int], rng: np.random.Generator) -> Settings:
    """New values for everything that a register holds."""
    params, one = design.params, design.formats.one
    changes: dict[str, float] = {
        "delta": max(0.01, rng.integers(1, one + 1) / one) if rng.random() < 0.5 else params.delta,
        "smoothness": float(np.exp(rng.uniform(np.log(0.2), np.log(5)))),
        "edge_threshold": rng.uniform(0.1, 0.5),
        "max_iterations": params.stages * int(rng.integers(1, 7)),
        "patience": params.stages * int(rng.integers(1, 3)),
        "tolerance": rng.choice([0, 0.02, 0.2]),
    }
    frozen = 0
    if params.reject:
        changes["reject"] = rng.choice([0.5, 2, 4, rng.uniform(0.1, 1000)])
    if params.adapt:
        changes["adapt_rate"] = 0.5 ** rng.choice([0, 1, int(rng.integers(8))])
        changes["adapt_limit"] = rng.choice([0.02, 1, rng.random()])
        frozen = int(rng.integers(2**params.classes) * (rng.random() < 0.3))
    ports = PortSettings()
    if params.objects:
        changes["min_area"] = int(rng.choice([1, 1, 1, 2, 3, 9, 1 << int(rng.integers(32))]))
        ports = PortSettings(report=int(rng.choice([ports.report, int(rng.integers(2**params.neurons))])))
    if params.overlay:
        ports = dataclasses.replace(
            ports, opacities=tuple(rng.integers(2**OPACITY_BITS, size=params.neurons).tolist())
        )
    model = pictures.random_model(params, rng, numbered=rng.random() < 0.5)
    settings = Settings(params.replace(**changes), shape, model, frozen=frozen, ports=ports)
    if design.kind.shaded:
        return dataclasses.replace(settings, grid=pictures.random_grid(design, shape, rng))
    return settings


class Regression:
    """Adds tests to a scenario. A core with no control port gets those that need none, at its one size."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator, side: int) -> None:
        self.scenario, self.rng, self.side = scenario, rng, side
        self.design, self.params = scenario.design, scenario.design.params

    def round(self) -> None:
        if self.params.control:
            self.sizes()
            self.commits()
        self.frames(2)
        if not self.design.kind.takes_labels:
            self.extremes()
        if self.params.adapt:
            self.drifts(18)
        self.broken_frames()
        self.reset_in_flight()
        if self.params.control:
            self.aborts()
        if self.params.control and self.params.objects:
            self.crowds()

    def picture(self) -> np.ndarray:
        settings = self.scenario.oracle.settings
        return pictures.random_picture(self.design, self.rng, settings.shape, settings.model, settings.grid)

    def frames(self, count: int) -> None:
        """Back to back."""
        for _ in range(count):
            self.scenario.send_frame(self.picture())
        self.check()

    def check(self) -> None:
        if self.params.control:
            self.scenario.check()

    def settings(self, shape: tuple[int, int] | None = None, new_table: bool = False) -> Settings:
        height, width = shape or self.rng.integers(self.side // 2, self.side + 1, 2).tolist()
        fitted = min(height, self.params.max_height), min(width, self.params.max_width)
        settings, table = random_settings(self.design, fitted, self.rng), self.design.banks.rams.get("table")
        if table is not None and table.content.depth > _SMALL_TABLE_WORDS and not new_table:
            return self.with_present_table(settings)
        return settings

    def with_present_table(self, settings: Settings) -> Settings:
        present = self.scenario.oracle.settings
        params = settings.params.replace(smoothness=present.params.smoothness, reject=present.params.reject)
        return dataclasses.replace(settings, params=params, model=present.model)

    def sizes(self) -> None:
        params, some = self.params, int(self.rng.integers(2, self.side + 1))
        shapes = [
            (1, 1),
            (1, some),
            (some, 1),
            (2, params.lanes + 1),
            (3, 2 * params.lanes),
            (3, params.max_width),
        ]
        if self.design.kind.keeps_frame:
            fills = params.max_height * params.max_width <= 16 * self.side**2
            shapes.append((params.max_height, params.max_width if fills else 2))
        if self.design.kind.shaded:
            # Several cells each way, and a last cell of one pixel.
            shapes += [(4 * LEAST_CELL + 1, 2), (2 * LEAST_CELL + 2, 2 * LEAST_CELL + 1)]
        if params.coarse > 1:
            # More rows of cells than are kept at once, and last cells of one pixel or whole.
            shapes += [(9 * params.coarse + 1, 2), (2 * params.coarse, 5 * params.coarse + 1), (60, 3 * some)]
        if params.regularize:
            # The size term acts from the third band on, and a band's height changes with the width.
            shapes += [
                (5 * NARROW_BAND_ROWS, some),
                (12, NARROW_WIDTH + 1),
                (4 * NARROW_BAND_ROWS, NARROW_WIDTH),
            ]
        for shape in shapes:
            self.scenario.commit(self.settings(shape))
            self.scenario.send_frame(self.picture())
        if params.regularize:
            settings = self.scenario.oracle.settings
            self.scenario.send_frame(
                pictures.specked_picture(params, settings.model, settings.shape, self.rng)
            )
        self.check()

    def extremes(self) -> None:
        for _ in range(6 if self.design.kind.reestimates else 2):
            settings = self.scenario.oracle.settings
            self.scenario.send_frame(
                pictures.extreme_picture(self.params, settings.model, settings.shape, self.rng)
            )
            self.check()
        if self.params.control and self.params.pricing == "gaussians":
            self.aliases()

    def aliases(self) -> None:
        """A wrong high bit of a class's total shows only where the low bits would make that class cheap."""
        formats = self.design.formats
        for bit in self.rng.choice(range(formats.excess_bits, formats.term_bits + 1), _ALIASES).tolist():
            settings = self.settings()
            raw, pixels = aliased(formats, 2**bit, settings.shape, self.rng)
            self.scenario.commit(dataclasses.replace(settings, raw=raw))
            self.scenario.send_frame(pixels)
        self.scenario.commit(self.settings())
        self.check()

    def drifts(self, frames: int) -> None:
        """Frames wide enough for runs, so that the classes move."""
        for count in range(frames):
            if self.params.control and not count % 3:
                self.scenario.commit(self.settings((3 * self.side, 20)), keep_model=self.rng.random() < 0.3)
            settings = self.scenario.oracle.settings
            self.scenario.send_frame(
                pictures.drifted_picture(self.params, settings.model, settings.shape, self.rng)
            )
            self.check()

    def commits(self) -> None:
        """Settings act together, from the next frame, and only once committed and in range."""
        scenario = self.scenario
        scenario.commit(self.settings())
        for step in ("stage", "withdraw", "touch", "refuse", "commit", "keep"):
            beats = input_beats(self.picture(), self.params)
            cut = int(self.rng.integers(1, len(beats) + 1))
            scenario.send(beats[:cut])
            if step != "stage":
                wanted = self.out_of_range() if step == "refuse" else self.settings()
                scenario.commit(wanted, keep_model=step == "keep")
            if step in ("stage", "withdraw"):
                scenario.stage(self.settings())
            if step in ("touch", "commit"):
                self.rewrite_width(1 << int(self.rng.integers(4)) if step == "touch" else 0)
            scenario.send(beats[cut:])
        self.frames(1)
        if self.design.banks.rams:
            self.resize()
        if self.params.adapt:
            for frozen in (True, False):
                scenario.freeze(frozen)
                self.drifts(3)

    def rewrite_width(self, strobes: int) -> None:
        """One byte withdraws a commit, even if it changes nothing. A write of no bytes does not."""
        scenario, width = self.scenario, self.scenario.held["width"]
        assert isinstance(width, int)
        scenario.actions.append(script.Write(scenario.registers["width"].address, width, strobes))
        if strobes:
            scenario.oracle.withdraw()

    def resize(self) -> None:
        """A commit leaves a RAM that was not written as it is, and a word past its end is dropped."""
        scenario = self.scenario
        for _ in range(2):
            same = self.with_present_table(self.settings())
            scenario.commit(dataclasses.replace(same, grid=scenario.oracle.settings.grid))
            self.frames(1)
        settings = self.settings(new_table=True)
        scenario.held |= dict.fromkeys(
            self.design.banks.rams, -1
        )  # So that even an equal content is written.
        scenario.stage(settings)
        for ram in settings.banks().rams.values():
            scenario.expect(ram.index.name, len(ram.content.words))
            for index in (ram.content.depth, 2**ram.index.bits - 1):
                scenario.write(ram.index.name, index)
                scenario.write(ram.word.name, _ALL_ONES)
                scenario.expect(ram.index.name, index)
        scenario.commit(settings)
        self.frames(1)

    def out_of_range(self) -> Settings:
        good, params = self.settings(), self.params
        shapes = [(0, 1), (1, 0), (params.max_height + 1, 1), (1, params.max_width + 1), (1, 2**16 + 1)]
        return dataclasses.replace(good, shape=shapes[self.rng.integers(len(shapes))])

    def broken_frames(self) -> None:
        """Each kind of damage, and then a good frame, which must be exact."""
        for breakage in self.rng.permutation(pictures.BREAKAGES):
            self.scenario.send(
                pictures.break_frame(input_beats(self.picture(), self.params), breakage, self.rng)
            )
            if self.rng.random() < 0.5:
                self.check()
            if self.rng.random() < 0.7:
                self.frames(1)
        self.frames(1)

    def aborts(self) -> None:
        """A frame is given up at any beat, and its source may go on. An endless one outgrows its height."""
        scenario, rng = self.scenario, self.rng
        for endless in [False] * 2 + [True] * 6 * self.params.line_scan:
            settings = self.settings()
            scenario.commit(
                dataclasses.replace(settings, ports=dataclasses.replace(settings.ports, endless=endless))
            )
            beats = input_beats(np.concatenate([self.picture() for _ in range(1 + 3 * endless)]), self.params)
            if self.params.line_scan and rng.random() < 0.5:
                beats.user[:] = False
            if endless and rng.random() < 0.3:
                beats = pictures.break_frame(beats, rng.choice(["short_line", "long_line"]), rng)
            cut = int(rng.integers(len(beats))) + 1 if rng.random() < 0.8 else len(beats)
            scenario.send(beats[:cut])
            scenario.abort()
            if cut < len(beats) and rng.random() < 0.6:
                scenario.send(beats[cut:])
            self.frames(1)

    def crowds(self) -> None:
        """Specks that the lattice leaves, so many that the object finder holds the input back."""
        for _ in range(3):
            settings = self.settings((4 * self.side, 3 * self.side))
            params = settings.params.replace(smoothness=0.1, min_area=1)
            ports = dataclasses.replace(settings.ports, report=EVERY_CLASS)
            self.scenario.commit(dataclasses.replace(settings, params=params, ports=ports))
            self.scenario.send_frame(
                pictures.specked_picture(params, settings.model, settings.shape, self.rng)
            )
        self.check()

    def reset_in_flight(self) -> None:
        beats = input_beats(self.picture(), self.params)
        self.scenario.send(beats[: self.rng.integers(len(beats) // 2, 2 * len(beats)) + 1])
        self.scenario.reset(after=int(self.rng.integers(0, 80)))
        if self.params.control and self.design.width * self.design.height > 16 * self.side**2:
            self.scenario.commit(self.settings())
        self.frames(1)

    def registers(self) -> None:
        """Reset values, every kind of access, byte strobes, unmapped addresses and the interrupt."""
        scenario, table = self.scenario, self.scenario.registers.values()
        for register in table:
            if not register.name.startswith("live_"):
                scenario.expect(register.name, register.reset)
        for register in table:
            word, strobes = int(self.rng.integers(2**32)), int(self.rng.integers(16))
            if register.access is Access.SETTING:
                self.store(register.name, word, strobes)
            elif register.access in (Access.CONSTANT, Access.STATUS) and not register.name.startswith(
                "live_"
            ):
                scenario.write(register.name, _ALL_ONES)
                scenario.expect(register.name, register.reset)
        scenario.abort()  # With no frame, it does nothing.
        unmapped = sorted(set(range(0, 4096, 4)) - {register.address for register in table})
        for address in self.rng.choice(unmapped, 4).tolist():
            scenario.actions += [
                script.Write(address, _ALL_ONES),
                script.Read(f"address {address:#x}", address, 0),
            ]
        self.interrupts()

    def store(self, name: str, word: int, strobes: int) -> None:
        scenario, register = self.scenario, self.scenario.registers[name]
        mask = sum(0xFF << 8 * byte for byte in range(4) if strobes >> byte & 1)
        scenario.actions.append(script.Write(register.address, word, strobes))
        scenario.held[name] = stored = (word & mask | register.reset & ~mask) % 2**register.bits
        scenario.expect(name, stored)

    def interrupts(self) -> None:
        scenario = self.scenario

        def expect(irq: int, **events: int) -> None:
            scenario.expect("interrupts", **events)
            scenario.actions.append(script.Interrupt(irq))

        scenario.commit(self.settings())
        self.frames(1)
        expect(0, frame_done=1)
        scenario.write("interrupt_enable", error=1)
        expect(0, frame_done=1)
        scenario.commit(self.out_of_range())
        expect(1, frame_done=1, error=1)
        scenario.write("interrupts", error=1)
        expect(0, frame_done=1)
        scenario.write("interrupt_enable", frame_done=1)
        expect(1, frame_done=1)
        scenario.write("interrupts", frame_done=1)
        expect(0)
        self.ranges()
        self.pause()

    def ranges(self) -> None:
        """A commit is refused if any setting is just outside its range."""
        scenario, good = self.scenario, self.settings()
        for name, register in scenario.registers.items():
            for value in (register.legal.start - 1, register.legal.stop) if register.legal else ():
                self.check()
                scenario.stage(good)
                scenario.write(name, value)
                scenario.held[name] = value
                scenario.write("commit", apply=1)
                scenario.oracle.errors.add("bad_settings")
        self.check()

    def pause(self) -> None:
        """A core that is not enabled takes no frame, and then takes the one that waited."""
        scenario = self.scenario
        scenario.write("control", enable=0)
        scenario.send_frame(self.picture())
        for freeze in (1, 0):
            scenario.write("control", enable=0, freeze=freeze)
            scenario.expect("control", freeze=freeze)
            scenario.actions.append(script.Idle(40))
            scenario.expect("status", 0)
        scenario.expect("frame_count", len(scenario.oracle.frames) - 1)
        scenario.write("control", enable=1)
        self.check()
