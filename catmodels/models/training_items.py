"""Defaults that follow from each learner's own training items: nodes, rules and prototypes.

None depends on who else is simulated, so a person gets the same result alone as in a class. A
design repeats a few items, and the models are told them all from the start. Stimuli that hardly
repeat are no such set: nodes then arrive during training, and only the opening trials are told.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from catmodels.compiled.jit import equation, kernel
from catmodels.compiled.threads import share_out
from catmodels.core import checks
from catmodels.core.checks import Floats, Integers, Mask
from catmodels.core.memory import once_per_trials
from catmodels.core.trials import NONE, Trials

FEW_ITEMS, MANY_ITEMS = 16, 128  # between these, a design shows its items twice or more on average
OPENING = 32  # training trials
_N_HINTS = 1024  # a power of 2
# The training trials whose stimuli become nodes: each of the first few, then ever fewer.
BIRTHS = np.unique(np.floor(16 * np.expm1(np.arange(96) / 16))).astype(np.int64)


class Nodes(NamedTuple):
    """Each learner's nodes."""

    places: Floats  # (learners, nodes, dimensions)
    born: Floats  # (learners, nodes): the training trial that brings each in, or inf for padding
    growing: Floats  # (learners,): 1 if they arrive during training


@kernel
def _first_showings(rows: Floats, told: Mask, firsts: Integers, start: int, stop: int) -> None:
    """Fill in the `told` trial on which each distinct row first comes, while there is room."""
    mix = _N_HINTS * np.sqrt(np.arange(rows.shape[2]) + np.pi)
    hints = np.empty(_N_HINTS, np.int32)
    for learner in range(start, stop):
        hints[:] = NONE
        _list_rows(rows[learner], told[learner], firsts[learner], mix, hints)


@equation
def _list_rows(rows: Floats, told: Mask, firsts: Integers, mix: Floats, hints: Integers) -> None:
    """List one learner's distinct rows in sorted order."""
    # Looking through the list for every trial would take as long as the simulation. So a weighted
    # sum of the row points to an earlier trial that had such a sum, and we look there first.
    n = 0
    for t in range(len(rows)):
        if not told[t]:
            continue
        total = 0.0
        for i in range(len(mix)):
            total += mix[i] * rows[t, i]
        hint = int(min(abs(total), 1e18)) & (_N_HINTS - 1)
        earlier, same = np.uintp(max(hints[hint], 0)), hints[hint] != NONE
        for i in range(len(mix)):  # quicker than `_order`, which branches on every value
            same &= rows[earlier, i] == rows[t, i]
        if same:
            continue
        hints[hint], place = t, 0
        while place < n and _order(rows[firsts[place]], rows[t]) < 0:
            place += 1
        if place == n or _order(rows[firsts[place]], rows[t]):
            for later in range(n, place, -1):
                firsts[later] = firsts[later - 1]
            firsts[place], n = t, n + 1
            if n == len(firsts):
                return


@equation
def _order(one: Floats, other: Floats) -> int:
    """-1 if the one row sorts before the other, 1 if after, and 0 if they are the same."""
    for i in range(len(one)):
        if one[i] != other[i]:
            return -1 if one[i] < other[i] else 1
    return 0


def _distinct(rows: Floats, told: Mask, most: int = MANY_ITEMS + 1) -> tuple[Floats, Mask]:
    """Each learner's distinct rows, sorted and padded with 0, and which of them are real."""
    firsts = np.full((len(rows), min(most, rows.shape[1])), NONE, np.int32)
    share_out(partial(_first_showings, checks.read_only(rows), told, firsts), len(rows))
    firsts = firsts[:, : max(np.count_nonzero(firsts.max(axis=0) != NONE), 1)]
    learner, real = np.arange(len(rows))[:, None], firsts != NONE
    return rows[learner, firsts] * real[..., None], real


@once_per_trials
def exemplars(trials: Trials) -> Nodes:
    """A node on each distinct training stimulus or, if they hardly repeat, on a growing sample."""
    taught = trials.categories != NONE
    places, real = _distinct(trials.stimuli, taught)
    born = np.where(real, 0.0, np.inf)
    if real.shape[1] <= FEW_ITEMS:
        return Nodes(places, born, np.zeros(len(real)))
    n_items, n_taught = real.sum(axis=1), taught.sum(axis=1, dtype=np.int32)
    growing = (n_items > MANY_ITEMS) | ((n_items > FEW_ITEMS) & (2 * n_items > n_taught))
    if growing.any():
        n_nodes = np.where(growing, np.searchsorted(BIRTHS, n_taught), n_items)
        size = n_nodes.max()
        places = np.pad(places, [(0, 0), (0, size), (0, 0)])[:, :size]
        born = np.where(np.arange(size) < n_nodes[:, None], 0, np.inf)
        for i in np.flatnonzero(growing):
            births = born[i, : n_nodes[i]] = BIRTHS[: n_nodes[i]]
            places[i, : n_nodes[i]] = trials.stimuli[i, np.flatnonzero(taught[i])[births]]
    return Nodes(places, born, growing * 1.0)


def _told(trials: Trials) -> Mask:
    """The trials whose stimuli and categories a model may know before it starts."""
    taught, growing = trials.categories != NONE, exemplars(trials).growing > 0
    if growing.any():
        taught[growing] &= taught[growing].cumsum(axis=1) <= OPENING
    return taught


def told_items(trials: Trials) -> tuple[Floats, Mask]:
    """The distinct stimuli that a model may know before it starts, and which rows are real."""
    return _distinct(trials.stimuli, _told(trials))


def _category_means(trials: Trials) -> tuple[Floats, Floats, Floats]:
    """The items, (L, items, D), their membership, (L, items, K), and the means, (L, K, D)."""
    pairs = np.dstack([trials.stimuli, trials.categories])
    rows, real = _distinct(pairs, _told(trials), MANY_ITEMS * trials.n_categories)
    member = (rows[..., -1:] == np.arange(trials.n_categories)) & real[..., None]
    sizes = np.maximum(member.sum(axis=1), 1)[..., None]
    return rows[..., :-1], member * 1.0, member.transpose(0, 2, 1) @ rows[..., :-1] / sizes


def _centre(items: Floats, real: Floats) -> Floats:
    """The mean of each learner's items, whose padding is 0."""
    return items.sum(axis=1, keepdims=True) / np.maximum(real.sum(axis=1, keepdims=True), 1)


@once_per_trials
def diagnosticity(trials: Trials) -> Floats:
    """How well each dimension alone predicts the category: (learners, dimensions).

    This is the correlation ratio over the training items, which for two categories is the
    absolute correlation.
    """
    items, member, means = _category_means(trials)
    real = member.sum(axis=2, keepdims=True)
    centre = _centre(items, real)
    between = (real * (member @ means - centre) ** 2).sum(axis=1)
    total = (real * (items - centre) ** 2).sum(axis=1)
    varies = (real * (items != items[:, :1])).any(axis=1)
    # Rounding lets dimensions that tie on paper tie here too.
    return np.sqrt(np.divide(between, total, out=np.zeros_like(total), where=varies)).round(12)


def rule_odds(trials: Trials) -> Floats:
    """The relative chance of a rule on each dimension: equal, if none is diagnostic."""
    strength = diagnosticity(trials)
    return strength + ~strength.any(axis=1, keepdims=True)


@once_per_trials
def middles(trials: Trials) -> Floats:
    """The median of each dimension's distinct training values: (learners, dimensions)."""
    result = np.empty((trials.n_learners, trials.n_dimensions))
    learner, told = np.arange(trials.n_learners), _told(trials)
    for i in range(trials.n_dimensions):
        levels, real = _distinct(trials.stimuli[:, :, i, None], told)
        counts = real.sum(axis=1)
        result[:, i] = (levels[learner, (counts - 1) // 2, 0] + levels[learner, counts // 2, 0]) / 2
    return result


@once_per_trials
def prototypes(trials: Trials) -> Nodes:
    """One node for each category.

    A prototype lies at its category's mean. On a two-valued dimension it takes instead the value
    that is commoner inside the category than over all the items.
    """
    items, member, means = _category_means(trials)
    real = member.sum(axis=2, keepdims=True)
    filled = np.where(real, items, items[:, :1])
    low, high = filled.min(axis=1, keepdims=True), filled.max(axis=1, keepdims=True)
    two_valued = ((filled == low) | (filled == high)).all(axis=1, keepdims=True)
    centre = _centre(items, real)
    lean = np.where(np.isclose(means, centre, rtol=1e-12, atol=0), 0, np.sign(means - centre))
    nodes = np.where(two_valued, (low + high + lean * (high - low)) / 2, means)
    met = member.any(axis=1)
    order = np.argsort(~met, axis=1, kind="stable")
    born = np.where(np.take_along_axis(met, order, axis=1), 0, np.inf)
    return Nodes(np.take_along_axis(nodes, order[..., None], axis=1), born, np.zeros(1))
