"""When the default search looks longer, and when it stops."""

from dataclasses import dataclass

import numpy as np
import pytest

import catmodels as cm
from catmodels.fitting.digging import dig
from catmodels.fitting.problem import Problem
from catmodels.fitting.space import search_space
from catmodels.fitting.surface import Surface
from catmodels.fitting.waves import waves
from catmodels.studies import shepard


def after_waves(model, person, effort=1):
    problem, space = Problem(person), search_space(model, person, by_person=True)
    return waves([Surface(problem, space, variant) for variant in space.variants()], effort, seed=0)


@pytest.mark.slow
@pytest.mark.individual_data
def test_digging_finds_optima_that_the_waves_miss():
    runs, gains = cm.kruschke_1993_runs(), []
    for position in (76, 81, 86, 121):
        ends = after_waves(cm.ATRIUM, runs.select(position))
        before = ends.lowest
        dig(ends, effort=0.5, seed=0)
        gains.append(before - ends.lowest)
    assert sum(gains) > 1


@pytest.mark.parametrize(("model", "effort"), [(cm.ALCOVE, 1), (cm.ATRIUM, 0.01)])
def test_few_parameters_or_little_effort_bring_no_digging(model, effort):
    person = cm.ALCOVE().simulate(shepard.experiment(4).trials(1)).respond(0)
    ends = after_waves(model, person, effort=0.01)
    n_before = len(ends.points)
    dig(ends, effort, seed=0)
    assert len(ends.points) == n_before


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
    ends = after_waves(cm.LearningCurve, cm.LearningCurve().simulate(orders).respond(0), effort=64)
    assert ends.convincing
    assert len(np.unique(ends.families)) == len(ends.points)  # no start has a parent
