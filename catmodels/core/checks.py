"""Turn arguments into numbers and arrays, or say by name what is wrong with them."""

import math
from collections.abc import Sized
from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]

LARGEST_VALUE = 1e100  # leaves room to square a difference
_NUMBERS = (float, Real)  # a float is a Real too, but takes far longer to be known as one


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if not isinstance(value, _NUMBERS) or isinstance(value, bool) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if float(value) < low:
        raise ValueError(f"{name} must be at least {low:g}, not {value}")
    if float(value) > high:
        raise ValueError(f"{name} must be at most {high:g}, not {value}")
    return float(value)


def count(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    """A whole number from `low` to `high`."""
    if not number(name, value, low, high).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(cast(float, value))


def floats(name: str, values: object, axes: str, low: float = -LARGEST_VALUE) -> Floats:
    """A read-only copy with the named `axes`, such as "items, dimensions"."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; leave them out, or fill them in")
    try:
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers in the shape ({axes})") from error
    if array.ndim != axes.count(",") + 1 or array.size == 0:
        raise ValueError(f"{name} must have the shape ({axes}), not {array.shape}")
    if not low <= array.min() <= array.max() <= LARGEST_VALUE:
        place = np.argwhere(~((low <= array) & (array <= LARGEST_VALUE)))[0].tolist()
        raise ValueError(
            f"{name} must be finite numbers from {low:g} to {LARGEST_VALUE:g}, "
            f"but {name}{place} is {array[tuple(place)]}"
        )
    return read_only(array)


def integers(name: str, values: object, axes: str, low: int = 0, high: int = 2**31 - 1) -> Integers:
    """A read-only copy of whole numbers with the named `axes`."""
    array = floats(name, values, axes)
    wrong = (array != np.floor(array)) | (array < low) | (array > high)
    if wrong.any():
        place = np.argwhere(wrong)[0].tolist()
        raise ValueError(
            f"{name} must be whole numbers from {low} to {high}, "
            f"but {name}{place} is {array[tuple(place)]:g}"
        )
    return read_only(array.astype(np.int32))


def kind(name: str, value: object, *kinds: type) -> None:
    """Require an instance of one of the `kinds`."""
    if not isinstance(value, kinds):
        wanted = " or a ".join(one.__name__ for one in kinds)
        raise ValueError(f"{name} must be a {wanted}, not {type(value).__name__}")


def one_each(name: str, values: Sized, expected: int, what: str) -> None:
    """Require one entry of `values` for each of the `expected` things."""
    if len(values) != expected:
        raise ValueError(f"{name} needs one entry per {what}: {expected}, not {len(values)}")


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written to."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
