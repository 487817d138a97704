"""Links to the glossary, and from the index of figures."""

import re
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect
from reading_the_site import PHONE

ROOT = Path(__file__).parents[1]

GLOSSARY = """# Glossary

## All

### Humble teacher

It leaves alone an output that is "too right".

See [One](../chapters/one.ipynb).

### Run

A run is one pass.

See [One](../chapters/one.ipynb).

### SUSTAIN

A model.

See [One](../chapters/one.ipynb).
"""
ONE = "# One\n\nA humble teacher.\n\n## Later\n\nA **humble teacher** makes a **run**."
TWO = """# Two

## The humble teacher

`humble teacher`, $humble teacher$, [humble teacher](one.ipynb), a **run**, a run, and sustain.

Two Humble
teachers, then a humble teacher, and SUSTAIN.
"""


def figure(caption):
    html = f'<figure><div style="height:900px"></div><figcaption>{caption}</figcaption></figure>'
    return new_output("display_data", {"text/html": html})


@pytest.fixture(scope="module")
def small_book(build_book, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    figures = new_code_cell(
        "draw()",
        outputs=[figure("As in Fig. 10."), figure("As in Fig. 1.")],
        metadata={"tags": ["ek-fig-1", "ek-fig-10"]},
    )
    fold = new_markdown_cell("### Aside", metadata={"jp-MarkdownHeadingCollapsed": True})
    chapters = {"one": [new_markdown_cell(ONE), fold, figures], "two": [new_markdown_cell(TWO)]}
    (folder / "chapters").mkdir()
    for name, cells in chapters.items():
        notebook = new_notebook(cells=cells)
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        notebook.metadata.language_info = {"name": "python"}
        nbformat.write(notebook, folder / f"chapters/{name}.ipynb")
    (folder / "docs").mkdir()
    (folder / "docs/glossary.md").write_text(GLOSSARY)
    (folder / "_toc.yml").write_text(
        "format: jb-book\nroot: docs/glossary\nchapters: [glob: chapters/*]\n"
    )
    return build_book(folder)


def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_bold_definitions_and_first_uses_are_linked(small_book):
    one, two = (parse(small_book / f"chapters/{name}.html") for name in ["one", "two"])
    assert [(link.parent.name, link.text) for link in one.select(".glossary-term")] == [
        ("strong", "humble teacher"),
        ("strong", "run"),
    ]
    assert [link.text for link in two.select(".glossary-term")] == ["Humble\nteachers", "SUSTAIN"]


def test_an_entry_leads_to_the_section_that_defines_it(small_book):
    glossary = parse(small_book / "docs/glossary.html")
    assert glossary.select_one("#humble-teacher p a")["href"] == "../chapters/one.html#later"


def test_an_anchor_is_at_the_output_whose_caption_has_its_number(small_book):
    chapter = parse(small_book / "chapters/one.html")
    for number in [1, 10]:
        anchor = chapter.select_one(f"details #ek-fig-{number}")
        assert anchor.find_next("figcaption").text == f"As in Fig. {number}."


def test_a_term_shows_its_definition_and_leads_to_it_and_back(page, site_url):
    page.goto(f"{site_url}/chapters/alcove.html")
    term = page.locator("strong .glossary-term", has_text="delta rule")
    assert term.get_attribute("title").startswith("The delta rule changes a weight")
    assert term.evaluate("e => getComputedStyle(e).color == getComputedStyle(e.parentNode).color")
    term.click()
    expect(page.locator("#delta-rule")).to_be_in_viewport(ratio=1)
    page.locator("#delta-rule").get_by_role("link", name="ALCOVE learning").click()
    expect(page.locator("section:target strong", has_text="delta rule")).to_be_visible()


def test_each_chapter_that_an_entry_cites_uses_its_term(site):
    links = parse(site / "docs/glossary.html").select("#glossary section a[href*='chapters/']")
    lost = [link for link in links if "#" not in link["href"]]
    assert [(link.find_parent("section")["id"], link["href"]) for link in lost] == []
    assert links


def test_every_row_of_the_index_arrives_at_its_figure(page, site_url):
    page.set_viewport_size(PHONE)
    page.emulate_media(reduced_motion="reduce")  # or each scroll would take a second
    page.goto(f"{site_url}/docs/figures.html")
    rows = page.locator("article tbody tr:has(a)").evaluate_all(
        "all => all.map(row => [row.querySelector('a').href, row.cells[0].innerText.trim()])"
    )
    index = (ROOT / "docs/figures.md").read_text(encoding="utf-8")
    assert len(rows) == len(re.findall(r"^\| (Fig\.|Table) ", index, re.MULTILINE))

    for address, number in sorted(rows):
        page.goto(address)
        page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        figure = page.locator(":target").locator("xpath=following::figure[1]")
        assert re.search(rf"{re.escape(number)}\b", figure.locator("figcaption").inner_text())
        page.wait_for_function(
            "e => e.checkVisibility() && Math.abs(e.getBoundingClientRect().top - 100) < 100",
            arg=figure.element_handle(),
        )
