"""Time the refit of ATRIUM to Erickson & Kruschke's Experiment 1, from the default bounds.

    python benchmarks/extrapolation.py

Each seed draws new trial orders and a new search. Fits are judged on learners they never saw.
"""

import time

import numpy as np
import pandas as pd

import catmodels as cm
from catmodels.studies import erickson_kruschke as ek

SEEDS = range(3)


def main() -> None:
    study, people = ek.extrapolation, ek.extrapolation.observed()
    unseen = study.trials(256, seed=100)
    ek.atrium().simulate(unseen)  # compiles the kernel
    seconds, errors, corners = [], [], []
    for seed in SEEDS:
        start = time.process_time()
        fit = cm.fit(ek.atrium(), study.trials(8, seed), study.objective(), seed=seed)
        seconds.append(time.process_time() - start)
        predicted = study.transfer(fit.model.simulate(unseen))
        errors.append(np.sqrt(np.mean((predicted - people).to_numpy() ** 2)))
        corners.append(abs(predicted.to_numpy()[0, 9] - people.to_numpy()[0, 9]))
    worst = f"ATRIUM refit, worst of {len(SEEDS)}"
    rows = [
        (f"{worst}: time", f"{max(seconds):.1f} s CPU", "< 30 s"),
        (f"{worst}: RMSE on Table B1", f"{max(errors):.3f}", "<= 0.07"),
        (f"{worst}: error at T_E", f"{max(corners):.3f}", "<= 0.05"),
    ]
    print(pd.DataFrame(rows, columns=["measure", "result", "target"]).to_string(index=False))


if __name__ == "__main__":
    main()
