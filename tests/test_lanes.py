"""Our own exp and log, and the list of distinct stimuli, against NumPy's."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catmodels as cm
from catmodels.compiled.jit import kernel
from catmodels.compiled.lanes import WIDTH, as_lanes
from catmodels.models import training_items


@kernel
def exp_and_log(exponents, numbers):
    for_exp, for_log = as_lanes(exponents), as_lanes(numbers)
    for i in range(len(for_exp)):
        for_exp[i], for_log[i] = math.exp(for_exp[i]), math.log(for_log[i])


def test_exp_and_log_are_as_exact_as_their_arguments():
    sizes = np.geomspace(1e-9, 690, 500 * WIDTH)
    x = np.concatenate([np.zeros(WIDTH), sizes, -sizes]).reshape(-1, WIDTH)
    exps, logs = x.copy(), np.exp(x)
    exp_and_log(exps, logs)
    assert (np.abs(exps / np.exp(x) - 1) < 1.5e-15 + 2e-16 * np.abs(x)).all()
    assert_allclose(logs, np.log(np.exp(x)), rtol=1e-15)
    assert_array_equal(exps[0], 1)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([1e-9, 1, 1e90]))
def test_each_learners_distinct_items_are_listed_in_order(seed, scale):
    rng = np.random.default_rng(seed)
    stimuli = scale * rng.integers(-2, 3, (11, 300, rng.integers(1, 3)))
    categories = rng.integers(-1, 2, (11, 300))
    items, real = training_items.told_items(cm.Trials(stimuli, categories))
    for i in range(11):
        assert_array_equal(items[i, real[i]], np.unique(stimuli[i, categories[i] >= 0], axis=0))
