"""The models' equations, one function each. Numbers are those of Erickson & Kruschke (1998).

Each is written for one learner. `where(condition, a, b)` means "a if condition else b", and
`spread` only says how a lone learner's nodes are laid out in memory.
"""

from math import exp

from catmodels.compiled.jit import equation
from catmodels.compiled.lanes import every, pooled, power, where
from catmodels.core.checks import Floats

FAR = 1e300  # a cap that keeps a distant stimulus from turning 0 x infinity into NaN


@equation
def sum_gaps(node: Floats, stimulus: Floats, attention: Floats, r: float, gaps: Floats) -> float:
    """Fill in a node's gap |h - x|^r on each dimension, and sum them, weighted by attention."""
    total = 0.0
    for i in range(len(stimulus)):
        gap = abs(node[i] - stimulus[i])
        if not every(r == 1.0):
            gap = min(power(gap, r), FAR)
        gaps[i] = gap
        total += attention[i] * gap
    return total


@equation
def log_similarity(summed_gaps: float, c: float, q_over_r: float) -> float:
    """Eqs. 3 and 17: similarity is exp(-c d^q), where d^r is the summed gaps."""
    return max(-c * min(power(summed_gaps, q_over_r), FAR), -FAR)


@equation
def weighted_sum(weights: Floats, activations: Floats, spread: bool = False) -> float:
    """Eqs. 2 and 4: the input to one output node."""
    one, other = 0.0, 0.0  # two sums take turns, since each addition must wait for the last
    for j in range(len(activations)):
        one, other = other + weights[j] * activations[j], one
    return pooled(one + other, spread)


@equation
def sum_outputs(weights: Floats, activations: Floats, outputs: Floats, spread: bool) -> float:
    """Fill in a module's outputs, and return the size of the largest."""
    peak = 0.0
    for k in range(len(outputs)):
        outputs[k] = weighted_sum(weights[k], activations, spread)
        peak = max(peak, abs(outputs[k]))
    return peak


@equation
def softmax(outputs: Floats, decisiveness: float, probabilities: Floats) -> None:
    """Eq. 6: turn outputs into probabilities. Taking off the largest keeps exp finite."""
    largest, total = outputs[0], 0.0
    for k in range(len(outputs)):
        largest = max(largest, outputs[k])
    for k in range(len(outputs)):
        probabilities[k] = exp(decisiveness * (outputs[k] - largest))
        total += probabilities[k]
    scale = 1.0 / total
    for k in range(len(outputs)):
        probabilities[k] *= scale


@equation
def weigh(probabilities: Floats, bias: Floats) -> None:
    """Multiply each category's odds by its bias. An empty `bias` changes nothing."""
    if len(bias):
        total = 0.0
        for k in range(len(bias)):
            probabilities[k] = bias[k] * max(probabilities[k], 1.0 / FAR)  # so that total is not 0
            total += probabilities[k]
        for k in range(len(bias)):
            probabilities[k] /= total


@equation
def teacher(output: float, is_correct: bool, wrong_teacher: float, humble: bool) -> float:
    """Eq. 7: the target for one output. A humble teacher does not punish overshooting."""
    strict = where(is_correct, 1.0, wrong_teacher)
    return where(humble, where(is_correct, max(output, strict), min(output, strict)), strict)


@equation
def compare(outputs: Floats, category: int, wrong: float, humble: bool, errors: Floats) -> None:
    """Teacher minus output for each category. With no feedback there is no error."""
    for k in range(len(outputs)):
        target = teacher(outputs[k], category == k, wrong, humble)
        errors[k] = where(category < 0, 0.0, target - outputs[k])


@equation
def delta_rule(weights: Floats, errors: Floats, activations: Floats, rate: float) -> None:
    """Eqs. 12, 13 and 15: each weight moves by rate x its output's error x its input."""
    for k in range(len(errors)):
        step = rate * errors[k]
        for j in range(len(activations)):
            weights[k, j] += step * activations[j]


@equation
def pass_back(weights: Floats, errors: Floats, blame: Floats) -> None:
    """The inner sum of Eq. 14: the error that each node is to blame for."""
    first, second = errors[0], errors[1]  # there are always two, and one pass serves both
    for j in range(len(blame)):
        blame[j] = first * weights[0, j] + second * weights[1, j]
    for k in range(2, len(errors)):
        error = errors[k]
        for j in range(len(blame)):
            blame[j] += error * weights[k, j]


@equation
def similarity_slope(similarity: float, summed_gaps: float, c: float, q_over_r: float) -> float:
    """How fast similarity falls as the summed gaps grow. With r = q this is c x similarity."""
    if every(q_over_r == 1.0):
        return similarity * c
    return similarity * c * q_over_r * min(power(summed_gaps, q_over_r - 1.0), FAR)


@equation
def apple_similarity(mismatch: float, gain: float) -> float:
    """Kruschke's (1993) Eq. 16. The mismatch is how far the summed matches fall short of theta."""
    return 1.0 / (1.0 + exp(gain * mismatch))


@equation
def apple_slope(similarity: float, gain: float) -> float:
    """How fast APPLE's similarity falls as the mismatch grows: a factor of his Eq. 17."""
    return gain * similarity * (1.0 - similarity)


@equation
def shift_attention(attention: Floats, pull: Floats, gaps: Floats, spread: bool) -> None:
    """The outer sum of Eq. 14: each node pulls attention off the dimensions where it differs.

    Attention has a row for each node or one for all, and stops at 0.
    """
    for i in range(gaps.shape[1]):
        if len(attention) == 1:
            attention[0, i] = max(attention[0, i] - weighted_sum(gaps[:, i], pull, spread), 0.0)
        else:
            for j in range(len(pull)):
                attention[j, i] = max(attention[j, i] - gaps[j, i] * pull[j], 0.0)


@equation
def normalize(attention: Floats, before: Floats, wanted: float) -> None:
    """Make attention sum to 1 or, if all of it is 0, put it back as it was before."""
    total = 0.0
    for i in range(len(attention)):
        total += attention[i]
    for i in range(len(attention)):
        normalized = where(total == 0, before[i], attention[i] / total)
        attention[i] = where(wanted, normalized, attention[i])


@equation
def annealed(start: float, annealing: float, earlier_trials: float) -> float:
    """The shift model's reallocation, which fades as feedback accumulates."""
    return start / (1.0 + annealing * earlier_trials)


@equation
def reallocate(attention: Floats, target: Floats, share: float) -> None:
    """Move a share of attention to the target."""
    for i in range(len(attention)):
        attention[i] = (1.0 - share) * attention[i] + share * target[i]


@equation
def rule_nodes(value: float, boundary: float, gain: float, sides: Floats) -> None:
    """Eq. 1: the activations of the "small" and the "large" node."""
    large = 1.0 / (1.0 + exp(-gain * (value - boundary)))
    sides[0], sides[1] = 1.0 - large, large


@equation
def boundary_step(weights: Floats, errors: Floats, sides: Floats, gain: float) -> float:
    """Our extension: the way downhill for a rule's boundary, by the chain rule through Eq. 1."""
    small, large = weighted_sum(weights[:, 0], errors), weighted_sum(weights[:, 1], errors)
    return (small - large) * gain * sides[0] * sides[1]


@equation
def log_accuracy(errors: Floats, cost: float) -> float:
    """The logarithm of Eqs. 9 and 10. The accuracies themselves can both round to 0."""
    return -0.5 * cost * weighted_sum(errors, errors)


@equation
def draw(probabilities: Floats, uniform: float, chosen: Floats) -> None:
    """Set one entry of `chosen` to 1 and the rest to 0, given a random number from 0 to 1."""
    cumulative, taken = 0.0, 0.0
    for m in range(len(chosen) - 1):
        cumulative += probabilities[m]
        chosen[m] = (uniform < cumulative) - taken
        taken += chosen[m]
    chosen[-1] = 1.0 - taken
