import itertools

import numpy as np
import pytest

from latticeseg.discs import make_discs
from latticeseg.metrics import pixel_error
from latticeseg_tools.bench import peers
from latticeseg_tools.bench.timing import photo


def test_potts_energy_counts_excess_costs_and_unequal_pairs():
    costs = np.array([[[1, 3], [5, 4]], [[0, 2], [7, 7]]], float)
    labels = np.array([[1, 0], [0, 0]])
    assert peers.potts_energy(costs, labels, 10, diagonals=False) == 2 + 1 + 2 * 10
    assert peers.potts_energy(costs, labels, 10, diagonals=True) == 2 + 1 + 3 * 10


@pytest.mark.parametrize("seed", range(4))
def test_no_expansion_move_improves_on_the_graph_cut(seed):
    costs = np.random.default_rng(seed).uniform(0, 5, (3, 3, 3))
    labels = peers.expansion_over_8(costs, 0.6)
    energy = peers.potts_energy(costs, labels, 0.6, diagonals=True)
    for alpha, moved in itertools.product(range(3), itertools.product([False, True], repeat=9)):
        other = np.where(np.reshape(moved, (3, 3)), alpha, labels)
        assert peers.potts_energy(costs, other, 0.6, diagonals=True) >= energy - 1e-9


def test_the_baseline_is_a_good_segmenter():
    discs = make_discs(1, (128, 128), 3)
    assert pixel_error(peers.baseline(discs.image, 3), discs.truth) < 0.01


def test_a_photo_is_mirrored_or_cropped_to_size():
    assert photo("astronaut", (20, 1100)).shape == (20, 1100, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("accuracy", ["potts_energy_over_expansion", "photos", "ours"]),
        ("speed", ["discs_1080p", "times_baseline"]),
        ("speed_cli", ["segment_times_import_numba"]),
        ("speed_kernel", ["fixed_against_verilog", "times_verilog"]),
        ("speed_large", ["photo", "growth", "peak_mb"]),
        ("speed_ratios", ["times_mrf", "pyramid"]),
        ("speed_matrix", ["64x48", "pyramid fixed photo", 1]),
    ],
)
def test_the_benchmarks_run(cli, name, figure):
    found = cli("bench", name, "--quick", "--json").report[name]
    for key in figure:
        found = found[key]
    assert found > 0
