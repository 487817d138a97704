"""What the chapters on fitting, recovery and real individuals find, on smaller samples."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import catmodels as cm
from catmodels.files import real_runs
from catmodels.studies import johansen_palmeri, shepard

NAMES = ["specificity", "decisiveness", "association_rate", "attention_rate"]
DRAWS = np.random.default_rng(0).uniform(
    np.log([2, 1, 0.02, 0.003]), np.log([10, 4, 0.3, 0.3]), size=(30, 4)
)
TRUTH = pd.DataFrame(np.exp(DRAWS), columns=NAMES)


@pytest.fixture(scope="module")
def runs():
    return real_runs.nosofsky_1994_runs()


def test_default_search_matches_catlearns_best_values():
    trials = shepard.trials(16)
    objective = cm.SquaredError(shepard.error_curves, shepard.observed())
    catlearn = cm.ALCOVE(**dict(zip(NAMES, [5.8219, 1.9539, 0.0754, 0.9856], strict=True)))
    best = cm.fit(cm.ALCOVE, trials, objective)
    assert best.loss <= objective(catlearn.simulate(trials))
    late_residuals = (shepard.observed() - shepard.error_curves(best.run))[:, 8:].mean(axis=1)
    assert late_residuals[5] > 0.05 and (late_residuals[:5] < 0).all()


@pytest.mark.parametrize(
    ("name", "explained"), [("angle", 0.996), ("size", 0.994), ("diag", 0.985), ("criss", 0.952)]
)
def test_context_model_on_nosofsky_1989(name, explained):
    rows = cm.datasets.load("nosofsky1989-table-3").query("condition == @name")
    old, tests = rows.dropna(), cm.Trials([rows[["angle", "size"]]], [[-1] * 16])
    memory = {"exemplars": old[["angle", "size"]], "exemplar_categories": old.category}
    gcm = cm.GCM(**memory, distance_power=2, similarity_power=2)
    counts = np.column_stack([rows.presentations - rows.responses_1, rows.responses_1])
    objective = cm.GSquared(lambda run: run.probabilities[0], counts)
    best = cm.fit(gcm, tests, objective, free=["specificity", "attention", "bias"])
    observed = rows.responses_1 / rows.presentations
    unexplained = ((best.run.probabilities[0, :, 1] - observed) ** 2).mean() / np.var(observed)
    assert 1 - unexplained == pytest.approx(explained, abs=0.001)
    assert cm.fit(gcm, tests, objective, free=["specificity", "bias"]).aic > best.aic + 10


def test_context_model_on_the_five_four_means():
    task = johansen_palmeri.experiment(1)
    old, tests = task.categories >= 0, cm.Trials([task.stimuli], [[-1] * 16])
    gcm = cm.GCM(exemplars=task.stimuli[old], exemplar_categories=task.categories[old])
    means = johansen_palmeri.five_four_means()["medin_schaffer_1978_exp2"].loc[list(task.names)]
    objective = cm.VarianceExplained(lambda run: [run.probabilities[0, :, 0]], [means])
    assert cm.fit(gcm, tests, objective).loss < 0.05


def test_decisiveness_and_association_rate_trade_off_but_their_product_recovers():
    orders = shepard.experiment(4).trials(30)
    true = cm.ALCOVE(specificity=5, association_rate=0.05, attention_rate=0.03)
    clones = cm.recover_parameters(true, orders, {}, effort=0.3)
    assert clones.decisiveness.corr(clones.association_rate, method="spearman") < -0.8
    fits = cm.recover_parameters(cm.ALCOVE, orders, TRUTH, effort=0.3)
    products = [table.decisiveness * table.association_rate for table in (fits, TRUTH)]
    assert products[0].corr(products[1], method="spearman") > 0.8
    assert fits.attention_rate.corr(TRUTH.attention_rate, method="spearman") < 0.6


def test_type_1_cannot_tell_exemplars_from_prototypes():
    models = {"exemplar": cm.ExemplarModel, "prototype": cm.PrototypeModel}
    design = replace(shepard.experiment(1), blocks=16, frequencies=1)
    truths = dict.fromkeys(models, TRUTH)
    # One class of 30 gives anything from .4 to .7.
    classes = [
        cm.recover_models(models, design.trials(30, seed), truths, effort=0.2, seed=seed)
        for seed in range(4)
    ]
    assert np.mean([np.diag(shares) for shares in classes]) < 0.7


@pytest.mark.individual_data
def test_real_runs_are_fitted_nearly_as_well_as_by_a_long_search(runs):
    some = runs.select(slice(None, None, 12))
    usual, long = (cm.fit_participants(cm.ALCOVE, some, effort=e, seed=e) for e in (1, 10))
    assert (long.log_likelihood - usual.log_likelihood <= 0.5).mean() >= 0.95


@pytest.mark.individual_data
def test_shift_model_predicts_real_type_2_runs_worse_than_alcove(runs):
    type_2 = runs.select((real_runs.nosofsky_1994_design().problem_type == 2).to_numpy())
    settings = {"held_out": 0.25, "lapse": 0.02, "effort": 0.15}
    models = {"ALCOVE": cm.ALCOVE, "shift": cm.Shift}
    tables = {
        name: cm.fit_participants(model, type_2, **settings) for name, model in models.items()
    }
    shift = cm.compare_participants(tables, "held_out_log_likelihood").loc["shift"]
    assert shift.gap > 2 * shift.standard_error > 0
