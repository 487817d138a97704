"""A script is a student's answers set into the instructor's notebook, ready to run and mark."""

from collections import defaultdict
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution

from assignments.marks import Answer
from assignments.running import Outcome
from assignments.sources import grade_id
from assignments.submissions import Cell, Submission


@dataclass
class Part:
    """One cell of a script. `code` is what runs, and `shown` is what the student may see."""

    name: str
    shown: str
    code: str | None = None
    by_student: bool = False
    out_of: float = 0
    answer: Answer | None = None
    outcome: Outcome = field(default_factory=Outcome)
    mark: float | None = 0
    comment: str = ""


def assemble(submission: Submission, source: NotebookNode, released: NotebookNode) -> list[Part]:
    """Take answers and added cells from the student, and everything else from the source."""
    answers, added = _sort_cells(submission.cells, {grade_id(cell) for cell in source.cells})
    parts, previous = [_own(cell) for cell in added[""]], Part("", "")
    for cell, public in zip(source.cells, released.cells, strict=True):
        name = grade_id(cell)
        part = Part(name, public.source, cell.source if cell.cell_type == "code" else None)
        if is_solution(cell):
            part.shown, part.by_student = answers.get(name, public.source), True
            part.code = None if part.code is None else part.shown
        if is_grade(cell):
            part.out_of = cell.metadata.nbgrader.points
        if is_grade(cell) and is_solution(cell):
            # Students often write in a new cell, above or below the one provided.
            before, after = ([c.source for c in added[n]] for n in (previous.name, name))
            words = "\n\n".join([*before, part.shown.replace(public.source, ""), *after]).strip()
            if words:
                part.answer = Answer(
                    submission.student, name, words, part.out_of, previous.shown, cell.source
                )
            else:
                part.comment = "No answer was given."
        parts += [part, *map(_own, added[name])]
        previous = part
    return parts


def _sort_cells(cells: list[Cell], names: set[str]) -> tuple[dict[str, str], dict[str, list[Cell]]]:
    """The text of each of our cells, and the student's own cells that follow each."""
    ours: dict[str, str] = {}
    added, last = defaultdict(list), ""
    for cell in cells:
        if cell.name in names and cell.name not in ours:
            ours[cell.name], last = cell.source, cell.name
        elif cell.source.strip():
            added[last].append(cell)
    return ours, added


def _own(cell: Cell) -> Part:
    return Part("", cell.source, cell.source if cell.kind == "code" else None, by_student=True)
