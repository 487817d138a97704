"""A Sphinx extension that makes a fold-out of each section that is collapsed in Jupyter."""

import re
from html import escape

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

COLLAPSED = "jp-MarkdownHeadingCollapsed"
AFTER_THE_CHAPTER_HAS_RUN = 600  # a priority: Sphinx's default is 500


def heading_level(cell: NotebookNode) -> int | None:
    """The level of the heading with which a cell starts, if it does."""
    marks = re.match("(#+) ", cell.source) if cell.cell_type == "markdown" else None
    return len(marks[1]) if marks else None


def folded(cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells, with each collapsed heading and all that is under it in a `details` element."""
    result, open_level = [], 0
    for cell in cells:
        level = heading_level(cell)
        if level and level <= open_level:
            result.append(new_markdown_cell("</details>"))
            open_level = 0
        if level and cell.metadata.get(COLLAPSED):
            title = escape(cell.source.lstrip("# "))
            cell = new_markdown_cell(f'<details class="fold-out"><summary>{title}</summary>')
            open_level = level
        result.append(cell)
    return [*result, new_markdown_cell("</details>")] if open_level else result


def fold_chapter(app: Sphinx, name: str, source: list[str]) -> None:
    if COLLAPSED in source[0] and str(app.env.doc2path(name)).endswith(".ipynb"):
        notebook = nbformat.reads(source[0], as_version=4)
        notebook.cells = folded(notebook.cells)
        source[0] = nbformat.writes(notebook)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("source-read", fold_chapter, priority=AFTER_THE_CHAPTER_HAS_RUN)
    return {"parallel_read_safe": True}
