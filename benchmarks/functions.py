"""CPU time of the public functions that no other benchmark covers, at three sizes.

The usual size is 100 learners with 384 trials each. The others have ten times the learners, or ten
times the trials. The design is a random one, which nothing was tuned to.
"""

import time
from collections.abc import Callable

import numba
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import catmodels as cm
from catmodels import patterns, plots, summaries
from catmodels.plots.display import image_url


def jobs(n_learners: int, blocks: int, n_points: int) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(0)
    categories = [*rng.permutation([0, 1] * 5), *[-1] * 6]
    tests = np.linspace(0, blocks, 5, dtype=int)[1:]
    design = cm.Experiment(rng.uniform(0, 2, (16, 4)), categories, blocks=blocks, test_after=tests)
    model, trials = cm.ALCOVE(), design.trials(n_learners)
    run = model.simulate(trials)
    given = run.respond()
    frame, points = given.to_frame(), rng.normal(size=(n_points, 3))
    gcm = cm.GCM(exemplars=points, exemplar_categories=points[:, 0] > 0)
    few = given.select(slice(n_learners // 100))
    fit = cm.fit(model, few, free=["specificity", "association_rate"])
    tenth = given.select(slice(n_learners // 10))
    fits = cm.fit_participants(cm.ALCOVE, tenth)
    rivals = {"ALCOVE": cm.ALCOVE, "guessing": cm.Guessing}
    return {
        "Experiment.trials": lambda: design.trials(n_learners),
        "Trials": lambda: cm.Trials(given.stimuli, given.categories, given.responses),
        "Trials.select": lambda: given.select(slice(None, None, 2)),
        "Trials.concatenate": lambda: cm.Trials.concatenate([given, given]),
        "simulate": lambda: model.simulate(trials),
        "simulate, recorded": lambda: model.simulate(trials, record=True),
        "Run.respond": run.respond,
        "Run.to_frame": run.to_frame,
        "read_trials, DataFrame": lambda: cm.read_trials(frame, given.dimensions),
        "learning_curve": lambda: summaries.learning_curve(given),
        "patterns.distribution": lambda: patterns.distribution(run.respond(), design),
        "patterns.of_each": lambda: patterns.of_each(given, design),
        "patterns.chi_square": lambda: patterns.chi_square(given, design),
        "patterns.bootstrap": lambda: patterns.bootstrap(given, design),
        "sweep, 20 sets": lambda: cm.sweep(model, trials, {"specificity": range(20)}, id),
        "simulate_participants": lambda: cm.simulate_participants(model, trials),
        "similarity": lambda: cm.similarity(np.vstack(trials.stimuli[:, :10, :3]), points),
        "GCM.predict": lambda: gcm.predict(np.vstack(trials.stimuli[:, :10, :3])),
        "nonmetric_scaling": lambda: cm.nonmetric_scaling(squareform(pdist(points))),
        "fit, 1% of the learners": lambda: cm.fit(cm.ALCOVE, few),
        "held_out_likelihood, likewise": lambda: cm.held_out_likelihood(cm.ALCOVE, few),
        "profile, likewise": lambda: cm.profile(fit, "specificity"),
        "intervals, likewise": lambda: cm.intervals(fit),
        "check_model, likewise": lambda: cm.check_model(cm.ALCOVE, few),
        "fit_participants, 10% of the learners": lambda: cm.fit_participants(cm.ALCOVE, tenth),
        "Fits.predict, likewise": fits.predict,
        "Fits.score, likewise": lambda: fits.score(tenth.categories < 0),
        "compare_participants, likewise": lambda: cm.compare_participants({"a": fits, "b": fits}),
        "recover_parameters, likewise": lambda: cm.recover_parameters(cm.ALCOVE, tenth),
        "recover_models, likewise": lambda: cm.recover_models(rivals, tenth),
        "fit_population, likewise": lambda: cm.fit_population(cm.ALCOVE, tenth),
        "compare_populations, likewise": lambda: cm.compare_populations(rivals, tenth),
        "fit_figure, likewise": lambda: image_url(plots.fit_figure(fits, by=())),
        "learning_figure": lambda: image_url(plots.learning_figure(given)),
    }


def milliseconds(job: Callable[[], object]) -> float:
    """The best of three calls, or the first if it is slow."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return 1000 * min(times)


if __name__ == "__main__":
    numba.set_num_threads(1)
    sizes = {"usual": (100, 32, 20), "10x learners": (1000, 32, 20), "10x trials": (100, 378, 200)}
    table = {
        size: {name: milliseconds(job) for name, job in jobs(*numbers).items()}
        for size, numbers in sizes.items()
    }
    print("Milliseconds. For the three similarity functions, 10x trials is 10x the exemplars.")
    print(pd.DataFrame(table).to_string(float_format="{:,.1f}".format))
