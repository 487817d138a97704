"""Rule and exemplar models of category learning.

Figures and sliders load separately, with `from catmodels import plots, widgets`.
"""

from catmodels import datasets, studies, summaries
from catmodels.experiment import Experiment
from catmodels.models.alcove import ALCOVE
from catmodels.models.atrium import ATRIUM, RuleModule
from catmodels.models.base import DivergenceError, Model, Range, parameter
from catmodels.models.gcm import GCM, distance, similarity
from catmodels.models.run import Run
from catmodels.models.shift import ExemplarModel, PrototypeModel, RuleModel, Shift
from catmodels.reading import read_trials
from catmodels.real_runs import nosofsky_1994_design, nosofsky_1994_runs
from catmodels.scaling import nonmetric_scaling
from catmodels.trials import Trials

__all__ = [
    "ALCOVE",
    "ATRIUM",
    "GCM",
    "DivergenceError",
    "ExemplarModel",
    "Experiment",
    "Model",
    "PrototypeModel",
    "Range",
    "RuleModel",
    "RuleModule",
    "Run",
    "Shift",
    "Trials",
    "datasets",
    "distance",
    "nonmetric_scaling",
    "nosofsky_1994_design",
    "nosofsky_1994_runs",
    "parameter",
    "read_trials",
    "similarity",
    "studies",
    "summaries",
]
