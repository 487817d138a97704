"""Smith & Minda's (1998) exceptions, as learned by the 60 people of `devraj_2024_runs`."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from catmodels import summaries
from catmodels.core.run import Run
from catmodels.core.trials import Trials
from catmodels.files.real_runs import devraj_2024_runs
from catmodels.fitting.forecasts import LAPSE
from catmodels.fitting.participants import fit_participants
from catmodels.fitting.recovery import simulate_participants
from catmodels.fitting.stored import Case, StoredSearch, Values
from catmodels.fitting.table import model_of
from catmodels.studies.who_shifts.accounts import Handover, Sharpening

EXCEPTIONS = (6, 13)  # item numbers
SEGMENT = 56  # trials, which show each item four times
KINDS = ("ordinary", "exceptions")
GROUPS = ("learned the exceptions", "learned the rest only", "near chance")
ACCOUNTS = {"sharpening": Sharpening, "handover": Handover, "unchanging": Sharpening}
RIVALS = ("sharpening", "handover")
UNCHANGING = {"early_specificity": 1.0, "midpoint": 0.0, "spread": 1e-6}  # progress is always 1
EFFORT = 0.5


def accuracy(source: Run | Trials) -> pd.DataFrame:
    """A row for each person, and a column for each kind of item in each segment."""
    trials = summaries.trials_of(source)
    if trials.items is None or trials.lengths.min() != trials.n_trials or trials.n_trials % SEGMENT:
        raise ValueError(f"trials must have items, and all be the same multiple of {SEGMENT} long")
    shape = trials.n_learners, -1, SEGMENT
    correct = summaries.accuracy(source).filled(0).reshape(shape)
    is_exception = np.isin(trials.items, EXCEPTIONS).reshape(shape)
    people = pd.Index(trials.participants, name="participant")
    segments = pd.RangeIndex(1, correct.shape[1] + 1, name="segment")
    tables = {
        kind: pd.DataFrame(correct.mean(axis=2, where=chosen), people, segments)
        for kind, chosen in zip(KINDS, (~is_exception, is_exception), strict=True)
    }
    return pd.concat(tables, axis=1, names=["kind"])


def groups(people: Trials) -> pd.Series:
    """Each person's place in `GROUPS`, from their last three segments.

    Of 100 guessers, 1 reaches 60% on the ordinary items, and 3 reach 70% on the exceptions.
    """
    table = accuracy(people)
    ordinary, exceptions = (table[k].to_numpy()[:, -3:].mean(axis=1) for k in KINDS)
    place = np.select([ordinary < 0.6, exceptions < 0.7], [2, 1], 0)
    return pd.Series(pd.Categorical.from_codes(place, pd.Index(GROUPS)), table.index, name="group")


def learners(people: Trials) -> Trials:
    """Those who learned the exceptions."""
    return people.select((groups(people) == GROUPS[0]).to_numpy())


@cache
def responses_of(source: str, seed: int = 0) -> Trials:
    """For "people", the real `learners`. For one of `RIVALS`, twins who answer by its fits."""
    if source == "people":
        return learners(devraj_2024_runs())
    truth = _by_person(FITS.result("people", source).values).reset_index()
    people = responses_of("people")
    return simulate_participants(ACCOUNTS[source], people, truth, seed=seed, lapse=LAPSE)[0]


def predicted(source: str, account: str) -> Run:
    """What an account's stored fits to a source's responses predict, with their lapses."""
    values, _, seed = FITS.result(source, account)
    return _run((source, account), values, seed)


def log_likelihoods() -> pd.DataFrame:
    """The stored fits' scores: a row for each source and person, and a column for each account."""
    scores = {case: _scores(predicted(*case)) for case in FITS.cases}
    return pd.concat(scores, names=list(FITS.keys)).unstack("account")


def _by_person(values: Values) -> pd.DataFrame:
    """A stored value is named by its person and its parameter, as in "114 midpoint"."""
    named = pd.Series({tuple(name.split()): value for name, value in values.items()})
    return named.unstack().rename_axis("participant")


def _run(case: Case, values: Values, seed: int) -> Run:
    source, account = case
    trials, rows = responses_of(source, seed), _by_person(values)
    model = ACCOUNTS[account]()._with(_fixed(account))
    runs = [
        model_of(model, dict(rows.loc[str(name)]), LAPSE).simulate(trials.select(i))
        for i, name in enumerate(trials.participants)
    ]
    return Run(trials, np.concatenate([run.probabilities for run in runs]))


def _scores(run: Run) -> pd.Series:
    people = pd.Index(run.trials.participants, name="participant")
    return pd.Series(run.response_log_probabilities().sum(axis=1), people)


def _fixed(account: str) -> dict[str, float]:
    return UNCHANGING if account == "unchanging" else {}


def _search(case: Case, seed: int) -> Values:
    source, account = case
    trials, fixed = responses_of(source, seed), _fixed(account)
    table = fit_participants(ACCOUNTS[account], trials, fixed=fixed, effort=EFFORT, seed=seed)
    values = table.set_index("participant").loc[:, :"n_trials"].drop(columns="n_trials")
    return {f"{who} {name}": value for who, row in values.iterrows() for name, value in row.items()}


# The twins' cases come last, since their responses follow from the fits to people.
FITS = StoredSearch(
    "who-shifts-fits",
    ("source", "account"),
    [*product(["people"], ACCOUNTS), *product(RIVALS, RIVALS)],
    _search,
    lambda case, values, seed: -float(_scores(_run(case, values, seed)).sum()),
    raw_data=True,
)
