"""How well taught classes can be told apart, pixel by pixel and before any smoothing."""

import dataclasses

import numpy as np

_ALIKE = 0.15
"""Two classes are alike if this share of their pixels, on average, is taken for the other's."""


@dataclasses.dataclass(frozen=True, eq=False)
class TrainingReport:
    """What `train` found. Rows and columns follow the model's classes."""

    labels: tuple[int, ...]
    names: tuple[str, ...]
    pixels: tuple[int, ...]
    """The marked pixels of each class."""
    colours: tuple[int, ...]
    confusion: np.ndarray
    """The share of each row's held-out pixels that a model of the others takes for each column's class."""
    held_out: tuple[str, ...]
    """For each class: "images", "strokes" or "parts of strokes"."""
    overlap: np.ndarray
    """The same table for the model itself on its own pixels: what no further strokes would mend."""

    @property
    def alike(self) -> list[tuple[int, int]]:
        """The pairs of labels that colour cannot tell apart."""
        pairs = np.argwhere(np.triu(self.overlap + self.overlap.T, 1) >= 2 * _ALIKE)
        return [(self.labels[first], self.labels[second]) for first, second in pairs]

    def __str__(self) -> str:
        printable = ("".join(c if c.isprintable() else " " for c in name) for name in self.names)
        titles = {
            label: f"{label} {name}".strip() for label, name in zip(self.labels, printable, strict=True)
        }
        side = max(len("class"), *map(len, titles.values()))
        lines = [
            f"Held-out {' or '.join(dict.fromkeys(self.held_out))}: what each row's pixels are taken for",
            f"{'class':{side}} {'pixels':>11} {'colours':>7}"
            + "".join(f" {label:>6}" for label in self.labels),
        ]
        for title, pixels, colours, row in zip(
            titles.values(), self.pixels, self.colours, self.confusion, strict=True
        ):
            lines.append(
                f"{title:{side}} {pixels:>11,} {colours:>7}" + "".join(f" {share:>6.1%}" for share in row)
            )
        lines += [f"Colour cannot tell class {titles[a]} from class {titles[b]}." for a, b in self.alike]
        return "\n".join(lines)
