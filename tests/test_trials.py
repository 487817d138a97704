"""Trials, experiments, runs and their summaries."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catmodels as cm

RAGGED = cm.Trials(
    [[[0], [1], [2]], [[1]]],
    [[0, 1, -1], [1]],
    [[0, -1, 1], [0]],
    participants=["ann", "bo"],
    dimensions=["size"],
    labels=["A", "B"],
)
ITEMS = {"stimuli": [[0], [1], [2], [3]], "categories": [0, 1, 1, -1]}


def test_the_table_has_a_row_for_each_real_trial():
    assert RAGGED.to_frame().to_csv(index=False, lineterminator=" ").split() == [
        "participant,trial,size,category,response",
        "ann,1,0.0,A,A",
        "ann,2,1.0,B,",
        "ann,3,2.0,,B",
        "bo,1,1.0,B,A",
    ]


def test_a_runs_table_adds_probabilities_and_recorded_state():
    run = cm.ATRIUM().simulate(RAGGED, record=True)
    frame = run.to_frame()
    assert_allclose(frame.p_B, run.probabilities[..., 1].compressed())
    assert {"gate", "attention_size", "rule_p_A", "exemplar_p_B"} <= set(frame)


def test_averages_leave_out_the_padding():
    probabilities = cm.ALCOVE().simulate(RAGGED).probabilities
    assert_allclose(probabilities.mean(axis=0)[1:], probabilities[0, 1:])


def test_selecting_and_joining_lose_nothing():
    joined = cm.Trials.concatenate([RAGGED.select(0), RAGGED.select([False, True])])
    assert joined.to_frame().equals(RAGGED.to_frame())
    assert RAGGED.select(1).n_trials == 1
    assert cm.Trials.concatenate([RAGGED, RAGGED]).participants == (0, 1, 2, 3)


def test_trials_cannot_be_changed_afterwards():
    stimuli = np.zeros((1, 2, 1))
    trials = cm.Trials(stimuli, [[0, 1]])
    stimuli += 1
    assert not trials.stimuli.any()
    with pytest.raises(ValueError, match="read-only"):
        trials.categories[0, 0] = 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("stimuli", [[[0], [np.nan]]]),
        ("stimuli", [[0, 1]]),
        ("stimuli", [[[0], [1, 2]]]),
        ("stimuli", [[["big"], ["small"]]]),
        ("stimuli", []),
        ("categories", [[0, 0.5]]),
        ("categories", [[0, -2]]),
        ("categories", [[0, 10**6]]),
        ("categories", [[0]]),
        ("categories", [0, 1]),
        ("responses", [[0, np.nan]]),
        ("responses", [[0, 1], [0, 1]]),
        ("participants", ["a", "b"]),
        ("dimensions", ["trial"]),
        ("labels", ["A", "A"]),
    ],
)
def test_bad_trials_are_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        cm.Trials(**{"stimuli": [[[0], [1]]], "categories": [[0, 1]], name: value})


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 4), min_size=3, max_size=3), st.integers(1, 4), st.integers(0, 99))
def test_every_block_shows_each_item_at_its_frequency(frequencies, blocks, seed):
    design = cm.Experiment(
        **ITEMS, blocks=blocks, frequencies=[*frequencies, 1], test_after=[0, blocks]
    )
    trials = design.trials(3, seed)
    frame = trials.to_frame()
    counts = frame[frame.category.notna()].groupby(["participant", "block", "item"]).size()
    assert counts.tolist() == frequencies * 3 * blocks
    assert sorted(trials.items[0, :4]) == sorted(trials.items[2, -4:]) == [0, 1, 2, 3]
    assert_array_equal(trials.stimuli[..., 0], trials.items)
    assert_array_equal(trials.items, design.trials(3, seed).items)


def test_layouts_test_samples_and_repeats():
    design = cm.Experiment(
        **ITEMS,
        blocks=20,
        test_after=range(1, 21),
        test_items=[1, 2, 3],
        test_size=2,
        layouts=[ITEMS["stimuli"], ITEMS["stimuli"][::-1]],
        avoid_repeats=True,
    )
    trials = design.trials(4)
    assert_array_equal(trials.stimuli[3, :, 0], 3 - trials.items[3])
    assert set(trials.items[trials.categories < 0]) == {1, 2, 3}
    assert trials.n_trials == 100
    assert np.diff(trials.items).all()
    assert not np.array_equal(trials.items, design.trials(4, seed=1).items)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("categories", {"categories": [0, 1]}),
        ("categories", {"categories": [-1] * 4}),
        ("blocks", {"blocks": 0}),
        ("frequencies", {"frequencies": [1, 2]}),
        ("frequencies", {"frequencies": 1.5}),
        ("test_after", {"test_after": [2]}),
        ("test_items", {"test_items": [4]}),
        ("test_size", {"test_size": 5}),
        ("layouts", {"layouts": [[[0]]]}),
        ("avoid_repeats", {"avoid_repeats": True, "frequencies": [9, 1, 1, 0]}),
        ("limit", {"blocks": 1000, "frequencies": 100_000}),
    ],
)
def test_a_bad_design_is_refused_by_name(name, changes):
    with pytest.raises(ValueError, match=name):
        cm.Experiment(**ITEMS | changes).trials()


def test_drawn_responses_follow_the_probabilities():
    run = cm.ALCOVE(association_rate=0.2).simulate(cm.Experiment(**ITEMS, blocks=4).trials(4000))
    people = run.respond(seed=1)
    curve = cm.summaries.learning_curve
    assert_allclose(curve(people), curve(run), atol=0.015)
    assert_allclose(curve(run, block_size=3), curve(run))
    assert_array_equal(people.responses, run.respond(seed=1).responses)


def test_a_missed_response_is_not_scored():
    assert cm.summaries.accuracy(RAGGED).compressed().tolist() == [1, 0]
    assert cm.summaries.learning_curve(RAGGED, block_size=1).tolist() == [0.5, None]


def test_an_unknown_data_set_lists_the_known_ones():
    with pytest.raises(ValueError, match="five-four-means"):
        cm.datasets.load("five-four")
