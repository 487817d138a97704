"""Which account do a class's responses favour? Simulated classes show how many people it takes.

Nobody's parameters are known. Each model's likelihood is averaged over many parameter sets around
its own, so a flexible model pays for the sets that miss.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from catmodels.core import checks
from catmodels.core.checks import Floats
from catmodels.core.experiment import Experiment
from catmodels.core.model import Model
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials
from catmodels.studies.two_accounts.variation import by_rule, free, population, varied

LAPSE = 0.05  # the share of responses that are blind guesses
_N_SETS = 512
_N_ORDERS = 8  # simulated people share a few orders, which makes them quick to score


def classes(
    model: Model, design: Experiment, n_classes: int, n_people: int, seed: int = 0
) -> Trials:
    """The responses of simulated classes, one class after another, in a two-category task.

    A class has typical parameters of its own, near the model's, and its people vary around those.
    """
    shape = checks.count("n_classes", n_classes), checks.count("n_people", n_people)
    trials, rng = design.trials(_N_ORDERS, seed), np.random.default_rng([seed, 1])
    if trials.n_categories != 2:
        raise ValueError("design must have two categories")
    size = len(free(model))
    z = (rng.normal(size=(n_classes, 1, size)) + rng.normal(size=(*shape, size))).reshape(-1, size)
    variants, shares = by_rule(model, trials)
    order = rng.integers(_N_ORDERS, size=len(z))
    rule = (rng.random(len(z)) > shares[:-1, order].cumsum(axis=0)).sum(axis=0)
    people = trials.select(order).replace(participants=range(len(z)), people=None)
    # People who share an order and a rule can be run as one, unless each has luck of their own.
    alike = np.arange(len(z)) if model.traits.random else order * len(variants) + rule
    orders, values = [trials.select(i) for i in range(_N_ORDERS)], varied(model, z)
    p_b = np.empty((len(z), trials.n_trials))
    for who in pd.Series(alike).groupby(alike).indices.values():
        variant = variants[rule[who[0]]]
        if model.traits.random:
            variant = variant._with({"seed": int(rng.integers(2**31))})
        sets = {name: column[who] for name, column in values.items()}
        p_b[who] = _p_b(variant, orders[order[who[0]]], sets)
    return Run(people, np.dstack([1 - p_b, p_b])).respond(seed)


def evidence(people: Trials, accounts: Mapping[str, Model], seed: int = 0) -> pd.DataFrame:
    """Each person's log-likelihood under each account, averaged over parameters and first rules.

    The account with the larger sum wins the class. A missed response is not scored.
    """
    if people.n_categories != 2 or people.responses.max() == NONE:
        raise ValueError("people must have responses, in a task with two categories")
    if any(model.traits.random for model in accounts.values()):
        raise ValueError("accounts cannot be random models, such as a stochastic gate")
    by_order = defaultdict(list)
    for i, n in enumerate(people.lengths):
        by_order[people.stimuli[i, :n].tobytes(), people.categories[i, :n].tobytes()].append(i)
    sets = [population(model, _N_SETS, seed) for model in accounts.values()]
    scores = np.empty((people.n_learners, len(accounts)))
    for who in by_order.values():
        order = people.select(who[0])
        given = people.responses[who, : order.n_trials]
        for column, model in enumerate(accounts.values()):
            variants, shares = by_rule(model, order)
            p_b = np.vstack([_p_b(variant, order, sets[column]) for variant in variants]).T
            by_set = (given == 0) @ np.log(1 - p_b) + (given == 1) @ np.log(p_b)
            weights = np.repeat(shares, _N_SETS) / _N_SETS
            scores[who, column] = scipy.special.logsumexp(by_set, axis=1, b=weights)
    return pd.DataFrame(scores, pd.Index(people.participants, name="participant"), list(accounts))


def _p_b(model: Model, order: Trials, sets: Mapping[str, Floats]) -> Floats:
    """One learner's P(B) under each parameter set: (sets, trials). A set that diverges guesses."""
    p_b = np.nan_to_num(model.simulate_sets(order, sets)[:, 0, :, 1], nan=0.5)
    return (1 - LAPSE) * p_b + LAPSE / 2
