"""How people's scores are spread, estimated from the draws of every person."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catmodels.core.checks import Floats, Integers
from catmodels.fitting.population.person import Fringed, Normal

TYPICAL_DEVIATION = 0.2  # the prior's median for the standard deviation of a score
DEVIATION_DOUBT = 0.75  # and the prior's standard deviation for its logarithm
LKJ_SHAPE = 2  # the prior on correlations, which leans a little towards 0
_DEVIATIONS = (0.01, 3)
_CHUNK = 32  # people at a time: few enough to stay in the processor's cache


class Draws(NamedTuple):
    """What `person.sample` gave for everyone, and each one's row of the design."""

    scores: Floats  # (people, scores, draws)
    log_weights: Floats  # (people, draws)
    rows: Floats  # (people, terms)
    owners: Integers  # the person, where several runs of theirs are fitted apart
    positions: Integers  # in the whole sample

    def select(self, chosen: slice | Integers) -> "Draws":
        """Some of the people."""
        return Draws._make(part[chosen] for part in self)

    def half(self, which: int) -> "Draws":
        """Everyone's even or odd draws."""
        scores, log_weights = self.scores[..., which::2], self.log_weights[:, which::2]
        return self._replace(scores=scores, log_weights=log_weights)

    def chunks(self) -> Iterator["Draws"]:
        """A few people at a time."""
        return (self.select(slice(i, i + _CHUNK)) for i in range(0, len(self.rows), _CHUNK))


class Spread:
    """A normal distribution of scores, whose mean is a row of the design times `effects`.

    Its `numbers` may be any: the effects, the logarithms of the standard deviations, and the lower
    half of a matrix whose rows, scaled to length 1, are the Cholesky factor of the correlations.
    """

    def __init__(self, numbers: Floats, n_terms: int, width: int) -> None:
        self.numbers = numbers
        effects, self._logs, slants = np.split(numbers, [n_terms * width, (n_terms + 1) * width])
        self.effects = effects.reshape(n_terms, width)
        self._lower, self._slants = np.tri(width, k=-1, dtype=bool), np.eye(width)
        self._slants[self._lower] = slants
        self._lengths = np.linalg.norm(self._slants, axis=1, keepdims=True)
        self.factor = np.exp(self._logs)[:, None] * self._slants / self._lengths
        self._inverse = np.linalg.inv(self.factor)

    @staticmethod
    def around(mean: Floats, n_terms: int) -> "Spread":
        """People spread about one mean, more widely than the prior expects."""
        width = len(mean)
        effects, logs = (
            np.outer(np.eye(n_terms)[0], mean),
            [math.log(2 * TYPICAL_DEVIATION)] * width,
        )
        numbers = np.concatenate([effects.ravel(), logs, np.zeros(width * (width - 1) // 2)])
        return Spread(numbers, n_terms, width)

    def at(self, numbers: Floats) -> "Spread":
        """Another of the same shape."""
        return Spread(numbers, *self.effects.shape)

    def weigh(self, draws: Draws) -> tuple[Floats, Floats, Floats]:
        """Each person's log-likelihood, their draws' weights, and those draws standardized."""
        standard = self._inverse @ (draws.scores - (draws.rows @ self.effects)[..., None])
        log_weights = draws.log_weights - 0.5 * np.einsum("psd,psd->pd", standard, standard)
        peaks = log_weights.max(axis=1)
        weights = np.exp(log_weights - peaks[:, None])
        totals = weights.sum(axis=1)
        log_likelihoods = peaks + np.log(totals) + np.log(np.diag(self._inverse)).sum()
        return log_likelihoods, weights / totals[:, None], standard

    def effective(self, draws: Draws) -> Floats:
        """How many independent draws each person's are worth, under this spread."""
        return np.concatenate([1 / (self.weigh(part)[1] ** 2).sum(1) for part in draws.chunks()])

    def log_likelihood(self, draws: Draws) -> tuple[float, Floats]:
        """Of everyone's responses, and each person's gradient: (people, numbers)."""
        total, means, squares = 0.0, [], []
        for part in draws.chunks():
            log_likelihoods, weights, standard = self.weigh(part)
            weighted = standard * weights[:, None]
            total += log_likelihoods.sum()
            means.append(weighted.sum(axis=2))
            squares.append(weighted @ standard.mT)
        return total, self._gradients(draws.rows, np.concatenate(means), np.concatenate(squares))

    def expected(self, other: "Spread", rows: Floats) -> tuple[float, Floats]:
        """As `log_likelihood`, of the scores that `other` expects. It peaks at `other`."""
        means, factor = (
            rows @ (other.effects - self.effects) @ self._inverse.T,
            self._inverse @ other.factor,
        )
        squares = factor @ factor.T + means[:, :, None] * means[:, None]
        total = len(rows) * np.log(np.diag(self._inverse)).sum() - 0.5 * np.einsum("pss->", squares)
        return total, self._gradients(rows, means, squares)

    def _gradients(self, rows: Floats, means: Floats, squares: Floats) -> Floats:
        """From the first two moments of each person's standardized scores."""
        by_effect = rows[:, :, None] * (means @ self._inverse)[:, None]
        by_factor = self._inverse.T @ (squares - np.eye(len(self.factor)))
        by_log = (by_factor * self.factor).sum(axis=2)
        by_slant = (
            by_factor * np.exp(self._logs)[:, None] / self._lengths
            - by_log[..., None] * self._slants / self._lengths**2
        )
        return np.hstack([by_effect.reshape(len(by_log), -1), by_log, by_slant[:, self._lower]])

    def log_prior(self) -> tuple[float, Floats]:
        """And its gradient. Effects are standard normal, and the deviations log-normal."""
        logs = (self._logs - math.log(TYPICAL_DEVIATION)) / DEVIATION_DOUBT
        normal = np.append(self.effects, logs)
        power = len(self.factor) + 2 * LKJ_SHAPE - 1
        by_slant = (self._slants / self._lengths**2)[self._lower]
        value = -0.5 * normal @ normal - power * np.log(self._lengths).sum()
        return value, -np.concatenate(
            [self.effects.ravel(), logs / DEVIATION_DOUBT, power * by_slant]
        )

    def limits(self) -> tuple[Floats, Floats]:
        """The least and the greatest that each of the numbers may be."""
        limits = np.full((len(self.numbers), 2), [-10.0, 10.0])
        limits[self.effects.size : self.effects.size + len(self.factor)] = np.log(_DEVIATIONS)
        return limits[:, 0], limits[:, 1]


@dataclass(frozen=True)
class Estimate:
    """The `best` spread, and the `covariance` of its numbers by Laplace's approximation.

    `offsets` say by how many standard errors each mean and deviation was off the mode when the last
    round began.
    """

    best: Spread
    covariance: Floats
    offsets: tuple[float, ...] = ()

    @property
    def distance(self) -> float:
        """The largest of the offsets."""
        return max(map(abs, self.offsets), default=0)

    def pooled(self, earlier: "Estimate") -> "Estimate":
        """The mean of two rounds. Their noise partly cancels in it, and a real drift does not."""
        return Estimate(
            self.best.at((self.best.numbers + earlier.best.numbers) / 2),
            (self.covariance + earlier.covariance) / 2,
            tuple(np.add(self.offsets, earlier.offsets) / 2),
        )

    def others(self, n: int, seed: int) -> list[Spread]:
        """Draws from the posterior."""
        doubt = Normal(self.best.numbers, _factor(self.covariance))
        numbers = doubt.draw(n, np.random.default_rng(seed)).clip(*self.best.limits())
        return [self.best.at(one) for one in numbers]

    def effects(self, n: int, seed: int) -> Floats:
        """Draws of the effects alone: (n, terms, scores)."""
        best = self.best.effects
        doubt = Normal(best.ravel(), _factor(self.covariance[: best.size, : best.size]))
        return doubt.draw(n, np.random.default_rng(seed)).reshape(n, *best.shape)

    def newcomer(self, row: Floats) -> Normal:
        """Where a new person may lie, allowing for doubt about the mean."""
        best = self.best
        doubt = self.covariance[: best.effects.size, : best.effects.size]
        doubt = np.einsum("t,tsuv,u->sv", row, doubt.reshape(2 * best.effects.shape), row)
        factor = _factor(best.factor @ best.factor.T + doubt)
        return Normal(row @ best.effects, factor)

    def reach(self, row: Floats) -> Fringed:
        """Where to draw a person: mostly in the best population, and some as far as doubt goes."""
        newcomer = self.newcomer(row)
        return Fringed(newcomer.mean, self.best.factor, newcomer)


def _factor(covariance: Floats) -> Floats:
    return np.linalg.cholesky(covariance).astype(float)
