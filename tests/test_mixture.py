"""Forecasts are averaged by Bayes' rule."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

import catmodels as cm
from catmodels.fitting.mixture import mixture


def person(responses):
    shape = np.shape(responses)
    return cm.Trials(np.zeros((*shape, 1)), np.ones(shape, int), responses=responses)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 4), st.integers(1, 300))
def test_its_likelihood_is_the_weighted_sum_of_the_parts(seed, n_parts, n_trials):
    rng = np.random.default_rng(seed)
    responses = rng.integers(-1, 2, (3, n_trials))
    parts = rng.dirichlet([0.5, 0.5], (n_parts, 2, 3, n_trials))
    chances = rng.dirichlet(np.ones(n_parts), 3).T

    def log_likelihood(forecast):
        chosen = np.where(responses == 1, forecast[..., 1], forecast[..., 0])
        return np.log(np.where(responses == -1, 1, chosen)).sum(axis=-1)

    expected = logsumexp(log_likelihood(parts) + np.log(chances)[:, None], axis=0)
    found = mixture(person(responses), list(parts), chances)
    np.testing.assert_allclose(log_likelihood(found), expected, atol=1e-9)


def test_a_forecast_can_come_back_from_a_weight_too_small_for_a_float():
    responses = np.repeat([[0, 1]], [500, 600], axis=1)
    parts = [np.tile(forecast, (1, 1, 1100, 1)) for forecast in ([0.99, 0.01], [0.01, 0.99])]
    found = mixture(person(responses), parts)[0, 0, :, 1]
    np.testing.assert_allclose(found[[500, 1000, 1099]], [0.01, 0.5, 0.99])
