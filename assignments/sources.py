"""The instructor's notebooks, and the students' versions that nbgrader makes of them."""

from copy import deepcopy
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils

SOURCE = Path(__file__).parent / "source"
RELEASE = Path(__file__).parent / "release"

# The steps of `nbgrader generate_assignment` that need no gradebook.
STEPS = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
    preprocessors.CheckCellMetadata,
)


def sources() -> dict[str, NotebookNode]:
    """Each assignment by name, with its solutions and hidden tests."""
    notebooks = {path.stem: nbformat.read(path, 4) for path in sorted(SOURCE.glob("*/*.ipynb"))}
    for name, notebook in notebooks.items():
        for number, cell in enumerate(notebook.cells, 1):
            if not cell.metadata.get("nbgrader", {}).get("grade_id"):
                _lock(cell, f"{name}-cell-{cell.get('id', number)}")
    return notebooks


def _lock(cell: NotebookNode, name: str) -> None:
    """Make a cell that an instructor added read-only, so that it can be told from a student's."""
    cell.metadata.nbgrader = nbformat.from_dict(
        {"grade_id": name, "grade": False, "solution": False, "locked": True, "schema_version": 3}
    )


def grade_id(cell: NotebookNode) -> str:
    """The name by which a cell is found again in a submission."""
    return cell.metadata.nbgrader.grade_id


def student_version(source: NotebookNode) -> NotebookNode:
    """The notebook without its solutions, hidden tests and outputs."""
    notebook = deepcopy(source)
    notebook.metadata.pop("widgets", None)  # saved widget state can hold a solution's output
    for step in STEPS:
        notebook, _ = step().preprocess(notebook, {})
    return notebook


def release(folder: Path = RELEASE) -> None:
    """Write every student version, unless that would overwrite somebody's answers."""
    for path in folder.glob("*/*.ipynb"):
        if any(map(_edited, nbformat.read(path, 4).cells)):
            raise ValueError(f"{path} has been worked in; move it elsewhere and try again")
    for name, source in sources().items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        nbformat.write(student_version(source), folder / name / f"{name}.ipynb")


def _edited(cell: NotebookNode) -> bool:
    if checksum := cell.metadata.get("nbgrader", {}).get("checksum"):
        return checksum != utils.compute_checksum(cell)
    return bool(cell.source.strip())
