"""A slider over a figure. It is plain HTML, and so needs no kernel once its cell has run."""

from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files
from typing import TypeVar

import numpy as np
from IPython.display import display
from matplotlib.figure import Figure

from catmodels.plots.display import caption_html, figure_html, image_html

Value = TypeVar("Value")


def slider(
    draw: Callable[[Value], Figure],
    values: Iterable[Value],
    *,
    label: str,
    caption: str,
    alt: str,
    start: Value | None = None,
) -> None:
    """Display the figure `draw(value)` under a slider that steps through `values`.

    The slider begins at `start`, or at the first value. Every figure is drawn once, now, so an
    error in `draw` stops this cell, moving the slider is instant, and later cells cannot change
    what it shows.
    """
    values = list(values)
    names = [value_name(value) for value in values]
    if len(names) < 2 or len(set(names)) < len(names):
        raise ValueError(f"values must be two or more that differ, not {names}")
    if start is not None and value_name(start) not in names:
        raise ValueError(f"start must be one of {names}, not {start!r}")
    position = 0 if start is None else names.index(value_name(start))

    frames = {}
    for name, value in zip(names, values, strict=True):
        figure = draw(value)
        if not isinstance(figure, Figure):
            raise ValueError(f"draw must return a matplotlib Figure, not {type(figure).__name__}")
        frames[name] = image_html(figure, alt)

    html = slider_html(frames, position, label, caption)
    display({"text/html": html, "text/plain": caption}, raw=True)


def value_name(value: object) -> str:
    """Return a value as the slider shows it, without floating-point noise."""
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def slider_html(frames: dict[str, str], position: int, label: str, caption: str) -> str:
    """Return HTML that holds every frame, and the few lines of script that choose among them."""
    pictures = "".join(
        f'<div data-name="{escape(name)}" style="display:{"block" if i == position else "none"}">'
        f"{image}</div>"
        for i, (name, image) in enumerate(frames.items())
    )
    # Jupyter drops scripts from a notebook it has not run, so the script enables the control.
    control = (
        f'<label class="catmodels-slider"><span>{escape(label)}</span> '
        f'<input type="range" min="0" max="{len(frames) - 1}" value="{position}" '
        'style="min-width:min(20em,100%);vertical-align:middle" data-lm-suppress-shortcuts '
        'autocomplete="off" disabled> <b>Run this cell to move the slider.</b></label>'
    )
    script = files(__package__).joinpath("slider.js").read_text(encoding="utf-8")
    return figure_html(f"{control}{pictures}{caption_html(caption)}<script>{script}</script>")
