"""The playable experiments, without a browser."""

import asyncio
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import catmodels as cm
from catmodels import widgets
from catmodels.studies import erickson_kruschke, johansen_palmeri
from catmodels.widgets.player import Player
from catmodels.widgets.session import Session

ROCKETS = widgets.task("5-4", short=True)
RECTANGLES = widgets.task("rule-and-exception", short=True)
OWN_DESIGN = cm.Experiment(
    list(product([0, 1], repeat=4)), [0, 0, -1, 1] * 2 + [1, -1, 1, 0] * 2, blocks=3, test_after=[3]
)
TASKS = pytest.mark.parametrize("task", [ROCKETS, RECTANGLES, widgets.task(OWN_DESIGN)], ids=repr)


def answer(session, n=None, right=True):
    """Answer n trials, or all that are left."""
    for _ in range(len(session.plan) - session.done if n is None else n):
        category = session.trial["category"]
        keys = [key for key, label in session.keys.items() if (label == category) == right]
        session.answer(keys[0] if keys else session.task.keys[session.trial["item"] % 2], 1.0)
    return session


def test_the_tasks_have_the_papers_lengths():
    lengths = [
        len(widgets.task(name, short=short).plan(0)[0])
        for name, short in product(["5-4", "rule-and-exception"], [False, True])
    ]
    assert lengths == [32 * 9 + 6 * 16, 8 * 9 + 3 * 16, 29 * 14 + 50, 8 * 14 + 50]


def test_other_designs_are_refused_or_get_their_own_files():
    for design in ["6-3", cm.studies.shepard.experiment(1)]:
        with pytest.raises(ValueError, match="experiment must"):
            widgets.task(design)
    assert widgets.task(OWN_DESIGN).name != widgets.task(replace(OWN_DESIGN, blocks=4)).name


def test_rockets_are_counterbalanced_by_moving_and_flipping_features():
    assignments = set()
    for seed in range(100):
        plan = ROCKETS.plan(seed)[0]
        shown = plan["shown"].str.split(expand=True).astype(int)
        links = np.corrcoef(plan[["d1", "d2", "d3", "d4"]].T, shown.T)[:4, 4:]
        dimension, feature = np.nonzero(np.abs(links) > 0.999)
        assert sorted(dimension) == sorted(feature) == [0, 1, 2, 3]
        assignments.add((feature[0], links[0, feature[0]] > 0))
    assert len(assignments) == 8


def test_the_rectangle_saved_is_the_rectangle_shown():
    layouts, keys = set(), set()
    for seed in range(20):
        plan, labels = RECTANGLES.plan(seed)
        shown = plan["shown"].str.split(expand=True).astype(int)
        assert np.array_equal(erickson_kruschke.scaled(shown), plan[["height", "position"]])
        layouts.add(plan["shown"][plan["item"] == 70].iloc[0])
        assert (shown[plan["category"] == "exception_high"].sum(axis=1) == 9).all()
        keys.add(labels["S"])
    assert len(layouts) == len(keys) == 4


@TASKS
def test_a_resumed_run_equals_an_unbroken_one(task, tmp_path):
    whole = answer(Session(task, "K417", tmp_path / "whole"))
    answer(Session(task, "K417", tmp_path), 7)
    resumed = Session(task, " k417 ", tmp_path)
    assert resumed.done == 7
    assert answer(resumed).path.read_bytes() == whole.path.read_bytes()

    trials = task.read(resumed.path)
    assert trials.participants == ("K417",) and trials.n_trials == len(whole.plan)
    assert cm.summaries.accuracy(trials).mean() == 1
    with pytest.raises(ValueError, match="finished"):
        Session(task, "K417", tmp_path).answer(task.keys[0], 1)


def test_each_response_is_on_disk_at_once(tmp_path):
    session = Session(ROCKETS, "007", tmp_path)
    assert not session.path.exists()
    for n, key in enumerate(["B", None, "A"], start=1):
        session.answer(key, 0.5)
        assert ROCKETS.read(session.path).responses.tolist() == [[1, -1, 0][:n]]
    assert ROCKETS.read(tmp_path).participants == ("007",)


def test_nothing_is_overwritten(tmp_path):
    first, second = Session(ROCKETS, "K1", tmp_path), Session(ROCKETS, "K1", tmp_path)
    saved = answer(first, 3).path.read_bytes()
    with pytest.raises(ValueError, match="another window"):
        second.answer("A", 1)
    with pytest.raises(ValueError, match="other settings"):
        Session(ROCKETS, "K1", tmp_path, seed=1)
    assert first.path.read_bytes() == saved

    for damaged in (saved[:-9], b"my notes"):
        first.path.write_bytes(damaged)
        with pytest.raises(ValueError, match="left as it is"):
            Session(ROCKETS, "K1", tmp_path)
        assert first.path.read_bytes() == damaged
    first.path.write_bytes(saved.rstrip())
    assert ROCKETS.read(answer(Session(ROCKETS, "K1", tmp_path), 1).path).n_trials == 4


@pytest.mark.parametrize("code", ["", "Maria", "Jo Smith 2", "../k1", "=1+1", "<b>1", "K1" * 7])
def test_a_code_is_no_name_path_or_formula(code, tmp_path):
    with pytest.raises(ValueError, match="Do not use your name"):
        Session(ROCKETS, code, tmp_path)


def test_a_file_in_format_1_still_opens_and_resumes(tmp_path):
    shutil.copy(Path(__file__).parent / "saved_runs" / "five-four-short_K417.csv", tmp_path)
    trials = cm.read_trials(answer(Session(ROCKETS, "K417", tmp_path), 1).path, ["d1", "d2"])
    assert trials.n_trials == 21 and cm.summaries.accuracy(trials).mean() == 1


def test_feedback_time_limits_and_rests(tmp_path):
    async def play():
        task = replace(RECTANGLES, feedback_time=0, blank_time=0, time_limit=0.01, rest_every=1)
        player = Player(task, tmp_path, 0)

        async def settled():
            while not player.asked_at and player.proceed not in player.controls.children:
                await asyncio.sleep(0)

        player.code.value = "K1"
        player.start.click()
        player.proceed.click()
        said = []
        player.message.observe(lambda change: said.append(change.new), "value")
        while not player.session.done:
            await asyncio.sleep(0.01)
        await settled()
        assert "Faster! The answer is" in said[0]
        assert player.controls.children == (player.proceed,)

        player.task = replace(task, time_limit=None)
        player.proceed.click()
        for n in range(2, 15):
            keys = {label: key for key, label in player.session.keys.items()}
            right = keys[player.session.trial["category"]]
            key = right if n % 2 else next(key for key in task.keys if key != right)
            player.typed.value = key.lower()
            player.buttons[0].click()  # during feedback, this must not count
            assert f"{'Right' if n % 2 else 'Wrong'}. The answer is {right}." in said[-1]
            assert player.session.done == n
            await settled()
        assert "Take a rest" in said[-1]

    asyncio.run(asyncio.wait_for(play(), 60))
    assert RECTANGLES.read(tmp_path).responses[0, 0] == -1


@pytest.fixture
def captions(monkeypatch):
    shown = []
    monkeypatch.setattr(
        "catmodels.plots.display.display", lambda data, raw: shown.append(data["text/plain"])
    )
    return shown


@TASKS
def test_a_class_is_pooled_with_the_papers_exclusions(task, tmp_path, captions):
    for code in ("G1", "G2", "G3"):
        answer(Session(task, code, tmp_path))
    answer(Session(task, "SLOW1", tmp_path), right=False)
    answer(Session(task, "LATE1", tmp_path), 10)
    pooled = widgets.pool_class(tmp_path, task, n_learners=8, effort=0.05)
    assert pooled.trials.participants == ("G1", "G2", "G3")
    assert pooled.left_out == {"LATE1": "unfinished", "SLOW1": "below the criterion"}
    assert all(caption.startswith("Observed: 3 participants") for caption in captions[1:])
    if task is RECTANGLES:
        assert (pooled.tables["learning"]["exception_correct"] == 1).all()
    else:
        assert (pooled.tables["distribution"].max(axis=1) == 1).all()  # all three answered alike
        assert list(pooled.tables["variance_explained"]) == list(johansen_palmeri.MODELS)


def test_a_class_of_rule_users_shows_in_the_tables(tmp_path, captions):
    rule = cm.RuleModel(specificity=8, decisiveness=10, association_rate=0.01)
    people = rule.simulate(ROCKETS.experiment.trials(60)).respond()
    people.to_frame().to_csv(tmp_path / "class.csv")
    options = {"n_learners": 40, "effort": 0.1, "exclude": False, "simulated": True}
    tables = widgets.pool_class(tmp_path, ROCKETS, **options).tables
    assert (tables["bootstrap"].loc[8, ["AABBB", "BBABA"]] < 0.01).all()
    explained = tables["variance_explained"].loc["patterns"].mean()
    assert explained["rule"] > explained[["exemplar", "prototype"]].max()
    pd.testing.assert_frame_equal(tables["means"], cm.patterns.means(people, ROCKETS.experiment))
    assert [caption[:9] for caption in captions] == ["Simulated"] * 4


def test_a_folder_of_another_task_is_refused(tmp_path):
    answer(Session(ROCKETS, "K1", tmp_path))
    with pytest.raises(ValueError, match="nobody to analyse.*unfinished"):
        widgets.pool_class(tmp_path, widgets.task("5-4"))
    other = replace(ROCKETS.experiment, categories=ROCKETS.experiment.categories[::-1])
    with pytest.raises(ValueError, match="goes against the experiment's categories"):
        widgets.pool_class(tmp_path, widgets.task(other))
