"""Controls that work both in Jupyter and on the static site."""

# ruff: noqa: E402
from catmodels.core.extras import require_plots_extra

require_plots_extra("anywidget", "IPython", "ipywidgets", "matplotlib")

from catmodels.widgets.classroom import pool_class
from catmodels.widgets.page import write_page
from catmodels.widgets.panel import panel
from catmodels.widgets.player import play
from catmodels.widgets.slider import slider
from catmodels.widgets.tasks import task

__all__ = ["panel", "play", "pool_class", "slider", "task", "write_page"]
