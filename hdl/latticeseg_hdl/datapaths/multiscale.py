"""The frame core of `multiscan` and `pyramid`: it sweeps grids of its kept state through the stages."""

import dataclasses
import functools
from typing import Any, ClassVar

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring

from latticeseg.lattice import stopping
from latticeseg.methods.pyramid import level_weights
from latticeseg_hdl.control import banks
from latticeseg_hdl.control.registers import Bank, RegisterMap
from latticeseg_hdl.datapaths.frame import MAX_PIXELS, FrameKind
from latticeseg_hdl.datapaths.kind import Engine
from latticeseg_hdl.datapaths.lattice_core import LatticeEngine
from latticeseg_hdl.datapaths.sequencer import Sequencer, turn_cycles
from latticeseg_hdl.lattice import family, neuron
from latticeseg_hdl.lattice.gather import Gather
from latticeseg_hdl.lattice.hopfield import regularizer_rows
from latticeseg_hdl.lattice.stage import label_delay, stage_delay
from latticeseg_hdl.lattice.start import state_delay
from latticeseg_hdl.lattice.sweeps import Sweep, SweepJob, sweeps_of
from latticeseg_hdl.lib.arithmetic import encode, largest_delay
from latticeseg_hdl.lib.beats import BeatStream, ends_frame, in_frame, pass_tags
from latticeseg_hdl.lib.frame_store import FrameStore
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.structs import fill
from latticeseg_hdl.video.output import Output

_SCAN_ENERGIES = 0x380


class MultiscaleKind(FrameKind):
    methods: ClassVar[tuple[str, ...]] = ("multiscan", "pyramid")
    traceable = False

    def refusals(self) -> dict[str, Any]:
        spec = self.spec
        too_large = spec.max_width * spec.max_height > MAX_PIXELS
        return {
            f"{spec.method} needs the frame core; use core frame": spec.core != "frame",
            f"{spec.method} takes one pixel in a clock; use lanes 1": spec.lanes != 1,
            f"the core of {spec.method} holds at most {MAX_PIXELS} pixels; use a smaller frame": too_large,
        } | super().refusals()

    def engine(self, registers: RegisterMap) -> Engine:
        return MultiscaleEngine(self, registers)

    @functools.cached_property
    def sweeps(self) -> list[Sweep]:
        return sweeps_of(self.spec, survey=self.spec.statistics and self.spec.pricing == "gaussians")

    @property
    def _rounds(self) -> list[list[Sweep]]:
        """The sweeps of a pass, for each time that the method settles."""
        relaxing = [sweep for sweep in self.sweeps if sweep.job is SweepJob.RELAX]
        return [[sweep] for sweep in relaxing] if self.spec.method == "multiscan" else [relaxing]

    def registers(self, width: int, height: int, *settings: Any, **named: Any) -> RegisterMap:
        """The energy that stops goes by the sites that move, so each scan has its own."""
        plain = super().registers(width, height, *settings, **named)
        kept = {name: bank for name, bank in plain.settings.items() if name != "stop_rule"}
        for sweeps in self._rounds if self.spec.converge else ():
            rule = stopping.StopRule.of(self.spec, sum(sweep.moving_sites(width, height) for sweep in sweeps))
            bank, scale = banks.stop_rule(self.formats, self.geometry, rule), sweeps[-1].scale
            kept[_stop_bank(scale)] = _scan_energy(bank, scale) if scale else bank
        return dataclasses.replace(plain, settings=kept)

    def most_passes(self, width: int, height: int) -> int:
        rounds = sum(bool(sweeps[0].moving_sites(width, height)) for sweeps in self._rounds)
        return rounds * (super().most_passes(width, height) if self.spec.converge else 1)

    @property
    def _label_delay(self) -> int:
        return Gather.delay

    def pad_rows_of(self, sweep: Sweep) -> int:
        return {SweepJob.RELAX: self.spec.stages, SweepJob.EMIT: regularizer_rows(self.spec.regularize)}.get(
            sweep.job, 0
        )

    def sweep_cycles(self, sweep: Sweep, width: int, height: int) -> int:
        """From the start of a sweep before the last to that of the next."""
        formats, geometry = self.formats, self.geometry
        if not sweep.moving_sites(width, height):
            return Sequencer.choice_delay
        relaxed = self.spec.stages * stage_delay(formats, geometry.voters) + label_delay(formats)
        delay = {
            SweepJob.LOAD: self.pixel_delay + state_delay(formats, geometry),
            SweepJob.SEED: Gather.delay + largest_delay(formats.classes),
            SweepJob.RELAX: Gather.delay + family.VOTES_DELAY + relaxed,
            SweepJob.SURVEY: Gather.delay + FrameStore.delay,
        }[sweep.job]
        rows, columns = sweep.shape(width, height)
        steps = (rows * len(sweep.reads) + self.pad_rows_of(sweep)) * columns
        return steps + delay + turn_cycles(formats, geometry)

    def latency(self, width: int, height: int, passes: int) -> int:
        """Scans differ in length. Their repeats are counted as of the longest that could have had them."""

        def cycles(sweeps: list[Sweep]) -> int:
            return sum(self.sweep_cycles(sweep, width, height) for sweep in sweeps)

        rounds = [sweeps for sweeps in self._rounds if sweeps[0].moving_sites(width, height)]
        repeats, total = max(passes - len(rounds), 0) * self.spec.converge, cycles(self.sweeps[:-1])
        *longer, shortest = sorted(map(cycles, rounds), reverse=True)
        for length in longer:
            taken = min(repeats, super().most_passes(width, height) - 1)
            repeats, total = repeats - taken, total + taken * length
        emit = self.pad_rows_of(self.sweeps[-1]) * width + self.in_flight + Output.delay
        return total + repeats * shortest + emit


def _stop_bank(scale: int) -> str:
    return f"stop_stride{2**scale}" if scale else "stop_rule"


def _scan_energy(stop_rule: Bank, scale: int) -> Bank:
    """A stop rule's energy alone, as that of a scan before the last."""
    registers = [
        dataclasses.replace(
            register,
            name=register.name.replace("stop_energy", _stop_bank(scale)),
            address=_SCAN_ENERGIES + 8 * (scale - 1) + register.address % 8,
            help=register.help.replace("stops", f"stops the scan of stride {2**scale}"),
            path=(),
        )
        for register in stop_rule.registers
        if register.path == ("energy",)
    ]
    return Bank(stop_rule.shape["energy"].shape, registers)


class MultiscaleEngine(LatticeEngine):
    """The pixels give only the start state, so they are not kept, unless for the statistics."""

    def __init__(self, kind: MultiscaleKind, registers: RegisterMap) -> None:
        super().__init__(kind, registers)
        spec, sweeps = kind.spec, kind.sweeps
        self.weights = level_weights(spec.detail)[::-1] if spec.method == "pyramid" else (1.0,)
        self.scales = spec.scans if spec.method == "multiscan" else 1
        self.gather = Gather(kind.formats, kind.geometry, sweeps)
        pad_rows = [kind.pad_rows_of(sweep) for sweep in sweeps]
        self.sequencer = Sequencer(kind.formats, kind.geometry, sweeps, pad_rows, converge=spec.converge)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        gather, sequencer, class_costs = self.gather, self.sequencer, self.start.class_costs
        self.add_blocks(m, passes=sequencer.passes)
        m.submodules.gather, m.submodules.sequencer = gather, sequencer
        assert self.energy is not None
        wiring.connect(m, wiring.flipped(self.i), self.start.i)
        m.d.comb += [
            class_costs.refresh.eq(self.refresh),
            self.busy.eq(class_costs.busy),
            sequencer.size.eq(self.settings.size),
            sequencer.clear.eq(self.clear),
            sequencer.step.eq(gather.step),
            gather.size.eq(self.settings.size),
            gather.sweep.eq(sequencer.sweep),
            gather.rewind.eq(self.clear),
            gather.begin.eq(sequencer.begin),
            gather.room.eq(self.room),
            gather.tag.eq(sequencer.tag),
            gather.final.eq(sequencer.final),
            self.energy.clear.eq(sequencer.begin & sequencer.plan.opens),
        ]
        if sequencer.converge:
            self._set_stop_rule(m)

        sites = {job: self._sites_for(m, job) for job in SweepJob}
        self._relax(m, sites[SweepJob.RELAX])
        self._keep(m, sites[SweepJob.SEED])
        surveyed = 0 if self.sums is None else self._survey(m, sites[SweepJob.SURVEY])
        pass_tags(m, sites[SweepJob.EMIT], self.o, 0)
        m.d.comb += [
            self.o.data.eq(gather.o.data[0].label),
            sequencer.over.eq(ends_frame(gather.i) | surveyed),
        ]
        return m

    def _sites_for(self, m: Module, job: SweepJob) -> Any:
        """The gathered sites' tags, valid only in sweeps of this job."""
        sites = BeatStream(1, 0).create(path=(job.name.lower(),))
        m.d.comb += [
            sites.valid.eq(self.gather.o.valid & self.sequencer.plan.jobs[job]),
            sites.tag.eq(self.gather.o.tag),
        ]
        return sites

    def _set_stop_rule(self, m: Module) -> None:
        sequencer, rule = self.sequencer, self.settings.stop_rule
        energy = rule.energy
        for scale in range(1, self.scales):
            energy = Mux(sequencer.plan.scale == scale, self.settings[_stop_bank(scale)], energy)
        m.d.comb += [
            sequencer.energy.eq(self.results.energy),
            fill(
                sequencer.rule,
                energy=Pipeline(m).register("stop_energy", energy),
                patience=rule.patience,
                max_passes=rule.max_passes,
            ),
        ]

    def _relax(self, m: Module, sites: Any) -> None:
        pipeline, array, (site,) = Pipeline(m), self.array, self.gather.o.data
        (ballot,), delay = array.ballots.data, family.VOTES_DELAY
        pass_tags(m, sites, array.i, delay)
        for found, *sums in zip(ballot.votes, *site.sums, strict=True):
            votes = family.votes(pipeline, [Timed(each) for each in sums], self.weights)
            m.d.comb += found.eq(pipeline.at(votes, delay))
        m.d.comb += [
            array.i.data[0].activations.eq(pipeline.at(Timed(site.activations, name="own"), delay)),
            array.ballots.valid.eq(in_frame(array.i)),
            ballot.apart.eq(self.sequencer.plan.apart),
            ballot.frozen.eq(pipeline.at(Timed(site.frozen, name="frozen"), delay)),
        ]

    def _keep(self, m: Module, seeding: Any) -> None:
        """Store the start state, the seeds of a level or the array's outcome: one comes at a time."""
        pipeline, formats, array, kept = Pipeline(m), self.formats, self.array, self.gather.i
        (site,), (new,), jobs = self.gather.o.data, kept.data, self.sequencer.plan.jobs
        # A tie goes to the child on whose place the parent stands, which a seeding sweep reads as its own.
        commonest = neuron.argmax(
            pipeline, neuron.each_class(site.sums[0]), neuron.each_class(site.activations)
        )
        seeds = BeatStream(1, 0).create(path=("seeds",))
        pass_tags(m, seeding, seeds, commonest.time)
        relaxed = Timed(array.outcome.data[0].state.activations, name="relaxed")

        def take(beats: Any, activations: Value, label: Value) -> list[Any]:
            return [
                kept.valid.eq(beats.valid),
                kept.tag.eq(beats.tag),
                fill(new, activations=activations, label=label),
            ]

        def one_hot(beats: Any, mask: Value) -> list[Any]:
            return take(beats, Cat(bit.shift_left(formats.activation_bits - 1) for bit in mask), encode(mask))

        settled = pipeline.at(relaxed, label_delay(formats))
        with m.If(jobs[SweepJob.LOAD]):
            m.d.comb += one_hot(self.start.o, Cat(each[-1] for each in self.start.o.data[0].activations))
        if self.geometry.levels > 1:
            with m.Elif(jobs[SweepJob.SEED]):
                m.d.comb += one_hot(seeds, pipeline.at(commonest, commonest.time))
        with m.Else():
            m.d.comb += take(array.labels, settled, array.labels.data[0])

    def _survey(self, m: Module, sites: Any) -> Value:
        """Whether the last pixel goes to the sums."""
        sums, geometry = self.sums, self.geometry
        assert sums is not None
        depth = geometry.max_width * geometry.max_height
        m.submodules.pixels = pixels = FrameStore(self.i.data.shape().size, depth)
        label = Pipeline(m).at(Timed(self.gather.o.data[0].label, name="label"), FrameStore.delay)
        pass_tags(m, sites, sums.i, FrameStore.delay)
        m.d.comb += [
            pixels.rewind.eq(self.clear),
            pixels.push.eq(self.i.valid),
            pixels.i.eq(self.i.data),
            pixels.pop.eq(sites.valid),
            sums.i.data.eq(Cat(label == k for k in range(self.formats.classes))),
            sums.pixels.eq(pixels.o),
            sums.clear.eq(self.clear),
        ]
        return ends_frame(sums.i)
