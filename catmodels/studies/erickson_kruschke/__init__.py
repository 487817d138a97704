"""Erickson & Kruschke (1998): a rule with two exceptions, on a 10 by 10 grid of rectangles.

`extrapolation` is their Experiment 1 and `frequency` their Experiment 2. To fit any model to what
survives of either, use `fit(model, study.trials(8), study.objective())`.
`sequel` is their experiment of 2002, and `variants` holds our stored fits of ATRIUM's variants.
"""

from catmodels.studies.erickson_kruschke import extrapolation, frequency, sequel, variants
from catmodels.studies.erickson_kruschke.grid import (
    CELLS,
    LABELS,
    NODES,
    STABLE,
    alcove,
    atrium,
    scaled,
)
from catmodels.studies.erickson_kruschke.responses import (
    landmark_curves,
    landmarks,
    learning_curves,
)

__all__ = [
    "CELLS",
    "LABELS",
    "NODES",
    "STABLE",
    "alcove",
    "atrium",
    "extrapolation",
    "frequency",
    "landmark_curves",
    "landmarks",
    "learning_curves",
    "scaled",
    "sequel",
    "variants",
]
