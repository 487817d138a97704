"""Time `fit_population`, and measure its accuracy on simulated populations.

    python benchmarks/population.py [real] [ridge] [rivals] [scaling] [coverage]

Times are CPU seconds, after compiling. `real`, `ridge` and `rivals` need the published data.
"""

import resource
import sys
import time
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

import catmodels as cm

CUBE = np.array(list(product((0, 1), repeat=3)))
ATRIUM = cm.ATRIUM(rule_dimension=[0, 1, 2])

# Each parameter's median, and the standard deviation of its logarithm over people.
POPULATIONS = {
    cm.ALCOVE: {
        "specificity": (4, 0.3),
        "decisiveness": (2.5, 0.3),
        "association_rate": (0.05, 0.5),
        "attention_rate": (0.1, 0.5),
    },
    cm.LearningCurve: {"halfway": (30, 0.7), "steepness": (2, 0.3)},
}


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def drawn(model, n_people, rng):
    spreads = POPULATIONS[model].items()
    return pd.DataFrame({x: median * rng.lognormal(0, sd, n_people) for x, (median, sd) in spreads})


def oracle(model, people, seed):
    """The estimates with the least error that any method can have: it knows the population."""
    values, means = drawn(model, 2048, np.random.default_rng([seed, 1])), []
    for i, responses in enumerate(people.responses):
        forecasts = model().forecast(people.select(i), dict(values.items()))
        chances = forecasts[:, 0, np.arange(len(responses)), responses]
        weights = softmax(np.log(np.fmax(chances, 1e-300)).sum(axis=1))
        means.append(weights @ np.log(values))
    return np.exp(pd.DataFrame(means, columns=values.columns))


def error(found, truth):
    return np.sqrt((np.log(found[truth.columns] / truth) ** 2).mean())


def simulated(model, n_people, seed, blocks=16):
    """Half learn Shepard's type II and half type IV, with log-normal parameters."""
    rng, half = np.random.default_rng(seed), n_people // 2
    problems = [CUBE[:, 0] ^ CUBE[:, 1], CUBE.sum(axis=1) > 1]
    trials = cm.Trials.concatenate(
        [cm.Experiment(CUBE, labels, blocks=blocks).trials(half, seed=seed) for labels in problems]
    )
    truth = drawn(model, 2 * half, rng)
    return cm.simulate_participants(model, trials, truth, seed=seed)[0], truth


def real():
    runs = cm.nosofsky_1994_runs()
    for model in (cm.ALCOVE(), ATRIUM):
        model.simulate(runs.select(0))
        population, seconds = timed(partial(cm.fit_population, model, runs))
        draws, more = timed(lambda p=population: p.people.effective_draws)
        print(f"{population}: {seconds + more:.1f} s, effective draws {draws.median():.0f}", end="")
        print(f" (least {draws.min():.0f}), five folds {timed(population.held_out)[1]:.1f} s")


def ridge(n_seeds=4):
    """ALCOVE's decisiveness and association rate trade off. Do the seeds' intervals agree?"""
    runs = cm.nosofsky_1994_runs()
    for seed in range(n_seeds):
        population, seconds = timed(partial(cm.fit_population, cm.ALCOVE, runs, seed=seed))
        print(f"{population}: {seconds:.1f} s", population.summary().iloc[:, :3].round(3), sep="\n")


def rivals():
    runs = cm.nosofsky_1994_runs()
    data = [runs.select(runs.about.position == 1), cm.kruschke_1993_runs(), cm.devraj_2024_runs()]
    for trials in data:
        table, seconds = timed(partial(cm.compare_populations, {"ALCOVE": cm.ALCOVE}, trials))
        print(f"{trials}: {seconds:.0f} s", table.round(2).to_string(), sep="\n")


def scaling():
    for n_people in (100, 1000, 10_000):
        people, _ = simulated(cm.ALCOVE, n_people, seed=0, blocks=8)
        _, seconds = timed(lambda people=people: cm.fit_population(cm.ALCOVE, people).people)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{n_people} people, 64 trials each: {seconds:.1f} s, peak {peak:.0f} MB")


def coverage(n_populations=6, n_people=60):
    for model, parameters in POPULATIONS.items():
        names, medians, rows = list(parameters), [m for m, _ in parameters.values()], []
        for seed in range(n_populations):
            people, truth = simulated(model, n_people, seed)
            population = cm.fit_population(model, people, seed=seed)
            found, typical = population.people, population.summary().loc[names]
            low, high = (
                found[[name + end for name in names]].to_numpy() for end in ("_low", "_high")
            )
            row = {
                "people covered": ((low <= truth) & (truth <= high)).mean(),
                "typical covered": (typical.typical_low <= medians)
                & (medians <= typical.typical_high),
                "error": error(found, truth),
                "error of oracle": error(oracle(model, people, seed), truth),
            }
            if seed == 0:  # these are slow
                row["error apart"] = error(cm.fit_participants(model, people), truth)
            rows.append(pd.DataFrame(row).astype(float))
        table = pd.concat(rows).groupby(level=0, sort=False).mean()
        table.loc["all"] = table.mean()
        print(model.__name__, table.round(2).to_string(), sep="\n")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, ridge, rivals, scaling, coverage)}
    for part in sys.argv[1:] or parts:
        parts[part]()
