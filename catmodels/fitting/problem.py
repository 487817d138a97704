"""Data and an objective together: how badly does a model fit them?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import overload

import numpy as np

from catmodels.compiled.lanes import WIDTH
from catmodels.core import checks
from catmodels.core.checks import Floats
from catmodels.core.model import DivergenceError, Model, as_model
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.fitting.forecasts import Lapsing, Simulator, changed, forecast
from catmodels.fitting.mixture import SMALLEST
from catmodels.fitting.objectives import GSquared, Likelihood, Objective, SumOfSquares

_BATCH = 2**17  # probabilities held at once: few enough to stay in the processor's cache


@overload
def simulate(model: Simulator, trials: Trials) -> Run: ...
@overload
def simulate(model: Simulator, trials: list[Trials]) -> list[Run]: ...
def simulate(model: Simulator, trials: Trials | list[Trials]) -> Run | list[Run]:
    """A run, or a list of them."""
    run = as_model(model).simulate
    return list(map(run, trials)) if isinstance(trials, list) else run(trials)


class Problem:
    """One or more sets of trials, and the objectives whose losses add up over them.

    Wherever a method takes a `lapse`, None leaves it to each objective.
    """

    def __init__(
        self,
        trials: Trials | Sequence[Trials],
        objective: Objective | Sequence[Objective] | None = None,
    ) -> None:
        self.groups = list(trials) if isinstance(trials, Sequence) else [trials]
        if not self.groups or not all(isinstance(group, Trials) for group in self.groups):
            raise ValueError("trials must be a Trials, or a list of them")
        self.trials = trials if isinstance(trials, Trials) else self.groups
        objective = Likelihood() if objective is None else objective
        if isinstance(objective, Likelihood):
            objective = [objective] * len(self.groups)
        self.terms: list[tuple[Objective, Trials | list[Trials]]]
        if isinstance(objective, Sequence):
            checks.one_each("objective", objective, len(self.groups), "Trials")
            self.terms = list(zip(objective, self.groups, strict=True))
        else:
            self.terms = [(objective, self.trials)]
        if not all(callable(term) and not isinstance(term, type) for term, _ in self.terms):
            raise ValueError("objective must be a function of a run, such as Likelihood()")
        paired = list(zip((term for term, _ in self.terms), self.groups, strict=False))
        self.likelihoods = [(term, part) for term, part in paired if isinstance(term, Likelihood)]
        self.counts = [term for term, _ in paired if isinstance(term, GSquared)]
        self.by_trial = len(self.likelihoods) == len(self.terms)
        self.by_count = len(self.counts) == len(self.terms)
        # A subclass of `Likelihood` may score a run in a way of its own.
        self.by_forecast = all(type(term) is Likelihood for term, _ in self.terms)
        self._squares = [
            (term, part)
            for term, part in self.terms
            if isinstance(term, SumOfSquares) and type(term).__call__ is SumOfSquares.__call__
        ]
        self.by_residual = len(self._squares) == len(self.terms)
        self._cells = [term.cells(part) for term, part in self.likelihoods]
        self.n_responses = sum(map(len, self._cells))

    def losses(
        self,
        model: Simulator,
        values: Mapping[str, Floats],
        n_sets: int,
        lapse: Floats | None = None,
    ) -> Floats:
        """The loss under each parameter set, or inf where the model broke down."""
        total = np.full(n_sets, math.inf)
        with np.errstate(all="ignore"):
            if self.by_forecast:
                total = -np.log(self.chances(model, values, n_sets, lapse)).sum(axis=1)
            else:
                for i, (one, guessing) in enumerate(_each_set(model, values, n_sets, lapse)):
                    with suppress(DivergenceError, ArithmeticError):
                        total[i] = self.loss(one, guessing)
        return np.where(np.isfinite(total), total, math.inf)

    def chances(
        self, model: Simulator, values: Mapping[str, Floats], n_sets: int, lapse: Floats | None
    ) -> Floats:
        """The chance of each scored response under each set: (sets, responses), or NaN."""
        parts = []
        for (term, trials), cells in zip(self.likelihoods, self._cells, strict=True):
            guessing = term.lapse if lapse is None else lapse
            if values or n_sets == 1:
                by_set = forecast(model, trials, values, guessing)
            else:  # only the lapse varies
                by_set = np.array([forecast(model, trials, {}, x) for x in np.ravel(guessing)])
            by_set = by_set.reshape(n_sets, -1)
            parts.append(by_set.take(cells, axis=1) + SMALLEST)
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def residuals(
        self, model: Simulator, values: Mapping[str, Floats], n_sets: int, lapse: Floats | None
    ) -> Floats:
        """What is squared and summed: (sets, cells), with NaN where the model broke down."""
        rows = [np.full(1, np.nan)] * n_sets
        for i, (one, guessing) in enumerate(_each_set(model, values, n_sets, lapse)):
            with suppress(DivergenceError, ArithmeticError):
                parts = [o.residuals(_run(one, guessing, o, part)) for o, part in self._squares]
                rows[i] = np.concatenate(parts)
        return np.array(np.broadcast_arrays(*rows))

    @property
    def batch_size(self) -> int:
        """How many sets to simulate at once: at least enough to fill the kernel's lanes."""
        room = _BATCH // sum(part.categories.size * part.n_categories for part in self.groups)
        return max(room // WIDTH * WIDTH, math.ceil(WIDTH / self.groups[0].n_learners))

    def loss(self, model: Simulator, lapse: float | None) -> float:
        """The loss of one model."""
        return sum(term(_run(model, lapse, term, part)) for term, part in self.terms)

    def runs(self, model: Simulator, lapse: float | None) -> list[Run]:
        """The run that is scored on each set of trials."""
        runs = [_run(model, lapse, term, part) for term, part in self.terms]
        return [run for part in runs for run in (part if isinstance(part, list) else [part])]

    def log_likelihood(self, loss: float) -> float:
        """The log-likelihood that a loss amounts to, if the objectives are all of one kind."""
        if self.by_trial:
            return -loss
        if self.by_count:
            return sum(term.best_log_likelihood for term in self.counts) - loss / 2
        raise ValueError("objective must be Likelihood or GSquared to give a log-likelihood")

    def scored(self) -> Floats:
        """The responses or counts behind a log-likelihood, in one row. Those left out are NaN."""
        self.log_likelihood(0)  # refuses other objectives
        if self.by_count:
            return np.concatenate([term.counts for term in self.counts], axis=None)
        parts = [np.where(o.mask(t), t.responses, np.nan)[t.present] for o, t in self.likelihoods]
        return np.concatenate(parts)


def _each_set(
    model: Simulator, values: Mapping[str, Floats], n_sets: int, lapse: Floats | None
) -> Iterator[tuple[Simulator, float | None]]:
    """Each set's model and lapse. As in a forecast, only values that are sought are held steady."""
    for i in range(n_sets):
        one = changed(model, **{name: column[i].tolist() for name, column in values.items()})
        steady = one.held_steady() if values and isinstance(one, Model) else one
        yield steady, None if lapse is None else lapse[i]


def _run(
    model: Simulator, lapse: float | None, objective: Objective, trials: Trials | list[Trials]
) -> Run | list[Run]:
    if isinstance(objective, Likelihood) and isinstance(trials, Trials):
        lapse = objective.lapse if lapse is None else lapse
        return Lapsing(model=model, lapse=lapse).predict(trials)
    return simulate(Lapsing(model=model, lapse=lapse) if lapse else model, trials)
