"""The first paper's experiment: its four networks on 200 disc images, judged by PM."""

import functools
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.stats import rankdata

from latticeseg import Params, segmentation
from latticeseg._support.executors import parallel_map
from latticeseg._support.progress import track
from latticeseg.discs import Discs, make_discs
from latticeseg.floating.lattice import FloatLattice
from latticeseg.lattice.operations import Links
from latticeseg.methods.multiscan import relax_in_scans, scan_links
from latticeseg.methods.schedule import Schedule
from latticeseg.metrics import object_scores, pixel_error
from latticeseg.segmentation import Plan, plan
from latticeseg_tools.bench import Setup, paper_plots

METHODS = ("csnn", "boundary", "multiscan", "mrf")
PUBLISHED_WINS = {"boundary": 137, "multiscan": 144, "mrf": 161}
_FIRST_SEED = 100_000
_CURVE_ITERATIONS = 60
_BORDER_REACH = 2
_SLIVER_PIXELS = 50

Scores = dict[str, dict[str, float]]


def run(setup: Setup) -> dict[str, Any]:
    images, curve_images, side = (3, 1, 64) if setup.quick else (200, 10, 256)
    seeds = [_FIRST_SEED + setup.seed * images + index for index in range(images)]

    def over(function: Any, seeds: list[int], what: str) -> list[Any]:
        jobs = parallel_map(functools.partial(function, side=side), seeds, setup.scheduler, setup.jobs)
        return list(track(jobs, what, len(seeds), "image"))

    trials = over(_trial, seeds, "scores")
    # A start that splits a class leaves false boundaries all over what the truth calls the interior.
    sound = [seed for seed, (_, whole) in zip(seeds, trials, strict=True) if whole] or seeds
    curves = np.mean(over(_energy_curves, sound[:curve_images], "energies"), axis=0)
    report = summarize([scores for scores, _ in trials], [whole for _, whole in trials])
    report["last_energy"] = {
        method: {"boundary": curve[0, -1], "interior": curve[1, -1]}
        for method, curve in zip(METHODS, curves, strict=True)
    }
    if setup.plots:
        pm = {method: [scores[method]["pm"] for scores, _ in trials] for method in METHODS}
        paper_plots.plot_scores(report, pm, setup.plots / "paper-scores.png")
        paper_plots.plot_energies(dict(zip(METHODS, curves, strict=True)), setup.plots / "paper-energy.png")
    return report


def summarize(trials: list[Scores], start_is_whole: list[bool]) -> dict[str, Any]:
    """Wins over CSNN (a tie is none) and rank sums (0 for the best; ties share) from each image's scores."""

    def column(run: str, measure: str) -> np.ndarray:
        return np.array([scores[run][measure] for scores in trials])

    def beats(run: str, measure: str) -> np.ndarray:
        return column(run, measure) < column("csnn", measure)

    runs, measures = list(trials[0]), list(trials[0]["csnn"])
    ranks = rankdata([column(method, "pm") for method in METHODS], axis=0) - 1
    return {
        "images": len(trials),
        "wins_over_csnn": {method: int(beats(method, "pm").sum()) for method in PUBLISHED_WINS},
        "published_wins_of_200": PUBLISHED_WINS,
        "rank_sums": dict(zip(METHODS, ranks.sum(axis=1).tolist(), strict=True)),
        "pm_quartiles": {m: np.percentile(column(m, "pm"), [25, 50, 75]).round(4).tolist() for m in METHODS},
        "where_the_start_found_every_class": {
            "images": sum(start_is_whole),
            **{method: int((beats(method, "pm") & start_is_whole).sum()) for method in PUBLISHED_WINS},
        },
        "wins_by_measure": {run: {m: int(beats(run, m).sum()) for m in measures} for run in runs[1:]},
        "means": {run: {m: float(column(run, m).mean()) for m in measures} for run in runs},
    }


def _planned(seed: int, side: int) -> tuple[Discs, Plan]:
    discs = make_discs(seed, (side, side))
    return discs, plan(discs.image, Params.create("paper", classes=discs.classes))


def _near_border(truth: np.ndarray) -> np.ndarray:
    return ndimage.morphological_gradient(truth, 2 * _BORDER_REACH + 1) > 0


def _trial(seed: int, side: int) -> tuple[Scores, bool]:
    """Every network's scores from one Kohonen start, and whether that start has a unit at each true class."""
    discs, plan = _planned(seed, side)
    labels = {method: segmentation.run(plan.replace(method=method)).labels for method in METHODS}
    # These three change one thing each, to show where a difference from the paper comes from.
    labels["multiscan_radius_1"] = _varied_multiscan(plan, radius=1)
    labels["multiscan_unfrozen"] = _varied_multiscan(plan, freeze=False)
    labels["mrf_unweighted"] = segmentation.run(plan.replace(smoothness=1 / 8)).labels
    assert plan.model is not None
    nearest = np.linalg.norm(discs.model.means[:, None] - plan.model.means, axis=2).argmin(axis=0)
    scores = {name: _scores(found, discs.truth) for name, found in labels.items()}
    return scores, len(set(nearest)) == discs.classes


def _varied_multiscan(plan: Plan, radius: int | None = None, freeze: bool = True) -> np.ndarray:
    assert plan.model is not None
    params = plan.params.replace(method="multiscan")
    scans, visited = [], np.zeros(plan.picture.shape, bool)
    for scan in scan_links(plan.picture.shape, params):
        assert scan.active is not None
        visited = visited | scan.active
        scans.append(Links(radius or scan.radius, active=scan.active if freeze else visited))
    schedule = Schedule(FloatLattice(plan.picture, params, plan.model))
    relax_in_scans(schedule, scans)
    return schedule.lattice.labels


def _scores(labels: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    scores, border = object_scores(labels, truth), _near_border(truth)
    large = scores.areas >= _SLIVER_PIXELS
    return {
        "pm": scores.pm,
        "ce": scores.ce,
        "bf": scores.bf,
        "pm_without_slivers": float((scores.classification + scores.boundary)[large].mean() / 2),
        "lost_objects": float((~scores.found).sum()),
        "pixel_error": pixel_error(labels, truth),
        "boundary_error": pixel_error(labels[border], truth[border]),
        "interior_error": pixel_error(labels[~border], truth[~border]),
    }


def _energy_curves(seed: int, side: int) -> np.ndarray:
    """Eq. 1 as `(methods, 2, iterations)`: near the true boundaries, and in the interior."""
    discs, plan = _planned(seed, side)
    border = _near_border(discs.truth)
    curves = np.zeros((len(METHODS), 2, _CURVE_ITERATIONS))
    for curve, method in zip(curves, METHODS, strict=True):
        # Only mrf needs converge, for its refits, and it then stops early only at zero energy.
        count = _CURVE_ITERATIONS // (plan.params.scans if method == "multiscan" else 1)
        endless = {"tolerance": 0, "patience": count, "max_iterations": count}
        options = endless if method == "mrf" else {"converge": False, "stages": count}
        result = segmentation.run(plan.replace(method=method, **options), history=True)
        assert result.start is not None and result.history is not None
        for index, (before, after) in enumerate(
            zip([result.start, *result.history], result.history, strict=False)
        ):
            energy = np.square(after.activations - before.activations).sum(axis=0)
            curve[:, index] = energy[border].sum(), energy[~border].sum()
    return curves
