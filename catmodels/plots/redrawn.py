"""A model's summary beside people's, in a figure that is quick to draw again."""

import base64
import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from pandas.api.types import is_integer_dtype, is_numeric_dtype
from PIL import Image

from catmodels.core.checks import Floats
from catmodels.plots.style import COLOURS

MOST_PLOTS = 6
PLOTS_IN_A_ROW = 3
PIXELS_PER_INCH = 144
LONGEST_LEVEL_LABELS = 60  # characters that fit side by side across the figure


class RedrawnFigure:
    """A plot for each column of `start`. All but the model's lines is drawn only once."""

    def __init__(
        self,
        start: pd.DataFrame,
        people: pd.DataFrame,
        name: str,
        ylabel: str,
        ylim: tuple[float, float],
    ) -> None:
        n_plots = start.shape[1]
        if not 1 <= n_plots <= MOST_PLOTS:
            raise ValueError(f"summary must give 1 to {MOST_PLOTS} columns, not {n_plots}")
        n_rows = -(-n_plots // PLOTS_IN_A_ROW)
        n_columns = -(-n_plots // n_rows)
        self.figure = Figure((6.8, 2 + 1.3 * n_rows), dpi=PIXELS_PER_INCH, facecolor="white")
        self.canvas = FigureCanvasAgg(self.figure)

        self.lines: list[Line2D] = []
        for place, column in enumerate(start, start=1):
            ax = self.figure.add_subplot(n_rows, n_columns, place)
            ax.set(title=str(column) if n_plots > 1 else "", ylim=ylim)
            ax.tick_params(labelleft=(place - 1) % n_columns == 0)
            x = _lay_out_x(ax, start.index, n_columns)
            (dots,) = ax.plot(x, people[column], "o", color=COLOURS["people"], ms=4, clip_on=False)
            style = "-" if is_numeric_dtype(start.index) else "s"
            self.lines += ax.plot(x, start[column], style, c=_colour(name), ms=8, mfc="none", mew=2)
        self.figure.supxlabel(str(start.index.name or ""), fontsize="medium")
        self.figure.supylabel(ylabel, fontsize="medium")
        handles = [dots, self.lines[0]]
        self.figure.legend(handles, ["People", name], loc="outside upper right", ncols=2)
        for line in self.lines:
            line.set_animated(True)  # which keeps it out of the background
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    def url(self, summary: pd.DataFrame) -> str:
        """The figure with this summary for the model's, as a data URL."""
        self.canvas.restore_region(self.background)
        for line, column in zip(self.lines, summary, strict=True):
            line.set_ydata(summary[column])
            self.figure.draw_artist(line)
        image = io.BytesIO()
        pixels = Image.fromarray(np.asarray(self.canvas.buffer_rgba()))
        pixels.save(image, "webp", lossless=True, method=0, quality=0)
        return "data:image/webp;base64," + base64.b64encode(image.getvalue()).decode()


def _lay_out_x(ax: Axes, index: pd.Index, n_columns: int) -> Floats:
    """Mark the x axis, and return the place of each label on it."""
    if is_numeric_dtype(index):
        ax.locator_params("x", integer=is_integer_dtype(index))
        return index.to_numpy(float)
    places, labels = np.arange(len(index), dtype=float), [str(label) for label in index]
    if len(labels) * max(map(len, labels)) * n_columns > LONGEST_LEVEL_LABELS:
        ax.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(places, labels)
    ax.set_xlim(-0.5, len(places) - 0.5)
    return places


def _colour(class_name: str) -> str:
    """A model's colour in the book, or the first colour for a model of the reader's own."""
    by_name = {name.lower().replace(" ", ""): colour for name, colour in COLOURS.items()}
    return by_name.get(class_name.lower().removesuffix("model").removesuffix("module"), "C0")
