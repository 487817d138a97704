"""`fit_population` against emcee, against known truths, and on real people."""

from itertools import product

import emcee
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, ndtr

import catmodels as cm
from catmodels.fitting.population import person
from catmodels.fitting.space import search_space

CUBE = np.array(list(product((0, 1), repeat=3)))
QUANTILES = [0.05, 0.5, 0.95]


def chain(log_density, centre, n_walkers, n_steps):
    start = centre + 0.05 * np.random.default_rng(0).standard_normal((n_walkers, len(centre)))
    sampler = emcee.EnsembleSampler(n_walkers, len(centre), log_density, vectorize=True)
    sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(0).get_state()), n_steps)
    return sampler.get_chain(discard=n_steps // 4, flat=True)


def log_likelihoods(model, people, values, lapse):
    """(sets, learners)."""
    forecast = model.forecast(people, values, lapse)
    chosen = np.take_along_axis(forecast, people.responses[None, ..., None], 3)[..., 0]
    return np.nan_to_num(np.log(chosen).sum(axis=2), nan=-1e9)


@pytest.mark.parametrize("blocks", [8, 150])
def test_one_posterior_matches_emcee(blocks):
    """With 1,200 trials, draws from the prior alone would leave almost none that count."""
    trials = cm.Experiment(CUBE, CUBE.sum(axis=1) > 1, blocks=blocks).trials(1)
    one = cm.ALCOVE(specificity=3, association_rate=0.02).simulate(trials).respond(seed=0)
    space = search_space(cm.ALCOVE, one, False, fixed={"lapse": 0.02})
    prior = person.Normal(np.zeros(4), 0.5 * np.eye(4))

    def log_density(scores):
        values = space.values(ndtr(scores))
        return log_likelihoods(cm.ALCOVE(), one, values, 0.02)[:, 0] - 2 * (scores**2).sum(axis=1)

    subject = person.Person(space, one, one.present, seed=0)
    budget = person.Budget(512, 600, 10)
    scores, log_weights = person.sample(subject, prior, prior, budget, 2048, 0)
    log_weights += prior.log_density(scores.T)
    weights = np.exp(log_weights - log_weights.max())
    ours = np.quantile(scores, QUANTILES, axis=1, weights=weights, method="inverted_cdf")
    theirs = chain(log_density, ours[1], 32, 700)
    assert (np.abs(ours - np.quantile(theirs, QUANTILES, axis=0)) < 0.4 * theirs.std(axis=0)).all()

    # Predicting each response in turn and weighing them all at once must give one likelihood.
    predicted, _ = person.predict(subject, prior, person.Budget(512, 150, 10))
    in_turn = np.log(predicted[np.arange(one.n_trials), one.responses[0]]).sum()
    assert in_turn == pytest.approx(logsumexp(log_weights), abs=0.3)


def test_a_whole_population_matches_emcee():
    """With one parameter, emcee can have each person's likelihood integrated on a grid."""
    trials = cm.Experiment(CUBE, CUBE[:, 0], blocks=6).trials(30)
    truth = pd.DataFrame({"halfway": np.random.default_rng(0).lognormal(3, 0.8, 30)})
    people, _ = cm.simulate_participants(cm.LearningCurve, trials, truth)
    found = cm.fit_population(cm.LearningCurve, people, free=["halfway"], lapse=0)

    grid = np.linspace(-2.5, 2.5, 400)
    halfways = 2000 ** ndtr(grid)
    likelihoods = np.exp(log_likelihoods(cm.LearningCurve(), people, {"halfway": halfways}, 0))

    def densities(numbers):
        mean, log_sd = numbers.T[..., None]
        return np.exp(-0.5 * ((grid - mean) / np.exp(log_sd)) ** 2 - log_sd)

    def log_density(numbers):
        log_prior = -0.5 * numbers[:, 0] ** 2 - 0.5 * ((numbers[:, 1] - np.log(0.2)) / 0.75) ** 2
        return log_prior + np.log(densities(numbers) @ likelihoods + 1e-300).sum(axis=1)

    draws = chain(log_density, np.array([-0.3, -1.2]), 16, 800)
    typical = found.summary().loc["halfway", ["typical_low", "typical", "typical_high"]]
    assert typical.tolist() == pytest.approx(
        2000 ** ndtr(np.quantile(draws[:, 0], QUANTILES)), 0.05
    )

    priors = densities(draws[::20])
    posteriors = likelihoods * (priors.T @ (1 / (priors @ likelihoods)))
    everyone = np.broadcast_to(halfways[:, None], posteriors.shape)
    theirs = np.quantile(everyone, QUANTILES, axis=0, weights=posteriors, method="inverted_cdf")
    ours = found.people[["halfway_low", "halfway", "halfway_high"]].T
    assert np.abs(np.log(ours / theirs)).max(axis=None) < 0.15


def test_intervals_cover_the_truth_and_pooling_cuts_the_error():
    medians = {
        "specificity": 4,
        "decisiveness": 2.5,
        "association_rate": 0.05,
        "attention_rate": 0.1,
    }
    names, covered = list(medians), []
    for seed in range(4):
        trials = cm.Experiment(CUBE, CUBE[:, 0] ^ CUBE[:, 1], blocks=16).trials(40, seed=seed)
        spread = np.random.default_rng(seed).lognormal(0, [0.3, 0.3, 0.5, 0.5], (40, 4))
        truth = pd.DataFrame(spread * list(medians.values()), columns=names)
        people, _ = cm.simulate_participants(cm.ALCOVE, trials, truth, seed=seed)
        found = cm.fit_population(cm.ALCOVE, people, seed=seed).people
        covered += [truth[x].between(found[f"{x}_low"], found[f"{x}_high"]).mean() for x in names]
    assert 0.85 <= np.mean(covered) <= 0.95

    apart = cm.fit_participants(cm.ALCOVE, people)
    pooled, separate = (
        (np.log(t[names] / truth) ** 2).mean(axis=None) ** 0.5 for t in (found, apart)
    )
    assert pooled < separate / 3


@pytest.mark.individual_data
def test_alcove_predicts_new_people_better_than_a_learning_curve():
    runs = cm.nosofsky_1994_runs()
    firsts = runs.select(runs.about.position == 1)
    table = cm.compare_populations({"ALCOVE": cm.ALCOVE}, firsts, seed=2, effort=0.5)
    curve = table.loc["learning curve"]
    assert curve.gap > 2 * curve.standard_error > 0
    assert table.share_low["ALCOVE"] > 0.5
