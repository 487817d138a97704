"""The loss as an optimizer sees it: a surface over the unit cube."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from catmodels.core.checks import Floats
from catmodels.core.model import as_model
from catmodels.fitting.forecasts import Simulator
from catmodels.fitting.problem import Problem
from catmodels.fitting.space import Space

ROUNDING = 1e-3  # of a coordinate: about the most that printing three digits can move a value
STEADY = 0.7  # the most that such nudges may move the responses' log-likelihoods, as a length
PENALTY = 20  # for each unit of length beyond that
OTHER_NUDGES, FLUKE = (-0.7, 0.3), 2  # multiples of the usual nudge, and the loss that they may add
LONG_RUN = 400  # responses. More pin the values down more finely, so the nudges shrink
CELLS = 100  # a sum of squares is searched as the normal likelihood of so many errors
_ALL_BUT_SURE = 1e-12
_EXACT = 1e-30  # a sum of squares that is nothing but rounding
_WALL = 1e12  # stands for a bad point, since some optimizers cannot take inf


class Slopes(NamedTuple):
    """At each point: the steady loss, the loss's gradient, and the Fisher information.

    All are in units of log-likelihood, so a sum of squares stands here as its logarithm.
    """

    losses: Floats
    gradients: Floats
    information: Floats


@dataclass(frozen=True)
class Surface:
    """The loss of one `model` over a space. `count` is told how many sets have been tried.

    A likelihood can be chaotic: some of the wildest learning rates then match a person by luck,
    and the match is gone at the fourth digit. The *steady* loss charges for that sensitivity.
    """

    problem: Problem
    space: Space
    model: Simulator
    count: Callable[[int], object] = int

    def __call__(self, point: Floats) -> float:
        return min(float(self.steady_losses(np.clip([point], 0, 1))[0]), _WALL)

    @property
    def has_slopes(self) -> bool:
        """Whether the loss has parts whose slopes can be followed. A random model's jump."""
        in_parts = self.problem.by_forecast or self.problem.by_residual
        return in_parts and not as_model(self.model).traits.random

    @property
    def guesses(self) -> Floats:
        """The model's own values, if they are worth trying: (0 or 1, width)."""
        return np.tile(self.space.point_of(self.model, self.space.lapse), (self.space.guessed, 1))

    @property
    def rounding(self) -> float:
        """The nudge by which steadiness is judged."""
        return ROUNDING / math.sqrt(max(1, self.problem.n_responses / LONG_RUN))

    def losses(self, points: Floats) -> Floats:
        """The plain loss at each of (points, width), or inf at a bad point."""
        parts = []
        for batch in _batches(points, self.problem.batch_size):
            self.count(len(batch))
            values, lapse = self.space.split(batch)
            parts.append(self.problem.losses(self.model, values, len(batch), lapse))
        return np.concatenate(parts)

    def steady_losses(self, points: Floats) -> Floats:
        """The loss to minimize. Unless a point is chaotic, it is the plain one."""
        if self.has_slopes and self.problem.by_forecast:
            return self.confirmed(points, self.slopes(points, self.rounding).losses)
        return self.losses(points)

    def confirmed(self, points: Floats, losses: Floats) -> Floats:
        """The `losses` that `slopes` gave, unless other nudges show them to be flukes.

        A long search can find the one spot in a chaotic region where the usual nudges do nothing.
        """
        if not self.problem.by_forecast:
            return losses
        for multiple in OTHER_NUDGES:
            again = self.slopes(points, multiple * self.rounding).losses
            # A steady point may well lie next to a bad one, at the limit on overshoot.
            losses = np.where((losses + FLUKE < again) & (again < math.inf), again, losses)
        return losses

    def slopes(self, points: Floats, nudge: float, to_beat: Floats | None = None) -> Slopes:
        """Nudge each coordinate of each point, and see how each part of the loss moves.

        Only the slopes of points that come in under `to_beat` are wanted.
        """
        size = max(1, self.problem.batch_size // (points.shape[1] + 1))
        bars = np.full(len(points), math.inf) if to_beat is None else to_beat
        with np.errstate(all="ignore"):
            if self.problem.by_forecast:
                parts = [self._of_likelihood(batch, nudge) for batch in _batches(points, size)]
            else:
                parts = list(map(self._of_squares, points[:, None], repeat(nudge), bars))
        return Slopes(*map(np.concatenate, zip(*parts, strict=True)))

    def _of_squares(self, point: Floats, nudge: float, to_beat: float) -> Slopes:
        """Gauss and Newton's. Each set costs a simulation, so a step that failed gets no more."""
        errors, width = self._residuals(point), point.shape[1]
        total = (errors**2).sum(axis=1) + _EXACT
        loss = np.nan_to_num(CELLS / 2 * np.log(total), nan=math.inf, posinf=math.inf)
        if loss[0] >= to_beat:
            return Slopes(loss, np.zeros((1, width)), np.zeros((1, width, width)))
        nudges = _nudges(point, nudge)[0]
        slopes = (self._residuals(point + np.diag(nudges)) - errors) / nudges[:, None]
        slopes[~np.isfinite(slopes)] = 0
        weight = CELLS / total[0]
        return Slopes(loss, weight * errors @ slopes.T, weight * (slopes @ slopes.T)[None])

    def _residuals(self, points: Floats) -> Floats:
        self.count(len(points))
        values, lapse = self.space.split(points)
        return self.problem.residuals(self.model, values, len(points), lapse)

    def _of_likelihood(self, points: Floats, nudge: float) -> Slopes:
        n_points, width = points.shape
        nudges = _nudges(points, nudge)
        near = points[:, None] + np.eye(width + 1, width, -1) * nudges[:, None]
        near = near.reshape(n_points * (width + 1), width)
        self.count(len(near))
        values, lapse = self.space.split(near)
        chances = self.problem.chances(self.model, values, len(near), lapse)
        chances = chances.reshape(n_points, width + 1, -1)
        logs = np.log(chances)
        moves = logs[:, 1:] - logs[:, :1]
        wobble = np.sqrt(np.einsum("pcr,pcr->p", moves, moves))
        penalty = 0 if as_model(self.model).traits.descriptive else PENALTY
        losses = penalty * np.maximum(wobble - STEADY, 0) - logs[:, 0].sum(axis=1)
        bad = np.isnan(losses)
        moves[bad] = 0
        scores = moves / nudges[:, :, None]
        odds = np.fmax(chances[:, :1] / np.maximum(1 - chances[:, :1], _ALL_BUT_SURE), 0)
        return Slopes(
            np.where(bad, math.inf, losses), -scores.sum(axis=2), (scores * odds) @ scores.mT
        )


def _nudges(points: Floats, size: float) -> Floats:
    """Minus `size` or, where that would leave the cube, plus."""
    return np.where((size < points) & (points <= 1 + size), -size, size)


def _batches(points: Floats, size: int) -> Iterator[Floats]:
    return (points[i : i + size] for i in range(0, len(points), size))
