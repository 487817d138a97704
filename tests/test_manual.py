"""The manual is complete, and its examples run."""

import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import nbformat
import pytest

import catmodels as cm

ROOT = Path(__file__).parents[1]


def numbered(prefix, last):
    return [f"{prefix}{n}" for n in range(1, last + 1)]


PAPERS = {
    "Erickson & Kruschke": [
        *numbered("Fig. ", 17),
        *numbered("Fig. A", 4),
        *numbered("Fig. C", 3),
        *numbered("Table ", 3),
        *numbered("Table B", 8),
    ],
    "Johansen & Palmeri": [*numbered("Fig. ", 15), *numbered("Table ", 7)],
}


def text(path):
    return (ROOT / path).read_text(encoding="utf-8")


def captions(chapter):
    cells = nbformat.read(ROOT / chapter, 4).cells
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    return [data["text/plain"] for data in shown if "<figcaption" in data.get("text/html", "")]


@pytest.mark.parametrize("paper", PAPERS)
def test_every_figure_and_table_is_indexed_and_is_where_the_index_says(paper):
    section = text("docs/figures.md").split(f"## {paper}")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (\S+ \w+) \|.*\(\.\./(chapters/.*)#.*\) \| (.*) \|$", section, re.M)
    assert [item for item, _, _ in rows] == PAPERS[paper]
    for item, chapter, basis in rows:
        assert basis in {"people's numbers", "landmarks", "simulation", "design"}
        ours = [caption for caption in captions(chapter) if paper in caption]
        assert any(re.search(rf"{re.escape(item)}\b", caption) for caption in ours), item


def test_every_data_set_has_its_source():
    assert [name for name in cm.datasets.names() if f"`{name}`" not in text("docs/data.md")] == []


def test_every_public_name_is_in_the_api():
    page = text("docs/api.md")
    assert [name for name in cm.__all__ if not re.search(rf"catmodels\.{name}\b", page)] == []


@pytest.mark.parametrize(
    "model", [cm.GCM, cm.ALCOVE, cm.ATRIUM, cm.Shift], ids=lambda model: model.__name__
)
def test_every_parameter_is_in_the_notation(model):
    page = text("docs/models.md")
    assert [name for name in (f.name for f in fields(model)) if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/{n}.md" for n in ("extending", "fitting", "populations", "scoreboard"))],
)
def test_examples_run(page, tmp_path):
    examples = re.findall(r"^```python\n(.*?)^```", text(page), re.M | re.S)
    # A Dask cluster restarts the script in each worker; tests/test_fit_participants.py covers it.
    program = "\n".join(example for example in examples if "dask" not in example)
    assert "import catmodels" in program
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)
