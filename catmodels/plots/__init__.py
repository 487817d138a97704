"""Figures and tables for notebooks. Importing this gives matplotlib the book's style."""

from catmodels.plots.display import show, source, table
from catmodels.plots.generalization import (
    block_maps,
    bootstrap_table,
    draw_patterns,
    tally_figure,
    transfer_figure,
    variance_figure,
)
from catmodels.plots.stimuli_binary import FACE_FEATURES, ROCKET_FEATURES, draw_face, draw_rocket
from catmodels.plots.stimuli_rectangles import draw_rectangle
from catmodels.plots.style import COLOURS, use_style

__all__ = [
    "COLOURS",
    "FACE_FEATURES",
    "ROCKET_FEATURES",
    "draw_face",
    "block_maps",
    "bootstrap_table",
    "draw_patterns",
    "tally_figure",
    "transfer_figure",
    "variance_figure",
    "draw_rectangle",
    "draw_rocket",
    "show",
    "source",
    "table",
    "use_style",
]

use_style()
