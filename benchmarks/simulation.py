"""Trials per CPU second through `model.simulate`, beside a plain NumPy loop and catlearn.

Every timing is the best of several calls, each on trials that the package has not met before.
catlearn is timed where R has it installed.
"""

import copy
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pandas as pd

import catmodels as cm

GRID = np.indices((10, 10)).reshape(2, -1).T
MODEL = cm.ALCOVE(specificity=1.5, decisiveness=2, association_rate=0.02, attention_rate=0.002)


def five_four(n_learners: int) -> cm.Trials:
    items = cm.datasets.load("jp2002-structures").query("experiment == 1").dropna()
    stimuli, categories = items[["d1", "d2", "d3", "d4"]], items.category == "B"
    return cm.Experiment(stimuli, categories, blocks=32).trials(n_learners)


def rule_and_exceptions(n_learners: int) -> cm.Trials:
    items = cm.datasets.load("ek1998-exp1-structure")
    stimuli, categories = items[["primary", "secondary"]], items.category.factorize()[0]
    design = cm.Experiment(stimuli, categories, blocks=32, frequencies=items.per_block)
    return design.trials(n_learners)


def scattered(n_learners: int, n_trials: int, n_dimensions: int) -> cm.Trials:
    """Stimuli on no grid, none of which is ever repeated."""
    stimuli = np.random.default_rng(0).uniform(0, 9, (n_learners, n_trials, n_dimensions))
    return cm.Trials(stimuli, stimuli[..., 0] // 2.25)


def scattered_nodes(n_nodes: int, n_dimensions: int) -> cm.ALCOVE:
    nodes = np.random.default_rng(1).uniform(0, 9, (n_nodes, n_dimensions))
    return replace(MODEL, nodes=nodes, association_rate=2 / n_nodes)


def seconds(
    work: Callable[[cm.Trials], object],
    trials: cm.Trials,
    clock: Callable[[], float] = time.process_time,
    repeats: int = 9,
) -> float:
    times = []
    for _ in range(repeats):
        unseen, start = copy.copy(trials), clock()
        work(unseen)
        times.append(clock() - start)
    return min(times)


def numpy_loop(model: cm.ALCOVE, nodes: np.ndarray, trials: cm.Trials) -> np.ndarray:
    """ALCOVE as one would first write it, a learner at a time."""
    c, result = model.specificity, np.empty((*trials.categories.shape, trials.n_categories))
    for learner, t in np.ndindex(trials.categories.shape):
        if t == 0:
            attention = np.full(trials.n_dimensions, 1 / trials.n_dimensions)
            weights = np.zeros((trials.n_categories, len(nodes)))
        gaps, correct = np.abs(nodes - trials.stimuli[learner, t]), trials.categories[learner, t]
        similarity = np.exp(-c * (gaps @ attention))
        outputs = weights @ similarity
        strength = np.exp(model.decisiveness * outputs)
        result[learner, t] = strength / strength.sum()
        errors = np.minimum(outputs, -1) - outputs
        errors[correct] = max(outputs[correct], 1) - outputs[correct]
        step = model.attention_rate * c * ((errors @ weights) * similarity) @ gaps
        attention = np.maximum(attention - step, 0)
        weights += model.association_rate * np.outer(errors, similarity)
    return result


def catlearn_seconds(model: cm.ALCOVE, trials: cm.Trials) -> float:
    """catlearn's time on the same trials, having checked that it gives the same answers."""
    probe = ["Rscript", "-e", "library(catlearn)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        return np.nan
    run, stimuli = model.simulate(trials), np.vstack(trials.stimuli)
    resets = np.arange(len(stimuli)) % trials.n_trials == 0
    teachers = 2 * np.eye(trials.n_categories)[trials.categories.ravel()] - 1
    rates = {"lw": model.association_rate, "la": model.attention_rate}
    tables = {
        "trials": np.column_stack([resets, stimuli, teachers, 0 * stimuli]),
        "nodes": run.nodes[0],
        "parameters": [{"c": model.specificity, "phi": model.decisiveness, "r": 1, "q": 1} | rates],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            pd.DataFrame(table).to_csv(Path(folder, f"{name}.csv"), index=False)
        script = Path(__file__).with_name("catlearn.R")
        printed = subprocess.check_output(["Rscript", script, folder], text=True)
        theirs = pd.read_csv(Path(folder, "probabilities.csv"))
    np.testing.assert_allclose(theirs, np.vstack(run.probabilities), atol=1e-9)
    return float(printed)


def against_others() -> pd.DataFrame:
    on_grid = replace(MODEL, nodes=GRID)
    cases = {
        "5-4, 800 learners": (MODEL, five_four(800), "100 to 200"),
        "grid, 62 learners": (on_grid, rule_and_exceptions(62), "50 to 100"),
        "no grid, 62 learners": (scattered_nodes(100, 2), scattered(62, 448, 2), ""),
        "5-4, one learner": (MODEL, five_four(1), ""),
        "grid, one learner": (on_grid, rule_and_exceptions(1), ""),
    }
    rows = {}
    for name, (model, trials, target) in cases.items():
        few = trials.select(slice(20))
        run = model.simulate(few)

        def loop(some: cm.Trials, model: cm.ALCOVE = model, run: cm.Run = run) -> None:
            np.testing.assert_allclose(numpy_loop(model, run.nodes[0], some), run.probabilities)

        ours = trials.lengths.sum() / seconds(model.simulate, trials)
        plain = few.lengths.sum() / seconds(loop, few, repeats=3)
        # R's clock is too coarse for one learner, so there catlearn runs that learner 50 times.
        timed = trials.select([0] * 50) if trials.n_learners == 1 else trials
        theirs = timed.lengths.sum() / catlearn_seconds(model, timed)
        rows[name] = [ours, plain, theirs, ours / plain, ours / theirs, target]
    columns = ["catmodels", "NumPy loop", "catlearn", "x loop", "x catlearn", "target x catlearn"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def other_models_and_sizes() -> pd.Series:
    binary, grid, on_grid = five_four(800), rule_and_exceptions(62), replace(MODEL, nodes=GRID)
    cases = {
        "ATRIUM, grid (target 2,000,000)": (cm.ATRIUM(nodes=GRID), grid),
        "ATRIUM, four rules, 5-4": (cm.ATRIUM(rule_dimension=[0, 1, 2, 3]), binary),
        "RuleModule, grid": (cm.RuleModule(), grid),
        "Shift, 5-4": (cm.Shift(), binary),
        "PrototypeModel, 5-4": (cm.PrototypeModel(), binary),
        "GCM, 5-4": (cm.GCM(), binary),
        "GCM, no grid, 16 learners": (cm.GCM(), scattered(16, 448, 2)),
        "GCM, no grid, one learner": (cm.GCM(), scattered(1, 448, 2)),
        "ALCOVE, grid, r = 2": (replace(on_grid, distance_power=2), grid),
        "ALCOVE, grid, r = 1.5": (replace(on_grid, distance_power=1.5), grid),
        "ALCOVE, grid, attention per node": (replace(on_grid, attention_per_node=True), grid),
        "no grid, default nodes": (MODEL, scattered(62, 448, 2)),
        "no grid, 620 learners": (scattered_nodes(100, 2), scattered(620, 448, 2)),
        "no grid, 4,480 trials": (scattered_nodes(100, 2), scattered(62, 4480, 2)),
        "no grid, 1,000 nodes": (scattered_nodes(1000, 2), scattered(62, 448, 2)),
        "no grid, 20 dimensions": (scattered_nodes(100, 20), scattered(62, 448, 20)),
    }
    rates = {name: t.lengths.sum() / seconds(m.simulate, t) for name, (m, t) in cases.items()}
    return pd.Series(rates)


def thread_gain(model: cm.Model, trials: cm.Trials) -> float:
    wall = []
    for n_threads in (2, 1):
        numba.set_num_threads(n_threads)
        wall.append(seconds(model.simulate, trials, clock=time.perf_counter))
    return wall[1] / wall[0]


def start_up() -> float:
    program = "import catmodels as cm; cm.ALCOVE().simulate(cm.studies.shepard.trials(10))"
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    numba.set_num_threads(1)
    print(against_others().to_string(float_format="{:,.0f}".format), end="\n\n")
    print(other_models_and_sizes().to_string(float_format="{:,.0f}".format), end="\n\n")
    print(f"Import and a first simulation: {min(start_up(), start_up()):.2f} s (target 2)")
    if numba.config.NUMBA_NUM_THREADS > 1:
        for name, gain in [
            ("5-4, 8,000 learners", thread_gain(MODEL, five_four(8000))),
            ("grid, 2,000", thread_gain(replace(MODEL, nodes=GRID), rule_and_exceptions(2000))),
        ]:
            print(f"Two threads, {name}: {gain:.2f}x (target 1.7)")
