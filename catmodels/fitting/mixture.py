"""Average forecasts by Bayes' rule, each weighted by how well it foretold earlier responses."""

from collections.abc import Sequence

import numpy as np

from catmodels.compiled.jit import kernel
from catmodels.core.checks import Floats, Integers
from catmodels.core.trials import NONE, Trials

SMALLEST = np.finfo(float).tiny  # a probability that rounds to 0 is a bad fit, not an endless one
_FAINT = 1e-10  # a product this small is moved into a logarithm, before it can round to 0


def mixture(trials: Trials, forecasts: Sequence[Floats], chances: Floats | None = None) -> Floats:
    """The average of `forecasts`, each of which is (sets, learners, trials, categories).

    `chances` are the weights before the first trial: (forecasts, learners). By default, equal.
    """
    if len(forecasts) == 1:
        return forecasts[0]
    parts = np.array(forecasts, dtype=float)
    with np.errstate(divide="ignore"):
        priors = np.zeros((len(parts), trials.n_learners)) if chances is None else np.log(chances)
    mixed = np.empty(parts.shape[1:])
    _mix(parts, trials.responses, priors, mixed)
    return mixed


@kernel
def _mix(parts: Floats, responses: Integers, priors: Floats, mixed: Floats) -> None:
    """A forecast's weight is the exponential of `logs`, times its `recent` chances."""
    n_parts, n_sets, n_learners, n_trials, n_categories = parts.shape
    logs, earlier, recent = np.empty(n_parts), np.empty(n_parts), np.empty(n_parts)
    for job in range(n_sets * n_learners):
        s, i = divmod(job, n_learners)
        for f in range(n_parts):
            logs[f], recent[f] = priors[f, i], 1
        faint = True
        for t in range(n_trials):
            if faint:
                for f in range(n_parts):
                    logs[f] += np.log(recent[f])
                peak, faint = logs.max(), False
                for f in range(n_parts):
                    earlier[f], recent[f] = np.exp(logs[f] - peak), 1
            total = 0.0
            for f in range(n_parts):
                total += earlier[f] * recent[f]
            for k in range(n_categories):
                weighted = 0.0
                for f in range(n_parts):
                    weighted += earlier[f] * recent[f] * parts[f, s, i, t, k]
                mixed[s, i, t, k] = weighted / total
            response = responses[i, t]
            if response != NONE:
                for f in range(n_parts):
                    recent[f] *= parts[f, s, i, t, response] + SMALLEST
                    faint |= recent[f] < _FAINT
