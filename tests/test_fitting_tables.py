"""Tables of fits know what they were fitted to, and give back their models and predictions."""

import io
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import catmodels as cm
from catmodels.fitting.table import Fits
from catmodels.studies import johansen_palmeri

ORDERS = (
    johansen_palmeri.experiment(1)
    .trials(4, seed=0)
    .replace(
        participants=["10", "11", "20", "21"],
        people=["ann", "ann", "bo", "bo"],
        about=pd.DataFrame({"group": list("xxyy"), "problem": [1, 2, 1, 2], "bias": list("abcd")}),
    )
)
PEOPLE = cm.ALCOVE(association_rate=0.1).simulate(ORDERS).respond(0)
TESTS = PEOPLE.categories == -1
quick = partial(cm.fit_participants, effort=0.1)


@pytest.fixture(scope="module")
def table():
    return quick(cm.ALCOVE, PEOPLE, fixed={"decisiveness": 3}, lapse=0.1)


def test_a_table_carries_what_is_known_of_each_learner(table):
    assert list(table.columns[-4:]) == ["person", "group", "problem", "about_bias"]
    assert table.group.tolist() == list("xxyy")


def test_a_sorted_part_of_a_table_gives_back_its_models_and_predictions(table):
    part = pickle.loads(pickle.dumps(table)).iloc[[3, 1]]
    models, run = part.models(), part.predict()
    assert list(models) == ["21", "11"] and models["21"].decisiveness == 3
    assert models["21"].specificity == table.specificity[3]
    assert run.trials.participants == ("11", "21")
    assert cm.Likelihood()(run) == pytest.approx(-part.log_likelihood.sum())
    bare = models["21"].simulate(PEOPLE.select(3)).probabilities[0]
    np.testing.assert_allclose(run.probabilities[1], 0.9 * bare + 0.05)


def test_a_table_from_a_file_predicts_once_it_is_given_its_model_and_trials(table):
    saved = Fits(pd.read_csv(io.StringIO(table.to_csv(index=False))))
    with pytest.raises(ValueError, match="pass model="):
        saved.predict(PEOPLE)
    run = saved.predict(PEOPLE, cm.ALCOVE(decisiveness=3))
    np.testing.assert_allclose(run.probabilities, table.predict().probabilities)
    assert cm.compare_participants({"a": table, "b": saved}).wins.tolist() == [2, 2]
    with pytest.raises(ValueError, match="not the model that was fitted"):
        saved.predict(PEOPLE, cm.ALCOVE(decisiveness=0.3))


def test_the_test_phase_can_be_scored_alone(table):
    tests, training = table.score(TESTS), table.score(~TESTS)
    assert tests.n_trials.tolist() == TESTS.sum(axis=1).tolist()
    np.testing.assert_allclose(tests.log_likelihood + training.log_likelihood, table.log_likelihood)
    with pytest.raises(ValueError, match="same responses"):
        cm.compare_participants({"a": tests, "b": training}, by="log_likelihood")


def test_a_fit_can_be_to_some_trials_alone():
    fits = quick(cm.ALCOVE, PEOPLE, scored=TESTS)
    np.testing.assert_allclose(fits.score(TESTS).log_likelihood, fits.log_likelihood)
    split = quick(cm.ALCOVE, PEOPLE, scored=TESTS, held_out=0.25)
    assert (split.n_trials + split.n_held_out).tolist() == TESTS.sum(axis=1).tolist()


def test_a_persons_runs_can_share_parameters():
    fits = quick(cm.Shift, PEOPLE, per="person")
    assert (fits.participant.tolist(), fits.n_runs.tolist()) == (["ann", "bo"], [2, 2])
    assert "group" in fits and "problem" not in fits
    together = cm.fit(cm.Shift, PEOPLE.select([2, 3]), effort=0.1)
    assert fits.log_likelihood[1] == pytest.approx(together.log_likelihood)
    np.testing.assert_allclose(fits.score().log_likelihood, fits.log_likelihood)
    recovered = cm.recover_parameters(cm.Shift, ORDERS, fits, per="person", effort=0.02)
    assert recovered.true_specificity.tolist() == fits.specificity.tolist()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"trials": PEOPLE.with_responses(1 - PEOPLE.responses)}),
        ({"held_out": 0.25}, {"held_out": 0.25, "seed": 1}),
        ({}, {"lapse": 0.2}),
    ],
)
def test_unlike_tables_are_not_compared(first, second):
    call = {"model": cm.ALCOVE, "trials": PEOPLE, "free": []}
    with pytest.raises(ValueError, match="same responses"):
        cm.compare_participants({"a": quick(**call | first), "b": quick(**call | second)})


def test_a_fitted_lapse_can_be_compared_with_a_fixed_one(table):
    fitted = quick(cm.ALCOVE, PEOPLE, free="lapse")
    assert cm.compare_participants({"a": table, "b": fitted}).n_people.tolist() == [4, 4]
    np.testing.assert_allclose(fitted.score().log_likelihood, fitted.log_likelihood)


def test_true_values_go_to_people_by_name(table):
    people, truth = cm.simulate_participants(cm.ALCOVE, ORDERS, table.iloc[::-1])
    assert truth.specificity.tolist() == table.specificity.tolist()
    alone, _ = cm.simulate_participants(cm.ALCOVE, ORDERS.select(2), table)
    assert (alone.responses == people.responses[2]).all()
    with pytest.raises(ValueError, match="no fit for participant 21"):
        cm.simulate_participants(cm.ALCOVE, ORDERS, table.head(3))


def test_a_run_gives_the_log_probability_of_each_response_and_0_for_none():
    trials = cm.Trials([[[0], [1], [0]]], [[0, 1, 0]], [[1, -1, 0]])
    run = cm.Run(trials, np.array([[[0.8, 0.2], [0.5, 0.5], [0, 1]]]))
    assert run.response_log_probabilities().tolist() == [[np.log(0.2), 0, -np.inf]]
