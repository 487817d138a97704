"""Draw each person under the population, and fit the population to the draws, in turn."""

import math
from functools import partial

import numpy as np

from catmodels.core.checks import Floats, Integers
from catmodels.fitting.population import person
from catmodels.fitting.population.ascent import STRIDE, advance, most_probable
from catmodels.fitting.population.sample import Sample
from catmodels.fitting.population.spread import Draws, Estimate, Spread

SHARED = person.Budget(128, 30, 8)  # for the start
ROUGH = person.Budget(256, 50, 5)  # for the first rounds, which only find the population
SCOUTS, SCOUTS_PER_TERM = 40, 10  # the people in those rounds
FINE = person.Budget(512, 150, 10)
WAVES = 5  # in a fine round. Only whoever is short of draws at the end gets all of them
ROUGH_ROUNDS = 5  # at most
NEAR = 0.7  # rough rounds end once draws keep this share of their worth
SETTLED = 1  # standard errors: a population as near as this to its mode has converged
TOLERANCES = (0.3, 0.4, 0.4, 0.6, 0.8, *[SETTLED] * 5)  # the distance that ends each fine round
FULL_SAMPLE = 120  # people
N_KEPT = 512  # draws of each person
STALE = 0.5  # at the end, whoever has under this share of enough draws is drawn again
RELIABLE = 30  # effective draws. With fewer, an interval's ends are set by a draw or two
RESCUES = (2, 4, 8)  # so whoever still has fewer is drawn in waves so many times as large
RARE = 0.1  # if they are at most this share of the people


def fit_everyone(sample: Sample) -> tuple[Draws, Estimate]:
    """Everyone's draws, and the population that fits them."""
    (n_people, n_terms), width = sample.rows.shape, sample.space.width
    fine = _fine(sample)
    n_kept = min(fine.size * fine.waves, max(N_KEPT, fine.size))
    draws = Draws(
        np.zeros((n_people, width, n_kept), np.float32),
        np.zeros((n_people, n_kept)),
        sample.rows,
        sample.owners,
        np.arange(n_people),
    )
    order = np.random.default_rng(sample.seed).permutation(n_people)
    scouts = draws.select(order[: SCOUTS + SCOUTS_PER_TERM * n_terms])
    best = Spread.around(_shared_scores(sample, order[:SCOUTS]), n_terms)
    for number in range(ROUGH_ROUNDS):
        sure = Estimate(best, np.zeros((best.numbers.size,) * 2))
        _redraw(sample, scouts, np.arange(len(scouts.rows)), sure, sample.budget(ROUGH), number)
        before, best = best, most_probable(scouts, best)
        if _kept(scouts, before, best) > NEAR:
            break
    doubt = advance(scouts, before).covariance * len(scouts.rows) / n_people
    draws.scores[scouts.positions] = scouts.scores
    draws.log_weights[scouts.positions] = scouts.log_weights
    return draws, _refine(sample, draws, Estimate(best, doubt))


def fit_some(sample: Sample, draws: Draws, estimate: Estimate, chosen: Integers) -> Estimate:
    """The population of some people alone. Draws stand for a likelihood, so they can be reused."""
    draws = draws.select(chosen)
    estimate = advance(draws, estimate.best)
    return estimate if estimate.distance < STRIDE else _refine(sample, draws, estimate)


def _fine(sample: Sample) -> person.Budget:
    """Noise in the draws averages out over people, so a small sample needs more of each."""
    return sample.budget(FINE, min(max(1, FULL_SAMPLE / len(sample.runs)), 4))


def _shared_scores(sample: Sample, people: Integers) -> Floats:
    """Where to start: the posterior mean if these people all had the same parameters.

    The rounds move slowly along a ridge on which people differ little, and this finds its top.
    """
    prior = person.Normal(np.zeros(sample.space.width), 0.5 * np.eye(sample.space.width))
    budget = sample.budget(SHARED)
    try:
        scores, log_weights = person.sample(sample.person(people), prior, prior, budget, N_KEPT, 0)
    except person.UnexplainedError:  # each may still be explained by values of their own
        return prior.mean
    return scores @ person.normalized(prior.posterior(scores.T, log_weights))


def _refine(sample: Sample, draws: Draws, estimate: Estimate) -> Estimate:
    """Draw everyone and advance, until the population stays put.

    Draws favour the population that they were made for, so only fresh ones show where a ridge
    leads. On a long one even a small move may be the first of many, so early rounds ask for more.
    """
    budget, everyone = _fine(sample), np.arange(len(draws.rows))
    for number, tolerance in enumerate(TOLERANCES, ROUGH_ROUNDS):
        _redraw(sample, draws, everyone, estimate, budget._replace(waves=WAVES), number)
        earlier, estimate = estimate, advance(draws, estimate.best)
        near = tolerance / max(1, sample.effort)
        if estimate.distance < near:
            break
        # With many parameters, noise alone can keep the rounds stepping back and forth.
        if tolerance == SETTLED and estimate.pooled(earlier).distance < near:
            estimate = estimate.pooled(earlier)
            break
    stale = np.flatnonzero(estimate.best.effective(draws) < STALE * budget.enough)
    _redraw(sample, draws, stale, estimate, budget, number + 1)
    _rescue(sample, draws, estimate, budget, number + 2)
    return estimate


def _rescue(
    sample: Sample, draws: Draws, estimate: Estimate, budget: person.Budget, first: int
) -> None:
    """Give larger waves to the few people whose posteriors are hard to draw."""
    for number, times in enumerate(RESCUES, first):
        short = estimate.best.effective(draws) < min(RELIABLE, STALE * budget.enough)
        if not 0 < short.sum() <= math.ceil(RARE * len(short)):
            return  # many would multiply the time, and that is for `effort` to ask
        larger = budget._replace(size=times * budget.size)
        _redraw(sample, draws, np.flatnonzero(short), estimate, larger, number)


def _kept(draws: Draws, before: Spread, after: Spread) -> float:
    """The share of their worth that the typical person's draws keep, when the population moves."""
    return float(np.median(after.effective(draws) / before.effective(draws)))


def _redraw(
    sample: Sample,
    draws: Draws,
    stale: Integers,
    estimate: Estimate,
    budget: person.Budget,
    number: int,
) -> None:
    """Replace some people's draws. Their old ones say where to begin."""

    def job(i: int) -> tuple[int, person.Normal, person.Normal]:
        prior, scores = estimate.reach(draws.rows[i]), draws.scores[i].T
        if not scores.any():  # this person has not been drawn yet
            return draws.positions[i], prior, prior
        core = person.Normal(prior.mean, prior.factor)
        guess = person.imitation(scores, core.posterior(scores, draws.log_weights[i]), core.factor)
        return draws.positions[i], prior, person.Fringed(guess.mean, guess.factor, prior.fringe)

    work = partial(person.sample, budget=budget, n_kept=draws.scores.shape[2], number=number)
    for drawn, i in zip(sample.each(work, map(job, stale), len(stale)), stale, strict=True):
        draws.scores[i], draws.log_weights[i] = drawn
