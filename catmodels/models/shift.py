"""Johansen & Palmeri's (2002) four models, each a setting of ALCOVE."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catmodels.compiled.jit import equation
from catmodels.compiled.lanes import every
from catmodels.core import checks, streams
from catmodels.core.checks import Floats, Integers
from catmodels.core.parameters import Choice, Range, parameter
from catmodels.core.trials import Trials
from catmodels.models import equations as eq
from catmodels.models import exemplars, training_items
from catmodels.models.alcove import ALCOVE
from catmodels.models.exemplars import Exemplars
from catmodels.models.training_items import Nodes

REALLOCATION_TARGETS = ("rule", "previous", "leader")
_PREVIOUS, _LEADER = 1, 2


@dataclass(frozen=True, kw_only=True)
class ExemplarModel(ALCOVE):
    """ALCOVE with attention that sums to 1."""

    attention_rate: float = parameter(0.0033, Range(0.0001, 5, log=True, rugged=True))
    normalize_attention: bool = True


@dataclass(frozen=True, kw_only=True)
class PrototypeModel(ExemplarModel):
    """The exemplar model with one node for each category: in the paper, 1111 and 2222.

    Unless `nodes` is given, a prototype takes its category's typical value on each two-valued
    dimension, and its category's mean on any other.
    """

    def _nodes(self, trials: Trials) -> Nodes:
        return training_items.prototypes(trials) if self.nodes is None else super()._nodes(trials)


@dataclass(frozen=True, kw_only=True)
class RuleModel(ExemplarModel):
    """The exemplar model with all attention fixed on `rule_dimension`, counted from 0.

    Without one, learners are shared out among the dimensions in proportion to how well each
    predicts the category. See `rule_dimensions`.
    """

    attention_rate: float = parameter(0, Range(0, 0, free=False), high=0)
    rule_dimension: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rule_dimension is not None:
            self._keep("rule_dimension", checks.count("rule_dimension", self.rule_dimension, 0))
        if self.initial_attention is not None or self.attention_per_node:
            raise ValueError(
                f"{type(self).__name__} puts attention on rule_dimension, so it takes no "
                "initial_attention or attention_per_node"
            )

    def choices(self, trials: Trials) -> dict[str, Choice]:
        """A person takes each dimension in proportion to how well it predicts the category."""
        odds = training_items.rule_odds(trials)
        chances = odds / odds.sum(axis=1, keepdims=True)
        return {"rule_dimension": Choice(tuple(range(trials.n_dimensions)), chances)}

    def rule_dimensions(self, trials: Trials) -> Integers:
        """Each learner's rule dimension.

        It follows from the learner's name and training items alone. Numbered learners are dealt
        out evenly, starting with the most diagnostic dimension. If none is, shares are equal.
        """
        if self.rule_dimension is not None:
            checks.count("rule_dimension", self.rule_dimension, 0, trials.n_dimensions - 1)
            return np.full(trials.n_learners, self.rule_dimension)
        strength = training_items.rule_odds(trials)
        ranking = np.argsort(-strength, axis=1, kind="stable")
        edges = np.take_along_axis(strength, ranking, axis=1).cumsum(axis=1)
        place = streams.even_places(trials)[:, None] * edges[:, -1:]
        return ranking[np.arange(trials.n_learners), (edges <= place).sum(axis=1)]

    def _attention(self, trials: Trials) -> Floats:
        return np.eye(trials.n_dimensions)[self.rule_dimensions(trials)]


@dataclass(frozen=True, kw_only=True)
class Shift(RuleModel):
    """A rule model whose attention is slowly let go. The equations are our reconstruction.

    After each trial's learning, a share `reallocation / (1 + annealing * t)` of attention returns
    to the rule dimension, where t counts the earlier trials with feedback.

    `reallocation_target` offers two other readings of the paper. With "previous" that share
    returns to where attention was before the trial. With "leader" it goes to whichever dimension
    had the most, so a learner can change rule.
    """

    specificity: float = parameter(6, Range(0.1, 30, log=True, per_distance="similarity_power"))
    association_rate: float = parameter(0.05, Range(0.001, 1, log=True))
    attention_rate: float = parameter(0.01, Range(0.0001, 5, log=True, rugged=True))
    reallocation: float = parameter(0.5, Range(0, 1), high=1)
    annealing: float = parameter(0.142, Range(0.001, 10, log=True))
    reallocation_target: str = "rule"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reallocation_target not in REALLOCATION_TARGETS:
            raise ValueError(f"reallocation_target must be one of {REALLOCATION_TARGETS}")

    def learn(self, module: Exemplars, stimulus: Floats, category: int) -> None:
        taught = category > -1
        share = taught * eq.annealed(self.reallocation, self.annealing, module.n_taught[0])
        eq.compare(module.outputs, category, self.wrong_teacher, self.humble, module.errors)
        exemplars.learn(self, module, self.association_rate, 1.0, taught)
        target = module.earlier_attention[0]
        _aim(target, module.layout.attention[0], self.reallocation_target)
        eq.reallocate(module.attention[0], target, share)

    def _numbers(self, trials: Trials) -> dict[str, Any]:
        target = REALLOCATION_TARGETS.index(self.reallocation_target)
        return super()._numbers(trials) | {"reallocation_target": target}


@equation
def _aim(attention: Floats, first_rule: Floats, target: Any) -> None:
    """Turn the attention from before the trial into the place to which some of it returns."""
    if every(target == _LEADER):  # dimensions that tie share it
        most = 0.0
        for i in range(len(attention)):
            most = max(most, attention[i])
        for i in range(len(attention)):
            attention[i] = attention[i] == most
        eq.normalize(attention, first_rule, 1.0)
    elif not every(target == _PREVIOUS):
        for i in range(len(attention)):
            attention[i] = first_rule[i]
