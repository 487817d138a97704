"""Johansen & Palmeri's (2002) figures, for the tables that `catmodels.patterns` makes."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from catmodels import patterns
from catmodels.core.experiment import Experiment
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.plots.style import COLOURS

_OTHER = "#B5B5B5"
_BLOCK = "Training blocks before the test"


def draw_patterns(ax: Axes, shares: pd.Series, experiment: Experiment, named: bool = False) -> None:
    """Draw one distribution as bars, in the colours of the experiment's named patterns.

    With `named`, only those patterns are labelled, which suits a small panel.
    """
    colours = _pattern_colours(experiment)
    ax.bar(range(len(shares)), shares, color=[colours.get(p, _OTHER) for p in shares.index])
    ticks = [i for i, pattern in enumerate(shares.index) if pattern in colours or not named]
    ax.set_xticks(ticks, shares.index[ticks], rotation=90, family="monospace")
    ax.set(xlim=(-0.8, len(shares) - 0.2), ylabel="Share of the group")


def block_maps(tables: Mapping[str, pd.DataFrame], experiment: Experiment) -> Figure:
    """Heat maps of several titled tables, all means or all distributions, on one colour scale."""
    first = next(iter(tables.values()))
    figure, axes = _panels(len(tables), first.shape[1], sharey=True)
    top = pd.concat(tables).max(axis=None)
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        image = _draw_map(ax, table, experiment, top)
        ax.set_title(title, parse_math=False)
    figure.colorbar(image, ax=axes, label=_measure(first), aspect=30, pad=0.02)
    return figure


def transfer_figure(source: Run | Trials, experiment: Experiment) -> Figure:
    """Figs. 2, 4 and 6: the pattern distribution and the mean answers in each test block."""
    tables = patterns.distribution(source, experiment), patterns.means(source, experiment)
    figure, axes = _panels(2, max(table.shape[1] for table in tables))
    for ax, table, title in zip(axes, tables, ["Patterns", "Means"], strict=True):
        image = _draw_map(ax, table, experiment, table.max(axis=None))
        figure.colorbar(image, ax=ax, label=_measure(table), aspect=30)
        ax.set_title(title)
    return figure


def tally_figure(tables: pd.DataFrame | Mapping[str, pd.DataFrame]) -> Figure:
    """Figs. 3 and 5: `patterns.tallies` against training, for one table or several titled ones."""
    titled = {"": tables} if isinstance(tables, pd.DataFrame) else tables
    size = (min(7, 2 + 3 * len(titled)), 3.4)
    figure, axes = plt.subplots(1, len(titled), figsize=size, sharey=True, squeeze=False)
    for ax, (title, table) in zip(axes[0], titled.items(), strict=True):
        for i, (name, shares) in enumerate(table.items()):
            colour = COLOURS.get(str(name).partition(" ")[0])
            style = "^-" if name == "exemplar" else ["s-", "o--", "D:"][i % 3]
            ax.plot(shares, style, color=colour, label=name)
        ax.set(ylim=(0, 1.02), xlim=(0, None))
        ax.set_title(title, parse_math=False)
    axes[0, 0].set_ylabel("Share of the group")
    figure.supxlabel(_BLOCK, fontsize="medium")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def bootstrap_table(p_values: pd.DataFrame) -> pd.DataFrame:
    """Tables 2, 5 and 6: stars for the patterns that `patterns.bootstrap` ever finds significant.

    One star is p < .05, two p < .01 and three p < .001.
    """
    stars: Any = sum((level > p_values.T).astype(int) for level in (0.05, 0.01, 0.001))
    table = stars[(p_values < 0.05).any()].map(lambda n: "*" * n)
    return table.rename(columns="TB{}".format).rename_axis(columns=None)


def variance_figure(explained: pd.DataFrame) -> Figure:
    """Figs. 9, 12 and 15, from `johansen_palmeri.variance_explained`.

    A fit that is worse than a flat line explains less than 0%. It is drawn at 0, as a cross.
    """
    figure, axes = plt.subplots(1, 2, figsize=(7, 3.5), sharey=True)
    for ax, (measure, table) in zip(axes, explained.groupby(level="measure"), strict=False):
        for i, (name, shares) in enumerate(table.droplevel("measure").items()):
            style = {"color": COLOURS.get(str(name), "#666666"), "clip_on": False}
            ax.plot(100 * shares.clip(lower=0), marker="^Dsov<>P"[i % 8], label=name, **style)
            if (shares < 0).any():
                ax.plot(0 * shares[shares < 0], "x", markersize=11, **style)
        ax.set(title=str(measure).capitalize(), ylim=(0, 100), xlim=(0, None))
    axes[0].set_ylabel("Variance explained (%)")
    figure.supxlabel(_BLOCK, fontsize="medium")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, columnspacing=1
    )
    return figure


def _pattern_colours(experiment: Experiment) -> dict[str, str]:
    kinds = {kind: getattr(experiment, f"{kind}_patterns", ()) for kind in ("rule", "exemplar")}
    return {pattern: COLOURS[kind] for kind, named in kinds.items() for pattern in named}


def _measure(table: pd.DataFrame) -> str:
    return "Share of the group" if table.columns.name == "pattern" else "Mean P(A)"


def _panels(n_panels: int, n_rows: int, sharey: bool = False) -> tuple[Figure, Any]:
    if n_rows > 128:
        raise ValueError(f"a map has room for 128 patterns or items, not {n_rows}")
    size = (min(7, 2.4 + 2.2 * n_panels), 1.1 + 0.165 * n_rows)
    figure, axes = plt.subplots(1, n_panels, figsize=size, sharey=sharey, squeeze=False)
    figure.supxlabel(_BLOCK, fontsize="medium")
    return figure, axes[0]


def _draw_map(ax: Axes, table: pd.DataFrame, experiment: Experiment, top: Any) -> Any:
    """Blocks run across. Named patterns, or critical items, are labelled in bold."""
    if table.columns.name == "pattern":
        marked, scale = _pattern_colours(experiment), {"cmap": "Greys", "vmax": top}
    else:
        marked = dict.fromkeys(getattr(experiment, "critical_items", None) or (), "#DDDDDD")
        scale = {"cmap": plt.get_cmap("PuOr_r").with_extremes(bad="#999999"), "vmax": 1}
    image = ax.imshow(np.transpose(table), aspect="auto", interpolation="none", vmin=0, **scale)
    ax.set_xticks(range(len(table)), table.index, fontsize=9)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    if ax.yaxis.get_tick_params()["labelleft"]:
        ax.set_yticks(range(table.shape[1]), table.columns, family="monospace", parse_math=False)
        for name, label in zip(table.columns, ax.get_yticklabels(), strict=True):
            if name in marked:
                label.set(weight="bold", bbox={"color": marked[name], "alpha": 0.45, "pad": 0.5})
    return image
