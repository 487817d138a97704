"""How the models relate to each other, and what must hold for any of them."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catmodels as cm
from catmodels.compiled import threads

ITEMS = cm.datasets.load("jp2002-structures").query("experiment == 1")
FIVE_FOUR = cm.Experiment(
    ITEMS[["d1", "d2", "d3", "d4"]],
    ITEMS.category.map({"A": 0, "B": 1}).fillna(-1),
    blocks=6,
    test_after=[2, 6],
)
TRIALS = FIVE_FOUR.trials(11)
MODELS = [
    cm.ALCOVE(),
    cm.ALCOVE(distance_power=2, attention_per_node=True),
    cm.ExemplarModel(attention_rate=0.1),
    cm.PrototypeModel(),
    cm.RuleModel(rule_dimension=1),
    cm.Shift(rule_dimension=0),
    cm.Shift(rule_dimension=0, reallocation_target="leader"),
    cm.Shift(rule_dimension=0, reallocation_target="previous"),
    cm.RuleModule(),
    cm.ATRIUM(attention_rate=0.1),
    cm.ATRIUM(rule_dimension=[0, 1], boundary_rate=0.1, attention_rate=0.1),
    cm.GCM(),
]
quick = settings(max_examples=40, derandomize=True, deadline=None)


def probabilities(model, trials=TRIALS):
    return model.simulate(trials).probabilities


def ragged(seed, n_learners=10):
    """Learners who differ in length, in stimuli, and in when they get feedback."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 45, n_learners)
    stimuli = [rng.integers(0, 7, (n, 2)) / 2 for n in lengths]
    return cm.Trials(stimuli, [rng.integers(-1, 3, n) for n in lengths], labels="ABC")


@quick
@given(st.sampled_from(MODELS), st.integers(0, 1000))
def test_a_learner_does_the_same_alone_as_in_company(model, seed):
    trials = ragged(seed)
    together = probabilities(model, trials)
    assert_allclose(together.sum(axis=2)[trials.present], 1)
    for learner, n in enumerate(trials.lengths):
        assert_allclose(together[learner, :n], probabilities(model, trials.select(learner))[0])


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
class TestEveryModel:
    def test_trials_without_feedback_change_nothing(self, model):
        taught = TRIALS.categories[0] >= 0
        training = cm.Trials(TRIALS.stimuli[:, taught], TRIALS.categories[:, taught])
        assert_allclose(probabilities(model)[:, taught], probabilities(model, training))

    def test_distant_stimuli_give_probabilities(self, model):
        stimuli = TRIALS.stimuli.copy()
        stimuli[:, [20, -1]] = [[1e4], [1e100]]
        assert_allclose(probabilities(model, cm.Trials(stimuli, TRIALS.categories)).sum(axis=2), 1)

    def test_extreme_settings_give_probabilities(self, model):
        names = model.search_ranges()
        stopped = {name: 0 for name in names if name.endswith("_rate")}
        huge = {name: 1e300 for name in ("decisiveness", "specificity") if name in names}
        for changes in [stopped, huge, *({name: 1e300} for name in huge)]:
            assert_allclose(probabilities(replace(model, **changes)).sum(axis=2), 1)

    def test_many_sets_equal_one_at_a_time(self, model):
        name = "specificity" if hasattr(model, "specificity") else "rule_gain"
        one_by_one = [probabilities(replace(model, **{name: value})) for value in (1, 2, 3)]
        assert_array_equal(model.simulate_sets(TRIALS, {name: [1, 2, 3]}), one_by_one)

    def test_survives_pickling(self, model):
        copy, trials = pickle.loads(pickle.dumps((model, TRIALS)))
        assert copy == model
        assert_array_equal(probabilities(copy, trials), probabilities(model))


@pytest.mark.parametrize("model", [cm.Shift(), cm.ATRIUM(stochastic_gate=True, exemplar_rate=0.1)])
def test_threads_do_not_change_results(model, monkeypatch):
    trials, results = FIVE_FOUR.trials(1501), []
    for n_threads in (1, 2, 5):
        monkeypatch.setattr(threads, "n_threads", lambda n=n_threads: n)
        results.append(probabilities(model, trials))
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])


@quick
@given(st.floats(0.3, 4), st.floats(0.3, 3), st.floats(1e-3, 300))
def test_compiled_powers_and_exponentials_agree_with_numpy(r, q, c):
    nodes = np.random.default_rng(0).uniform(0, 3, (30, 2))
    powers = {"distance_power": r, "similarity_power": q}
    model = cm.ALCOVE(specificity=c, association_rate=1, nodes=nodes, **powers)
    run = model.simulate(cm.Trials([[[1, 2], [1, 2]]], [[0, -1]]), record=True)
    expected = np.exp(-c * (0.5 * abs(nodes - [1, 2]) ** r).sum(axis=1) ** (q / r))
    assert_allclose(run.weights[0, 1, 0], expected, rtol=1e-11, atol=1e-300)
    assert_allclose(cm.similarity([[1, 2]], nodes, c, **powers)[0], expected, rtol=1e-11)


@quick
@given(st.integers(0, 1000), st.sampled_from([0, 0.5, 3]), st.sampled_from([(1, 2), (0, 1)]))
def test_the_gcm_sums_similarity_over_every_earlier_trial(seed, gamma, attention):
    trials = ragged(seed)
    model = cm.GCM(specificity=2, response_scaling=gamma, attention=attention)
    found = probabilities(model, trials)
    for learner, n in enumerate(trials.lengths):
        stimuli = trials.stimuli[learner, :n]
        member = trials.categories[learner, :n, None] == np.arange(3)
        similarity = np.exp(-2 * np.abs(stimuli[:, None] - stimuli) @ attention)
        summed = np.tril(similarity, -1) @ member
        met = summed > 0
        evidence = met * summed**gamma
        shares = evidence / np.maximum(evidence.sum(axis=1, keepdims=True), 1e-300)
        expected = np.where(met, shares * met.mean(axis=1, keepdims=True), 1 / 3)
        assert_allclose(found[learner, :n], expected, rtol=1e-11)


@pytest.mark.parametrize("n_stimuli", [1, 8, 21])
def test_the_gcm_predicts_each_stimulus_in_its_own_row(n_stimuli):
    stimuli = np.linspace(0, 1, n_stimuli)[:, None]
    model = cm.GCM(specificity=1, exemplars=[[0], [1]], exemplar_categories=[0, 1])
    assert_allclose(model.predict(stimuli)[:, :1], 1 / (1 + np.exp(2 * stimuli - 1)))


def test_nodes_default_to_the_distinct_training_stimuli():
    nodes = cm.ALCOVE().simulate(TRIALS).nodes
    assert_array_equal(nodes[3], np.unique(FIVE_FOUR.stimuli[:9], axis=0))


def test_attention_stays_put_if_all_of_it_would_be_clipped():
    trials = cm.Trials([[[0, 0], [1, 1]]], [[0, 0]])
    model = cm.ExemplarModel(specificity=1, association_rate=0.3, attention_rate=50)
    assert_array_equal(model.simulate(trials).final_attention, [[0.5, 0.5]])


def test_prototypes_are_the_papers():
    assert_array_equal(cm.PrototypeModel().simulate(TRIALS).nodes[0], [[1] * 4, [2] * 4])


@pytest.mark.parametrize("target", ["rule", "previous", "leader"])
def test_full_reallocation_without_annealing_is_the_rule_model(target):
    shift = cm.Shift(reallocation=1, annealing=0, reallocation_target=target)
    rule = cm.RuleModel(specificity=6, association_rate=0.05)
    assert_allclose(probabilities(shift), probabilities(rule), atol=1e-12)


def test_the_readings_of_reallocation_follow_their_equations():
    model = cm.Shift(rule_dimension=1, specificity=2, attention_rate=0.5, annealing=0)
    free = replace(model, reallocation=0).simulate(TRIALS, record=True).attention[0]
    first = np.flatnonzero(free[:, 1] < 1)[0]
    for target in ("rule", "previous", "leader"):
        held = replace(model, reallocation_target=target).simulate(TRIALS, record=True).attention
        assert_allclose(held[0, first], (free[first] + [0, 1, 0, 0]) / 2)
    loose = replace(model, reallocation=0.2)
    leader = replace(loose, reallocation_target="leader").simulate(TRIALS).final_attention
    assert leader[:, 1].mean() < loose.simulate(TRIALS).final_attention[:, 1].mean()


def test_learners_are_shared_out_by_diagnosticity():
    stimuli, categories = FIVE_FOUR.stimuli[:9], FIVE_FOUR.categories[:9]
    strength = abs(np.corrcoef(stimuli.T, categories)[-1, :-1])
    for seed in (0, 1):
        counts = np.bincount(cm.Shift().rule_dimensions(FIVE_FOUR.trials(800, seed)))
        assert abs(counts - 800 * strength / strength.sum()).max() <= 2
    parity = cm.studies.shepard.experiment(6).trials(90)
    dimensions = cm.Shift().rule_dimensions(parity)
    assert abs(np.bincount(dimensions) - 30).max() <= 1
    assert_array_equal(cm.Shift().rule_dimensions(parity.select([7, 4])), dimensions[[7, 4]])


def test_atrium_with_its_gate_open_is_the_papers_alcove():
    shared = {"specificity": 3, "decisiveness": 2, "attention_rate": 0.05}
    atrium = cm.ATRIUM(gate_bias=1000, exemplar_rate=0.1, **shared).simulate(TRIALS)
    alcove = cm.ALCOVE(wrong_teacher=0, distance_scale=0.5, association_rate=0.1, **shared)
    assert_allclose(atrium.probabilities, probabilities(alcove), atol=1e-12)
    assert_allclose(atrium.rule_probabilities, 0.5)


def test_atrium_with_its_gate_shut_is_the_rule_module():
    assert_allclose(probabilities(cm.ATRIUM(gate_bias=-1000)), probabilities(cm.RuleModule()))


def test_the_response_mixes_the_modules_by_the_gate():
    run = cm.ATRIUM(rule_dimension=[0, 2]).simulate(TRIALS)
    gate = run.gate[..., None]
    mixed = gate * run.exemplar_probabilities + (1 - gate) * run.rule_probabilities
    assert_allclose(run.probabilities, mixed)


def test_atrium_stays_finite_when_both_accuracies_underflow():
    model = cm.ATRIUM(rule_cost=5000, exemplar_cost=5000, rule_rate=1e-5, exemplar_rate=1e-5)
    assert_allclose(probabilities(model).sum(axis=2), 1)


def test_a_list_of_one_rule_is_plain_atrium():
    listed = cm.ATRIUM(rule_dimension=[2], rule_boundary=[1.4])
    assert_array_equal(
        probabilities(listed), probabilities(cm.ATRIUM(rule_dimension=2, rule_boundary=1.4))
    )


@quick
@given(st.permutations(range(4)))
def test_the_order_of_rules_does_not_matter(order):
    def model(dimensions):
        boundaries = [1.2 + d / 10 for d in dimensions]
        return cm.ATRIUM(rule_dimension=dimensions, rule_boundary=boundaries, boundary_rate=0.1)

    assert_allclose(probabilities(model(order)), probabilities(model([0, 1, 2, 3])), atol=1e-9)


def test_the_stochastic_gate_draws_one_module_by_its_share():
    model = cm.ATRIUM(stochastic_gate=True, rule_dimension=[0, 2], exemplar_rate=0.1)
    clones = TRIALS.select([0] * 400)
    run = model.simulate(clones)
    drawn = (run.answers == run.probabilities[:, :, None]).all(axis=3)[:, 40:]
    assert drawn.any(axis=2).all()
    assert_allclose(drawn.mean(axis=(0, 1)), run.shares[:, 40:].mean(axis=(0, 1)), atol=0.015)
    assert run.gate[:, -1].std() > 0.01
    assert_array_equal(run.probabilities, probabilities(model, clones))
    assert not np.array_equal(run.probabilities, probabilities(replace(model, seed=1), clones))


def test_a_context_model_that_stores_trials_ends_as_the_fixed_one():
    fixed = cm.GCM(exemplars=FIVE_FOUR.stimuli[:9], exemplar_categories=FIVE_FOUR.categories[:9])
    assert_allclose(probabilities(cm.GCM())[:, -16:], probabilities(fixed)[:, -16:])
    assert_allclose(probabilities(cm.GCM(bias=[3, 1]))[:, 0], [[0.75, 0.25]] * 11)


@pytest.mark.parametrize(
    ("model", "rate"),
    [
        (cm.ALCOVE(specificity=0.1, association_rate=5, humble=False), "association_rate"),
        (cm.ALCOVE(specificity=0.1, association_rate=5, attention_rate=0), "association_rate"),
        (cm.ALCOVE(association_rate=1e308), "association_rate"),
        (cm.ALCOVE(specificity=2, association_rate=0.9, attention_rate=1.7e308), "attention_rate"),
        (cm.ATRIUM(gate_bias=1e300, exemplar_rate=9, attention_rate=0), "exemplar_rate"),
        (cm.RuleModule(rule_rate=50), "rule_rate"),
    ],
)
def test_divergence_names_the_rate_to_lower(model, rate):
    with pytest.raises(cm.DivergenceError, match=f"diverged.*lower {rate}"):
        model.simulate(TRIALS)
    sets = model.simulate_sets(TRIALS, {rate: [getattr(model, rate), 0.01]})
    assert np.isnan(sets[0]).all()
    assert np.isfinite(sets[1]).all()


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (cm.ALCOVE, "specificity", -1),
        (cm.ALCOVE, "decisiveness", np.nan),
        (cm.ALCOVE, "association_rate", "0.1"),
        (cm.ALCOVE, "attention_rate", np.inf),
        (cm.ALCOVE, "distance_power", 0),
        (cm.ALCOVE, "humble", "no"),
        (cm.ALCOVE, "initial_attention", [1, 1]),
        (cm.ALCOVE, "initial_attention", [1, 1, 1, -1]),
        (cm.ALCOVE, "nodes", [[1, 2]]),
        (cm.ALCOVE, "nodes", [[1, 2, 1, np.nan]]),
        (cm.Shift, "reallocation", 1.1),
        (cm.Shift, "rule_dimension", 4),
        (cm.Shift, "rule_dimension", 0.5),
        (cm.Shift, "reallocation_target", "elsewhere"),
        (cm.Shift, "initial_attention", [1, 0, 0, 0]),
        (cm.RuleModel, "attention_rate", 0.1),
        (cm.RuleModule, "rule_dimension", [0, 1]),
        (cm.ATRIUM, "rule_dimension", [0, 4]),
        (cm.ATRIUM, "rule_dimension", []),
        (cm.ATRIUM, "rule_boundary", [1, 2]),
        (cm.ATRIUM, "rule_boundary", np.nan),
        (cm.ATRIUM, "seed", -1),
        (cm.GCM, "attention", [1]),
        (cm.GCM, "bias", [0, 0]),
        (cm.GCM, "bias", [1, 1, 1]),
        (cm.GCM, "exemplars", [[1, 1, 1, 1]]),
    ],
)
def test_a_bad_parameter_is_refused_by_name(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value}).simulate(TRIALS)


def test_a_record_too_large_for_memory_is_refused():
    trials = cm.Trials(np.zeros((100, 1000, 1)), np.zeros((100, 1000)))
    with pytest.raises(ValueError, match="weights would hold"):
        cm.ALCOVE(nodes=np.zeros((5000, 1))).simulate(trials, record=True)
