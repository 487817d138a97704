"""The built site, as a reader without a kernel or a network meets it."""

from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from matplotlib import rcParams
from playwright.sync_api import expect
from reading_the_site import LAPTOP, PHONE, listen_to_console, next_frames
from sphinx_external_toc.parsing import parse_toc_yaml

from catmodels import plots

ROOT = Path(__file__).parents[1]
PAGES = [str(Path(name).with_suffix("").as_posix()) for name in parse_toc_yaml(ROOT / "_toc.yml")]
SMALLEST_LABEL = 10  # pixels

every_page = pytest.mark.parametrize("name", PAGES)


@cache
def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def stored_sliders(name):
    notebook = ROOT / f"{name}.ipynb"
    return (
        notebook.read_text(encoding="utf-8").count("catmodels-slider") if notebook.exists() else 0
    )


def test_every_chapter_and_manual_page_is_in_the_book():
    files = [*ROOT.glob("chapters/*.ipynb"), *ROOT.glob("docs/*.md")]
    assert {path.relative_to(ROOT).with_suffix("").as_posix() for path in files} <= set(PAGES)


@every_page
def test_page_is_under_three_megabytes(site, name):
    path = site / f"{name}.html"
    sources = [image["src"] for image in parse(path).select("img[src]:not([src^='data:'])")]
    files = [path, *(path.parent / unquote(source) for source in sources)]
    assert sum(file.stat().st_size for file in files) < 3_000_000


@every_page
def test_every_image_has_alt_text(site, name):
    for image in parse(site / f"{name}.html").select("article img"):
        # Sphinx falls back on the file's name.
        assert image.get("alt", "").strip() not in ("", image["src"])


@every_page
def test_internal_links_lead_somewhere(site, name):
    path = site / f"{name}.html"
    for element in parse(path).select("[href], [src]"):
        link = urlsplit(element.get("href") or element.get("src", ""))
        if link.scheme:
            continue
        target = (path.parent / unquote(link.path)).resolve() if link.path else path
        assert target.is_file() and target.is_relative_to(site), link.geturl()
        if link.fragment:
            assert parse(target).find(id=unquote(link.fragment)), link.geturl()


@every_page
def test_solutions_are_folded(site, name):
    article = parse(site / f"{name}.html").article
    exercises = article.select("#exercises > section")
    for exercise in exercises if name.startswith("chapters/") else []:
        assert exercise.select_one("details.fold-out:not([open]) > summary").text == "Solution"
    for cell in article.select(".tag_solution"):
        assert all(part.find_parent("details") for part in cell.select("pre, .cell_output"))


def test_site_holds_the_students_assignments_and_no_others(site):
    released = {path.read_bytes() for path in ROOT.glob("assignments/release/**/*.ipynb")}
    chapters = {path.read_bytes() for path in ROOT.glob("chapters/*.ipynb")}
    assert {path.read_bytes() for path in site.rglob("*.ipynb")} - chapters == released


@every_page
def test_page_works_in_a_browser(page, site_url, name):
    complaints = listen_to_console(page)
    page.set_viewport_size(PHONE)
    page.goto(f"{site_url}/{name}.html")
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    for summary in page.locator("article details:not([open]) > summary").element_handles():
        summary.click()

    assert page.locator("article .math:not(:has(mjx-container))").count() == 0
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents() == []
    assert page.locator("article img").evaluate_all("all => all.every(i => i.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator(".bd-article-container").evaluate("e => e.scrollWidth <= e.clientWidth")

    sliders = page.locator("figure:has(> .catmodels-slider)").all()
    assert len(sliders) == stored_sliders(name)
    for figure in sliders:
        check_slider(figure)

    check_figures_can_be_read(page)
    check_tables_keep_their_row_names(page)
    page.set_viewport_size(LAPTOP)
    check_tables_wrap_before_they_scroll(page)
    assert complaints == []


def check_figures_can_be_read(page):
    scales = page.locator("figure.catmodels img:visible").evaluate_all(
        "all => all.map(i => i.getBoundingClientRect().width / i.getAttribute('width'))"
    )
    plots.use_style()
    points = rcParams["xtick.labelsize"]
    assert all(points * 96 / 72 * scale >= SMALLEST_LABEL for scale in scales)


def check_tables_keep_their_row_names(page):
    next_frames(page)
    tables = page.locator("article table:is(.dataframe, .table):visible").evaluate_all(
        """all => all.filter(t => t.offsetWidth > t.parentNode.clientWidth + 2).map(table => {
            const scroller = table.parentNode, view = scroller.getBoundingClientRect();
            scroller.scrollLeft = scroller.scrollWidth;
            const cells = [...table.tBodies[0].rows[0].cells];
            const [first, last] = [cells[0], cells.at(-1)].map(c => c.getBoundingClientRect());
            return {
                heading: table.rows[0].innerText,
                name_stays: Math.abs(first.left - view.left) < 3,
                leaves_room: first.width < 0.7 * view.width && last.right < view.right + 3,
                says_so: scroller.previousSibling.innerText.includes("Scroll sideways")
                    && scroller.previousSibling.checkVisibility(),
            };
        })"""
    )
    assert [table for table in tables if False in table.values()] == []


def check_tables_wrap_before_they_scroll(page):
    could_fit = page.locator("article table:is(.dataframe, .table):visible").evaluate_all(
        """all => all.filter(table => {
            const fits = () => table.offsetWidth <= table.parentNode.clientWidth + 2;
            if (fits()) return false;
            table.style.width = "min-content";
            for (const header of table.querySelectorAll("th")) {
                header.textContent = header.textContent.replaceAll("_", "_ ");
                header.style.whiteSpace = "normal";
            }
            return fits();
        }).map(table => table.rows[0].innerText)"""
    )
    assert could_fit == []


def check_slider(figure):
    control, picture = figure.get_by_role("slider"), figure.locator("img:visible")
    control.press("Home")
    first_source, first_look = picture.get_attribute("src"), picture.screenshot()
    names, changed = {figure.locator("label b").inner_text()}, False
    for _ in range(steps := int(control.get_attribute("max"))):
        control.press("ArrowRight")
        names.add(figure.locator("label b").inner_text())
        if not changed and picture.get_attribute("src") != first_source:
            changed = picture.screenshot() != first_look
    assert changed
    assert len(names) == steps + 1


def test_a_wide_figure_scrolls_on_a_phone_or_is_shown_whole(page, site_url):
    page.set_viewport_size(PHONE)
    page.goto(f"{site_url}/chapters/gate.html")
    figure = page.locator("figure:has(> .catmodels-slider):has(.overflows)").first
    scroller = figure.locator(".wide-scroller")
    expect(figure.get_by_text("Scroll sideways")).to_be_visible()
    scroller.evaluate("e => { e.scrollLeft = 100 }")
    figure.get_by_role("slider").press("ArrowRight")
    assert scroller.evaluate("e => e.scrollLeft") == 100

    picture = page.locator(".whole img:visible")
    figure.get_by_role("button", name="Show it whole").click()
    assert picture.bounding_box()["width"] < PHONE["width"]
    page.get_by_role("button", name="Enlarge it").click()
    expect(picture).to_have_count(0)


def test_contents_close_when_a_section_is_chosen_on_a_phone(page, site_url):
    page.set_viewport_size(PHONE)
    page.goto(f"{site_url}/chapters/gate.html")
    page.locator(".secondary-toggle").click()
    page.locator("dialog[open]").get_by_role("link", name="Summary").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#summary > h2")).to_be_in_viewport()


def test_syllabus_places_every_chapter_and_links_every_assignment(page, site_url):
    page.goto(f"{site_url}/docs/instructors.html")
    for section in ["#time-per-chapter", "#eight-weeks"]:
        links = page.locator(f"{section} table a").evaluate_all("all => all.map(a => a.pathname)")
        chapters = [f"/{name}.html" for name in PAGES if name.startswith("chapters/")]
        released = ROOT.glob("assignments/release/*/*.ipynb")
        assert [link for link in links if link.startswith("/chapters/")] == chapters
        assert {link for link in links if link not in chapters} == {
            f"/{path.relative_to(ROOT).as_posix()}" for path in released
        }


@pytest.mark.parametrize("repository", ["", "https://github.com/example/book"])
def test_binder_button_and_addresses_follow_the_repository_setting(
    build_book, tmp_path, repository
):
    text = "# A chapter\n\n`git clone https://github.com/OWNER/REPOSITORY`"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: chapter\n")
    site = build_book(tmp_path, BOOK_REPOSITORY_URL=repository)
    links = [link["href"] for link in parse(site / "chapter.html").select("a[href*=mybinder]")]
    expected = "https://mybinder.org/v2/gh/example/book/main?urlpath=lab/tree/chapter.ipynb"
    assert links == ([expected] if repository else [])
    command = parse(site / "chapter.html").select_one("article code").text
    assert command == f"git clone {repository or 'https://github.com/OWNER/REPOSITORY'}"
