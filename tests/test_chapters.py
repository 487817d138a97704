"""Every chapter has the book's shape. nbval checks that its outputs are true."""

import re
from itertools import pairwise, takewhile
from pathlib import Path

import nbformat
import pytest
from fold_outs import COLLAPSED, heading_level

CHAPTERS = sorted(Path(__file__).parents[1].glob("chapters/*.ipynb"))
ON_A_MODEL = [
    *["similarity", "alcove", "rule-module", "gate", "extrapolation", "frequency"],
    *["representations", "shift", "rulex", "clusters", "two-systems", "next-response"],
]
FOLDED = {"hide-input", "remove-cell"}
PREDICT = "**Predict, then see.**"
MOST_VISIBLE_LINES = 95
MOST_CHECKS = 3  # of the chapter's NumPy against the package

every_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
every_lesson = pytest.mark.parametrize(
    "path", [path for path in CHAPTERS if path.stem != "welcome"], ids=lambda path: path.stem
)


def cells(path, kind=None):
    return [cell for cell in nbformat.read(path, 4).cells if kind in (None, cell.cell_type)]


def prose(path):
    text = "\n\n".join(cell.source for cell in cells(path, "markdown"))
    return re.sub(r"^```\w*\n.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)


def tags(cell):
    return cell.metadata.get("tags", [])


@every_chapter
def test_chapter_opens_with_its_only_title(path):
    assert cells(path)[0].source.startswith("# ")
    assert len(re.findall("^# ", prose(path), flags=re.MULTILINE)) == 1


@every_lesson
def test_lesson_has_aims_a_summary_and_exercises(path):
    assert "**In this chapter**" in prose(path)
    headings = re.findall("^## (.*)", prose(path), flags=re.MULTILINE)
    assert headings.index("Summary") + 1 == headings.index("Exercises")
    assert prose(path).count("#### Solution") >= 3


def fold_outs(path):
    """Each collapsed heading, with the cells under it."""
    everything = cells(path)
    for i, heading in enumerate(everything):
        if heading.metadata.get(COLLAPSED):
            under = takewhile(lambda cell: not heading_level(cell), everything[i + 1 :])
            yield heading, list(under)


def in_view(path):
    """The cells that are in no fold-out."""
    folded = {cell.id for heading, under in fold_outs(path) for cell in [heading, *under]}
    return [cell for cell in cells(path) if cell.id not in folded]


@every_chapter
def test_every_exercise_is_followed_by_a_folded_solution(path):
    for cell, following in pairwise(cells(path)):
        is_exercise = cell.cell_type == "markdown" and "### Exercise " in cell.source
        assert is_exercise == (following.source == "#### Solution"), cell.source
        assert not is_exercise or following.metadata[COLLAPSED]


@every_chapter
def test_a_fold_out_ends_at_the_next_heading(path):
    everything = cells(path)
    for heading, under in fold_outs(path):
        assert re.fullmatch("#+ [^\n`$*]+", heading.source)
        assert not any(re.search("^#", c.source, re.M) for c in under if c.cell_type == "markdown")
        # Run All ends on the last cell, and Jupyter would open a fold-out that held it.
        assert under[-1].id != everything[-1].id
        assert heading_level(everything[everything.index(under[-1]) + 1]) <= heading_level(heading)


@every_chapter
def test_outputs_come_from_one_clean_run(path):
    code = cells(path, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not any("nbval-skip" in tags(cell) or "NBVAL_SKIP" in cell.source for cell in code)
    outputs = [output for cell in code for output in cell.outputs]
    assert outputs
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    # A bare image has neither caption nor alt text: it should have gone through plots.show.
    assert not any("image/png" in output.get("data", {}) for output in outputs)


@every_chapter
def test_chapter_holds_no_local_path(path):
    text = re.sub(r"base64,[A-Za-z0-9+/=]+", "", path.read_text(encoding="utf-8"))
    assert re.findall(r"(?<![\w.])/(?:home|root|tmp|Users|work)/\S*|site-packages", text) == []


@every_chapter
def test_markdown_also_reads_well_in_jupyter(path):
    assert re.findall(r"(?:```|:::)\{\w+\}|\{[\w:]+\}`[^`\s]", prose(path)) == []


def visible_code(path):
    return [c.source for c in in_view(path) if c.cell_type == "code" and not FOLDED & {*tags(c)}]


@every_chapter
def test_visible_code_is_short_and_holds_no_captions_or_guards(path):
    code = "\n".join(visible_code(path))
    assert len([line for line in code.splitlines() if line.strip()]) <= MOST_VISIBLE_LINES
    assert re.findall(r"\b(?:caption|alt)=.*", code) == []
    assert len(re.findall("^ *assert ", code, flags=re.MULTILINE)) <= MOST_CHECKS


@every_chapter
def test_folded_code_is_folded_in_jupyter_too_under_a_line_that_says_what_it_is(path):
    for cell in cells(path, "code"):
        if FOLDED & {*tags(cell)}:
            assert cell.metadata.jupyter.source_hidden
            assert cell.source.startswith("# "), cell.source


@every_chapter
def test_every_solution_is_explained_in_prose(path):
    for heading, under in fold_outs(path):
        if heading.source == "#### Solution":
            assert any(cell.cell_type == "markdown" for cell in under), under[0].source


@every_chapter
def test_nothing_is_shown_between_a_prediction_and_its_slider(path):
    shown = [cell for cell in cells(path) if cell.get("outputs") or PREDICT in cell.source]
    for cell, following in pairwise(shown):
        if PREDICT in cell.source and path.stem != "welcome":
            assert "catmodels-slider" in following.outputs[0].get("data", {}).get("text/html", "")


@pytest.mark.parametrize("name", ON_A_MODEL)
def test_chapter_on_a_model_has_one_panel(name):
    path = CHAPTERS[0].with_stem(name)
    assert sum("widgets.panel(" in cell.source for cell in in_view(path)) == 1
