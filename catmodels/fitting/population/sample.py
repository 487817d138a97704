"""The people of one data set, and the work that is shared out among them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from catmodels.compiled.lanes import WIDTH
from catmodels.core.checks import Floats, Integers, Mask
from catmodels.core.model import as_model
from catmodels.core.trials import Trials
from catmodels.fitting.population.design import Design, Runs
from catmodels.fitting.population.person import Budget, Normal, Person
from catmodels.fitting.progress import progress_bar
from catmodels.fitting.space import Space
from catmodels.fitting.table import Per, units

Result = TypeVar("Result")
SLOW_EFFORT = 0.25  # for a model that follows many paths, or takes its sets one at a time


@dataclass(frozen=True)
class Sample:
    """Some `trials`, the responses among them that are `scored`, and how they are to be fitted."""

    trials: Trials
    scored: Mask
    space: Space
    design: Design
    per: Per
    seed: int
    effort: float
    n_jobs: int | None
    progress: bool | None

    @cached_property
    def runs(self) -> Runs:
        """Each thing that has parameters of its own, and the positions of its learners."""
        return units(self.trials, self.per)

    @cached_property
    def _learners(self) -> list[list[int]]:
        return list(self.runs.values())

    @cached_property
    def rows(self) -> Floats:
        """The design's row for each of the `runs`."""
        return self.design.rows(self.trials, self.runs)

    @cached_property
    def owners(self) -> Integers:
        """A number for the person behind each of the `runs`."""
        return pd.factorize(pd.Series(self.trials.people))[0][[i[0] for i in self.runs.values()]]

    def budget(self, usual: Budget, times: float = 1) -> Budget:
        """A budget, scaled by the effort."""
        if not self.space.width and not as_model(self.space.model).traits.random:
            return Budget(2, 1, 1)  # there is nothing to average over
        traits = as_model(self.space.model).traits
        scale = times * self.effort * (1 if traits.batched and not traits.random else SLOW_EFFORT)
        return Budget(
            WIDTH * max(2, math.ceil(scale * usual.size / WIDTH)), scale * usual.enough, usual.waves
        )

    def each(
        self, work: Callable[..., Result], given: Iterable[tuple[int, *tuple[Normal, ...]]], n: int
    ) -> Iterator[Result]:
        """Do some work through joblib for `n` people, each a position and `work`'s normals."""
        jobs = (delayed(work)(self.person([i]), *rest) for i, *rest in given)
        results = Parallel(self.n_jobs, return_as="generator")(jobs)
        return iter(progress_bar(self.progress, iterable=results, total=n))

    def person(self, positions: Iterable[int]) -> Person:
        """Some of the `runs`, taken to share one set of parameters."""
        learners = [learner for i in positions for learner in self._learners[i]]
        trials = self.trials.select(learners)
        return Person(self.space, trials, self.scored[learners, : trials.n_trials], self.seed)

    def totals(self, by_trial: Floats) -> Floats:
        """The sum over each of the `runs` of some (learners, trials), where they are scored."""
        by_learner = np.where(self.scored, by_trial, 0).sum(axis=1)
        return np.array([by_learner[chosen].sum() for chosen in self.runs.values()])
