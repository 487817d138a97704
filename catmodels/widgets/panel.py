"""A model beside people's data, run again whenever the reader moves one of its parameters."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from html import escape

import ipywidgets
import numpy as np
import pandas as pd
from IPython.display import display

from catmodels.core import checks
from catmodels.core.model import Model
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.fitting.axes import Bound
from catmodels.plots.display import SCREEN_PIXELS_PER_INCH, caption_html, figure_html
from catmodels.plots.redrawn import RedrawnFigure
from catmodels.widgets.controls import Control, controls_for
from catmodels.widgets.live import show_live

Summary = pd.Series | pd.DataFrame
ON_A_WEB_PAGE = "Run this chapter in Jupyter to get a control here for each parameter of the model."


def panel(
    model: Model,
    trials: Trials,
    summary: Callable[[Run], Summary],
    people: Summary,
    *,
    ylabel: str,
    caption: str,
    alt: str,
    ylim: tuple[float, float] = (0, 1),
    bounds: Mapping[str, Bound] | None = None,
) -> None:
    """Display `summary(model.simulate(trials))` beside `people`, with a control for each parameter.

    The summary's index is the x axis, and each of up to six columns gets a plot. `people` holds
    observed values for some or all of the same labels. A slider covers the range that a fit would
    search, unless `bounds` gives another. Without a kernel, the last picture stays.
    """
    checks.kind("model", model, Model)
    start = _as_frame(summary(model.simulate(trials)))
    observed = _lined_up(_as_frame(people), start)
    drawing = RedrawnFigure(start, observed, type(model).__name__, ylabel, ylim)
    controls = controls_for(model, trials, bounds or {})
    width, height = (drawing.figure.get_size_inches() * SCREEN_PIXELS_PER_INCH).round().astype(int)

    def picture(result: pd.DataFrame) -> dict[str, str]:
        image = (
            f'<img src="{drawing.url(result)}" alt="{escape(alt)}" width="{width}" '
            f'height="{height}" style="max-width:100%;height:auto">'
        )
        return {"text/html": figure_html(image + caption_html(caption)), "text/plain": caption}

    def rerun(_: object) -> None:
        try:
            moved = replace(model, **{control.name: control.read() for control in controls})
            result = _as_frame(summary(moved.simulate(trials))).reindex_like(start)
            status.value = _misfit(result, observed)
        except ValueError as error:  # such as learning that diverges
            result, status.value = start * np.nan, f"<b>No result:</b> {escape(str(error))}"
        shown.update(picture(result), raw=True)

    status = ipywidgets.HTML(_misfit(start, observed))
    show_live(_laid_out(controls, rerun, status), f"<p><i>{ON_A_WEB_PAGE}</i></p>", ON_A_WEB_PAGE)
    # An output of its own, which Jupyter saves with the notebook as it does not save a widget.
    shown = display(picture(start), raw=True, display_id=True)


def _as_frame(summary: Summary) -> pd.DataFrame:
    if not isinstance(summary, pd.Series | pd.DataFrame):
        kind = type(summary).__name__
        raise ValueError(f"summary and people must give a Series or a DataFrame, not {kind}")
    return (summary.to_frame("") if isinstance(summary, pd.Series) else summary).astype(float)


def _lined_up(people: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """People's values in the model's rows and columns, with NaN where there are none."""
    if extra := [*people.index.difference(model.index), *people.columns.difference(model.columns)]:
        raise ValueError(f"people has the label {extra[0]!r}, which the summary lacks")
    return people.reindex_like(model)


def _misfit(result: pd.DataFrame, people: pd.DataFrame) -> str:
    gaps = (result - people).to_numpy()
    if np.isnan(gaps).all():
        return "With these values, the model gives nothing to compare with people."
    gap = np.sqrt(np.nanmean(gaps**2))
    return f"Root mean squared gap between model and people: <b>{gap:.3f}</b>"


def _laid_out(
    controls: list[Control], rerun: Callable[[object], None], status: ipywidgets.HTML
) -> ipywidgets.VBox:
    """The parameters that a fit varies by default, and the rest in a fold."""
    every = [widget for control in controls for widget in control.widgets]
    main = [widget for control in controls if control.main for widget in control.widgets]
    starts = [widget.value for widget in every]

    def listen() -> None:
        for widget in every:
            widget.observe(rerun, "value")

    def reset(button: ipywidgets.Button) -> None:
        for widget, value in zip(every, starts, strict=True):
            widget.unobserve(rerun, "value")  # so that the model runs once, not once for each
            widget.value = value
        listen()
        rerun(button)

    listen()
    button = ipywidgets.Button(description="Reset", layout={"flex": "none", "width": "6em"})
    button.on_click(reset)
    wrapping = {"flex_flow": "row wrap"}
    rows = [ipywidgets.Box(main, layout=wrapping)]
    if others := [widget for widget in every if widget not in main]:
        fold = ipywidgets.Box(others, layout=wrapping)
        rows.append(ipywidgets.Accordion([fold], titles=["More parameters"]))
    return ipywidgets.VBox([*rows, ipywidgets.HBox([button, status])])
