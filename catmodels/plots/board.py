"""The scoreboard as a picture, narrow enough for a phone."""

import math

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from catmodels.analysis.cells import Cell

# They differ in lightness, so they need no colour vision.
FILLS = {"prediction": "#1B3A5C", "fit": "#9CC7E4", "not found": "#F0F0F0", "cannot run": "white"}
COLUMN, ROW, LEAST_WIDTH = 0.245, 0.43, 4.2  # inches
_HEIGHT = 0.52  # of a row. The phenomenon's name takes the rest
_CLOSE = "#D55E00"


def scoreboard_figure(board: pd.DataFrame) -> Figure:
    """Draw what `scoreboard` returns. A cell's number is its share of the search space, in %."""
    if board.empty or not all(isinstance(cell, Cell) for cell in board.to_numpy().flat):
        raise ValueError("board must be a table of cells from cm.scoreboard, or some part of one")
    n_rows, n_columns = board.shape
    names = [str(name) for name in board.columns]
    is_tall = n_rows > 10  # then the models are named at the foot too
    margins = 0.7 + (1 + is_tall) * 0.075 * max(map(len, names))
    size = max(LEAST_WIDTH, COLUMN * n_columns + 0.15), ROW * n_rows + margins
    figure, ax = plt.subplots(figsize=size)
    for y, (phenomenon, cells) in enumerate(board.iterrows()):
        label = ax.text(-0.46, y - 0.04, str(phenomenon), size=9.5, va="bottom", parse_math=False)
        label.set_in_layout(False)
        for x, cell in enumerate(cells):
            _draw_cell(ax, x, y, cell)

    ax.set(xlim=(-0.5, n_columns - 0.5), ylim=(n_rows - 1 + _HEIGHT + 0.03, _HEIGHT - 1), yticks=[])
    ax.set_xticks(range(n_columns), names, rotation=90, size=9, parse_math=False)
    ax.tick_params(length=0, labeltop=True, labelbottom=is_tall)
    ax.spines[:].set_visible(False)
    keys = [Patch(fc=FILLS[verdict], label=verdict) for verdict in list(FILLS)[:3]]
    keys += [
        Patch(fc="white", label="\N{MULTIPLICATION SIGN} cannot run"),
        Patch(fc="white", ec=_CLOSE, label="close call"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=3, fontsize=9, handlelength=1.1)
    return figure


def _draw_cell(ax: Axes, x: int, y: int, cell: Cell) -> None:
    edge = _CLOSE if cell.close else "none"
    box = Rectangle((x - 0.45, y), 0.9, _HEIGHT, fc=FILLS[cell.verdict], ec=edge, lw=1.2)
    ax.add_artist(box).set_in_layout(False)
    text = "" if math.isnan(cell.share) else f"{100 * cell.share:.0f}"
    if cell.verdict == "cannot run":
        text = "\N{MULTIPLICATION SIGN}"
    ink = {"prediction": "white", "fit": "black"}.get(cell.verdict, "#666666")
    size = 9 if len(text) < 3 else 7.5  # 100 would spill out of its box
    number = ax.text(x, y + _HEIGHT / 2 + 0.03, text, c=ink, size=size, ha="center", va="center")
    number.set_in_layout(False)
