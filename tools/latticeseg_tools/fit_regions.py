"""Refit the weights of method `regions` on BSDS500 train, and print them as regions/weights.py.

A logistic model learns how likely people are to draw a border. Its examples are the borders that arise
while merging, so fitting and merging alternate. The constant is then moved to where the scores peak.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from latticeseg._support.progress import track
from latticeseg.discs import make_discs
from latticeseg.metrics.regions import overlap_scores, overlaps
from latticeseg.params import Params
from latticeseg.regions.agglomeration import FEATURES, describe, merge
from latticeseg.regions.evidence import oversegment
from latticeseg.regions.graph import AREA, LENGTH, Graph
from latticeseg.regions.pieces import connected, join
from latticeseg.regions.scales import Scales
from latticeseg.segmentation import plan
from latticeseg_tools.bench import bsds

ROUNDS = 3
REGION_COUNTS = (2000, 1000, 500, 250, 120, 60, 40, 25, 15, 10, 6, 3)
"""Where the merging pauses to give examples."""
BORDERS_A_PAUSE = 100
DRAWINGS = 12
"""Disc images among the examples. Photos alone teach that a clean, faint step is only shading."""
THRESHOLDS = np.linspace(-0.5, 1, 13)


class Example(NamedTuple):
    """A photo's basins, and their overlaps with each person's regions."""

    graph: Graph
    overlaps: list[sparse.csr_array]

    @classmethod
    def of(cls, photo: bsds.Photo, channels: int) -> "Example":
        scales = Scales(plan(photo.image, Params(method="regions", channels=channels)).picture)
        labels, graph = oversegment(scales)
        # A basin that vanishes on the way up keeps an empty row.
        restored = scales.restore(labels)
        present = np.unique(restored)
        spread = sparse.eye_array(len(graph.regions), format="csc")[:, present]
        return cls(graph, [(spread @ table).tocsr() for table in overlaps(restored, photo.truths)])

    def fresh_graph(self) -> Graph:
        return Graph(*(array.copy() for array in self.graph))

    def after(self, merged: np.ndarray) -> tuple[np.ndarray, list[sparse.csr_array]]:
        """Each basin's region after these merges, and the regions' overlaps."""
        groups = join(len(self.graph.regions), *merged.T.copy())
        members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
        return groups, [members @ table for table in self.overlaps]


def drawing(seed: int) -> bsds.Photo:
    """Discs with less contrast and noise than usual, down to none."""
    discs = make_discs(1000 + seed, (321, 481))
    clean = discs.model.means[discs.truth]
    noisy = clean + (discs.image - clean) * (0, 0.1, 0.4, 1)[seed % 4]
    image = 128 + (noisy - 128) * np.random.default_rng(seed).uniform(0.25, 1)
    return bsds.Photo(f"discs {seed}", image.round().astype(np.uint8), [connected(discs.truth)])


def sample_borders(example: Example, weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Rows of a border's features, how far people part its two regions, and its importance."""
    graph, merged, rows = example.fresh_graph(), np.empty((0, 2), int), []
    pixels = graph.regions[:, AREA].sum()
    for count in REGION_COUNTS:
        more, _ = merge(graph, weights, np.inf, max(len(graph.regions) - len(merged) - count, 0))
        merged = np.concatenate([merged, more])
        groups, tables = example.after(merged)
        stakes = np.sqrt(graph.regions[graph.ends, AREA].min(1) * graph.borders[:, LENGTH])
        borders, draws = np.unique(
            random.choice(len(stakes), BORDERS_A_PAUSE, p=stakes / stakes.sum()), return_counts=True
        )
        features = np.empty((len(borders), len(FEATURES)), np.float32)
        for border, row in zip(borders, features, strict=True):
            describe(graph, border, pixels, row)
        sides = [table.toarray()[groups[graph.ends[borders].T]] for table in tables]
        shares = [side / np.maximum(side.sum(2, keepdims=True), 1) for side in sides]
        parted = np.mean([np.abs(one - other).sum(1) / 2 for one, other in shares], 0)
        rows.append(np.column_stack([features, parted, draws * min(1, count / 15)]))
    return np.concatenate(rows)


def fit_logistic(features: np.ndarray, targets: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """The weights of least cross-entropy. A feature that never varies gets none, but for the first."""
    varying = np.ptp(features, axis=0) > 1e-3
    varying[0] = True
    used, shares = features[:, varying], importance / importance.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = used @ weights
        slope = used.T @ (shares * (special.expit(odds) - targets))
        return shares @ (np.logaddexp(0, odds) - targets * odds), slope

    weights = np.zeros(len(varying))
    weights[varying] = optimize.minimize(loss, weights[varying], jac=True, method="BFGS").x
    return weights


def best_threshold(examples: list[Example], weights: np.ndarray) -> float:
    """The log-odds at which to stop: the peak of a parabola through the three scores' sum."""
    merit = np.zeros(len(THRESHOLDS))
    for example in examples:
        merged, levels = merge(example.fresh_graph(), weights, np.inf, len(example.graph.regions))
        for index, done in enumerate(np.searchsorted(np.maximum.accumulate(levels), THRESHOLDS)):
            scores = overlap_scores(example.after(merged[:done])[1])
            # The variation of information moves about five times as far as the other two.
            merit[index] += scores.covering + scores.rand_index - scores.variation_of_information / 5
    return float(THRESHOLDS[np.polyval(np.polyfit(THRESHOLDS, merit, 2), THRESHOLDS).argmax()])


def fit(photos: list[bsds.Photo], channels: int) -> np.ndarray:
    """The weights for colour (3 channels) or grey (1), with which merging should stop at log-odds 0."""
    images = photos + [drawing(seed) for seed in range(DRAWINGS)]
    examples = [Example.of(image, channels) for image in track(images, "basins")]
    random = np.random.default_rng(0)
    weights = np.array([name in ("smaller area", "colour step", "gradient") for name in FEATURES], float)
    for _ in track(range(ROUNDS), "rounds"):
        rows = np.concatenate([sample_borders(example, weights, random) for example in examples])
        weights = fit_logistic(rows[:, :-2], rows[:, -2], rows[:, -1])
    weights[0] -= best_threshold(examples[: len(photos)], weights)
    return weights


def source(colour: np.ndarray, grey: np.ndarray) -> str:
    """The text of regions/weights.py."""
    rows = zip(FEATURES, colour, grey, strict=True)
    return (
        '"""Each feature\'s weight in colour and in grey pictures, fitted on BSDS500 train.\n\n'
        'Written by `python -m latticeseg_tools.fit_regions BSDS500`.\n"""\n\nWEIGHTS = {\n'
        + "".join(f'    "{name}": ({one:.3f}, {other:.3f}),\n' for name, one, other in rows)
        + "}\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the BSDS500 folder")
    train = bsds.load(parser.parse_args().data, "train")
    print(source(fit(train, 3), fit(train, 1)), end="")
