"""Disc error in float and fixed beside the peers', and our labels' Potts energy beside alpha-expansion's."""

from typing import Any

import numpy as np

from latticeseg import segment
from latticeseg.discs import make_discs
from latticeseg.metrics import pixel_error
from latticeseg_tools.bench import Setup, peers
from latticeseg_tools.bench.timing import PHOTOS, photo

_FIRST_SEED = 1_000_000
"""The defaults were chosen on lower seeds."""
_IMAGES = 200
_PEER_IMAGES = 40


def run(setup: Setup) -> dict[str, Any]:
    shape = (64, 64) if setup.quick else (256, 256)
    first = _FIRST_SEED + setup.seed * _IMAGES
    discs = [make_discs(first + index, shape) for index in range(2 if setup.quick else _IMAGES)]
    ours = {
        "float": lambda each: segment(each.image, each.classes).labels,
        "fixed": lambda each: segment(each.image, each.classes, engine="fixed").labels,
        "float_with_true_classes": lambda each: segment(each.image, model=each.model).labels,
    }
    side_by_side = {
        "float": ours["float"],
        "baseline": lambda each: peers.baseline(each.image, each.classes),
        "kmeans": lambda each: peers.kmeans(each.image, each.classes),
        "expansion_with_true_classes": lambda each: peers.expansion(
            peers.class_costs(each.image, each.model), peers.BASELINE_SMOOTHNESS, cycles=None
        ),
    }

    def errors(segmenters: dict[str, Any], images: list[Any]) -> dict[str, Any]:
        figures: dict[str, Any] = {"images": len(images)}
        for name, segmenter in segmenters.items():
            percents = [100 * pixel_error(segmenter(each), each.truth) for each in images]
            figures[name] = {
                "mean": round(sum(percents) / len(percents), 4),
                "worst": round(max(percents), 3),
            }
        return figures

    photos = [photo(name, shape) for name in PHOTOS[: 1 if setup.quick else None]]
    return {
        "disc_error_percent": errors(ours, discs),
        "disc_error_percent_beside_peers": errors(side_by_side, discs[:_PEER_IMAGES]),
        "potts_energy_over_expansion": {
            "discs": _energies([(each.image, each.classes) for each in discs[:10]]),
            "photos": _energies([(image, 4) for image in photos]),
        },
    }


def _energies(cases: list[tuple[np.ndarray, int]]) -> dict[str, Any]:
    """On our class costs and 8 neighbours, counted from each pixel's cheapest class."""
    ratios, agreements = [], []
    for image, classes in cases:
        # The cut gets the plain Gaussian costs of the picture as it is, so the lattice must too.
        result = segment(image, classes, shading="off", robust=False)
        assert result.model is not None
        costs, smoothness = peers.class_costs(image, result.model), result.params.smoothness
        cut = peers.expansion_over_8(costs, smoothness)
        longer = segment(image, model=result.model, stages=64, robust=False).labels
        start, ours, settled, least = (
            peers.potts_energy(costs, labels, smoothness, diagonals=True)
            for labels in (costs.argmin(axis=2), result.labels, longer, cut)
        )
        ratios.append(np.array([start, ours, settled]) / least)
        agreements.append(np.mean(result.labels == cut))
    start, ours, settled = np.mean(ratios, axis=0).round(4).tolist()
    return {
        "images": len(cases),
        "start": start,
        "ours": ours,
        "ours_worst": round(float(np.max(ratios, axis=0)[1]), 4),
        "ours_with_64_stages": settled,
        "same_labels_percent": round(100 * float(np.mean(agreements)), 2),
    }
