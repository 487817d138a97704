"""The book's own contest: predict each response of people who were left out of the fit.

Each entry is fitted to one half of a study's people, and predicts the other half. The scores are
stored, and `python -m catmodels.studies.next_response` computes them again.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from catmodels import datasets
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.files import real_runs
from catmodels.fitting.population.fitter import fit_population
from catmodels.fitting.population.result import Population
from catmodels.fitting.space import ModelOrClass
from catmodels.models.alcove import ALCOVE
from catmodels.models.baselines import LearningCurve
from catmodels.models.repeating import repeating
from catmodels.models.rules_and_exemplars import RulesAndExemplars
from catmodels.models.sampler import HypothesisSampler

SEED = 0
TABLE = "next-response-scores"
CONDITIONS = {"Nosofsky": ["problem_type"], "Kruschke": ["condition"], "Devraj": []}


class Entry(NamedTuple):
    """A model, its `fixed` values, whether it is `told` the condition, and its fit's `effort`."""

    model: ModelOrClass
    fixed: dict[str, float] | None = None
    told: bool = False
    effort: float = 1


NO_RULES = {"trust": 0.0, "switching": 0.0}
NO_EXEMPLARS = dict.fromkeys(
    ["learning", "forgetting", "habit", "habit_fading", "specificity"], 0.0
)
NO_LAST_TRIAL = {"alternation": 0.0, "following": 0.0}
ENTRIES = {
    "learning curve": Entry(LearningCurve),
    "informed curve": Entry(repeating(LearningCurve), told=True),
    "ALCOVE": Entry(ALCOVE),
    "rules and exemplars": Entry(RulesAndExemplars),
    "repeating ALCOVE": Entry(repeating(ALCOVE)),
    "hypothesis sampler": Entry(HypothesisSampler, effort=0.25),
    "without rules": Entry(RulesAndExemplars, NO_RULES, effort=0.5),
    "without exemplars": Entry(RulesAndExemplars, NO_EXEMPLARS, effort=0.5),
    "without the last trial": Entry(RulesAndExemplars, NO_LAST_TRIAL, effort=0.5),
}


class Halves(NamedTuple):
    """The people on whom models are developed and fitted, and those who are kept for the test."""

    development: Trials
    test: Trials


def people(study: str) -> Trials:
    """Everyone in a study. Of Nosofsky et al.'s runs, only each person's first problem is used."""
    _check(study)
    if study == "Nosofsky":
        runs = real_runs.nosofsky_1994_runs()
        return runs.select(runs.about["position"] == 1)
    return real_runs.kruschke_1993_runs() if study == "Kruschke" else real_runs.devraj_2024_runs()


def halves(study: str) -> Halves:
    """A study's people, with each condition dealt at random into two halves."""
    everyone = people(study)
    shuffled = everyone.about.take(np.random.default_rng(SEED).permutation(everyone.n_learners))
    dealt = shuffled.sort_values(CONDITIONS[study], kind="stable").index.to_numpy()
    return Halves(everyone.select(np.sort(dealt[::2])), everyone.select(np.sort(dealt[1::2])))


def fit(study: str, entry: Entry) -> Population:
    """An entry, fitted to a study's development half."""
    return fit_population(
        entry.model,
        halves(study).development,
        fixed=entry.fixed,
        conditions=CONDITIONS[study] if entry.told else (),
        effort=entry.effort,
        seed=SEED,
    )


def log_likelihoods(run: Run) -> pd.Series:
    """The summed log probability of each learner's responses."""
    totals = run.response_log_probabilities().sum(axis=1)
    return pd.Series(totals, pd.Index(run.trials.participants, name="participant"))


def score(study: str, entry: Entry) -> pd.Series:
    """The log likelihood of each person in a study's test half."""
    return log_likelihoods(fit(study, entry).predict(halves(study).test))


def scores(study: str) -> pd.DataFrame:
    """The stored `score` of every entry: (people, entries)."""
    _check(study)
    rows = datasets.load(TABLE).query("study == @study").astype({"participant": str})
    return rows.pivot(index="participant", columns="model", values="log_likelihood")[list(ENTRIES)]


def leads(scores: pd.DataFrame, over: str = "learning curve") -> pd.DataFrame:
    """Each entry's mean `lead` for a person over one of them, and its `standard_error`."""
    differences = scores.drop(columns=over).sub(scores[over], axis=0)
    return pd.DataFrame({"lead": differences.mean(), "standard_error": differences.sem()})


def targets(scores: pd.DataFrame, name: str = "rules and exemplars") -> pd.Series:
    """An entry beside the two targets: twice ALCOVE's lead, and 3 standard errors."""
    over_curve = leads(scores)["lead"]
    lead, error = leads(scores, over="informed curve").loc[name].to_numpy()
    return pd.Series(
        {
            "Lead over the curve": over_curve[name],
            "Target: twice ALCOVE's": 2 * over_curve["ALCOVE"],
            "Lead over the informed curve": lead,
            "Target: three standard errors": 3 * error,
        }
    )


def as_stored(study: str, name: str, found: pd.Series) -> pd.DataFrame:
    """One entry's scores as rows of the stored table."""
    rows = found.round(3).rename("log_likelihood").reset_index()
    rows = rows.assign(study=study, model=name, effort=ENTRIES[name].effort, seed=SEED)
    return rows[["study", "model", "effort", "seed", "participant", "log_likelihood"]]


def regenerate() -> None:
    """Fit and score every entry again, and rewrite the stored table."""
    cases = product(CONDITIONS, ENTRIES)
    table = pd.concat(as_stored(study, name, score(study, ENTRIES[name])) for study, name in cases)
    table.to_csv(datasets.path(TABLE), index=False, lineterminator="\n")


def _check(study: str) -> None:
    if study not in CONDITIONS:
        raise ValueError(f"study must be one of {', '.join(CONDITIONS)}, not {study!r}")


if __name__ == "__main__":
    regenerate()
