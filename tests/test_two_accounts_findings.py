"""The findings of "Two accounts" and "The critical experiment", on orders that neither saw."""

from dataclasses import replace
from itertools import permutations, product
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catmodels as cm
from catmodels import widgets
from catmodels.studies import erickson_kruschke as ek
from catmodels.studies import johansen_palmeri as jp
from catmodels.studies import two_accounts
from catmodels.studies.two_accounts.critical import STIMULI

FITS = {study: two_accounts.fitted(study) for study in two_accounts.STUDIES}
ACCOUNTS = {name: FITS["patterns"][name] for name in ("ATRIUM", "shift")}
CRITICAL = two_accounts.experiment()
RECTANGLES = ek.extrapolation.trials(256, seed=5)
REPEATED = ek.frequency.trials(192, seed=5)
SYMMETRIES = [
    (np.abs(swaps - (STIMULI[:, order] - 1)) @ [8, 4, 2, 1])
    for order in permutations(range(4))
    for swaps in product((0, 1), repeat=4)
]
SWAP_LABELS = str.maketrans("AB", "BA")


def rule_answers_at_te(model):
    counts = ek.extrapolation.tables(model.simulate(RECTANGLES))[1][-1]
    return counts[0] / counts.sum()


def frequency_effects(model):
    near = ek.frequency.measures(model.simulate(REPEATED))
    tr4, tr2, te4, te2 = near[[f"rule_response_T{kind}" for kind in ("R4", "R2", "E4", "E2")]]
    return tr4 - tr2, te2 - te4, te4


def leads(model):
    """Rule leads early and exemplar leads late: (2, 3 experiments)."""
    designs = map(jp.experiment, (1, 2, 3))
    found = [jp.signature(model.simulate(design.trials(800, 5)), design) for design in designs]
    return np.array([[each[f"{kind}_lead"] for each in found] for kind in ("rule", "exemplar")])


def family(structure):
    moved = {"".join(structure[i] for i in symmetry) for symmetry in SYMMETRIES}
    return moved | {text.translate(SWAP_LABELS) for text in moved}


def test_fitted_atrium_finds_the_rule_and_its_boundary():
    run = FITS["extrapolation"]["ATRIUM"].simulate(RECTANGLES.select(slice(32)), record=True)
    for dimension in (0, 1):
        learners = np.arange(32) % 4 // 2 == dimension
        shares = run.shares[learners, 392:406].mean(axis=(0, 1))
        assert shares[1 + dimension] > shares[2 - dimension] + 0.1
        low, high = ek.scaled([[4, 4], [5, 5]])[:, dimension]
        assert low < run.boundaries[learners, -1, dimension].mean() < high


def test_unaided_atrium_extrapolates_by_rule_but_not_with_the_papers_values():
    assert rule_answers_at_te(two_accounts.unfitted("extrapolation")["ATRIUM"]) < 0.5
    for model in (ek.atrium(), FITS["extrapolation"]["ATRIUM"], FITS["frequency"]["ATRIUM"]):
        assert rule_answers_at_te(model) > 0.5


def test_the_shift_model_avoids_the_exception_only_as_a_fit_and_by_hardly_shifting():
    fit, prediction = (FITS[s]["shift"].simulate(RECTANGLES) for s in two_accounts.STUDIES[:2])
    assert ek.extrapolation.measures(fit)["exception_response_TE"] == pytest.approx(0.11, abs=0.05)
    assert ek.extrapolation.measures(fit)["exception_correct_last_block"] < 0.87 - 0.1
    assert rule_answers_at_te(FITS["extrapolation"]["shift"]) == pytest.approx(0.5, abs=0.05)
    assert fit.final_attention.max(axis=1).mean() > 0.9
    assert ek.extrapolation.measures(prediction)["exception_response_TE"] > 0.25


def test_the_shift_model_fits_both_frequency_effects_but_spreads_the_exception():
    rule, exception, around = frequency_effects(FITS["frequency"]["shift"])
    assert min(rule, exception) > 0.03
    assert around < 0.73 - 0.1
    with pytest.raises(cm.DivergenceError):
        frequency_effects(FITS["extrapolation"]["shift"])


def test_unaided_atrium_keeps_the_exception_local_but_loses_its_frequency_effect():
    rule, exception, around = frequency_effects(FITS["frequency"]["ATRIUM"])
    assert exception < 0.03 < rule
    assert around == pytest.approx(0.73, abs=0.1)


def test_only_the_shift_model_predicts_the_patterns_from_the_means():
    means = two_accounts.problem("means", "shift", seed=5)
    for name, model in FITS["means"].items():
        assert means["objective"](model.simulate(means["trials"])) < 0.05
        early, late = leads(model)
        assert (early > 0.01).all() == (name == "shift")
        if name == "shift":
            assert 0 < late[1:].min() <= late[1:].max() < 0.05 < late[0]


def test_both_accounts_can_be_fitted_to_the_patterns():
    for name, model in FITS["patterns"].items():
        assert (leads(model) > 0.01).all() == (name in ACCOUNTS)


def test_atrium_shifts_only_with_a_fast_mixing_gate_and_barely_uses_its_exemplar_module():
    atrium = ACCOUNTS["ATRIUM"]
    assert (leads(replace(atrium, gate_rate=3))[0] < 0.01).all()
    for stuck in (replace(atrium, gate_rate=50), replace(atrium, stochastic_gate=True)):
        early, late = leads(stuck)
        assert early.min() > 0.01
        assert late.max() < 0
    assert atrium.simulate(jp.experiment(2).trials(200, 5)).gate[:, -16:].mean() < 0.1


@pytest.mark.parametrize("size", [2, 3, 5, 6, 16])
def test_the_structures_cover_every_family_once(size):
    found, seen = two_accounts.structures(size), set()
    for members in map(family, found):
        assert seen.isdisjoint(members)
        seen |= members
    assert len(seen) == comb(16, size) * (2**size - 2)


@pytest.mark.parametrize("model", ACCOUNTS.values(), ids=ACCOUNTS)
def test_batched_predictions_equal_a_plain_simulation(model, monkeypatch):
    monkeypatch.setattr(two_accounts.variation, "SPREAD", 0)
    design = two_accounts.experiment("AB.A...B..B.A.A.")
    plain = cm.patterns.means(model.simulate(design.trials(2000, 5)), design)
    batched = two_accounts.predictions(model, [two_accounts.WINNER, "AB.A...B..B.A.A."], 300)
    assert np.abs(batched[1] - plain.to_numpy()).max() < 0.08


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.text("AB.", min_size=14, max_size=14), st.sampled_from(list(ACCOUNTS.values())))
def test_swapping_the_labels_mirrors_the_predictions(rest, model):
    found = ["AB" + rest, "BA" + rest.translate(SWAP_LABELS)]
    assert two_accounts.predictions(model, found, 2).sum(axis=0) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("seed", [0, 5])
def test_the_search_yields_the_packages_experiment(seed):
    found = [structure for size in range(2, 8) for structure in two_accounts.structures(size)]
    winner = two_accounts.search(*ACCOUNTS.values(), found, seed).index[0]
    assert two_accounts.experiment(winner).categories.tolist() == CRITICAL.categories.tolist()


def test_the_accounts_lean_opposite_ways_on_the_exception():
    atrium, shift = (two_accounts.predictions(m, [two_accounts.WINNER]) for m in ACCOUNTS.values())
    exception = CRITICAL.names.index("1122")
    assert atrium[0, :, exception].max() < 0.4
    assert shift[0, :, exception].min() > 0.6


def test_five_people_recover_the_account_where_twenty_fail_on_the_five_four_task():
    makers = [
        ("ATRIUM", ACCOUNTS["ATRIUM"]),
        ("ATRIUM", replace(ACCOUNTS["ATRIUM"], stochastic_gate=True)),
        ("shift", ACCOUNTS["shift"]),
        ("shift", jp.shift_model(1)),
    ]

    def right(name, model, design, n_people):
        people = two_accounts.classes(model, design, 200, n_people, seed=5)
        scores = two_accounts.evidence(people, ACCOUNTS)
        by_class = scores.groupby(np.arange(len(scores)) // n_people).sum()
        return (by_class.idxmax(axis=1) == name).mean()

    assert min(right(name, model, CRITICAL, 5) for name, model in makers) >= 0.95
    five_four = replace(jp.experiment(1), blocks=16, test_after=(2, 4, 8, 16))
    assert right(*makers[1], five_four, 20) == pytest.approx(0.8, abs=0.1)


def test_simulated_people_with_a_stochastic_gate_each_have_their_own_luck(monkeypatch):
    monkeypatch.setattr(two_accounts.variation, "SPREAD", 0)
    monkeypatch.setattr(cm.Run, "respond", lambda run, seed: run.probabilities)
    stochastic = replace(ACCOUNTS["ATRIUM"], stochastic_gate=True)
    for model, n_different in [(ACCOUNTS["ATRIUM"], 8), (stochastic, 60)]:  # they share 8 orders
        chances = two_accounts.classes(model, CRITICAL, n_classes=3, n_people=20)
        assert len(np.unique(chances.round(6), axis=0)) == n_different


def test_evidence_is_a_persons_own_and_skips_missed_responses():
    people = two_accounts.classes(ACCOUNTS["shift"], CRITICAL, 1, 20)
    responses = people.responses.copy()
    responses[0] = -1
    together = two_accounts.evidence(people.with_responses(responses), ACCOUNTS).to_numpy()
    assert together[0] == pytest.approx(0)
    alone = two_accounts.evidence(people.select(7), ACCOUNTS).to_numpy()
    assert together[7] == pytest.approx(alone[0])


def test_a_class_can_play_the_experiment_and_be_analysed(tmp_path):
    task = widgets.task(CRITICAL)
    trials = task.experiment.trials(3)  # each follows feature 2 and never learns the exception
    played = trials.with_responses(STIMULI[trials.items, 1] - 1)
    played.to_frame().to_csv(tmp_path / "class.csv", index=False)
    people = task.read(tmp_path)
    assert two_accounts.evidence(people, ACCOUNTS).sum().idxmax() == "shift"
    pooled = widgets.pool_class(tmp_path, task, exclude=False, n_learners=8, effort=0.01)
    assert (pooled.tables["means"]["1122"] == 1).all()


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: two_accounts.fitted("rockets"), "study"),
        (lambda: two_accounts.problem("means", "RULEX"), "name"),
        (lambda: two_accounts.experiment("A" * 16), "structure"),
        (lambda: two_accounts.structures(17), "n_trained"),
        (lambda: two_accounts.search(*ACCOUNTS.values(), []), "found"),
        (lambda: two_accounts.evidence(CRITICAL.trials(), ACCOUNTS), "people"),
        (
            lambda: two_accounts.evidence(
                cm.Shift().simulate(CRITICAL.trials()).respond(), FITS["means"]
            ),
            "accounts",
        ),
    ],
)
def test_bad_input_is_refused_by_name(call, name):
    with pytest.raises(ValueError, match=name):
        call()
