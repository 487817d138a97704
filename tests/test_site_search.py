"""The site's search, with what students type."""

import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from reading_the_site import listen_to_console

LATEX = re.compile(r"\\|\$|_\{")


def search(page, site_url, query):
    page.goto(f"{site_url}/search.html")
    field = page.locator(".bd-search-container input[name=q]")
    field.fill(query)
    field.press("Enter")
    expect(page.locator(".search-summary")).not_to_be_empty()
    return page.locator("ul.search > li")


def snippets(results):
    """Every result's snippet, once it has been fetched. Names in the API have none."""
    waiting = results.filter(has_not_text="(Python ").locator("xpath=self::*[not(p)]")
    expect(waiting).to_have_count(0)
    return results.locator("p.context").all_inner_texts()


@pytest.mark.parametrize(
    ("query", "heading"),
    [("humble teacher", "Humble teacher"), ("T_E", "T_E"), ("5-4", "The 5-4 task")],
)
def test_first_result_leads_to_the_definition_highlighted(page, site_url, query, heading):
    complaints = listen_to_console(page)
    results = search(page, site_url, query)
    assert not LATEX.search(" ".join(snippets(results)))
    results.first.get_by_role("link").click()
    entry = page.locator("#glossary section:target")
    expect(entry.locator("h3")).to_have_text(f"{heading}#")
    expect(entry.locator("p").first).to_be_in_viewport(ratio=1)
    expect(entry.locator("p .highlighted").first).to_be_visible()
    assert complaints == []


FIRST_RESULTS = {
    "What is a prototype?": "Glossary > Prototype",
    "what does ATRIUM mean?": "Glossary > ATRIUM",
    "learning rates": "Glossary > Learning rate",
    "gate": "Glossary > Gate",
    "gcm": "Glossary > Context model",
    "phi": "Glossary > Decisiveness",
    "5/4 task": "Glossary > The 5-4 task",
    "$T_{R}$": "Glossary > T_R",
    "type II": "Glossary > Shepard types",
    "overgeneralisation": "Glossary > Overgeneralization",
    "G2": "Glossary > G²",
    "ABBBA": "Glossary > Exemplar pattern",
    "binder": "Running the book",
    "fit_participants": "catmodels.fit_participants",
}


def test_students_queries_find_what_they_ask_for(page, site_url):
    page.goto(f"{site_url}/search.html")
    # The titles alone, since snippets would fetch hundreds of pages. The best result is the last.
    best = "query => Search._performSearch(...Search._parseQuery(query)).at(-1)[1]"
    found = {query: page.evaluate(best, query) for query in FIRST_RESULTS}
    assert found == FIRST_RESULTS


def test_a_word_in_a_chapter_leads_to_its_passage(page, site_url):
    results = search(page, site_url, "Vandierendonck")
    results.get_by_role("link", name="Rules plus exceptions").click()
    expect(page.locator(".found-passage .highlighted").first).to_be_in_viewport()


def test_snippets_show_symbols_and_no_latex(page, site_url):
    text = " ".join(snippets(search(page, site_url, "decisiveness")))
    assert "\N{GREEK SMALL LETTER PHI}" in text
    assert not LATEX.search(text)


def test_snippets_show_no_hidden_code(page, site, site_url):
    results = search(page, site_url, "assert")  # mostly in hidden cells
    texts = snippets(results)
    paths = results.locator("a").evaluate_all("all => all.map(a => a.pathname.slice(1))")
    assert texts
    for path, text in zip(paths, texts, strict=True):
        article = BeautifulSoup((site / path).read_text(encoding="utf-8"), "html.parser").article
        for hidden in article.select("details .cell_input"):
            hidden.decompose()
        assert "assert" in text.lower(), path
        assert text[:60].strip() in " ".join(article.text.split()), path
