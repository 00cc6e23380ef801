"""A core as `latticeseg verilog` left it in a folder."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Self

import numpy as np

from latticeseg import storage
from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel, prepare_for, starting_model
from latticeseg.params import Params
from latticeseg_hdl.design import Design

_CONFIG_END = "_core.toml"


@dataclasses.dataclass(frozen=True, eq=False)
class IpFolder:
    """`design` is what the folder's config and model say that the Verilog is."""

    config: Path
    design: Design
    model: AnchoredModel | None

    @classmethod
    def open(cls, folder: str | os.PathLike[str], prefix: str | None = None) -> Self:
        """`prefix` chooses among several cores in one folder."""
        config = _find_config(Path(folder), prefix)
        table, options = storage.load_core_table(config), storage.load_config(config)
        params, model, shape = Params.create(options.pop("preset", None), **options), None, None
        if "size" in table:
            if not (size := re.fullmatch(r"([0-9]{1,6})[x×]([0-9]{1,6})", table["size"])):
                raise LatticesegError(f"{config} has the size {table['size']!r:.40}; write it as 640x480")
            shape = int(size[2]), int(size[1])
        if "model" in table:
            model = starting_model(storage.load_model(table["model"]), params)
            params = params.replace(pixel_bits=model.scale.bits)
        return cls(config, Design.of(params, shape, model), model)

    @property
    def name(self) -> str:
        """The top module."""
        return self.config.stem

    @property
    def verilog(self) -> Path:
        return self.config.with_suffix(".v")


def codes_for(design: Design, model: AnchoredModel | None, image: np.ndarray) -> np.ndarray:
    """An image in the levels and channels that a core with this model takes, or a label map in bytes."""
    if not design.kind.takes_labels:
        return prepare_for(model, image, design.params.pixel_bits, design.params.channels).codes()
    if image.min() < 0 or image.max() >= design.params.classes:
        raise LatticesegError(
            f"the core takes labels 0 to {design.params.classes - 1}, and the map has {image.min()} to"
            f" {image.max()}; number them from 0, or build with more classes"
        )
    return image.astype(np.uint8)


def _find_config(folder: Path, prefix: str | None) -> Path:
    if not folder.is_dir():
        raise LatticesegError(f"{folder} is not a folder; give one that `latticeseg verilog -o` wrote")
    found = {path.name.removesuffix(_CONFIG_END): path for path in sorted(folder.glob(f"[!.]*{_CONFIG_END}"))}
    if not found:
        raise LatticesegError(
            f"{folder} has no *{_CONFIG_END}; give a folder that `latticeseg verilog` wrote"
        )
    if prefix is None and len(found) == 1:
        return found.popitem()[1]
    if prefix is None or prefix.removesuffix("_") not in found:
        raise LatticesegError(f"{folder} holds {', '.join(found)}; choose one of these with --prefix")
    return found[prefix.removesuffix("_")]
