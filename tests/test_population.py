"""`fit_population` as its users meet it. test_population_findings.py checks its accuracy."""

import pickle
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

import catmodels as cm
from catmodels.fitting.population.spread import Draws, Estimate, Spread

CUBE = np.array(list(product((0, 1), repeat=3)))
ABOUT = pd.DataFrame({"group": ["quick", "slow"] * 8, "age": np.arange(16.0)})
DESIGN = cm.Experiment(CUBE, CUBE[:, 0], blocks=8).trials(16).replace(about=ABOUT)
TRUTH = pd.DataFrame({"halfway": np.where(ABOUT.group == "quick", 5, 40)})
PEOPLE = cm.simulate_participants(cm.LearningCurve, DESIGN, TRUTH, seed=0)[0]
PAIRS = PEOPLE.replace(people=np.arange(16) // 2, lengths=[64, 40] * 8)


def quick(model=cm.LearningCurve, trials=PEOPLE, **options):
    return cm.fit_population(model, trials, **{"effort": 0.1} | options)


@pytest.fixture(scope="module")
def population():
    return quick()


def test_each_person_has_a_posterior(population):
    people = population.people
    assert population.names == ["halfway", "steepness", "lapse"]
    assert list(people.participant) == list(PEOPLE.participants)
    assert (people.halfway_low < people.halfway).all() and (
        people.halfway < people.halfway_high
    ).all()
    assert (
        people.halfway[people.group == "quick"].max() < people.halfway[people.group == "slow"].min()
    )
    assert (people.n_trials == 64).all() and (people.effective_draws > 5).all()


def test_too_few_draws_are_reported():
    rough = quick(effort=0.01)
    assert not rough.people.reliable.all()
    assert "raise effort" in repr(rough)


@pytest.mark.parametrize(("later", "distance"), [(-1.5, 0), (1.5, 1.5)])
def test_two_rounds_cancel_their_noise_but_not_a_drift(later, distance):
    first, second = (Spread.around(np.array([mean]), 1) for mean in (0.0, 1.0))
    both = Estimate(second, np.eye(2), (later, 0)).pooled(Estimate(first, np.eye(2), (1.5, 0)))
    assert both.distance == distance and both.best.effects.item() == 0.5


def test_a_seed_repeats_and_a_population_can_be_stored(population):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(quick())).people, population.people)
    assert not quick(seed=1).people.equals(population.people)


def test_a_dask_cluster_gives_equal_results(population, dask_cluster):
    pd.testing.assert_frame_equal(quick().people, population.people)
    assert dask_cluster.scheduler.n_tasks > 0


def test_conditions_and_covariates_get_intervals():
    found = quick(conditions="group", covariates="age", effort=1)
    slower = found.effects.loc[("group: slow - quick", "halfway")]
    assert 0 < slower.low < 35 < slower.high and slower.chance_positive > 0.99
    older = found.effects.loc[("age: +4.61", "halfway")]
    assert older.low < 0 < older.high
    typical = [found.summary(group=name).typical["halfway"] for name in ("quick", "slow")]
    assert typical == pytest.approx([5, 40], rel=0.35)
    with pytest.raises(ValueError, match="not for 'other'"):
        found.predict(PEOPLE.replace(about=ABOUT.assign(group="other")))

    posterior = found.to_arviz(200).posterior
    assert posterior.halfway.shape == (1, 200, 16)
    assert np.allclose(posterior.halfway.median(["chain", "draw"]), found.people.halfway, rtol=0.2)
    gap = posterior.halfway_difference.sel(contrast="group: slow - quick").median()
    assert gap == pytest.approx(slower.difference, rel=0.1)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 63))
def test_a_prediction_owes_nothing_to_later_responses_or_other_people(population, trial):
    two = PEOPLE.select([3, 4])
    flipped = two.with_responses(np.where(np.arange(64) >= trial, 1 - two.responses, two.responses))
    usual, altered = population.predict(two), population.predict(flipped.select(1))
    usual.check()
    assert np.array_equal(
        usual.probabilities[1, : trial + 1], altered.probabilities[0, : trial + 1]
    )


def test_predictions_learn_who_the_person_is(population):
    run = population.predict(PEOPLE)
    accuracy = np.take_along_axis(run.probabilities, PEOPLE.categories[..., None], 2)[..., 0]
    assert accuracy[::2, 30].mean() > accuracy[1::2, 30].mean() + 0.15


def test_a_held_out_person_has_no_say_in_their_own_population():
    """One person's late errors, if they leaked, would slow the population that predicts them."""
    three = PEOPLE.select([0, 2, 4])
    odd = three.responses.copy()
    odd[0, 8:] = np.arange(56) % 2
    fits = [quick(trials=trials, effort=1) for trials in (three, three.with_responses(odd))]
    usual, altered = (fit.predict_held_out(folds=3).probabilities[:, :8] for fit in fits)
    assert np.abs(usual - altered)[0].max() < 0.02 < np.abs(usual - altered)[1].max()


def test_models_are_compared_beside_the_baselines():
    table = cm.compare_populations({"ALCOVE": cm.ALCOVE}, PEOPLE, effort=0.1)
    assert list(table.index) == ["ALCOVE", "learning curve", "guessing"]
    assert table["mean"]["guessing"] == pytest.approx(64 * np.log(0.5))
    assert table.gap.idxmax() == table.share.idxmin() == "guessing"
    assert (table.share_low < table.share).all() and (table.share < table.share_high).all()


def test_unlike_populations_are_not_compared(population):
    late = quick(cm.Guessing, scored=np.broadcast_to(np.arange(64) >= 32, (16, 64)))
    assert late.held_out().held_out_log_likelihood.tolist() == pytest.approx(
        [32 * np.log(0.5)] * 16
    )
    with pytest.raises(ValueError, match="same scored"):
        cm.compare_populations({"all": population, "late": late})


@pytest.mark.parametrize(("per", "n_rows"), [("run", 16), ("person", 8)])
def test_people_with_several_runs(per, n_rows):
    found = quick(trials=PAIRS, per=per)
    assert len(found.people) == n_rows
    assert found.held_out().n_trials.tolist() == [104] * 8
    found.predict(PAIRS).check()
    copies, truth = cm.simulate_participants(found.model, PAIRS, found.draw_people(PAIRS))
    assert len(truth) == n_rows and (copies.responses[PAIRS.present] >= 0).all()


def test_copies_of_a_run_are_not_taken_for_more_people(population):
    copies = PEOPLE.select(np.repeat(np.arange(16), 4))
    tables = [
        quick(trials=trials, free=["halfway"], lapse=0).summary()
        for trials in (copies, copies.replace(people=np.repeat(np.arange(16), 4)))
    ]
    strangers, same = (np.log(t.typical_high / t.typical_low)["halfway"] for t in tables)
    assert same / strangers == pytest.approx(2, rel=0.15)


def test_someone_who_never_answered_is_like_the_population():
    silent = PEOPLE.with_responses(np.where(np.arange(16)[:, None] == 0, -1, PEOPLE.responses))
    found = quick(trials=silent)
    assert found.people.n_trials[0] == 0
    assert found.people.halfway[0] == pytest.approx(found.summary().typical["halfway"], rel=0.25)


def test_each_person_s_rule_is_summed_over():
    majority = cm.Experiment(CUBE, CUBE.sum(axis=1) > 1, blocks=6).trials(12)
    model = cm.RuleModel(association_rate=0.2, decisiveness=5)
    people = model.simulate(majority).respond(seed=0)
    models = {"open": model, "first": cm.RuleModel(rule_dimension=0, decisiveness=5)}
    options = {"free": ["association_rate"], "effort": 0.1, "baselines": False}
    assert cm.compare_populations(models, people, **options).gap["first"] > 3


@dataclass(frozen=True)
class Coin(cm.Learner):
    """Each path answers 0 or 1 for certain."""

    heads: float = cm.parameter(0.5, cm.Range(0, 1), high=1)
    seed: int = 0
    paths: int = 8
    traits = cm.Traits(random=True)

    def start(self, task):
        return int(task.rng.random() < self.heads)

    def answer(self, side, stimulus):
        return np.eye(2)[side]

    def learn(self, side, stimulus, category):
        return side


def test_a_random_model_with_certain_answers():
    responses = np.array([[1] * 4] * 5 + [[1, 1, 0, 1]])
    people = cm.Trials(np.zeros((6, 4, 1)), np.zeros((6, 4)), responses)
    found = quick(Coin, people, effort=0.05)
    assert found.summary().typical["heads"] > 0.7
    assert found.predict(people).probabilities[0, -1, 1] > 0.9
    with pytest.raises(ValueError, match="participant 5. Allow a lapse"):
        quick(Coin, people, effort=0.05, lapse=0)


def test_a_vector_and_the_lapse_alone_can_vary():
    people = cm.Guessing(bias=[1, 3]).simulate(DESIGN).respond(seed=0)
    typical = quick(cm.Guessing, people, free=["bias"], lapse=0).summary().typical
    assert typical.to_dict() == pytest.approx({"bias[0]": 0.25, "bias[1]": 0.75}, abs=0.04)
    found = quick(cm.Guessing(bias=[0, 1]), people.select(slice(6)), free=["lapse"], effort=0.05)
    assert found.summary().typical["lapse"] > 0.35


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": DESIGN}, "with responses"),
        ({"trials": PEOPLE.select(0)}, "at least 2 people"),
        ({"conditions": "sex"}, "no column 'sex'"),
        ({"covariates": "group"}, "use conditions="),
        ({"conditions": "age", "covariates": "age"}, "only one of"),
        ({"conditions": "group", "trials": PEOPLE.select([0, 2])}, "same for everyone"),
        ({"conditions": "group", "trials": PAIRS, "per": "person"}, 'use per="run"'),
        ({"covariates": "age", "trials": PEOPLE.replace(about=ABOUT.shift())}, "0 has no age"),
        ({"lapse": 0.1, "fixed": {"lapse": 0.2}}, "set twice"),
        ({"effort": 0}, "effort must be"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        quick(**options)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 99))
def test_the_gradients_match_numerical_ones(width, n_terms, seed):
    rng, shape = np.random.default_rng(seed), Spread.around(np.zeros(width), n_terms)
    normal = rng.standard_normal
    draws = Draws(
        normal((5, width, 20)), normal((5, 20)), normal((5, n_terms)), np.arange(5), np.arange(5)
    )
    spread = shape.at(0.3 * normal(shape.numbers.size))
    for measure in (
        lambda one: one.log_likelihood(draws),
        lambda one: one.expected(shape, draws.rows),
        Spread.log_prior,
    ):
        numerical = approx_fprime(spread.numbers, lambda x, f=measure: f(shape.at(x))[0], 1e-7)
        assert np.allclose(np.atleast_2d(measure(spread)[1]).sum(axis=0), numerical, atol=1e-3)
