"""A circuit that flags any clock in which a fault would change a register or an output."""


def next_state_miter(aiger: str, switch: str, doubled: set[int]) -> tuple[str, list[int]]:
    """BLIF of an ASCII AIGER circuit run with its input `switch` low.

    The `doubled` latches are built twice, and may differ. Its first output is set where raising `switch`
    would change an output, and each further one where it would change the next value of a listed latch.
    """
    header, *lines = aiger.splitlines()
    _, input_count, latch_count, output_count, gate_count = map(int, header.split()[1:6])
    rest = iter(lines)
    inputs, latches, outputs, gates = (
        [[int(word) for word in next(rest).split()] for _ in range(count)]
        for count in (input_count, latch_count, output_count, gate_count)
    )
    position = next(int(words[0][1:]) for words in map(str.split, rest) if words[1:] == [switch])
    (control,) = inputs.pop(position)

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
    for latch, following, *_ in latches:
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
