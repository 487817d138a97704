"""SUSTAIN, which makes a new cluster when it is surprised. Equations have its paper's numbers."""

from dataclasses import dataclass
from math import exp, log
from typing import Any, NamedTuple

import numpy as np

from catmodels.compiled.driver import Task
from catmodels.compiled.jit import equation
from catmodels.core import checks
from catmodels.core.checks import Floats, Integers
from catmodels.core.learner import Record, Shapes
from catmodels.core.parameters import Range, Vector, array_setting, parameter
from catmodels.core.trials import NONE, Trials
from catmodels.models import equations as eq
from catmodels.models.clusters import (
    Clustering,
    Dimensions,
    SUSTAINRun,
    after_each_trial,
    largest,
    read,
)

LEAST_TUNING = 1e-9  # a distant outlier could otherwise drive it below 0


class Clusters(NamedTuple):
    """The clusters so far. The arrays have room for more, and `size` says how much is used."""

    dimensions: Dimensions
    size: Integers
    positions: Floats  # (clusters, dimensions, values); a continuous dimension uses the first
    categories: Integers
    weights: Floats  # (clusters, categories)
    tuning: Floats
    learned: Integers  # the cluster that took the latest training item
    winner: Integers  # this and the rest are working space for one trial
    strength: Floats
    seen: Floats
    activations: Floats
    outputs: Floats
    probabilities: Floats


@equation
def gap(state: Clusters, j: int, i: int) -> float:
    """Eq. 4: the distance from cluster j on dimension i.

    On a nominal dimension, half the summed gaps come to the cluster's share of the other values.
    """
    if state.dimensions.n_values[i]:
        return 1.0 - state.positions[j, i, int(state.seen[i])]
    return abs(state.seen[i] - state.positions[j, i, 0])


@equation
def match(tuning: float, distance: float, worst: float) -> float:
    """exp(-tuning x distance). Most distances are 0 or 1, and `worst` is its value at 1."""
    if distance * (1 - distance) == 0:
        return 1 - distance + distance * worst
    return exp(-tuning * distance)


@equation
def activate(state: Clusters, focus: float) -> None:
    """Eq. 5: a mean of the matches on each dimension, weighted by tuning^focus."""
    n, sharpest, total = state.size[0], 0.0, 0.0
    for i in range(len(state.tuning)):
        sharpest = max(sharpest, state.tuning[i])
    state.activations[:n] = 0.0
    for i in range(len(state.tuning)):
        tuning = state.tuning[i]
        worst, attention = exp(-tuning), exp(focus * log(tuning / sharpest))  # cannot overflow
        total += attention
        for j in range(n):
            state.activations[j] += attention * match(tuning, gap(state, j, i), worst)
    for j in range(n):
        state.activations[j] /= total


@equation
def compete(state: Clusters, competition: float) -> None:
    """Eqs. 6 and 7: the most active cluster, weakened by its rivals, alone drives the outputs."""
    m = state.winner[0] = largest(state.activations, state.size[0])
    top, inhibition = state.activations[m], 1.0
    for j in range(state.size[0]):
        if j != m and state.activations[j] > 0:
            inhibition += exp(competition * log(state.activations[j] / top))
    state.strength[0] = top / inhibition
    for k in range(len(state.outputs)):
        state.outputs[k] = state.weights[m, k] * state.strength[0]


@equation
def move(state: Clusters, j: int, rate: float) -> None:
    """Eq. 12: cluster j goes some of the way to the stimulus."""
    for i in range(len(state.seen)):
        n_values = state.dimensions.n_values[i]
        for v in range(max(n_values, 1)):
            target = 1.0 * (v == state.seen[i]) if n_values else state.seen[i]
            state.positions[j, i, v] += rate * (target - state.positions[j, i, v])


@equation
def recruit(state: Clusters, category: int) -> None:
    """Add a cluster on the stimulus, with weights of 0."""
    new = state.size[0]
    state.size[0], state.categories[new], state.activations[new] = new + 1, category, 1.0
    move(state, new, 1.0)


@dataclass(frozen=True, kw_only=True)
class SUSTAIN(Clustering):
    """SUSTAIN (Love, Medin & Gureckis, 2004), for learning with feedback.

    - `focus` (r): how far the most sharply tuned dimensions outweigh the others.
    - `competition` (beta): the higher it is, the less the winning cluster's rivals weaken it.
    - `decisiveness` (d): how surely the largest output is chosen.
    - `learning_rate` (eta): the one rate for positions, tuning and weights.
    - `initial_tuning` (lambda): one number for each dimension, by default 1.
    - `nominal`: the positions of the dimensions whose values are mere names. The others are
      scaled so that the training items span 1.

    The defaults are the paper's for the six types of Shepard, Hovland & Jenkins.
    """

    focus: float = parameter(9.01245, Range(0.1, 30, log=True))
    competition: float = parameter(1.252233, Range(0.1, 30, log=True))
    decisiveness: float = parameter(16.924073, Range(0.1, 50, log=True))
    learning_rate: float = parameter(0.092327, Range(0.001, 1, log=True, rugged=True), high=1)
    initial_tuning: Vector = array_setting(
        "dimensions", LEAST_TUNING, Range(0.1, 10, log=True, free=False)
    )

    def start(self, task: Task) -> Clusters:
        room, n_categories = task.n_trials, task.n_categories
        return Clusters(
            dimensions=task.given,
            size=np.zeros(1, np.int64),
            positions=np.zeros((room, *task.given.values.shape)),
            categories=np.zeros(room, np.int64),
            weights=np.zeros((room, n_categories)),
            tuning=self.initial_tuning.copy(),  # type: ignore[union-attr]
            learned=np.zeros(1, np.int64),
            winner=np.zeros(1, np.int64),
            strength=np.zeros(1),
            seen=np.zeros(task.n_dimensions),
            activations=np.zeros(room),
            outputs=np.zeros(n_categories),
            probabilities=np.zeros(n_categories),
        )

    def answer(self, state: Clusters, stimulus: Floats) -> Floats:
        read(state.dimensions, stimulus, state.seen)
        activate(state, self.focus)
        compete(state, self.competition)
        eq.softmax(state.outputs, self.decisiveness, state.probabilities)  # Eq. 8
        return state.probabilities

    def learn(self, state: Clusters, stimulus: Floats, category: int) -> None:
        """Recruit a cluster if the winner is of the wrong category. Then the winner learns."""
        if state.size[0] == 0 or state.categories[state.winner[0]] != category:
            recruit(state, category)
            compete(state, self.competition)
        m, rate = state.winner[0], self.learning_rate
        for i in range(len(stimulus)):  # Eq. 13
            miss = state.tuning[i] * gap(state, m, i)
            state.tuning[i] = max(state.tuning[i] + rate * exp(-miss) * (1 - miss), LEAST_TUNING)
        move(state, m, rate)
        for k in range(len(state.outputs)):  # Eqs. 9 and 14
            error = eq.teacher(state.outputs[k], k == category, 0.0, True) - state.outputs[k]
            state.weights[m, k] += rate * error * state.strength[0]
        state.learned[0] = m

    def search_range(self, name: str, trials: Trials) -> Range | None:
        """As `Model.search_range`. A fit learns the length of `initial_tuning` from its value."""
        if name == "initial_tuning" and self.initial_tuning is None:
            ones = [1] * trials.n_dimensions
            raise ValueError(f"to fit initial_tuning, start from SUSTAIN(initial_tuning={ones})")
        return super().search_range(name, trials)

    def shown(self, state: Clusters) -> tuple[Any, ...]:
        return state.size, state.learned, state.tuning

    def shapes(self, trials: Trials, given: Dimensions) -> Shapes:
        return {"size": (), "learned": (), "tuning": (trials.n_dimensions,)}

    def make_run(self, trials: Trials, given: Dimensions, record: Record) -> SUSTAINRun:
        assignments = None
        if record.during:
            learned = after_each_trial(trials, record, "learned")
            assignments = np.where(trials.categories == NONE, NONE, learned)
        n_clusters = record.after["size"].astype(int)
        tuning = record.after["tuning"], record.during.get("tuning")
        return SUSTAINRun(trials, record.probabilities, n_clusters, assignments, *tuning)

    def _numbers(self, trials: Trials) -> dict[str, Any]:
        tuning = self.initial_tuning or (1.0,) * trials.n_dimensions
        checks.one_each("initial_tuning", tuning, trials.n_dimensions, "dimension")
        return super()._numbers(trials) | {"initial_tuning": tuning}
