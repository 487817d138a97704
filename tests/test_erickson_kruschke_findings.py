"""What the four chapters on Erickson & Kruschke (1998) find. Fits are judged on unseen learners.

The chapters run the fits and assert that they succeed. The fitted values here are those they print.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import catmodels as cm
from catmodels.studies import erickson_kruschke as ek

one, two = ek.extrapolation, ek.frequency
TRIALS, FEW = one.trials(256, seed=1), one.trials(8, seed=0)
EQUAL = ek.scaled([(level, level) for level in range(10)])
ALCOVE_1 = ek.alcove(
    specificity=11, decisiveness=3.43, association_rate=0.0259, attention_rate=0.00997
)
ATRIUM_1 = ek.atrium(
    decisiveness=3.28,
    rule_gain=30.9,
    rule_rate=0.0904,
    specificity=12.1,
    exemplar_rate=0.133,
    attention_rate=0.0432,
    gate_bias=-0.332,
    gate_rate=0.497,
)
ALCOVE_2 = ek.alcove(
    specificity=1, decisiveness=3.64, association_rate=0.05, attention_rate=0.00352
)
ATRIUM_2 = ek.atrium(
    decisiveness=3.87,
    rule_gain=2.07,
    rule_rate=0.0738,
    specificity=7.31,
    exemplar_rate=1,
    attention_rate=0.0001,
    gate_bias=-1.55,
    gate_rate=0.693,
)


def results(model, trials=TRIALS):
    run = model.simulate(trials)
    found = one.measures(run).rename(lambda name: name.removeprefix("exception_response_"))
    found["RMSE"] = np.sqrt(np.mean((one.transfer(run) - one.observed()) ** 2))
    return found


def effects(model, trials):
    found = two.measures(model.simulate(trials))
    return {
        "rule item": found["rule_response_TR4"] - found["rule_response_TR2"],
        "exception": found["rule_response_TE2"] - found["rule_response_TE4"],
        "overgeneralization": found["near_rule_minus_correct_block_4"],
    }


def largest_output(model):
    run = model.simulate(FEW, record=True)
    gaps = np.abs(FEW.stimuli[:, :, None] - ek.NODES)
    distances = np.einsum("ltji,lti->ltj", gaps, run.attention)
    similarity = np.exp(-0.5 * model.specificity * distances)
    return np.abs(np.einsum("ltkj,ltj->ltk", run.weights, similarity)).max()


@pytest.mark.parametrize("gain", [0.87, 2, 20])
def test_a_rule_alone_never_learns_the_exceptions(gain):
    found = results(cm.RuleModule(rule_gain=gain, rule_rate=0.1))
    assert found["exception_correct_last_block"] < 0.25 < 0.6 < found["near_rule_last_block"]


def test_the_gate_opens_most_at_the_exceptions_and_stays_shut_in_the_corners():
    gate, tests = ek.atrium().simulate(TRIALS).gate, TRIALS.categories < 0
    exception, rule_item, corner = (gate[tests & (TRIALS.items == i)].mean() for i in (22, 72, 0))
    assert corner < 0.5 < rule_item < 0.9 < exception


def test_table_2_gives_more_exception_responses_at_t_e_than_the_paper_reports():
    for name, model, ours in [("ALCOVE", ek.alcove(), 0.47), ("ATRIUM", ek.atrium(), 0.22)]:
        found = results(model)
        assert found["TE"] == pytest.approx(ours, abs=0.015)
        assert found["TE"] > ek.landmarks(1, source=name)["exception_response_TE"] + 0.03
        assert found["last_block_near_rule_exceeds_correct"] >= 3
        assert found["primary_match"] > found["secondary_match"]


def test_a_doubled_attention_step_comes_close_to_the_papers_models():
    for name, model in [("ALCOVE", ek.alcove()), ("ATRIUM", ek.atrium())]:
        found = results(replace(model, attention_rate=2 * model.attention_rate))
        reported = ek.landmarks(1, source=name)["exception_response_TE"]
        assert found["TE"] == pytest.approx(reported, abs=0.02)
        assert found["last_block_near_rule_exceeds_correct"] in (6, 7)


def test_refitted_atrium_extrapolates_as_people_do():
    found = results(ATRIUM_1)
    assert found["RMSE"] <= 0.07
    assert found["TE"] == pytest.approx(0.11, abs=0.05)
    assert found["near_rule_block_10"] == pytest.approx(0.34, abs=0.05)


def test_stable_alcove_can_do_no_better_than_guess_at_t_e():
    found = results(ALCOVE_1)
    assert found["TE"] > 0.24 and found["RMSE"] > 0.08 and found["near_rule_block_10"] < 0.2
    assert largest_output(ALCOVE_1) < 2


def test_alcove_gets_t_e_right_by_exploding():
    corner = {"specificity": (0.1, 0.2), "association_rate": (0.05, 0.2)}
    corner["attention_rate"] = (1e-4, 0.01)
    wild = ek.alcove(may_overshoot=True)
    model = cm.fit(wild, one.trials(32), one.objective(), bounds=corner, effort=0.5).model
    assert results(model)["TE"] == pytest.approx(0.11, abs=0.05)
    assert largest_output(model) > 100
    assert model.simulate(FEW).final_attention.mean() > 10


def test_equal_value_nodes_overshoot_unless_only_some_learners_have_them():
    trials, people = one.trials(256, 1, "equal-value"), ek.landmarks(1, "equal-value")
    people = people.rename(lambda name: name.removeprefix("exception_response_"))
    extended = replace(ATRIUM_1, abstraction=EQUAL)
    without, with_nodes = results(ATRIUM_1, trials), results(extended, trials)
    assert without["TE"] < 0.2 and with_nodes["TE"] > 0.5
    share = (people["TE"] - without["TE"]) / (with_nodes["TE"] - without["TE"])
    mixed = share * with_nodes + (1 - share) * without
    assert 0.25 < share < 0.5
    np.testing.assert_allclose(mixed[people.index], people, atol=0.07)
    assert results(extended)["TE"] == pytest.approx(results(ATRIUM_1)["TE"], abs=0.02)


def test_atrium_fits_experiment_2_far_better_than_stable_alcove():
    alcove, atrium = (
        two.objective()(model.simulate(two.trials(96, 1))) for model in (ALCOVE_2, ATRIUM_2)
    )
    assert atrium < 0.05 < 0.2 < alcove


def test_which_of_experiment_2s_conclusions_hold_in_every_placement():
    groups = [two.trials(32, seed=2, structure=structure) for structure in two.structures()]
    alcove, atrium = (
        pd.DataFrame([effects(model, g) for g in groups]) for model in (ALCOVE_2, ATRIUM_2)
    )
    assert (atrium > 0.01).all(axis=None)
    assert alcove["rule item"].max() < atrium["rule item"].min() < 0.03
    assert alcove["exception"].min() > 0.1
    assert alcove["overgeneralization"].min() < 0 < alcove["overgeneralization"].max()


def test_atriums_rule_effect_is_only_partly_local():
    design, grids = two.experiment("mixed", tests="all"), []
    for showings in (1, 4):
        frequencies = np.where(np.arange(100) == 77, showings, design.frequencies)
        trials = replace(design, frequencies=frequencies).trials(128)
        grids.append(two.transfer(ATRIUM_2.simulate(trials)))
    far, at_the_item = (grids[1] - grids[0]).loc[7, [0, 7]]
    assert at_the_item / 2 < far < at_the_item


def test_alcoves_missing_rule_effect_belongs_to_the_fit():
    assert effects(ek.alcove(), two.trials(96, 1))["rule item"] > 0.03


def test_equal_value_nodes_shrink_the_frequency_effects():
    trials, plain = two.trials(96, 1, "equal-value"), ATRIUM_2
    before, after = effects(plain, trials), effects(replace(plain, abstraction=EQUAL), trials)
    assert 0 < after["rule item"] < before["rule item"]
    assert 0 < after["exception"] < before["exception"]
