"""Figures of Erickson & Kruschke's experiments: the design, maps over it, and learning curves."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from catmodels.core.experiment import Experiment
from catmodels.plots.style import COLOURS
from catmodels.studies.erickson_kruschke import CELLS
from catmodels.studies.erickson_kruschke.responses import CURVES, landmark_curves

_OUTLINE = [withStroke(linewidth=2.4, foreground="white")]
_LABELS = {"xlabel": "Secondary dimension", "ylabel": "Primary dimension"}


def draw_design(ax: Axes, experiment: Experiment, size: float = 9) -> None:
    """Mark the training items: squares above the rule, circles below, and exceptions open."""
    for category, (marker, fill) in enumerate(zip("soso", "kkww", strict=True)):
        primary, secondary = CELLS[experiment.categories == category].T
        look = {"ms": size, "mfc": fill, "mec": "black", "path_effects": _OUTLINE}
        ax.plot(secondary, primary, marker, **look)  # type: ignore[arg-type]
    ax.set(xticks=range(10), yticks=range(10), xlim=(-0.5, 9.5), ylim=(-0.5, 9.5), aspect=1)
    ax.set(**_LABELS)


def draw_map(
    ax: Axes, table: pd.DataFrame, experiment: Experiment, *, numbers: bool = False
) -> AxesImage:
    """Shade cells from 0 (dark) to 1 (light). The table's rows are primary levels.

    With `numbers`, each cell shows its value, and boxes mark the training items.
    """
    table = table.sort_index()
    bottom, top = table.index[0] - 0.5, table.index[-1] + 0.5
    image = ax.imshow(table, origin="lower", extent=(-0.5, 9.5, bottom, top), vmin=0, vmax=1)
    if numbers:
        _write_values(ax, table)
        _box_training_items(ax, experiment)
    else:
        draw_design(ax, experiment, size=6)
    ax.set_ylim(bottom, top)
    return image


def _write_values(ax: Axes, table: pd.DataFrame) -> None:
    for (row, secondary), value in np.ndenumerate(table.to_numpy()):
        if not np.isnan(value):
            text, colour = f"{value:.2f}".removeprefix("0"), "black" if value > 0.5 else "white"
            ax.text(
                secondary, table.index[row], text, color=colour, size=9, ha="center", va="center"
            )


def _box_training_items(ax: Axes, experiment: Experiment) -> None:
    for primary, secondary in CELLS[experiment.categories >= 0]:
        corner = (secondary - 0.42, primary - 0.42)
        ax.add_patch(Rectangle(corner, 0.84, 0.84, fill=False, lw=1, path_effects=_OUTLINE))
    ax.set(xticks=range(10), yticks=range(10), aspect="auto", **_LABELS)


def rule_and_exception_curves(curves: Mapping[str, pd.DataFrame], landmarks: pd.Series) -> Figure:
    """Each model's `learning_curves`, by its name in `COLOURS`, with people's landmarks on them."""
    figure, axes = plt.subplots(1, 2, figsize=(7, 3.9), sharey=True)
    n_blocks = max(map(len, curves.values()))
    people = landmark_curves(landmarks, n_blocks)
    for i, measure in enumerate(CURVES):
        ax, (line, fill) = axes[i // 2], [("-", "black"), ("--", "white")][i % 2]
        for name, table in curves.items():
            ax.plot(table[measure], line, color=COLOURS[name])
        ax.plot(people[measure], "o", mec="black", mfc=fill, ms=7, clip_on=False)
    for ax, title, other in [(axes[0], "Rule items", "exception"), (axes[1], "Exceptions", "rule")]:
        ax.set(xlabel="Block", ylim=(0, 1), xticks=[1, *range(5, n_blocks + 1, 5)])
        ax.set_title(title, pad=22)
        key = f"\N{BLACK CIRCLE} solid: correct    \N{WHITE CIRCLE} dashed: near {other}"
        ax.text(0.5, 1.03, key, transform=ax.transAxes, ha="center", size=9.5)
    axes[0].set_ylabel("Proportion of responses")
    keys = [Line2D([], [], color=COLOURS[name], label=name) for name in curves]
    keys.append(Line2D([], [], color="black", marker="o", ls="", label="people"))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure
