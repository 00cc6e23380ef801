import pytest
from amaranth import Cat, Const

from latticeseg import Params
from latticeseg.fixed.formats import Formats
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.video import output
from latticeseg_sim.formal import handshakes, neuron
from latticeseg_sim.formal.proof import Proof, Ruling

PAPER = {"weights": "paper", "update": "normalize"}
NEURON = (neuron.sums, neuron.support, neuron.winner, neuron.update, neuron.energy)
PORTS = (handshakes.axi_lite, handshakes.framer, handshakes.output)

QUICK = [
    *((proof, {}) for proof in (*PORTS, *NEURON)),
    (handshakes.credit, {"stages": 1}),
    (neuron.support, PAPER),
    (neuron.winner, PAPER),
    (neuron.update, PAPER),
]
SLOW = [
    *((proof, {"lanes": 4, "stages": 16, "max_width": 3840}) for proof in PORTS[1:]),
    *(
        (proof, {"lanes": 8, "palette": True, "tlast": "packet", "adapt": True, "statistics": True})
        for proof in PORTS
    ),
    (handshakes.credit, {}),
    (handshakes.credit, {"stages": 2, "lanes": 2, "method": "boundary", "regularize": 1}),
    (handshakes.credit, {"core": "regularizer", "regularize": 1}),
    (handshakes.credit, {"core": "frame", "max_width": 16, "max_height": 16}),
    (handshakes.output, {"core": "frame"}),
    (neuron.sums, {"method": "boundary"}),
    (neuron.support, {"weights": "paper"}),
    *((proof, PAPER | {"delta": 0.1}) for proof in NEURON),
    *((proof, {"classes": 16}) for proof in NEURON),
    *((proof, PAPER | {"classes": 6}) for proof in (neuron.winner, neuron.update)),
]


def design(**options):
    return Design.of(Params(**options))


def name(value):
    if isinstance(value, dict):
        return ",".join(f"{key}={each}" for key, each in value.items()) or "default"
    return getattr(value, "__name__", None)


def assert_refuted(proof, claim, folder):
    verdict = proof.check(folder)
    assert verdict.status == "refuted"
    assert claim in verdict.broken
    assert list(folder.rglob("trace.vcd"))


@pytest.mark.parametrize(
    ("proof", "options"), [*QUICK, *(pytest.param(*case, marks=pytest.mark.slow) for case in SLOW)], ids=name
)
def test_proved(proof, options, tmp_path):
    assert proof(design(**options)).check(tmp_path) == Ruling("proved", ())


def test_a_claim_that_fails_beyond_the_depth_is_not_proved(tmp_path):
    proof = Proof(depth=3)
    proof.claim("true", Const(1))
    proof.claim("never ten", proof.streak(proof.free("counting", 1), 10) < 10)
    assert proof.check(tmp_path) == Ruling("undecided", ("never ten",))


@pytest.mark.parametrize(
    ("make", "signal", "fault", "claim"),
    [
        (handshakes.axi_lite, "read_word", lambda word: ~word, "read response holds"),
        (handshakes.framer, "held", lambda held: ~held, "an early start is kept for the next frame"),
        (handshakes.output, "skid.spare", lambda spare: 0, "lemma: the spare is next"),
        (handshakes.output, "skid.o__valid", lambda valid: ~valid, "no beat is lost or repeated"),
        (handshakes.credit, "framer.step", lambda step: 1, "the datapath drains in time"),
    ],
    ids=name,
)
def test_a_faulty_port_is_refuted(make, signal, fault, claim, tmp_path):
    proof = make(design(stages=1))
    proof.inside.override(signal, fault(proof.inside[signal]))
    proof.depth = max(proof.depth, 10)  # far enough from power-up to show the fault
    assert_refuted(proof, claim, tmp_path)


def test_too_small_a_fifo_is_refuted(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "fifo_depth", lambda in_flight: 4)
    proof = handshakes.output(design())
    proof.depth = 12
    assert_refuted(proof, "the FIFO never overflows", tmp_path)


@pytest.mark.parametrize(
    ("make", "options", "register", "claim"),
    [
        (neuron.sums, {}, "sum", "the sum is exact"),
        (neuron.winner, {}, "score", "the score is exact"),
        (neuron.update, {}, "raised", "the update is exact"),
        (neuron.update, PAPER, "work", "the quotient is exact"),
        (neuron.energy, {}, "square", "the energy is exact"),
    ],
    ids=name,
)
def test_a_register_that_loses_its_top_bit_is_refuted(make, options, register, claim, tmp_path, monkeypatch):
    step = Pipeline.step

    def narrow_step(pipeline, name, logic, *operands):
        def narrow(*values):
            return Cat(logic(*values)[:-1], Const(0, 1))

        return step(pipeline, name, narrow if name == register else logic, *operands)

    monkeypatch.setattr(Pipeline, "step", narrow_step)
    assert_refuted(make(design(**options)), claim, tmp_path)


def test_a_support_with_no_room_for_rounding_is_refuted(tmp_path, monkeypatch):
    monkeypatch.setattr(Formats, "support_max", Formats.span)
    assert_refuted(neuron.support(design(**PAPER)), "the support is exact", tmp_path)
