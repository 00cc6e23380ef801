"""The loss split by cause, on a ladder from the ideal run down to the hardware's, one change a rung."""

import dataclasses

import numpy as np

from latticeseg.fixed.formats import Formats
from latticeseg.methods.boundary import find_edges
from latticeseg.params import OPTIONS, Spec
from latticeseg.segmentation import Plan, run
from latticeseg_tools.compare.samples import evened
from latticeseg_tools.compare.truth import Truth

CAUSES = {
    "ideal": "the float engine, with its classes refitted as it goes, run until it settles",
    "update rule": "activations are clamped, where the paper divides them by their sum",
    "frozen class model": "the classes are not refitted between iterations",
    "fixed stages": "a fixed number of iterations",
    "shading": "uneven light is corrected in whole numbers; no bit width bears on this",
    "colour table": "all colours in one cell of the table cost the same; --table-bits sets the cells' size",
    "quantisation": "the lattice runs in whole numbers, of the chosen bit widths",
}


@dataclasses.dataclass(frozen=True)
class Rung:
    """Pixels whose labels differ from the rung above, from the ideal, and from the truth."""

    pixels: int
    changed: int
    from_ideal: int
    wrong: int | None

    def __add__(self, other: "Rung") -> "Rung":
        wrong = None if self.wrong is None or other.wrong is None else self.wrong + other.wrong
        return Rung(
            self.pixels + other.pixels,
            self.changed + other.changed,
            self.from_ideal + other.from_ideal,
            wrong,
        )


def settled_stages(params: Spec) -> int:
    """As many iterations as `converge` might take, within what one pass may have."""
    _, most = OPTIONS["stages"][1].bounds or (0, 0)
    return max(params.stages, min(params.max_iterations, int(most)))


def _by_cells(plan: Plan) -> np.ndarray:
    """The float labels if each pixel is priced as the table prices it: at its cell's middle, and blurred."""
    assert plan.model is not None
    params, picture = plan.params, plan.picture
    side = 2 ** (params.pixel_bits - Formats.of(params).index_bits)
    middles = (picture.codes() // side * side).astype(np.float32) + np.float32((side - 1) / 2)
    model = dataclasses.replace(plan.model, colours=plan.model.all_colours().widened((side**2 - 1) / 12))
    coarse = dataclasses.replace(plan, picture=dataclasses.replace(picture, levels=middles), model=model)
    return run(coarse, edges=find_edges(picture, params) if params.method == "boundary" else None).labels


def ladder(plan: Plan, floating: np.ndarray, fixed: np.ndarray, truth: Truth | None) -> dict[str, Rung]:
    """A rung for each of `CAUSES`; the table's only if there is one. Others that are idle change nothing."""
    params = plan.params

    def labels(**changes: object) -> np.ndarray:
        changed = plan.replace(**changes)
        return floating if changed.params == params else run(changed).labels

    if params.converge:
        steps = [labels(update="normalize"), floating, floating]
    else:
        steps = [
            labels(converge=True, stages=1, update="normalize"),
            labels(converge=True, stages=1),
            labels(stages=settled_stages(params)),
        ]
    shaded = plan.model is not None and plan.model.shading is not None
    even, tabled = evened(plan, "fixed"), params.pricing == "colours"
    steps += [
        floating,
        run(even).labels if shaded else floating,
        *([_by_cells(even)] if tabled else []),
        fixed,
    ]
    causes = [cause for cause in CAUSES if tabled or cause != "colour table"]
    return {
        cause: Rung(
            step.size,
            int(np.count_nonzero(step != above)),
            int(np.count_nonzero(step != steps[0])),
            None if truth is None else truth.wrong(step, floating),
        )
        for cause, above, step in zip(causes, [steps[0], *steps[:-1]], steps, strict=True)
    }
