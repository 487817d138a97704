"""Our stored fits of ATRIUM and its variants, to the experiments of 1998 and 2002."""

from typing import NamedTuple, cast

from catmodels.core.model import Model
from catmodels.core.trials import Trials
from catmodels.fitting.evolution import evolve
from catmodels.fitting.fitter import fit
from catmodels.fitting.objectives import SquaredError
from catmodels.fitting.stored import Case, StoredSearch, Values
from catmodels.models.alcove import ALCOVE
from catmodels.models.atrium import ATRIUM
from catmodels.studies.erickson_kruschke import extrapolation, frequency, grid, sequel

Bounds = dict[str, tuple[float, float]]
N_LEARNERS = 16
GENERATIONS = 70


class Variant(NamedTuple):
    """A model before fitting, and the `bounds` that it has beyond its default ranges."""

    model: Model
    bounds: Bounds


# Wider nodes can fit by blowing up.
_NARROW: Bounds = {"specificity": (0.5, 30)}
_SALIENCE: Bounds = {"initial_attention": (0, 1)}
# APPLE's similarity is at most one half, so its weights may learn four times as fast.
_APPLE: Bounds = {"apple_gain": (0.5, 20), "exemplar_rate": (0.004, 4), "gate_rate": (0.004, 40)}
# With alike rules, faster attention fits only the trial orders that the search was given.
_STEADY: Bounds = _NARROW | {"attention_rate": (0.0001, 0.5)}
_TWO_RULES = ATRIUM(rule_dimension=(0, 1))
VARIANTS: dict[Case, Variant] = {
    ("sequel", "ALCOVE"): Variant(ALCOVE(wrong_teacher=0, distance_scale=0.5), _NARROW | _SALIENCE),
    ("sequel", "told the rule"): Variant(ATRIUM(rule_dimension=1), _NARROW),
    ("sequel", "two rules"): Variant(_TWO_RULES, _STEADY),
    ("sequel", "one cost"): Variant(_TWO_RULES, _STEADY | {"rule_cost": (0.1, 10)}),
    ("sequel", "costs"): Variant(_TWO_RULES, _NARROW | {"relative_costs": (0.1, 10)}),
    ("sequel", "biases"): Variant(_TWO_RULES, _NARROW | {"relative_biases": (-6, 6)}),
    ("extrapolation", "usual"): Variant(grid.atrium(), _NARROW),
    ("extrapolation", "APPLE"): Variant(grid.atrium(apple_gain=4), _NARROW | _APPLE),
    ("frequency", "usual"): Variant(grid.atrium(), {}),
}


def fitted(study: str) -> dict[str, Model]:
    """The stored fits for "sequel", "extrapolation" or "frequency", by name."""
    cases = [case for case in VARIANTS if case[0] == study]
    if not cases:
        raise ValueError(f"study must be 'sequel', 'extrapolation' or 'frequency', not {study!r}")
    return {case[1]: _model(case, FITS.result(*case).values) for case in cases}


def _model(case: Case, values: Values) -> Model:
    """The entries of a vector are stored one by one, with names like `relative_costs[0]`."""
    settings: dict[str, float | list[float]] = {}
    for name in {entry.partition("[")[0] for entry in values}:
        entries = [value for entry, value in values.items() if entry.startswith(f"{name}[")]
        settings[name] = entries or values[name]
    return VARIANTS[case].model._with(settings)


def _data(case: Case, seed: int) -> tuple[Trials, SquaredError]:
    if case[0] == "frequency":  # its learners have over twice as many trials
        return frequency.trials(N_LEARNERS // 2, seed), frequency.objective()
    study = sequel if case[0] == "sequel" else extrapolation
    return study.trials(N_LEARNERS, seed), study.objective()


def _loss(case: Case, values: Values, seed: int) -> float:
    trials, objective = _data(case, seed)
    return objective(_model(case, values).simulate(trials))


def _search(case: Case, seed: int) -> Values:
    model, bounds = VARIANTS[case]
    trials, objective = _data(case, seed)
    if case == ("sequel", "one cost"):  # evolution misses its narrow optimum
        start = _model(case, FITS.result("sequel", "two rules").values)
        best = fit(start, trials, objective, bounds=bounds, effort=0.5, seed=seed)
    elif case[0] == "frequency":
        best = fit(model, trials, objective, effort=0.5, seed=seed)
    else:
        best = evolve(model, trials, objective, bounds, generations=GENERATIONS, seed=seed)
    return {name: cast(float, value) for name, value in best.parameters.items()}


FITS = StoredSearch("sequel-fits", ("study", "model"), list(VARIANTS), _search, _loss)
