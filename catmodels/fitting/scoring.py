"""Search a likelihood or a sum of squares by Fisher's scoring, from many starts at once.

The slopes of every response's likelihood, or of every residual, show the lie of the long, curved
ridges that these models have, so a start needs only a few steps. The search goes in waves. The
first starts from points spread over the cube. Later ones also start from the best ends so far, with
some coordinates drawn afresh, since a better optimum often shares the rest.
"""

import math
from collections.abc import Sequence

import numpy as np

from catmodels.core.checks import Floats, Integers
from catmodels.fitting.race import screen, to_faces
from catmodels.fitting.surface import Surface

# Optima multiply with the parameters, so the first two are multiplied by their number squared.
STARTS = 3  # in a wave
PATIENCE = 1 / 12  # waves in a row with no gain that end the search, if a USUAL share agree
WIDEST = 7  # more parameters than this bring no more of either
USUAL, NEAR = 0.3, 0.3  # a share of the ends, and how close to the best they are if they agree
EXTRA_WAVES = 2  # the most that disagreement can add to the patience
CANDIDATES = 24  # points screened for each start
TILT = 0.4  # the power that crowds them towards the top of a logarithmic range
GAIN = 0.1  # in log-likelihood
HOPELESS = 8  # a variant this far behind the best gets no more waves after the second

PARENTS = 8  # the best distinct ends, from which later starts are made
REDRAWN = 0.3  # the chance that a coordinate is drawn afresh
JITTER = 0.035  # the standard deviation by which the others move

STEPS = 30  # at most, for one start
SURVIVING = 0.7  # the share of starts that go on after each step from the second
FINISHERS = 4  # but so many always may
SETTLED = 0.02  # a step that gains less is the start's last
FIRST_DAMPING, LAST_DAMPING = 3.0, 1e5  # added to the information, which shortens the step
BOLDER, WARIER = 0.2, 10  # what the damping is multiplied by after a gain, and after none
FINE_NUDGE, FINELY_SETTLED = 1e-6, 1e-3  # for the winner's last steps


def scoring(surfaces: Sequence[Surface], effort: float, seed: int) -> list[Floats]:
    """The best ends on each surface, from unrelated starts. Surfaces are variants of one model."""
    width, rng = surfaces[0].space.width, np.random.default_rng(seed)
    size = min(width, len(surfaces[0].space.axes), WIDEST)  # a vector counts as one parameter
    n_starts = max(FINISHERS, round(STARTS * size**2 * math.sqrt(effort)))
    spread = _tilted(surfaces[0], screen(width, n_starts * CANDIDATES, seed))

    ends, losses = np.empty((0, width)), np.empty(0)
    owners = np.empty(0, dtype=int)  # the surface of each end
    families = np.empty(0, dtype=int)  # and the first of the ends from which it descends
    wave = idle = 0
    while wave == 0 or idle < _patience(losses[owners == owners[losses.argmin()]], size, effort):
        record = losses.min(initial=math.inf)
        for i, surface in enumerate(surfaces):
            if wave > 1 and losses[owners == i].min() > record + HOPELESS:
                continue
            if wave == 0:
                starts = _lowest(surface, np.vstack([surface.guesses, spread]), n_starts)
                parents = np.full(n_starts, -1)
            else:
                starts, parents = _later_starts(surface, ends, losses, n_starts, rng)
            own = len(ends) + np.arange(n_starts)
            families = np.append(families, own)
            families[own[parents >= 0]] = families[parents[parents >= 0]]
            points, values = _descend(surface, starts, surface.rounding, SETTLED)
            ends, losses = np.vstack([ends, points]), np.append(losses, values)
            owners = np.append(owners, np.full(len(points), i))
        wave, idle = wave + 1, 0 if losses.min() < record - GAIN else idle + 1

    best = losses.argmin()
    surface = surfaces[owners[best]]
    polished, _ = _descend(surface, ends[[best]], FINE_NUDGE, FINELY_SETTLED)
    if surface.slopes(polished, surface.rounding).losses[0] < losses[best]:
        ends[best] = polished[0]
    # A start made from a good end often returns to it, which is no sign that it is the best.
    order = np.argsort(losses, kind="stable")
    leaders = order[np.sort(np.unique(families[order], return_index=True)[1])[:FINISHERS]]
    return [ends[leaders[owners[leaders] == i]] for i in range(len(surfaces))]


def _patience(losses: Floats, size: int, effort: float) -> int:
    """The fewer ends agree with the best, the more rugged the surface, and the longer we look."""
    usual, agreeing = max(1, PATIENCE * size**2), np.mean(losses <= losses.min() + NEAR)
    return math.floor(min(usual * USUAL / agreeing, usual + EXTRA_WAVES) * math.sqrt(effort))


def _tilted(surface: Surface, points: Floats) -> Floats:
    """Crowd points towards the top of logarithmic ranges, since little changes near 0."""
    return np.where(surface.space.logarithmic, points**TILT, points)


def _lowest(surface: Surface, points: Floats, n: int) -> Floats:
    return points[np.argsort(surface.losses(points), kind="stable")[:n]]


def _later_starts(
    surface: Surface, ends: Floats, losses: Floats, n_starts: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Starts, each the best of its own candidates, and the end that each is made from.

    A third owe nothing to the `ends`, and have -1.
    """
    _, distinct = np.unique(np.round(losses / GAIN), return_index=True)
    parents = rng.choice(distinct[:PARENTS], n_starts)
    shape = n_starts, CANDIDATES, ends.shape[1]
    redrawn = rng.random((n_starts, 1, ends.shape[1])) < REDRAWN
    redrawn[::3] = True
    near = np.clip(ends[parents, None] + rng.normal(0, JITTER, shape), 0, 1)
    candidates = np.where(redrawn, _tilted(surface, to_faces(rng.random(shape))), near)
    best = surface.losses(candidates.reshape(-1, shape[2])).reshape(shape[:2]).argmin(axis=1)
    return candidates[np.arange(n_starts), best], np.where(redrawn.all(axis=(1, 2)), -1, parents)


def _descend(
    surface: Surface, starts: Floats, nudge: float, settled: float
) -> tuple[Floats, Floats]:
    """Take damped steps from all the starts together. Returns their ends and steady losses."""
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
