"""A Sphinx extension that makes a cell's tag, such as ek-fig-9, an anchor at that figure."""

import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

TAG = re.compile(r"tag_(?P<anchor>(?:ek|jp)-(?P<kind>fig|table)-(?P<number>\w+))")


def output_showing(outputs: list[nodes.Node], kind: str, number: str) -> nodes.Node:
    """The output whose caption gives this number, or else the first with a caption."""
    cited = re.compile(rf"<figcaption[^<]*\b{kind}\.? {number}\b", re.IGNORECASE)
    named = [output for output in outputs if cited.search(output.astext())]
    captioned = [output for output in outputs if "<figcaption" in output.astext()]
    return (named or captioned or outputs)[0]


def add_anchors(app: Sphinx, doctree: nodes.document) -> None:
    # MyST checks a link to chapter.ipynb#anchor against these.
    known = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for outputs in list(doctree.findall(nodes.container)):
        if outputs.get("nb_element") != "cell_code_output" or not outputs.children:
            continue
        for tag in filter(None, map(TAG.fullmatch, outputs.parent["classes"])):
            anchor = tag["anchor"]
            if anchor not in known:
                output = output_showing(outputs.children, tag["kind"], tag["number"])
                outputs.insert(outputs.index(output), nodes.target(ids=[anchor]))
                known[anchor] = (outputs.line, anchor, anchor)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-read", add_anchors)
    return {"parallel_read_safe": True}
