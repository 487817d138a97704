"""Time the fitter and check what it finds. Name parts to run only those.

The parts are group, real, wide, never-repeating, own, misses, held-out and many.
The real runs are downloaded, or read from the folder that CATMODELS_DATA names.
"""

import re
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import catmodels as cm
from catmodels.studies import shepard

CATLEARN = cm.ALCOVE(
    specificity=5.8219, decisiveness=1.9539, association_rate=0.0754, attention_rate=0.9856
)
# For each model, the effort of the search that its default is held to, and the step of its sample.
LONGER = {
    **dict.fromkeys([cm.ALCOVE, cm.APPLE, cm.RuleModel, cm.RuleModule, cm.GCM], (16, 1)),
    **dict.fromkeys([cm.ExemplarModel, cm.PrototypeModel, cm.Shift, cm.ATRIUM], (4, 1)),
    **dict.fromkeys([cm.DecisionBound, cm.OneDimensionBound, cm.ConjunctionBound], (16, 2)),
    **dict.fromkeys([cm.RationalModel, cm.LearningCurve], (16, 2)),
    **dict.fromkeys([cm.SUSTAIN, cm.HypothesisSampler, cm.RulesAndExemplars], (4, 2)),
    **dict.fromkeys([cm.RULEX, cm.COVIS], (4, 2)),
}
Row = tuple[str, str, str]


def timed(function, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    return result, time.perf_counter() - wall, time.process_time() - cpu


def group() -> list[Row]:
    trials = shepard.trials(orders=100)
    objective = cm.SquaredError(shepard.error_curves, shepard.observed())
    to_beat = objective(CATLEARN.simulate(trials))
    cm.fit(cm.ALCOVE, trials, objective, effort=0.01)  # loads scipy
    best, wall, cpu = timed(cm.fit, cm.ALCOVE, trials, objective)
    return [
        ("ALCOVE on Nosofsky et al. 1994", f"{wall:.1f} s ({cpu:.1f} CPU s)", "under 3 s"),
        ("its SSE", f"{best.loss:.5f}", f"at most {to_beat:.5f}, from catlearn's best values"),
    ]


def real() -> list[Row]:
    runs = cm.real_runs.nosofsky_1994_runs()
    cm.fit_participants(cm.ALCOVE, runs.select(0))  # loads the kernel and scipy
    _, wall, cpu = timed(cm.fit_participants, cm.ALCOVE, runs)
    return [("ALCOVE on 240 real runs", f"{wall:.1f} s ({cpu:.1f} CPU s)", "under 3.5 s")]


def wide() -> list[Row]:
    rng = np.random.default_rng(0)
    items, attention = rng.random((30, 18)), rng.dirichlet(np.ones(18))
    orders = cm.Experiment(items, items @ attention > 0.5, blocks=10).trials(1)
    person = cm.GCM(specificity=10, attention=attention).simulate(orders).respond()
    cm.fit(cm.GCM, person, effort=0.01)
    _, wall, cpu = timed(cm.fit, cm.GCM, person)
    return [("GCM, 18 dimensions, 300 trials", f"{wall:.1f} s ({cpu:.1f} CPU s)", "under 2 s")]


def never_repeating() -> list[Row]:
    rng = np.random.default_rng(0)
    categories = rng.integers(0, 2, (1, 600))
    stimuli = rng.normal(5, 1.2, (1, 600, 2)) + categories[..., None] * [2, -2]
    person = cm.Trials(stimuli, categories, responses=categories)
    cm.fit(cm.ATRIUM, person, free=[])  # loads the kernel
    _, wall, cpu = timed(cm.fit, cm.ATRIUM, person)
    return [("ATRIUM on 600 stimuli", f"{wall:.1f} s ({cpu:.1f} CPU s)", "under 3 s")]


def own() -> list[Row]:
    """The model that docs/extending.md teaches, beside the built-in ALCOVE."""
    page = Path(__file__).parents[1].joinpath("docs", "extending.md").read_text(encoding="utf-8")
    names: dict = {"__name__": __name__}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)[:2]), names)
    runs, seconds = cm.real_runs.nosofsky_1994_runs().select(slice(0, None, 10)), []
    for model in (names["MovingPrototypes"], cm.ALCOVE):
        cm.fit_participants(model, runs.select(0))
        seconds.append(timed(cm.fit_participants, model, runs)[2])
    ratio = f"{seconds[0] / seconds[1]:.1f} times ALCOVE's {seconds[1]:.1f} CPU s"
    return [("A reader's compiled model on 24 real runs", ratio, "at most 5 times")]


def misses() -> list[Row]:
    return [row for model in LONGER for row in misses_of(model, sample(model))]


def sample(model: type[cm.Model]) -> list[cm.Trials]:
    """Runs on which the search was not tuned: some short ones, and two long ones if cheap."""
    # The usual sample showed that these two are rugged, so they are checked on another.
    first, step = 6 if model in (cm.PrototypeModel, cm.Shift) else 4, LONGER[model][1]
    short = [
        cm.real_runs.nosofsky_1994_runs().select(slice(first, None, 9 * step)),
        cm.real_runs.kruschke_1993_runs().select(slice(first, None, 8 * step)),
    ]
    return short if step > 1 else [*short, cm.real_runs.devraj_2024_runs().select([7, 37])]


def misses_of(model: type[cm.Model], studies: list[cm.Trials]) -> list[Row]:
    """How often a longer search does better, and what rounding the fitted values costs."""
    gaps, margins, costs, seconds = [], [], [], np.zeros(2)
    for runs in studies[:1] if model is cm.RULEX else studies:  # it takes only binary features
        fits, _, cpu = timed(cm.fit_participants, model, runs)
        longer, _, longer_cpu = timed(
            cm.fit_participants, model, runs, effort=LONGER[model][0], seed=1
        )
        assert (fits.error == "").all() and (longer.error == "").all()
        printed = fits.copy()
        for name in fits.iloc[:, : fits.columns.get_loc("n_trials")].select_dtypes(float):
            printed[name] = [float(f"{value:.3g}") for value in fits[name]]
        gaps += list(longer.log_likelihood - fits.log_likelihood)
        errors = [table.get("monte_carlo_error", np.zeros(len(table))) for table in (fits, longer)]
        margins += list(0.5 + 2 * np.hypot(*errors))
        costs += list(abs(printed.score().log_likelihood - fits.log_likelihood))
        seconds += cpu, longer_cpu
    name, missed = model.__name__, np.greater(gaps, margins).sum()
    return [
        (
            f"{name}: over 0.5 behind a search {seconds[1] / seconds[0]:.1f}x as long",
            f"{missed} of {len(gaps)}, at worst {max(gaps):.1f}; {seconds[0]:.1f} CPU s",
            "at most 5%",
        ),
        (f"{name}: worst cost of three digits", f"{max(costs):.2f}", "under 1"),
    ]


def held_out() -> list[Row]:
    """Separate fits to both problems of each person, with a quarter of each run held out."""
    runs = cm.real_runs.nosofsky_1994_runs()
    models = {"ALCOVE": cm.ALCOVE, "shift": cm.Shift, "ATRIUM": cm.ATRIUM(rule_dimension=[0, 1, 2])}
    tables = {}
    for name, model in models.items():
        fits = cm.fit_participants(model, runs, held_out=0.25)
        totals = fits.groupby("person")[["n_trials", "held_out_log_likelihood"]].sum(min_count=2)
        tables[name] = totals.reset_index(names="participant")
    result = cm.compare_participants(tables, by="held_out_log_likelihood")
    line = "{mean:.2f}, behind by {gap:.2f} (SE {standard_error:.2f}), wins {wins:.0f}"
    return [
        (f"{name}: held-out log-likelihood a person", line.format(**row), "none")
        for name, row in result.iterrows()
    ]


def simulated_class(n_people: int) -> Row:
    orders = replace(shepard.experiment(4), blocks=16, frequencies=1).trials(n_people)
    people = cm.ALCOVE(association_rate=0.1).simulate(orders).respond()
    cm.fit_participants(cm.ALCOVE, people.select(0))  # loads the kernel and scipy
    fits, wall, cpu = timed(cm.fit_participants, cm.ALCOVE, people)
    assert (fits.error == "").all()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    result = f"{wall:.0f} s, {1000 * cpu / n_people:.0f} CPU ms each, {peak:.0f} MB"
    return f"{n_people:,} people x 128 trials, one process", result, "same ms each, under 1 GB"


def many() -> list[Row]:
    # A fresh process for each size, so that peak memory belongs to one batch.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(simulated_class, [100, 1000, 10_000]))


def main() -> None:
    parts = {
        "group": group,
        "real": real,
        "wide": wide,
        "never-repeating": never_repeating,
        "own": own,
        "misses": misses,
        "held-out": held_out,
        "many": many,
    }
    rows = [row for name in sys.argv[1:] or parts for row in parts[name]()]
    print(pd.DataFrame(rows, columns=["measure", "result", "target"]).to_string(index=False))


if __name__ == "__main__":
    main()
