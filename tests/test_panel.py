"""The panel: a control for every parameter, and a picture that follows them."""

from dataclasses import replace

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import catmodels as cm
from catmodels import widgets
from catmodels.plots.redrawn import RedrawnFigure
from catmodels.widgets.controls import controls_for

TRIALS = cm.studies.shepard.experiment(4).trials(8, seed=0)
PEOPLE = pd.Series(cm.studies.shepard.observed()[3], pd.RangeIndex(1, 17, name="Block"))
TEXTS = {"ylabel": "Error rate", "caption": "Simulated <b>.", "alt": 'Curves "here".'}
MODELS = [
    cm.ALCOVE(), cm.ATRIUM(), cm.ATRIUM(rule_dimension=(0, 1)), cm.GCM(), cm.Shift(), cm.RULEX(),
    cm.SUSTAIN(), cm.RationalModel(), cm.COVIS(), cm.RuleModule(), cm.RulesAndExemplars(),
]  # fmt: skip


def errors(run):
    chosen = np.take_along_axis(run.probabilities, run.trials.categories[..., None], axis=2)
    return pd.Series(1 - chosen.reshape(8, 16, 16).mean(axis=(0, 2)), PEOPLE.index)


def everything_in(widget):
    yield widget
    for child in getattr(widget, "children", []):
        yield from everything_in(child)


@pytest.fixture
def opened(monkeypatch):
    """Open a panel. Return its controls by name, its status line, and the outputs so far."""
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    InteractiveShell.instance()

    def open_panel(model, summary=errors, people=PEOPLE, **options):
        widgets.panel(model, TRIALS, summary, people, **TEXTS, **options)
        box = next(widget for widget in made if type(widget) is ipywidgets.VBox)
        parts = {getattr(part, "description", None): part for part in everything_in(box)}
        return parts, parts[""], lambda: captured.outputs

    with capture_output() as captured:
        yield open_panel
    InteractiveShell.clear_instance()


def gap(model):
    return f"{np.sqrt(((errors(model.simulate(TRIALS)) - PEOPLE) ** 2).mean()):.3f}"


def test_moving_a_control_runs_the_moved_model_and_reset_goes_back(opened):
    model = cm.ALCOVE(specificity=5.8219)
    controls, status, outputs = opened(model)
    first = outputs()[-1].data["text/html"]
    assert gap(model) in status.value

    controls["attention_rate"].value, controls["humble"].value = 0, False
    controls["bias[0]"].value = 1
    assert gap(replace(model, attention_rate=0, humble=False, bias=(2 / 3, 1 / 3))) in status.value
    assert outputs()[-1].data["text/html"] != first

    before = len(outputs())
    controls["Reset"].click()
    assert [output.data["text/html"] for output in outputs()[before:]] == [first]
    assert "<b>" not in first


def test_divergence_is_named_and_the_panel_goes_on(opened):
    controls, status, _ = opened(cm.ALCOVE(humble=False), bounds={"association_rate": (0.01, 50)})
    controls["association_rate"].value = 50
    assert "No result" in status.value and "diverge" in status.value
    controls["association_rate"].value = 0.03
    assert gap(cm.ALCOVE(humble=False)) in status.value


def test_a_summary_that_is_undefined_gives_words_and_no_nan(opened):
    controls, status, _ = opened(cm.ALCOVE(), lambda run: errors(run).where(errors(run) != 0.5))
    controls["decisiveness"].value = 0
    assert "nothing to compare" in status.value


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_every_number_has_a_control_that_starts_at_the_models_value(model):
    controls = controls_for(model, TRIALS, {})
    numbers = {name for name in model.search_ranges() if getattr(model, name) is not None}
    assert numbers <= {control.name for control in controls}
    assert replace(model, **{control.name: control.read() for control in controls}) == model


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from([cm.ALCOVE(), cm.ATRIUM(), cm.Shift(), cm.GCM()]), st.data())
def test_any_step_of_any_slider_makes_a_model(model, data):
    controls = controls_for(model, TRIALS, {})
    sliders = [w for control in controls for w in control.widgets if hasattr(w, "options")]
    slider = data.draw(st.sampled_from(sliders))
    slider.index = data.draw(st.integers(0, len(slider.options) - 1))
    replace(model, **{control.name: control.read() for control in controls}).check_trials(TRIALS)


def test_a_redrawn_figure_keeps_nothing_of_the_last_lines():
    low, high = (pd.DataFrame({"a": [y, y]}, ["x", "y"]) for y in (0.2, 0.8))
    drawing, fresh = (RedrawnFigure(start, low, "GCM", "P", (0, 1)) for start in (low, high))
    assert drawing.url(low) != drawing.url(high) == fresh.url(high)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"summary": lambda run: run.probabilities}, "Series or a DataFrame"),
        ({"people": PEOPLE.rename({1: 0})}, "label 0"),
        ({"bounds": {"rate": (0, 1)}}, "no parameter 'rate'"),
    ],
)
def test_panel_names_a_bad_argument(opened, options, cause):
    with pytest.raises(ValueError, match=cause):
        opened(cm.ALCOVE(), **options)


@pytest.mark.parametrize("model", [cm.ATRIUM(rule_dimension=0), cm.RuleModule(), cm.Shift()])
def test_a_control_can_be_moved_back_to_an_unset_value(model):
    unset = [c for c in controls_for(model, TRIALS, {}) if c.widgets[0].value == "default"]
    assert unset
    for control in unset:
        (widget,) = control.widgets
        widget.index = 1
        assert control.read() is not None
        widget.index = 0
        assert control.read() is None and widget.label == "default"
