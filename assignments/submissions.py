"""Find students' notebooks in a folder or a zip file, and say whose each one is."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

MAX_NOTEBOOK_BYTES = 50_000_000
MAX_CELLS = 500
MAX_NESTED_ZIPS = 2  # the class's download, and a student's own zip file inside it
NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)  # browsers add these endings
CLUTTER = (".", "__MACOSX", "__pycache__")

# How learning platforms name a student's file or folder in a bulk download.
PLATFORMS = (
    re.compile(r"(.+)_(\d+)_assignsubmission_"),  # Moodle
    re.compile(r".+?_([^_]+)_attempt_\d{4}-"),  # Blackboard
    re.compile(r"([^_]+)_(?:LATE_|late_)?(\d+)_\d{4,}_"),  # Canvas
)

Place = tuple[str, ...]


class Cell(NamedTuple):
    """What grading takes from a submitted cell. Stored outputs and points are never trusted."""

    name: str
    kind: str
    source: str


@dataclass
class Submission:
    """One file that a student handed in: its cells, or the problem with it."""

    student: str
    file: str
    cells: list[Cell] = field(default_factory=list)
    problem: str = ""


def collect(path: Path) -> list[Submission]:
    """Every notebook under `path`, and an entry for each student who handed in none."""
    if not path.exists():
        raise ValueError(f"submissions: there is no folder or file {path}")
    zipped = path.is_file() and path.suffix.lower() == ".zip"
    found = list(_walk(path, () if zipped or path.is_dir() else (path.name,), MAX_NESTED_ZIPS))
    if not any(content for _, content in found) or not found[0][0]:
        raise ValueError(f"submissions: no notebook can be read from {path}")
    # Zipping a folder puts that folder's name in front of everything.
    wrapped = zipped and len({place[0] for place, _ in found}) == 1 and len(found[0][0]) > 1

    submissions, others = [], {}
    for place, content in found:
        entry = Submission(_student(place, wrapped), "/".join(place))
        if content is None:
            entry.problem = "No notebook (.ipynb) was handed in."
            others[entry.student] = entry
        elif isinstance(content, str):
            entry.problem = content
        else:
            entry.cells = content
        if content is not None:
            submissions.append(entry)
    students = {entry.student for entry in submissions}
    submissions += [entry for student, entry in others.items() if student not in students]
    return sorted(submissions, key=lambda entry: (entry.student.casefold(), entry.file))


def _student(place: Place, wrapped: bool) -> str:
    for part in place:
        for pattern in PLATFORMS:
            if match := pattern.match(part):
                return " ".join(match.groups())
    name, *below = place[wrapped:]
    if below and not name.lower().endswith(".zip"):
        return name
    return NOTEBOOK.sub("", name) if NOTEBOOK.search(name) else Path(name).stem


def _walk(
    path: Path | zipfile.Path, place: Place, zips_left: int
) -> Iterator[tuple[Place, list[Cell] | str | None]]:
    """Each file's place, with its cells, its problem, or None if it is not a notebook."""
    try:
        if path.is_dir():
            children = [child for child in path.iterdir() if not child.name.startswith(CLUTTER)]
            if place and not children:
                yield place, None
            for child in sorted(children, key=lambda child: child.name):
                yield from _walk(child, (*place, child.name), zips_left)
        elif path.name.lower().endswith(".zip") and zips_left:
            # Nothing is unpacked on to the disk.
            with zipfile.ZipFile(io.BytesIO(_read(path)) if place else str(path)) as archive:
                yield from _walk(zipfile.Path(archive), place, zips_left - 1)
        else:
            yield place, _cells(_read(path)) if NOTEBOOK.search(path.name) else None
    except Exception as error:  # whatever is wrong with one file must not stop the class's marks
        yield place, f"The file cannot be read ({type(error).__name__}: {str(error)[:200]})."


def _read(path: Path | zipfile.Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_NOTEBOOK_BYTES + 1)
    if len(content) > MAX_NOTEBOOK_BYTES:
        raise ValueError(f"it is over the limit of {MAX_NOTEBOOK_BYTES:,} bytes")
    return content


def _cells(content: bytes) -> list[Cell]:
    # Plain JSON, since nbformat's schema refuses notebooks that editors open happily.
    cells = []
    for cell in json.loads(content)["cells"]:
        # Some editors drop a cell's metadata and some replace its id, so either will do.
        name = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") or cell.get("id")
        source = "".join(cell["source"]).encode(errors="replace").decode()
        cells.append(Cell(str(name), cell["cell_type"], source))
    if not 0 < len(cells) <= MAX_CELLS:
        raise ValueError(f"it has {len(cells)} cells, and must have from 1 to {MAX_CELLS}")
    return cells
