"""The extra pair of rule nodes, against a plain loop over the paper's equations."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import catmodels as cm
from catmodels.studies import erickson_kruschke as ek

EQUAL = [(level, level) for level in range(10)]
TRIALS = ek.extrapolation.experiment("equal-value", scale=False).trials(2, seed=0)


def test_the_extra_nodes_learn_inside_the_one_rule_module():
    model = cm.RuleModule(abstraction=EQUAL, rule_gain=2, rule_rate=0.1, decisiveness=4)
    weights, expected = np.zeros((4, 4)), []
    for (height, position), category in zip(TRIALS.stimuli[1], TRIALS.categories[1], strict=True):
        large = expit(2 * (height - 4.5))
        nodes = np.array([1 - large, large, height == position, height != position])
        outputs = weights @ nodes
        expected.append(softmax(4 * outputs))
        teachers = np.where(np.arange(4) == category, outputs.clip(1), outputs.clip(max=0))
        weights += 0.1 * (category >= 0) * np.outer(teachers - outputs, nodes)
    np.testing.assert_allclose(model.simulate(TRIALS).probabilities[1], expected, atol=1e-9)


def test_parameter_sets_see_the_abstraction_too():
    model = cm.ATRIUM(abstraction=EQUAL)
    batch = model.simulate_sets(TRIALS, {"rule_rate": [0.2, model.rule_rate]})
    np.testing.assert_allclose(batch[1], model.simulate(TRIALS).probabilities, atol=1e-12)
    assert not np.allclose(batch[1], cm.ATRIUM().simulate(TRIALS).probabilities)


@pytest.mark.parametrize("members", [[1, 2], [[1, 2, 3]], [[np.nan, 0]], []])
def test_a_bad_abstraction_is_refused_by_name(members):
    with pytest.raises(ValueError, match="abstraction"):
        cm.ATRIUM(abstraction=members).simulate(TRIALS)
