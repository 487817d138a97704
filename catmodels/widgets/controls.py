"""A control for each parameter of a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import ipywidgets
import numpy as np

from catmodels.core.model import Model
from catmodels.core.parameters import Range
from catmodels.core.trials import Trials
from catmodels.fitting.axes import Axis, Bound, axis_of

STEPS = 41
UNSET = "default"  # stands for None, which a widget would take for nothing being selected
LOOK = {"style": {"description_width": "10.5em"}, "layout": {"width": "29em", "max_width": "98%"}}


@dataclass(frozen=True)
class Control:
    """The `widgets` that set one parameter, and how to `read` its value from them."""

    name: str
    widgets: list[ipywidgets.ValueWidget]
    read: Callable[[], object]
    main: bool = False


def controls_for(model: Model, trials: Trials, bounds: Mapping[str, Bound]) -> list[Control]:
    """Sliders for what a fit could vary, boxes for switches, and menus for choices."""
    names = [entry.name for entry in fields(model)]
    if unknown := bounds.keys() - set(names):
        raise ValueError(f"the model has no parameter {min(unknown)!r}; it has {', '.join(names)}")
    ranges, choices = model.search_ranges(), model.choices(trials)
    controls = []
    for name in names:
        value = getattr(model, name)
        if isinstance(value, bool) and name != "may_overshoot":  # which only a fit heeds
            box = ipywidgets.Checkbox(value, **_named(name))
            controls.append(_single(name, box))
        elif name in choices:
            labelled = list(map(_option, dict.fromkeys([value, *choices[name].values])))
            controls.append(_single(name, ipywidgets.Dropdown(**_named(name), options=labelled)))
        elif name in bounds or name in ranges:
            main = name in bounds or ranges[name].free
            controls += _sliders(model, name, bounds.get(name), trials, main)
    return controls


def _sliders(
    model: Model, name: str, bound: Bound | None, trials: Trials, main: bool
) -> list[Control]:
    value, about = getattr(model, name), model._fields()[name]
    shared = "search" in about and about["search"] and about["search"].shares
    if value is None and "axes" in about and not shared and model.n_entries(name) != 1:
        return []  # one entry cannot move while the others are unknown
    axis = axis_of(model, name, bound, trials)
    try:
        replace(model, **{name: axis.values(np.full((1, axis.width), 0.5))[0].tolist()})
    except ValueError:
        return []  # such as the initial attention of a model that sets its own
    steps = _steps(axis, can_be_zero=about.get("limits", (1,))[0] == 0)
    if axis.size is None:
        return [_single(name, _slider(name, value, steps), main)]

    unset = [1 / axis.size if shared else None] * axis.size
    starts = unset if value is None else np.ravel(value).tolist()
    sliders = [_slider(entry, at, steps) for entry, at in zip(axis.entries, starts, strict=True)]

    def read() -> object:
        entries = list(map(_value, sliders))
        if entries == starts:
            return value
        return [entry / (sum(entries) or 1) for entry in entries] if shared else entries

    return [Control(name, sliders, read, main)]


def _steps(axis: Axis, can_be_zero: bool) -> list[float]:
    """Round values across a range. A rate gets 0 too, which a logarithmic range never reaches."""
    span = Range(0, 1) if axis.range.shares else axis.range
    values = (np.geomspace if span.log else np.linspace)(span.low, span.high, STEPS)
    inner = [float(f"{value:.{2 if span.log else 3}g}") for value in values[1:-1]]
    return [*([0.0] if span.log and can_be_zero else []), span.low, *inner, span.high]


def _slider(name: str, value: float | None, steps: list[float]) -> ipywidgets.SelectionSlider:
    by_label = dict(map(_option, [*steps, value]))  # the model's own value stays exact
    options = sorted(by_label.items(), key=lambda pair: -np.inf if pair[0] == UNSET else pair[1])
    index = options.index(_option(value))
    return ipywidgets.SelectionSlider(**_named(name), options=options, index=index)


def _single(name: str, widget: ipywidgets.ValueWidget, main: bool = False) -> Control:
    return Control(name, [widget], lambda: _value(widget), main)


def _named(name: str) -> dict[str, object]:
    return {"description": name, **LOOK}


def _option(value: object) -> tuple[str, Any]:
    """The label and the value by which a widget lists a parameter's value."""
    if value is None:
        return UNSET, UNSET
    return f"{value:.3g}" if isinstance(value, float | int) else str(value), value


def _value(widget: ipywidgets.ValueWidget) -> Any:
    return None if widget.value == UNSET else widget.value
