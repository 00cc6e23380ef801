import pytest

from latticeseg_sim.compiled import compile_verilog
from latticeseg_sim.mutation.campaign import CORES, Campaign, run_campaign
from latticeseg_sim.mutation.equivalence import compare

# Mutant 1 matters only when the counter is 3, which it never is; mutant 2 when it is 2.
# Mutant 3 changes a register that shows later, and mutant 4 one that never shows.
COUNTER = """
module latticeseg_core(input aclk, input [7:0] mutant, input go, output done);
  reg [1:0] count = 0;
  always @(posedge aclk) if (go) count <= count == 2 ? 0 : count + 1;
  reg late = 0, hidden = 0;
  always @(posedge aclk) {late, hidden} <= {mutant == 3 && count == 2, mutant == 4};
  assign done = (count == 1) ^ (mutant == 1 && count == 3) ^ (mutant == 2 && count == 2)
    ^ late ^ (hidden && count == 3);
endmodule
"""


def test_the_prover_tells_an_unreachable_fault_from_a_real_one():
    library = compile_verilog(COUNTER, "latticeseg_core")
    assert [compare(COUNTER, library, number, 10) for number in (1, 2, 3, 4)] == [
        "equivalent",
        "different",
        "different",
        "equivalent",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("core", CORES)
def test_a_cores_mutants_are_caught_or_equivalent(core):
    fates = run_campaign(Campaign(core, 20, seed=0))
    assert len(fates) == 20
    assert [fate for fate in fates if fate.outcome not in ("caught", "equivalent")] == []
