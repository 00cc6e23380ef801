import itertools

from latticeseg.params import Params
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.search.space import Space, smallest


def test_the_deepest_design_with_room_is_found_in_few_estimates():
    space = Space(Params(classes=2, channels=1, max_width=8000, control=False), Target.of("ulx3s"))
    deepest = space.last_with_room(range(1, 41), lambda stages: {"stages": stages})["stages"]
    assert len(space.priced) <= 4
    assert space.fit({"stages": deepest}).used.brams <= 208 < space.fit({"stages": deepest + 1}).used.brams
    assert not space.has_room({"stages": 39}) and len(space.priced) <= 4


def test_nothing_above_a_design_that_will_do_is_tried():
    tried = []

    def will_do(design):
        tried.append((design["a"], design["b"]))
        return design["a"] * design["b"] >= 6

    designs = [{"a": a, "b": b} for a, b in itertools.product(range(4, 0, -1), repeat=2)]
    assert sorted((each["a"], each["b"]) for each in smallest(designs, will_do)) == [(2, 3), (3, 2)]
    assert not {(3, 3), (2, 4), (4, 2)} & set(tried)
