"""Find the lowest point of a rugged function on the unit cube."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import scipy  # its submodules load on first use, which keeps `import catmodels` quick

from catmodels import checks
from catmodels.checks import Floats

Losses = Callable[[Floats], Floats]  # from (points, width) to (points,), inf at a bad point
End = tuple[float, Floats]  # where a start ended: its loss, and its point

_STEP = 1e-7


def search(losses: Losses, guess: Floats, n_points: int, n_starts: int, seed: int) -> list[End]:
    """Screen the cube, then descend from the best points."""
    if not guess.size:
        return [(losses(guess[None])[0], guess)]
    points = np.vstack([guess, _screen(len(guess), n_points, seed)])
    values = losses(points)
    best = [i for i in np.argsort(values, kind="stable")[:n_starts] if np.isfinite(values[i])]
    return [descend(losses, points[i], values[i]) for i in best]


@lru_cache(maxsize=4)
def _screen(width: int, n_points: int, seed: int) -> Floats:
    points = scipy.stats.qmc.Sobol(width, rng=seed).random_base2(int(np.ceil(np.log2(n_points))))
    return checks.read_only(points[:n_points])


def descend(losses: Losses, start: Floats, value: float) -> End:
    """Follow the slope down from a point whose loss is `value`."""
    best: End = value, start
    scale = abs(value) or 1.0

    def loss_and_slope(point: Floats) -> tuple[float, Floats]:
        nonlocal best
        steps = np.where(point > 0.5, -_STEP, _STEP)
        values = losses(np.vstack([point, point + np.diag(steps)]))
        if values[0] < best[0]:
            best = values[0], point.copy()
        if not np.isfinite(values).all():
            return value / scale + 1, np.zeros_like(point)
        return values[0] / scale, (values[1:] - values[0]) / (steps * scale)

    box = [(0, 1)] * len(start)
    options = {"maxfun": 15 * len(start), "ftol": 1e-7}
    scipy.optimize.minimize(
        loss_and_slope, start, jac=True, method="L-BFGS-B", bounds=box, options=options
    )
    return best
