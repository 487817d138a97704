"""Time the pattern analysis, in CPU seconds on one core: python benchmarks/patterns.py"""

import time
import timeit
from collections.abc import Callable

import numba
import numpy as np
import pandas as pd

import catmodels as cm
from catmodels import patterns
from catmodels.studies import johansen_palmeri as jp


def seconds(work: Callable[[], object], repeat: int) -> float:
    """The median CPU time of several calls."""
    return float(np.median(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat)))


def main() -> None:
    numba.set_num_threads(1)
    experiment, model, people = jp.experiment(1), jp.shift_model(1), jp.simulated_participants(1)
    objective = jp.TransferObjective(people, experiment)
    many, fifty = experiment.trials(800), experiment.trials(50)
    grid = {
        "specificity": np.geomspace(0.5, 30, 10),
        "decisiveness": np.geomspace(0.5, 10, 10),
        "association_rate": np.geomspace(0.005, 0.5, 10),
        "attention_rate": np.geomspace(0.001, 1, 10),
    }

    def sweep() -> pd.DataFrame:
        return cm.sweep(cm.ExemplarModel, fifty, grid, lambda run: jp.signature(run, experiment))

    evaluation = seconds(lambda: objective(model.simulate(many)), 25)
    bootstrap = seconds(lambda: patterns.bootstrap(people, experiment), 5)
    rows = [
        (
            "objective: 800 learners, 6 blocks, 128 patterns",
            f"{1000 * evaluation:.1f} ms",
            "< 40 ms",
        ),
        ("bootstrap: 50,000 samples, 6 blocks, 32 patterns", f"{bootstrap:.2f} s", "< 1 s"),
        ("sweep: 10,000 sets of 50 learners, 6 blocks", f"{seconds(sweep, 1):.1f} s", "< 30 s"),
    ]
    print(pd.DataFrame(rows, columns=["measure", "result", "target"]).to_string(index=False))


if __name__ == "__main__":
    main()
