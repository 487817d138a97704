"""Each learning rule against the numerical gradient of an error written afresh from the papers.

A recorded run shows the state before and after its last trial with feedback. The gate's and the
rules' weights are not recorded, so they are followed from 0 by the numerical gradient alone.
"""

import numpy as np
import pytest
from scipy.special import expit, softmax

import catmodels as cm

RNG = np.random.default_rng(0)
NODES = RNG.uniform(0, 2, (5, 3))
STIMULI = RNG.uniform(0, 2, (12, 3))
CATEGORIES = np.arange(12) % 3
TRIALS = cm.Trials([STIMULI], [CATEGORIES])
POWERS = [(1, 1), (2, 1), (2, 2), (1, 2), (1.5, 0.7), (0.6, 1.3)]


def gradient(error, point):
    slopes = np.zeros(np.shape(point))
    for index in np.ndindex(slopes.shape):
        nudge = np.zeros_like(slopes)
        nudge[index] = 1e-6
        slopes[index] = (error(point + nudge) - error(point - nudge)) / 2e-6
    return slopes


def activations(model, stimulus, attention):
    r, q = model.distance_power, model.similarity_power
    distance = (attention * abs(NODES - stimulus) ** r).sum(axis=1) ** (1 / r)
    return np.exp(-model.distance_scale * model.specificity * distance**q)


def teach(outputs, category, wrong, humble=True):
    teachers = np.minimum(outputs, wrong) if humble else np.full(3, float(wrong))
    teachers[category] = max(outputs[category], 1) if humble else 1
    return teachers


def assert_step(before, after, expected):
    assert abs(expected).max() > 1e-6
    np.testing.assert_allclose(after - before, expected, atol=1e-8)


@pytest.mark.parametrize(("r", "q"), POWERS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"humble": False},
        {"wrong_teacher": 0, "distance_scale": 0.5},
        {"attention_per_node": True},
    ],
)
def test_alcove_descends_its_error(r, q, settings):
    model = cm.ALCOVE(
        specificity=1.2,
        association_rate=0.3,
        attention_rate=0.02,
        nodes=NODES,
        distance_power=r,
        similarity_power=q,
        **settings,
    )
    run = model.simulate(TRIALS, record=True)
    attention, weights = run.attention[0], run.weights[0]

    def error(alpha, w):
        outputs = w @ activations(model, STIMULI[10], alpha)
        teachers = teach(outputs, CATEGORIES[10], model.wrong_teacher, model.humble)
        return ((teachers - outputs) ** 2).sum() / 2

    slope = gradient(lambda w: error(attention[10], w), weights[10])
    assert_step(weights[10], weights[11], -0.3 * slope)
    slope = gradient(lambda alpha: error(alpha, weights[10]), attention[10])
    assert_step(attention[10], attention[11], -0.02 * slope / model.distance_scale)


def atrium_outputs(model, x, state):
    large = expit(model.rule_gain * (x[list(model.rule_dimension)] - state["boundaries"]))
    rules = np.einsum("mks,sm->mk", state["rule"], np.array([1 - large, large]))
    return np.vstack([state["weights"] @ activations(model, x, state["attention"]), rules])


def atrium_shares(model, x, gate, attention):
    net = model.gate_gain * gate @ activations(model, x, attention) + model.gate_bias
    return np.r_[1, np.exp(-net) / len(net)] / (1 + np.exp(-net).mean())


def atrium_error(model, t, state, changes):
    """Eq. 8 near `state`. Teachers are constants, and Eq. 14 omits the path through the gate."""
    x, moved = STIMULI[t], state | changes
    teachers = [teach(row, CATEGORIES[t], 0) for row in atrium_outputs(model, x, state)]
    costs = np.r_[model.exemplar_cost, [model.rule_cost] * len(state["gate"])]
    errors = ((teachers - atrium_outputs(model, x, moved)) ** 2).sum(axis=1)
    shares = atrium_shares(model, x, moved["gate"], state["attention"])
    return -np.log(shares @ np.exp(-0.5 * costs * errors))


@pytest.mark.parametrize(("r", "q"), POWERS[:3] + POWERS[4:5])
@pytest.mark.parametrize(
    "settings",
    [
        {"rule_dimension": [0]},
        {"rule_dimension": [1], "gate_gain": 1.7, "rule_cost": 0.6, "exemplar_cost": 1.4},
        {"rule_dimension": [2, 0, 1], "boundary_rate": 0.8},
    ],
)
def test_atrium_descends_its_error(r, q, settings):
    """Eqs. 12 to 15, and our rules for several modules and for boundaries."""
    n_rules = len(settings["rule_dimension"])
    model = cm.ATRIUM(
        nodes=NODES,
        rule_boundary=[0.9] * n_rules,
        rule_rate=0.4,
        attention_rate=0.05,
        gate_bias=-0.3,
        gate_rate=1.5,
        distance_power=r,
        similarity_power=q,
        **settings,
    )
    run = model.simulate(TRIALS, record=True)
    state = {
        "rule": np.zeros((n_rules, 3, 2)),
        "weights": np.zeros((3, 5)),
        "attention": np.full(3, 1 / 3),
        "gate": np.zeros((n_rules, 5)),
        "boundaries": np.full(n_rules, 0.9),
    }
    rates = [0.4, model.exemplar_rate, 2 * 0.05, model.gate_rate, model.boundary_rate]
    for t in range(len(STIMULI)):
        shares = atrium_shares(model, STIMULI[t], state["gate"], state["attention"])
        answers = softmax(model.decisiveness * atrium_outputs(model, STIMULI[t], state), axis=1)
        np.testing.assert_allclose(run.shares[0, t], shares, atol=1e-8)
        np.testing.assert_allclose(run.answers[0, t], answers, atol=1e-8)
        np.testing.assert_allclose(run.probabilities[0, t], shares @ answers, atol=1e-8)
        for name in ("weights", "attention", "boundaries"):
            np.testing.assert_allclose(getattr(run, name)[0, t], state[name], atol=1e-8)

        def descend(name, rate, state=state, t=t):
            def error(value):
                return atrium_error(model, t, state, {name: value})

            return state[name] - rate * gradient(error, state[name])

        state = {name: descend(name, rate) for name, rate in zip(state, rates, strict=True)}
    assert abs(state["gate"]).max() > 1e-3
    assert abs(state["attention"] - 1 / 3).max() > 1e-4
    assert (abs(state["boundaries"] - 0.9).max() > 1e-3) == (model.boundary_rate > 0)
