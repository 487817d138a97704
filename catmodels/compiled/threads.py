"""Share compiled work out among as many threads as numba is set to use."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

from catmodels.compiled.lanes import WIDTH

_WORTH_THREADS = 0.004  # seconds
_LONGEST_PIECE = 0.1  # seconds. Ctrl-C is heard only between pieces
_PIECES_PER_THREAD = 8  # small pieces even out the load


def n_threads() -> int:
    """How many threads numba is set to use."""
    try:
        numba.threading_layer()
    except ValueError:  # its pool has not started, and starting it would fix how Python forks
        return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return numba.get_num_threads()


def share_out(work: Callable[[int, int], object], n_jobs: int, step: int = WIDTH) -> None:
    """Call `work(start, stop)` on pieces that cover all the jobs, in multiples of `step`."""
    if n_jobs <= step:
        work(0, n_jobs)
        return
    began = time.perf_counter()
    work(0, step)
    step_seconds, steps_left = max(time.perf_counter() - began, 1e-6), (n_jobs - 1) // step
    threads = n_threads() if steps_left > 1 and steps_left * step_seconds > _WORTH_THREADS else 1
    even = steps_left if threads == 1 else steps_left / (threads * _PIECES_PER_THREAD)
    size = step * max(1, int(min(even, _LONGEST_PIECE / step_seconds)))
    pieces = [(start, min(start + size, n_jobs)) for start in range(step, n_jobs, size)]
    if threads == 1:
        for piece in pieces:
            work(*piece)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda piece: work(*piece), pieces))
