"""Neural-lattice image segmentation."""

from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.methods.result import Result
from latticeseg.params import Params
from latticeseg.pieces.objects import objects
from latticeseg.segmentation import segment
from latticeseg.shapes import regularize
from latticeseg.training import train

__all__ = ["ClassModel", "LatticesegError", "Params", "Result", "objects", "regularize", "segment", "train"]
