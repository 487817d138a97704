"""Move a spread towards the mode of its posterior, and measure the doubt that is left."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from catmodels.core.checks import Floats, Integers
from catmodels.fitting.mixture import SMALLEST
from catmodels.fitting.population.spread import Draws, Estimate, Spread

STRIDE = 1.5  # standard errors: the longest of Newton's steps
_NEAR_THE_TOP = 4  # and how near the mode must be for one to be taken


def most_probable(draws: Draws, start: Spread) -> Spread:
    """Climb to the mode of the posterior, or as far towards it as the draws can be trusted.

    Far from where they were drawn, a few draws carry all the weight. The likelihood is then all
    spikes, and a free search would shrink the population on to one of them. So it is tied to the
    start, by a pull that just outweighs the noise in the likelihood's curvature.
    """
    if not start.numbers.size:
        return start
    worth = float(np.median(start.effective(draws)))
    pull = 1 / worth + 2 / math.sqrt(len(draws.rows) * worth)  # its bias, and a margin for its luck

    def loss(numbers: Floats) -> tuple[float, Floats]:
        spread = start.at(numbers)
        (value, gradient), (tie, by_tie) = _loss(spread, draws), spread.expected(start, draws.rows)
        return value - pull * tie, gradient - pull * by_tie.sum(axis=0)

    found = scipy.optimize.minimize(
        loss,
        start.numbers,
        method="L-BFGS-B",
        jac=True,
        bounds=scipy.optimize.Bounds(*start.limits()),
        options={"maxiter": 200, "maxcor": 30, "ftol": 0, "gtol": 0.02 * len(draws.rows) ** 0.5},
    )
    return start.at(found.x)


def advance(draws: Draws, start: Spread) -> Estimate:
    """A better estimate than `start`. Its doubt includes the draws' noise, and its last move.

    The doubt is measured at `start`, since a spread that was fitted to the draws flatters them.
    """
    if not start.numbers.size:
        return Estimate(start, np.empty((0, 0)))
    with np.errstate(invalid="ignore"):  # a half may hold no draw under which the model works
        even, odd = (np.nan_to_num(start.log_likelihood(draws.half(i))[1]) for i in range(2))
    prior = _curvature(start, lambda spread: spread.log_prior()[1])
    curvature = _clipped(_information(draws, start, even, odd) + prior, 1, np.inf)
    inverse, noise = np.linalg.inv(curvature).astype(float), _noise(even, odd)
    covariance = _clustered(inverse, even / 2 + odd / 2, draws.owners) + inverse @ noise @ inverse
    covariance = _clipped(covariance, 0, 1)  # no vaguer than the prior
    errors = np.sqrt(covariance.diagonal())

    # Newton's method goes farther along a ridge than the climb, and does not fit the draws' luck.
    step = -np.linalg.solve(curvature + 2 * noise, _loss(start, draws)[1])
    if (length := np.abs(step / errors).max()) < _NEAR_THE_TOP:
        best = start.at((start.numbers + step / max(1, length / STRIDE)).clip(*start.limits()))
    else:
        best = most_probable(draws, start)
    move = best.numbers - start.numbers
    offsets = (step / errors)[: best.effects.size + len(best.factor)]
    return Estimate(best, covariance + np.outer(move, move), tuple(offsets))


def _information(draws: Draws, spread: Spread, even: Floats, odd: Floats) -> Floats:
    """What the responses say about the numbers, given people's gradients from each half of draws.

    It is both the likelihood's curvature and the scatter of people's gradients. The first is exact
    with few people, but along a ridge it is lost in the noise of the draws, and the second is not.
    So each entry is an average of the two, weighted by their precision.
    """
    worth = spread.effective(draws)
    sound = worth >= np.median(worth) / 4  # a few heavy draws would pass for sure knowledge
    even, odd, rows = even[sound], odd[sound], draws.rows[sound]
    noise, size = _noise(even, odd), len(spread.numbers)
    curvature = _curvature(spread, lambda one: one.log_likelihood(draws)[1][sound].sum(axis=0))
    if_known = _curvature(spread, lambda one: one.expected(spread, rows)[1].sum(axis=0))
    # Along these axes, the responses say such shares of what people's scores themselves would.
    shares, axes = scipy.linalg.eigh(curvature - noise, if_known + np.eye(size))

    scatter = (even @ axes).T @ (odd @ axes)  # the halves' noise is independent, and so drops out
    scatter[~np.eye(size, dtype=bool)] *= max(0, 1 - size / len(rows))  # these need many people
    # Noise alone gives shares of up to 2 sqrt(noise x size / people). Trust three times as much.
    luck = np.mean((axes.T @ noise @ axes).diagonal()) * (1 + 40 * size / len(rows))
    signal = np.abs(np.outer(shares, shares))
    trust = signal / (signal + luck + SMALLEST)
    back = np.linalg.inv(axes)
    return back.T @ _clipped(trust * np.diag(shares) + (1 - trust) * scatter, 0, 1) @ back


def _noise(even: Floats, odd: Floats) -> Floats:
    """The covariance over seeds of the whole gradient, from people's gradients by each half."""
    return (even - odd).T @ (even - odd) / 4


def _clustered(covariance: Floats, by_run: Floats, owners: Integers) -> Floats:
    """A person's runs are not independent, so scale the doubt as a sandwich estimate does.

    It grows as far as the scatter of the runs' gradients grows when they are summed by person.
    """
    people, owner = np.unique(owners, return_inverse=True)
    if not 1 < len(people) < len(owner):
        return covariance
    size, root = len(covariance), np.linalg.cholesky(covariance)
    by_run, by_person = by_run - by_run.mean(axis=0), np.zeros((len(people), size))
    np.add.at(by_person, owner, by_run)
    apart, together = (root.T @ (g.T @ g + np.eye(size)) @ root for g in (by_run, by_person))
    sizes, directions = np.linalg.eigh(apart)
    bread = root @ (directions / np.sqrt(sizes) @ directions.T)
    return bread @ together @ bread.T


def _curvature(best: Spread, gradient: Callable[[Spread], Floats]) -> Floats:
    """Minus the second derivatives."""
    found = scipy.optimize.approx_fprime(best.numbers, lambda x: gradient(best.at(x)), 1e-5)
    return -np.atleast_2d(found + found.T) / 2


def _clipped(matrix: Floats, low: float, high: float) -> Floats:
    """The nearest symmetric matrix whose eigenvalues lie from `low` to `high`."""
    sizes, directions = np.linalg.eigh((matrix + matrix.T) / 2)
    return directions * sizes.clip(low, high) @ directions.T


def _loss(spread: Spread, draws: Draws) -> tuple[float, Floats]:
    """Minus the log posterior, and its gradient."""
    log_likelihood, gradients = spread.log_likelihood(draws)
    log_prior, by_prior = spread.log_prior()
    return -log_likelihood - log_prior, -gradients.sum(axis=0) - by_prior
