"""A Sphinx extension that fits the search index to the book, for _static/search.js."""

import json
import re

from docutils import nodes
from folded_nodes import in_fold_outs
from glossary_links import GLOSSARY, entries
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish
from sphinx.util.typing import ExtensionMetadata
from sphinx.writers.html5 import HTML5Translator

HIDDEN_CODE = {"tag_hide-input", "tag_hide-cell"}


class BookEnglish(SearchEnglish):
    """English, in which 5-4 is one word."""

    def split(self, input: str) -> list[str]:
        return re.findall(r"\d+-\d+|\w+", input)


class Unindexed(nodes.General, nodes.Element):
    """Holds a node as an attribute, where the page's writer finds it and the indexer does not."""


def write_unindexed(writer: HTML5Translator, node: Unindexed) -> None:
    node["content"].walkabout(writer)
    raise nodes.SkipNode


def keep_hidden_code_out(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format != "html":
        return
    folded = in_fold_outs(doctree)
    cells = [node for node in doctree.findall(nodes.container) if "cell" in node["classes"]]
    for cell in cells:
        is_hidden = cell in folded or HIDDEN_CODE.intersection(cell["classes"])
        if is_hidden and (code := cell.next_node(nodes.literal_block)):
            code.parent.replace(code, Unindexed(content=code))


def describe_glossary(app: Sphinx, page: str, *context: object) -> None:
    """Tell the search page each entry's names, and the chapters that teach it."""
    if page == "search":
        listed = [
            {"heading": e.heading, "anchor": e.anchor, "names": e.names, "chapters": e.chapters}
            for e in entries(app.env)
        ]
        glossary = json.dumps({"page": GLOSSARY, "entries": listed})
        app.add_js_file(None, body=f"const GLOSSARY = {glossary};")


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("glossary_links")
    app.add_search_language(BookEnglish)
    app.add_node(Unindexed, html=(write_unindexed, None))
    app.connect("doctree-resolved", keep_hidden_code_out)
    app.connect("html-page-context", describe_glossary)
    return {"parallel_read_safe": True}
