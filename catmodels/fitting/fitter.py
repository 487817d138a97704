"""Fit one set of parameters to some data."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import repeat

import numpy as np

from catmodels.core.checks import Floats
from catmodels.core.model import DivergenceError, as_model
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.fitting.axes import Bound
from catmodels.fitting.forecasts import (
    N_SEEDS,
    Lapsing,
    Simulator,
    has_own_lapse,
    reseeded,
)
from catmodels.fitting.mixture import mixture
from catmodels.fitting.objectives import Likelihood, Objective
from catmodels.fitting.problem import Problem
from catmodels.fitting.progress import progress_bar
from catmodels.fitting.search import Optimizer, Search
from catmodels.fitting.space import ModelOrClass, Space, search_space
from catmodels.fitting.surface import Surface

AGREEMENT = 0.1  # two starts agree if this close in log-likelihood
RELATIVE_AGREEMENT = 0.01  # or within this share of another loss
# A random model is scored on the seeds that follow its own. These serve the search instead.
_SEARCH_SEED = N_SEEDS
_JUDGING_SEEDS = range(N_SEEDS + 1, N_SEEDS + 5)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The best-fitting `model`, its `loss`, and how the search went.

    `start_losses` is where each start of the search ended, best first. `monte_carlo_error` is the
    standard error of a random model's loss, and 0 for any other.
    """

    model: Simulator
    loss: float
    monte_carlo_error: float
    start_losses: tuple[float, ...]
    problem: Problem
    space: Space
    point: Floats

    def __repr__(self) -> str:
        digits = 3 + int(math.log10(max(1, self.problem.n_responses / 100)) / 2)
        values = ", ".join(
            f"{name}={value:.{digits}g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self.parameters.items()
        )
        loss = f"{self.loss:.{digits + 1}g}"
        if self.monte_carlo_error:
            loss += f" (Monte Carlo error {self.monte_carlo_error:.2g})"
        return (
            f"Fit of {type(self.model).__name__}({values})\n"
            f"loss {loss}; starts {'agreed' if self.starts_agreed else 'disagreed'}; "
            f"on a bound: {', '.join(self.on_bound) or 'none'}"
        )

    @cached_property
    def lapse(self) -> float:
        """The chance of a blind guess, fixed or fitted. For several objectives, the first's."""
        fitted = self.space.lapse_at(self.point)
        return self.fixed_lapse if fitted is None else fitted

    @property
    def fixed_lapse(self) -> float:
        """The `lapse`, or NaN if it is fitted or left to a parameter of the model's own."""
        return self.space.fixed_lapse(self.problem.terms[0][0])

    @property
    def parameters(self) -> dict[str, Hashable]:
        """The fitted values. A vector's entries are named like `attention[0]`."""
        return self.space.entries(self.model, self.lapse)

    @cached_property
    def runs(self) -> list[Run]:
        """What the fit predicts on each set of trials, lapses included."""
        return self.problem.runs(self.model, self.space.lapse_at(self.point))

    @property
    def run(self) -> Run | list[Run]:
        """What the fit predicts on the trials, or a list of runs on a list of trials."""
        return self.runs if isinstance(self.problem.trials, list) else self.runs[0]

    @property
    def starts_agreed(self) -> bool:
        """Whether a second start came within 0.1 of the log-likelihood, or 1% of another loss."""
        if not self.space.width:
            return True
        best, *others = self.start_losses
        margin = AGREEMENT if self.problem.by_trial else 2 * AGREEMENT
        if not (self.problem.by_trial or self.problem.by_count):
            margin = RELATIVE_AGREEMENT * abs(best) + 1e-8
        return bool(others) and others[0] <= best + margin + 2 * self.monte_carlo_error

    @property
    def on_bound(self) -> tuple[str, ...]:
        """The parameters that ended on a bound, and might have gone further."""
        values = {axis: getattr(self.model, axis.name, self.lapse) for axis in self.space.axes}
        return tuple(name for axis, value in values.items() for name in axis.on_bound(value))

    @property
    def n_parameters(self) -> int:
        """The free numbers, and one more for each setting that was chosen from several."""
        n_chosen = sum(len(values) > 1 for values in self.space.choices.values())
        return self.space.width + (0 if as_model(self.model).traits.descriptive else n_chosen)

    @property
    def n_trials(self) -> int:
        """The number of responses scored. This and the next three need a likelihood or G²."""
        return (
            self.problem.n_responses
            if self.problem.by_trial
            else round(self.problem.scored().sum())
        )

    @property
    def log_likelihood(self) -> float:
        """The natural log of the probability of the responses."""
        return self.problem.log_likelihood(self.loss)

    @property
    def aic(self) -> float:
        """Akaike's information criterion. Lower is better."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Lower is better."""
        return self.n_parameters * math.log(self.n_trials) - 2 * self.log_likelihood


def fit(
    model: ModelOrClass,
    trials: Trials | Sequence[Trials],
    objective: Objective | Sequence[Objective] | None = None,
    *,
    free: Iterable[str] | None = None,
    fixed: Mapping[str, object] | None = None,
    bounds: Mapping[str, Bound] | None = None,
    choices: Mapping[str, Iterable[Hashable]] | None = None,
    effort: float = 1,
    seed: int = 0,
    optimizer: Optimizer | None = None,
    progress: bool | None = None,
) -> Fit:
    """Find the parameters that minimize `objective`, by a seeded global search and a local finish.

    - `model`: a class or an instance. An instance keeps whatever is not free, and its own values
      are among the points tried.
    - `trials`: a `Trials`, or a list of them that share the parameters.
    - `objective`: a function from a run to a loss; `Likelihood()` by default. With a list of
      trials it is given a list of runs, or it can be a list too, whose losses are added.
    - `free`: the names to vary. By default, the model's usual ones.
    - `fixed`: values to hold, by name.
    - `bounds`: `(low, high)` or a `Range`, by name. A bounded parameter is free. In these three,
      "lapse" can be named too.
    - `choices`: values to try in turn, by name, for settings that are no smooth number. Under a
      likelihood, what a model leaves open, such as its rule, is chosen in this way for one
      learner, and summed over for each of several.
    - `effort`: multiplies the number of points searched, from 0.01 to 100.
    - `optimizer`: a function like `scipy.optimize.differential_evolution`, to search in our place.
    - `progress`: whether long work shows a bar. By default it does where someone is watching.
    """
    problem, search = Problem(trials, objective), Search(effort, seed, optimizer)
    alone = problem.by_trial and sum(group.n_learners for group in problem.groups) == 1
    space = search_space(model, problem.groups[0], alone, free, fixed, bounds, choices)
    with progress_bar(progress, desc="Fitting", unit=" sets") as bar:
        return checked_fit(problem, space, search, bar.update)


def checked_fit(
    problem: Problem, space: Space, search: Search, count: Callable[[int], object] = int
) -> Fit:
    """`solve`, refusing a result whose probabilities are no good."""
    lapse_given = any(term.lapse_given for term, _ in problem.likelihoods)
    space.check_lapse(lapse_given)
    if has_own_lapse(space.model) and not lapse_given:
        space = replace(space, lapse=0.0)
    best = solve(problem, space, search, count)
    for run in best.runs:
        run.check()
    for (term, _), run in zip(problem.terms, best.runs, strict=False):
        if isinstance(term, Likelihood):
            term.log_likelihood(run)  # refuses impossible responses
    return best


def solve(
    problem: Problem, space: Space, search: Search, count: Callable[[int], object] = int
) -> Fit:
    """Search the space once for each combination of choices, and keep the best."""
    variants = space.variants()
    # A search finds the luck of whatever paths it is shown, so others judge its results.
    searched = [reseeded(variant, [_SEARCH_SEED])[0] for variant in variants]
    found = search.ends([Surface(problem, space, model, count) for model in searched])
    ends = []
    for variant, points in zip(variants, found, strict=True):
        if len(points):
            judges = [Surface(problem, space, one) for one in reseeded(variant, _JUDGING_SEEDS)]
            losses = np.mean([judge.steady_losses(points) for judge in judges], axis=0).tolist()
            ends += [end for end in zip(losses, points, repeat(variant)) if end[0] < math.inf]
    if not ends:
        raise DivergenceError(
            "learning overshot, diverged or gave NaN at every point; lower the learning rates "
            "or their bounds"
        )
    ends.sort(key=lambda end: end[0])
    _, point, variant = ends[0]
    model, lapse = space.model_at(variant, point), space.lapse_at(point)
    random = as_model(model).traits.random
    loss, error = _random_loss(problem, model, lapse) if random else (problem.loss(model, lapse), 0)
    return Fit(model, loss, error, tuple(end[0] for end in ends), problem, space, point)


def _random_loss(problem: Problem, model: Simulator, lapse: float | None) -> tuple[float, float]:
    """A random model's loss over several seeds, and its standard error."""
    if not problem.by_forecast:
        losses = [problem.loss(one, lapse) for one in reseeded(model, range(N_SEEDS))]
        return float(np.mean(losses)), float(np.std(losses, ddof=1) / math.sqrt(N_SEEDS))
    # Likelihoods are averaged, not their logarithms. The error is the jackknife's.
    loss, leaving_one_out = 0.0, np.zeros(N_SEEDS)
    for term, trials in problem.likelihoods:
        parts = Lapsing(model=model, lapse=term.lapse if lapse is None else lapse).forecasts(trials)
        score = partial(Likelihood(term.scored, lapse=0).losses, trials)
        loss += score(mixture(trials, parts))[0]
        for i in range(N_SEEDS):
            leaving_one_out[i] += score(mixture(trials, parts[:i] + parts[i + 1 :]))[0]
    return float(loss), float(leaving_one_out.std() * math.sqrt(N_SEEDS - 1))
