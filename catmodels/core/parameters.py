"""How a model declares its parameters, the space in which fits search for them, and its traits."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from catmodels.core import checks
from catmodels.core.checks import Floats

Vector = tuple[float, ...] | None
Table = tuple[tuple[float, ...], ...] | None


@dataclass(frozen=True)
class Traits:
    """What kind of model this is.

    - `random`: a learner follows a hidden path of chance events, drawn from the model's `seed`.
    - `uses_responses`: its answers depend on its own earlier ones.
    - `told_design`: its defaults, such as a rule's dimension, come from the training items and
      their categories, which it is given before the first trial.
    - `batched`: `simulate_sets` takes many sets far faster than one at a time.
    - `descriptive`: it describes responses and does not learn, as a decision bound does. A sharp
      likelihood is then no sign of chaos, and by custom its `choices` count as no parameters.
    - `max_levels`, `max_categories`: the most values on one dimension, and the most categories,
      that it can take.
    """

    random: bool = False
    uses_responses: bool = False
    told_design: bool = False
    batched: bool = False
    max_levels: float = math.inf
    max_categories: float = math.inf
    descriptive: bool = False


@dataclass(frozen=True)
class Range:
    """Where a fit looks for a parameter, unless told otherwise.

    `log` searches on a logarithmic scale. A parameter that is not `free` is fixed by default.
    `shares` marks a vector that sums to 1, with an entry for each dimension or each category.
    `per_distance` marks a range meant for stimuli 1 unit apart, to be rescaled for others. It is
    the power of distance that the parameter multiplies, or the name of the setting that holds it.
    `rugged` marks a parameter along which a likelihood has many narrow peaks, to be sought longer.
    """

    low: float
    high: float
    log: bool = False
    free: bool = True
    shares: Literal["dimensions", "categories"] | None = None
    per_distance: float | str = 0
    rugged: bool = False


class Choice(NamedTuple):
    """A setting's few `values`, and each learner's chance of each: (learners, values)."""

    values: tuple[Hashable, ...]
    chances: Floats


def parameter(default: float, search: Range, low: float = 0, high: float = math.inf) -> Any:
    """Declare a number that must lie from `low` to `high`, and where fits look for it."""
    return field(default=default, metadata={"search": search, "limits": (low, high)})


def array_setting(
    axes: str, low: float = -checks.LARGEST_VALUE, search: Range | None = None
) -> Any:
    """Declare an optional array. It is kept as tuples, so that models compare and hash."""
    metadata = {"axes": axes, "low": low, "search": search}
    return field(default=None, repr="," not in axes, metadata=metadata)
