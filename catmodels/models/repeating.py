"""Memory of one's own answers, which can be added to any model."""

import copy
from dataclasses import dataclass, field, fields, make_dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catmodels.core import checks
from catmodels.core.checks import Floats, Mask
from catmodels.core.memory import once_per_trials
from catmodels.core.model import DivergenceError, Model, Sets, as_model
from catmodels.core.parameters import Choice, Range, Traits, parameter
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials

LIMIT = 100  # of `repeat`, either way
SLIPS = 0.02  # keep a random model's paths alive when a response contradicts them


def repeating(model: Any) -> Any:
    """The model with one more parameter, `repeat`. A class gives a class, and a model a model.

    `repeat` is added to the log odds of whatever the learner last answered to the same stimulus.
    What the model learns is unchanged.
    """
    if "repeat" in as_model(model)._fields():
        raise ValueError(f"{model!r} has a parameter called repeat already")
    if isinstance(model, type):
        return _class_for(model)
    return _rebuild(type(model), _values(model))


@dataclass(frozen=True, kw_only=True)
class _Repeating(Model):
    """`repeating` gives a subclass the fields of one `kind` of model, so that fits can see them."""

    repeat: float = parameter(0.5, Range(-2, 4), low=-LIMIT, high=LIMIT)
    kind: ClassVar[type]

    def __post_init__(self) -> None:
        self._keep("repeat", checks.number("repeat", self.repeat, -LIMIT, LIMIT))
        for name, value in _values(getattr(self._plain, "own", self._plain)).items():
            self._keep(name, value)  # as the model has checked and tidied it

    @cached_property
    def _plain(self) -> Model:
        values = {name: value for name, value in _values(self).items() if name != "repeat"}
        return as_model(self.kind(**values))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.kind, _values(self))

    @property
    def traits(self) -> Traits:
        return replace(self._plain.traits, uses_responses=True)

    def search_range(self, name: str, trials: Trials) -> Range | None:
        if name == "repeat":
            return super().search_range(name, trials)
        return self._plain.search_range(name, trials)

    def n_entries(self, name: str) -> int | None:
        return None if name == "repeat" else self._plain.n_entries(name)

    def choices(self, trials: Trials) -> dict[str, Choice]:
        return self._plain.choices(trials)

    def held_steady(self) -> Self:
        strict = copy.copy(self)
        strict._keep("_plain", self._plain.held_steady())
        return strict

    def check_trials(self, trials: Trials) -> None:
        self._plain.check_trials(trials)

    def simulate(self, trials: Trials) -> Run:
        """A person's own responses are replayed, and a learner who has none draws them."""
        run = Run(trials, self.simulate_sets(trials, {})[0], responder=self.respond)
        if np.isnan(np.asarray(run.probabilities)[trials.present]).any():
            raise DivergenceError(f"learning diverged in {self}")
        return run

    def simulate_sets(self, trials: Trials, values: Sets) -> Floats:
        return self._sets(self._answered(trials), values, self._plain.simulate_sets)

    def forecast(self, trials: Trials, values: Sets, lapse: ArrayLike = 0) -> Floats:
        chances = self._sets(self._answered(trials), values, self._plain.forecast)
        return chances + np.reshape(lapse, (-1, 1, 1, 1)) * (1 / trials.n_categories - chances)

    def respond(self, trials: Trials, seed: int = 0) -> Trials:
        """Simulated participants: the trials, with one response drawn for each."""
        # A response depends only on earlier ones, so each pass settles at least one more trial.
        people = trials.with_responses(np.zeros_like(trials.responses) - ~trials.present)
        for _ in range(trials.n_trials):
            chances = self._sets(people, {}, self._plain.simulate_sets)[0]
            before, people = people, Run(trials, chances).respond(seed)
            if np.array_equal(before.responses, people.responses):
                break
        return people

    def _answered(self, trials: Trials) -> Trials:
        silent = (trials.responses == NONE).all(axis=1, keepdims=True)
        if not silent.any():
            return trials
        drawn = self.respond(trials, getattr(self, "seed", 0)).responses
        return trials.with_responses(np.where(silent, drawn, trials.responses))

    def _sets(self, trials: Trials, values: Sets, predict: Any) -> Floats:
        columns, _ = self._columns(values)
        repeat = checks.floats("repeat", columns.pop("repeat", [self.repeat]), "sets", -LIMIT)
        checks.number("repeat", repeat.max(), high=LIMIT)
        if self._plain.traits.random:  # one path's answer may be certain, and could not be swayed
            chances = self._plain.forecast(trials, columns, SLIPS)
        else:
            chances = predict(trials, columns)
        odds = chances * np.where(last_answers(trials), np.exp(repeat)[:, None, None, None], 1)
        totals = (odds @ np.ones(trials.n_categories))[..., None]
        return odds / np.where(trials.present[..., None], totals, 1)


@once_per_trials
def last_answers(trials: Trials) -> Mask:
    """Marks the latest answer to each trial's stimulus: (learners, trials, categories)."""
    learner = np.indices(trials.responses.shape)[0].ravel()
    same = [learner, *trials.stimuli.reshape(len(learner), -1).T]
    answers = pd.Series(trials.responses.ravel()).where(lambda response: response != NONE)
    last = answers.groupby(same).shift().groupby(same).ffill().to_numpy()
    return last.reshape(*trials.responses.shape, 1) == np.arange(trials.n_categories)


@cache
def _class_for(kind: type) -> type:
    own = [
        (
            f.name,
            f.type,
            field(
                default=f.default,
                default_factory=f.default_factory,
                repr=f.repr,
                metadata=f.metadata,
            ),
        )
        for f in fields(kind)
    ]
    about = {"kind": kind, "__doc__": f"`{kind.__name__}`, with memory of its own answers."}
    made = make_dataclass(
        f"Repeating{kind.__name__}",
        own,
        bases=(_Repeating,),
        namespace=about,
        frozen=True,
        kw_only=True,
    )
    made.__module__ = __name__
    return made


def _rebuild(kind: type, values: dict[str, Any]) -> Any:
    return _class_for(kind)(**values)


def _values(model: Any) -> dict[str, Any]:
    return {entry.name: getattr(model, entry.name) for entry in fields(model)}
