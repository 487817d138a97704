"""A sweep gives what simulating each set in turn would."""

from dataclasses import replace

import pandas as pd
import pytest

import catmodels as cm

TRIALS = cm.studies.shepard.experiment(2).trials(200)  # enough to need several chunks


def accuracy(run):
    return cm.summaries.accuracy(run).mean()


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (cm.ALCOVE(decisiveness=3), {"specificity": [1, 2, 4], "attention_rate": [0, 0.01, 0.1]}),
        (cm.GCM(), {"attention": [(1, 0, 0), (0.5, 0.5, 0)], "specificity": [1, 5]}),
        (cm.Shift(), {"reallocation_target": ["rule", "previous"], "rule_dimension": [0, 2]}),
    ],
)
def test_each_row_matches_its_own_simulation(model, values):
    table = cm.sweep(model, TRIALS, values, accuracy)
    first, second = values.values()
    assert len(table.drop_duplicates(list(values))) == len(first) * len(second)
    for row in table.to_dict("records"):
        alone = replace(model, **{name: row[name] for name in values}).simulate(TRIALS)
        assert row["summary"] == pytest.approx(accuracy(alone), abs=1e-9)


def test_a_diverging_set_is_marked_and_costs_no_other():
    model = cm.ALCOVE(specificity=0.1, attention_rate=0, humble=False)
    sets = pd.DataFrame({"association_rate": [5, 0.01]}, index=[7, 3])
    table = cm.sweep(model, TRIALS, sets, lambda run: {"accuracy": accuracy(run)})
    assert table.columns.tolist() == ["association_rate", "diverged", "accuracy"]
    assert table["diverged"].tolist() == table["accuracy"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("values", "summary", "message"),
    [
        ({"speed": [1]}, accuracy, "no parameter called 'speed'"),
        ({"specificity": [1, -1]}, accuracy, "specificity"),
        ({"specificity": 1}, accuracy, "dict of lists"),
        ({"specificity": []}, accuracy, "number of sets"),
        ({"specificity": range(2000), "decisiveness": range(2000)}, accuracy, "number of sets"),
        ({"specificity": [1]}, lambda run: {"specificity": 2}, "names a column"),
    ],
)
def test_bad_input_is_refused_by_name(values, summary, message):
    with pytest.raises(ValueError, match=message):
        cm.sweep(cm.ALCOVE, TRIALS, values, summary)
