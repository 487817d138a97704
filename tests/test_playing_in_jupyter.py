"""Do a short run in real JupyterLab, from the chapter's own cells, restarting the kernel midway."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

import catmodels as cm
from catmodels import widgets

ROOT = Path(__file__).parents[1]
HURRY = """
from dataclasses import replace
task = replace(task, feedback_time=0, test_feedback_time=0, blank_time=0)
"""
PATIENCE = 120_000  # ms


@pytest.fixture
def lab(tmp_path):
    """The address of a JupyterLab that serves tmp_path, with settings of its own."""
    private, token = tmp_path / ".jupyter", secrets.token_hex()
    folders = ["JUPYTER_CONFIG", "JUPYTER_RUNTIME", "JUPYTERLAB_SETTINGS", "JUPYTERLAB_WORKSPACES"]
    environment = os.environ | {f"{name}_DIR": str(private / name) for name in folders}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment["PYTHONPATH"] = str(ROOT)
    del environment["BOOK_RUNS"]
    options = [
        *["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"],
        *["--expose-app-in-browser", f"--IdentityProvider.token={token}"],
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            while not any(private.glob("*/jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            address = json.loads(next(private.glob("*/jpserver-*.json")).read_text())["url"]
            yield f"{address}lab/tree/participant.ipynb?token={token}"
        finally:
            server.terminate()


def run_all_and_sign_in(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }")
    page.get_by_label("Your code").fill("k417")
    page.get_by_role("button", name="Start", exact=True).click()


def click_through(page, keys, trials):
    """Answer by clicking, and every fifth trial by typing."""
    player = page.locator(".jp-OutputArea")
    for n in trials:
        expect(player.get_by_text(f"{n} of {len(keys)} trials saved")).to_be_visible()
        proceed = player.get_by_role("button", name="Continue")
        question = player.get_by_text("Which category?")
        proceed.or_(question).first.wait_for()
        if proceed.is_visible():
            proceed.click()
            question.wait_for()
        assert player.get_by_alt_text("The picture to classify.").is_visible()
        if n % 5:
            player.get_by_role("button", name=keys[n], exact=True).dispatch_event("click")
        else:
            player.get_by_placeholder("or click here and type").press(keys[n].lower())
    expect(player.get_by_text(f"{n + 1} of {len(keys)} trials saved")).to_be_visible()


def test_a_short_run_survives_a_restart_and_can_be_fitted(page, lab, tmp_path):
    notebook = nbformat.read(ROOT / "chapters" / "participant.ipynb", 4)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    last = next(i for i, source in enumerate(code) if "widgets.play(" in source)
    notebook.cells = [nbformat.v4.new_code_cell(s) for s in [*code[:last], HURRY, code[last]]]
    nbformat.write(notebook, tmp_path / "participant.ipynb")

    task = widgets.task("5-4", short=True)
    planned = widgets.session.Session(task, "K417", tmp_path).plan
    keys = ["AB"[row["d1"] == 2] for row in planned]  # a rule on the first dimension
    page.set_default_timeout(PATIENCE)
    expect.set_options(timeout=PATIENCE)
    page.goto(lab)
    run_all_and_sign_in(page)
    click_through(page, keys, range(50))
    saved = tmp_path / "my-runs" / "five-four-short_K417.csv"
    before = saved.read_bytes()

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    run_all_and_sign_in(page)
    expect(page.get_by_text("Welcome back.")).to_be_visible()
    click_through(page, keys, range(50, len(keys)))
    expect(page.get_by_text("Finished. Thank you!")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download your file").click()
    assert download.value.suggested_filename == saved.name
    assert download.value.path().read_bytes() == saved.read_bytes()
    assert saved.read_bytes().startswith(before)

    trials = cm.read_trials(saved, dimensions=["d1", "d2", "d3", "d4"])
    assert np.take(trials.labels, trials.responses[0]).tolist() == keys
    fit = cm.fit_participants(cm.RuleModel, trials).iloc[0]
    assert (fit["participant"], fit["n_trials"], fit["rule_dimension"]) == ("K417", 120, 0)


def test_the_site_shows_stimuli_and_how_to_launch(page, site_url):
    page.goto(f"{site_url}/chapters/participant.html")
    expect(page.get_by_alt_text("Four of the task's stimuli")).to_be_visible()
    expect(page.get_by_text("open this chapter in JupyterLab or Binder")).to_be_visible()
    assert page.locator("script[type*='widget-view']").count() == 0
