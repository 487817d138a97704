"""Per-trial outputs of other implementations. Each file says what computed it."""

import json
from pathlib import Path

import numpy as np
import pytest

import catmodels as cm

CASES = {p.stem: json.loads(p.read_text()) for p in Path(__file__).parent.glob("reference/*.json")}


@pytest.mark.parametrize("name", sorted(n for n in CASES if not n.startswith("gcm")))
def test_learning_model_matches(name):
    case = CASES[name]
    model = getattr(cm, case["model"])(**case["arguments"])
    run = model.simulate(cm.Trials([case["stimuli"]], [case["categories"]]))
    np.testing.assert_allclose(run.probabilities[0], case["probabilities"], rtol=0, atol=1e-9)
    if "final_attention" in case:
        np.testing.assert_allclose(run.final_attention[0], case["final_attention"], 0, 1e-9)


@pytest.mark.parametrize("name", sorted(n for n in CASES if n.startswith("gcm")))
def test_context_model_matches(name):
    case = CASES[name]
    arguments = {key: case[key] for key in case.keys() & cm.GCM.__dataclass_fields__.keys()}
    predicted = cm.GCM(**arguments).predict(case["stimuli"])
    np.testing.assert_allclose(predicted, case["probabilities"], rtol=0, atol=1e-9)
