"""What a page keeps out of view, for the extensions that treat it differently."""

from docutils import nodes


def in_fold_outs(doctree: nodes.document) -> set[nodes.Element]:
    """Everything between the raw HTML that opens a `details` element and that which closes it."""
    folded, depth = set(), 0
    for node in doctree.findall(nodes.Element):
        if isinstance(node, nodes.raw):
            depth += node.astext().count("<details") - node.astext().count("</details")
        elif depth:
            folded.add(node)
    return folded
