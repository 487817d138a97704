"""Fitted models beside the data that they were fitted to."""

import math
from collections.abc import Iterable, Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from catmodels import summaries
from catmodels.core import checks
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials
from catmodels.fitting.fitter import Fit
from catmodels.fitting.objectives import GSquared, SquaredError, VarianceExplained
from catmodels.fitting.table import Fits
from catmodels.plots.learning import By, dress, plain, titled, titled_curves
from catmodels.plots.style import COLOURS
from catmodels.summaries import Stopped

Fitted = Fit | Fits | Run
Points = dict[str, tuple[np.ndarray, np.ndarray]]  # observed and predicted values, by panel

MAX_PANELS = 60


def fit_figure(
    fits: Fitted | Mapping[str, Fitted],
    by: By = "participant",
    block_size: int | None = None,
    *,
    stopped: Stopped = "last",
    tests: bool = False,
) -> Figure:
    """People's learning curves as dots and a fit's as a line, with a panel for each of `by`.

    `fits` is a result of `fit`, a table from `fit_participants`, a run on people's trials, or a
    dict of several by name. `by` may name a condition, or be `()` for everyone together; it and the
    next two arguments are those of `summaries.learning_curves`.

    With `tests`, or if no response was made in training, each point is instead the predicted and
    observed share of one response to one test stimulus. A fit to a summary, such as mean answers,
    gets that kind of plot for the summary's cells.
    """
    named = dict(fits) if isinstance(fits, Mapping) else {_name(fits): fits}
    if not named:
        raise ValueError("fits must hold at least one fit")
    cells = {name: _summary_cells(one) for name, one in named.items() if isinstance(one, Fit)}
    if len(cells) == len(named) and all(cells.values()):
        return _scatter(cells, "Observed", "Predicted")

    runs = _of_shared_people({name: _run(one) for name, one in named.items()})
    trials = next(iter(runs.values())).trials
    if tests or not ((trials.categories != NONE) & (trials.responses != NONE)).any():
        shares = {name: _test_shares(run, by) for name, run in runs.items()}
        return _scatter(shares, "Observed share of responses", "Predicted share")

    observed = titled_curves(trials, by, block_size, stopped)
    figure, panels = _panels(observed, "Block", "Proportion correct")
    for title, curve in observed.items():
        ax, black = panels[title], COLOURS["people"]
        ax.plot(curve["block"], curve["accuracy"], ".", color=black, label="Responses", zorder=3)
        ax.vlines(curve["block"], curve["low"], curve["high"], color=black, linewidth=0.8)
        dress(ax, trials)
    for name, colour in _colours(runs).items():
        for title, curve in titled_curves(runs[name], by, block_size, stopped).items():
            if title in panels:
                points, marker = (curve["block"], curve["accuracy"]), "" if len(curve) > 1 else "_"
                panels[title].plot(*points, color=colour, marker=marker, label=plain(name))
    return _with_legend(figure)


def _name(fit: Fitted) -> str:
    if isinstance(fit, Fits):
        return type(next(iter(fit[fit["error"] == ""][:1].models().values()), None)).__name__
    return type(fit.model).__name__ if isinstance(fit, Fit) else "Model"


def _run(fit: Fitted) -> Run:
    checks.kind("fits", fit, Fit, Fits, Run)
    if isinstance(fit, Fits):
        return fit.predict()
    if isinstance(fit, Run):
        return fit
    trials = Trials.concatenate([run.trials for run in fit.runs])
    probabilities = np.zeros((*trials.categories.shape, trials.n_categories))
    probabilities[trials.present] = np.concatenate(
        [r.probabilities[r.trials.present] for r in fit.runs]
    )
    return Run(trials, probabilities)


def _of_shared_people(runs: dict[str, Run]) -> dict[str, Run]:
    """Leave out anyone whom some model failed to fit, so that all lines rest on the same people."""
    shared = set.intersection(*(set(run.trials.participants) for run in runs.values()))
    if not shared:
        raise ValueError("fits must be to the same participants")
    parts = {}
    for name, run in runs.items():
        chosen = [participant in shared for participant in run.trials.participants]
        trials = run.trials.select(chosen)
        parts[name] = Run(trials, run.probabilities[chosen, : trials.n_trials])
    return parts


def _test_shares(run: Run, by: By) -> Points:
    table = summaries.response_shares(run.trials, by)
    table["predicted"] = summaries.response_shares(run, by)["share"]
    if run.trials.n_categories == 2:  # the other response would only mirror this one
        table = table[table["response"] == run.trials.labels[0]]
    groups = titled(table, by).items()
    return {
        title: (rows["share"].to_numpy(), rows["predicted"].to_numpy()) for title, rows in groups
    }


def _summary_cells(fit: Fit) -> Points:
    """The cells of each summary that a fit's objectives compare, or none if it scored trials."""
    pairs: list[tuple[ArrayLike, ArrayLike]] = []
    for place, (objective, trials) in enumerate(fit.problem.terms):
        run = fit.run if trials is fit.problem.trials else fit.runs[place]
        if isinstance(objective, VarianceExplained):
            pairs += zip(objective.observed, objective.summary(run), strict=True)
        elif isinstance(objective, SquaredError):
            pairs.append((objective.observed, objective.summary(run)))
        elif isinstance(objective, GSquared):
            totals = objective.counts.sum(axis=-1, keepdims=True)
            pairs.append((np.ma.divide(objective.counts, totals), objective.summary(run)))
    return {
        f"Summary {number}" if len(pairs) > 1 else "": (np.ravel(observed), np.ravel(predicted))
        for number, (observed, predicted) in enumerate(pairs, start=1)
    }


def _scatter(points: Mapping[str, Points], xlabel: str, ylabel: str) -> Figure:
    figure, panels = _panels(next(iter(points.values())), xlabel, ylabel)
    for name, colour in _colours(points).items():
        for title, (observed, predicted) in points[name].items():
            panels[title].plot(observed, predicted, "o", color=colour, alpha=0.7, label=plain(name))
    limits = np.ravel([figure.axes[0].get_xlim(), figure.axes[0].get_ylim()])
    ends = limits.min(), limits.max()
    for ax in panels.values():
        ax.plot(ends, ends, ":", color="grey", linewidth=1)
    return _with_legend(figure)


def _panels(titles: Iterable[str], xlabel: str, ylabel: str) -> tuple[Figure, dict[str, Axes]]:
    titles = list(titles)
    if (n := len(titles)) > MAX_PANELS:
        raise ValueError(
            f"by makes {n:,} panels; the limit is {MAX_PANELS}. Plot some rows of the table, as in "
            "fits[:20], or name a condition, or plot everyone together with by=()"
        )
    columns = 2 if n == 4 else min(n, 3)
    rows = math.ceil(n / columns)
    size = (5.5, 3.8) if n == 1 else (7, 1 + rows * (2.2 if columns < 3 else 1.4))
    figure, grid = plt.subplots(
        rows, columns, sharex=True, sharey=True, squeeze=False, figsize=size
    )
    for place in range(n, grid.size):
        grid.flat[place].remove()
        grid.flat[place - columns].tick_params(labelbottom=True)
    for title, ax in zip(titles, figure.axes, strict=True):
        ax.set_title(title, fontsize=10)
    figure.supxlabel(xlabel, fontsize="medium")
    figure.supylabel(ylabel, fontsize="medium")
    return figure, dict(zip(titles, figure.axes, strict=True))


def _colours(models: Iterable[str]) -> dict[str, str]:
    """Each model's own colour, or else one that none of the others has."""
    own = {
        name: COLOURS.get(name) or COLOURS.get(name.lower().removesuffix("model"))
        for name in models
    }
    usual = plt.rcParams["axes.prop_cycle"].by_key()["color"]
    spare = cycle([colour for colour in reversed(usual) if colour not in own.values()] or usual)
    return {name: colour or next(spare) for name, colour in own.items()}


def _with_legend(figure: Figure) -> Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
