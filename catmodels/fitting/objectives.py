"""Measures of how badly a run fits. Any function from a run to a number is one too."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from catmodels.core import checks
from catmodels.core.checks import Floats, Integers
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials
from catmodels.fitting.forecasts import LAPSE, Responders, with_lapse
from catmodels.fitting.mixture import SMALLEST

Objective = Callable[..., float]  # of a run, or of a list of runs
Summary = Callable[..., ArrayLike]  # likewise


class Likelihood:
    """Minus the log-likelihood of the responses, trial by trial. A missed one is not scored.

    `scored`, a (learners, trials) mask, leaves out more. The model still learns from every trial.
    `lapse` is the chance that a response is a blind guess, which caps the cost of a slip. It is
    0.02 unless given, but a fit's run keeps the lapse that is in it already.
    """

    def __init__(self, scored: ArrayLike | None = None, lapse: float | None = None) -> None:
        self.scored = None if scored is None else np.array(scored)
        self.lapse = LAPSE if lapse is None else checks.number("lapse", lapse, 0, 1)
        self.lapse_given = lapse is not None

    def __call__(self, run: Run) -> float:
        return -float(np.log(self._chances(run) + SMALLEST).sum())

    def log_likelihood(self, run: Run) -> float:
        """The log-likelihood to report. Raises `ValueError` if a response has probability 0."""
        impossible = self._chances(run) <= 0
        if impossible.any():
            learner, trial = np.argwhere(self.mask(run.trials))[impossible.argmax()]
            raise ValueError(
                f"the model gives probability 0 to participant {run.trials.participants[learner]}"
                f"'s response on trial {trial + 1}; allow for guesses with a lapse, such as {LAPSE}"
            )
        return -self(run)

    def mask(self, trials: Trials) -> NDArray[np.bool_]:
        """The trials that count: (learners, trials)."""
        answered = trials.responses != NONE
        if self.scored is None:
            return answered
        if self.scored.shape != answered.shape or self.scored.dtype != bool:
            raise ValueError(f"scored must be True or False in the shape {answered.shape}")
        return answered & self.scored

    def cells(self, trials: Trials) -> Integers:
        """Where each scored response lies in flattened (learners, trials, categories)."""
        counted = np.flatnonzero(self.mask(trials))
        if not counted.size:
            raise ValueError("trials have no responses to score")
        return counted * trials.n_categories + trials.responses.flat[counted]

    def losses(self, trials: Trials, probabilities: Floats) -> Floats:
        """The loss of each set of probabilities, given as (sets, learners, trials, categories)."""
        by_set = with_lapse(probabilities, self.lapse).reshape(len(probabilities), -1)
        return -np.log(by_set.take(self.cells(trials), axis=1) + SMALLEST).sum(axis=1)

    def _chances(self, run: Run) -> Floats:
        lapse: float | Floats = self.lapse
        if isinstance(run.responder, Responders):  # add only what the run's own lapse lacks
            had = run.responder.lapses[:, None, None]
            lapse = self.lapse_given * (self.lapse - had) / np.where(had < 1, 1 - had, 1)
        probabilities = with_lapse(np.asarray(run.probabilities), lapse)
        return np.maximum(probabilities.take(self.cells(run.trials)), 0)


class SumOfSquares:
    """A loss that is the sum of its squared `residuals`, whose slopes can guide a search."""

    def __call__(self, run: Run | list[Run]) -> float:
        return float((self.residuals(run) ** 2).sum())

    def residuals(self, run: Run | list[Run]) -> Floats:
        """Each cell's signed error, in one row."""
        raise NotImplementedError


class GSquared(SumOfSquares):
    """G squared between `counts`, with categories on the last axis, and `summary(run)`.

    The summary gives the predicted probabilities, in the shape of the counts.
    """

    def __init__(self, summary: Summary, counts: ArrayLike) -> None:
        self.summary, self.counts = summary, _observed("counts", counts)
        if self.counts.shape[-1] < 2 or not (self.counts >= 0).all() or not self.counts.any():
            raise ValueError("counts must be 0 or more, with a column for every category")
        self.totals = self.counts.sum(axis=-1, keepdims=True)
        self.proportions = self.counts / np.maximum(self.totals, SMALLEST)
        self.best_log_likelihood = float(scipy.special.xlogy(self.counts, self.proportions).sum())

    def residuals(self, run: Run | list[Run]) -> Floats:
        """The deviance residuals."""
        predicted = _predicted(self.summary(run), self.counts)
        if (np.abs(predicted.sum(axis=-1) - 1) > 1e-6).any():
            raise ValueError("summary must give probabilities that sum to 1 over the last axis")
        deviances = 2 * self.totals * scipy.special.kl_div(self.proportions, predicted + SMALLEST)
        return np.copysign(np.sqrt(np.abs(deviances)), predicted - self.proportions).ravel()


class SquaredError(SumOfSquares):
    """The summed squared error between `observed` and `summary(run)`, each cell times its weight.

    A cell that was not observed, given as NaN or masked, is left out.
    """

    def __init__(self, summary: Summary, observed: ArrayLike, weights: ArrayLike = 1) -> None:
        self.summary, self.observed = summary, _observed("observed", observed)
        try:
            spread = np.broadcast_to(weights, self.observed.shape)
        except ValueError as error:
            raise ValueError(f"weights must fit the shape {self.observed.shape}") from error
        self.weights = checks.floats("weights", spread.ravel(), "cells", low=0)

    def residuals(self, run: Run | list[Run]) -> Floats:
        """Each cell's error, times the root of its weight."""
        return np.sqrt(self.weights) * _errors(self.summary(run), self.observed)


class VarianceExplained(SumOfSquares):
    """Johansen & Palmeri's objective: the variance explained, summed over several sets of data.

    `observed` is a list of arrays, and `summary(run)` a list to match. The loss is the variance
    left unexplained, so a perfect fit has 0.
    """

    def __init__(
        self, summary: Callable[..., Sequence[ArrayLike]], observed: Sequence[ArrayLike]
    ) -> None:
        self.summary, self.observed = summary, [_observed("observed", part) for part in observed]
        if not self.observed or any(np.nanmin(part) == np.nanmax(part) for part in self.observed):
            raise ValueError("observed must be a list of arrays, each with values that vary")
        self.totals = np.array([np.nansum((x - np.nanmean(x)) ** 2) for x in self.observed])

    def residuals(self, run: Run | list[Run]) -> Floats:
        """Each cell's error, over the root of its set's sum of squares."""
        scaled = map(np.divide, self._errors_by_set(run), np.sqrt(self.totals))
        return np.concatenate(list(scaled))

    def explained(self, run: Run | list[Run]) -> Floats:
        """The proportion of variance explained in each set of data."""
        return 1 - np.array([part @ part for part in self._errors_by_set(run)]) / self.totals

    def _errors_by_set(self, run: Run | list[Run]) -> list[Floats]:
        predicted = self.summary(run)
        checks.one_each("summary", predicted, len(self.observed), "array of observed")
        return list(map(_errors, predicted, self.observed))


def _floats(values: ArrayLike) -> Floats:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    return np.array(values, dtype=float, ndmin=1)


def _observed(name: str, values: ArrayLike) -> Floats:
    try:
        array = _floats(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers") from error
    if np.isinf(array).any() or np.isnan(array).all():
        raise ValueError(f"{name} must hold finite numbers")
    return array


def _predicted(values: ArrayLike, observed: Floats) -> Floats:
    predicted = _floats(values)
    if predicted.shape != observed.shape:
        raise ValueError(f"summary must give the shape {observed.shape}, not {predicted.shape}")
    return predicted


def _errors(values: ArrayLike, observed: Floats) -> Floats:
    return np.where(np.isnan(observed), 0, _predicted(values, observed) - observed).ravel()
