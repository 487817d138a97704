"""Controls that work both in Jupyter and on the static site."""

from catmodels.widgets.classroom import pool_class
from catmodels.widgets.player import play
from catmodels.widgets.slider import slider
from catmodels.widgets.tasks import task

__all__ = ["play", "pool_class", "slider", "task"]
