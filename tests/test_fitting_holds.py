"""Fits that hold: against slips, chaos, runaway weights, units, unknown rules and chance."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st

import catmodels as cm
from catmodels.fitting.space import search_space
from catmodels.studies import johansen_palmeri, shepard

ORDER = shepard.experiment(4).trials(1, seed=0)
PERSON = cm.ALCOVE(association_rate=0.1).simulate(ORDER).respond(0)
GRID = np.array([[i, j] for i in range(4) for j in range(4)]) / 3
GRID_ORDER = cm.Experiment(GRID, GRID[:, 1] > 0.5, blocks=8).trials(1, seed=0)
ON_GRID = cm.GCM(specificity=8, attention=[0.2, 0.8]).simulate(GRID_ORDER).respond(0)


def log_likelihood_of(run):
    return run.response_log_probabilities().sum()


def test_the_true_model_predicts_held_out_responses_better_than_chance():
    orders = shepard.experiment(1).trials(30, seed=0)
    short = cm.Trials(orders.stimuli[:, :48], orders.categories[:, :48])
    maker = cm.ALCOVE(association_rate=0.3, attention_rate=0.1, decisiveness=3)
    fits = cm.fit_participants(cm.ALCOVE, maker.simulate(short).respond(0), held_out=0.25)
    assert fits.held_out_log_likelihood.mean() > 12 * np.log(0.5)


@pytest.mark.parametrize(("lapse", "winner"), [(None, "ALCOVE"), (0, "GCM")])
def test_one_slip_flips_a_comparison_only_without_a_lapse(lapse, winner):
    maker = cm.ALCOVE(association_rate=0.3, decisiveness=20)
    person = maker.simulate(ORDER).respond(0)
    last = np.arange(person.n_trials) == person.n_trials - 1
    slipped = person.with_responses(np.where(last, 1 - person.responses, person.responses))

    def best(trials):
        tables = {
            "ALCOVE": cm.fit_participants(maker, trials, free=[], lapse=lapse),
            "GCM": cm.fit_participants(cm.GCM, trials, lapse=lapse),
        }
        return cm.compare_participants(tables).gap.idxmin()

    assert (best(person), best(slipped)) == ("ALCOVE", winner)


def test_held_out_slips_sink_nobody():
    maker = cm.ALCOVE(association_rate=0.3, decisiveness=6)
    people = maker.simulate(shepard.experiment(1).trials(40, 0)).respond(0)
    slips = np.random.default_rng(0).random(people.responses.shape) < 0.01
    people = people.with_responses(np.where(slips, 1 - people.responses, people.responses))
    fits = cm.fit_participants(cm.ALCOVE, people, held_out=0.25, effort=0.1)
    assert (fits.held_out_log_likelihood > fits.n_held_out * np.log(0.5) / 2).all()


@pytest.mark.parametrize(
    ("options", "lapse"),
    [
        ({}, 0.02),
        ({"objective": cm.Likelihood(lapse=0)}, 0),
        ({"objective": cm.Likelihood(lapse=0.1)}, 0.1),
        ({"fixed": {"lapse": 0.1}}, 0.1),
        ({"bounds": {"lapse": (0.2, 0.3)}, "free": []}, 0.2),
    ],
)
def test_the_lapse_is_in_the_run_once(options, lapse):
    best = cm.fit(cm.ALCOVE(association_rate=0.1), PERSON, effort=0.1, **options)
    assert best.lapse == pytest.approx(lapse)
    assert log_likelihood_of(best.run) == pytest.approx(best.log_likelihood)
    assert cm.Likelihood()(best.run) == pytest.approx(best.loss)
    other = cm.Likelihood(lapse=0.4)
    assert other(best.run) == pytest.approx(other(best.model.simulate(PERSON)))


def test_a_lapse_is_simulated_and_recovered():
    orders, maker = shepard.experiment(1).trials(8), cm.ALCOVE(association_rate=0.3, decisiveness=9)
    people, _ = cm.simulate_participants(maker, orders, {"lapse": 0.2})
    best = cm.fit(maker, people, free="lapse")
    low, high = cm.intervals(best, 0.99).loc["lapse", ["low", "high"]]
    assert 0.1 < low < 0.2 < high < 0.3 and best.n_parameters == 1
    again = best.run.respond(seed=1)
    assert (again.responses != again.categories).mean() == pytest.approx(0.1, abs=0.03)
    with pytest.raises(ValueError, match="set twice"):
        cm.fit(maker, people, cm.Likelihood(lapse=0.1), free="lapse")


def test_a_summary_has_no_lapse():
    objective = cm.SquaredError(
        lambda run: run.probabilities, cm.GCM().simulate(ORDER).probabilities
    )
    assert cm.fit(cm.GCM(), ORDER, objective, free=[]).loss == 0


def test_a_model_with_its_own_lapse_gets_no_second():
    @dataclass
    class Sleepy:
        lapse: float = cm.parameter(0.1, cm.Range(0.01, 0.9))

        def simulate(self, trials):
            return (1 - self.lapse) * np.eye(2)[trials.categories] + self.lapse / 2

    errors = (PERSON.responses != PERSON.categories).mean()
    assert cm.fit(Sleepy, PERSON).model.lapse == pytest.approx(2 * errors, abs=1e-3)
    assert cm.fit_participants(Sleepy, PERSON).models()[0].lapse == pytest.approx(2 * errors, 0.01)


@pytest.mark.parametrize("person", range(3))
def test_printed_values_give_the_likelihood(person):
    maker = cm.ALCOVE(association_rate=0.03, decisiveness=1)
    trials = maker.simulate(shepard.experiment(4).trials(4, seed=0)).respond(0).select(person)
    best = cm.fit(cm.ATRIUM(rule_dimension=person), trials)
    printed = replace(best.model, **{k: float(f"{v:.3g}") for k, v in best.parameters.items()})
    assert cm.Likelihood()(printed.simulate(trials)) == pytest.approx(best.loss, abs=1)


@pytest.mark.parametrize("model", [cm.ALCOVE, cm.Shift])
def test_one_key_is_explained_by_a_bias_and_not_by_runaway_weights(model):
    one_key = ORDER.with_responses(np.zeros_like(ORDER.categories))
    assert cm.fit(model, one_key, effort=0.5).log_likelihood < 256 * np.log(0.5) + 10
    assert cm.fit(model, one_key, bounds={"bias": (0, 1)}, effort=0.1).log_likelihood > -5


@pytest.mark.parametrize("kind", [cm.ALCOVE, cm.repeating(cm.ALCOVE)])
@pytest.mark.parametrize("as_function", [False, True])
def test_a_fit_to_a_summary_overshoots_only_if_allowed(kind, as_function):
    wild = kind(specificity=1.5, association_rate=0.8, attention_rate=0, decisiveness=0.2)
    squares = cm.SquaredError(lambda run: run.probabilities, wild.simulate(PERSON).probabilities)
    objective = (lambda run: squares(run)) if as_function else squares
    steady, allowed = (
        cm.fit(model, PERSON, objective, free="association_rate", effort=0.3).model
        for model in (wild, replace(wild, may_overshoot=True))
    )
    assert allowed.association_rate == pytest.approx(0.8)
    assert steady.association_rate < 0.6
    assert cm.fit(wild, PERSON, objective, free=[]).loss == 0


def test_a_fit_to_means_stays_steady_on_new_orders():
    design = replace(johansen_palmeri.experiment(1), test_after=[32])
    means = johansen_palmeri.five_four_means().iloc[:, 0]
    objective = cm.VarianceExplained(
        lambda run: cm.patterns.mean_of(cm.patterns.answers(run, design)[1]), [means]
    )
    bounds = {"association_rate": (0.3, 1), "specificity": (0.1, 3)}
    best = cm.fit(cm.ALCOVE, design.trials(8), objective, bounds=bounds, effort=0.2)
    assert np.abs(best.model.simulate(design.trials(200, seed=1), record=True).weights).max() < 10


@pytest.mark.parametrize(
    "model", [cm.GCM, cm.GCM(similarity_power=2), cm.ALCOVE, cm.PrototypeModel, cm.RuleModule]
)
def test_a_change_of_units_changes_nothing(model):
    scaled = (ON_GRID.replace(stimuli=unit * ON_GRID.stimuli + unit) for unit in (1, 0.001, 700))
    first, *others = (cm.fit(model, trials, effort=0.5).loss for trials in scaled)
    assert others == pytest.approx([first] * 2, abs=0.01)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.floats(1e-6, 1e6))
def test_default_ranges_follow_the_units_exactly(unit):
    free = ["specificity", "rule_gain", "boundary_rate"]
    scaled = ON_GRID.replace(stimuli=unit * ON_GRID.stimuli)
    point = np.array([[0.2, 0.5, 0.9]])
    plain, other = (
        search_space(cm.ATRIUM, t, False, free).values(point) for t in (ON_GRID, scaled)
    )
    assert [other[k] / plain[k] for k in free] == pytest.approx([1 / unit, 1 / unit, unit**2])


def test_unlike_units_are_refused_with_a_remedy_that_works():
    trials = ON_GRID.replace(stimuli=ON_GRID.stimuli * [2000, 1])
    with pytest.raises(ValueError, match=r"trials.replace\(stimuli=trials.stimuli / \[2000, 1\]\)"):
        cm.fit_participants(cm.GCM, trials)
    mended = trials.replace(stimuli=trials.stimuli / [2000, 1])
    assert cm.fit(cm.GCM, mended).loss == pytest.approx(cm.fit(cm.GCM, ON_GRID).loss, abs=0.01)


def test_each_persons_rule_is_summed_over():
    people = cm.Shift().simulate(johansen_palmeri.experiment(1).trials(12, 0)).respond(0)
    chances = cm.Shift().choices(people)["rule_dimension"].chances
    each = [
        cm.fit_participants(cm.Shift(rule_dimension=rule), people, free=[]).log_likelihood
        for rule in range(4)
    ]
    expected = scipy.special.logsumexp(np.transpose(each), b=chances, axis=1).sum()
    for group in people, people.select(slice(None, None, -1)):
        best = cm.fit(cm.Shift(), group, free=[])
        assert best.log_likelihood == pytest.approx(expected)
        assert log_likelihood_of(best.run) == pytest.approx(expected)
    fits = {m.__name__: cm.fit(m, people, effort=0.1) for m in (cm.Shift, cm.ExemplarModel)}
    assert cm.compare(fits).aic_gap["Shift"] == 0


def test_any_optimizer_like_scipys_can_search():
    options = {"free": ["decisiveness", "association_rate"]}
    usual = cm.fit(cm.ALCOVE, PERSON, **options)
    evolved = [
        cm.fit(cm.ALCOVE, PERSON, optimizer=scipy.optimize.differential_evolution, **options)
        for _ in range(2)
    ]
    assert evolved[0].model == evolved[1].model
    assert evolved[0].loss == pytest.approx(usual.loss, abs=0.01)
    corner = cm.fit_participants(cm.ALCOVE, PERSON, optimizer=lambda loss, box: [0, 0], **options)
    assert corner.on_bound[0] == "decisiveness, association_rate"


def test_a_model_that_repeats_itself_is_recovered():
    @dataclass
    class Sticky:
        stay: float = cm.parameter(0.9, cm.Range(0.01, 0.99))

        def simulate(self, trials):
            last = np.roll(trials.responses, 1, axis=1)
            last[:, 0] = -1
            second = np.select([last == 1, last == 0], [self.stay, 1 - self.stay], 0.5)
            return np.dstack([1 - second, second])

    fits = cm.recover_parameters(Sticky, shepard.experiment(1).trials(10), {})
    assert fits.stay.mean() == pytest.approx(0.9, abs=0.02)


def test_a_random_model_is_not_flattered_by_a_seed():
    maker = cm.ATRIUM(stochastic_gate=True, rule_dimension=0, paths=32)
    person = maker.simulate(ORDER).respond(0)
    fits = [cm.fit(replace(maker, seed=s), person, free="gate_bias", effort=0.2) for s in (0, 100)]
    errors = [best.monte_carlo_error for best in fits]
    assert min(errors) > 0 and "Monte Carlo" in repr(fits[0])
    assert abs(fits[0].loss - fits[1].loss) < 4 * np.hypot(*errors) + 0.5
    assert log_likelihood_of(fits[0].run) == pytest.approx(fits[0].log_likelihood)
    assert cm.fit_participants(maker, person, free=[]).monte_carlo_error[0] > 0


@dataclass(frozen=True)
class Needle:
    """Right only very near its own values, which an unrelated start will hardly find."""

    a: float = 0.5
    b: float = 0.5
    c: float = 0.5
    d: float = 0.5
    e: float = 0.5
    f: float = 0.5

    def simulate(self, trials):
        found = np.linalg.norm(np.subtract(list(vars(self).values()), 0.5)) < 0.08
        return np.tile([0.1, 0.9] if found else [0.5, 0.5], (1, trials.n_trials, 1))


def test_starts_that_descend_from_the_best_do_not_count_as_agreeing():
    person = cm.Trials(np.zeros((1, 20, 1)), np.ones((1, 20), int), responses=np.ones((1, 20), int))
    best = cm.fit(Needle(), person, bounds=dict.fromkeys("abcdef", (0, 1)), effort=0.5)
    assert best.loss < 3 and not best.starts_agreed
