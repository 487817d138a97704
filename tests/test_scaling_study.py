"""Erickson & Kruschke's Appendix C, tested on the chapter's own code, which lives nowhere else."""

from itertools import dropwhile, takewhile
from pathlib import Path

import nbformat
import numpy as np
import pytest

CHAPTER = Path(__file__).parents[1] / "chapters" / "rule-module.ipynb"


@pytest.fixture(scope="module")
def chapter():
    """The names from the imports and from the scaling section, up to its first figure."""
    cells = nbformat.read(CHAPTER, 4).cells
    section = dropwhile(lambda cell: "## Where the coordinates come from" not in cell.source, cells)
    names = {}
    for cell in [cells[1], *takewhile(lambda cell: "plots.show" not in cell.source, section)]:
        if cell.cell_type == "code":
            exec(cell.source, names)
    return names


def test_each_person_gives_as_many_ratings_as_in_the_paper(chapter):
    assert chapter["judgements"].sum() == 36 * (140 + 48)


def test_coordinates_are_recovered_from_new_ratings(chapter):
    published = chapter["published"]
    found = [chapter["recover"](chapter["mean_ratings"](published, seed)) for seed in range(1, 6)]
    # The search starts from even spacing, which is out by nearly 3 at the top height.
    assert np.abs(np.mean(found, axis=0) - published).max() < 0.3
