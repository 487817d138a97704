"""One person's posterior, and forecasts of their responses, by adaptive importance sampling."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from catmodels.compiled.lanes import WIDTH
from catmodels.core import streams
from catmodels.core.checks import Floats, Integers, Mask
from catmodels.core.model import as_model
from catmodels.core.trials import NONE, Trials
from catmodels.fitting.forecasts import forecast, reseeded
from catmodels.fitting.mixture import mixture
from catmodels.fitting.space import Space

Forecasts = NDArray[np.floating]  # (trials, categories, draws)

_BATCH = 2**18  # probabilities that one call of the model returns
_WIDER = 1.2  # a proposal is this much wider than the draws that it imitates
_WINDOW = 16  # trials between two looks at the draws, while forecasting
_FLOOR = 1e-18  # a window of these still multiplies to more than 0


class UnexplainedError(ValueError):
    """No values that were tried give the responses any chance."""


@dataclass(frozen=True)
class Normal:
    """A normal distribution over scores, with covariance `factor @ factor.T`."""

    mean: Floats
    factor: Floats

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        """(n, scores), spread more evenly than chance would spread them."""
        uniform = _even_points(n, len(self.mean)) + rng.random(len(self.mean))
        uniform -= uniform >= 1
        return self.mean + scipy.special.ndtri(uniform.clip(1e-12, None)) @ self.factor.T

    def log_density(self, scores: Floats) -> Floats:
        """At each of (n, scores), but for a constant that all normal distributions share."""
        inverse, log_height = self._inverse
        standard = inverse @ scores.T - (inverse @ self.mean)[:, None]
        return log_height - 0.5 * np.einsum("sn,sn->n", standard, standard)

    def posterior(self, scores: Floats, log_weights: Floats) -> Floats:
        """With this as the prior, the log weights of draws that stood for a likelihood."""
        return log_weights + self.log_density(scores)

    @cached_property
    def _inverse(self) -> tuple[Floats, float]:
        return np.linalg.inv(self.factor).astype(float), -np.log(self.factor.diagonal()).sum()


@dataclass(frozen=True)
class Fringed(Normal):
    """A normal distribution that gives a quarter of its weight to a wider `fringe`."""

    fringe: Normal

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        return np.vstack([super().draw(n - n // 4, rng), self.fringe.draw(n // 4, rng)])

    def log_density(self, scores: Floats) -> Floats:
        core, fringe = super().log_density(scores), self.fringe.log_density(scores)
        return np.logaddexp(math.log(0.75) + core, math.log(0.25) + fringe)

    def posterior(self, scores: Floats, log_weights: Floats) -> Floats:
        """Each part keeps its share, or an unusual person would be drawn from the fringe alone."""
        if log_weights.max() == -np.inf:
            return log_weights
        core = normalized(log_weights + super().log_density(scores))
        fringe = normalized(self.fringe.posterior(scores, log_weights))
        with np.errstate(divide="ignore"):
            return np.log(0.75 * core + 0.25 * fringe)


@cache
def _even_points(n: int, width: int) -> Floats:
    return scipy.stats.qmc.Sobol(width, rng=0).random_base2((n - 1).bit_length())[:n]


class Budget(NamedTuple):
    """Draw waves of `size` until they are worth `enough` independent draws, or `waves` are done."""

    size: int
    enough: float
    waves: int


@dataclass(frozen=True)
class Person:
    """The `trials` that share one set of parameters, and the responses that are `scored`."""

    space: Space
    trials: Trials
    scored: Mask
    seed: int

    def generator(self, purpose: str) -> np.random.Generator:
        """Random numbers that follow from the seed and the person's name."""
        return np.random.default_rng(streams.keys(self.seed, purpose, self.trials)[0])

    def log_likelihoods(self, scores: Floats, rng: np.random.Generator) -> Floats:
        """At each of (n, scores). Where the model breaks down, it is minus infinity."""
        cells = np.flatnonzero(self.scored) * self.trials.n_categories
        cells += self.trials.responses[self.scored]
        with np.errstate(divide="ignore"):
            parts = [
                np.log(self._forecast(batch, rng).reshape(len(batch), -1).take(cells, 1)).sum(1)
                for batch in self._batches(scores)
            ]
        return np.fmax(np.concatenate(parts), -np.inf)  # which replaces NaN

    def forecasts(self, scores: Floats, rng: np.random.Generator) -> Forecasts:
        """At each of (n, scores), with the runs end to end. NaN where the model breaks down."""
        real = np.flatnonzero(self.trials.present)
        parts = [
            self._forecast(batch, rng).reshape(len(batch), self.scored.size, -1).take(real, axis=1)
            for batch in self._batches(scores)
        ]
        return np.concatenate(parts, dtype=np.float32).transpose(1, 2, 0)

    def _batches(self, scores: Floats) -> list[Floats]:
        size = WIDTH * max(1, _BATCH // (WIDTH * self.scored.size * self.trials.n_categories))
        return [scores[first : first + size] for first in range(0, len(scores), size)]

    def _forecast(self, scores: Floats, rng: np.random.Generator) -> Floats:
        values, lapses = self.space.split(scipy.special.ndtr(scores))
        lapses = np.zeros(len(scores)) if lapses is None else lapses
        models = self.space.variants()
        if as_model(self.space.model).traits.random:  # new paths, so that their luck averages out
            models = [reseeded(model, [int(rng.integers(2**31))])[0] for model in models]
        sets = [lapses] if values else lapses  # with no values, a model gives only one set
        with np.errstate(all="ignore"):
            parts = [
                mixture(self.trials, [forecast(one, self.trials, values, lapse) for one in models])
                for lapse in sets
            ]
        return parts[0] if values else np.concatenate(parts)


class Waves:
    """Draws from a series of proposals. Each draw counts as having come from their mixture.

    The odd and the even draws are made independently, so that their disagreement shows the noise.
    """

    def __init__(self, prior: Normal, first: Normal, size: int, rng: np.random.Generator) -> None:
        self.prior, self.first, self.size, self.rng = prior, first, size, rng
        self.proposals: list[Normal] = []
        self.scores = np.empty((0, len(prior.mean)))
        self._total = np.empty(0)  # of the proposals' densities, at each draw

    def add(self, log_weights: Floats) -> Floats:
        """Draw a wave where the weights of the earlier ones point, and return its scores."""
        if np.isfinite(log_weights).any():
            proposal = imitation(self.scores, log_weights, self.proposals[-1].factor)
        else:
            proposal = self.prior if self.proposals else self.first
        halves = [proposal.draw(self.size // 2, self.rng) for _ in range(2)]
        new = np.hstack(halves).reshape(self.size, -1)
        earlier = np.exp([one.log_density(new) for one in self.proposals]).reshape(-1, self.size)
        self.proposals.append(proposal)
        self.scores = np.vstack([self.scores, new])
        self._total = np.append(self._total, earlier.sum(axis=0))
        self._total += np.exp(proposal.log_density(self.scores))
        return new

    def likelihood_weights(self, log_likelihoods: Floats) -> Floats:
        """The log weights with which the draws stand for the likelihood."""
        return log_likelihoods - np.log(self._total * self.size)

    def log_weights(self, log_likelihoods: Floats) -> Floats:
        """And those with which they stand for the posterior."""
        return self.prior.posterior(self.scores, self.likelihood_weights(log_likelihoods))


def imitation(scores: Floats, log_weights: Floats, last: Floats) -> Normal:
    """A proposal a little wider than some weighted draws, made after one with factor `last`."""
    # A few heavy draws say little about shape, so flatten the weights until enough count.
    wanted = min(4 * len(last), np.isfinite(log_weights).sum() / 2)
    while (worth := effective(log_weights)) < wanted:
        log_weights = 0.6 * log_weights
    weights = normalized(log_weights)
    mean = weights @ scores
    centred = scores - mean
    covariance = centred.T * weights @ centred
    covariance += last @ last.T / worth  # so that it cannot collapse
    return Normal(mean, _WIDER * np.linalg.cholesky(covariance))


def normalized(log_weights: Floats) -> Floats:
    """Weights that sum to 1 over the last axis."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def effective(log_weights: Floats) -> float:
    """How many independent draws these weighted ones are worth."""
    if (peak := log_weights.max(initial=-np.inf)) == -np.inf:
        return 0
    weights = np.exp(log_weights - peak)
    return weights.sum() ** 2 / (weights @ weights)


def sample(
    person: Person, prior: Normal, first: Normal, budget: Budget, n_kept: int, number: int
) -> tuple[Floats, Floats]:
    """Draws that stand for the person's likelihood, wherever `prior` gives it any weight.

    Returns their scores, (scores, n_kept), and their log weights. Times the density of any
    narrower prior, the weights give the posterior under that one, and sum to the chance of the
    responses. The `first` proposal gives the first wave, and `number` tells one round's random
    numbers from another's.
    """
    rng = person.generator(f"round {number}")
    waves, worth = Waves(prior, first, budget.size, rng), 0.0
    core = Normal(prior.mean, prior.factor)
    log_likelihoods = log_weights = in_core = np.empty(0)
    while worth < budget.enough and len(waves.proposals) < budget.waves:
        # Two waves serve any fringe, or a `first` with its own. More would pull two ways at once.
        aim = in_core if len(waves.proposals) > 1 or first is not prior else log_weights
        log_likelihoods = np.append(log_likelihoods, person.log_likelihoods(waves.add(aim), rng))
        log_weights = waves.log_weights(log_likelihoods)
        in_core = core.posterior(waves.scores, waves.likelihood_weights(log_likelihoods))
        worth = effective(in_core)
    _check_possible(person, log_weights)

    thinned = [_thin(log_weights[half::2], n_kept // 2, rng) for half in range(2)]
    kept, raised = (np.column_stack(part) for part in zip(*thinned, strict=True))
    kept = (2 * kept + [0, 1]).ravel()
    log_weights = waves.likelihood_weights(log_likelihoods)[kept] + raised.ravel()
    return waves.scores[kept].T, log_weights


def _thin(log_weights: Floats, n: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Which `n` draws to keep, and what to add to their log weights. Spare places get no weight.

    This is priority sampling (Duffield, Lund & Thorup), which leaves every sum unbiased.
    """
    priority = log_weights - np.log1p(-rng.random(len(log_weights)))
    order = np.argsort(-priority)
    kept, least = order[:n], priority[order[n:]].max(initial=-np.inf)
    kept = kept[np.isfinite(log_weights[kept])]
    raised, spare = np.maximum(least - log_weights[kept], 0), (0, n - len(kept))
    return np.pad(kept, spare), np.pad(raised, spare, constant_values=-np.inf)


def predict(person: Person, prior: Normal, budget: Budget) -> tuple[Floats, float]:
    """Each trial's probabilities, with the runs end to end, and the fewest effective draws.

    Even the choice of where to draw uses only the responses that came before the trial.
    """
    trials, rng = person.trials, person.generator("prediction")
    responses = np.where(person.scored, trials.responses, NONE)[trials.present]
    waves = Waves(prior, prior, budget.size, rng)
    parts: list[Forecasts] = []
    log_likelihoods, log_weights = np.empty(0), np.empty(0)
    probabilities, fewest = np.empty((len(responses), trials.n_categories)), math.inf
    for first in range(0, len(responses), _WINDOW):
        while effective(log_weights) < budget.enough and len(parts) < budget.waves:
            new = person.forecasts(waves.add(log_weights), rng)
            so_far = np.log(_chances(new[:first], responses[:first])).sum(axis=0)
            so_far[np.isnan(new.sum(axis=(0, 1)))] = -np.inf
            parts.append(new)
            log_likelihoods = np.append(log_likelihoods, so_far)
            log_weights = waves.log_weights(log_likelihoods)
        _check_possible(person, log_weights)
        fewest = min(fewest, effective(log_weights))

        window = slice(first, first + _WINDOW)
        expected = np.concatenate([part[window] for part in parts], axis=2, dtype=float)
        expected[..., log_weights == -np.inf] = 0
        running = _chances(expected, responses[window]).cumprod(axis=0)
        weights = normalized(log_weights) * np.vstack([np.ones(len(log_weights)), running[:-1]])
        totals = (expected @ weights[..., None])[..., 0]
        probabilities[window] = totals / totals.sum(axis=1, keepdims=True)
        evidence = np.log(running[-1])
        log_likelihoods, log_weights = log_likelihoods + evidence, log_weights + evidence
    return probabilities, fewest


def _chances(forecasts: Forecasts, responses: Integers) -> Floats:
    """Each draw's chance of each response, or 1 where there is none: (trials, draws)."""
    chances = np.maximum(forecasts[np.arange(len(responses)), responses], _FLOOR, dtype=float)
    chances[responses == NONE] = 1
    return chances


def _check_possible(person: Person, log_weights: Floats) -> None:
    if not np.isfinite(log_weights).any():
        raise UnexplainedError(
            f"under all {len(log_weights):,} values tried, the model diverged or gave probability "
            f"0 to a response of participant {person.trials.participants[0]}. Allow a lapse above "
            "0, or give bounds within which the model works"
        )
