"""The fitter, its objectives, comparison and intervals."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import catmodels as cm
from catmodels.fitting import problem
from catmodels.fitting.axes import Axis
from catmodels.fitting.race import race
from catmodels.studies import shepard

TRUE = cm.ALCOVE(specificity=4, decisiveness=2, association_rate=0.05, attention_rate=0.1)
ORDERS = shepard.experiment(4).trials(6, seed=0)
PEOPLE = TRUE.simulate(ORDERS).respond(seed=0)
PERSON = PEOPLE.select(0)
BIAS = {"bias": (0.001, 0.999)}
EXACT = cm.Likelihood(lapse=0)


@dataclass
class Coin:
    """A reader's own model: no base class, and a bare array for a result."""

    bias: float = 0.5
    idle: float = 0.0

    def simulate(self, trials):
        return np.broadcast_to([1 - self.bias, self.bias], (*trials.categories.shape, 2))


def flips(heads, tails):
    responses = [[1] * heads + [0] * tails]
    return cm.Trials(np.zeros((1, heads + tails, 1)), np.zeros((1, heads + tails)), responses)


def curve(run):
    return cm.summaries.learning_curve(run, block_size=32)


def test_a_plain_model_gets_the_textbook_answer():
    best = cm.fit(Coin, flips(30, 10), EXACT, bounds=BIAS)
    expected = 30 * math.log(0.75) + 10 * math.log(0.25)
    assert best.model.bias == pytest.approx(0.75, abs=1e-4)
    assert (best.log_likelihood, best.n_trials) == (pytest.approx(expected), 40)
    assert best.aic == pytest.approx(2 - 2 * expected)
    assert best.bic == pytest.approx(math.log(40) - 2 * expected)
    assert best.starts_agreed and best.on_bound == ()


def test_a_bound_holds_and_is_reported():
    best = cm.fit(Coin, flips(30, 10), bounds={"bias": (0.2, 0.6)})
    assert (best.model.bias, best.on_bound) == (0.6, ("bias",))
    assert "on a bound: bias" in repr(best)


def test_exact_curves_give_back_their_parameters():
    trials = shepard.trials(2)
    objective = cm.SquaredError(shepard.error_curves, shepard.error_curves(TRUE.simulate(trials)))
    best = cm.fit(cm.ALCOVE, trials, objective)
    assert list(best.parameters.values()) == pytest.approx([4, 2, 0.05, 0.1], rel=0.02)
    with pytest.raises(ValueError, match="objective must be Likelihood or GSquared"):
        _ = best.aic


def test_an_objective_that_scores_in_its_own_way_is_not_searched_by_its_residuals():
    class Shifted(cm.SquaredError):
        def __call__(self, run):
            return super().__call__(run) + 0.2 * run.probabilities[0, 0, 1]

    objective = Shifted(lambda run: run.probabilities[0, 0, 1], 0.5)
    best = cm.fit(Coin, flips(1, 1), objective, bounds=BIAS)
    assert best.model.bias == pytest.approx(0.4, abs=1e-3)


def test_free_fixed_and_bounds_by_name():
    best = cm.fit(cm.ALCOVE, PERSON, fixed={"decisiveness": 3}, bounds={"attention_rate": (0, 1)})
    assert list(best.parameters) == ["specificity", "association_rate", "attention_rate"]
    assert best.model.decisiveness == 3
    one = cm.fit(TRUE, PERSON, free="specificity")
    assert replace(one.model, specificity=4) == TRUE
    none = cm.fit(TRUE, PERSON, free=[])
    assert (none.model, none.n_parameters) == (TRUE, 0)
    assert one.loss <= none.loss == pytest.approx(cm.Likelihood()(TRUE.simulate(PERSON)))


def test_same_seed_same_fit_whatever_the_batch_size(monkeypatch):
    first = cm.fit(cm.ALCOVE, PERSON, seed=3)
    monkeypatch.setattr(problem, "_BATCH", 1)
    assert cm.fit(cm.ALCOVE, PERSON, seed=3).model == first.model
    assert first.loss == pytest.approx(cm.Likelihood()(first.run), abs=1e-9)


def test_a_subclass_is_scored_by_its_own_simulate():
    @dataclass(frozen=True, kw_only=True)
    class Sleepy(cm.ALCOVE):
        def simulate(self, trials):
            return cm.Run(trials, 0.25 + super().simulate(trials).probabilities / 2)

    best = cm.fit(Sleepy, PERSON, free=["decisiveness"], effort=0.05)
    assert best.loss == pytest.approx(cm.Likelihood()(best.run))


def test_a_custom_objective_sees_the_whole_run():
    def gate_miss(run):
        return (run.gate.mean() - 0.4) ** 2

    best = cm.fit(cm.ATRIUM, ORDERS.select(0), gate_miss, free=["gate_bias"])
    assert best.run.gate.mean() == pytest.approx(0.4, abs=1e-3)


def test_several_trials_share_one_parameter_set():
    groups = [flips(30, 10), flips(10, 10)]
    assert cm.fit(Coin, groups, EXACT, bounds=BIAS).model.bias == pytest.approx(2 / 3, abs=1e-4)
    each = [cm.SquaredError(lambda run: run.probabilities[0, 0, 1], p) for p in (0.2, 0.6)]
    assert cm.fit(Coin, groups, each, bounds=BIAS).model.bias == pytest.approx(0.4, abs=1e-4)
    joint = cm.SquaredError(lambda runs: sum(r.probabilities[0, 0, 1] for r in runs), 0.5)
    assert cm.fit(Coin, groups, joint, bounds=BIAS).model.bias == pytest.approx(0.25, abs=1e-4)


def test_divergence_is_a_bad_point():
    wild = {"association_rate": (0.01, 50), "specificity": (0.1, 1)}
    assert math.isfinite(cm.fit(cm.ALCOVE(humble=False), PERSON, bounds=wild).loss)
    objective = cm.SquaredError(curve, curve(PERSON))
    assert cm.fit(cm.ALCOVE(humble=False), PERSON, objective, bounds=wild, effort=0.1).loss < 1
    with pytest.raises(ValueError, match="every point"):
        cm.fit(cm.ALCOVE(humble=False), PERSON, bounds={"association_rate": (20, 50)})


def test_starts_that_end_apart_are_reported():
    def ripples(run):
        bias = run.probabilities[0, 0, 1]
        return 1.1 + math.sin(1e4 * bias) + 30 * abs(bias - 0.3)

    assert not cm.fit(Coin, flips(1, 1), ripples, bounds=BIAS).starts_agreed


@pytest.mark.parametrize("seed", range(5))
def test_search_escapes_local_minima(seed):
    def rastrigin(points):
        x = 8 * (points - 0.31)
        return (x**2 + 10 * (1 - np.cos(2 * np.pi * x))).sum(axis=1)

    assert rastrigin(race(rastrigin, np.full((1, 2), 0.9), 8, seed)).min() < 1e-3


def test_one_persons_rule_dimension_is_chosen_and_counted():
    maker = cm.Shift(rule_dimension=2, reallocation=0.9, annealing=0.01, decisiveness=3)
    person = maker.simulate(ORDERS.select(0)).respond(seed=0)
    best = cm.fit(cm.Shift, person, effort=0.2)
    assert (best.model.rule_dimension, best.n_parameters) == (2, 7)
    assert cm.fit(cm.Shift(rule_dimension=0), person, effort=0.05).n_parameters == 6
    group = cm.fit(cm.RuleModel, ORDERS, cm.SquaredError(curve, curve(PEOPLE)), effort=0.05)
    assert group.model.rule_dimension is None


def test_a_list_of_boundaries_can_be_freed():
    stimuli = np.random.default_rng(0).random((1, 60, 2))
    trials = cm.Trials(stimuli, stimuli[..., 0] + stimuli[..., 1] > 1)
    maker = cm.ATRIUM(rule_dimension=[0, 1], rule_boundary=[0.3, 0.6], rule_gain=8, rule_rate=0.2)
    objective = cm.SquaredError(lambda run: run.probabilities, maker.simulate(trials).probabilities)
    best = cm.fit(replace(maker, rule_boundary=None), trials, objective, free=["rule_boundary"])
    expected = {"rule_boundary[0]": 0.3, "rule_boundary[1]": 0.6}
    assert best.parameters == pytest.approx(expected, abs=1e-3)


def test_attention_and_bias_are_shares():
    items = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1], [1, 1, 0], [0, 0, 1]])
    memory = cm.GCM(exemplars=items[:4], exemplar_categories=[0, 0, 1, 1])
    trials = cm.Trials([items], [[-1] * 6])
    maker = replace(memory, specificity=3, attention=[0.2, 0.5, 0.3], bias=[0.4, 0.6])
    objective = cm.GSquared(lambda run: run.probabilities[0], 1e4 * maker.predict(items))
    best = cm.fit(memory, trials, objective, free=["specificity", "attention", "bias"], effort=0.3)
    assert (best.n_parameters, best.n_trials) == (4, 60_000)
    assert best.model.attention == pytest.approx(maker.attention, abs=0.01)
    assert best.model.bias == pytest.approx(maker.bias, abs=0.01)
    row = cm.intervals(best, names=["attention[2]"], effort=0.01).iloc[0]
    assert 0.2 < row.low < 0.3 < row.high < 0.4


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0.01, 0.99), min_size=3, max_size=3), st.integers(0, 3))
def test_coordinates_and_values_are_inverses(point, leading):
    shares = Axis("a", cm.Range(0.05, 1, shares="dimensions"), 4, leading)
    for axis in shares, Axis("a", cm.Range(0.1, 30, log=True), 3), Axis("a", cm.Range(-2, 1), 3):
        values = axis.values(np.array([point]))[0]
        assert axis.range.low <= values.min() <= values.max() <= axis.range.high
        assert axis.unit(values) == pytest.approx(point)
    assert shares.values(np.array([point])).sum() == pytest.approx(1)


def test_likelihood_skips_misses_and_padding_but_learns_from_misses():
    stimuli, categories = [[[0], [1], [0]], [[0], [0]]], [[0, 1, 0], [1, 1]]
    run = TRUE.simulate(cm.Trials(stimuli, categories, [[-1, 1, 0], [-1, 1]]))
    chosen = np.array([run.probabilities[i] for i in [(0, 1, 1), (0, 2, 0), (1, 1, 1)]])
    assert chosen[-1] > 0.5
    assert EXACT(run) == pytest.approx(-np.log(chosen).sum())
    assert cm.Likelihood()(run) == pytest.approx(-np.log(0.98 * chosen + 0.01).sum())
    assert cm.Likelihood(lapse=0.2)(run) == pytest.approx(-np.log(0.8 * chosen + 0.1).sum())


def test_g_squared_matches_scipy_and_the_trial_likelihood():
    objective = cm.GSquared(lambda run: run.probabilities[0, 0], [10, 30])
    expected = stats.power_divergence([10, 30], [16, 24], lambda_="log-likelihood").statistic
    counted = cm.fit(Coin(0.6), flips(1, 1), objective, free=[])
    assert counted.loss == pytest.approx(expected)
    assert counted.bic == pytest.approx(cm.fit(Coin(0.6), flips(30, 10), EXACT, free=[]).bic)


def test_squared_error_and_variance_explained():
    weighted = cm.SquaredError(lambda x: x, [1, np.nan, 3], [2, 1, 0.5])
    assert weighted([2, 9, 5]) == pytest.approx(4, rel=1e-15)
    objective = cm.VarianceExplained(lambda x: x, [[0, 2], [1, 2, 3]])
    assert objective.explained([[0, 1], [2, 2, 2]]).tolist() == [0.5, 0]
    assert objective([[0, 1], [2, 2, 2]]) == pytest.approx(1.5, rel=1e-15)


def test_profile_interval_matches_the_binomial_one():
    best = cm.fit(Coin, flips(30, 10), EXACT, bounds=BIAS | {"idle": (0, 1)})
    table = cm.intervals(best, effort=0.05)
    for end in table.loc["bias", ["low", "high"]]:
        drop = best.log_likelihood - 30 * math.log(end) - 10 * math.log(1 - end)
        assert 2 * drop == pytest.approx(stats.chi2.ppf(0.95, 1), rel=0.03)
    assert table.open_below.tolist() == table.open_above.tolist() == [False, True]
    path = cm.profile(best, "bias", 5, effort=0.05)
    assert path.loss.tolist() == pytest.approx(-30 * np.log(path.bias) - 10 * np.log(1 - path.bias))


def test_leaving_one_out_matches_the_closed_form():
    expected = 6 * math.log(5 / 8) + 3 * math.log(2 / 8)
    found = cm.held_out_likelihood(Coin, flips(6, 3), folds=9, lapse=0, bounds=BIAS, effort=0.1)
    assert found == pytest.approx(expected, abs=1e-2)


def test_compare_ranks_fits_to_the_same_data_only():
    fits = {"coin": cm.fit(Coin, PERSON, bounds=BIAS), "ALCOVE": cm.fit(cm.ALCOVE, PERSON)}
    table = cm.compare(fits)
    assert table.aic_gap["ALCOVE"] == 0 < table.aic_gap["coin"]
    with pytest.raises(ValueError, match="same responses"):
        cm.compare(fits | {"other": cm.fit(TRUE, PEOPLE.select(1), free=[])})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": ["speed"]}, "no parameter 'speed'"),
        ({"fixed": {"speed": 1}}, "no parameter 'speed'"),
        ({"fixed": ["specificity"]}, "fixed must be a dict"),
        ({"free": ["specificity"], "fixed": {"specificity": 1}}, "specificity can be only one"),
        ({"bounds": {"specificity": (3, 1)}}, "bounds for specificity"),
        ({"bounds": {"specificity": 3}}, "bounds for specificity"),
        ({"bounds": {"specificity": (1, np.inf)}}, "bound of specificity"),
        ({"bounds": {"specificity": (-1, 1)}}, "specificity must be at least 0"),
        ({"bounds": {"humble": (0, 1)}}, "humble is no number"),
        ({"bounds": {"initial_attention": (0, 0.5)}}, "initial_attention sums to 1"),
        ({"choices": {"humble": []}}, "choices"),
        ({"effort": 0}, "effort"),
        ({"seed": 0.5}, "seed"),
        ({"objective": cm.Likelihood}, "objective"),
        ({"objective": [cm.Likelihood()] * 2}, "objective"),
        ({"objective": cm.SquaredError(curve, [0.5])}, "summary must give the shape"),
        ({"objective": cm.GSquared(curve, [1] * 8)}, "sum to 1"),
        ({"objective": cm.Likelihood([[True]])}, "scored"),
        ({"trials": ORDERS}, "no responses"),
        ({"trials": "class.csv"}, "trials"),
        ({"model": "ALCOVE"}, "model"),
        ({"model": Coin}, "give bounds"),
        ({"model": Coin, "free": ["bias"]}, "bias has no default range"),
        ({"model": Coin, "trials": flips(3, 0), "bounds": {"bias": (0, 2)}}, "sum to 1"),
    ],
)
def test_bad_input_is_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        cm.fit(**{"model": cm.ALCOVE, "trials": PERSON} | options)


@pytest.mark.parametrize("unit", [0.001, 400])
def test_the_units_of_the_stimuli_do_not_change_the_default_fit(unit):
    levels = np.arange(8.0)[:, None]
    orders = cm.Experiment(levels, levels[:, 0] > 3, blocks=20).trials(4, seed=0)
    maker = cm.ALCOVE(specificity=0.7, association_rate=0.05, attention_rate=0)
    given = maker.simulate(orders).respond(seed=0)
    rescaled = cm.Trials(given.stimuli * unit, given.categories, given.responses)
    plain, other = (cm.fit(maker, trials, free=["specificity"]) for trials in (given, rescaled))
    assert other.model.specificity * unit == pytest.approx(plain.model.specificity, rel=0.01)
