"""The two ways into JupyterLab, Binder and `make lab`, each end in a book that works."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from bs4 import BeautifulSoup
from lab import serving, wait_for_kernel
from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
PATIENCE = 120_000  # ms
OF_THIS_MACHINE = ("BOOK_", "CATMODELS_", "NUMBA_", "PYTHONPATH", "VIRTUAL_ENV")

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["bash", "git", "make"])), reason="needs bash, git and make"
)


@pytest.fixture
def clone(tmp_path):
    """What a clone would hold, if everything were committed now."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    for name in (name for name in names if (ROOT / name).is_file()):
        copy = tmp_path / "clone" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy)
    return tmp_path / "clone"


def take_repo2dockers_steps(clone, prefix):
    """Install as Binder does, into a new environment. Return the variables that select it."""
    major, minor = sys.version_info[:2]
    if (clone / "runtime.txt").read_text().strip() != f"python-{major}.{minor}":
        pytest.skip("needs the version of Python in runtime.txt")
    subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(OF_THIS_MACHINE)}
    environment["PATH"] = os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]])
    install = ["pip", "install", "--quiet", "--no-compile"]  # byte code would only take time
    for step in [[*install, "-r", "requirements.txt"], [*install, "."], ["./postBuild"]]:
        subprocess.run(step, cwd=clone, env=environment, check=True)
    return environment


def launch_path(build_book, folder):
    """Where on Binder's server the launch button of Welcome leads."""
    (folder / "chapters").mkdir(parents=True)
    notebook = json.loads((ROOT / "chapters" / "welcome.ipynb").read_text(encoding="utf-8"))
    title = notebook["cells"][0] | {"source": "# Welcome"}
    notebook["cells"] = [title]  # the text links to pages that this site lacks
    (folder / "chapters" / "welcome.ipynb").write_text(json.dumps(notebook))
    (folder / "_toc.yml").write_text("format: jb-book\nroot: chapters/welcome\n")
    site = build_book(folder, BOOK_REPOSITORY_URL="https://github.com/example/book")
    html = (site / "chapters" / "welcome.html").read_text(encoding="utf-8")
    button = BeautifulSoup(html, "html.parser").select_one("a[href*=mybinder]")
    return parse_qs(urlsplit(button["href"]).query)["urlpath"][0]


def compiled_files(prefix):
    return {path: path.stat().st_mtime_ns for path in prefix.glob("**/catmodels/**/*.nbc")}


def test_binders_steps_end_in_a_chapter_that_a_reader_can_change(page, build_book, clone, tmp_path):
    prefix = tmp_path / "environment"
    environment = take_repo2dockers_steps(clone, prefix)
    compiled_in_the_image = compiled_files(prefix)
    path = launch_path(build_book, tmp_path / "book")

    page.set_default_timeout(PATIENCE)
    with serving(["./start", "jupyter", "lab"], clone, environment) as (address, token):
        page.goto(f"{address}{path}?token={token}")
        wait_for_kernel(page)
        imports, simulation, figure = (page.locator(".jp-CodeCell").nth(i) for i in range(3))
        picture = figure.locator(".jp-OutputArea img")
        stored_picture = picture.get_attribute("src")

        imports.get_by_role("textbox").press("Shift+Enter")
        editor = simulation.get_by_role("textbox")
        code = "\n".join(editor.locator(".cm-line").all_text_contents())
        edited = code.replace("attention_rate=1", "attention_rate=0")
        editor.fill(f"{edited}\nprint('Rate:', model.attention_rate)")
        editor.press("Shift+Enter")
        expect(simulation.locator(".jp-OutputArea")).to_contain_text("Rate: 0", timeout=PATIENCE)
        page.keyboard.press("Shift+Enter")  # the figure's cell, whose code is folded
        expect(picture).not_to_have_attribute("src", stored_picture, timeout=PATIENCE)
        expect(picture).to_be_visible()

    assert compiled_in_the_image
    assert compiled_files(prefix) == compiled_in_the_image
    shutil.rmtree(prefix)  # over a gigabyte, which pytest would keep


def test_in_make_lab_a_chapters_link_opens_the_manual(page, clone):
    command = ["make", "lab", f"BIN={Path(sys.executable).parent}", "INSTALLED="]
    page.set_default_timeout(PATIENCE)
    with serving(command, clone, os.environ.copy()) as (address, token):
        page.goto(f"{address}lab/tree/chapters/welcome.ipynb?token={token}")
        page.get_by_role("link", name="Data and sources").click()
        expect(page.get_by_role("heading", name="Data and sources")).to_be_visible(timeout=PATIENCE)
