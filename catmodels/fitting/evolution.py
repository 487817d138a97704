"""A long search by differential evolution, for the rugged losses behind stored fits."""

from collections.abc import Mapping

import numpy as np
import scipy

from catmodels.core.checks import Floats
from catmodels.core.model import Model
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.fitting.axes import Bound
from catmodels.fitting.fitter import Fit, fit
from catmodels.fitting.objectives import Objective
from catmodels.fitting.space import search_space

_DIVERGED = 1e9  # the loss of a set that broke down


def evolve(
    model: Model,
    trials: Trials | list[Trials],
    objective: Objective,
    bounds: Mapping[str, Bound],
    *,
    generations: int = 60,
    seed: int = 0,
) -> Fit:
    """As `fit`, for an objective that reads only a run's probabilities. A short `fit` finishes."""
    groups = trials if isinstance(trials, list) else [trials]
    space, steady = search_space(model, groups[0], False, bounds=bounds), model.held_steady()

    def loss(*probabilities: Floats) -> float:
        if any(np.isnan(part).any() for part in probabilities):
            return _DIVERGED
        runs = [Run(group, part) for group, part in zip(groups, probabilities, strict=True)]
        return objective(runs if isinstance(trials, list) else runs[0])

    def losses(points: Floats) -> Floats:
        by_group = [steady.simulate_sets(group, space.values(points.T)) for group in groups]
        return np.array(list(map(loss, *by_group)))

    found = scipy.optimize.differential_evolution(
        losses,
        [(0, 1)] * space.width,
        strategy="randtobest1bin",
        maxiter=generations,
        popsize=10,
        mutation=(0.4, 0.9),
        recombination=0.9,
        polish=False,
        updating="deferred",
        vectorized=True,
        rng=seed,
    )
    start = space.model_at(model, found.x)
    return fit(start, trials, objective, bounds=bounds, effort=0.1, seed=seed)
