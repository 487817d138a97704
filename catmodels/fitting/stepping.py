"""Go downhill from many starts at once, by Fisher's scoring.

The slopes of every response's likelihood, or of every residual, show the lie of the long, curved
ridges that these models have, so a start needs only a few steps.
"""

import math

import numpy as np

from catmodels.core.checks import Floats
from catmodels.fitting.surface import Surface

STEPS = 30  # at most, for one start
SURVIVING = 0.7  # the share of starts that go on after each step from the second
FINISHERS = 4  # but so many always may
FIRST_DAMPING, LAST_DAMPING = 3.0, 1e5  # added to the information, which shortens the step
BOLDER, WARIER = 0.2, 10  # what the damping is multiplied by after a gain, and after none


def step_down(
    surface: Surface, starts: Floats, nudge: float, settled: float
) -> tuple[Floats, Floats]:
    """Take damped steps from all the starts together. Returns their ends and steady losses.

    Slopes are measured by the `nudge`. A step that gains less than `settled` is a start's last.
    """
    points, (losses, gradients, information) = starts.copy(), surface.slopes(starts, nudge)
    damping = np.full(len(points), FIRST_DAMPING)
    going = losses < math.inf
    for step in range(STEPS):
        n_kept = max(FINISHERS, round(len(points) * SURVIVING ** max(step - 1, 0)))
        going[np.argsort(losses, kind="stable")[n_kept:]] = False
        moving = np.flatnonzero(going)
        if not len(moving):
            break
        tried = _steps(points[moving], gradients[moving], information[moving], damping[moving])
        there = surface.slopes(tried, nudge, to_beat=losses[moving])
        gains = losses[moving] - there.losses
        better = gains > 0
        moved = moving[better]
        points[moved] = tried[better]
        losses[moved], gradients[moved], information[moved] = (part[better] for part in there)
        damping[moving] *= np.where(better, BOLDER, WARIER)
        going[moving] = np.where(better, gains > settled, damping[moving] < LAST_DAMPING)
    return points, losses


def _steps(points: Floats, gradients: Floats, information: Floats, damping: Floats) -> Floats:
    """Where each point goes next. A coordinate that presses against its bound stays there."""
    free = ~((points <= 0) & (gradients > 0) | (points >= 1) & (gradients < 0))
    curvature = information * (free[:, None] & free[:, :, None])
    # The floor keeps the matrix invertible where the likelihood is flat along a ridge.
    floor = np.finfo(float).eps ** 0.75 * curvature.max(axis=(1, 2))
    curvature += np.maximum(damping, floor)[:, None, None] * np.eye(points.shape[1])
    return np.clip(points - np.linalg.solve(curvature, (gradients * free)[..., None])[..., 0], 0, 1)
