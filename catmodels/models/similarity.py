"""Distance and similarity between stimuli."""

import numpy as np
from numpy.typing import ArrayLike

from catmodels.compiled.jit import kernel
from catmodels.core import checks
from catmodels.core.checks import Floats
from catmodels.core.parameters import Vector
from catmodels.models import equations as eq
from catmodels.models.gcm import GCM


@kernel
def _compare(
    stimuli: Floats, nodes: Floats, attention: Floats, c: float, r: float, q: float
) -> Floats:
    gaps, result = np.empty(len(attention)), np.empty((len(stimuli), len(nodes)))
    for n in range(len(stimuli)):
        for j in range(len(nodes)):
            summed = eq.sum_gaps(nodes[j], stimuli[n], attention, r, gaps)
            result[n, j] = eq.log_similarity(summed, c, q / r)
    return result


def _log_similarity(stimuli: ArrayLike, exemplars: ArrayLike, model: GCM) -> Floats:
    rows = checks.floats("stimuli", stimuli, "stimuli, dimensions")
    columns = checks.floats("exemplars", exemplars, "exemplars, dimensions")
    checks.one_each("each of stimuli", rows[0], columns.shape[1], "dimension of the exemplars")
    attention = np.array(model.attention_on(rows.shape[1]))
    shape = model.specificity, model.distance_power, model.similarity_power
    return _compare(rows, columns, attention, *shape)


def _weights(attention: ArrayLike | None) -> Vector:
    return None if attention is None else tuple(checks.floats("attention", attention, "dimensions"))


def distance(
    stimuli: ArrayLike,
    exemplars: ArrayLike,
    attention: ArrayLike | None = None,
    distance_power: float = 1,
) -> Floats:
    """`(sum of attention * |difference|^r)^(1/r)`, as (stimuli, exemplars).

    Attention defaults to 1 / dimensions on each dimension.
    """
    model = GCM(specificity=1, attention=_weights(attention), distance_power=distance_power)
    return -_log_similarity(stimuli, exemplars, model)


def similarity(
    stimuli: ArrayLike,
    exemplars: ArrayLike,
    specificity: float = 1,
    attention: ArrayLike | None = None,
    distance_power: float = 1,
    similarity_power: float = 1,
) -> Floats:
    """exp(-specificity x distance^q), as (stimuli, exemplars)."""
    model = GCM(
        specificity=specificity,
        attention=_weights(attention),
        distance_power=distance_power,
        similarity_power=similarity_power,
    )
    return np.exp(_log_similarity(stimuli, exemplars, model))
