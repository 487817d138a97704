"""Search on, where many parameters give a likelihood narrow optima that few starts ever find.

Slopes see only the nearest ripple of such a surface. So here a start first hops about by the loss
alone, and then scouts several lengths for each step. Its parent may be any good end that lies apart
from the better ones. That finds narrow optima in about half the work that more waves would take.
"""

import math

import numpy as np

from catmodels.core.checks import Floats, Integers
from catmodels.fitting.stepping import Pace
from catmodels.fitting.surface import Surface
from catmodels.fitting.waves import GAIN, Ends, best_of_each, fresh, jittered

MANY = 7  # parameters. With fewer, the waves are enough
PATIENCE = 20  # waves in a row with no gain that end it
STARTS, CANDIDATES = 200, 16  # in a wave, and for each start
FRESH_EVERY = 4  # such waves owe nothing to the ends, whose children would outrun them
PARENTS, APART = 30, 0.25  # their number, and the least by which they differ on some coordinate
CHANGED = 0.4  # the chance that a coordinate is not the parent's
CROSSED = 0.3  # the share of starts that take those from other parents, and not afresh
STRIDES, HOPS = (0.08, 0.056, 0.04), 11  # the size of the hops in each round, and their number
PACE = Pace(surviving=0.45, scouted=(0.2, 1, 5, 25))


def dig(ends: Ends, effort: float, seed: int) -> None:
    """Add to the ends, until they agree or no longer improve."""
    rng, wave, idle = np.random.default_rng([seed, 1]), 0, 0
    patience = math.floor(effort * PATIENCE) if ends.size >= MANY else 0
    while idle < patience and not ends.convincing:
        record = ends.lowest
        for i in ends.hopeful():
            surface = ends.surfaces[i]
            candidates = fresh(surface, (STARTS, CANDIDATES, surface.space.width), rng)
            parents = np.full(STARTS, -1)
            if wave % FRESH_EVERY:
                candidates, parents = _bred(ends, candidates, rng)
            ends.follow(i, _hop(surface, best_of_each(surface, candidates), rng), parents, PACE)
        wave, idle = wave + 1, 0 if ends.lowest < record - GAIN else idle + 1


def _bred(ends: Ends, new: Floats, rng: np.random.Generator) -> tuple[Floats, Integers]:
    """Candidates that mix a parent's coordinates with `new` ones, or with other parents'."""
    pool = _distinct(ends)
    parents = rng.choice(pool, STARTS)
    others = jittered(ends.points[rng.choice(pool, new.shape[:2])], new.shape, rng)
    changes = np.where(rng.random((STARTS, 1, 1)) < CROSSED, others, new)
    near = jittered(ends.points[parents, None], new.shape, rng)
    return np.where(rng.random((STARTS, 1, new.shape[2])) < CHANGED, changes, near), parents


def _distinct(ends: Ends) -> list[int]:
    """The best ends that lie apart."""
    pool: list[int] = []
    left = np.argsort(ends.losses, kind="stable")[: 100 * PARENTS]
    while len(pool) < PARENTS and len(left):
        pool.append(left[0])
        left = left[np.abs(ends.points[left] - ends.points[left[0]]).max(axis=1) > APART]
    return pool


def _hop(surface: Surface, starts: Floats, rng: np.random.Generator) -> Floats:
    """Move each start to the best of some random hops, each along about half the coordinates."""
    shape = len(starts), 1 + HOPS, starts.shape[1]
    for stride in STRIDES:
        hops = rng.normal(0, stride, shape) * (rng.random(shape) < 0.5)
        hops[:, 0] = 0
        starts = best_of_each(surface, np.clip(starts[:, None] + hops, 0, 1))
    return starts
