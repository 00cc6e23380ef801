"""The plots of the first paper's experiment: its Figs. 5, 10, 12 and 13."""

from pathlib import Path
from typing import Any

import numpy as np

from latticeseg._support.extras import require
from latticeseg._support.files import atomic_write


def plot_scores(report: dict[str, Any], pm: dict[str, list[float]], path: Path) -> None:
    """Wins beside the published ones, rank sums, and box plots of PM."""
    figure = _figure(11)
    wins, ranks, boxes = figure.subplots(1, 3)
    rivals = list(report["wins_over_csnn"])
    for shift, key, name, colour in (
        (-0.2, "wins_over_csnn", f"measured, of {report['images']}", "C0"),
        (0.2, "published_wins_of_200", "published, of 200", "0.7"),
    ):
        places = [index + shift for index in range(len(rivals))]
        wins.bar_label(wins.bar(places, report[key].values(), 0.4, label=name, color=colour))
    wins.set_xticks(range(len(rivals)), rivals)
    wins.set(title="wins over csnn by PM", ylim=(0, 260))
    wins.legend(frameon=False, loc="upper left")
    ranks.bar_label(ranks.bar(list(pm), report["rank_sums"].values()))
    ranks.set(title="rank sum (lower is better)", ymargin=0.1)
    boxes.boxplot(list(pm.values()), tick_labels=list(pm))
    boxes.set(title="PM (lower is better)")
    _save(figure, path)


def plot_energies(curves: dict[str, np.ndarray], path: Path) -> None:
    """Each method's `(2, iterations)` energies, the boundary's beside the interior's."""
    figure = _figure(9)
    panels = figure.subplots(1, 2, sharey=True)
    for index, (axes, title) in enumerate(zip(panels, ("boundary pixels", "interior pixels"), strict=True)):
        for method, curve in curves.items():
            axes.semilogy(range(1, curve.shape[1] + 1), curve[index], label=method, nonpositive="mask")
        axes.set(title=title, xlabel="iteration")
    panels[0].set(ylabel="energy (Eq. 1)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right", frameon=False)
    _save(figure, path)


def _figure(width: float) -> Any:
    return require("matplotlib.figure", "bench").Figure(figsize=(width, 3.2), layout="constrained")


def _save(figure: Any, path: Path) -> None:
    with atomic_write(path) as scratch:
        figure.savefig(scratch, dpi=100)
