"""Search a likelihood or a sum of squares in waves of starts, each of which then steps downhill.

The first wave starts from points spread over the cube. Later ones also start from the best ends so
far, with some coordinates drawn afresh, since a better optimum often shares the rest.
"""

import math
from collections.abc import Sequence

import numpy as np

from catmodels.core.checks import Floats, Integers
from catmodels.fitting.race import screen, to_faces
from catmodels.fitting.stepping import FINISHERS, step_down
from catmodels.fitting.surface import LONG_RUN, Surface

# Optima multiply with the parameters, so the first two are multiplied by their number squared.
STARTS = 3  # in a wave
PATIENCE = 1 / 12  # waves in a row with no gain that end the search, if a USUAL share agree
WIDEST = 7  # more parameters than this bring no more of either
USUAL, NEAR = 0.3, 0.3  # a share of the ends, and how close to the best they are if they agree
CONVINCING = 20  # so many unrelated starts that agree end the search of a long run
EXTRA_WAVES = 2  # the most that disagreement can add to the patience
CANDIDATES = 24  # points screened for each start
TILT = 0.4  # the power that crowds them towards the top of a logarithmic range
GAIN = 0.1  # in log-likelihood
HOPELESS = 8  # a variant this far behind the best gets no more waves after the second

PARENTS = 8  # the best distinct ends, from which later starts are made
REDRAWN = 0.3  # the chance that a coordinate is drawn afresh
JITTER = 0.035  # the standard deviation by which the others move

SETTLED = 0.02  # a step that gains less is the start's last
FINE_NUDGE, FINELY_SETTLED = 1e-6, 1e-3  # for the winner's last steps


class Ends:
    """Where every start has ended so far, on some `surfaces` that are variants of one model."""

    def __init__(self, surfaces: Sequence[Surface]) -> None:
        self.surfaces, space = surfaces, surfaces[0].space
        self.size = min(space.width, len(space.axes), WIDEST)  # a vector counts as one parameter
        self.points, self.losses = np.empty((0, space.width)), np.empty(0)
        self.owners = np.empty(0, dtype=int)  # the surface of each end
        self.families = np.empty(0, dtype=int)  # and the first of the ends from which it descends

    @property
    def lowest(self) -> float:
        """The best steady loss."""
        return self.losses.min(initial=math.inf)

    @property
    def convincing(self) -> bool:
        """Whether many unrelated starts have ended about as well as the best."""
        return len(np.unique(self.families[self.losses <= self.lowest + NEAR])) >= CONVINCING

    def hopeful(self) -> list[int]:
        """The surfaces that are worth more starts."""
        return np.unique(self.owners[self.losses <= self.lowest + HOPELESS]).tolist()

    def follow(self, owner: int, starts: Floats, parents: Integers) -> None:
        """Add where some starts lead. Each has the end that it was made from, or -1."""
        families = len(self.points) + np.arange(len(starts))
        families[parents >= 0] = self.families[parents[parents >= 0]]
        surface = self.surfaces[owner]
        points, losses = step_down(surface, starts, surface.rounding, SETTLED)
        self.points, self.losses = np.vstack([self.points, points]), np.append(self.losses, losses)
        self.owners = np.append(self.owners, np.full(len(points), owner))
        self.families = np.append(self.families, families)

    def leaders(self) -> list[Floats]:
        """The best ends on each surface, from unrelated starts, with the very best polished."""
        points, best = self.points.copy(), self._confirmed_best()
        surface = self.surfaces[self.owners[best]]
        polished, _ = step_down(surface, points[[best]], FINE_NUDGE, FINELY_SETTLED)
        loss = surface.slopes(polished, surface.rounding).losses
        if surface.confirmed(polished, loss)[0] < self.lowest:
            points[best] = polished[0]
        # A start made from a good end often returns to it, which is no sign that it is the best.
        order = np.argsort(self.losses, kind="stable")
        kept = order[np.sort(np.unique(self.families[order], return_index=True)[1])[:FINISHERS]]
        return [points[kept[self.owners[kept] == i]] for i in range(len(self.surfaces))]

    def _confirmed_best(self) -> int:
        """The best end that is no fluke. Those that are get their true losses."""
        checked = set()
        while (best := int(self.losses.argmin())) not in checked:
            surface = self.surfaces[self.owners[best]]
            self.losses[[best]] = surface.confirmed(self.points[[best]], self.losses[[best]])
            checked.add(best)
        return best


def waves(surfaces: Sequence[Surface], effort: float, seed: int) -> Ends:
    """Send waves until they no longer gain."""
    ends, rng = Ends(surfaces), np.random.default_rng(seed)
    n_starts = max(FINISHERS, round(STARTS * ends.size**2 * math.sqrt(effort)))
    spread = _tilted(surfaces[0], screen(ends.points.shape[1], n_starts * CANDIDATES, seed))
    for i, surface in enumerate(surfaces):
        points = np.vstack([surface.guesses, spread])
        starts = points[np.argsort(surface.losses(points), kind="stable")[:n_starts]]
        ends.follow(i, starts, np.full(n_starts, -1))
    hopeful, idle = list(range(len(surfaces))), 0
    while idle < _patience(ends, effort):
        record = ends.lowest
        for i in hopeful:
            ends.follow(i, *_later_starts(surfaces[i], ends, n_starts, rng))
        hopeful, idle = ends.hopeful(), 0 if ends.lowest < record - GAIN else idle + 1
    return ends


def _patience(ends: Ends, effort: float) -> int:
    """The fewer ends agree with the best, the more rugged the surface, and the longer we look."""
    if ends.surfaces[0].problem.n_responses > LONG_RUN and ends.convincing:
        return 0  # in a short run, luck can raise a narrow peak above a broad one
    losses = ends.losses[ends.owners == ends.owners[ends.losses.argmin()]]
    usual, agreeing = max(1, PATIENCE * ends.size**2), np.mean(losses <= ends.lowest + NEAR)
    return math.floor(min(usual * USUAL / agreeing, usual + EXTRA_WAVES) * math.sqrt(effort))


def _later_starts(
    surface: Surface, ends: Ends, n_starts: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Starts, and the end that each is made from. A third owe nothing to any, and have -1."""
    _, distinct = np.unique(np.round(ends.losses / GAIN), return_index=True)
    parents = rng.choice(distinct[:PARENTS], n_starts)
    shape = n_starts, CANDIDATES, surface.space.width
    redrawn = rng.random((n_starts, 1, shape[2])) < REDRAWN
    redrawn[::3] = True
    near = np.clip(ends.points[parents, None] + rng.normal(0, JITTER, shape), 0, 1)
    candidates = np.where(redrawn, _tilted(surface, to_faces(rng.random(shape))), near)
    best = surface.losses(candidates.reshape(-1, shape[2])).reshape(shape[:2]).argmin(axis=1)
    return candidates[np.arange(n_starts), best], np.where(redrawn.all(axis=(1, 2)), -1, parents)


def _tilted(surface: Surface, points: Floats) -> Floats:
    """Crowd points towards the top of logarithmic ranges, since little changes near 0."""
    return np.where(surface.space.logarithmic, points**TILT, points)
