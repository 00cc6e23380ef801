"""Proofs that no step of a neuron overflows: each equals its equation in integers that cannot wrap.

Amaranth widens every sum and product, so an expression with no slice is exact. What a step may
assume of its inputs is what the step before it claims.
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.design import Design
from latticeseg_hdl.lattice import layouts, neuron
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_sim.formal.proof import Proof


class _Wires(Pipeline):
    """Wires of the registers' widths in their place, so that one clock covers every input.

    `cut` opens the registers of a name, after leaving that many whole: what follows one reads a free
    value. `cuts` lists both sides of each. A fact claimed of what goes in may be assumed of what comes out.
    """

    def __init__(self, proof: Proof, **cut: int) -> None:
        super().__init__(proof.m)
        self._proof = proof
        self._whole = cut
        self.cuts: dict[str, list[tuple[Value, Signal]]] = {name: [] for name in cut}

    def register(self, name: str, value: Value, *, reset: bool = False) -> Signal:
        if self._whole.get(name):
            self._whole[name] -= 1
        elif name in self.cuts:
            self.cuts[name].append((value, self._proof.free(name, len(value))))
            return self.cuts[name][-1][1]
        wire = Signal(Value.cast(value).shape(), name=name)
        self.m.d.comb += wire.eq(value)
        return wire


def _sum(values: Sequence[Value]) -> Value:
    """Added in pairs, as the gateware does: a solver is slow to see that the order does not matter."""
    half = 1 << (len(values) - 1).bit_length() >> 1
    return _sum(values[:half]) + _sum(values[half:]) if half else values[0]


def _values(timed: Sequence[Timed]) -> list[Value]:
    return [each.delayed[0] for each in timed]


def _each(proof: Proof, formats: Formats, name: str, bits: int) -> list[Signal]:
    return [proof.free(name, bits) for _ in range(formats.classes)]


def _in_range(values: Sequence[Value], formats: Formats, pixels: int = 1) -> Value:
    """The bounds on a pixel's activations, or on their sums over several: each class's, and the total's.

    Rounding Eq. 3's quotients can add half a unit for each class.
    """
    total = formats.one + (formats.classes // 2 if formats.update == "normalize" else 0)
    return Cat(*(value <= pixels * formats.one for value in values), _sum(values) <= pixels * total).all()


def sums(design: Design) -> Proof:
    """From any window to each class's sum over the neighbours that it hears."""
    proof, formats = Proof(depth=0), design.formats
    layout = data.ArrayLayout(data.ArrayLayout(layouts.state(formats), 3), 3)
    window = layout(proof.free("window", layout.size))
    for k, found in enumerate(_values(neuron.neighbour_sums(_Wires(proof), window, formats))):
        heard = []
        for y, x in ((0, 0), (2, 0), (0, 2), (2, 2), (0, 1), (2, 1), (1, 0), (1, 2)):
            walled = window[y][1].edge & window[1][x].edge if y != 1 and x != 1 else 0
            heard.append(Mux(window[y][x].edge | walled, 0, window[y][x].activations[k]))
        proof.claim("the sum is exact", found == _sum(heard))
    return proof


def support(design: Design) -> Proof:
    """From the sums of eight pixels in range to Eq. 2."""
    proof, formats = Proof(depth=0), design.formats
    totals = _each(proof, formats, "sum", formats.activation_bits + 3)
    proof.assume(_in_range(totals, formats, 8))
    for k, found in enumerate(_values(neuron.support(_Wires(proof), neuron.each_class(totals), formats))):
        pull = sum(abs(k - other) * total for other, total in enumerate(totals))
        exact = totals[k] if formats.weights == "potts" else formats.support_max - pull
        proof.claim("the support is exact", (found == exact) & (found <= formats.support_max))
    return proof


def winner(design: Design) -> Proof:
    """From supports in range and any costs to Eq. 9, and from any scores to one winner."""
    proof, formats, params = Proof(depth=0), design.formats, design.params
    wires = _Wires(proof)
    supports = _each(proof, formats, "support", formats.support_max.bit_length())
    costs = _each(proof, formats, "cost", params.cost_bits)
    proof.assume(Cat(value <= formats.support_max for value in supports).all())
    scores = _values(neuron.score(wires, neuron.each_class(supports), neuron.each_class(costs), formats))
    for score, value, cost in zip(scores, supports, costs, strict=True):
        exact = value * 2**formats.support_shift + (formats.cost_max - cost) * 2**formats.cost_shift
        proof.claim("the score is exact", score == exact + (cost != formats.cost_max) * 2**formats.score_bits)

    keys = _each(proof, formats, "score", len(scores[0] if params.data_term else supports[0]))
    ties = _each(proof, formats, "activation", params.activation_bits)
    (wins,) = _values([neuron.winner(wires, neuron.each_class(keys), neuron.each_class(ties))])
    proof.claim("there is one winner", wins.any() & ~(wins & (wins - 1)).any())
    for won, key in zip(wins, keys, strict=True):
        proof.claim("the winner scores highest", ~won | Cat(key >= other for other in keys).all())
    return proof


def update(design: Design) -> Proof:
    """From activations in range, any winner and any δ that the register takes, to Eq. 3."""
    proof, formats, params = Proof(depth=0), design.formats, design.params
    one, bits = formats.one, params.activation_bits
    before = _each(proof, formats, "activation", bits)
    wins, delta = proof.free("wins", params.classes), proof.free("delta", bits)
    proof.assume(_in_range(before, formats) & (sum(wins) == 1) & (delta >= 1) & (delta <= one))

    cut = {"raised": 0, "total": params.classes - 2, "work": 0} if params.update == "normalize" else {}
    wires = _Wires(proof, **cut)
    after = _values(neuron.update(wires, neuron.each_class(before), Timed(wins), delta, formats))
    moved = [Mux(won, old + delta, old - delta) for old, won in zip(before, wins, strict=True)]
    raised = [Mux(value < 0, 0, value).as_unsigned() for value in moved]
    if params.update == "clamp":
        for new, value in zip(after, raised, strict=True):
            proof.claim("the update is exact", new == Mux(value > one, one, value))
        proof.claim("activations stay in range", _in_range(after, formats))
        return proof

    for (found, _), exact in zip(wires.cuts["raised"], raised, strict=True):
        proof.claim("the update is exact", found == exact)
    proof.claim("the divisor is not zero", Cat(raised).any())
    values = [value for _, value in wires.cuts["raised"]]
    ((added, total),) = wires.cuts["total"]
    proof.claim("the total is exact", (added == _sum(values)) & Cat(added >= value for value in values).all())
    proof.assume(total.any() & Cat(total >= value for value in values).all())
    for k, (new, value) in enumerate(zip(after, values, strict=True)):
        _claim_quotient(
            proof, new, value * one + (total >> 1), total, wires.cuts["work"][k * bits : (k + 1) * bits]
        )
    return proof


def _claim_quotient(
    proof: Proof, found: Value, dividend: Value, divisor: Value, steps: list[tuple[Value, Signal]]
) -> None:
    """Each step of the long division keeps quotient × divisor + remainder, and halves what may remain."""
    remainder, quotient, bounded = dividend, Cat(), Const(1)
    for bit, (work, next_work) in zip(reversed(range(len(steps))), steps, strict=True):
        end = len(work) - len(steps) + bit
        upper = Mux(work[end], remainder[bit:] - divisor, remainder[bit:])
        kept = (work[bit:end] == upper) & (work[:bit] == remainder[:bit]) & (work[end + 1 :] == quotient)
        proof.claim("the quotient is exact", ~bounded | (kept & (work[bit:end] < divisor)))
        remainder, quotient = next_work[:end], next_work[end:]
        bounded = next_work[bit:end] < divisor
    proof.claim("the quotient is exact", found == quotient)


def energy(design: Design) -> Proof:
    """From any two states of a pixel to its share of Eq. 1."""
    proof, formats = Proof(depth=0), design.formats
    before, after = (_each(proof, formats, name, formats.activation_bits) for name in ("before", "after"))
    wires = _Wires(proof, move=0)
    (found,) = _values([neuron.energy(wires, neuron.each_class(before), neuron.each_class(after))])
    for (move, _), old, new in zip(wires.cuts["move"], before, after, strict=True):
        proof.claim("the energy is exact", move == abs(new - old))
    proof.claim("the energy is exact", found == _sum([move * move for _, move in wires.cuts["move"]]))
    return proof
