"""What a model did on each trial."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from catmodels import checks
from catmodels.checks import Floats
from catmodels.trials import Trials


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A model's choice `probabilities` on some `trials`: (learners, trials, categories).

    If learners differ in their numbers of trials, per-trial arrays are masked on the padding, so
    that averages leave it out.
    """

    trials: Trials
    probabilities: Floats

    _NOT_PER_TRIAL = ("trials", "nodes", "final_attention")

    def __post_init__(self) -> None:
        expected = (*self.trials.categories.shape, self.trials.n_categories)
        if np.shape(self.probabilities) != expected:
            raise ValueError(
                f"probabilities must have the shape (learners, trials, categories) = {expected}, "
                f"not {np.shape(self.probabilities)}"
            )
        if self.trials.lengths.min() == self.trials.n_trials:
            return
        for name in {entry.name for entry in fields(self)}.difference(self._NOT_PER_TRIAL):
            if (array := getattr(self, name)) is not None:
                mask = np.zeros(np.shape(array), dtype=bool)
                mask[~self.trials.present] = True
                object.__setattr__(self, name, np.ma.array(np.where(mask, 0, array), mask=mask))

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {self.trials!r}"

    def check(self) -> None:
        """Raise `ValueError` unless the probabilities are 0 or more, and sum to 1 on each trial."""
        rows = np.asarray(self.probabilities)[self.trials.present]
        if not (rows.min() >= 0 and np.abs(rows.sum(axis=1) - 1).max() < 1e-6):
            raise ValueError("the model's probabilities must be 0 or more and sum to 1")

    def respond(self, seed: int = 0) -> Trials:
        """Simulated participants: the trials, with one response drawn for each."""
        self.check()
        rng = np.random.default_rng(checks.count("seed", seed, low=0))
        thresholds = np.asarray(self.probabilities).cumsum(axis=2)[..., :-1]
        uniform = rng.random((*thresholds.shape[:2], 1))
        return self.trials.with_responses((uniform >= thresholds).sum(axis=2))

    def to_frame(self) -> pd.DataFrame:
        """The trials' table, with a `p_` column for each category and any recorded state."""
        present = self.trials.present
        columns = {name: np.asarray(array)[present] for name, array in self._columns().items()}
        return self.trials.to_frame().assign(**columns)

    def _columns(self) -> dict[str, Floats]:
        return _split("p", self.trials.labels, self.probabilities)


@dataclass(frozen=True, eq=False, repr=False)
class NetworkRun(Run):
    """A run of ALCOVE or one of its relatives.

    - `nodes`: (learners, nodes, dimensions), masked where a learner has fewer than the others.
    - `final_attention`: (learners, dimensions), after the last trial.
    - `attention`: (learners, trials, dimensions), as each trial began. Needs `record=True`.
    - `weights`: (learners, trials, categories, nodes), likewise.

    With attention learned per node, both attention arrays have a nodes axis before the last.
    """

    nodes: Floats
    final_attention: Floats
    attention: Any
    weights: Any

    def _columns(self) -> dict[str, Floats]:
        if self.attention is None or self.attention.ndim > 3:
            return super()._columns()
        return super()._columns() | _split("attention", self.trials.dimensions, self.attention)


@dataclass(frozen=True, eq=False, repr=False)
class ATRIUMRun(NetworkRun):
    """A run of ATRIUM. Module 0 is the exemplar module, and the rules follow in order.

    - `shares`: (learners, trials, modules), the gate's probability of using each module.
    - `answers`: (learners, trials, modules, categories), each module's choice probabilities.
    - `boundaries`: (learners, trials, rules), as each trial began. Needs `record=True`.
    """

    shares: Floats
    answers: Floats
    boundaries: Any

    @property
    def gate(self) -> Floats:
        """The exemplar module's share of each response: (learners, trials)."""
        return self.shares[:, :, 0]

    @property
    def exemplar_probabilities(self) -> Floats:
        """The exemplar module's answer: (learners, trials, categories)."""
        return self.answers[:, :, 0]

    @property
    def rule_probabilities(self) -> Floats:
        """The rule module's answer, or several rules' answers mixed by their shares."""
        shares = self.shares[:, :, 1:, None] + 1e-300  # a gate held open gives the rules 0
        return (shares / shares.sum(axis=2, keepdims=True) * self.answers[:, :, 1:]).sum(axis=2)

    def _columns(self) -> dict[str, Floats]:
        return (
            super()._columns()
            | {"gate": self.gate}
            | _split("rule_p", self.trials.labels, self.rule_probabilities)
            | _split("exemplar_p", self.trials.labels, self.exemplar_probabilities)
        )


def _split(prefix: str, names: tuple[Any, ...], array: Floats) -> dict[str, Floats]:
    return {f"{prefix}_{name}": array[:, :, index] for index, name in enumerate(names)}
