"""Carries out a script in the compiled simulator."""

from latticeseg_sim.backends.bench import CoreBench, HangError
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.script import Observation, Script


def play(played: Script, bench: CoreBench) -> Observation:
    """Run the script on a fresh bench, to its end or to a hang."""
    channels = {"input": bench.source, **bench.sinks, **bench.requests, **bench.responses}
    for name, pattern in played.pauses.items():
        if name in channels:
            channels[name].pause(pattern)
    bench.patience = played.patience
    seen = Observation()
    try:
        for action in played.actions:
            _act(action, bench, seen)
    except HangError as error:
        seen.hang = str(error)
    _collect(bench, seen)
    for name, sink in (bench.sinks | bench.responses).items():
        if sink.violations:
            seen.faults.append(f"the {name} channel changed or withdrew an offer before it was taken")
    pairs = [("aw", "b"), ("w", "b"), ("ar", "r")] if bench.requests and not seen.hang else []
    if bench.refusals or any(channels[ask].count != channels[answer].count for ask, answer in pairs):
        seen.faults.append("the control port did not answer each request with one OKAY")
    seen.input_cycles, seen.output_cycles = bench.source.cycles, bench.sink.cycles
    seen.input_waits, seen.output_waits = bench.source.waits, bench.sink.waits
    return seen


def _collect(bench: CoreBench, seen: Observation) -> None:
    seen.outputs.append(bench.receive())
    if "objects" in bench.sinks:
        seen.records.append(bench.records())


def _act(action: script.Action, bench: CoreBench, seen: Observation) -> None:
    match action:
        case script.Send(beats, not_before):
            seen.send_cycles.append(bench.source.cycle)
            bench.send(beats, bench.source.cycle + not_before)
        case script.Await(outputs, records):
            bench.wait(bench.source, bench.source.queued, "taking an input beat")
            bench.wait(bench.sink, sum(map(len, seen.outputs)) + outputs, "an output beat")
            if records:
                bench.wait(bench.sinks["objects"], sum(map(len, seen.records)) + records, "a record")
        case script.Idle(cycles):
            bench.simulator.run(cycles)
        case script.Write(address, value, strobes):
            bench.write(address, value, strobes)
        case script.Read():
            value = _read(action, bench)
            seen.values.append((bench.simulator.cycle, value))
        case script.Interrupt():
            seen.values.append((bench.simulator.cycle, bench.simulator["irq"]))
        case script.Reset():
            bench.reset()
            _collect(bench, seen)


def _read(action: script.Read, bench: CoreBench) -> int:
    deadline, rest = bench.simulator.cycle + bench.patience, 1
    while (value := bench.read(action.address) & action.mask) != action.value and action.poll:
        if bench.simulator.cycle > deadline:
            raise HangError(f"the core hung: {action.name} stayed {value}, not {action.value}")
        bench.simulator.run(rest := 2 * rest)
    return value
