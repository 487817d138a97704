"""The 2002 experiment's design, and ATRIUM's cost and bias for each rule."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import catmodels as cm
from catmodels.fitting.evolution import evolve
from catmodels.studies import erickson_kruschke as ek

study = ek.sequel
TRIALS = study.trials(3)
TWO_RULES = cm.ATRIUM(rule_dimension=[0, 1], specificity=6, attention_rate=0.01)
quick = settings(max_examples=15, deadline=None, derandomize=True)


def answers(**changes):
    return replace(TWO_RULES, **changes).simulate(TRIALS).probabilities


def test_the_trials_are_those_of_the_papers_method():
    blocks, categories = TRIALS.blocks[0], TRIALS.categories[0]
    assert np.bincount(blocks)[1:].tolist() == [8] * 14 + [69, 69, 131]
    assert set(categories[:112]) == {2, 3, 4, 5}
    assert np.bincount(categories[blocks == 17] + 1).tolist() == [62, 16, 13, 10, 10, 10, 10]
    height, position = TRIALS.stimuli[0].T.astype(int)
    kinds = study.layout().stack().loc[list(zip(height, position, strict=True))]
    assert [study.LABELS.index(k) if k in study.LABELS else -1 for k in kinds] == list(categories)


def test_the_grey_levels_agree_with_the_papers_text_and_bars():
    cells, kinds, stated = study.observed().stack(), study.layout().stack(), study.reported()
    for measure, chosen in [("rule_items_correct", ["A", "B"]), ("rule_at_T", ["T_C", "T_F"])]:
        assert cells[kinds.isin(chosen)].mean() == pytest.approx(stated[measure], abs=0.01)


def test_measures_of_someone_who_follows_the_wrong_rule():
    by_height = TRIALS.with_responses((TRIALS.stimuli[..., 0] > 4).astype(int))
    found = study.measures(by_height)
    assert found[["rule_at_T", "opposite_rule_at_T", "exceptions_correct"]].tolist() == [0, 1, 0]
    assert study.rule_responses(by_height).loc[[8, 1], [1, 8]].to_numpy().tolist() == [
        [0, 1],
        [1, 0],
    ]


def test_the_cross_leaves_out_the_training_items():
    found = ek.extrapolation.cross(ek.extrapolation.observed())
    cells = [[0.32, 0.39, 0.34, 0.21], [0.24, 0.42, 0.2, 0.23], [0.05, 0.13, 0.16, 0.18]]
    assert_allclose(found.iloc[:3], np.mean(cells, axis=1))


@quick
@given(st.floats(0.1, 3), st.floats(-3, 3))
def test_alike_costs_and_biases_are_the_shared_ones(cost, bias):
    each = answers(relative_costs=[cost] * 2, gate_bias=0, relative_biases=[bias] * 2)
    assert_allclose(each, answers(rule_cost=cost, gate_bias=bias), atol=1e-9)


@quick
@given(*[st.lists(st.floats(0.1, 3), min_size=2, max_size=2)] * 2)
def test_a_cost_and_a_bias_stay_with_their_rule(costs, biases):
    turned = answers(
        rule_dimension=[1, 0], relative_costs=costs[::-1], relative_biases=biases[::-1]
    )
    assert_allclose(turned, answers(relative_costs=costs, relative_biases=biases), atol=1e-7)


def test_a_large_bias_switches_its_rule_off():
    alone = answers(rule_dimension=1, gate_bias=-1 + np.log(2))
    assert_allclose(answers(gate_bias=-1, relative_biases=[60, 0]), alone, atol=1e-9)


def test_many_sets_of_costs_equal_one_at_a_time():
    costs = [[1, 2], [3, 0.5]]
    together = TWO_RULES.simulate_sets(TRIALS, {"relative_costs": costs, "rule_cost": [1, 2]})
    alone = [answers(relative_costs=costs[i], rule_cost=i + 1) for i in range(2)]
    assert_allclose(together, alone)


@pytest.mark.parametrize(("name", "truth"), [("relative_costs", [2, 0.5]), ("rule_cost", 2)])
def test_a_fit_recovers_the_costs(name, truth):
    wanted = answers(**{name: truth})
    objective = cm.SquaredError(lambda run: run.probabilities, wanted)
    best = cm.fit(TWO_RULES, TRIALS, objective, free=[name], effort=0.3)
    assert_allclose(getattr(best.model, name), truth, rtol=0.02)


def test_evolution_finds_the_values_behind_several_sets_of_trials():
    groups, truth = [TRIALS, study.trials(2, seed=1)], cm.RuleModule(rule_gain=2, rule_rate=0.1)
    wanted = [truth.simulate(group).probabilities for group in groups]

    def loss(runs):
        return sum(
            ((run.probabilities - p) ** 2).sum() for run, p in zip(runs, wanted, strict=True)
        )

    best = evolve(cm.RuleModule(), groups, loss, {}, generations=10)
    assert (best.model.rule_gain, best.model.rule_rate) == pytest.approx((2, 0.1), rel=0.02)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: cm.ATRIUM(relative_costs=[1, 2]), "rule_dimension"),
        (lambda: replace(TWO_RULES, relative_biases=[1]), "relative_biases"),
        (lambda: replace(TWO_RULES, relative_costs=[1, -1]), "relative_costs"),
        (lambda: study.measures(ek.extrapolation.trials(1).with_responses([[0] * 456])), "2002"),
        (lambda: study.reported("RULEX"), "source"),
        (lambda: ek.variants.fitted("shift"), "study"),
    ],
)
def test_bad_input_is_refused_by_name(call, name):
    with pytest.raises(ValueError, match=name):
        call()
