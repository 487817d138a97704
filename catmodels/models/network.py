"""What ALCOVE and ATRIUM share: an exemplar module's settings, its runs, and its divergence."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from catmodels.compiled.lanes import WIDTH
from catmodels.core import checks
from catmodels.core.checks import Floats
from catmodels.core.learner import Divergence, Learner, Record, Shapes
from catmodels.core.model import Sets
from catmodels.core.parameters import Range, Table, Traits, Vector, array_setting, parameter
from catmodels.core.run import masked
from catmodels.core.trials import Trials
from catmodels.models import training_items
from catmodels.models.exemplars import Layout
from catmodels.models.training_items import Nodes

DIVERGED = 1e6  # teachers are 1 in size, so no working model has an output this large
RUNAWAY = 3  # and a steady learner hardly ever has one this large


@dataclass(frozen=True, kw_only=True)
class Biased(Learner):
    """A model with a response `bias`: one weight for each category. By default they are equal."""

    bias: Vector = array_setting("categories", 0, Range(0, 1, free=False, shares="categories"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bias is not None and not any(self.bias):
            raise ValueError("bias must be above 0 for at least one category")

    def _numbers(self, trials: Trials) -> dict[str, Any]:
        """The same names whatever is None, so that one compiled loop serves every setting."""
        if self.bias is not None:
            checks.one_each("bias", self.bias, trials.n_categories, "category")
        plain = {k: getattr(self, k) for k, about in self._fields().items() if "limits" in about}
        return plain | {"bias": self.bias or ()}


@dataclass(frozen=True, kw_only=True)
class Network(Biased):
    """A model with a layer of nodes that stimuli excite by similarity."""

    initial_attention: Vector = array_setting(
        "dimensions", low=0, search=Range(0, 1, free=False, shares="dimensions")
    )
    nodes: Table = array_setting("nodes, dimensions")
    distance_power: float = parameter(1, Range(0.5, 3, free=False), low=0.01)
    similarity_power: float = parameter(1, Range(0.5, 3, free=False), low=0.01)
    apple_gain: float = parameter(0, Range(0.5, 20, log=True, free=False))
    humble: bool = True
    attention_per_node: bool = False
    may_overshoot: bool = field(default=False, repr=False)

    compiled = "wide"
    traits = Traits(told_design=True)
    _weight_rate: ClassVar[str]
    _largest_output = DIVERGED

    def held_steady(self) -> Self:
        """A humble teacher never takes back an overshoot, so a fit could use one as a bias."""
        strict = copy.copy(self)
        strict._keep("_largest_output", DIVERGED if self.may_overshoot else RUNAWAY)
        return strict

    def forecast(self, trials: Trials, values: Sets, lapse: ArrayLike = 0) -> Floats:
        """As `Model.forecast`, but a set of `values` under which learning overshoots is NaN."""
        return Learner.forecast(self.held_steady() if values else self, trials, values, lapse)

    def _with(self, changes: Mapping[str, Any]) -> Self:
        model = super()._with(changes)
        model._keep("_largest_output", self._largest_output)
        return model

    def _nodes(self, trials: Trials) -> Nodes:
        if self.nodes is None:
            return training_items.exemplars(trials)
        checks.one_each("each of nodes", self.nodes[0], trials.n_dimensions, "dimension")
        return Nodes(np.array([self.nodes]), np.zeros((1, len(self.nodes))), np.zeros(1))

    def _attention(self, trials: Trials) -> Floats:
        """Starting attention: (learners or 1, dimensions)."""
        n = trials.n_dimensions
        attention = self.initial_attention or (1 / n,) * n
        checks.one_each("initial_attention", attention, n, "dimension")
        return np.array([attention])

    def _layout(self, trials: Trials) -> Layout:
        places, born, growing = self._nodes(trials)
        rows = places.shape[1] if self.attention_per_node else 1
        attention = self._attention(trials)[:, None].repeat(rows, axis=1)
        return Layout(places, born, attention, growing, spread=np.zeros(1))

    def _deal(self, layout: Layout) -> Layout:
        """Deal a lone learner's nodes out to the lanes, most of which would otherwise idle."""
        n_nodes = layout.born.shape[1]
        if self.attention_per_node or n_nodes <= 2 * WIDTH:
            return layout
        dealt = np.arange(math.ceil(n_nodes / WIDTH)) * WIDTH + np.arange(WIDTH)[:, None]
        nodes = layout.nodes[0].take(dealt, axis=0, mode="clip")
        born = np.where(dealt < n_nodes, layout.born[0].take(dealt, mode="clip"), np.inf)
        return layout._replace(nodes=nodes, born=born, spread=np.ones(1))

    def _shapes(self, trials: Trials, layout: Layout) -> Shapes:
        weights = trials.n_categories, layout.born.shape[1]
        return {"attention": layout.attention.shape[1:], "weights": weights, "peak": ()}

    def _run_fields(self, trials: Trials, layout: Layout, record: Record) -> dict[str, Any]:
        """The arguments of a `NetworkRun`."""

        def as_users_see(attention: Floats) -> Floats:
            return attention if self.attention_per_node else attention[..., 0, :]

        nodes = checks.read_only(layout.nodes)
        if len(nodes) < trials.n_learners:
            nodes = np.broadcast_to(nodes, (trials.n_learners, *nodes.shape[1:]))
        if np.count_nonzero(spare := layout.born == np.inf):
            nodes = masked(nodes, np.broadcast_to(spare[..., None], nodes.shape))
        attention = record.during.get("attention")
        return {
            "trials": trials,
            "probabilities": record.probabilities,
            "nodes": nodes,
            "final_attention": as_users_see(record.after["attention"]),
            "attention": None if attention is None else as_users_see(attention),
            "weights": record.during.get("weights"),
        }

    def _divergence(self, done: Record) -> Divergence:
        return {
            self._weight_rate: done.after["peak"] > self._largest_output,
            "attention_rate": ~np.isfinite(done.after["attention"]).all(axis=(1, 2)),
        }
