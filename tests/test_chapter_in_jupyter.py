"""A chapter in real JupyterLab: Run All, move its controls, save it, and open it again."""

import shutil
from pathlib import Path

from lab import NOTEBOOK, run_command, serving_with_this_package, wait_for_kernel
from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
PATIENCE = 180_000  # ms


def moves(control, picture):
    before = picture.get_attribute("src")
    control.press("ArrowRight")
    expect(picture).not_to_have_attribute("src", before, timeout=PATIENCE)


def test_solutions_stay_folded_and_figures_outlive_the_kernel(page, tmp_path):
    (folder := tmp_path / "chapters").mkdir()
    shutil.copy(ROOT / "chapters" / "similarity.ipynb", folder)
    slider = page.locator("figure:has(> .catmodels-slider)")
    panel = page.locator(".jp-OutputArea:has(.catmodels-live)")
    # By default Jupyter draws only the cells in view.
    settings = tmp_path / "jupyter/JUPYTERLAB_SETTINGS/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    page.set_default_timeout(PATIENCE)
    with serving_with_this_package(folder) as (address, token):
        page.goto(f"{address}lab/tree/similarity.ipynb?token={token}")
        wait_for_kernel(page)
        run_command(page, "notebook:run-all-cells")
        solutions = page.get_by_role("heading", name="Solution")
        assert page.locator(".jp-showHiddenCellsButton:visible").count() == solutions.count() >= 3

        moves(slider.get_by_role("slider"), slider.locator("img:visible"))
        moves(panel.get_by_role("slider").first, panel.locator("img"))
        moved = panel.locator("img").get_attribute("src")

        run_command(page, "docmanager:save")
        page.evaluate(f"async () => {{ await {NOTEBOOK}.sessionContext.shutdown() }}")
        page.reload()
        wait_for_kernel(page)
        expect(panel.locator("img")).to_have_attribute("src", moved, timeout=PATIENCE)
        expect(panel.get_by_text("model not found")).to_have_css(
            "font-size", "0px", timeout=PATIENCE
        )
        expect(slider.get_by_role("slider")).to_be_enabled()
        moves(slider.get_by_role("slider"), slider.locator("img:visible"))
