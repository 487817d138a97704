"""What a model with lapses expects of each response, given the person's earlier ones."""

from collections.abc import Iterable
from dataclasses import Field, dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from catmodels.core import streams
from catmodels.core.checks import Floats
from catmodels.core.model import DivergenceError, Model, Sets, as_model
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials
from catmodels.fitting.mixture import mixture

LAPSE = 0.02  # the default chance of a blind guess: with two categories, a slip costs at most 4.6
N_SEEDS = 8  # on which a random model's fit is scored


class Simulator(Protocol):
    """A `Model`, or any other dataclass that has a `simulate` method."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def simulate(self, trials: Trials) -> Run | ArrayLike: ...


def changed(model: Simulator, **changes: object) -> Simulator:
    """The model with other values."""
    return replace(model, **changes)


def has_own_lapse(model: Simulator) -> bool:
    """Whether "lapse" names one of the model's parameters. A fit then adds no second one."""
    return "lapse" in model.__dataclass_fields__


def with_lapse(probabilities: Floats, lapse: ArrayLike) -> Floats:
    """Mix in blind guesses. Categories are on the last axis."""
    return probabilities + np.asarray(lapse) * (1 / probabilities.shape[-1] - probabilities)


def reseeded(model: Simulator, offsets: Iterable[int]) -> list[Simulator]:
    """A random model on other paths, from seeds that follow its own. Any other is listed once."""
    if not as_model(model).traits.random:
        return [model]
    return [changed(model, seed=vars(model)["seed"] + offset) for offset in offsets]


def forecast(model: Simulator, trials: Trials, values: Sets, lapse: ArrayLike = 0) -> Floats:
    """`Model.forecast`, summed for each learner over the choices that the model leaves open."""
    settled = _settled(model, trials)
    parts = [as_model(one).forecast(trials, values, lapse) for one, _ in settled]
    return mixture(trials, parts, np.array([chances for _, chances in settled]))


def _settled(model: Simulator, trials: Trials) -> list[tuple[Simulator, Floats]]:
    """The model under each way to settle its choices, with every learner's chance of that way."""
    ways = [(model, np.ones(trials.n_learners))]
    for name, choice in as_model(model).choices(trials).items():
        if getattr(model, name) is None:
            ways = [
                (changed(one, **{name: value}), chances * column)
                for one, chances in ways
                for value, column in zip(choice.values, choice.chances.T, strict=True)
                if column.any()
            ]
    return ways


@dataclass(frozen=True, kw_only=True)
class Lapsing(Model):
    """A `model` that guesses blindly on a share `lapse` of trials, and learns as usual."""

    model: Simulator
    lapse: float

    def simulate(self, trials: Trials) -> Run:
        """The model's own run, with the guesses mixed in."""
        run = as_model(self.model).simulate(trials)
        return replace(run, probabilities=with_lapse(np.asarray(run.probabilities), self.lapse))

    def forecasts(self, trials: Trials) -> list[Floats]:
        """A random model's forecast from each of several seeds, or another model's only one."""
        models = reseeded(self.model, range(N_SEEDS))
        return [forecast(model, trials, {}, self.lapse) for model in models]

    def predict(self, trials: Trials) -> Run:
        """The run whose probabilities, multiplied over the responses, are the likelihood."""
        model = as_model(self.model)
        if model.traits.random or len(_settled(self.model, trials)) > 1:
            # An average over paths or rules has no one gate or set of weights to show.
            run = Run(trials, mixture(trials, self.forecasts(trials))[0])
            if np.isnan(run.probabilities[trials.present]).any():
                raise DivergenceError(f"learning diverged in {self.model}")
        else:
            run = self.simulate(trials)
        return replace(run, responder=Responders((self,) * trials.n_learners))

    def draw(self, trials: Trials, seed: int) -> Trials:
        """Simulated participants. A model that uses its own responses is told of its guesses."""
        model = as_model(self.model)
        if not self.lapse:
            return model.respond(trials, seed)
        if not model.traits.random:
            return self.respond(trials, seed)
        path = int(streams.keys(seed, "paths", trials)[0, 0] >> 33)
        return replace(self, model=changed(self.model, seed=path)).respond(trials, seed)

    def settle(self, trials: Trials, seed: int) -> "Lapsing":
        """One learner, with each open choice drawn by its chances."""
        models, chances = zip(*_settled(self.model, trials), strict=True)
        uniform = streams.uniforms(seed, "choices", trials)[0, 0]
        return replace(self, model=models[(np.cumsum(chances)[:-1] <= uniform).sum()])


@dataclass(frozen=True)
class Responders:
    """Draws the responses of a run that has lapses mixed in, from a model for each learner."""

    models: tuple[Lapsing, ...]

    @property
    def lapses(self) -> Floats:
        """Each learner's lapse."""
        return np.array([model.lapse for model in self.models])

    def __call__(self, trials: Trials, seed: int) -> Trials:
        responses = np.full(trials.categories.shape, NONE)
        for i, model in enumerate(self.models):
            one = trials.select(i)
            responses[i, : one.n_trials] = model.settle(one, seed).draw(one, seed).responses[0]
        return trials.with_responses(np.ma.masked_equal(responses, NONE))
