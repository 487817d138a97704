"""The designs and summaries of Erickson & Kruschke's experiments, against the paper's Method."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import catmodels as cm
from catmodels import plots
from catmodels.studies import erickson_kruschke as ek

one, two = ek.extrapolation, ek.frequency
both = pytest.mark.parametrize("study", [one, two], ids=["extrapolation", "frequency"])


def answering(trials, by_item):
    return trials.with_responses(np.asarray(by_item)[trials.items])


def test_experiment_1_has_the_papers_schedule():
    trials = one.trials(8, condition="all")
    assert trials.n_trials == 29 * 14 + 50
    assert len({layout.tobytes() for layout in one.experiment("all").layouts}) == 8
    assert np.bincount(trials.categories[0, :14]).tolist() == [5, 5, 2, 2]
    assert sorted(trials.items[0, -50:]) == list(range(0, 100, 2))
    assert len(np.unique(trials.stimuli[:, -50:].reshape(-1, 2), axis=0)) == 100


@pytest.mark.parametrize(
    ("frequencies", "per_category"), [("mixed", [10, 12, 4, 2]), ("same", [12, 10, 4, 2])]
)
def test_experiment_2_has_the_papers_schedule(frequencies, per_category):
    trials = two.experiment(frequencies, "all").trials(4)
    assert trials.n_trials == 16 * (28 + 14)
    assert np.bincount(trials.categories[0, :28]).tolist() == per_category
    assert len(set(trials.items[0, :28])) == 20
    assert (trials.categories[:, 28:42] == -1).all()


@both
def test_conditions_are_named_for_their_exceptions(study):
    for condition, holds in [("equal-value", np.equal), ("sum-to-nine", lambda h, p: h + p == 9)]:
        design = study.experiment(condition=condition, scale=False)
        assert len(design.layouts) == (4 if study is one else 2)
        assert holds(*design.layouts[:, design.categories >= 2].T).all()


@both
def test_the_default_rule_is_the_intended_one_in_every_layout(study):
    designs = [one.experiment("all")]
    if study is two:
        designs = [two.experiment("mixed", "all", structure=s) for s in two.structures()]
    middle = ek.scaled([(4, 4), (5, 5)]).mean(axis=0)
    for design in designs:
        trials = design.trials(len(design.layouts))
        found = cm.RuleModule().simulate(trials).probabilities
        for learner, layout in enumerate(design.layouts):
            primary = int(np.ptp(layout[:10], axis=0).argmin())
            told = cm.RuleModule(rule_dimension=primary, rule_boundary=middle[primary])
            expected = told.simulate(trials.select(learner)).probabilities[0]
            np.testing.assert_allclose(found[learner], expected, atol=1e-12)


def test_the_models_have_table_2s_values():
    values = cm.datasets.load("ek1998-table-2").query("model == 'ATRIUM'")["value"]
    names = "specificity rule_gain gate_bias decisiveness rule_rate exemplar_rate gate_rate"
    assert [getattr(ek.atrium(), n) for n in [*names.split(), "attention_rate"]] == list(values)
    assert ek.alcove(decisiveness=2).association_rate == 0.00855


def test_tables_have_the_papers_degrees_of_freedom():
    for study, expected in [(one, [348, 150]), (two, [1920, 9600])]:
        trials = one.trials(4) if study is one else two.trials(4, tests="all")
        tables = study.tables(ek.atrium().simulate(trials))
        assert [3 * (table.sum(axis=-1) > 0).sum() for table in tables] == expected


@both
@settings(derandomize=True, max_examples=5, deadline=None)
@given(seed=st.integers(0, 1000), n=st.integers(2, 6))
def test_people_and_a_certain_model_are_summarized_alike(study, seed, n):
    people = ek.atrium().simulate(study.trials(n, seed)).respond(seed)
    certain = cm.Run(people, np.eye(4)[people.responses])
    assert study.measures(people).equals(study.measures(certain))
    assert sum(table.sum() for table in study.tables(people)) == people.responses.size


def test_a_strict_rule_follower_only_overgeneralizes():
    people = answering(two.trials(4, tests="all"), np.repeat([1, 0], 50))
    assert (ek.learning_curves(people) == [1, 0, 0, 1]).all(axis=None)
    assert (two.transfer(people) == 1).all(axis=None)
    assert two.measures(people)["correct_frequency_4"] == 0.5


def test_the_lower_half_is_rotated_onto_the_upper():
    by_item = np.repeat([1, 0], 50)
    by_item[[0, 22, 84, 10]] = [3, 3, 2, 2]  # the last is the far exception, which does not count
    table = one.transfer(answering(one.trials(4), by_item)).stack()
    assert set(table[table > 0].index) == {(9, 9), (7, 7), (8, 4)}


def test_regions_follow_each_learners_frequencies():
    trials = two.trials(4, tests="all")
    responses = np.repeat([1, 0], 50)[trials.items]
    beside_rule_item_4 = trials.items == np.array([[23], [23], [78], [78]])
    people = trials.with_responses(np.where(beside_rule_item_4, 2, responses))
    assert two.generalization(people).mean().tolist() == [1, 1, 7 / 8, 1]


def test_table_b1_gives_the_means_in_the_text():
    trials = one.trials(4)
    cells = one.observed().to_numpy()[::-1].ravel()
    p = np.r_[cells[::-1], cells][trials.items][..., None]
    side = (trials.items < 50).astype(int)
    found = one.measures(cm.Run(trials, (1 - p) * np.eye(4)[side] + p * np.eye(4)[side + 2]))
    stated = ek.landmarks(1).filter(like="exception_response")
    np.testing.assert_allclose(found[stated.index], stated, atol=0.02)


def test_the_allowed_structures_are_distinct_and_symmetric():
    designs = [two.experiment(structure=structure) for structure in two.structures()]
    assert len({design.categories.tobytes() for design in designs}) == len(designs) == 96
    assert (designs[0].categories == two.experiment().categories).all()
    for design in designs:
        assert ((design.categories >= 0) == (design.categories[::-1] >= 0)).all()


@both
@pytest.mark.parametrize("condition", ["sum-to-nine", "equal-value"])
def test_any_model_can_be_scored_in_another_process(study, condition):
    run = cm.Shift().simulate(study.trials(8, condition=condition))
    targets = study.targets(condition)
    errors = study.measures(run)[targets.index] - targets["people"]
    objective = pickle.loads(pickle.dumps(study.objective(condition)))
    assert objective(run) == pytest.approx(targets["weight"] @ errors**2)


def test_missed_responses_are_left_out_and_cannot_be_fitted():
    trials = one.trials(4)
    people = trials.with_responses(np.where(trials.items == 0, -1, 0))
    assert "exception_response_TE" not in one.measures(people)
    with pytest.raises(ValueError, match="cell_9_9"):
        one.objective()(people)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: one.experiment("nine"), "condition"),
        (lambda: two.experiment("equal"), "frequencies"),
        (lambda: two.trials(tests="some"), "tests"),
        (lambda: two.trials(1), "n_learners"),
        (lambda: ek.scaled([(10, 0)]), "levels"),
        (lambda: ek.landmarks(3), "experiment"),
        (lambda: one.tables(cm.ALCOVE().simulate(cm.studies.shepard.trials(1))), "labels"),
        (lambda: one.tables(cm.Trials([[[0, 0]]], [[0]], [[0]])), "items"),
        (lambda: plots.draw_rectangle(Figure().subplots(), 3, 4.5), "position"),
    ],
)
def test_bad_input_is_refused_by_name(call, name):
    with pytest.raises(ValueError, match=name):
        call()


def test_a_rectangle_lines_up_with_its_scales():
    ax = Figure().subplots()
    plots.draw_rectangle(ax, 7, 2)
    assert ax.patches[0].get_bbox().y1 == 7
    assert set(ax.lines[0].get_xdata()) == {2}


def test_landmarks_take_their_places_on_the_learning_curves():
    points = ek.landmark_curves(ek.landmarks(1), n_blocks=29)
    assert points["near_rule"].dropna().to_dict() == {1: 0.33, 10: 0.34}
    assert points["rule_correct"].dropna().to_dict() == {1: 0.25, 29: 0.89}


def test_a_map_writes_each_surviving_value_in_its_own_cell():
    ax = Figure().subplots()
    plots.draw_map(ax, two.observed(), two.experiment(), numbers=True)
    written = {text.get_position(): text.get_text() for text in ax.texts}
    assert len(written) == 15
    assert written[2, 7] == ".22"  # the exception, at position 2 and height 7
