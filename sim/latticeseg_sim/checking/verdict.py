"""Holds what a simulator saw against what the oracle expected."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from latticeseg.fixed.objects import RECORD, RecordFlag
from latticeseg_hdl.ports import output_format
from latticeseg_sim.oracle import Frame
from latticeseg_sim.scenario import Scenario, Stretch
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.script import Observation
from latticeseg_sim.stimulus.vectors import Beats


@dataclasses.dataclass(frozen=True)
class Difference:
    """Where the gateware first left the fixed engine. Frames count from 0 over the whole run."""

    frame: int
    x: int
    y: int
    what: str
    """The quantity: the output, or an activation."""
    found: int
    expected: int
    stage: int | None = None
    """The iteration, where 0 is the start state; None for the output."""
    class_index: int | None = None

    def __str__(self) -> str:
        place = f"frame {self.frame}, pixel x={self.x} y={self.y}"
        if self.stage is not None:
            place = (
                f"stage {self.stage}{' (the start)' * (self.stage == 0)}, {place}, class {self.class_index}"
            )
        return f"{place}: the {self.what} is {self.found}, not {self.expected}"


@dataclasses.dataclass
class Verdict:
    """`mismatches` counts output pixels that are wrong or missing; `faults` has all else that went wrong."""

    frames: int = 0
    pixels: int = 0
    pixel_updates: int = 0
    mismatches: int = 0
    objects: int = 0
    """The records of objects that were checked. Closing records are checked too, and not counted."""
    cycles: int = 0
    """From the first input beat to the last output beat."""
    registers_read: int = 0
    hung: bool = False
    faults: list[str] = dataclasses.field(default_factory=list)
    first_difference: Difference | None = None
    first_cycle: int | None = None
    """The clock of the first wrong beat or register, or of the last beat before a hang."""
    waveform: str | None = None

    @property
    def passed(self) -> bool:
        return not (self.mismatches or self.faults)

    def complaints(self, most_faults: int | None = None) -> list[str]:
        first = [f"first difference: {self.first_difference}"] if self.first_difference else []
        return [
            *first,
            *self.faults[:most_faults],
            *([f"waveform: {self.waveform}"] if self.waveform else []),
        ]


def summed(verdicts: Sequence[Verdict]) -> Verdict:
    """The counts of all, with the complaints of the first that failed."""
    counts = ("frames", "pixels", "pixel_updates", "mismatches", "objects", "cycles", "registers_read")
    first = min(verdicts, key=lambda each: (each.passed, not each.waveform), default=Verdict())
    totals: dict = {name: sum(getattr(each, name) for each in verdicts) for name in counts}
    return dataclasses.replace(first, hung=any(each.hung for each in verdicts), **totals)


def judge(scenario: Scenario, seen: Observation) -> Verdict:
    """The verdict on a finished scenario."""
    verdict = Verdict(hung=seen.hang is not None, faults=[*seen.faults, *filter(None, [seen.hang])])
    if len(seen.input_cycles) and len(seen.output_cycles):
        verdict.cycles = int(seen.output_cycles[-1] - seen.input_cycles[0]) + 1
    nothing = Beats.none(output_format(scenario.design.params))
    cycles, suspects = seen.output_cycles, []
    for index, stretch in enumerate(scenario.stretches):
        beats, due = seen.outputs[index] if index < len(seen.outputs) else nothing, stretch.due
        for frame in stretch.frames:
            count = min(len(frame.beats), len(beats))
            suspects += cycles[:count][_judge_frame(frame, beats[:count], due > 0, verdict)][:1].tolist()
            beats, cycles, due = beats[count:], cycles[count:], due - len(frame.beats)
        if len(beats):
            suspects, cycles = [*suspects, int(cycles[0])], cycles[len(beats) :]
            verdict.faults.append(f"{len(beats)} beats came out after the last frame")
    for index, (stretch, sent) in enumerate(zip(scenario.stretches, seen.records, strict=False)):
        earlier = sum(len(each.frames) for each in scenario.stretches[:index])
        _judge_records(stretch, sent, earlier, verdict)
    looks = (action for action in scenario.actions if isinstance(action, script.Read | script.Interrupt))
    for look, (cycle, value) in zip(looks, seen.values, strict=False):
        verdict.registers_read += 1
        if value != look.value:
            verdict.faults.append(f"{look.name} is {value:#x}, not {look.value:#x}")
            suspects.append(cycle)
    if verdict.hung:
        suspects.append(int(max([0, *seen.input_cycles[-1:], *seen.output_cycles[-1:]])))
    verdict.first_cycle = min(suspects, default=None)
    return verdict


def _judge_records(stretch: Stretch, sent: Beats, earlier_frames: int, verdict: Verdict) -> None:
    """Only the first fault is told, since one record too many or too few shifts all the others."""
    found = np.ascontiguousarray(sent.data).view(RECORD)[:, 0]
    if not np.array_equal(sent.last, found["flags"] & RecordFlag.CLOSING > 0):
        verdict.faults.append("the records' tlast does not mark the closing ones")
    if len(found) < stretch.records_due:
        verdict.faults.append(f"{len(found)} records came out, not {stretch.records_due}")
    for index, frame in enumerate(stretch.frames, earlier_frames):
        came, found = found[: len(frame.records)], found[len(frame.records) :]
        verdict.objects += min(len(came), len(frame.records) - 1)
        for n in np.flatnonzero(came != frame.records[: len(came)])[:1]:
            name = next(name for name in RECORD.names or () if came[n][name] != frame.records[n][name])
            verdict.faults.append(
                f"frame {index}, record {n}: {name} is {came[n][name]}, not {frame.records[n][name]}"
            )
            return
    if len(found):
        verdict.faults.append(f"{len(found)} records came out after the last frame's")


def _judge_frame(frame: Frame, beats: Beats, whole: bool, verdict: Verdict) -> np.ndarray:
    """Returns a mask of the wrong beats. Without `whole`, a reset may have cut the frame short."""
    form, (height, width), count = output_format(frame.params), frame.labels.shape, len(beats)
    expected, size = frame.beats[:count], form.pixel_bits // 8
    wrong = np.zeros((len(frame.beats), form.lanes), bool)
    wrong[:count] = (beats.data != expected.data).reshape(count, form.lanes, size).any(axis=2)
    wrong_beats = wrong[:count].any(axis=1)
    came = np.repeat(np.arange(len(wrong)) < count, form.lanes).reshape(height, -1)[:, :width]
    wrong = wrong.reshape(height, -1)

    pixels = height * width if whole else int(came.sum())
    verdict.pixels += pixels
    verdict.pixel_updates += pixels * frame.iterations
    verdict.mismatches += int(wrong[:, :width].sum()) + pixels - int(came.sum())
    if wrong[:, width:].any():
        verdict.faults.append(f"frame {verdict.frames} has a padding lane that is not 0")
    for name, differs in (("tuser", beats.user != expected.user), ("tlast", beats.last != expected.last)):
        if differs.any():
            verdict.faults.append(f"frame {verdict.frames} has the wrong {name} on beat {differs.argmax()}")
    if verdict.first_difference is None and wrong[:, :width].any():
        y, x = divmod(int(wrong[:, :width].argmax()), width)
        found, wanted = (
            each.data.reshape(-1, size)[y * wrong.shape[1] + x].tobytes() for each in (beats, expected)
        )
        values = int.from_bytes(found, "little"), int.from_bytes(wanted, "little")
        what = "colour" if frame.params.palette or frame.params.overlay else "label"
        verdict.first_difference = Difference(verdict.frames, x, y, what, *values)
    verdict.frames += 1
    return wrong_beats | (beats.user != expected.user) | (beats.last != expected.last)
