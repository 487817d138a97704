"""The stored scores of The next response, and what the chapter says of them."""

import numpy as np
import pytest

import catmodels as cm
from catmodels.studies import next_response as contest
from catmodels.studies import shepard


@pytest.mark.individual_data
@pytest.mark.parametrize("study", contest.CONDITIONS)
def test_the_halves_share_out_each_condition_and_only_the_second_is_scored(study):
    development, test = contest.halves(study)
    assert sorted(development.people + test.people) == sorted(contest.people(study).people)
    assert development.about.value_counts().to_dict() == test.about.value_counts().to_dict()
    stored = contest.scores(study)
    assert set(stored.index) == set(test.participants)
    assert stored.notna().all(axis=None)


@pytest.mark.slow
@pytest.mark.individual_data
@pytest.mark.parametrize("name", ["learning curve", "ALCOVE", "rules and exemplars"])
def test_stored_scores_can_be_computed_again(name):
    found = contest.score("Kruschke", contest.ENTRIES[name])
    gaps = found - contest.scores("Kruschke")[name]
    # Another processor's rounding can act as another seed does, and move these by 0.01 and 0.1.
    # The nearest other entry is off by 0.14 and 0.4.
    assert abs(gaps.mean()) < 0.06
    assert gaps.abs().mean() < 0.25


def test_five_of_the_six_targets_are_met():
    met = {}
    for study in contest.CONDITIONS:
        lead, twice_alcove, over_informed, three_errors = contest.targets(contest.scores(study))
        met[study] = lead >= twice_alcove, over_informed >= three_errors
    assert met == {"Nosofsky": (True, True), "Kruschke": (True, True), "Devraj": (False, True)}


@pytest.mark.parametrize("seed", [1, 2])
def test_trusting_rules_helps_type_one_and_hinders_type_six(seed):
    orders = shepard.trials(100, seed)
    without, usual = (
        shepard.error_curves(cm.RulesAndExemplars(trust=trust).simulate(orders)).mean(axis=1)
        for trust in (0, 2.5)
    )
    assert np.sign(usual - without)[[0, 2, 3, 4, 5]].tolist() == [-1, 1, 1, 1, 1]
    assert usual[0] < usual[1] < usual[2:5].min() < usual[2:5].max() < usual[5]


def test_an_unknown_study_is_refused():
    with pytest.raises(ValueError, match="Nosofsky, Kruschke, Devraj"):
        contest.scores("Shepard")
