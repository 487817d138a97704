"""What every model is: a frozen set of checked parameters that turns trials into a run."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache, wraps
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from catmodels.core import checks
from catmodels.core.checks import Floats, Integers
from catmodels.core.memory import once_per_trials
from catmodels.core.parameters import Choice, Range, Traits
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials

MAX_VALUES = 500_000_000  # in one array of results: 4 GB

Sets = Mapping[str, ArrayLike]  # each varied parameter's value in every set
Declared = Mapping[str, Mapping[str, Any]]  # what a model says about each of its fields


class DivergenceError(ValueError):
    """Learning overshot further on every trial, so the run means nothing."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """The base of all models. To write one, start from `Learner`.

    A model that has no use for a trial loop can instead define `simulate` alone.
    """

    def __init_subclass__(cls) -> None:
        author = next(kind for kind in cls.__mro__ if "simulate" in vars(kind))
        own = vars(author)
        if (author is cls or not issubclass(author, Model)) and "simulate_sets" not in own:
            # An inherited shortcut would skip whatever this `simulate` does.
            cls.simulate = _signed(own["simulate"])  # type: ignore[method-assign]
            for name in ("simulate_sets", "forecast", "respond"):
                setattr(cls, name, vars(cls).get(name, own.get(name, vars(Model)[name])))

    def __post_init__(self) -> None:
        for entry in fields(self):
            name, value, about = entry.name, getattr(self, entry.name), entry.metadata
            if "limits" in about:
                self._keep(name, checks.number(name, value, *about["limits"]))
            elif "axes" in about and value is not None:
                array = checks.floats(name, value, about["axes"], about["low"])
                rows = array.tolist()
                self._keep(name, tuple(map(tuple, rows) if array.ndim > 1 else rows))
            elif isinstance(entry.default, bool) and not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name} must be True or False, not {value!r}")

    def _keep(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _with(self, changes: Mapping[str, Any]) -> Self:
        return replace(self, **changes)

    @property
    def traits(self) -> Traits:
        """What kind of model this is. A subclass may simply set `traits = Traits(...)`."""
        return Traits()

    @classmethod
    def search_ranges(cls) -> dict[str, Range]:
        """The default search range of each parameter that can be fitted."""
        declared = _declared(cls)  # type: ignore[arg-type]
        return {k: about["search"] for k, about in declared.items() if about.get("search")}

    def search_range(self, name: str, trials: Trials) -> Range | None:
        """One parameter's default range on some trials, if it has one."""
        return self._fields()[name].get("search")

    def n_entries(self, name: str) -> int | None:
        """How many numbers a vector parameter holds, or None for a plain number."""
        value = getattr(self, name)
        return len(value) if np.ndim(value) else None

    def choices(self, trials: Trials) -> dict[str, Choice]:
        """The settings that, while None, are for each person's responses to settle."""
        return {}

    def held_steady(self) -> Self:
        """The model as a search tries it. Learning that overshoots may then count as divergence."""
        return self

    def simulate(self, trials: Trials) -> Run:
        """Answer each trial, and then learn from its feedback."""
        raise NotImplementedError(f"{type(self).__name__} must define simulate(trials)")

    def simulate_sets(self, trials: Trials, values: Sets) -> Floats:
        """Probabilities under many parameter sets: (sets, learners, trials, categories).

        `values` gives each varied parameter's value in every set. A set that diverges is NaN
        throughout. What stands on a short learner's padding has no meaning.
        """
        return self._set_by_set(trials, values, lambda model: model.simulate(trials).probabilities)

    def forecast(self, trials: Trials, values: Sets, lapse: ArrayLike = 0) -> Floats:
        """As `simulate_sets`, but the chance of each response given the person's earlier ones.

        Multiplied over trials, these are the likelihood: a random model averages over its paths.
        `lapse`, one number or one for each set, is the chance of a blind guess.
        """
        if self.traits.random:
            raise ValueError("a random model must be a Learner, so that its paths can be averaged")
        probabilities = self.simulate_sets(trials, values)
        guessing = np.asarray(lapse).reshape(-1, 1, 1, 1)
        if np.count_nonzero(guessing):
            probabilities *= 1 - guessing
            probabilities += guessing / trials.n_categories
        return probabilities

    def respond(self, trials: Trials, seed: int = 0) -> Trials:
        """Simulated participants: the trials, with one response drawn for each."""
        # If answers depend on earlier responses, each pass settles at least one more trial.
        people = trials.with_responses(np.full(trials.categories.shape, NONE))
        for _ in range(trials.n_trials + 1):
            before, people = people, Run(trials, self.simulate(people).probabilities).respond(seed)
            if np.array_equal(before.responses, people.responses):
                return people
        raise ValueError(f"{self} looks at a response before giving it, so it cannot be simulated")

    def check_trials(self, trials: Trials) -> None:
        """Raise `ValueError` unless the model can take these trials."""
        checks.kind("trials", trials, Trials)
        name, traits = type(self).__name__, self.traits
        if trials.n_categories > traits.max_categories:
            raise ValueError(
                f"{name} takes at most {traits.max_categories} categories, "
                f"but these trials have {trials.n_categories}"
            )
        if traits.max_levels < np.inf and (n_levels := _n_levels(trials)).max() > traits.max_levels:
            raise ValueError(
                f"{name} takes at most {traits.max_levels} values on a dimension, "
                f"but {trials.dimensions[n_levels.argmax()]} has {n_levels.max()}"
            )

    def _fields(self) -> Declared:
        return _declared(type(self))  # type: ignore[arg-type]

    def _columns(self, values: Sets) -> tuple[dict[str, NDArray[Any]], int]:
        """The values as arrays, and the number of sets. No values mean one set: the model's own."""
        columns = {name: np.atleast_1d(column) for name, column in values.items()}
        if unknown := columns.keys() - self._fields().keys():
            raise ValueError(f"the model has no parameter called {min(unknown)!r}")
        sizes = {len(column) for column in columns.values()} or {1}
        if len(sizes) > 1:
            raise ValueError("values must give the same number of values for each parameter")
        return columns, sizes.pop()

    def _set_by_set(self, trials: Trials, values: Sets, run: Callable[[Self], Floats]) -> Floats:
        columns, n_sets = self._columns(values)
        result = results("probabilities", n_sets, *trials.categories.shape, trials.n_categories)
        result[:] = np.nan
        for i in range(n_sets):
            changes = {name: column[i : i + 1].tolist()[0] for name, column in columns.items()}
            with suppress(DivergenceError, ArithmeticError):
                result[i] = run(self._with(changes))
        return result


@cache
def _declared(kind: type[Model]) -> Declared:
    return {entry.name: dict(entry.metadata) for entry in fields(kind)}


def results(name: str, *shape: int) -> Floats:
    """An array of zeros for a model to fill, unless it would be too large."""
    if (size := math.prod(shape)) > MAX_VALUES:
        raise ValueError(
            f"{name} would hold {size:,} numbers, over the limit of {MAX_VALUES:,}; "
            "simulate fewer learners or parameter sets at a time"
        )
    return np.zeros(shape)


@once_per_trials
def _n_levels(trials: Trials) -> Integers:
    return np.array([len(pd.unique(values)) for values in trials.stimuli[trials.present].T])


def _signed(simulate: Callable[..., Any]) -> Callable[..., Run]:
    """Make a `simulate` give a run that knows its model, and so how to draw responses."""

    @wraps(simulate)
    def signed(self: Model, trials: Trials, *arguments: object, **options: object) -> Run:
        self.check_trials(trials)
        run = simulate(self, trials, *arguments, **options)
        if not isinstance(run, Run):
            run = Run(trials, np.asarray(run, dtype=float))
        return replace(run, responder=self.respond)

    return signed


@dataclass(frozen=True)
class _Borrowed(Model):
    """Any dataclass that has a `simulate` method, seen as a `Model`."""

    own: Any

    def simulate(self, trials: Trials) -> Run:
        return self.own.simulate(trials)

    def n_entries(self, name: str) -> int | None:
        return Model.n_entries(self.own, name)

    def _fields(self) -> Declared:
        return Model._fields(self.own)

    def _with(self, changes: Mapping[str, Any]) -> Self:
        return type(self)(replace(self.own, **changes))


def as_model(model: object) -> Model:
    """A `Model`, from one, from its class, or from any dataclass that has a `simulate` method."""
    if not is_dataclass(model) or not hasattr(model, "simulate"):
        raise ValueError(f"model must be a dataclass with a simulate method, not {model!r}")
    instance = model() if isinstance(model, type) else model
    return instance if isinstance(instance, Model) else _Borrowed(instance)
