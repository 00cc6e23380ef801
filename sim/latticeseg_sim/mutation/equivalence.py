"""Proves, with ABC, that no input sequence from power-up tells a mutant from the gateware."""

import subprocess
import tempfile
import time
from pathlib import Path

from latticeseg._support.programs import ToolFailed, run_yosys
from latticeseg_hdl.verilog.emission import TOP
from latticeseg_sim.backends.bench import GUARDS
from latticeseg_sim.compiled import Library
from latticeseg_sim.mutation.mutants import SELECT, SELECT_BITS
from latticeseg_sim.mutation.next_state import next_state_miter

_TO_GATES = """
    read_verilog miter.v
    hierarchy -top {top}
    proc; flatten; opt_expr -mux_bool; opt_clean; memory_collect; memory_map
    setundef -zero -undriven -init; techmap; opt_expr; opt_clean; aigmap
    write_aiger -zinit {target}
"""
# YoWASP has no ABC program, so a proof rides on the `abc` pass, run on a one-gate module.
_GATE = "module gate(input a, b, output y); assign y = a & b; endmodule"
_RUN_ABC = "read_verilog gate.v; techmap; abc -script ./prove.abc"
_PROOF = "write_blif gate.blif\n{search}; write_status status.txt\nread_blif gate.blif; strash; map\n"
_SAME_STATE = "read_blif next_state.blif; strash; scleanup; pdr -t -T {seconds}"
_SAME_OUTPUTS = "read_aiger miter.aig; &get; &scl; &lcorr; &scl; &put; dprove -m"
"""Without -m, retiming can overflow WebAssembly's stack."""


def compare(verilog: str, library: Library, number: int, seconds: int) -> str:
    """Mutant `number` is "equivalent", "different", or "undecided" after `seconds` of search.

    Every output must agree in every clock, but a payload only while it is valid. As AXI requires, no
    input is valid during reset.
    """
    with tempfile.TemporaryDirectory(prefix="latticeseg-") as scratch:
        folder = Path(scratch)
        (folder / "miter.v").write_text(verilog + _wrappers(library, number))
        (folder / "gate.v").write_text(_GATE)

        # A fault that stays within a few registers is much the easier to prove harmless.
        run_yosys(_TO_GATES.format(top="switched", target="-ascii -symbols switched.aag"), folder)
        circuit, doubled = (folder / "switched.aag").read_text(), set[int]()
        end = time.monotonic() + seconds / 2
        while time.monotonic() < end:
            # With the control state left free, a fact about the data needs no counting of clocks.
            for reset in ("aresetn", ""):
                blif, latches = next_state_miter(circuit, "faulty", doubled, reset)
                (folder / "next_state.blif").write_text(blif)
                outcome = _search(_SAME_STATE.format(seconds=seconds // 10 + 1), folder, seconds)
                if outcome == "equivalent":
                    return outcome
            # Next, let that latch differ which ABC saw differ, or else all that might.
            seen = int((folder / "status.txt").read_text().split()[3]) if outcome == "different" else None
            if seen == 0 or not latches:
                break
            doubled.update(latches if seen is None else [latches[seen - 1]])
        run_yosys(_TO_GATES.format(top="miter", target="miter.aig"), folder)
        return _search(_SAME_OUTPUTS, folder, seconds // 2)


def _search(commands: str, folder: Path, seconds: int) -> str:
    (folder / "prove.abc").write_text(_PROOF.format(search=commands))
    try:
        run_yosys(_RUN_ABC, folder, seconds)
    except (subprocess.TimeoutExpired, ToolFailed):  # A large search can crash ABC in WebAssembly.
        return "undecided"
    status = (folder / "status.txt").read_text().split()[0]
    return {"snl_UNSAT": "equivalent", "snl_SAT": "different"}.get(status, "undecided")


def _wrappers(library: Library, number: int) -> str:
    """`switched` is the core with the fault on an input; `miter` compares one with it and one without."""
    widths = {name: width for name, width in library.widths.items() if name != SELECT}
    inputs = [name for name in widths if name in library.inputs]
    outputs = [name for name in widths if name not in library.inputs]
    declared = ", ".join(f"input [{widths[name] - 1}:0] {name}" for name in inputs)
    ports = [f".{name}({name}{' && aresetn' * name.endswith('valid')})" for name in inputs]
    ports += [f".{name}({name})" for name in outputs]
    seen = (f"{GUARDS[name]} ? {name} : 1'b0" if name in GUARDS else name for name in outputs)
    top = sum(widths[name] for name in outputs) - 1
    return f"""
        module switched({declared}, input faulty, output [{top}:0] seen);
        {" ".join(f"wire [{widths[name] - 1}:0] {name};" for name in outputs)}
        {TOP} core(.{SELECT}(faulty ? {SELECT_BITS}'d{number} : {SELECT_BITS}'d0), {", ".join(ports)});
        assign seen = {{{", ".join(seen)}}};
        endmodule

        module miter({declared}, output differs);
        wire [{top}:0] good, bad;
        switched without_fault({", ".join(inputs)}, 1'b0, good);
        switched with_fault({", ".join(inputs)}, 1'b1, bad);
        assign differs = good != bad;
        endmodule
    """
