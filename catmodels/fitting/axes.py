"""One free parameter: its range on some trials, and its coordinates from 0 to 1."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from catmodels.core import checks
from catmodels.core.checks import Floats
from catmodels.core.memory import once_per_trials
from catmodels.core.model import as_model
from catmodels.core.parameters import Range
from catmodels.core.trials import Trials
from catmodels.fitting.forecasts import Simulator
from catmodels.fitting.mixture import SMALLEST

Bound = Range | tuple[float, float]

_EDGE = 1e-3  # this near a bound, as a share of the range, is on it
_FINEST_STEP = 0.1  # of a dimension's span: continuous values count as no closer than this
_UNLIKE = 10  # dimensions whose spans differ by more than this factor are in unlike units


@dataclass(frozen=True)
class Axis:
    """One free parameter: a number, or a vector with `size` entries."""

    name: str
    range: Range
    size: int | None = None
    leading: int = 0  # the share that the first coordinate sets directly

    @property
    def width(self) -> int:
        """How many coordinates it takes. The last of several shares follows from the others."""
        return (self.size or 1) - bool(self.range.shares)

    @property
    def entries(self) -> list[str]:
        """The name of each number in it."""
        return [f"{self.name}[{i}]" for i in range(self.size)] if self.size else [self.name]

    def values(self, unit: Floats) -> Floats:
        """From (points, width) coordinates to (points,) or (points, size) values."""
        low, high = self.range.low, self.range.high
        if self.range.shares:
            # Each coordinate takes its part of what the earlier ones left.
            ones = np.ones((len(unit), 1))
            parts = np.hstack([unit, ones]) * np.hstack([ones, 1 - unit]).cumprod(axis=1)
            return low + (1 - low * parts.shape[1]) * np.roll(parts, self.leading, axis=1)
        values = low * (high / low) ** unit if self.range.log else low + (high - low) * unit
        return np.minimum(values if self.size else values[:, 0], high)

    def unit(self, value: ArrayLike | None) -> Floats:
        """The coordinates nearest to a value, or the middle for None."""
        low, high = self.range.low, self.range.high
        if value is None:
            return np.full(self.width, 0.5)
        inside = np.clip(np.atleast_1d(value).astype(float), low, high)
        if self.range.shares:
            parts = np.roll(inside - low, -self.leading) + SMALLEST
            return (parts / parts[::-1].cumsum()[::-1])[:-1]
        if self.range.log:
            return np.log(inside / low) / np.log(high / low)
        return (inside - low) / (high - low)

    def on_bound(self, value: ArrayLike) -> list[str]:
        """The entries of a value that lie on a bound."""
        unit = np.subtract(value, self.range.low) if self.range.shares else self.unit(value)
        edge = (unit < _EDGE) | (unit > 1 - _EDGE)
        return [entry for entry, on in zip(self.entries, edge, strict=True) if on]


def axis_of(model: Simulator, name: str, bound: Bound | None, trials: Trials) -> Axis:
    """The axis of one of a model's parameters, within `bound` or else its default range."""
    default = as_model(model).search_range(name, trials)
    if bound is None and default and default.per_distance:
        default = _in_units_of(trials, default, model)
    span, value = chosen_range(name, default, bound), getattr(model, name)
    if span.shares is None:
        if np.ndim(value) > 1 or isinstance(value, bool | str):
            raise ValueError(f"{name} is no number or vector; list its values in choices")
        return Axis(name, span, as_model(model).n_entries(name))
    size = trials.n_dimensions if span.shares == "dimensions" else trials.n_categories
    most = 1 - (size - 1) * span.low  # what is left for one share when the rest are on the floor
    if not 0 <= span.low < 1 / size or (span.high < most and not np.isclose(span.high, most)):
        raise ValueError(f"{name} sums to 1, so its bounds must be (low, 1), with low < 1/{size}")
    return Axis(name, span, size)


def chosen_range(name: str, default: Range | None, bound: Bound | None) -> Range:
    """The `default` range, or a `bound` in its place. A pair keeps the default's scale."""
    if bound is None or isinstance(bound, Range):
        span = bound or default
    else:
        if np.shape(bound) != (2,):
            raise ValueError(f"bounds for {name} must be (low, high), not {bound!r}")
        low, high = (checks.number(f"each bound of {name}", end) for end in bound)
        span = replace(default or Range(0, 1), low=low, high=high)
        span = replace(span, log=span.log and low > 0)
    if span is None:
        raise ValueError(f"{name} has no default range, so give bounds={{{name!r}: (low, high)}}")
    low, high = (checks.number(f"each bound of {name}", end) for end in (span.low, span.high))
    if not low < high or (span.log and low <= 0):
        raise ValueError(f"bounds for {name} need low < high, and low > 0 on a log scale: {span}")
    return span


def _in_units_of(trials: Trials, default: Range, model: Simulator) -> Range:
    """Rescale a range, so that stimuli in pixels are fitted exactly as they would be in metres.

    At one end the farthest stimuli are alike, and at the other the nearest are told apart.
    """
    given = default.per_distance
    power = getattr(model, given) if isinstance(given, str) else given
    small, large = sorted(distance**-power for distance in _step_and_span(trials))
    return replace(default, low=default.low * small, high=default.high * large)


@once_per_trials
def _step_and_span(trials: Trials) -> tuple[float, float]:
    """The least and the greatest distance between stimuli along a dimension."""
    levels = [np.unique(values) for values in trials.stimuli[trials.present].T]
    spans = np.array([np.ptp(values) for values in levels])
    if not spans.any():
        return 1, 1
    widest, narrowest = spans.argmax(), np.where(spans > 0, spans, np.inf).argmin()
    if spans[widest] > _UNLIKE * spans[narrowest]:
        divisors = ", ".join(f"{span or 1:.6g}" for span in spans)
        raise ValueError(
            f"the stimuli are in unlike units: {trials.dimensions[widest]} spans "
            f"{spans[widest]:g} and {trials.dimensions[narrowest]} only {spans[narrowest]:g}, so "
            "the first would swamp the second. Put them on one scale, with "
            f"trials = trials.replace(stimuli=trials.stimuli / [{divisors}])"
        )
    steps = [max(np.diff(v).min(), _FINEST_STEP * np.ptp(v)) for v in levels if len(v) > 1]
    return min(steps), spans[widest]
