import numpy as np
import pytest
from skimage import data, measure

from latticeseg import segment
from latticeseg.fixed.family import child_sums, commonest_children, parent_sums, votes
from latticeseg.floating import halves_family, halves_sweep
from latticeseg.floating.family import add_children, put_parents
from latticeseg.methods.pyramid import level_weights


def family(size):
    parents, children = np.indices((-(-size // 2), size))
    return ((2 * parents - 1 <= children) & (children <= 2 * parents + 2)).astype(np.float32)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (7, 8), (10, 5)])
def test_the_sums_follow_the_links_between_levels(shape):
    down, across = map(family, shape)
    below = np.random.default_rng(0).integers(9, size=(2, *shape)).astype(np.float32)
    above = down @ below @ across.T
    upper, lower = np.ones_like(above), np.ones_like(below)
    add_children(upper, below, np.float32(0.25))
    put_parents(lower, above, np.float32(4))
    assert upper.tolist() == (1 + above / 4).tolist()
    assert lower.tolist() == (4 * down.T @ above @ across).tolist()
    assert child_sums(below.astype(int)).tolist() == above.tolist()
    assert parent_sums(above.astype(int), shape).tolist() == (down.T @ above @ across).tolist()


@pytest.mark.parametrize("elect", [commonest_children, halves_family.commonest_children])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (7, 128), (261, 259)])
def test_a_parent_starts_at_its_childrens_commonest_label(shape, elect):
    labels = np.random.default_rng(0).integers(3, size=shape, dtype=np.uint8)
    members = labels == np.arange(3)[:, None, None]
    counts = family(shape[0]) @ members @ family(shape[1]).T
    np.testing.assert_array_equal(elect(labels, 3), (counts + members[:, ::2, ::2] / 2).argmax(axis=0))


@pytest.mark.parametrize("shape", [(1, 1), (7, 128), (45, 647), (301, 3)])
def test_whole_votes_make_both_engines_agree_across_tiles(shape, monkeypatch):
    monkeypatch.setattr(halves_sweep, "_TILE_ROWS", (7, 7))
    monkeypatch.setattr(halves_sweep, "_MAX_RUNS", 1)
    start = np.random.default_rng(0).integers(3, size=shape)
    options = {"method": "pyramid", "initial": start, "stages": 3}
    ours, fixed = (segment(start, engine=engine, **options) for engine in ("float", "fixed"))
    np.testing.assert_equal((ours.levels, ours.energies), (fixed.levels, fixed.energies))


def test_the_fixed_engines_votes_are_whole_and_round_a_half_to_even():
    found = votes(1, np.array([1, 2, 3, 6, 10]), (4, 0.25))
    assert found.dtype.kind == "i" and found.tolist() == [4, 4, 5, 6, 6]


def test_a_site_has_16_children_and_4_parents():
    upper, lower = np.zeros((1, 4, 4), np.float32), np.zeros((1, 8, 8), np.float32)
    add_children(upper, lower + 1, np.float32(1))
    put_parents(lower, np.ones_like(upper), np.float32(1))
    assert (upper[0, 1, 2], lower[0, 3, 4]) == (16, 4)


def test_the_ends_of_detail_are_the_weights_of_table_1():
    assert [level_weights(detail) for detail in (0, 0.5, 1)] == [(4, 0.25), (1, 1), (0.25, 4)]


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize("preset", [None, "paper"])
def test_more_detail_gives_more_segments(engine, preset):
    photo = data.astronaut()[::4, ::4]
    options = {"method": "pyramid", "engine": engine, "preset": preset, "start": "kmeans"}
    results = [segment(photo, detail=detail, **options) for detail in (0, 0.5, 1)]
    coarse, middle, fine = (measure.label(result.labels + 1).max() for result in results)
    assert coarse < middle < fine
    assert 2 * coarse < fine


@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_every_level_is_in_the_result_under_the_same_labels(engine):
    start = np.where(np.indices((21, 37))[1] < 18, 10, 200)
    result = segment(start, method="pyramid", engine=engine, initial=start, levels=4)
    assert [level.shape for level in result.levels] == [(21, 37), (11, 19), (6, 10), (3, 5)]
    assert (result.levels[0] == result.labels).all()
    for level in result.levels:
        assert (level[:, 0] == 10).all() and (level[:, -1] == 200).all()
