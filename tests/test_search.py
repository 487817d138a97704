"""Which ends the default search trusts, and when it stops."""

from dataclasses import dataclass

import numpy as np

import catmodels as cm
from catmodels.fitting.problem import Problem
from catmodels.fitting.space import search_space
from catmodels.fitting.surface import Surface
from catmodels.fitting.waves import waves


@dataclass(frozen=True, kw_only=True)
class Cliff:
    """Better and better up to x = 0.5, and then at once far worse."""

    x: float = 0

    def simulate(self, trials):
        chance = 0.7 + 0.2 * self.x if self.x <= 0.5 else 0.1
        return np.tile([1 - chance, chance], (1, trials.n_trials, 1))


def test_a_point_is_unsteady_whichever_way_its_loss_jumps():
    person = cm.Trials(np.zeros((1, 20, 1)), np.ones((1, 20), int), responses=np.ones((1, 20), int))
    space = search_space(Cliff(), person, by_person=True, bounds={"x": (0, 1)})
    surface, points = Surface(Problem(person), space, Cliff()), np.array([[0.49], [0.4999]])
    inland, at_the_edge = surface.steady_losses(points) - surface.losses(points)
    assert inland == 0 and at_the_edge > 100
    assert 0.49 < cm.fit(Cliff, person, bounds={"x": (0, 1)}).model.x < 0.4995


def test_a_long_run_needs_one_wave_if_many_starts_agree():
    orders = cm.Experiment(np.eye(2), [0, 1], blocks=250).trials(1)
    person = cm.LearningCurve().simulate(orders).respond(0)
    space = search_space(cm.LearningCurve, person, by_person=True)
    ends = waves([Surface(Problem(person), space, space.model)], effort=64, seed=0)
    assert ends.convincing
    assert len(np.unique(ends.families)) == len(ends.points)  # no start has a parent
