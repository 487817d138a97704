"""Pattern analysis agrees with counting by hand, on runs and on untidy real responses."""

from dataclasses import replace
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import catmodels as cm
from catmodels import patterns, plots

jp = cm.studies.johansen_palmeri
FIVE_FOUR = jp.experiment(1)
ONE_TEST = replace(FIVE_FOUR, blocks=1, test_after=[1])


def people_with(spelled):
    """People who give these patterns, answer A to everything else, and miss each "?"."""
    trials = ONE_TEST.trials(len(spelled))
    answers = np.zeros((len(spelled), 16), dtype=int)
    answers[:, patterns.positions(ONE_TEST)] = [["?AB".index(x) - 1 for x in p] for p in spelled]
    return trials.with_responses(np.take_along_axis(answers, trials.items, axis=1))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.text("AABB?", min_size=5, max_size=5), max_size=12))
def test_distribution_counts_the_whole_patterns(spelled):
    spelled = ["ABBBA", *spelled]
    people = people_with(spelled)
    whole = pd.Series([p for p in spelled if "?" not in p])
    shares = patterns.distribution(people, ONE_TEST).loc[1]
    assert shares[shares > 0].to_dict() == pytest.approx(whole.value_counts(True).to_dict())
    assert patterns.of_each(people, ONE_TEST)[1].tolist() == spelled
    assert patterns.chi_square(people, ONE_TEST).loc[1, "n"] == len(whole)
    first = [p[0] == "A" for p in spelled if p[0] != "?"]
    assert patterns.means(people, ONE_TEST).loc[1, "T1"] == pytest.approx(np.mean(first))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(1, 7), st.integers(1, 5), st.integers(0, 100))
def test_a_run_gives_the_mean_of_its_learners_products(n_items, n_learners, seed):
    rng = np.random.default_rng(seed)
    trials = ONE_TEST.trials(n_learners, seed)
    p_a = rng.random((n_learners, 16))
    by_trial = np.take_along_axis(p_a, trials.items, axis=1)
    run = cm.Run(trials, np.dstack([by_trial, 1 - by_trial]))
    chosen = rng.permutation(16)[:n_items]
    shares = patterns.distribution(run, ONE_TEST, [ONE_TEST.names[i] for i in chosen]).loc[1]
    for letters in product("AB", repeat=n_items):
        own = np.where(np.array(letters) == "A", p_a[:, chosen], 1 - p_a[:, chosen]).prod(axis=1)
        assert shares["".join(letters)] == pytest.approx(own.mean())


def test_tallies_count_neighbours_once_in_each_group():
    people = people_with(["AABBB", "AABBA", "BBBBA", "BAAAB"])
    assert patterns.tallies(people, ONE_TEST).loc[1].to_dict() == {
        "rule AABBB": 0.5,
        "rule BBABA": 0.25,
        "exemplar": 0.5,
    }
    both = {"both": ["AABBB", "ABBBA"]}
    assert patterns.tallies(people, ONE_TEST, both).loc[1, "both"] == 0.75
    assert patterns.tallies(people, ONE_TEST, both, within=0).loc[1, "both"] == 0.25


def test_chi_square_of_two_equal_camps():
    test = patterns.chi_square(people_with(["AABBB", "BBABA"] * 16), ONE_TEST).loc[1]
    assert test["chi_square"] == pytest.approx(2 * 15**2 + 30)
    assert test["p"] == pytest.approx(stats.chi2.sf(480, 31))


def test_bootstrap_matches_the_exact_binomial_tail():
    people = people_with(["AABBB"] * 5 + ["BBABA"] * 3 + ["ABBBA", "BABAB", "AAAAA", "?AAAA"])
    p_values = patterns.bootstrap(people, ONE_TEST).loc[1]
    means = np.array([7, 7, 4, 9, 5]) / 11  # of the eleven whole patterns; T5's is its share of B
    chance = means[0] * means[1] * (1 - means[2]) * means[3] * (1 - means[4])
    assert p_values["AABBB"] == pytest.approx(stats.binom.sf(4, 11, chance), abs=0.002)
    assert p_values["BBBBB"] == 1
    assert p_values.equals(patterns.bootstrap(people, ONE_TEST).loc[1])


def test_a_class_folder_with_a_short_schedule_a_dropout_and_lost_rows(tmp_path):
    short = replace(FIVE_FOUR, blocks=6, test_after=(2, 6))
    people = cm.Shift().simulate(short.trials(5)).respond()
    rows = people.to_frame().drop(columns=["item", "block"])
    for name, own in rows.groupby("participant"):
        kept = {0: own.head(18 + 16 + 5), 1: own.iloc[2:]}.get(name, own)
        kept.to_csv(tmp_path / f"{name}.csv", index=False)
    read = cm.read_trials(tmp_path, jp.DIMENSIONS)

    expected = patterns.of_each(people, short).to_numpy(copy=True)
    expected[0, 1] = "?????"
    assert patterns.of_each(read, FIVE_FOUR).to_numpy().tolist() == expected.tolist()
    assert patterns.chi_square(read, FIVE_FOUR)["n"].to_dict() == {2: 5, 6: 4}
    run = cm.Shift().simulate(read)
    assert patterns.chi_square(run, FIVE_FOUR)["n"].to_dict() == {2: 5, 6: 4}

    fits = jp.fit_models(read, FIVE_FOUR, {"rule": cm.RuleModel}, n_learners=8, effort=0.1)
    table = jp.variance_explained(fits, n_learners=8, seed=0)
    assert table.index.tolist() == list(product(["means", "patterns"], [2, 6]))
    assert (1 - table["rule"]).sum() == pytest.approx(fits["rule"].loss)


def test_any_two_category_experiment_with_layouts():
    stimuli = np.array([[0, 0], [1, 1], [0, 1], [1, 0]])
    layouts = [stimuli, 1 - stimuli]
    design = cm.Experiment(stimuli, [0, 1, -1, -1], blocks=20, test_after=[0, 20], layouts=layouts)
    trials = design.trials(4)
    run = cm.RuleModel(rule_dimension=0, decisiveness=20).simulate(trials)
    shares = patterns.distribution(run, design)
    assert shares.loc[0].tolist() == [0.25] * 4
    assert shares.loc[20, "AB"] == pytest.approx(1)
    with pytest.raises(ValueError, match="need items"):
        patterns.means(
            cm.Trials(trials.stimuli, trials.categories, run.respond().responses), design
        )


PEOPLE = people_with(["AABBB", "BBABA"])
RECODED = cm.Trials(PEOPLE.stimuli - 1, PEOPLE.categories, PEOPLE.responses)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: patterns.means(PEOPLE, jp.experiment(3)), "participant 0.*goes against"),
        (lambda: patterns.means(RECODED, ONE_TEST), "none of the experiment's stimuli"),
        (lambda: patterns.means(ONE_TEST.trials(), ONE_TEST), "no test responses"),
        (lambda: patterns.means(replace(ONE_TEST, test_after=()).trials(), ONE_TEST), "no test t"),
        (lambda: patterns.means(PEOPLE, 1), "an Experiment"),
        (lambda: patterns.distribution(PEOPLE, ONE_TEST, ["T9"]), "items must be"),
        (lambda: patterns.distribution(people_with(["A?AAA"]), ONE_TEST), "nobody answered"),
        (lambda: patterns.tallies(PEOPLE, ONE_TEST, {"rule": "AABBB"}), "groups must list"),
        (lambda: patterns.bootstrap(PEOPLE, ONE_TEST, samples=10**9), "samples"),
        (lambda: patterns.names(17), "number of items"),
        (lambda: replace(ONE_TEST, rule_patterns=["AB"]), "rule_patterns"),
        (lambda: jp.experiment(4), "number"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("number", [1, 2, 3])
def test_rule_patterns_follow_from_dimensions_one_and_three(number):
    experiment = jp.experiment(number)
    critical = experiment.stimuli[patterns.positions(experiment)]
    by_rule = ["".join(np.where(critical[:, i] == 1, "A", "B")) for i in (0, 2)]
    assert by_rule == list(experiment.rule_patterns)
    trials = experiment.trials(20)
    assert (trials.categories < 0).sum() == 20 * 6 * 16
    assert np.diff(trials.items).all()


def test_criterion_allows_a_quarter_wrong_or_missed_in_the_last_four_blocks():
    trials = FIVE_FOUR.trials(4)
    taught = np.flatnonzero(trials.categories[0] >= 0)
    responses = trials.categories.copy()
    for person, wrong in enumerate([taught[-9:], taught[-36:-26], taught[:-36]]):
        responses[person, wrong] = 1 - responses[person, wrong]
    responses[3, taught[-10:]] = -1
    kept = jp.meets_criterion(trials.with_responses(responses), FIVE_FOUR)
    assert kept.tolist() == [True, False, True, False]


def test_bootstrap_table_stars_only_the_significant_patterns():
    p_values = pd.DataFrame({"AA": [0.0009, 0.009], "AB": [0.05, 1], "BA": [0.3, 0.04]}, [2, 4])
    assert plots.bootstrap_table(p_values).to_dict("index") == {
        "AA": {"TB2": "***", "TB4": "**"},
        "BA": {"TB2": "", "TB4": "*"},
    }
    assert plots.bootstrap_table(p_values[["AB"]]).empty


def test_figures_draw_the_tables_they_are_given():
    figure = plots.transfer_figure(PEOPLE, ONE_TEST)
    shown = figure.axes[0].images[0].get_array()
    assert shown.T.tolist() == patterns.distribution(PEOPLE, ONE_TEST).to_numpy().tolist()
    index = pd.MultiIndex.from_product([["means", "patterns"], [2, 4]], names=["measure", "block"])
    figure = plots.variance_figure(pd.DataFrame({"mine": [0.5, 1, -2, 0.25]}, index))
    assert [list(line.get_ydata()) for line in figure.axes[1].lines] == [[0, 25], [0]]
    plt.close("all")


@pytest.mark.parametrize("draw", [plots.draw_rocket, plots.draw_face])
def test_all_sixteen_stimuli_look_different(draw):
    figure, ax = plt.subplots(figsize=(1, 1))
    pictures = set()
    for stimulus in FIVE_FOUR.stimuli:
        ax.clear()
        draw(ax, stimulus)
        figure.canvas.draw()
        pictures.add(bytes(figure.canvas.buffer_rgba()))
    assert len(pictures) == 16
    with pytest.raises(ValueError, match="stimulus"):
        draw(ax, [0, 1, 0, 1])
    plt.close(figure)
