"""The three experiments of Johansen & Palmeri (2002).

Experiment 1 is the published 5-4 structure. The structures of Experiments 2 and 3 are solved from
the paper's text. Stimuli are coded 1 and 2, as in the paper.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from catmodels import datasets, patterns, summaries
from catmodels.core import checks
from catmodels.core.checks import Floats
from catmodels.core.experiment import Experiment
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials
from catmodels.fitting.fitter import Fit, fit
from catmodels.fitting.objectives import VarianceExplained
from catmodels.fitting.problem import simulate
from catmodels.fitting.space import ModelOrClass
from catmodels.fitting.stored import Case, StoredSearch, Values
from catmodels.models.shift import ExemplarModel, PrototypeModel, RuleModel, Shift
from catmodels.patterns import PatternExperiment

DIMENSIONS = ("d1", "d2", "d3", "d4")
MODELS = {"exemplar": ExemplarModel, "prototype": PrototypeModel, "rule": RuleModel, "shift": Shift}
SLOW_ATTENTION = {"attention_rate": (1e-4, 0.01)}  # bounds within which attention cannot lurch
STEADY_LEARNING = {"association_rate": (0.001, 0.2)}  # much faster, and nine nodes can diverge
_FITTED = MODELS | {"slow exemplar": ExemplarModel}
_N_SEARCHED = 64  # learners at each step of a stored search
_TEST_AFTER = {1: (2, 4, 8, 16, 24, 32), 2: (4, 6, 8, 12, 16, 32), 3: (4, 8, 12, 16, 24, 32)}
_RULE_PATTERNS = {1: ("AABBB", "BBABA"), 2: ("BBAA", "AABB"), 3: ("BBAA", "AABB")}
_EXEMPLAR_PATTERNS = {1: ("ABBBA",), 2: ("ABAB", "BABA"), 3: ("ABBA", "BAAB")}


@cache
def experiment(number: int) -> PatternExperiment:
    """Experiment 1, 2 or 3: 32 training blocks, and six test blocks of all 16 stimuli.

    Its `rule_patterns` are those of dimensions 1 and 3, in that order. For a shorter schedule, use
    `dataclasses.replace(experiment(1), blocks=8, test_after=(2, 4, 8))`.
    """
    table = _rows("jp2002-structures", number)
    return PatternExperiment(
        table[list(DIMENSIONS)].to_numpy(),
        table["category"].map({"A": 0, "B": 1}).fillna(NONE).to_numpy(),
        blocks=32,
        test_after=_TEST_AFTER[number],
        avoid_repeats=True,
        names=tuple(table["item"]),
        dimensions=DIMENSIONS,
        labels=("A", "B"),
        critical_items=tuple(table["item"][table["critical"] == 1]),
        rule_patterns=_RULE_PATTERNS[number],
        exemplar_patterns=_EXEMPLAR_PATTERNS[number],
    )


def landmarks(number: int) -> dict[str, float]:
    """Numbers that the paper states for an experiment, such as "n_tested" and "n_kept"."""
    table = _rows("landmarks", number).query("paper == 'jp2002'")
    return dict(zip(table["measure"], table["value"].tolist(), strict=True))


def annealing(number: int) -> float:
    """The shift model's published annealing rate: all that survives of Table 7."""
    return landmarks(number)["annealing_rate"]


def shift_model(number: int) -> Shift:
    """Our shift model for an experiment. Only its annealing rate is the paper's.

    The other values are the same in all three, and were chosen to give the paper's `signature`.
    """
    return Shift(
        specificity=20,
        decisiveness=6,
        association_rate=0.017,
        attention_rate=0.006,
        reallocation=0.18,
        annealing=annealing(number),
    )


def simulated_participants(number: int, seed: int = 0) -> Trials:
    """Stand-ins for the lost data: responses from `shift_model`, for as many as the paper kept."""
    trials = experiment(number).trials(int(landmarks(number)["n_kept"]), seed)
    return shift_model(number).simulate(trials).respond(seed)


def stand_ins(number: int, seed: int = 0) -> Trials:
    """The `simulated_participants` who meet the paper's criterion."""
    everyone = simulated_participants(number, seed)
    return everyone.select(meets_criterion(everyone, experiment(number)))


def five_four_means() -> pd.DataFrame:
    """People's mean P(A) on Experiment 1's 16 items, with a column for each of five studies."""
    return datasets.load("five-four-means").set_index("item").drop(columns="stimulus")


def earlier_patterns() -> pd.Series:
    """Fig. 1's left panel: the patterns of Nosofsky, Palmeri & McKinley's (1994) people.

    Only 36 of the 128 full patterns reached us. These are shares of the people who gave one.
    """
    table = datasets.load("npm1994-five-four-patterns")
    shares = table.groupby("critical_pattern")["human_share_of_plotted"].sum().rename("people")
    return shares.reindex(patterns.names(5), fill_value=0)


def meets_criterion(source: Run | Trials, experiment: Experiment) -> NDArray[np.bool_]:
    """Who made at most 25% errors in their last four training blocks. A miss is an error.

    The paper analyses only these people: `trials.select(meets_criterion(trials, experiment))`.
    """
    correct = summaries.accuracy(source).filled(0)
    taught = summaries.trials_of(source).categories != NONE
    done = taught.cumsum(axis=1)
    block_size = experiment.block_sizes[-1]
    recent = taught & (done > done[:, -1:] - 4 * block_size)
    return recent.any(axis=1) & (correct.sum(axis=1, where=recent) >= 0.75 * recent.sum(axis=1))


def signature(run: Run, experiment: PatternExperiment) -> dict[str, Any]:
    """The paper's main results as a few numbers, quick enough to be a sweep's summary.

    - `rule_lead`: in the first test, the rarer rule pattern's share minus that of the commonest
      other pattern. It is above 0 if the rule patterns lead.
    - `exemplar_lead`: the same for the exemplar patterns, in the last test.
    - `leader`: the last test's commonest pattern, or "tie" if the next is within 0.001.
    - `accuracy`: on the training items, in the last test.
    """
    critical, spelled, is_rule, is_exemplar = _marked(experiment)
    _, p_a = patterns.answers(run, experiment)
    first, last = patterns.distribution_of(p_a[:, [0, -1]][:, :, critical])
    second, top = np.sort(last)[-2:]
    trained = experiment.categories != NONE
    return {
        "rule_lead": first[is_rule].min() - first[~is_rule].max(),
        "exemplar_lead": last[is_exemplar].min() - last[~is_exemplar].max(),
        "leader": spelled[last.argmax()] if top - second > 0.001 else "tie",
        "accuracy": np.nanmean(np.abs(p_a[:, -1, trained] - experiment.categories[trained])),
    }


@lru_cache(maxsize=8)
def _marked(experiment: PatternExperiment) -> tuple[Any, ...]:
    if not all(getattr(experiment, f"{kind}_patterns", ()) for kind in ("rule", "exemplar")):
        raise ValueError("experiment must name its rule_patterns and exemplar_patterns")
    critical = patterns.positions(experiment)
    spelled = patterns.names(len(critical))
    named = map(spelled.isin, (experiment.rule_patterns, experiment.exemplar_patterns))
    return critical, list(spelled), *named


class TransferObjective(VarianceExplained):
    """The paper's objective: variance explained in each test block's means and full patterns.

    `parts` lists what is scored. A block's patterns are left out if nobody answered every transfer
    item, and its means or patterns if they are all equal, which leaves no variance to explain.
    """

    def __init__(self, people: Run | Trials, experiment: Experiment) -> None:
        self.experiment = experiment
        observed = {k: v for k, v in self._measure(people).items() if pd.Series(v).nunique() > 1}
        if not observed:
            raise ValueError("people's test responses have no variance to explain")
        self.parts = list(observed)
        super().__init__(self._predict, list(observed.values()))

    def trials(self, n_learners: int, seed: int = 0) -> Trials:
        """Fresh orders for simulated learners, with the test blocks that the people had."""
        design, tested = self.experiment, sorted({block for _, block in self.parts})
        blocks = max(1, *tested) if np.ndim(design.frequencies) < 2 else design.blocks
        schedule = replace(design, blocks=blocks, test_after=tested, test_size=None)
        return schedule.trials(n_learners, seed)

    def _measure(self, source: Run | Trials) -> dict[tuple[str, int], Floats]:
        blocks, p_a = patterns.answers(source, self.experiment)
        tables = {
            "means": patterns.mean_of(p_a),
            "patterns": patterns.distribution_of(p_a[:, :, self.experiment.categories == NONE]),
        }
        return {(name, b): table[i] for name, table in tables.items() for i, b in enumerate(blocks)}

    def _predict(self, run: Run) -> list[Floats]:
        predicted = self._measure(run)
        if missing := set(self.parts) - set(predicted):
            _, block = missing.pop()
            raise ValueError(f"run has no test after block {block}, as the people had")
        return [predicted[part] for part in self.parts]


def fit_models(
    people: Trials,
    experiment: Experiment,
    models: Mapping[str, Any] = MODELS,
    *,
    n_learners: int = 200,
    seed: int = 0,
    **options: Any,
) -> dict[str, Fit]:
    """Fit each named model to a group's test blocks, by `TransferObjective`.

    Each step of the search simulates `n_learners`; the paper used 800. `options`, such as `effort`,
    go to `fit`. Nobody is excluded here: see `meets_criterion`.
    """
    objective = TransferObjective(people, experiment)
    trials = objective.trials(n_learners, seed)
    return {k: fit(model, trials, objective, seed=seed, **options) for k, model in models.items()}


def variance_explained(
    fits: Mapping[str, Fit], n_learners: int = 800, seed: int = 1
) -> pd.DataFrame:
    """Figs. 9, 12 and 15, from `fit_models`: a row per measure and block, a column per model.

    The models are scored on new learners, since a search can exploit the few orders that it saw.
    """
    columns = {}
    for name, result in fits.items():
        objective = result.problem.terms[0][0]
        if not isinstance(objective, TransferObjective):
            raise ValueError("fits must come from fit_models")
        index = pd.MultiIndex.from_tuples(objective.parts, names=["measure", "block"])
        run = simulate(result.model, objective.trials(n_learners, seed))
        columns[name] = pd.Series(objective.explained(run), index)
    return pd.DataFrame(columns)


def stored_fits(number: int) -> dict[str, Fit]:
    """What `fit_models` found for an experiment's `stand_ins`. `FITS` holds the values.

    Beside the four `MODELS` is a "slow exemplar" model, fitted within `SLOW_ATTENTION`.
    """
    results = {name: FITS.result(str(number), name) for name in _FITTED}
    return {name: _scored((str(number), name), r.values, r.seed) for name, r in results.items()}


def _fit(case: Case, model: ModelOrClass, seed: int, **options: Any) -> Fit:
    number, name = int(case[0]), case[1]
    people, design = stand_ins(number), experiment(number)
    fits = fit_models(people, design, {name: model}, n_learners=_N_SEARCHED, seed=seed, **options)
    return fits[name]


def _scored(case: Case, values: Values, seed: int) -> Fit:
    return _fit(case, _FITTED[case[1]]()._with(values), seed, free=[])


def _search(case: Case, seed: int) -> Values:
    bounds = SLOW_ATTENTION if case[1] == "slow exemplar" else None
    best = _fit(case, _FITTED[case[1]], seed, bounds=bounds, effort=0.5)
    return {name: getattr(best.model, name) for name in best.parameters}


FITS = StoredSearch(
    "stand-in-fits",
    ("experiment", "model"),
    list(product("123", _FITTED)),
    _search,
    lambda case, values, seed: _scored(case, values, seed).loss,
)


def _rows(dataset: str, number: int) -> pd.DataFrame:
    table = datasets.load(dataset)
    return table[table["experiment"] == checks.count("number", number, high=3)]
