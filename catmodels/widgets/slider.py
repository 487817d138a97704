"""A slider over a figure: an ipywidgets control in Jupyter, plain HTML where no kernel runs."""

from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files
from typing import Any

import ipywidgets
import numpy as np
from IPython.display import display
from matplotlib.figure import Figure

from catmodels.plots.display import caption_html, figure_html, image_html

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def slider(
    draw: Callable[[Any], Figure],
    values: Iterable[Any],
    *,
    label: str,
    caption: str,
    alt: str,
    start: Any = None,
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

    live = live_slider(frames, position, label, caption)
    views = {
        WIDGET_VIEW: live._repr_mimebundle_()[WIDGET_VIEW],
        "text/html": static_slider(frames, position, label, caption),
        "text/plain": caption,
    }
    display(views, raw=True)


def value_name(value: Any) -> str:
    """Return a value as the slider shows it, without floating-point noise."""
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def live_slider(frames: dict[str, str], position: int, label: str, caption: str) -> ipywidgets.VBox:
    """Return a widget that shows one of the named frames at a time."""
    control = ipywidgets.SelectionSlider(
        options=list(frames),
        index=position,
        description=label,
        style={"description_width": "initial"},
        layout={"width": "95%", "max_width": "40em"},
    )
    picture = ipywidgets.HTML()
    ipywidgets.dlink(
        (control, "value"),
        (picture, "value"),
        lambda name: figure_html(frames[name] + caption_html(caption)),
    )
    return ipywidgets.VBox([control, picture])


def static_slider(frames: dict[str, str], position: int, label: str, caption: str) -> str:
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
        'autocomplete="off" disabled> <b>Run this cell to move the slider.</b></label>'
    )
    script = files(__package__).joinpath("slider.js").read_text(encoding="utf-8")
    return figure_html(f"{control}{pictures}{caption_html(caption)}<script>{script}</script>")
