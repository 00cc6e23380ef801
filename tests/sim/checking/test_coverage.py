import numpy as np
import pytest

from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_sim import soak
from latticeseg_sim.checking.corners import corners_of
from latticeseg_sim.checking.coverage import Coverage, goals_of, reached_by
from latticeseg_sim.checking.parts import part_scenario, parts_of
from latticeseg_sim.oracle import expected_frames
from latticeseg_sim.stimulus import pictures
from latticeseg_sim.stimulus.script import Observation


def missed(design, names, seed=0):
    """By a core that does just what is expected. Its stalls need a simulator."""
    reached = set()
    for name in names:
        scenario = part_scenario(design, name, seed, compiled=False)
        scenario.finish()
        reached |= reached_by(scenario, Observation([range(each.due) for each in scenario.stretches]))
    groups = Coverage.of(goals_of(design), reached).groups
    return {name for title, group in groups.items() if title != "stalls" for name in group.missed}


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(n, marks=pytest.mark.slow) for n in range(5, 40))]
)
def test_the_regression_reaches_everything_on_any_core(seed):
    rng = np.random.default_rng([2, seed])
    params = Params(**soak.random_options(rng)).resolve()
    design = pictures.random_design(params, (min(8, params.max_height), min(11, params.max_width)), rng)
    assert missed(design, parts_of(design), seed) == set()


def test_what_no_part_did_is_missed():
    design = Design.of(Params(classes=2, stages=1, channels=1, max_width=16), (4, 8))
    assert missed(design, ["results"]) >= {"1x1", "max_width", "short_line", "bad_settings", "identity read"}


def test_ties_and_saturation_are_found_where_they_are():
    model = ClassModel(np.array([[100.0], [140.0]]), np.full((2, 1), 25.0))

    def corners(level, smoothness):
        design = Design.of(Params(stages=1, max_width=16, smoothness=smoothness), (1, 1), model)
        (frame,) = expected_frames(design, [np.full((1, 1), level, np.uint8)])
        return {name for _, name in corners_of(design, frame)} - {"activation at 0", "activation at 1"}

    assert corners(120, 1.5) == {"equal costs", "equal scores"}
    assert corners(100, 1.5) == set()  # 10 nats, of a full scale of 12.
    assert corners(100, 1) == {"cost"}
