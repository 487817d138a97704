"""A model's summary beside people's, in a figure that is quick to draw again."""

import base64
import io

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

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

        numbered = pd.api.types.is_numeric_dtype(start.index)
        x = start.index.to_numpy() if numbered else np.arange(len(start))
        colours = {key.lower().replace(" ", ""): colour for key, colour in COLOURS.items()}
        colour = colours.get(name.lower().removesuffix("model").removesuffix("module"), "C0")
        look = {"color": colour, "marker": "" if numbered else "s", "ls": "-" if numbered else ""}
        self.lines = []
        for place, column in enumerate(start, start=1):
            ax = self.figure.add_subplot(n_rows, n_columns, place)
            (dots,) = ax.plot(x, people[column], "o", color=COLOURS["people"], ms=4, clip_on=False)
            self.lines += ax.plot(x, start[column], ms=8, mfc="none", mew=2, animated=True, **look)
            ax.set(title=str(column) if n_plots > 1 else "", ylim=ylim)
            ax.tick_params(labelleft=(place - 1) % n_columns == 0)
            if not numbered:
                labels = start.index.map(str)
                crowded = len(labels) * max(map(len, labels)) * n_columns > LONGEST_LEVEL_LABELS
                slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
                ax.set_xticks(x, labels, **slant if crowded else {})
                ax.set_xlim(-0.5, len(x) - 0.5)
            elif pd.api.types.is_integer_dtype(start.index):
                ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        self.figure.supxlabel(str(start.index.name or ""), fontsize="medium")
        self.figure.supylabel(ylabel, fontsize="medium")
        labels = ["People", name]
        self.figure.legend([dots, self.lines[0]], labels, loc="outside upper right", ncols=2)
        for handle in self.figure.legends[0].get_lines():
            handle.set_animated(False)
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
