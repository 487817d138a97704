"""Play in real JupyterLab, from the chapter's own cells."""

from pathlib import Path

import nbformat
import pytest
from lab import NOTEBOOK, run_command, serving_with_this_package
from playing import PATIENCE, SAVED_RUNS, Participant, head, rows_of
from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
OLD_RUN = SAVED_RUNS / "rule-and-exception-short_D2.csv"
TASK = """
from dataclasses import replace
task = widgets.task("rule-and-exception", short=True)
task = replace(task, feedback_time=0, blank_time=0, time_limit=60)
"""


@pytest.fixture
def lab(tmp_path):
    """The address of the chapter, in a JupyterLab that serves tmp_path/course."""
    (tmp_path / "course").mkdir()
    with serving_with_this_package(tmp_path / "course") as (address, token):
        yield f"{address}lab/tree/participant.ipynb?token={token}"


def write_notebook(path):
    """The chapter's imports, its player on the rectangles, and the cell that reads one's run."""
    chapter = nbformat.read(ROOT / "chapters" / "participant.ipynb", 4)
    imports, play, read = [cell.source for cell in chapter.cells if cell.cell_type == "code"][:3]
    sources = [imports + TASK, play.splitlines()[-1], read]
    chapter.cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(chapter, path)


def run_cells(page, *cells):
    page.wait_for_function(f"window.{NOTEBOOK}?.sessionContext?.session?.kernel?.status == 'idle'")
    for cell in cells:
        page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {cell}")
        run_command(page, "notebook:run-cell")


def test_an_old_run_is_finished_through_a_rerun_and_a_restart(page, lab, tmp_path):
    write_notebook(tmp_path / "course/participant.ipynb")
    (folder := tmp_path / "course/my-runs").mkdir()
    (saved := folder / "rule-and-exception-short_D2 (1).csv").write_bytes(head(OLD_RUN, 10))
    old = rows_of(OLD_RUN)
    keys = old["key"].tolist()
    page.clock.install()
    person = Participant(page)
    page.goto(lab)
    page.wait_for_function("window.jupyterapp")
    run_cells(page, 0, 1)

    # Every key is an answer, whether it follows Continue or a click, and none is a shortcut.
    person.signs_in("d2")
    person.sees("Welcome back")
    person.continues()
    page.keyboard.press(keys[10].lower())
    person.sees("11 of 162")
    person.button(keys[11]).click()
    person.sees("12 of 162")
    person.waits_for("question")
    for key in ["b", "a", "x", keys[12].lower()]:
        page.keyboard.press(key)
    person.sees("13 of 162")
    assert page.evaluate(f"{NOTEBOOK}.content.widgets.length") == 3

    # The player that a rerun replaces must not go on to miss its trial.
    person.waits_for("question")
    run_cells(page, 1)
    person.button("Carry on as D2").wait_for()
    page.clock.fast_forward(70_000)
    person.button("Carry on as D2").click()
    person.sees("13 of 162")
    person.answers(keys[13:20])
    person.sees("20 of 162")

    page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")
    run_cells(page, 0, 1)
    person.opens(SAVED_RUNS / "rule-and-exception-short_F2.csv")  # begun on the site
    person.sees("F2: 16 of 162")
    person.button("Use another code").click()
    (later := tmp_path / "later.csv").write_bytes(head(OLD_RUN, 155))
    person.opens(later)
    person.sees("D2: 155 of 162")
    person.answers(keys[155:])
    person.sees("Your learning curve")
    assert person.downloads(tmp_path).read_bytes() == saved.read_bytes()
    new = rows_of(saved)
    assert new.drop(columns=["seconds", "format"]).equals(old.drop(columns=["seconds", "format"]))

    # The results are those of the person in the player, and not of the newest file.
    (folder / "rule-and-exception-short_F2.csv").touch()
    run_cells(page, 2)
    expect(page.get_by_text("Observed: participant D2. 162 trials.")).to_be_visible(
        timeout=PATIENCE
    )
