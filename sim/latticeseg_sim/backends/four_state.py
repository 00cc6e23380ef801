"""Replays a compiled run's inputs under Icarus, clock by clock, to find the X that two states hide."""

import tempfile
from pathlib import Path

import numpy as np

from latticeseg._support.programs import run_program
from latticeseg_hdl.verilog.emission import TOP
from latticeseg_sim.backends.bench import GUARDS, RESET_CYCLES, Monitors
from latticeseg_sim.compiled import Library, Transfers

_CLOCK = "aclk"
_BENCH = """
module replay;
  reg {clock} = 0;
  reg [{input_bits}-1:0] inputs [0:{cycles}-1];
  integer cycle, log;
  {declarations}
  {top} core({connections});
  initial begin
    $readmemb("inputs.txt", inputs);
    log = $fopen("outputs.txt");
    for (cycle = 0; cycle < {cycles}; cycle = cycle + 1) begin
      {{{inputs}}} = inputs[cycle];
      #1 $fdisplay(log, "%b", {{{outputs}}});
      {clock} = 1;
      #1 {clock} = 0;
    end
    $fclose(log);
  end
endmodule
"""


def every_port(library: Library) -> Monitors:
    """The monitor whose record `replay` takes."""
    return {"ports": ([name for name in library.widths if name != _CLOCK], None)}


def replay(verilog: str, library: Library, record: Transfers) -> list[str]:
    """The outputs that Icarus finds unknown, or other than in the `record` of a compiled run from reset."""
    widths = library.widths
    inputs = [name for name in library.inputs if name != _CLOCK]
    outputs = [name for name in widths if name not in library.inputs]

    def digits(name: str) -> np.ndarray:
        bits = np.unpackbits(record.bytes[name], axis=1, count=widths[name], bitorder="little")
        return bits[:, ::-1] + ord("0")

    bench = _BENCH.format(
        clock=_CLOCK,
        top=TOP,
        cycles=len(record),
        input_bits=sum(widths[name] for name in inputs),
        declarations=" ".join(
            f"{'reg' if name in inputs else 'wire'} [{widths[name] - 1}:0] {name};"
            for name in inputs + outputs
        ),
        connections=", ".join(f".{name}({name})" for name in widths),
        inputs=", ".join(inputs),
        outputs=", ".join(outputs),
    )
    newlines = np.full((len(record), 1), ord("\n"), np.uint8)
    with tempfile.TemporaryDirectory(prefix="latticeseg-") as scratch:
        folder = Path(scratch)
        (folder / "replay.v").write_text(verilog + bench)
        (folder / "inputs.txt").write_bytes(np.hstack([*map(digits, inputs), newlines]).tobytes())
        run_program(["iverilog", "-g2005", "-s", "replay", "-o", "replay.vvp", "replay.v"], folder)
        run_program(["vvp", "-n", "replay.vvp"], folder)
        text = np.fromfile(folder / "outputs.txt", np.uint8).reshape(len(record), -1)

    faults = []
    for name, found in zip(
        outputs, np.hsplit(text, np.cumsum([widths[name] for name in outputs])), strict=False
    ):
        matters = record[GUARDS[name]] > 0 if name in GUARDS else np.arange(len(record)) >= RESET_CYCLES
        wrong = (found != digits(name)).any(axis=1) & matters
        if wrong.any():
            cycle = int(wrong.argmax())
            values = found[cycle].tobytes().decode(), digits(name)[cycle].tobytes().decode()
            faults.append(
                f"in clock {cycle}, {name} is {values[0]} under Icarus and {values[1]} under CXXRTL"
            )
    return faults
