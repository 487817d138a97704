"""Figures, tables, source code and sliders as notebook outputs."""

import base64
import io

import matplotlib.pyplot as plt
import numba
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from PIL import Image

from catmodels import plots, widgets

MARKUP = '"><script>alert(1)</script> & $5'
TEXTS = {"label": "Slope", "caption": "Simulated.", "alt": "A line."}


@pytest.fixture
def outputs():
    plt.switch_backend("agg")
    InteractiveShell.instance()
    with capture_output() as captured:
        yield lambda: [output.data for output in captured.outputs]
    InteractiveShell.clear_instance()


def line(slope):
    figure, axes = plt.subplots(figsize=(2, 1.5))
    axes.plot([0, 1], [0, slope])
    axes.set_ylim(0, 1)
    return figure


def soup(output):
    return BeautifulSoup(output["text/html"], "html.parser")


def rows(output):
    return [[cell.text for cell in row.select("th, td")] for row in soup(output).select("tr")]


def test_figure_is_shown_once_and_sharper_than_the_screen(outputs):
    figure = line(1)
    plots.show(figure, caption="Simulated.", alt="A line.")
    (output,) = outputs()
    image = soup(output).img
    pixels = Image.open(io.BytesIO(base64.b64decode(image["src"].split(",")[1])))
    assert pixels.width > 1.5 * int(image["width"])
    assert figure.number not in plt.get_fignums()


def test_figure_needs_alt_text():
    with pytest.raises(ValueError, match="alt"):
        plots.show(line(1), caption="Simulated.", alt=" ")


def test_markup_stays_text(outputs):
    plots.show(line(1), caption=MARKUP, alt=MARKUP)
    plots.table(pd.DataFrame({MARKUP: [MARKUP]}), caption=MARKUP)
    widgets.slider(lambda _: line(1), [MARKUP, "b"], label=MARKUP, caption=MARKUP, alt=MARKUP)
    figure, table, slider = outputs()
    assert all("<script>alert" not in output["text/html"] for output in outputs())
    assert all(soup(output).figcaption.text == MARKUP for output in outputs())
    assert soup(figure).img["alt"] == soup(slider).label.span.text == MARKUP
    assert rows(table) == [[MARKUP], [MARKUP]]


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (None, [["x"], ["0.12"], ["\N{EN DASH}"]]),
        ([3, 7], [["", "x"], ["3", "0.12"], ["7", "\N{EN DASH}"]]),
        (pd.RangeIndex(2, name="n"), [["n", "x"], ["0", "0.12"], ["1", "\N{EN DASH}"]]),
    ],
)
def test_table_keeps_an_index_that_says_something(outputs, index, expected):
    plots.table(pd.Series([0.123, np.nan], index, name="x"), caption="A table.", decimals=2)
    assert rows(outputs()[0]) == expected


def test_table_is_never_cut_short(outputs):
    plots.table(pd.DataFrame(np.ones((200, 40))), caption="A table.")
    assert np.shape(rows(outputs()[0])) == (201, 40)


def test_source_shows_a_compiled_function(outputs):
    @numba.njit
    def double(x):
        return 2 * x

    plots.source(double)
    assert "\ndef double(x):\n    return 2 * x\n" in outputs()[0]["text/markdown"]


def test_slider_holds_the_figure_for_each_value(outputs):
    slopes = np.arange(1, 5) * 0.1
    widgets.slider(line, slopes, start=0.3, **TEXTS)
    frames = soup(outputs()[0]).select("[data-name]")
    assert [frame["data-name"] for frame in frames if "block" in frame["style"]] == ["0.3"]
    for frame, slope in zip(frames, slopes, strict=True):
        plots.show(line(slope), caption=TEXTS["caption"], alt=TEXTS["alt"])
        assert frame.img["src"] == soup(outputs()[-1]).img["src"]


def test_static_slider_follows_the_keyboard(outputs, page):
    widgets.slider(line, [0.2, 0.5, 1.0], start=0.5, **TEXTS)
    plots.show(line(1.0), caption="Simulated.", alt="A line.")
    slider, steepest = outputs()
    page.set_content(slider["text/html"])
    control = page.get_by_role("slider", name="Slope")
    assert control.get_attribute("aria-valuetext") == "0.5"
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert control.get_attribute("aria-valuetext") == "1"
    assert page.locator("img:visible").get_attribute("src") == soup(steepest).img["src"]


def test_error_at_any_value_stops_the_cell(outputs):
    with pytest.raises(ZeroDivisionError):
        widgets.slider(lambda run: line(1 / run), [2, 1, 0], **TEXTS)
    assert outputs() == []


@pytest.mark.parametrize(
    ("draw", "values", "start", "argument"),
    [
        (line, [1], None, "values"),
        (line, [1, 2, 1], None, "values"),
        (line, [1, 2], 3, "start"),
        (lambda _: None, [1, 2], None, "draw"),
    ],
)
def test_slider_names_a_bad_argument(draw, values, start, argument):
    with pytest.raises(ValueError, match=f"^{argument}"):
        widgets.slider(draw, values, start=start, **TEXTS)
