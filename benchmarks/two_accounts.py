"""Redo the long searches behind the chapter "Two accounts, one test". Name parts to run only those.

A study's name refits its models and rewrites their rows of data/two-accounts-fits.csv. The part
"structures" searches every structure, where the chapter searches the small ones.
"""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
from scipy.optimize import differential_evolution

import catmodels as cm
from catmodels.fitting.problem import Problem
from catmodels.fitting.space import search_space
from catmodels.studies import two_accounts

STORE = Path(__file__).parents[1] / "data" / "two-accounts-fits.csv"
FULL_FITS = {"extrapolation": 4, "frequency": 1}  # more where they are quick


def best_fit(study: str, name: str) -> cm.Fit:
    """Differential evolution, finished by `fit`. On the rectangles a full `fit` often beats it."""
    given = two_accounts.problem(study, name)
    problem, model = Problem(given["trials"], given["objective"]), given["model"]
    space = search_space(model, problem.groups[0], False, bounds=given["bounds"])
    evolved = differential_evolution(
        lambda points: problem.losses(model, space.values(points.T), points.shape[1]).clip(max=99),
        [(0, 1)] * space.width,
        strategy="randtobest1bin",
        maxiter=60,
        popsize=10,
        mutation=(0.4, 0.9),
        recombination=0.9,
        polish=False,
        updating="deferred",
        vectorized=True,
        rng=0,
    )
    fits = [cm.fit(**given | {"model": space.model_at(model, evolved.x)}, effort=0.1)]
    n_fits = FULL_FITS.get(study, 0)
    if name == "shift":  # it is quick, and a failure should not be the search's fault
        n_fits *= 3
    fits += [cm.fit(**given, seed=seed) for seed in range(n_fits)]
    return min(fits, key=lambda fit: fit.loss)


def stochastic_fit(study: str, mixing: cm.ATRIUM) -> cm.Fit:
    """Drawing a module makes the objective jump, so start from the mixing gate's best values."""
    start = replace(mixing, stochastic_gate=True)
    return cm.fit(**two_accounts.problem(study, "stochastic ATRIUM") | {"model": start}, effort=0.1)


def refit(study: str) -> None:
    fits = {name: best_fit(study, name) for name in ("ALCOVE", "shift", "ATRIUM")}
    fits["stochastic ATRIUM"] = stochastic_fit(study, fits["ATRIUM"].model)
    print(study, *fits.values(), sep="\n", flush=True)
    stored = pd.read_csv(STORE)
    rows = [(study, name, *pair) for name, fit in fits.items() for pair in fit.parameters.items()]
    table = pd.concat(
        [stored[stored["study"] != study], pd.DataFrame(rows, columns=stored.columns)]
    )
    table.sort_values("study", kind="stable").to_csv(STORE, index=False, float_format="%.4g")


def structures() -> None:
    models = two_accounts.fitted("patterns")
    found = [structure for size in range(2, 17) for structure in two_accounts.structures(size)]
    print(f"The best of {len(found):,} structures:")
    print(two_accounts.search(models["ATRIUM"], models["shift"], found).head(10).round(3))


if __name__ == "__main__":
    for part in sys.argv[1:] or [*two_accounts.STUDIES, "structures"]:
        structures() if part == "structures" else refit(part)
