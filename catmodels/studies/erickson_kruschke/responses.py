"""Counting responses, a model's or people's, in the ways that both experiments share."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from catmodels import datasets, summaries
from catmodels.core.checks import Floats, Mask
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.fitting.objectives import SquaredError
from catmodels.studies.erickson_kruschke.grid import CELLS, LABELS

CURVES = ("rule_correct", "near_exception", "exception_correct", "near_rule")
OTHER_SIDE = [1, 0, 3, 2]  # each category's counterpart across the rule's boundary
Measure = Callable[[Run | Trials], dict[str, float]]


def landmarks(experiment: int, condition: str = "sum-to-nine", source: str = "people") -> pd.Series:
    """The numbers stated in the paper's text, for "people", "ALCOVE" or "ATRIUM"."""
    table = datasets.load("landmarks").query("paper == 'ek1998' and measure != 'n'")
    keys = table[["experiment", "condition", "source"]]
    wanted = (keys == [experiment, condition, source]).all(axis=1)
    if not wanted.any():
        raise ValueError(
            f"the paper gives no numbers for experiment={experiment!r}, "
            f"condition={condition!r} and source={source!r}"
        )
    return table[wanted].set_index("measure")["value"].rename(source)


def answers(source: Run | Trials) -> tuple[Any, Floats]:
    """`summaries.choices`, for trials that say where in the design each of them belongs."""
    trials, weights = summaries.choices(source)
    if trials.items is None or trials.blocks is None or trials.items.max() >= len(CELLS):
        raise ValueError("source needs the blocks and items of one of the paper's experiments")
    if trials.labels != LABELS:
        raise ValueError(f"source must have the labels {LABELS} in that order, not {trials.labels}")
    return trials, weights


def tally(
    weights: Floats, chosen: Mask, cells: Iterable[np.ndarray], shape: tuple[int, ...]
) -> Floats:
    """Add up the `chosen` trials' responses in a table of `shape`, by response."""
    index = np.ravel_multi_index([cell[chosen] for cell in cells], shape)
    sums = [np.bincount(index, column, np.prod(shape)) for column in weights[chosen].T]
    return np.stack(sums, axis=-1, dtype=float).reshape(*shape, weights.shape[-1])


def share(part: Floats, whole: Floats) -> Floats:
    """A proportion, which is missing where there were no responses."""
    return part / np.where(whole > 0, whole, np.nan)


def confusions(source: Run | Trials) -> Floats:
    """Training responses: (blocks, 4 correct categories, 4 responses)."""
    trials, weights = answers(source)
    cells = (trials.blocks - 1, trials.categories)
    return tally(weights, trials.categories >= 0, cells, (trials.blocks.max(), len(LABELS)))


def curves(table: Floats) -> dict[str, Floats]:
    """The four learning curves in a table of `confusions`."""
    high = table[:, ::2] + table[:, 1::2][..., OTHER_SIDE]
    rule, exception = share(high, high.sum(axis=2, keepdims=True)).transpose(1, 2, 0)
    return dict(zip(CURVES, [rule[0], rule[2], exception[2], exception[0]], strict=True))


def learning_curves(source: Run | Trials) -> pd.DataFrame:
    """The curves of the paper's Figs. 3 and 6, a row for each block.

    Rule items get a `rule_correct` or a `near_exception` response, that of the exception on their
    side of the boundary. Exceptions get an `exception_correct` or a `near_rule` response.
    """
    table = confusions(source)
    return pd.DataFrame(curves(table), index=pd.RangeIndex(1, len(table) + 1, name="block"))


def landmark_curves(stated: pd.Series, n_blocks: int) -> pd.DataFrame:
    """The `landmarks` that lie on the `learning_curves`, in their form, with NaN in between."""
    blocks = ["first_block", *(f"block_{block}" for block in range(2, n_blocks)), "last_block"]
    points = {name: [stated.get(f"{name}_{block}", np.nan) for block in blocks] for name in CURVES}
    return pd.DataFrame(points, index=pd.RangeIndex(1, n_blocks + 1, name="block"))


def curve_points(table: Floats) -> dict[str, float]:
    """The points on the curves that the paper's text reports, under their names in `landmarks`."""
    points, found = {}, curves(table)
    for name, curve in found.items():
        points[f"{name}_first_block"], points[f"{name}_last_block"] = curve[0], curve[-1]
    lead = found["near_rule"] - found["exception_correct"]
    for block, (rule, gap) in enumerate(zip(found["near_rule"], lead, strict=True), start=1):
        points[f"near_rule_block_{block}"] = rule
        points[f"near_rule_minus_correct_block_{block}"] = gap
    points["last_block_near_rule_exceeds_correct"] = np.flatnonzero(np.r_[1, lead > 0])[-1]
    return points


def squared_error(measure: Measure, targets: pd.DataFrame) -> SquaredError:
    """The objective that compares some of what `measure` gives with people's values."""
    summary = partial(_picked, measure, list(targets.index))
    return SquaredError(summary, targets["people"], targets["weight"])


def _picked(measure: Measure, names: list[str], source: Run | Trials) -> Floats:
    values = measure(source)
    result = np.array([values.get(name, np.nan) for name in names])
    if (missing := np.isnan(result)).any():
        raise ValueError(f"the trials have no responses that measure {names[missing.argmax()]}")
    return result
