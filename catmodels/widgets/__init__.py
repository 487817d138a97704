"""Controls that work both in Jupyter and on the static site."""

from catmodels.widgets.slider import slider

__all__ = ["slider"]
