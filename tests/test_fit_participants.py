"""Batches of people: independence, failures, checkpoints, backends and recovery."""

import json
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import scipy
from nbclient import NotebookClient

import catmodels as cm
from catmodels.fitting import participants
from catmodels.fitting.checkpoint import read_fits
from catmodels.fitting.fitter import checked_fit
from catmodels.studies import shepard

MADE = cm.ALCOVE(association_rate=0.1).simulate(shepard.experiment(2).trials(4)).respond()
LENGTHS = [40, 90, 64, 30]
CLASS = cm.Trials(
    *(
        [row[:n] for row, n in zip(array, LENGTHS, strict=True)]
        for array in (MADE.stimuli, MADE.categories, MADE.responses)
    ),
    participants=["d", "b", "=1+1", 7],
)
quick = partial(cm.fit_participants, effort=0.1)
same = partial(pd.testing.assert_frame_equal, check_exact=True)


@pytest.fixture(scope="module")
def table():
    return quick(cm.ALCOVE, CLASS)


@pytest.fixture
def fitted(monkeypatch):
    """The people fitted so far. Fitting is interrupted on reaching anyone in `fitted.stop_at`."""

    class Names(list):
        stop_at = ()

    names = Names()

    def watched(problem, *rest):
        person = problem.trials
        if person.participants[0] in names.stop_at:
            raise KeyboardInterrupt
        names.extend(person.participants)
        return checked_fit(problem, *rest)

    monkeypatch.setattr(participants, "checked_fit", watched)
    return names


def test_a_row_for_each_person_in_order(table):
    assert list(table.columns[:9]) == [
        *["participant", "specificity", "decisiveness", "association_rate", "attention_rate"],
        *["n_trials", "log_likelihood", "aic", "bic"],
    ]
    assert (table.participant.tolist(), table.n_trials.tolist()) == (["d", "b", "=1+1", 7], LENGTHS)
    alone = cm.fit(cm.ALCOVE, CLASS.select(1), effort=0.1)
    assert table.loc[1, list(alone.parameters)].to_dict() == alone.parameters
    assert table.bic[1] == alone.bic


@pytest.mark.parametrize("model", [cm.ALCOVE, cm.Shift, cm.ATRIUM, cm.GCM])
def test_a_fit_does_not_depend_on_company_or_order(model):
    settings = {"effort": 0.02, "held_out": 0.25}
    everyone = cm.fit_participants(model, CLASS, **settings)
    two = cm.fit_participants(model, CLASS.select([3, 0]), **settings)
    assert (everyone.error == "").all()
    same(two, everyone.iloc[[3, 0]].reset_index(drop=True))


def test_processes_give_equal_results(table):
    same(quick(cm.ALCOVE, CLASS, n_jobs=2), table)


def test_a_dask_cluster_gives_equal_results(table, dask_cluster):
    same(quick(cm.ALCOVE, CLASS), table)
    assert len(dask_cluster.scheduler.workers) == 2 and dask_cluster.scheduler.n_tasks > 0


def test_one_failure_costs_nobody_else(table):
    responses = CLASS.responses.copy()
    responses[1] = -1
    result = quick(cm.ALCOVE, CLASS.with_responses(responses))
    assert "no responses" in result.error[1] and np.isnan(result.aic[1])
    same(result.drop(1), table.drop(1))
    assert cm.compare_participants({"a": result, "b": table}).n_people.tolist() == [3, 3]


def test_held_out_responses_do_not_reach_the_fit():
    person = CLASS.select(1)
    hidden = participants.shuffled_places(person.present, 0) < 0.2
    flipped = person.with_responses(np.where(hidden, 1 - person.responses, person.responses))
    first, second = (quick(cm.ALCOVE, one, held_out=0.2) for one in (person, flipped))
    assert (first.n_trials[0], first.n_held_out[0]) == (72, 18)
    assert first.held_out_log_likelihood[0] > second.held_out_log_likelihood[0]
    same(*(one.drop(columns=["held_out_log_likelihood", "fitted_to"]) for one in (first, second)))


def test_an_interrupted_batch_resumes(table, fitted, tmp_path):
    path, fitted.stop_at = tmp_path / "fits.jsonl", ["=1+1"]
    with pytest.raises(KeyboardInterrupt):
        quick(cm.ALCOVE, CLASS, checkpoint=path)
    fitted.stop_at = []
    for _ in range(2):
        same(quick(cm.ALCOVE, CLASS, checkpoint=path), table)
        assert fitted == ["d", "b", "=1+1", 7]


def test_a_checkpoint_cut_anywhere_resumes(table, tmp_path):
    path = tmp_path / "fits.jsonl"
    quick(cm.ALCOVE, CLASS, checkpoint=path)
    whole = path.read_bytes()
    first_line = whole.index(b"\n")
    for size in [0, 20, first_line, first_line + 1, first_line + 30, len(whole) - 1]:
        path.write_bytes(whole[:size])
        same(quick(cm.ALCOVE, CLASS, checkpoint=path), table)
        assert path.read_bytes() == whole


@pytest.mark.parametrize(
    "change",
    [
        {"model": cm.ExemplarModel},
        {"model": cm.ALCOVE(humble=False)},
        {"trials": CLASS.select([1, 0, 2, 3])},
        {"trials": CLASS.with_responses(CLASS.categories)},
        {"seed": 1},
        {"effort": 0.2},
        {"lapse": 0.01},
        {"held_out": 0.2},
        {"scored": CLASS.categories == 0},
        {"per": "person"},
        {"optimizer": scipy.optimize.direct},
        {"trials": CLASS.replace(blocks=np.where(CLASS.present, 1, -1))},
        {"trials": CLASS.replace(items=np.where(CLASS.present, 1, -1))},
        {"trials": CLASS.replace(about=pd.DataFrame({"age": [20, 30, 40, 50]}))},
        {"fixed": {"specificity": 6.5}},
        {"bounds": {"specificity": (1, 5)}},
    ],
)
def test_a_checkpoint_refuses_another_batch(change, tmp_path):
    call = {"model": cm.ALCOVE, "trials": CLASS, "checkpoint": tmp_path / "fits.jsonl"}
    quick(**call)
    saved = call["checkpoint"].read_bytes()
    with pytest.raises(ValueError, match="another batch"):
        quick(**call | change)
    assert call["checkpoint"].read_bytes() == saved


def test_a_checkpoint_notices_edited_code(tmp_path):
    def version(scale):
        @dataclass
        class Coin:
            bias: float = cm.parameter(0.5, cm.Range(0.1, 0.9))

            def simulate(self, trials):
                p = scale * self.bias
                return np.broadcast_to([1 - p, p], (*trials.categories.shape, 2))

        return Coin

    quick(version(1), CLASS, checkpoint=tmp_path / "fits")
    with pytest.raises(ValueError, match="differs in predictions"):
        quick(version(0.5), CLASS, checkpoint=tmp_path / "fits")


@pytest.mark.parametrize("content", [b"participant,response\n1,A\n", b"notes", b"\xff\n", b"1\n"])
def test_another_kind_of_file_is_left_alone(content, tmp_path):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(ValueError, match="no file of fits"):
        quick(cm.ALCOVE, CLASS, checkpoint=tmp_path / "data")
    assert (tmp_path / "data").read_bytes() == content


VERSION_1 = Path(__file__).parent / "checkpoint-version-1.jsonl"
VERSION_1_TRIALS = cm.Trials(
    [[[0], [1], [0], [1]]] * 2, [[0, 1, 0, 1]] * 2, [[1, 1, 0, 1], [0, 0, 0, 1]]
)


def test_a_version_1_checkpoint_opens_whole():
    header, row = map(json.loads, VERSION_1.read_text().splitlines())
    table = read_fits(VERSION_1)
    assert table.attrs == header and table.index.tolist() == [row.pop("position")]
    assert table.loc[0, list(row)].to_dict() == row
    with pytest.raises(ValueError, match="give read_fits the trials"):
        table.models(cm.ALCOVE)
    scores = read_fits(VERSION_1, VERSION_1_TRIALS).score(model=cm.ALCOVE)
    assert scores.log_likelihood.tolist() == pytest.approx([row["log_likelihood"]])
    with pytest.raises(ValueError, match="other trials"):
        read_fits(VERSION_1, VERSION_1_TRIALS.select([1, 0]))


@pytest.mark.parametrize("lapse", [None, 0])
def test_a_version_1_checkpoint_is_not_resumed_and_is_left_alone(lapse, tmp_path):
    path = Path(shutil.copy(VERSION_1, tmp_path))
    with pytest.raises(ValueError, match=r"cannot be resumed.*read_fits"):
        quick(cm.ALCOVE, VERSION_1_TRIALS, lapse=lapse, checkpoint=path)
    assert path.read_bytes() == VERSION_1.read_bytes()


VERSION_2 = VERSION_1.with_name("checkpoint-version-2.jsonl")


def test_a_checkpoint_from_an_earlier_search_opens_whole_but_is_not_resumed(tmp_path):
    header, *rows = map(json.loads, VERSION_2.read_text().splitlines())
    table = read_fits(VERSION_2, VERSION_1_TRIALS)
    assert table.attrs == header
    assert table.index.tolist() == [row.pop("position in batch") for row in rows]
    assert table.to_dict("records") == rows
    scores = table.score(model=cm.ALCOVE)
    assert scores.log_likelihood.tolist() == pytest.approx(table.log_likelihood.tolist())
    path = Path(shutil.copy(VERSION_2, tmp_path))
    with pytest.raises(ValueError, match=r"cannot be resumed.*read_fits"):
        cm.fit_participants(cm.ALCOVE, VERSION_1_TRIALS, checkpoint=path)
    assert path.read_bytes() == VERSION_2.read_bytes()


def test_a_checkpoint_gives_back_its_table_and_its_fixed_values(tmp_path):
    trials = CLASS.replace(about=pd.DataFrame({"position": [1, 2, 1, 2]}))
    table = quick(cm.GCM, trials, fixed={"response_scaling": 3}, checkpoint=tmp_path / "fits")
    with (tmp_path / "fits").open("a") as file:
        file.write('{"half a li')
    saved = read_fits(tmp_path / "fits")
    same(saved, table, check_index_type=False)
    assert saved.models(cm.GCM) == table.models()


def test_progress_shows_to_a_person_and_not_in_a_built_page():
    from catmodels.fitting.progress import progress_bar

    assert progress_bar(None).disable and not progress_bar(True).disable
    ask = "from catmodels.fitting.progress import progress_bar\nprint(progress_bar(None).disable)"
    as_in_jupyter = "get_ipython().kernel.get_parent()['content']['allow_stdin'] = True\n"
    cells = [nbformat.v4.new_code_cell(code) for code in (ask, as_in_jupyter + ask)]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute()
    assert [cell.outputs[0].text for cell in notebook.cells] == ["True\n", "False\n"]


def test_compare_participants_pairs_people_by_name():
    first = pd.DataFrame({"participant": list("abc"), "n_trials": 9, "aic": [10.0, 20, 30]})
    second = pd.DataFrame({"participant": list("cba"), "n_trials": 9, "aic": [35.0, 20, 11]})
    result = cm.compare_participants({"first": first, "second": second})
    assert (result.gap.tolist(), result.wins.tolist()) == ([0, 2], [2.5, 0.5])
    assert result.standard_error["second"] == pytest.approx((7 / 3) ** 0.5)
    for other in second.head(2), second.assign(n_trials=8):
        with pytest.raises(ValueError, match="same responses"):
            cm.compare_participants({"first": first, "second": other})


def test_a_lone_parameter_is_recovered():
    trials, bounds = shepard.experiment(4).trials(20), {"decisiveness": (0.2, 4)}
    result = cm.recover_parameters(cm.ALCOVE, trials, free=[], bounds=bounds, effort=0.1)
    assert np.corrcoef(np.log([result.decisiveness, result.true_decisiveness]))[0, 1] > 0.85


def test_a_table_of_fits_or_a_dict_can_be_the_truth():
    fits = cm.fit_participants(cm.GCM, CLASS, effort=0.02)
    people, truth = cm.simulate_participants(cm.GCM, CLASS, fits)
    same(fits[truth.columns], truth)
    assert people.lengths.tolist() == LENGTHS
    _, truth = cm.simulate_participants(cm.Shift, shepard.trials(3), {"specificity": 2})
    assert set(truth.specificity) == {2} and set(truth.rule_dimension) == {0, 1, 2}
    _, truth = cm.simulate_participants(cm.ALCOVE(specificity=3), CLASS, {})
    assert set(truth.specificity) == {3}
    with pytest.raises(ValueError, match="'speed'"):
        cm.simulate_participants(cm.ALCOVE, CLASS, {"speed": 2})


def test_models_that_differ_are_told_apart():
    models = {"ALCOVE": cm.ALCOVE(association_rate=0.1), "rule": cm.RuleModel(decisiveness=4)}
    trials, truths = shepard.experiment(4).trials(8), {"ALCOVE": {}, "rule": {}}
    shares = cm.recover_models(models, trials, truths, effort=0.1)
    assert shares.sum(axis=1).tolist() == [1, 1]
    assert np.diag(shares).min() > 0.8
