"""Optimizers: the default, and the way to call any other."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from catmodels.core import checks
from catmodels.core.checks import Floats
from catmodels.core.model import as_model
from catmodels.fitting.race import race
from catmodels.fitting.surface import Surface
from catmodels.fitting.waves import waves

Optimizer = Callable[..., object]  # as scipy's global ones: (function, bounds) -> result

_FEW_RUNS = 2  # up to this many get the whole effort
_UNBATCHED = 4  # a model that takes its sets one at a time gets this much less
_SUMMARY = 16  # and so does a summary, for which each set is a whole group's simulation
_RUGGED = 8  # a space with a rugged range gets this much more


@dataclass(frozen=True)
class Search:
    """How to look for the lowest point of a surface."""

    effort: float = 1
    seed: int = 0
    optimizer: Optimizer | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "effort", checks.number("effort", self.effort, 0.01, 100))
        object.__setattr__(self, "seed", checks.count("seed", self.seed, low=0))
        if not (self.optimizer is None or callable(self.optimizer)):
            raise ValueError(
                "optimizer must be a function such as scipy.optimize.differential_evolution, "
                f"not {self.optimizer!r}"
            )

    def ends(self, surfaces: Sequence[Surface]) -> list[Floats]:
        """Where the best starts ended on each of a model's variants: (starts, width)."""
        first, width = surfaces[0], surfaces[0].space.width
        if not width:
            return [np.empty((1, 0))] * len(surfaces)
        if self.optimizer is not None:
            return [self._by_optimizer(self.optimizer, surface, width) for surface in surfaces]
        if not all(surface.has_slopes for surface in surfaces):
            return [race(one.losses, one.guesses, self.effort, self.seed) for one in surfaces]
        ruggedness = _RUGGED if any(axis.range.rugged for axis in first.space.axes) else 1
        return waves(surfaces, self.effort * ruggedness / _cost(first), self.seed).leaders()

    def _by_optimizer(self, optimizer: Optimizer, surface: Surface, width: int) -> Floats:
        """Two runs, so that they can disagree, or one if the optimizer takes no `rng`."""
        seeded = "rng" in inspect.signature(optimizer).parameters
        settings = [{"rng": np.random.default_rng([self.seed, start])} for start in range(2)]
        bounds = [(0.0, 1.0)] * width
        results = [optimizer(surface, bounds, **one) for one in (settings if seeded else [{}])]
        points = np.vstack([getattr(result, "x", result) for result in results])
        if points.shape[1] != width or not np.isfinite(points).all():
            raise ValueError(f"optimizer must return a point of {width} numbers, or have it as .x")
        return np.clip(points, 0, 1)


def _cost(surface: Surface) -> float:
    """What the effort is divided by, since one set of values may take long."""
    if surface.problem.by_residual:
        return _SUMMARY
    # A crowd's likelihood is costly, and far smoother than one person's.
    cost = max(1, sum(group.n_learners for group in surface.problem.groups) / _FEW_RUNS)
    return cost * (1 if as_model(surface.model).traits.batched else _UNBATCHED)
