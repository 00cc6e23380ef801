"""A circuit that flags any clock in which a fault would change a register or an output."""

import itertools

_RESET_CLOCKS = 2
"""The stages are reset a clock late."""


def next_state_miter(aiger: str, switch: str, doubled: set[int], reset: str = "") -> tuple[str, list[int]]:
    """BLIF of an ASCII AIGER circuit run with its input `switch` low.

    The `doubled` latches are built twice, and may differ. Its first output is set where raising `switch`
    would change an output, and each further one where it would change the next value of a listed latch.
    Latches that the active-low input `reset` sets become free inputs, which can only add differences.
    """
    header, *lines = aiger.splitlines()
    _, input_count, latch_count, output_count, gate_count = map(int, header.split()[1:6])
    rest = iter(lines)
    inputs, latches, outputs, gates = (
        [[int(word) for word in next(rest).split()] for _ in range(count)]
        for count in (input_count, latch_count, output_count, gate_count)
    )
    places = {
        name: int(place[1:]) for place, name, *_ in map(str.split, itertools.takewhile("c".__ne__, rest))
    }
    freed = _set_by(inputs[places[reset]][0], gates, latches) - doubled if reset in places else set()
    (control,) = inputs.pop(places[switch])
    inputs += [[2 * variable] for variable in sorted(freed)]

    # A literal is twice its variable, plus one if inverted. Only what `switch` reaches is built twice.
    reached = {control >> 1, *doubled}
    for gate, *operands in gates:
        if any(operand >> 1 in reached for operand in operands):
            reached.add(gate >> 1)

    def net(literal: int, faulty: bool) -> str:
        return f"{'f' if faulty and literal >> 1 in reached else 'g'}{literal >> 1}"

    def product(name: str, literals: list[int], faulty: bool) -> str:
        nets = " ".join(net(literal, faulty) for literal in literals)
        return f".names {nets} {name}\n{''.join(str(~literal & 1) for literal in literals)} 1"

    blif = [".model miter", f".inputs {' '.join(net(each, False) for (each,) in inputs)}"]
    blif += [".names g0", f".names {net(control, False)}", f".names {net(control, True)}\n1"]
    for gate, *operands in gates:
        copies = (False, True) if gate >> 1 in reached else (False,)
        blif += [product(net(gate, faulty), operands, faulty) for faulty in copies]
    for latch, following, *_ in (each for each in latches if each[0] >> 1 not in freed):
        for faulty in (False, True) if latch >> 1 in doubled else (False,):
            name = net(latch, faulty)
            blif += [product(f"d{name}", [following], faulty), f".latch d{name} {name} 0"]

    watched = {latch >> 1: {following >> 1} for latch, following, *_ in latches if following >> 1 in reached}
    listed = sorted(watched.keys() - doubled)
    groups = [reached & {each >> 1 for (each,) in outputs}, *(watched[latch] for latch in listed)]
    blif += [f".names g{each} f{each} x{each}\n01 1\n10 1" for each in sorted(set().union(*groups))]
    for index, group in enumerate(groups):
        flags = ["g0", *(f"x{each}" for each in sorted(group))]
        blif += [f".names {' '.join(flags)} differs{index}\n{'0' * len(flags)} 0"]
    blif.insert(2, f".outputs {' '.join(f'differs{index}' for index in range(len(groups)))}")
    return "\n".join([*blif, ".end\n"]), listed


def _set_by(reset: int, gates: list[list[int]], latches: list[list[int]]) -> set[int]:
    """The latches whose values are known once the literal `reset` has been low, whatever else happens."""
    known: set[int] = set()
    for _ in range(_RESET_CLOCKS):
        true = {1, reset ^ 1, *known}
        for gate, a, b in gates:
            if a ^ 1 in true or b ^ 1 in true or (a in true and b in true):
                true.add(gate ^ (a not in true or b not in true))
        known = {latch ^ low for latch, following, *_ in latches for low in (0, 1) if following ^ low in true}
    return {literal >> 1 for literal in known}
