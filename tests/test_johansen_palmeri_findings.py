"""What the three chapters on Johansen & Palmeri (2002) conclude, on other draws than theirs.

A finding that its chapter asserts in full is not repeated here.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise, permutations, product
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import catmodels as cm
from catmodels import patterns

jp = cm.studies.johansen_palmeri
NUMBERS = (1, 2, 3)
STEADY = jp.STEADY_LEARNING
LEADS = ["rule_lead", "exemplar_lead"]
RANGES = {
    "specificity": (2, 30),
    "decisiveness": (1, 10),
    "association_rate": (0.005, 0.5),
    "attention_rate": (0.001, 1),
    "reallocation": (0.05, 1),
}


def random_sets(model, n_sets):
    rng, free = np.random.default_rng(7), model.search_ranges()
    ranges = {name: ends for name, ends in RANGES.items() if name in free and free[name].free}
    return pd.DataFrame({k: np.exp(rng.uniform(*np.log(v), n_sets)) for k, v in ranges.items()})


def sweep(model, values, number, n_learners):
    experiment = jp.experiment(number)
    if isinstance(model, cm.Shift):
        model = replace(model, annealing=jp.annealing(number))
    trials = experiment.trials(n_learners, seed=n_learners)
    return cm.sweep(model, trials, values, lambda run: jp.signature(run, experiment))


@cache
def fits_to_the_means(study):
    """Each model's variance explained, and its commonest pattern."""
    experiment = replace(jp.experiment(1), test_after=[32])
    objective = cm.VarianceExplained(
        lambda run: patterns.mean_of(patterns.answers(run, experiment)[1]),
        [jp.five_four_means()[study]],
    )
    explained, leaders = {}, {}
    for name, model in jp.MODELS.items():
        fit = cm.fit(model, experiment.trials(64, seed=3), objective, bounds=STEADY, effort=0.5)
        run = fit.model.simulate(experiment.trials(400, seed=4))
        explained[name] = objective.explained(run).item()
        leaders[name] = patterns.distribution(run, experiment).loc[32].idxmax()
    return explained, leaders


@pytest.mark.parametrize("study", jp.five_four_means().columns)
def test_exemplars_fit_the_means_best_and_only_the_rule_model_predicts_rule_patterns(study):
    explained, leaders = fits_to_the_means(study)
    assert explained["exemplar"] > max(0.97, explained["prototype"], explained["rule"])
    assert explained["shift"] > 0.94
    rules = jp.experiment(1).rule_patterns
    assert [name for name, pattern in leaders.items() if pattern in rules] == ["rule"]


def test_fits_to_the_last_block_of_experiment_1():
    explained, leaders = fits_to_the_means("johansen_palmeri_2002_exp1_final")
    expected = {"exemplar": 0.99, "prototype": 0.96, "rule": 0.83, "shift": 0.99}
    assert explained == pytest.approx(expected, abs=0.015)
    assert leaders["exemplar"] == leaders["prototype"] == leaders["shift"] == "ABBBA"


@pytest.mark.parametrize("number", NUMBERS)
def test_our_shift_values_and_those_around_them_have_the_signature(number):
    model, experiment = jp.shift_model(number), jp.experiment(number)
    assert model.annealing == [0.142, 0.138, 0.032][number - 1]
    run = model.simulate(experiment.trials(800, seed=5))
    shares = patterns.distribution(run, experiment)
    for row, named in [(0, experiment.rule_patterns), (-1, experiment.exemplar_patterns)]:
        assert set(shares.iloc[row].nlargest(len(named)).index) == set(named)
    assert 0.85 < jp.signature(run, experiment)["accuracy"] < 0.95
    box = {name: getattr(model, name) * np.array([0.95, 1.05]) for name in RANGES}
    assert (sweep(model, box, number, 400)[LEADS] > 0).all(axis=None)


def test_our_shift_values_fit_peoples_last_means_but_miss_aabab():
    experiment = jp.experiment(1)
    run = jp.shift_model(1).simulate(experiment.trials(800, seed=5))
    observed = jp.five_four_means()["johansen_palmeri_2002_exp1_final"]
    errors = observed - patterns.means(run, experiment).loc[32]
    assert 1 - (errors**2).mean() / observed.var(ddof=0) > 0.93
    last = patterns.distribution(run, experiment).loc[32]
    assert last["AABAB"] < last["AABBB"] / 4


@pytest.mark.parametrize("number", NUMBERS)
def test_rules_fail_late_and_similarity_fails_early(number):
    tables = {k: sweep(m(), random_sets(m, 200), number, 40) for k, m in jp.MODELS.items()}
    early = {name: (table["rule_lead"] > 0).mean() for name, table in tables.items()}
    assert max(early["exemplar"], early["prototype"]) < 0.2 < 0.5 < early["rule"]
    assert tables["rule"]["exemplar_lead"].max() <= 0
    assert tables["rule"]["accuracy"].max() < 0.8


def test_prototypes_can_give_both_patterns_of_experiment_2_but_never_of_experiment_3():
    sets = random_sets(cm.PrototypeModel, 10_000)
    assert sweep(cm.PrototypeModel(), sets.head(2000), 2, 16)["exemplar_lead"].max() > 0
    table = sweep(cm.PrototypeModel(), sets, 3, 16)
    assert table["exemplar_lead"].max() < 1e-9
    assert "ABBA" in set(table["leader"])
    assert "BAAB" not in set(table["leader"])


def explained_by_block(name, attention_rates=None):
    people, experiment = jp.simulated_participants(1, seed=1), jp.experiment(1)
    bounds = attention_rates and {"attention_rate": attention_rates}
    model = {name: jp.MODELS[name]}
    fits = jp.fit_models(people, experiment, model, n_learners=40, effort=0.3, bounds=bounds)
    return jp.variance_explained(fits)[name]


def test_fast_attention_imitates_the_rules_and_fails_late_instead():
    slow, fast = (explained_by_block("exemplar", rates) for rates in [(1e-4, 0.01), (1, 5)])
    assert fast["patterns", 2] > slow["patterns", 2] + 0.2
    assert fast["patterns", 32] < slow["patterns", 32] - 0.3
    assert slow.sum() < fast.sum() < explained_by_block("shift").sum()


def test_the_patterns_of_nosofsky_palmeri_and_mckinley():
    shares = jp.earlier_patterns()
    assert list(shares.index) == list(patterns.names(5))
    assert shares.sum() == pytest.approx(1.0018)  # as read from the drawing
    expected = {"AABBB": 0.1917, "BBABA": 0.1517, "ABBBA": 0.0796}
    assert shares.nlargest(3).to_dict() == pytest.approx(expected, abs=1e-4)


def test_exemplars_fit_those_patterns_only_when_their_attention_lurches():
    npm = cm.studies.nosofsky_palmeri_mckinley
    trials, people = npm.experiment().trials(1000, seed=6), npm.observed_patterns()
    unfitted = npm.predicted(jp.shift_model(1).simulate(trials))[1]
    assert unfitted.corr(people) ** 2 == pytest.approx(0.68, abs=0.03)

    objective = cm.VarianceExplained(lambda run: [npm.predicted(run)[1]], [people])
    few, found = npm.experiment().trials(100, seed=7), []
    for bounds in (STEADY, STEADY | jp.SLOW_ATTENTION):
        fit = cm.fit(cm.ExemplarModel, few, objective, bounds=bounds, effort=0.2, seed=1)
        run = fit.model.simulate(trials)
        narrow = np.mean(run.final_attention.max(axis=1) > 0.5)
        found.append((npm.predicted(run)[1].corr(people) ** 2, narrow))
    free, slow = found
    assert min(free) > 0.6 > 0.3 > max(slow)


@pytest.mark.individual_data
def test_ouyangs_people_give_the_rule_patterns_more_than_their_means_imply():
    p = patterns.bootstrap(cm.ouyang_2018_tests(), jp.experiment(1), seed=1).iloc[0]
    assert max(p["AABBB"], p["BBABA"]) < 0.05 < 0.5 < p["ABBBA"]


def test_the_exercises_solve_for_our_two_structures():
    cells = nbformat.read(Path(__file__).parents[1] / "chapters/patterns.ipynb", 4).cells
    solutions = [code.source for fold, code in pairwise(cells) if fold.source == "#### Solution"]
    names = {"np": np, "pd": pd, "cm": cm, "jp": jp, "patterns": patterns, "linprog": linprog}
    names |= {function.__name__: function for function in (combinations, permutations, product)}
    exec("\n".join(solutions[-2:]), names)
    assert [len(names["found"][number]) for number in (2, 3)] == [2, 18]
    for number in (2, 3):
        ((a, b, critical),) = names["solved"][number]
        ours = jp.experiment(number)
        assert np.array_equal(a, np.unique(ours.stimuli[ours.categories == 0], axis=0))
        assert np.array_equal(b, np.unique(ours.stimuli[ours.categories == 1], axis=0))
        assert np.array_equal(critical, ours.stimuli[patterns.positions(ours)])
