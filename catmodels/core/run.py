"""What a model did on each trial."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catmodels.core import streams
from catmodels.core.checks import Floats
from catmodels.core.trials import NONE, Trials

PER_LEARNER = {"per_learner": True}  # marks a field of a run that has no axis of trials


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A model's choice `probabilities` on some `trials`: (learners, trials, categories).

    If learners differ in their numbers of trials, per-trial arrays are masked on the padding, so
    that averages leave it out. Under the mask they are NaN.
    """

    trials: Trials
    probabilities: Floats

    # For a model whose answers may depend on its responses, and so must be drawn in turn.
    responder: Callable[[Trials, int], Trials] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        expected = (*self.trials.categories.shape, self.trials.n_categories)
        if np.shape(self.probabilities) != expected:
            raise ValueError(
                f"probabilities must have the shape (learners, trials, categories) = {expected}, "
                f"not {np.shape(self.probabilities)}"
            )
        if not isinstance(self.probabilities, np.ndarray):
            object.__setattr__(self, "probabilities", np.array(self.probabilities, dtype=float))
        if self.trials.lengths.min() == self.trials.n_trials:
            return
        for entry in fields(self):
            array = getattr(self, entry.name)
            if isinstance(array, np.ndarray) and entry.metadata != PER_LEARNER:
                padding = np.zeros(array.shape, dtype=bool)
                padding[~self.trials.present] = True
                object.__setattr__(self, entry.name, masked(array, padding))

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {self.trials!r}"

    def check(self) -> None:
        """Raise `ValueError` unless the probabilities are 0 or more, and sum to 1 on each trial."""
        rows = np.asarray(self.probabilities)[self.trials.present]
        if not (rows.min() >= 0 and np.abs(rows.sum(axis=1) - 1).max() < 1e-6):
            raise ValueError("the model's probabilities must be 0 or more and sum to 1")

    def respond(self, seed: int = 0) -> Trials:
        """Simulated participants: the trials, with one response drawn for each."""
        if self.responder is not None:
            return self.responder(self.trials, seed)
        self.check()
        thresholds = np.asarray(self.probabilities).cumsum(axis=2)[..., :-1]
        uniform = streams.uniforms(seed, "responses", self.trials)[..., None]
        return self.trials.with_responses((uniform >= thresholds).sum(axis=2))

    def response_log_probabilities(self) -> Floats:
        """The log probability of each response given, and 0 for none: (learners, trials)."""
        responses = self.trials.responses
        chosen = np.take_along_axis(np.asarray(self.probabilities), responses[..., None], axis=2)
        with np.errstate(divide="ignore"):
            return np.log(np.where(responses == NONE, 1, chosen[..., 0]))

    def to_frame(self) -> pd.DataFrame:
        """The trials' table, with a `p_` column for each category and any recorded state."""
        present = self.trials.present
        columns = {name: np.asarray(array)[present] for name, array in self._columns().items()}
        return self.trials.to_frame().assign(**columns)

    def _columns(self) -> dict[str, Floats]:
        return named_columns("p", self.trials.labels, self.probabilities)


def masked(array: Floats, padding: NDArray[np.bool_]) -> Floats:
    """Hide padding, with NaN beneath so that it can never pass for data."""
    return np.ma.array(np.where(padding, np.nan, array), mask=padding, fill_value=np.nan)


def named_columns(prefix: str, names: Iterable[Hashable], array: Floats) -> dict[str, Floats]:
    """A (learners, trials) column for each name on the last axis."""
    return {f"{prefix}_{name}": array[:, :, index] for index, name in enumerate(names)}
