"""The default fixed design's agreement with the default float run, over BSDS500 val."""

from typing import Any

from latticeseg import segment
from latticeseg._support.errors import LatticesegError
from latticeseg._support.executors import parallel_map
from latticeseg._support.progress import track
from latticeseg_tools.bench import Setup, bsds
from latticeseg_tools.bench.bsds import Photo
from latticeseg_tools.compare.agreement import Agreement, Tally


def run(setup: Setup) -> dict[str, Any]:
    if setup.data is None:
        raise LatticesegError("this benchmark needs BSDS500: name its folder with --data")
    photos = bsds.load(setup.data, "val", 3 if setup.quick else None)
    each = list(track(parallel_map(_agreement, photos, setup.scheduler, setup.jobs), "photos", len(photos)))
    shares = sorted(one.overall.agreement or 0 for one in each)
    return {
        "photos": len(photos),
        **{
            part: sum((getattr(one, part) for one in each), Tally()).agreement
            for part in ("overall", "boundary", "interior")
        },
        "median_photo": shares[len(shares) // 2],
        "worst_photo": shares[0],
    }


def _agreement(photo: Photo) -> Agreement:
    floating, fixed = (segment(photo.image, engine=engine) for engine in ("float", "fixed"))
    return Agreement.of(floating.labels, fixed.labels, {})
