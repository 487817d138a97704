"""A Sphinx extension that links the chapters' terms to the glossary, and its entries back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from docutils import nodes
from folded_nodes import in_fold_outs
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.nodes import make_refnode
from sphinx.util.typing import ExtensionMetadata

GLOSSARY = "docs/glossary"
CHAPTERS = "chapters/"


@dataclass(frozen=True)
class Entry:
    """A third-level section of the glossary: a definition, and then links to chapters."""

    heading: str
    anchor: str
    definition: str
    names: tuple[str, ...]  # the heading, and whatever the definition has in bold
    chapters: tuple[str, ...]


def read_entry(section: nodes.section) -> Entry:
    title, definition = section.children[:2]
    bold = [phrase.astext() for phrase in definition.findall(nodes.strong)]
    links = [link["reftarget"] for link in section.findall(addnodes.pending_xref)]
    return Entry(
        heading=title.astext(),
        anchor=section["ids"][0],
        definition=" ".join(definition.astext().split()),
        names=tuple(
            " ".join(name.split()) for name in [title.astext().removeprefix("The "), *bold]
        ),
        chapters=tuple(page for page in links if page.startswith(CHAPTERS)),
    )


def store_entries(app: Sphinx, doctree: nodes.document) -> None:
    if app.env.docname == GLOSSARY:
        sections = doctree.findall(nodes.section)
        third_level = [s for s in sections if isinstance(s.parent.parent, nodes.section)]
        app.env.metadata[GLOSSARY]["entries"] = [read_entry(section) for section in third_level]


def entries(env: BuildEnvironment) -> list[Entry]:
    return env.metadata.get(GLOSSARY, {}).get("entries", [])


def name_pattern(name: str) -> str:
    """A name or its plural, as whole words. Capitals matter only in names such as SUSTAIN."""
    words = r"\s+".join(map(re.escape, name.split()))
    cased = words if name.isupper() else f"(?i:{words})"
    return rf"(?<![\w-]){cased}(?:e?s)?(?![\w-])"


def is_technical(name: str, app: Sphinx) -> bool:
    """Whether a name means the same wherever it appears, as "run" and "fit" do not."""
    is_plain_word = name.isalpha() and not name.isupper()
    return not is_plain_word or name.lower() in app.config.glossary_technical_words


def prose(doctree: nodes.document) -> list[nodes.paragraph]:
    """The paragraphs that are in view, and then those in fold-outs."""
    table_headings = {node for head in doctree.findall(nodes.thead) for node in head.findall()}
    paragraphs = [node for node in doctree.findall(nodes.paragraph) if node not in table_headings]
    folded = in_fold_outs(doctree)
    return sorted(paragraphs, key=lambda paragraph: paragraph in folded)


def definitions(
    doctree: nodes.document, page: str, app: Sphinx
) -> Iterator[tuple[nodes.strong, Entry]]:
    """Each bold phrase that names an entry. An everyday word must be in a chapter that it cites."""
    meanings = [
        (re.compile(name_pattern(name)), entry)
        for entry in entries(app.env)
        for name in entry.names
        if page in entry.chapters or is_technical(name, app)
    ]
    for paragraph in prose(doctree):
        for bold in [child for child in paragraph.children if isinstance(child, nodes.strong)]:
            text = bold.astext()
            entry = next((entry for name, entry in meanings if name.fullmatch(text)), None)
            if entry and all(isinstance(child, nodes.Text) for child in bold.children):
                yield bold, entry


def link_to(entry: Entry, text: str, page: str, app: Sphinx) -> nodes.reference:
    link = make_refnode(
        app.builder, page, GLOSSARY, entry.anchor, nodes.Text(text), entry.definition
    )
    link["classes"].append("glossary-term")
    return link


def link_first_uses(doctree: nodes.document, page: str, app: Sphinx, linked: set[Entry]) -> None:
    names = [(n, entry) for entry in entries(app.env) for n in entry.names if is_technical(n, app)]
    names.sort(key=lambda pair: -len(pair[0]))  # "exemplar model" before "exemplar"
    any_name = re.compile("|".join(f"({name_pattern(name)})" for name, _ in names))

    def with_links(text: str) -> Iterator[nodes.Node]:
        done = 0
        for match in any_name.finditer(text):
            _, entry = names[(match.lastindex or 0) - 1]
            if entry not in linked:
                linked.add(entry)
                yield nodes.Text(text[done : match.start()])
                yield link_to(entry, match[0], page, app)
                done = match.end()
        yield nodes.Text(text[done:])

    for paragraph in prose(doctree):
        # Each line is a node of its own, and a term may run over two.
        children: list[nodes.Node] = []
        for is_text, run in groupby(paragraph.children, lambda node: isinstance(node, nodes.Text)):
            parts = list(run)
            children += with_links("".join(part.astext() for part in parts)) if is_text else parts
        paragraph[:] = children


def link_chapter(doctree: nodes.document, page: str, app: Sphinx) -> None:
    defined = set()
    for bold, entry in definitions(doctree, page, app):
        if re.fullmatch(name_pattern(entry.names[0]), bold.astext()):
            defined.add(entry)
        bold[:] = [link_to(entry, bold.astext(), page, app)]
    link_first_uses(doctree, page, app, linked=defined)


def section_anchor(node: nodes.Element) -> str:
    return node["ids"][0] if isinstance(node, nodes.section) else section_anchor(node.parent)


def teaching_sections(page: str, app: Sphinx) -> dict[str, str]:
    """For each entry's anchor, the section of a chapter that defines it, or else first names it."""
    doctree = app.env.get_doctree(page)
    places: list[tuple[nodes.Element, Entry]] = list(definitions(doctree, page, app))
    paragraphs = {paragraph: paragraph.astext() for paragraph in prose(doctree)}
    for entry in entries(app.env):
        if page in entry.chapters:
            named = re.compile("|".join(map(name_pattern, entry.names)))
            places += [(node, entry) for node, text in paragraphs.items() if named.search(text)]

    return {entry.anchor: section_anchor(node) for node, entry in reversed(places)}


def link_back(doctree: nodes.document, app: Sphinx) -> None:
    """Lead each link to a chapter on to the right section, which the Markdown need not name."""
    cited = {page for entry in entries(app.env) for page in entry.chapters}
    sections = {
        app.builder.get_relative_uri(GLOSSARY, page): teaching_sections(page, app)
        for page in cited & app.env.found_docs
    }
    for link in doctree.findall(nodes.reference):
        if section := sections.get(link.get("refuri"), {}).get(section_anchor(link)):
            link["refuri"] += f"#{section}"


def add_links(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if page == GLOSSARY:
        link_back(doctree, app)
    elif page.startswith(CHAPTERS) and entries(app.env):
        link_chapter(doctree, page, app)


def pages_to_write_again(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """The glossary and the chapters depend on each other, though neither need be read again."""
    return [page for page in env.found_docs if page.startswith((GLOSSARY, CHAPTERS))]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_config_value("glossary_technical_words", [], "html")
    app.connect("doctree-read", store_entries)
    app.connect("env-updated", pages_to_write_again)
    app.connect("doctree-resolved", add_links)
    return {"parallel_read_safe": True}
