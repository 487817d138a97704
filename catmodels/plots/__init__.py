"""Figures and tables for notebooks. Importing this gives matplotlib the book's style."""

from catmodels.plots.display import show, source, table
from catmodels.plots.style import COLOURS, use_style

__all__ = ["COLOURS", "show", "source", "table", "use_style"]

use_style()
