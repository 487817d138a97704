"""A fitted population: its tables, and its predictions of people whom it has not seen."""

from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from catmodels.core import checks, streams
from catmodels.core.checks import Floats, Integers
from catmodels.core.model import as_model
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.fitting.forecasts import Simulator
from catmodels.fitting.objectives import Likelihood
from catmodels.fitting.participants import row_labels
from catmodels.fitting.population import person
from catmodels.fitting.population.rounds import RELIABLE, SETTLED, fit_some
from catmodels.fitting.population.sample import Sample
from catmodels.fitting.population.spread import Draws, Estimate
from catmodels.fitting.table import Fits, Source, fingerprint

if TYPE_CHECKING:
    from arviz import InferenceData

QUANTILES = {"": 0.5, "_low": 0.05, "_high": 0.95}
FORECAST = person.Budget(512, 150, 10)  # for predicting one person
_N_POPULATIONS = 4096  # drawn for the intervals of the population
_N_MIXED = 64  # and for each person's posterior


class Population:
    """What `fit_population` found. Every interval is a central 90% one."""

    def __init__(self, sample: Sample, draws: Draws, estimate: Estimate) -> None:
        self._sample, self._draws, self._estimate = sample, draws, estimate
        self._held_out: dict[int, tuple[Run, Floats]] = {}

    def __repr__(self) -> str:
        sample, unreliable = self._sample, (~self.people.reliable).sum()
        what = "people" if sample.owners.max() + 1 == len(sample.runs) else "runs"
        advice = f"; {unreliable} with too few draws, so raise effort" if unreliable else ""
        if not self.converged:
            advice = "; not converged, so raise effort"
        return f"Population({type(self.model).__name__}, {len(sample.runs)} {what}{advice})"

    @property
    def model(self) -> Simulator:
        """The model, holding the values that were not fitted."""
        return self._sample.space.model

    @property
    def trials(self) -> Trials:
        """What was fitted."""
        return self._sample.trials

    @property
    def converged(self) -> bool:
        """Whether the last round began within a standard error of the mode."""
        return self._estimate.distance < SETTLED

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of `fit_population` that would fit another model in the same way."""
        sample = self._sample
        names = ("scored", "per", "seed", "effort", "n_jobs", "progress")
        known = {"conditions": list(sample.design.levels), "covariates": list(sample.design.scales)}
        return known | {name: getattr(sample, name) for name in names}

    @property
    def names(self) -> list[str]:
        """The values that vary over people."""
        return [entry for axis in self._sample.space.axes for entry in axis.entries]

    @cached_property
    def people(self) -> Fits:
        """A row each: every parameter's posterior median, with `NAME_low` and `NAME_high`.

        `effective_draws` says how many independent draws that posterior rests on, and `reliable`
        whether they are enough. Then come the columns of `trials.about`. The table's own methods
        use the medians.
        """
        sample, parts = self._sample, []
        spreads = self._estimate.others(_N_MIXED, sample.seed)
        for draws in self._draws.chunks():
            weights = np.mean([spread.weigh(draws)[1] for spread in spreads], axis=0)
            values = self._values(draws.scores.mT.astype(float)).transpose(2, 0, 1)
            parts.append([_quantiles(one, weights) for one in values])
        table: dict[str, ArrayLike] = {"participant": pd.Series(list(sample.runs))}
        found = {name: np.hstack([part[i] for part in parts]) for i, name in enumerate(self.names)}
        table |= {name: median for name, (median, _, _) in found.items()}
        table["n_trials"] = sample.totals(np.ones(1)).astype(int)
        for name, (_, low, high) in found.items():
            table |= {f"{name}_low": low, f"{name}_high": high}
        effective = self._estimate.best.effective(self._draws)
        table |= {
            "effective_draws": effective,
            "reliable": (effective >= RELIABLE) | (not self.names),
        }
        if sample.space.lapse is not None:
            table["fixed_lapse"] = sample.space.lapse
        about = row_labels(sample.trials, dict(sample.runs), sample.per, sample.space)
        about = about.rename(columns=lambda name: f"about_{name}" if name in table else name)
        people = Fits(pd.concat([pd.DataFrame(table), about], axis=1))
        people._source = Source(self.model, self.trials)
        return people

    def summary(self, **known: object) -> pd.DataFrame:
        """A row for each parameter: the `typical` person's value, its interval, and people's range.

        From `people_low` to `people_high` lie 90% of people. Name conditions or covariates, as in
        `summary(task="filtration")`, to describe such people. The rest are taken at their middle.
        """
        row, best = self._sample.design.row(known), self._estimate.best
        typical = np.quantile(self._typical(row), list(QUANTILES.values()), axis=0)
        everyone = person.Normal(row @ best.effects, best.factor).draw(_N_POPULATIONS, self._rng())
        spread = np.quantile(self._values(everyone), [0.05, 0.95], axis=0)
        columns = [*(f"typical{suffix}" for suffix in QUANTILES), "people_low", "people_high"]
        index = pd.Index(self.names, name="parameter")
        return pd.DataFrame(np.vstack([typical, spread]).T, index, columns)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """How the typical value differs between conditions, or with a covariate.

        A row for each contrast and parameter has the `difference`, its `low` and `high`, and the
        `chance_positive`. A covariate's contrast is a rise of one standard deviation.
        """
        rows = []
        for contrast, first, second in self._sample.design.contrasts():
            differences = (self._typical(first) - self._typical(second)).T
            for name, one in zip(self.names, differences, strict=True):
                interval = np.quantile(one, list(QUANTILES.values()))
                rows.append([contrast, name, *interval, np.mean(one > 0)])
        columns = ["contrast", "parameter", "difference", "low", "high", "chance_positive"]
        return pd.DataFrame(rows, columns=columns).set_index(["contrast", "parameter"])

    def draw_people(self, trials: Trials, seed: int = 0) -> pd.DataFrame:
        """Parameters for new people, one for each in `trials`, to give `simulate_participants`."""
        sample, best = self._others(trials), self._estimate.best
        noise = self._rng(seed).standard_normal((len(sample.rows), len(best.factor)))
        values = self._values(sample.rows @ best.effects + noise @ best.factor.T)
        table = pd.DataFrame(values, columns=self.names)
        table.insert(0, "participant", pd.Series(list(sample.runs)))
        if sample.space.lapse is not None:
            table["fixed_lapse"] = sample.space.lapse
        if sample.per == "person":
            table["n_runs"] = [len(chosen) for chosen in sample.runs.values()]
        return table

    def predict(self, trials: Trials) -> Run:
        """A run for new people. Each trial's probabilities use only that person's earlier trials.

        For people who were in the fit, use `predict_held_out`.
        """
        sample = self._others(trials)
        return _predict(sample, [self._estimate] * len(sample.runs))[0]

    def predict_held_out(self, folds: int = 5) -> Run:
        """Predict everyone who was fitted, each from a population fitted to the other `folds`."""
        return self._cross_validated(folds)[0]

    def held_out(self, folds: int = 5) -> pd.DataFrame:
        """A row for each person: the `held_out_log_likelihood` of `predict_held_out`.

        `effective_draws` is the fewest on which their predictions rested.
        """
        sample, (run, fewest) = self._sample, self._cross_validated(folds)
        trials, scored = sample.trials, sample.scored
        Likelihood(scored, lapse=0).log_likelihood(run)  # refuses a probability of 0
        by_run = pd.DataFrame(
            {
                "participant": [trials.people[chosen[0]] for chosen in sample.runs.values()],
                "n_trials": sample.totals(np.ones(1)).astype(int),
                "held_out_log_likelihood": sample.totals(
                    np.where(scored, run.response_log_probabilities(), 0)
                ),
                "effective_draws": fewest,
            }
        )
        joined = {"n_trials": "sum", "held_out_log_likelihood": "sum", "effective_draws": "min"}
        table = by_run.groupby("participant", sort=False).agg(joined).reset_index()
        return table.assign(fitted_to=fingerprint(trials, scored))

    def to_arviz(self, n_draws: int = 500) -> "InferenceData":
        """Joint draws of each person's `NAME`, of `NAME_typical`, and of any `NAME_difference`."""
        try:
            import arviz
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError('to_arviz needs: python -m pip install "arviz<1"') from error
        sample, rng = self._sample, self._rng()
        spreads = self._estimate.others(checks.count("n_draws", n_draws), sample.seed)
        spreads = [spreads[i] for i in rng.permutation(n_draws)]
        scores = np.empty((len(spreads), *self._draws.scores.shape[:2]))
        for spread, row in zip(spreads, scores, strict=True):
            row[:] = np.vstack(
                [_pick(d.scores, spread.weigh(d)[1], rng) for d in self._draws.chunks()]
            )
        effects = np.array([spread.effects for spread in spreads])
        groups = {"": self._values(scores), "_typical": self._values(effects[:, 0])}
        coords = {"participant": list(map(str, sample.runs))}
        if contrasts := list(sample.design.contrasts()):
            coords["contrast"] = [name for name, _, _ in contrasts]
            gaps = [self._values(a @ effects) - self._values(b @ effects) for _, a, b in contrasts]
            groups["_difference"] = np.stack(gaps, axis=1)
        axes = {"": ["participant"], "_typical": [], "_difference": ["contrast"]}
        entries = [(name, i, suffix) for suffix in groups for i, name in enumerate(self.names)]
        return arviz.from_dict(
            {name + suffix: groups[suffix][None, ..., i] for name, i, suffix in entries},
            coords=coords,
            dims={name + suffix: axes[suffix] for name, _, suffix in entries},
        )

    def _cross_validated(self, folds: int) -> tuple[Run, Floats]:
        sample, n_people = self._sample, self._sample.owners.max() + 1
        if n_people < 2:
            raise ValueError("these runs are all one person's, so nobody can be held out")
        folds = min(checks.count("folds", folds, 2), n_people)
        if folds not in self._held_out:
            fold_of = _deal(sample, folds)
            others = (np.flatnonzero(fold_of != fold) for fold in range(folds))
            estimates = [fit_some(sample, self._draws, self._estimate, rest) for rest in others]
            self._held_out[folds] = _predict(sample, [estimates[fold] for fold in fold_of])
        return self._held_out[folds]

    def _others(self, trials: Trials) -> Sample:
        checks.kind("trials", trials, Trials)
        for name, fitted in {
            "dimensions": self.trials.n_dimensions,
            "categories": self.trials.n_categories,
        }.items():
            if (given := getattr(trials, f"n_{name}")) != fitted:
                raise ValueError(f"the population was fitted to {fitted} {name}, not {given}")
        as_model(self.model).check_trials(trials)
        return replace(self._sample, trials=trials, scored=Likelihood().mask(trials))

    def _values(self, scores: Floats) -> Floats:
        """From (..., scores) to (..., names)."""
        if not self.names:
            return scores
        points = scipy.special.ndtr(scores.reshape(-1, scores.shape[-1]))
        values = np.column_stack(list(self._sample.space.values(points).values()))
        return values.reshape(*scores.shape[:-1], -1)

    def _typical(self, row: Floats) -> Floats:
        """Posterior draws of the values at the mean score: (draws, names)."""
        return self._values(row @ self._effect_draws)

    @cached_property
    def _effect_draws(self) -> Floats:
        return self._estimate.effects(_N_POPULATIONS, self._sample.seed)

    def _rng(self, seed: int | None = None) -> np.random.Generator:
        return np.random.default_rng(self._sample.seed if seed is None else seed)


def _predict(sample: Sample, estimates: list[Estimate]) -> tuple[Run, Floats]:
    """Everyone's predictions, each from their own estimate, and their fewest effective draws."""
    trials = sample.trials
    priors = ((i, estimate.newcomer(sample.rows[i])) for i, estimate in enumerate(estimates))
    work = partial(person.predict, budget=sample.budget(FORECAST))
    probabilities, fewest = np.zeros((*trials.categories.shape, trials.n_categories)), []
    results = sample.each(work, priors, len(estimates))
    for (found, effective), chosen in zip(results, sample.runs.values(), strict=True):
        runs = np.split(found, trials.lengths[chosen].cumsum()[:-1])
        for learner, part in zip(chosen, runs, strict=True):
            probabilities[learner, : len(part)] = part
        fewest.append(effective)
    return Run(trials, probabilities), np.array(fewest)


def _deal(sample: Sample, folds: int) -> Integers:
    """The fold of each of the sample's runs. A person's runs stay together."""
    _, firsts = np.unique(sample.owners, return_index=True)
    learners = np.array([chosen[0] for chosen in sample.runs.values()])[firsts]
    order = streams.keys(sample.seed, "folds", sample.trials)[learners, 0].argsort()
    return (order.argsort() % folds)[sample.owners]


def _quantiles(values: Floats, weights: Floats) -> Floats:
    """(quantiles, people), from weighted (people, draws)."""
    return np.quantile(values, list(QUANTILES.values()), 1, weights=weights, method="inverted_cdf")


def _pick(scores: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """One of each person's draws: (people, scores)."""
    picks = (weights.cumsum(axis=1)[:, :-1] < rng.random((len(weights), 1))).sum(axis=1)
    return scores[np.arange(len(picks)), :, picks]
