"""The generalized context model (GCM), which categorizes by summed similarity.

Each number may hold eight learners' values, so `where(condition, a, b)` stands for
`a if condition else b`.
"""

from dataclasses import dataclass
from math import ceil, exp, inf, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catmodels.compiled.driver import Task
from catmodels.compiled.jit import equation
from catmodels.compiled.lanes import WIDTH, empty, every, where, zeros
from catmodels.core import checks
from catmodels.core.checks import Floats, Integers
from catmodels.core.parameters import Range, Table, Vector, array_setting, parameter
from catmodels.core.trials import MAX_CATEGORIES, NONE, Trials
from catmodels.models import equations as eq
from catmodels.models.network import Biased


class Memory(NamedTuple):
    """The exemplars so far. The arrays have room for more, and `size` says how much is used.

    A place belongs to one category for all eight learners. It is free while its strength is 0.
    """

    size: Integers
    categories: Integers
    exemplars: Floats  # (exemplars, dimensions)
    strengths: Floats
    met: Floats  # above 0 for each category that has been shown
    fixed: bool
    gaps: Floats  # this and the rest are working space for one trial
    sums: Floats
    log_similarity: Floats
    nearest: Floats
    probabilities: Floats


@equation
def store(memory: Memory, exemplar: Floats, category: int, strength: float) -> None:
    """Give an exemplar a new place, unless it has no strength."""
    for k in range(len(memory.met)):
        added = where(category == k, strength, 0.0)
        if not every(added == 0):
            place = memory.size[0]
            memory.categories[place], memory.strengths[place] = k, added
            for i in range(len(exemplar)):
                memory.exemplars[place, i] = exemplar[i]
            memory.size[0] += 1


@equation
def context_rule(memory: Memory, bias: Floats, gamma: float) -> None:
    """P(k) is proportional to bias x (summed similarity to k's exemplars)^gamma.

    It works in logarithms, since every similarity to a distant stimulus can round to 0.
    """
    nearest, summed = memory.nearest, memory.probabilities
    for k in range(len(bias)):
        nearest[k], summed[k] = -2 * eq.FAR, 0.0
    for j in range(memory.size[0]):
        k = memory.categories[j]
        # Without the + 0.0 this compiles to a masked store, which is slow on AMD processors.
        nearest[k] = max(nearest[k], memory.log_similarity[j]) + 0.0
    for j in range(memory.size[0]):
        k = memory.categories[j]
        summed[k] += memory.strengths[j] * exp(memory.log_similarity[j] - nearest[k])
    for k in range(len(bias)):
        evidence = max(gamma * (nearest[k] + log(max(summed[k], 1 / eq.FAR))), -4 * eq.FAR)
        summed[k] = where(bias[k] > 0, where(memory.met[k], evidence, -8 * eq.FAR), -inf)
    eq.softmax(summed, 1.0, memory.probabilities)
    eq.weigh(memory.probabilities, bias)


@equation
def guess_unmet(met: Floats, bias: Floats, probabilities: Floats) -> None:
    """A category that has not been met yet is chosen as often as it would be by guessing."""
    total, unmet = 0.0, 0.0
    for k in range(len(bias)):
        total, unmet = total + bias[k], unmet + where(met[k], 0.0, bias[k])
    if not every(unmet == 0):
        for k in range(len(bias)):
            informed = probabilities[k] * (1 - unmet / total)
            probabilities[k] = where(met[k], informed, bias[k] / total)


@dataclass(frozen=True, kw_only=True)
class GCM(Biased):
    """The generalized context model (Nosofsky, 1986).

    - `specificity`, `attention`, `distance_power`, `similarity_power`: as in `similarity`.
    - `response_scaling` (gamma): how surely the most similar category wins.
    - `bias`: one weight for each category. By default they are equal.
    - `exemplars`, `exemplar_categories`, `memory_strengths`: a fixed memory. Without one,
      `simulate` starts each learner empty and stores every trial that has feedback. Until a
      category has been shown, it is chosen as often as it would be by guessing.
    """

    specificity: float = parameter(5, Range(0.1, 30, log=True, per_distance="similarity_power"))
    attention: Vector = array_setting("dimensions", 0, Range(0, 1, shares="dimensions"))
    response_scaling: float = parameter(1, Range(0.1, 20, log=True, free=False), high=1e6)
    distance_power: float = parameter(1, Range(0.5, 3, free=False), low=0.01)
    similarity_power: float = parameter(1, Range(0.5, 3, free=False), low=0.01)
    exemplars: Table = array_setting("exemplars, dimensions")
    exemplar_categories: Vector = array_setting("exemplars", 0)
    memory_strengths: Vector = array_setting("exemplars", 0)

    compiled = "wide"

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.exemplars is None) != (self.exemplar_categories is None):
            raise ValueError("exemplars and exemplar_categories must be given together")
        n_exemplars = len(self.exemplars or ())
        for name in ("exemplar_categories", "memory_strengths"):
            if getattr(self, name) is not None:
                checks.one_each(name, getattr(self, name), n_exemplars, "row of exemplars")
        if n_exemplars:
            name, highest = "exemplar_categories", MAX_CATEGORIES - 1
            codes = checks.integers(name, self.exemplar_categories, "exemplars", high=highest)
            self._keep(name, tuple(codes.tolist()))

    def predict(self, stimuli: ArrayLike) -> Floats:
        """Choice probabilities from the fixed memory: (stimuli, categories)."""
        if self.exemplars is None:
            raise ValueError("predict needs exemplars and exemplar_categories")
        rows = checks.floats("stimuli", stimuli, "stimuli, dimensions")
        n = max(2, int(max(self.exemplar_categories or [0])) + 1, len(self.bias or ()))
        shape = WIDTH, ceil(len(rows) / WIDTH)  # eight learners cost no more than one
        parts = np.resize(rows, (*shape, rows.shape[1]))
        tests = Trials(parts, np.full(shape, NONE), labels=range(n))
        return self.simulate(tests).probabilities.reshape(-1, n)[: len(rows)]

    def start(self, task: Task) -> Memory:
        (known, known_categories, known_strengths, fixed), like = task.given, self.specificity
        room = len(known) if every(fixed) else task.n_trials * min(task.n_categories, WIDTH)
        by_place, by_category = empty(like, (3, room)), zeros(like, (3, task.n_categories))
        memory = Memory(
            np.zeros(1, np.int64),
            np.empty(room, np.uint32),
            empty(like, (room, task.n_dimensions)),
            by_place[0],
            by_category[0],
            every(fixed),
            zeros(like, (task.n_dimensions,)),
            by_place[1],
            by_place[2],
            by_category[1],
            by_category[2],
        )
        for j in range(len(known)):
            store(memory, known[j], known_categories[j], known_strengths[j])
        for k in range(task.n_categories):
            memory.met[k] = len(known) > 0  # a fixed memory never guesses
        return memory

    def answer(self, memory: Memory, stimulus: Floats) -> Floats:
        c, r, q = self.specificity, self.distance_power, self.similarity_power
        for j in range(memory.size[0]):
            summed = eq.sum_gaps(memory.exemplars[j], stimulus, self.attention, r, memory.gaps)  # type: ignore[arg-type]
            memory.sums[j], found = summed, eq.log_similarity(summed, c, q / r)
            memory.log_similarity[j] = where(memory.strengths[j], found, -2 * eq.FAR)
        context_rule(memory, self.bias, self.response_scaling)  # type: ignore[arg-type]
        guess_unmet(memory.met, self.bias, memory.probabilities)  # type: ignore[arg-type]
        return memory.probabilities

    def learn(self, memory: Memory, stimulus: Floats, category: int) -> None:
        """Strengthen an exemplar that is at no distance from the trial, or store a new one."""
        if not memory.fixed:
            unplaced = where(category < 0, 0.0, 1.0)
            for j in range(memory.size[0]):
                fits = where(category == memory.categories[j], unplaced, 0.0)
                free = memory.strengths[j] == 0
                if not every(free == 0):
                    for i in range(len(stimulus)):
                        memory.exemplars[j, i] = where(free, stimulus[i], memory.exemplars[j, i])
                added = where(free, fits, where(memory.sums[j] == 0, fits, 0.0))
                memory.strengths[j] += added
                unplaced -= added
            store(memory, stimulus, category, unplaced)
            for k in range(len(memory.met)):
                memory.met[k] += category == k

    def prepare(self, trials: Trials) -> tuple[Floats, Integers, Floats, Floats]:
        n = trials.n_dimensions
        if self.exemplars is not None:
            checks.one_each("each of exemplars", self.exemplars[0], n, "dimension")
        known = np.reshape(self.exemplars or (), (-1, n))
        categories = np.array(self.exemplar_categories or (), np.int64)
        checks.count("exemplar_categories", categories.max(initial=0), 0, trials.n_categories - 1)
        strengths = np.array(self.memory_strengths or (1.0,) * len(known))
        kept, fixed = strengths > 0, np.array([float(self.exemplars is not None)])
        return known[None, kept], categories[None, kept], strengths[None, kept], fixed

    def attention_on(self, n_dimensions: int) -> tuple[float, ...]:
        """The attention weights, which by default are equal and sum to 1."""
        attention = self.attention or (1 / n_dimensions,) * n_dimensions
        checks.one_each("attention", attention, n_dimensions, "dimension")
        return attention

    def _numbers(self, trials: Trials) -> dict[str, Any]:
        attention, bias = self.attention_on(trials.n_dimensions), (1.0,) * trials.n_categories
        return super()._numbers(trials) | {"attention": attention, "bias": self.bias or bias}
