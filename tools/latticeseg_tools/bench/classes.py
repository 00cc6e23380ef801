"""How often classes="auto" finds the true count of a disc image."""

from typing import Any

from latticeseg import segment
from latticeseg._support.executors import parallel_map
from latticeseg._support.progress import track
from latticeseg.discs import make_discs
from latticeseg_tools.bench import Setup

_FIRST_SEED = 200_000


def run(setup: Setup) -> dict[str, Any]:
    images = 4 if setup.quick else 400
    seeds = [_FIRST_SEED + setup.seed * images + index for index in range(images)]
    counts = track(parallel_map(_counts, seeds, setup.scheduler, setup.jobs), "counts", images, "image")
    misses = [
        {"seed": seed, "true": true, "found": found}
        for seed, (true, found) in zip(seeds, counts, strict=True)
        if found != true
    ]
    return {"images": images, "share_correct": 1 - len(misses) / images, "misses": misses}


def _counts(seed: int) -> tuple[int, int]:
    discs = make_discs(seed)
    return discs.classes, segment(discs.image, classes="auto").params.classes
