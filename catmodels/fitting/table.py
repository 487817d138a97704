"""A table of fits, which can give back its models and their predictions."""

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from catmodels.core import checks
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials
from catmodels.fitting.forecasts import Lapsing, Responders, Simulator, changed, has_own_lapse
from catmodels.fitting.objectives import Likelihood
from catmodels.fitting.space import ModelOrClass

Row = dict[str, object]
Per = Literal["run", "person"]

# What follows the parameters in a row, in order.
COLUMNS = (
    *("n_trials", "log_likelihood", "aic", "bic", "n_held_out", "held_out_log_likelihood"),
    *("monte_carlo_error", "starts_agreed", "on_bound", "error", "fixed_lapse", "fitted_to"),
)
_MISMATCH = 2  # in log-likelihood: more than rounding a table can explain


class Source(NamedTuple):
    """What a table was made from. A table that has been through a file may lack either."""

    model: Simulator | None = None
    trials: Trials | None = None


class Fits(pd.DataFrame):
    """A DataFrame with a row for each fit. Rows and learners are matched by name.

    Sorting it or selecting rows keeps its model and trials. After merging it or reading it from a
    file, pass them in again: `Fits(frame).predict(trials, model)`, with the model's fixed values.
    """

    _metadata = ["_source"]
    _source = Source()

    @property
    def _constructor(self) -> type["Fits"]:
        return Fits

    def models(self, model: ModelOrClass | None = None) -> dict[Hashable, Simulator]:
        """Each participant's fitted model, without the lapse. Failed fits are left out."""
        start = self._model(model)
        return {row["participant"]: model_of(start, row).model for row in _fitted_rows(self)}

    def predict(self, trials: Trials | None = None, model: ModelOrClass | None = None) -> Run:
        """A run in which each learner follows their own fit, lapses included.

        By default it is on the trials that were fitted, for those learners whose fits are here.
        """
        start = self._model(model)
        if trials is None:
            trials = self._trials()
        checks.kind("trials", trials, Trials)
        rows = rows_for(self, trials)
        models = tuple(model_of(start, row) for row in rows)
        probabilities = np.zeros((*trials.categories.shape, trials.n_categories))
        for i, one in enumerate(models):
            probabilities[i, : trials.lengths[i]] = one.predict(trials.select(i)).probabilities[0]
        run = Run(trials, probabilities, responder=Responders(models))
        if model is not None:
            _check_model(run, rows, per_of(self))
        return run

    def score(
        self,
        scored: ArrayLike | None = None,
        trials: Trials | None = None,
        model: ModelOrClass | None = None,
    ) -> pd.DataFrame:
        """Each fit's `log_likelihood` on the responses in `scored`, a (learners, trials) mask.

        For a test phase, that is `trials.categories == -1`. Tables of scores can be compared by
        `compare_participants(tables, by="log_likelihood")`.
        """
        trials = self._source.trials if trials is None else trials
        if trials is None:
            raise _no_trials()
        mask, here = Likelihood(scored).mask(trials), _have_rows(self, trials)
        run = self.predict(trials.select(here), model)
        trials, mask = run.trials, mask[here, : run.trials.n_trials]
        totals = run.response_log_probabilities().sum(axis=1, where=mask)
        fits = rows_for(self, trials)
        return pd.DataFrame(
            {
                "participant": name,
                "n_trials": mask[runs].sum(),
                "log_likelihood": totals[runs].sum(),
                "fixed_lapse": fits[runs[0]].get("fixed_lapse"),
                "fitted_to": fingerprint(trials.select(runs), mask[runs]),
            }
            for name, runs in units(trials, per_of(self)).items()
        )

    def _model(self, model: ModelOrClass | None) -> Simulator:
        known = self._source.model
        if model is None and known is None:
            raise ValueError("this table does not know its model; pass model=, as it was fitted")
        if model is not None and not isinstance(model, type):
            return model
        if known is not None and model in (None, type(known)):
            return known
        assert model is not None
        # A checkpoint lists the values that were held fixed.
        saved = {entry.name: f"model.{entry.name}" for entry in fields(model) if entry.init}
        return model(**{name: self.attrs[key] for name, key in saved.items() if key in self.attrs})

    def _trials(self) -> Trials:
        if self._source.trials is None:
            raise _no_trials()
        return self._source.trials.select(_have_rows(self, self._source.trials))


def _check_model(run: Run, rows: list[Row], per: Per) -> None:
    """Where a row was fitted to all these responses, its model must give its likelihood."""
    answered = run.trials.responses != NONE
    totals = run.response_log_probabilities().sum(axis=1)
    for name, runs in units(run.trials, per).items():
        row, found = rows[runs[0]], totals[runs].sum()
        if row.get("fitted_to") != fingerprint(run.trials.select(runs), answered[runs]):
            continue
        saved = checks.number("log_likelihood", row.get("log_likelihood", found))
        if abs(found - saved) > _MISMATCH:
            raise ValueError(
                f"this is not the model that was fitted: participant {name}'s log-likelihood would "
                f"be {found:.1f}, not {saved:.1f}. Give the model the values that were fixed"
            )


def _no_trials() -> ValueError:
    return ValueError("this table does not know its trials; pass trials=")


def units(trials: Trials, per: Per) -> dict[Hashable, list[int]]:
    """The name of each thing that is fitted, and the positions of its learners."""
    if per not in ("run", "person"):
        raise ValueError(f'per must be "run" or "person", not {per!r}')
    runs: dict[Hashable, list[int]] = {}
    for position, name in enumerate(_names(trials, per)):
        runs.setdefault(name, []).append(position)
    return runs


def per_of(table: pd.DataFrame) -> Per:
    """Whether a table has a row for each run, or for each person's runs together."""
    return "person" if "n_runs" in table else "run"


def _names(trials: Trials, per: Per) -> Iterable[Hashable]:
    return trials.people if per == "person" else trials.participants


def _fitted_rows(table: pd.DataFrame) -> list[Row]:
    if table.index.name == "participant" and "participant" not in table:
        table = table.reset_index()
    if "participant" not in table or table.participant.isna().any():
        raise ValueError("the table does not name its participants; give read_fits the trials too")
    if table.participant.duplicated().any():
        twice = table.participant[table.participant.duplicated()].iloc[0]
        raise ValueError(f"the table has several rows for participant {twice}")
    fitted = table[table.error.isna() | table.error.isin([""])] if "error" in table else table
    return records(fitted)


def records(table: pd.DataFrame) -> list[Row]:
    """A table's rows, with None for what is missing."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [{str(name): value for name, value in row.items()} for row in rows] or [{}] * len(table)


def _have_rows(table: pd.DataFrame, trials: Trials) -> NDArray[np.bool_]:
    fitted = {str(row["participant"]) for row in _fitted_rows(table)}
    here = np.array([str(name) in fitted for name in _names(trials, per_of(table))])
    if not here.any():
        raise ValueError("the table has no fit for any participant of these trials")
    return here


def rows_for(table: pd.DataFrame, trials: Trials, per: Per | None = None) -> list[Row]:
    """Each learner's row. Names are compared as text, since a file turns "7" into 7."""
    rows = {str(row["participant"]): row for row in _fitted_rows(table)}
    names = [str(name) for name in _names(trials, per or per_of(table))]
    if missing := [name for name in names if name not in rows]:
        raise ValueError(
            f"the table has no fit for participant {missing[0]}. Select the learners that it has, "
            "or give the trials its names with trials.replace(participants=...)"
        )
    return [rows[name] for name in names]


def model_of(model: Simulator, row: Mapping[str, object], lapse: float = 0) -> Lapsing:
    """The model with a row's values, in which a vector's entries are named like `attention[0]`.

    `lapse` serves if the row has none.
    """
    left, changes = dict(row), {}
    for name in (entry.name for entry in fields(model)):
        entries: list[object] = []
        while (key := f"{name}[{len(entries)}]") in left:
            entries.append(left.pop(key))
        if entries or name in left:
            changes[name] = left.pop(name, None if None in entries else entries)
    # The columns from `n_trials` on describe a fit or its participant.
    names = list(row)
    described = {*names[names.index("n_trials") :]} if "n_trials" in row else set()
    known = {"participant", "position", "lapse", "n_runs", *COLUMNS, *described}
    if unknown := [name for name in left if name not in known and not name.startswith("true_")]:
        raise ValueError(f"{unknown[0]!r} is no parameter of {type(model).__name__}")
    default = 0 if has_own_lapse(model) else lapse
    given = next(x for x in (left.get("lapse"), left.get("fixed_lapse"), default) if x is not None)
    return Lapsing(model=changed(model, **changes), lapse=checks.number("lapse", given, 0, 1))


def fingerprint(trials: Trials, *masks: NDArray[np.bool_]) -> str:
    """A short name for some responses, and for the parts into which `masks` divide them."""
    parts = [np.where(mask[:, : trials.n_trials], trials.responses, NONE) for mask in masks]
    codes = np.array([part[trials.present] for part in parts if part.max() > NONE], dtype="<i4")
    return "r" + hashlib.sha256(codes.tobytes()).hexdigest()[:10]  # a letter keeps it text
