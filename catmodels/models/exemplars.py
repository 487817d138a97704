"""The exemplar module of ALCOVE and ATRIUM: nodes that a stimulus excites by similarity.

`self` is the model, as a tuple of its parameters. Each number may hold eight learners' values, so
`where(condition, a, b)` stands for `a if condition else b`, and arrays come from `zeros`.
"""

from math import exp, inf
from typing import Any, NamedTuple

import numpy as np

from catmodels.compiled.jit import equation, helper
from catmodels.compiled.lanes import every, where, zeros
from catmodels.core.checks import Floats
from catmodels.models import equations as eq

Parameters = Any


class Layout(NamedTuple):
    """Where the module starts. As a model prepares it, each has a first axis of learners."""

    nodes: Floats  # (nodes, dimensions)
    born: Floats  # the training trial from which each node is in use: 0, or inf for padding
    attention: Floats  # (1 or nodes, dimensions)
    growing: Floats  # whether nodes arrive during training
    spread: Floats  # whether a lone learner has an eighth of the nodes in each lane


class Exemplars(NamedTuple):
    """The module's state."""

    layout: Layout
    growing: bool
    spread: bool
    n_taught: Floats
    in_use: Floats
    attention: Floats
    weights: Floats  # (categories, nodes)
    outputs: Floats
    errors: Floats
    probabilities: Floats
    peak: Floats  # the largest output so far, which shows divergence
    earlier_attention: Floats  # this and the rest are working space for one trial
    gaps: Floats
    sums: Floats
    similarity: Floats
    pull: Floats


@helper
def start(layout: Layout, n_categories: int) -> Exemplars:
    """A module that has learned nothing yet."""
    like, (n_nodes, n_dimensions) = layout.spread, layout.nodes.shape
    n = n_nodes
    while n > 1 and every(layout.born[n - 1] == inf):
        n -= 1
    in_use, attention = zeros(like, (n,)), zeros(like, layout.attention.shape)
    for j in range(n):
        in_use[j] = layout.born[j] == 0
    for index in np.ndindex(attention.shape):
        attention[index] = layout.attention[index]
    by_category = zeros(like, (3, n_categories))
    return Exemplars(
        layout,
        not every(layout.growing == 0),
        every(layout.spread),
        zeros(like, (1,)),
        in_use,
        attention,
        zeros(like, (n_categories, n_nodes)),
        by_category[0],
        by_category[1],
        by_category[2],
        zeros(like, (1,)),
        zeros(like, attention.shape),
        zeros(like, (n, n_dimensions)),
        zeros(like, (n,)),
        zeros(like, (n,)),
        zeros(like, (n,)),
    )


@equation
def answer(self: Parameters, module: Exemplars, stimulus: Floats) -> None:
    """Excite each node by its similarity to the stimulus, and let the nodes vote."""
    c, r, q = self.distance_scale * self.specificity, self.distance_power, self.similarity_power
    own = len(module.attention) > 1  # a row of attention for each node, or one for all
    if every(r == 1) and every(q == 1) and not own:
        _measure(module, stimulus, c, 1.0, 1.0, False)  # constants let the compiler drop the powers
    else:
        _measure(module, stimulus, c, r, q, own)
    for j in range(len(module.sums)):
        module.similarity[j] = module.in_use[j] * exp(module.similarity[j])
    if not every(self.apple_gain == 0):
        _excite_as_apple(module, self.apple_gain, c, q / r)
    peak = eq.sum_outputs(module.weights, module.similarity, module.outputs, module.spread)
    module.peak[0] = max(module.peak[0], peak)
    eq.softmax(module.outputs, self.decisiveness, module.probabilities)
    eq.weigh(module.probabilities, self.bias)


@equation
def _measure(module: Exemplars, stimulus: Floats, c: float, r: float, q: float, own: bool) -> None:
    """Find each node's gaps, and leave the logarithm of its similarity."""
    for j in range(len(module.sums)):
        node, attention = module.layout.nodes[j], module.attention[j if own else 0]
        module.sums[j] = summed = eq.sum_gaps(node, stimulus, attention, r, module.gaps[j])
        module.similarity[j] = eq.log_similarity(summed, c, q / r)


@equation
def _excite_as_apple(module: Exemplars, gain: float, c: float, q_over_r: float) -> None:
    """A node adds up its matches, each of which is the usual similarity on one dimension alone.

    Each gap is left multiplied by its match's slope, which is the form that attention learns from.
    """
    own = len(module.attention) > 1
    for j in range(len(module.similarity)):
        mismatch = 0.0
        for i in range(module.gaps.shape[1]):
            attended = module.attention[j if own else 0, i] * module.gaps[j, i]
            match = exp(eq.log_similarity(attended, c, q_over_r))
            mismatch += 1.0 - match
            slope = eq.similarity_slope(match, attended, 1.0, q_over_r)
            module.gaps[j, i] *= where(gain > 0, slope, 1.0)
        similarity = module.in_use[j] * eq.apple_similarity(mismatch, gain)
        module.similarity[j] = where(gain > 0, similarity, module.similarity[j])


@equation
def learn(self: Parameters, module: Exemplars, rate: float, credit: float, taught: bool) -> None:
    """Learn from the module's `errors`, in proportion to its `credit` for the answer."""
    eq.pass_back(module.weights, module.errors, module.pull)
    eq.delta_rule(module.weights, module.errors, module.similarity, steady(module, rate) * credit)
    _learn_attention(self, module, self.attention_rate * credit, taught)
    module.n_taught[0] += taught
    if module.growing:
        for j in range(len(module.in_use)):
            module.in_use[j] = module.layout.born[j] < module.n_taught[0] + 1


@equation
def steady(module: Exemplars, rate: float) -> float:
    """A growing module shares one step among its nodes, so that more of them cannot overshoot."""
    if not module.growing:
        return rate
    crowding = eq.weighted_sum(module.similarity, module.similarity, module.spread)
    return where(module.layout.growing, rate / max(crowding, 1.0), rate)


@equation
def _learn_attention(self: Parameters, module: Exemplars, rate: float, taught: bool) -> None:
    """Eq. 14: attend less to the dimensions that part the stimulus from helpful nodes."""
    c, r, q = self.specificity, self.distance_power, self.similarity_power
    gain, step, similarity = self.apple_gain, rate * c, module.similarity
    apple = not every(gain == 0)
    for j in range(len(module.pull)):
        slope = eq.similarity_slope(similarity[j], module.sums[j], step, q / r)
        if apple:
            slope = where(gain > 0, step * eq.apple_slope(similarity[j], gain), slope)
        module.pull[j] *= slope
    for i in range(module.attention.size):
        module.earlier_attention.flat[i] = module.attention.flat[i]
    eq.shift_attention(module.attention, module.pull, module.gaps, module.spread)
    normalize = self.normalize_attention * taught
    if not every(normalize == 0):
        for j in range(len(module.attention)):
            eq.normalize(module.attention[j], module.earlier_attention[j], normalize)
